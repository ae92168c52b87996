"""Write names beside points so that none overprints another.

Names are placed each time that the figure is drawn, so the rule holds at any size and zoom. They
are taken in order. Each gets the first spot around its point that is free of names and of lines,
or else the free spot that hides the least of the lines. A name with no free spot is left out.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.collections import LineCollection
from matplotlib.text import Annotation
from matplotlib.transforms import Affine2D

from treequery.plotting.pictures import NAME_POINTS, PLAIN, size_in_points
from treequery.runtime.types import Array

MANY_NAMES = 250  # with more, each stays in its usual spot, so as not to bury the picture

# All sizes are in points, which are 1/72 inch.
_SIDES = ((1, 0), (0, 1), (0, -1), (-1, 1), (-1, -1), (1, 1), (1, -1), (-1, 0))
_LEADERS = (0, 12, 28)  # how much farther off a name may stand, at the end of a thin line
_COST_OF_LEADER = 2  # for each point of it, in square points of hidden line
_MOST_SAMPLES = 1_000_000  # of the lines
_BACKING = {"boxstyle": "square,pad=0.1", "facecolor": "white", "edgecolor": "none", "alpha": 0.85}


class Label(NamedTuple):
    text: str
    point: Array  # in the coordinates of the data
    gap: float = 4  # between the point and the name
    outward: float | None = None  # the angle at which the name goes on from the end of a line


class _Spot(NamedTuple):
    offset: Array  # from the point to the middle of the name
    leader: Array | None  # from the point to the edge of the name, if that is far
    cells: tuple[Array, Array]  # of the page
    hidden: int  # square points of line


class _Page:
    """The axes as a grid of square points, which says where names and lines are."""

    def __init__(self, size: Array, lines: Array, is_crowded: bool) -> None:
        self.size, self.is_crowded = size, is_crowded
        self.has_name = np.zeros(size.astype(int) + 1, bool)
        self.has_line = np.zeros_like(self.has_name)
        steps = np.nan_to_num(np.hypot(*np.diff(lines, axis=0, prepend=lines[:1]).T))
        along = np.cumsum(steps)
        if steps.any():
            stops = np.linspace(0, along[-1], int(min(along[-1] + 2, _MOST_SAMPLES)))
            samples = np.column_stack([np.interp(stops, along, part) for part in lines.T])
            self.has_line[self.cells(samples[self.holds(samples)])] = True

    def holds(self, points: Array) -> Array:
        return np.asarray(((points >= 0) & (points <= self.size)).all(axis=-1))

    def cells(self, points: Array) -> tuple[Array, Array]:
        return points[:, 0].astype(int), points[:, 1].astype(int)

    def reserve(self, point: Array, radius: float) -> None:
        """Keep names off a marker."""
        left, bottom = np.maximum(point - radius, 0).astype(int)
        right, top = (point + radius).astype(int)
        self.has_name[left:right, bottom:top] = True

    def free_spots(self, label: Label, point: Array, size: Array) -> Iterator[_Spot]:
        turn = Affine2D().rotate(label.outward or 0).transform
        spacing = 0.7 if label.outward else 1  # a slanted name must miss no cell
        across, up = (np.linspace(-side / 2, side / 2, int(side / spacing) + 2) for side in size)
        area = turn(np.stack(np.meshgrid(across, up), axis=-1).reshape(-1, 2))
        extent = np.array([area.min(axis=0), area.max(axis=0)])
        sides = _SIDES[:1] if self.is_crowded and label.outward is not None else _SIDES
        for leader in _LEADERS[:1] if self.is_crowded else _LEADERS:
            for side in np.array(sides):
                to_edge = side * (label.gap + leader) / np.hypot(*side)
                offset = turn(to_edge + side * size / 2)
                if not self.holds(point + offset + extent).all():
                    continue
                cells = self.cells(point + offset + area)
                if not self.has_name[cells].any():
                    hidden = int(np.count_nonzero(self.has_line[cells]))
                    yield _Spot(offset, turn(to_edge) if leader else None, cells, hidden)

    def take_spot(self, label: Label, point: Array, size: Array) -> _Spot | None:
        best, least_cost = None, np.inf
        for spot in self.free_spots(label, point, size):
            cost_of_leader = 0 if spot.leader is None else _COST_OF_LEADER * np.hypot(*spot.leader)
            if cost_of_leader >= least_cost:
                break
            if spot.hidden + cost_of_leader < least_cost:
                best, least_cost = spot, spot.hidden + cost_of_leader
        if best is not None:
            self.has_name[best.cells] = True
        return best


class Names(Artist):
    """Adds names to axes as ordinary annotations, and moves or hides them before they are drawn.

    `lines` is a run of points for names to keep off. `asked` is how many names the user asked
    for; if fewer are shown, a note above the axes says so.
    """

    def __init__(self, ax: Axes, labels: Sequence[Label], lines: Array, asked: int = 0) -> None:
        super().__init__()
        self._ax, self._labels, self._lines, self._asked = ax, labels, lines, asked
        self._texts = [self._annotation(label) for label in labels]
        if asked:
            style = {"ha": "right", "va": "bottom", "fontsize": 7, "color": "#666666"}
            self._note = ax.text(1, 1, " ", transform=ax.transAxes, fontdict=style)
        self.set(zorder=2.9, in_layout=False)  # the names themselves are drawn after it
        ax.add_artist(self)

    def _annotation(self, label: Label) -> Annotation:
        x, y = label.point
        text = self._ax.annotate(label.text, (x, y), (0, 0), textcoords="offset points", **PLAIN)
        text.set(fontsize=NAME_POINTS, ha="center", va="center", zorder=6, in_layout=False)
        text.set(rotation_mode="anchor", multialignment="left", annotation_clip=False)
        return text

    def sizes(self, renderer: RendererBase | None = None) -> Array:
        """The width and the height of each name."""
        if renderer is None:  # Matplotlib would make one as large as the figure for each name
            renderer = RendererAgg(1, 1, self._ax.figure.dpi)  # type: ignore[no-untyped-call]
        for text in self._texts:
            text.set_visible(True)
            text.set_rotation(0)
        sizes = [text.get_window_extent(renderer).size for text in self._texts]
        in_points: Array = np.reshape(sizes, (-1, 2)) * 72 / self._ax.figure.dpi
        return in_points

    def draw(self, renderer: RendererBase) -> None:
        if not self._labels:
            return
        ax = self._ax
        from_page = Affine2D().scale(ax.figure.dpi / 72).translate(*ax.bbox.p0)
        to_page = (ax.transData + from_page.inverted()).transform
        page = _Page(size_in_points(ax), to_page(self._lines), len(self._labels) > MANY_NAMES)
        points = to_page(np.reshape([label.point for label in self._labels], (-1, 2)))
        for label, point in zip(self._labels, points, strict=True):
            if page.holds(point) and not page.is_crowded:
                page.reserve(point, 0.7 * label.gap - 1)
        leaders = []
        everything = zip(self._labels, self._texts, points, self.sizes(renderer), strict=True)
        for label, text, point, size in everything:
            spot = page.take_spot(label, point, size) if page.holds(point) else None
            text.set_visible(spot is not None)
            if spot is not None:
                text.xyann = tuple(spot.offset)
                text.set_rotation(
                    (np.degrees(label.outward or 0) + 90) % 180 - 90
                )  # never upside down
                text.set_bbox(_BACKING if spot.hidden else None)
                if spot.leader is not None:
                    leaders.append([point, point + spot.leader])
        LineCollection(
            leaders, transform=from_page, color="#777777", lw=0.4, figure=ax.figure
        ).draw(renderer)
        if self._asked:
            shown = sum(text.get_visible() for text in self._texts)
            self._note.set_text(f"{shown:,} of {self._asked:,} names fit" * (shown < self._asked))
