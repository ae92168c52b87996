"""Draw a tree, given its layout, its colours and the nodes to name."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from treequery.plotting import framing
from treequery.plotting.choosing import Named
from treequery.plotting.colours import Colouring, draw_key
from treequery.plotting.labels import MANY_NAMES, Label, Names
from treequery.plotting.layouts import Layout, Radial, Rectangular
from treequery.plotting.pictures import INK, canvas, size_in_points, wrapped
from treequery.runtime.types import Array

_MANY_NODES = 20_000  # in an SVG or a PDF file, more are drawn as pixels
_LARGE_MARKER = 3  # points; these stay shapes
_FEW_NODES = 200  # get a dot each
_MOST_PATHS, _MOST_SETS_OF_DOTS = 3000, 200
_BATCH_SIZES = 10, 1000  # Matplotlib refuses a path that covers too many pixels
_LETTERS_A_TIP, _LETTERS_A_BRACKET, _LETTERS_A_BRANCH = 100, 50, 32  # in a line of a name
_WIDTHS = np.array([0.3, 0.45, 0.7, 1, 1.4])  # of lines, in points


class Drawing:
    """A tree on its axes. Add any marks and titles, and then call `finish`."""

    def __init__(self, layout: Layout, colouring: Colouring, named: Named, ax: Axes | None) -> None:
        self._layout, self._asked = layout, named.asked
        self._is_large = len(layout.forest) > _MANY_NODES
        self._labels = {at: self._label(at, name) for at, name in named.at_nodes.items()}
        brackets, self._bracket_labels = self._brackets(named.at_brackets)
        width, height = framing.inches(layout, self._all_labels())
        key_width, key_height = colouring.key_inches
        self.figure, self.ax = canvas(ax, width + key_width, max(height, key_height))
        framing.name_axes(self.ax, layout)
        widths = self._widths()
        self._draw_strokes(colouring, widths)
        self._draw_dots(colouring, _WIDTHS[widths[layout.is_tip][0]])
        if len(brackets):
            self.ax.plot(*brackets.T, color=INK, linewidth=1.6, solid_capstyle="butt")
        draw_key(self.ax, colouring)

    def _all_labels(self) -> list[Label]:
        return [*self._labels.values(), *self._bracket_labels]

    def _label(self, position: int, name: str) -> Label:
        layout, point = self._layout, self._layout.points[position]
        if layout.is_tip[position]:
            return Label(wrapped(name, _LETTERS_A_TIP), point, outward=layout.outward(point))
        is_at_left = type(layout) is Rectangular and layout.forest.depth[position] == 0
        return Label(wrapped(name, _LETTERS_A_BRANCH), point, outward=np.pi if is_at_left else None)

    def _brackets(self, names: dict[int, str]) -> tuple[Array, list[Label]]:
        layout = self._layout
        if not names or not isinstance(layout, Rectangular):
            return np.empty((0, 2)), []
        lines, middles = layout.brackets(np.array(list(names)))
        letters = _LETTERS_A_BRANCH if isinstance(layout, Radial) else _LETTERS_A_BRACKET
        return lines, [
            Label(wrapped(name, letters), middle, outward=layout.outward(middle))
            for name, middle in zip(names.values(), middles, strict=True)
        ]

    def _widths(self) -> Array:
        """By position, an index of `_WIDTHS`. A line is as wide as its branch has room for."""
        layout = self._layout
        if isinstance(layout, Rectangular):
            length_of_rows = size_in_points(self.ax)[1]
            length_of_rows *= 2 if isinstance(layout, Radial) else 1
            room = 0.3 * length_of_rows / layout.rows
        else:
            room = 12 / np.sqrt(layout.rows)
        wanted = np.maximum(room, np.minimum(0.3 * np.sqrt(room * layout.tips), 1))
        widths: Array = np.searchsorted(_WIDTHS[1:], wanted, side="right")
        return widths

    def _draw_strokes(self, colouring: Colouring, widths: Array) -> None:
        """As long paths of one style each, which is far quicker than a path for each edge."""
        points, owner = self._layout.strokes
        stops = np.flatnonzero(np.isnan(points[:, 1])) + 1
        sizes, owner = np.diff(stops, prepend=0), owner[stops - 1]
        colour, width = colouring.choice[owner], widths[owner]
        batches = _batches(colour, width, _MOST_PATHS)
        lines = LineCollection(
            [points[_ranges(stops[batch], sizes[batch])] for batch in batches],
            colors=[colouring.colours[colour[batch[0]]] for batch in batches],
            linewidths=[_WIDTHS[width[batch[0]]] for batch in batches],
            capstyle="projecting" if isinstance(self._layout, Rectangular) else "round",
            rasterized=self._is_large,
            snap=False,
        )
        lines.set_in_layout(False)
        self.ax.add_collection(lines, autolim=False)

    def _draw_dots(self, colouring: Colouring, width_of_tips: float) -> None:
        """On nodes that no edge shows, on those whose colour theirs may not, and on named ones."""
        layout, forest = self._layout, self._layout.forest
        has_dot = layout.is_tip & (forest.depth == 0)
        has_own_colour = (colouring.choice > 0) & (not colouring.on_edges)
        if len(forest) <= _FEW_NODES:
            has_dot |= has_own_colour
        elif isinstance(layout, Rectangular):
            stem = np.abs(layout.distance - layout.distance[forest.parent])
            is_short = stem < np.ptp(layout.distance) / 100
            has_dot |= has_own_colour & layout.is_tip & (is_short | (layout.rows <= _FEW_NODES))
        self._dots(np.flatnonzero(has_dot), colouring, max(3.5 * width_of_tips, 1.8))
        named = np.array(list(self._labels), int)
        ends_a_clear_line = layout.is_tip[named] & (layout.rows <= layout.most_named_tips)
        if len(named) <= MANY_NAMES:
            self._dots(named[~ends_a_clear_line], colouring, 3.5)

    def _dots(self, positions: Array, colouring: Colouring, size: float) -> None:
        colour = colouring.choice[positions]
        for batch in _batches(colour, np.zeros_like(colour), _MOST_SETS_OF_DOTS):
            own = colouring.colours[colour[batch[0]]]
            self.mark(positions[batch], size, marker="o", markeredgewidth=0, color=own)

    def mark(self, positions: Array, size: float, **style: object) -> Line2D:
        """Put a marker on some nodes, and move their names clear of it."""
        for position in self._labels.keys() & set(positions.tolist()):
            label = self._labels[position]
            self._labels[position] = label._replace(gap=max(label.gap, size / 2 + 2.5))
        x, y = self._layout.points[positions].T
        (markers,) = self.ax.plot(x, y, linestyle="", markersize=size, in_layout=False)
        markers.set(rasterized=self._is_large and size < _LARGE_MARKER, **style)
        return markers

    def finish(self) -> Figure:
        """Add the names, and set the limits so that there is room for them."""
        labels = self._all_labels()
        names = Names(self.ax, labels, self._layout.strokes.points, self._asked)
        if engine := self.figure.get_layout_engine():  # settles the size of the axes
            engine.execute(self.figure)
        framing.frame(self.ax, self._layout, labels, names.sizes())
        return self.figure


def _batches(colour: Array, width: Array, most: int) -> list[Array]:
    """The indexes of some things to draw, in about so many batches of one colour and width each.

    Where a picture is crowded, only the last to be drawn show. So that those are a fair sample of
    the colours, the order is random, except that colour 0 comes first and wide lines come last.
    """
    random = np.random.default_rng(0)
    size = int(np.clip(len(colour) // most, *_BATCH_SIZES))
    style = (colour * np.int16(len(_WIDTHS)) + width).astype(np.int16)
    shuffled = random.permutation(len(style))
    order = shuffled[np.argsort(style[shuffled], kind="stable")]
    new_styles = np.flatnonzero(np.diff(style[order], prepend=-1))
    batches = np.split(order, np.union1d(new_styles, np.arange(0, len(order), size)))[1:]
    return sorted(batches, key=lambda one: (colour[one[0]] > 0, width[one[0]], random.random()))


def _ranges(stops: Array, sizes: Array) -> Array:
    """The indexes of several ranges, one after another."""
    indexes: Array = np.repeat(stops - np.cumsum(sizes), sizes) + np.arange(sizes.sum())
    return indexes
