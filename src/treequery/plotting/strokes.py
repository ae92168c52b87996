"""The lines of a drawn tree. Nodes' points are by position, as (distance, row)."""

from typing import NamedTuple

import numpy as np

from treequery.model.forest import Forest
from treequery.runtime.types import Array

_FINEST_ROWS = 4000  # more than a picture has rows of pixels
_FINEST_BARS = 1500  # about as many as it has columns


class Strokes(NamedTuple):
    """Lines, as one run of points in which a point of NaN ends each line."""

    points: Array
    owner: Array  # for each point, the position of the node whose colour it takes


def straight(starts: Array, ends: Array, owner: Array, pieces: Array | int = 1) -> Strokes:
    """Straight lines, each in so many equal pieces."""
    sizes = np.broadcast_to(pieces, len(owner)) + 2
    line = np.repeat(np.arange(len(owner)), sizes)
    stops = np.cumsum(sizes)
    fraction = (np.arange(len(line)) - (stops - sizes)[line]) / (sizes - 2)[line]
    fraction[stops - 1] = np.nan
    return Strokes(starts[line] + fraction[:, None] * (ends - starts)[line], owner[line])


def bars(distance: Array, first: Array, last: Array, owner: Array, pieces_a_row: float) -> Strokes:
    """Lines from a first row to a last, in enough pieces to be bent."""
    pieces = 1 + ((last - first) * pieces_a_row).astype(np.int64)
    starts, ends = np.column_stack([distance, first]), np.column_stack([distance, last])
    return straight(starts, ends, owner, pieces)


def elbows(forest: Forest, points: Array, pieces_a_row: float, in_fans: Array | None) -> Strokes:
    """A stem along each edge, and for each node a bar that joins the stems of its children.

    The stems of the positions `in_fans` slant: those of siblings start at one point of the bar.
    """
    distance, row = points.T
    start_row = row.copy()
    if in_fans is not None:
        fan = forest.parent[in_fans]
        start_row[in_fans] = np.bincount(fan, row[in_fans])[fan] / np.bincount(fan)[fan]
    below = _edges_in_sight(forest, points)
    starts = np.column_stack([distance[forest.parent[below]], start_row[below]])
    stems = straight(starts, points[below], below)

    first, last = row.copy(), row.copy()
    np.minimum.at(first, forest.parent[1:], start_row[1:])
    np.maximum.at(last, forest.parent[1:], start_row[1:])
    forks = np.flatnonzero(first[1:] < last[1:]) + 1
    forks = forks[_bars_in_sight(distance[forks], first[forks], last[forks], row.max())]
    joints = bars(distance[forks], first[forks], last[forks], forks, pieces_a_row)
    return Strokes(*map(np.concatenate, zip(stems, joints, strict=True)))


def _bars_in_sight(distance: Array, first: Array, last: Array, last_row: float) -> Array:
    """The indexes of the bars that show. Of long bars on the same pixels, one hides the rest.

    Without this, the arcs of a deep radial tree would fill the memory.
    """
    is_kept = last - first < last_row / 100
    if len(long := np.flatnonzero(~is_kept)) < _FINEST_BARS:
        return np.arange(len(distance))
    pixels = np.zeros(len(long), np.int64)
    for part in (distance[long], first[long], last[long]):
        fraction = (part - part.min()) / (np.ptp(part) or 1)
        pixels = pixels * (_FINEST_BARS + 1) + (fraction * _FINEST_BARS).astype(np.int64)
    is_kept[long[np.unique(pixels, return_index=True)[1]]] = True
    return np.flatnonzero(is_kept)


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
