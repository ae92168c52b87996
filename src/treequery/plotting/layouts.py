"""Where the nodes of a tree stand in a picture.

Arrays of nodes are by position, so their first item belongs to no node. A *tip* is a node with
nothing drawn below it. Each tip takes a *row*, across the direction in which distance runs.
"""

import numpy as np

from treequery.api.base import model_of
from treequery.api.tree import Tree
from treequery.api.types import Values
from treequery.errors import InputError
from treequery.model.forest import Forest, Found
from treequery.plotting import strokes
from treequery.plotting.naming import name_in_a_sentence
from treequery.plotting.pictures import counted
from treequery.plotting.strokes import Strokes
from treequery.queries.values import lengths_of, values_of
from treequery.runtime.types import Array

_OPEN_ANGLE = np.radians(10)  # between the first and the last tip of a radial tree
_ARC_STEP = np.radians(1.5)
_CROWDED_ROWS = 500  # past these, level stems of one length would merge into slabs


def summed_from_root(tree: Tree, steps: Array) -> Array:
    """By position, the sum of the steps of the node and of all above it, rooted or not."""
    forest = model_of(tree).forest
    below = np.flatnonzero(forest.depth > 0).astype(np.int32)
    lengths = np.zeros(forest.rows, steps.dtype)
    lengths[forest.edge_row[below]] = steps[below]
    sums: Array = steps[forest.root]
    sums[below] += tree.with_lengths(lengths).distance(Found(forest.root[below]), Found(below))
    return sums


class Layout:
    """What all layouts have."""

    points: Array  # x and y
    strokes: Strokes
    x_label: str
    y_label = ""
    most_named_tips = 0  # by default; with more, none is named

    def __init__(self, forest: Forest) -> None:
        self.forest = forest
        self.is_tip: Array = forest.end == np.arange(1, len(forest.end) + 1)
        self.is_tip[0] = False
        tips_before = np.concatenate([[0], np.cumsum(self.is_tip)])
        self.tips: Array = tips_before[forest.end] - tips_before[:-1]  # at or below each node
        self.tips[0] = 0
        self.rows = int(tips_before[-1])

    def outward(self, point: Array) -> float | None:
        """The angle at which distance grows at a point, if there is one."""
        return None


class InCoordinates(Layout):
    """Each node where two sets of values say, with straight edges."""

    def __init__(self, tree: Tree, xy: tuple[Values, Values]) -> None:
        if not isinstance(xy, tuple | list) or len(xy) != 2:
            raise InputError('xy takes two columns or two arrays, as in xy=("x", "y")')
        model = model_of(tree)
        super().__init__(model.forest)
        columns = [values_of(model, given, False, "coordinates").data for given in xy]
        self.points = np.column_stack(columns).astype(float)
        is_lost = ~(np.isfinite(columns[0]) & np.isfinite(columns[1]))
        if is_lost.all():
            raise InputError("no node has both of the coordinates in xy")
        self.points[is_lost] = np.nan
        self.x_label, self.y_label = (given if isinstance(given, str) else "" for given in xy)
        if lost := int(is_lost[1:].sum()):
            self.x_label += f" (not drawn: {counted(lost, 'node')} with no coordinates)"
        below = np.flatnonzero(self.forest.depth > 0)
        below = below[~is_lost[below] & ~is_lost[self.forest.parent[below]]]
        above = self.forest.parent[below]
        self.strokes = strokes.straight(self.points[above], self.points[below], below)


class Rectangular(Layout):
    """x is the distance from the root, and y the row."""

    most_named_tips = 100

    def __init__(self, tree: Tree) -> None:
        super().__init__(model_of(tree).forest)
        self.distance, self.in_edges, unknown = _distances(tree)
        self.row = self._rows(tree)
        self.x_label = ("edges" if self.in_edges else "distance") + self._from_where(tree)
        if unknown:
            self.x_label += f" ({counted(unknown, 'missing length')} drawn as 0)"
        flat = np.column_stack([self.distance, self.row])
        lines = strokes.elbows(self.forest, flat, self._pieces_a_row(), self._in_fans())
        self.points, self.strokes = self._bent(flat), Strokes(self._bent(lines.points), lines.owner)

    def _rows(self, tree: Tree) -> Array:
        """A node stands midway along its tips. Small branches come first."""
        parent, tips = self.forest.parent, self.tips
        order = np.lexsort((tips - self.is_tip / 2, parent))
        tips_before = np.cumsum(tips[order]) - tips[order]
        is_first_sibling = np.diff(parent[order], prepend=-1) != 0
        among_siblings = np.empty_like(tips)
        among_siblings[order] = tips_before - np.maximum.accumulate(tips_before * is_first_sibling)
        rows: Array = summed_from_root(tree, among_siblings) + (tips - 1) / 2
        return rows

    def _from_where(self, tree: Tree) -> str:
        if self.forest.rooted:
            return " from the root"
        if self.forest.trees > 1:
            return " from one node of each tree"
        return f" from {name_in_a_sentence(model_of(tree), 1)}"

    def _in_fans(self) -> Array | None:
        is_crowded = self.in_edges and self.rows > _CROWDED_ROWS
        return np.flatnonzero(self.is_tip & (self.forest.depth > 0)) if is_crowded else None

    def _pieces_a_row(self) -> float:
        return 0

    def _bent(self, flat: Array) -> Array:
        return flat

    def outward(self, point: Array) -> float | None:
        return 0

    def brackets(self, branches: Array) -> tuple[Array, Array]:
        """A line beyond the tips of each branch, as a run of points; and the middle of each."""
        beyond = np.full(len(branches), self.distance[1:].max() + 0.02 * np.ptp(self.distance[1:]))
        middle, half = self.row[branches], self.tips[branches] / 2 - 0.003 * self.rows
        lines = strokes.bars(beyond, middle - half, middle + half, branches, self._pieces_a_row())
        return self._bent(lines.points), self._bent(np.column_stack([beyond, middle]))


class Radial(Rectangular):
    """The rectangular layout, bent clockwise around the origin."""

    most_named_tips = 200

    def _from_where(self, tree: Tree) -> str:
        return ""  # its axis is only a scale

    def _in_fans(self) -> None:
        return None

    def _angle_a_row(self) -> float:
        return float(2 * np.pi - _OPEN_ANGLE) / self.rows

    def _pieces_a_row(self) -> float:
        return float(self._angle_a_row() / _ARC_STEP)

    def _bent(self, flat: Array) -> Array:
        radius = flat[:, 0] - self.distance[1:].min()
        if self.forest.trees > 1:  # a hole keeps the roots apart
            radius += 0.15 * (np.ptp(self.distance[1:]) or 1)
        angle = -_OPEN_ANGLE / 2 - (flat[:, 1] + 0.5) * self._angle_a_row()
        return np.column_stack([radius * np.cos(angle), radius * np.sin(angle)])

    def outward(self, point: Array) -> float:
        return float(np.arctan2(point[1], point[0]))


def _distances(tree: Tree) -> tuple[Array, bool, int]:
    """How far each node is from its root; whether in edges; and how many lengths are missing."""
    model = model_of(tree)
    has_edge, lengths = model.forest.depth > 0, lengths_of(model).data.astype(float)
    is_known = np.isfinite(lengths)
    steps = np.where(has_edge & is_known, lengths, 0)
    if model.lengths is None or not steps.any():
        return np.maximum(model.forest.depth, 0).astype(float), True, 0
    return summed_from_root(tree, steps), False, int((has_edge & ~is_known).sum())
