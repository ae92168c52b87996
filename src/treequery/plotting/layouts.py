"""Where the nodes of a tree stand in a picture, and the strokes that join them.

Arrays of nodes are by position, so their first item belongs to no node.
"""

from typing import NamedTuple

import numpy as np

from treequery.api.base import model_of
from treequery.api.tree import Tree
from treequery.api.types import Values
from treequery.errors import InputError
from treequery.model.forest import Forest, Found
from treequery.plotting.naming import name_in_a_sentence
from treequery.plotting.pictures import counted
from treequery.queries.values import lengths_of, values_of
from treequery.runtime.types import Array

_OPEN_ANGLE = np.radians(10)  # between the first and the last leaf of a radial tree
_ARC_STEP = np.radians(1.5)
_FINEST_ROWS = 4000  # more than a picture has rows of pixels


class Strokes(NamedTuple):
    """Lines, as one run of points in which a point of NaN ends each line."""

    points: Array
    owner: Array  # for each point, the position of the node whose colour it takes


class Layout(NamedTuple):
    kind: str  # "rectangular", "radial" or "xy"
    points: Array  # by position, x and y
    strokes: Strokes
    x_label: str
    y_label: str = ""
    root_radius: float = 0  # of a radial tree


def is_tip(forest: Forest) -> Array:
    """By position, whether nothing is drawn below the node."""
    tips: Array = tip_counts(forest) * (forest.end - np.arange(len(forest.end))) == 1
    return tips


def tip_counts(forest: Forest) -> Array:
    """By position, how many tips are drawn at or below the node."""
    ends_at_once = forest.end[1:] == np.arange(2, len(forest) + 2)
    tips_before = np.concatenate([[0, 0], np.cumsum(ends_at_once)])
    counts: Array = tips_before[forest.end] - tips_before[:-1]
    counts[0] = 0
    return counts


def summed_from_root(tree: Tree, steps: Array) -> Array:
    """By position, the sum of the steps of the node and of all above it, rooted or not."""
    forest = model_of(tree).forest
    below = np.flatnonzero(forest.depth > 0)
    lengths = np.zeros(forest.rows, steps.dtype)
    lengths[forest.edge_row[below]] = steps[below]
    sums = steps[forest.root]
    ends = Found(forest.root[below]), Found(below.astype(np.int32))
    sums[below] += tree.with_lengths(lengths).distance(*ends)
    return sums


def _rows(tree: Tree) -> Array:
    """Each tip takes a row, and a node stands midway along its tips. Small branches come first."""
    forest = model_of(tree).forest
    tips = tip_counts(forest)
    order = np.lexsort((tips, forest.parent))
    tips_before = np.cumsum(tips[order]) - tips[order]
    is_first_sibling = np.diff(forest.parent[order], prepend=-1) != 0
    among_siblings = np.empty_like(tips)
    among_siblings[order] = tips_before - np.maximum.accumulate(tips_before * is_first_sibling)
    rows: Array = summed_from_root(tree, among_siblings) + (tips - 1) / 2
    return rows


def _distances(tree: Tree) -> tuple[Array, str]:
    """How far each node is from its root, and the words for that axis."""
    model = model_of(tree)
    forest, has_edge = model.forest, model.forest.depth > 0
    if forest.rooted:
        start = "the root"
    elif forest.trees == 1:
        start = name_in_a_sentence(model, 1)
    else:
        start = "the first node of each tree"
    lengths = lengths_of(model).data.astype(float)
    is_known = np.isfinite(lengths)
    steps = np.where(has_edge & is_known, lengths, 0)
    if model.lengths is None or not steps.any():
        return np.maximum(forest.depth, 0).astype(float), f"edges from {start}"
    words = f"distance from {start}"
    if unknown := np.count_nonzero(has_edge & ~is_known):
        words += f" ({counted(int(unknown), 'missing length')} drawn as 0)"
    return summed_from_root(tree, steps), words


def _lines(starts: Array, ends: Array, owner: Array, pieces: Array | int = 1) -> Strokes:
    """Straight lines, each in so many equal pieces."""
    sizes = np.broadcast_to(pieces, len(owner)) + 2
    line = np.repeat(np.arange(len(owner)), sizes)
    stops = np.cumsum(sizes)
    fraction = (np.arange(len(line)) - (stops - sizes)[line]) / (sizes - 2)[line]
    fraction[stops - 1] = np.nan
    return Strokes(starts[line] + fraction[:, None] * (ends - starts)[line], owner[line])


