"""Draw a tree, given its layout, its colours and the nodes to name."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from treequery.model.forest import Forest
from treequery.plotting.choosing import Named
from treequery.plotting.colours import Colouring, draw_key
from treequery.plotting.labels import Label, Names
from treequery.plotting.layouts import Layout, is_tip
from treequery.plotting.pictures import PLAIN, canvas, inches_for, wrapped
from treequery.runtime.types import Array

_MANY_NODES = 20_000  # in an SVG or a PDF file, more are drawn as pixels
_FEW_NODES = 200  # get a dot each
_MOST_NAMED_ROWS = 500  # a figure grows to hold the names of so many tips
_INCHES_A_ROW = 0.15
_POINTS_A_PATH = 3000  # Matplotlib refuses a path that covers too many pixels
_LETTERS_A_TIP, _LETTERS_A_BRANCH = 100, 40  # in a line of a name
_MARGIN = 10  # points


class Drawing:
    """A tree on its axes. Add any marks and titles, and then call `finish`."""

    def __init__(
        self, forest: Forest, layout: Layout, colouring: Colouring, named: Named, ax: Axes | None
    ) -> None:
        self._forest, self._layout, self._asked = forest, layout, named.asked
        self._is_tip = is_tip(forest)
        self._rows = int(self._is_tip.sum())
        self._labels = {at: self._label(at, name) for at, name in named.names.items()}
        width, height = self._inches()
        height = max(
            height, 0.8 + 0.18 * sum(1 + words.count("\n") for words, _ in colouring.legend)
        )
        self.figure, self.ax = canvas(ax, width + colouring.key_inches, height)
        self._draw_axes()
        self._draw_strokes(colouring)
        self._draw_dots(colouring)
        draw_key(self.ax, colouring)

    def _label(self, position: int, name: str) -> Label:
        point = self._layout.points[position]
        if not self._is_tip[position] or self._layout.kind == "xy":
            return Label(wrapped(name, _LETTERS_A_BRANCH), point)
        angle = np.arctan2(point[1], point[0]) if self._layout.kind == "radial" else 0
        return Label(wrapped(name, _LETTERS_A_TIP), point, outward=angle)

    def _inches(self) -> tuple[float, float]:
        """The size of the figure without its key: enough for the names, if that can be had."""
        tip_names = [one.text for one in self._labels.values() if one.outward is not None]
        room = inches_for(tip_names)
        lines = max((1 + name.count("\n") for name in tip_names), default=1)
        names_most_rows = self._rows <= min(_MOST_NAMED_ROWS, 4 * len(tip_names))
        length_of_rows = _INCHES_A_ROW * lines * self._rows if names_most_rows else 0
        if self._layout.kind == "radial":
            side = max(4 + min(self._rows / 30, 4), length_of_rows / 2) + 2 * room
            return side, side + 0.5
        if self._layout.kind == "rectangular":
            return 7 + room, max(min(1.2 + 0.3 * self._rows, 8.5), 1 + length_of_rows)
        spans = np.nanmax(self._layout.points, axis=0) - np.nanmin(self._layout.points, axis=0)
        width, height = 1 + 7 * np.maximum(spans / (spans.max() or 1), 0.3)
        return width, height

    def _draw_axes(self) -> None:
        ax, layout = self.ax, self._layout
        ax.set_xlabel(wrapped(layout.x_label, 90), **PLAIN)
        ax.set_ylabel(wrapped(layout.y_label, 60), **PLAIN)
        if layout.kind != "rectangular":
            ax.set_aspect("equal")
        if layout.kind != "xy":
            ax.set_yticks([])
            ax.spines["left"].set_visible(False)

    def _line_width(self) -> float:
        """Thin enough to leave white between rows, down to the thinnest that prints."""
        if self._layout.kind == "xy":
            return float(np.clip(12 / self._rows**0.5, 0.4, 1.4))
        length_of_rows = self.ax.bbox.height * 72 / self.figure.dpi
        if self._layout.kind == "radial":
            length_of_rows *= 2
        return float(np.clip(0.3 * length_of_rows / self._rows, 0.3, 1.4))

    def _draw_strokes(self, colouring: Colouring) -> None:
        """As a few long paths of one colour each, which is far quicker than a path for each."""
        points, owner = self._layout.strokes
        order = np.argsort(colouring.index[owner], kind="stable")
        points, index = points[order], colouring.index[owner[order]]
        starts = np.flatnonzero(np.diff(index, prepend=-1))
        breaks = np.flatnonzero(np.isnan(points[:, 0]))
        starts = np.union1d(starts, breaks[_POINTS_A_PATH // 3 :: _POINTS_A_PATH // 3])
        lines = LineCollection(
            np.split(points, starts)[1:],
            colors=[colouring.colours[at] for at in index[starts]],
            linewidths=self._line_width(),
            capstyle="round" if self._layout.kind == "xy" else "projecting",
            rasterized=len(self._forest) > _MANY_NODES,
            snap=False,
        )
        self.ax.add_collection(lines, autolim=False)

    def _draw_dots(self, colouring: Colouring) -> None:
        """On nodes whose edge may be too short to show their colour, and on those with no edge."""
        forest = self._forest
        has_dot = self._is_tip & (forest.depth == 0)
        size = float(np.clip(3.5 * self._line_width(), 1.2, 5))
        if not colouring.on_edges and len(forest) <= _FEW_NODES:
            has_dot |= colouring.index > 0
        elif not colouring.on_edges and self._layout.kind != "xy":
            stem = self._layout.points - self._layout.points[forest.parent]
            is_short = np.hypot(*stem.T) < np.ptp(self._layout.points[1:, 0]) / 100
            has_dot |= self._is_tip & (colouring.index > 0) & is_short
        has_dot[list(self._labels)] |= len(forest) > _FEW_NODES
        positions = np.flatnonzero(has_dot)
        for index in np.unique(colouring.index[positions]):
            chosen = positions[colouring.index[positions] == index]
            self._plot(chosen, marker="o", ms=size, mew=0, color=colouring.colours[index])

    def _plot(self, positions: Array, **style: object) -> Line2D:
        x, y = self._layout.points[positions].T
        (dots,) = self.ax.plot(x, y, linestyle="", rasterized=len(x) > _MANY_NODES)
        dots.set(**style)
        return dots

    def mark(self, positions: Array, size: float, **style: object) -> Line2D:
        """Put a marker on some nodes, and move their names clear of it."""
        for position in self._labels.keys() & set(positions.tolist()):
            self._labels[position] = self._labels[position]._replace(gap=max(4, 0.7 * size + 2))
        return self._plot(positions, markersize=size, **style)

    def finish(self) -> Figure:
        """Add the names, and set the limits so that there is room for them."""
        labels = list(self._labels.values())
        if self._layout.kind == "xy":
            self._frame_coordinates()
        names = Names(self.ax, labels, self._layout.strokes.points, self._asked) if labels else None
        if self._layout.kind == "xy":
            return self.figure
        if engine := self.figure.get_layout_engine():
            engine.execute(self.figure)
        room = np.full(len(self._is_tip), float(_MARGIN))  # by position, in points
        if names is not None:
            room[list(self._labels)] += names.sizes()[:, 0] + [one.gap - 4 for one in labels]
        frame = self._frame_radial if self._layout.kind == "radial" else self._frame_rectangular
        frame(room, self.ax.bbox.size * 72 / self.figure.dpi)
        return self.figure

    def _frame_coordinates(self) -> None:
        least, most = np.nanmin(self._layout.points, 0), np.nanmax(self._layout.points, 0)
        longest = (most - least).max() or 1
        half = np.maximum(most - least, 0.2 * longest) / 2 + longest * (
            0.1 if self._labels else 0.03
        )
        (left, bottom), (right, top) = (least + most) / 2 - half, (least + most) / 2 + half
        self.ax.set(xlim=(left, right), ylim=(bottom, top))

    def _frame_rectangular(self, room: Array, size: Array) -> None:
        distance = self._layout.points[:, 0]
        least, most = distance[1:].min(), distance[1:].max()
        roots = self._forest.roots
        left = min(room[roots][~self._is_tip[roots]].max(initial=_MARGIN), size[0] / 4)
        unit = _unit_that_fits(
            distance - least, np.where(self._is_tip, room, _MARGIN), size[0] - left
        )
        pad = max(0.6, self._rows * _MARGIN / size[1])
        self.ax.set_xlim(least - left * unit, least + (size[0] - left) * unit)
        self.ax.set_ylim(self._rows - 1 + pad, -pad)
        self._draw_ruler(least, most, 0, 8)

    def _frame_radial(self, room: Array, size: Array) -> None:
        radius, half = np.hypot(*self._layout.points.T), size.min() / 2
        limit = half * _unit_that_fits(radius, np.where(self._is_tip, room, _MARGIN), half)
        self.ax.set(xlim=(-limit, limit), ylim=(-limit, limit))
        start = self._layout.root_radius
        self._draw_ruler(0, radius[1:].max() - start, start, 4)
        self.ax.xaxis.label.set(x=0.5 + (start + radius[1:].max()) / (4 * limit))

    def _draw_ruler(self, least: float, most: float, zero_at: float, steps: int) -> None:
        """The axis of distances, which runs only as far as the tree does."""
        in_edges = self._layout.x_label.startswith("edges")
        locator = MaxNLocator(steps, steps=[1, 2, 5, 10], integer=in_edges)
        ticks = np.asarray(locator.tick_values(least, most) if most > least else [0])
        slack = 1e-9 * (most - least)
        ticks = ticks[(ticks >= least - slack) & (ticks <= most + slack)]
        self.ax.set_xticks(ticks + zero_at, [f"{tick + 0.0:,.10g}" for tick in ticks])
        self.ax.spines["bottom"].set_bounds(least + zero_at, most + zero_at)


def _unit_that_fits(distance: Array, room: Array, length: float) -> float:
    """The distance for one point at which each node, with the room beyond it, is within a length.

    The tree keeps a quarter of the length, however long its names are.
    """
    return float((distance / np.maximum(length - room, length / 4))[1:].max()) or 1 / length
