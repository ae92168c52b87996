"""The distances from each of some nodes to each of others."""

from typing import Any

import numpy as np

from treequery.inputs.cells import EXACT_IN_FLOAT
from treequery.kernels import matrix
from treequery.kernels.matrix import Axis, Virtual
from treequery.kernels.types import Positions
from treequery.limits import require_memory
from treequery.model.forest import Found
from treequery.model.model import Model
from treequery.queries.batch import RAISE
from treequery.queries.routes import distance_query
from treequery.runtime.threads import spread
from treequery.runtime.types import Array

_CELLS_PER_NODE = 150  # from so many on, cutting the nodes' virtual tree pays for itself
_BAND_ROWS, _BAND_CELLS = 32, 1 << 20  # the least that a thread fills at a time


def distance_matrix(model: Model, rows: Positions, columns: Positions, default: object) -> Any:
    """Where there are few rows or few columns, each cell is a `distance` query."""
    nodes = len(rows) + (0 if columns is rows else len(columns))
    is_large = len(rows) * len(columns) > _CELLS_PER_NODE * nodes
    if is_large and (found := _by_cuts(model, rows, columns, default)) is not None:
        return found
    return _by_queries(model, rows[:, None], columns, default)


def _by_queries(model: Model, u: Positions, v: Positions, default: object) -> Any:
    return distance_query(model).in_chunks(model.forest, default, Found(u), Found(v))


def _by_cuts(model: Model, rows: Positions, columns: Positions, default: object) -> Array | None:
    """None where the answer is an error or no plain array, or floats cannot add the integers."""
    nodes = rows if columns is rows else np.concatenate([rows, columns])
    roots = np.empty(0, np.int32)
    if model.forest.trees > 1 and np.ptp(model.forest.root[nodes]):
        roots = model.forest.root[nodes]
    sample = _by_queries(model, rows[:1], rows[:1], default)  # which shows the type of the answer
    if np.ma.isMaskedArray(sample) or sample.dtype == object or (len(roots) and default is RAISE):
        return None
    shape = len(rows), len(columns)
    require_memory(sample.itemsize * len(rows) * len(columns), f"a result of shape {shape}")
    parent, lengths, leaves = _virtual_tree(model, nodes)
    if lengths.dtype.kind == "i" and np.abs(lengths, dtype=np.float64).sum() >= EXACT_IN_FLOAT:
        return None
    sides, distances = _cut(Virtual(parent, lengths.astype(np.float64)), leaves)

    def axis(lo: int, hi: int) -> Axis:
        return Axis(sides[lo:hi], distances[lo:hi].reshape(-1), roots[lo:hi])

    across, result = axis(len(nodes) - len(columns), len(nodes)), np.empty(shape, sample.dtype)

    def fill_band(lo: int, hi: int) -> None:
        result[lo, 0] = default if len(roots) else 0
        matrix.fill(axis(lo, hi), across, result[lo:hi].reshape(-1))

    spread(fill_band, len(rows), max(_BAND_ROWS, _BAND_CELLS // len(columns)))
    return result


def _virtual_tree(model: Model, nodes: Positions) -> tuple[Array, Array, Array]:
    """The parents and lengths of a binary tree with the same distances, and each node's leaf.

    Edges of length 0 stand in where nodes repeat, have many children, or are in different trees.
    """
    order = np.argsort(nodes)
    meetings = np.repeat(nodes[order], 2)[:-1]
    meetings[1::2] = model.forest.lca(meetings[:-1:2], meetings[2::2])
    parent = np.empty_like(meetings)
    matrix.join(meetings, np.empty_like(nodes), parent)
    above = meetings[parent]
    own = np.where(above == 0, 1, meetings)
    lengths = _by_queries(model, own, np.maximum(above, 1), RAISE)
    inner = 2 * np.argsort(meetings[1::2], kind="stable") + 1
    top_down = np.concatenate([inner, np.arange(0, len(meetings), 2)])
    place, leaves = np.empty_like(parent), np.empty_like(nodes)
    place[top_down] = np.arange(len(meetings))
    leaves[order] = place[::2]
    return place[parent[top_down]], lengths[top_down], leaves


def _cut(tree: Virtual, leaves: Array) -> tuple[Array, Array]:
    """The `sides` and the `distances` of an `Axis` of these leaves."""
    count = len(tree.parent)
    parts = np.empty(count, matrix.PART)
    distance, is_below = np.empty(count), np.empty(count, bool)
    sides, levels, cuts = np.zeros(len(leaves), np.int64), list[Array](), 1
    while cuts:  # a part keeps at most two thirds of its edges, so the sides fit 63 bits
        cuts = matrix.cut_parts(tree, parts, distance, is_below)
        sides |= is_below.take(leaves).astype(np.int64) << len(levels)
        levels.append(distance.take(leaves))
    return sides, np.column_stack(levels)