def _edges_in_sight(forest: Forest, points: Array) -> Array:
    """The positions whose edges show. Of siblings on one row of pixels, the longest hides the rest.

    Without this, a node with a million leaves would take minutes to draw.
    """
    below = np.flatnonzero(forest.depth > 0)
    distance, row = points[below].T
    if row.max(initial=0) < 2 * _FINEST_ROWS:
        return below
    band = (row * (_FINEST_ROWS / row.max())).astype(np.int64)
    bundle = forest.parent[below].astype(np.int64) * (_FINEST_ROWS + 1) + band
    order = np.lexsort((distance, bundle))
    is_longest = np.diff(bundle[order], append=-1) != 0
    goes_back = (distance < points[forest.parent[below], 0])[order]
    return np.sort(below[order[is_longest | goes_back]])


def _elbows(forest: Forest, points: Array, pieces_a_row: float = 0) -> Strokes:
    """A stem along each edge, and for each node a bar across the rows of its children."""
    distance, row = points.T
    below = _edges_in_sight(forest, points)
    stem_starts = np.column_stack([distance[forest.parent[below]], row[below]])
    first, last = row.copy(), row.copy()
    np.minimum.at(first, forest.parent[1:], row[1:])
    np.maximum.at(last, forest.parent[1:], row[1:])
    forks = np.flatnonzero(first[1:] < last[1:]) + 1
    bar_starts, bar_ends = (np.column_stack([distance[forks], end[forks]]) for end in (first, last))
    bar_pieces = 1 + ((last - first)[forks] * pieces_a_row).astype(np.int64)
    return _lines(
        np.concatenate([stem_starts, bar_starts]),
        np.concatenate([points[below], bar_ends]),
        np.concatenate([below, forks]),
        np.concatenate([np.ones(len(below), np.int64), bar_pieces]),
    )


def rectangular(tree: Tree) -> Layout:
    """x is the distance from the root, and y the row."""
    distances, words = _distances(tree)
    points = np.column_stack([distances, _rows(tree)])
    return Layout("rectangular", points, _elbows(model_of(tree).forest, points), words)


def radial(tree: Tree) -> Layout:
    """The rectangular layout, bent clockwise around the origin."""
    forest = model_of(tree).forest
    distances, words = _distances(tree)
    flat = np.column_stack([distances, _rows(tree)])
    angle_a_row = (2 * np.pi - _OPEN_ANGLE) / (flat[1:, 1].max() + 1)
    hole = 0.15 * (np.ptp(distances[1:]) or 1) if forest.trees > 1 else 0  # keeps roots apart
    root_radius = hole - distances[1:].min()

    def bent(points: Array) -> Array:
        radius = points[:, 0] + root_radius
        angle = -_OPEN_ANGLE / 2 - (points[:, 1] + 0.5) * angle_a_row
        return np.column_stack([radius * np.cos(angle), radius * np.sin(angle)])

    points, owner = _elbows(forest, flat, angle_a_row / _ARC_STEP)
    return Layout("radial", bent(flat), Strokes(bent(points), owner), words, "", root_radius)


def in_coordinates(tree: Tree, xy: tuple[Values, Values]) -> Layout:
    """Each node where two sets of values say, with straight edges."""
    if not isinstance(xy, tuple | list) or len(xy) != 2:
        raise InputError('xy takes two columns or two arrays, as in xy=("x", "y")')
    model = model_of(tree)
    columns = [values_of(model, given, False, "coordinates").data for given in xy]
    points = np.column_stack(columns).astype(float)
    is_lost = ~np.isfinite(points).all(axis=1)
    if is_lost.all():
        raise InputError("no node has both of the coordinates in xy")
    points[is_lost] = np.nan
    x_label, y_label = (given if isinstance(given, str) else "" for given in xy)
    if lost := np.count_nonzero(is_lost[1:]):
        x_label += f" (not drawn: {counted(int(lost), 'node')} with no coordinates)"
    below = np.flatnonzero(model.forest.depth > 0)
    strokes = _lines(points[model.forest.parent[below]], points[below], below)
    return Layout("xy", points, strokes, x_label, y_label)
