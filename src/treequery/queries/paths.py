"""Whole routes, as a long table of their nodes."""

from collections.abc import Callable

import numpy as np

from treequery.kernels import trails
from treequery.kernels.gather import take
from treequery.limits import require_memory
from treequery.model.forest import Forest
from treequery.queries.batch import RAISE, ROOT, answer
from treequery.queries.results import Paths
from treequery.runtime.threads import spread
from treequery.runtime.types import Array

_BYTES_A_ROW = 20  # its query and its node, and at times the position of that
_ROWS_A_TASK = 1 << 18


def starts_of(sizes: Array) -> Array:
    """Where each item starts if they stand end to end, and where the last one ends."""
    starts = np.zeros(len(sizes) + 1, np.int64)
    np.cumsum(sizes, out=starts[1:])
    return starts


def _spread_by_size(task: Callable[[int, int], object], starts: Array, chunk: int) -> None:
    """`spread` over items of unequal size, of which each task gets about `chunk` in all."""
    spread(lambda lo, hi: task(*np.searchsorted(starts, (lo, hi)).tolist()), int(starts[-1]), chunk)


def _legs(forest: Forest, u: Array, v: Array, default: object) -> list[Array]:
    """For each route: its ends, the count of its nodes, and how many of those follow its top.

    Ends in different trees become the one node 0, if there is a default.
    """

    def solve(u: Array, v: Array, *out: Array) -> Array | None:
        start, end, size, falling = out
        top = take(forest.depth, forest.lca(u, v))
        joined = top >= 0
        start[:], end[:] = u * joined, v
        falling[:] = (take(forest.depth, v) - top) * joined
        size[:] = take(forest.depth, start) - top + falling + 1
        return ~joined if default is RAISE else None

    ends = [np.atleast_1d(u), v]
    return [f.reshape(-1) for f in answer(solve, ends, ["int32"] * 4, RAISE, forest.explain_apart)]


def paths(forest: Forest, u: object, v: object, default: object) -> Paths:
    start = forest.locate(u)
    if v is ROOT:
        start = end = start.reshape(-1)
        sizes, falling = take(forest.depth, start) + 1, np.zeros(len(start), np.int32)
    else:
        start, end, sizes, falling = _legs(forest, start, forest.locate(v), default)
    starts = starts_of(sizes)
    rows = int(starts[-1])
    require_memory(rows * _BYTES_A_ROW, f"a table of {rows:,} rows, one for each node of a route,")
    names = forest.names.values if default is RAISE else None  # a default decides the dtype later
    query = np.empty(rows, np.int64)
    node = np.empty(rows, np.int32 if names is None else names.dtype)

    def write(lo: int, hi: int) -> None:
        part = slice(starts[lo], starts[hi])
        routes = start[lo:hi], end[lo:hi], falling[lo:hi], starts[lo : hi + 1] - starts[lo]
        positions = node[part] if names is None else np.empty(len(query[part]), np.int32)
        trails.write_routes(forest.parent, *routes, lo, query[part], positions)
        if names is not None:
            take(names, positions, node[part])

    _spread_by_size(write, starts, _ROWS_A_TASK)
    return Paths(query, _named(forest, node, default) if names is None else node)


def _named(forest: Forest, positions: Array, default: object) -> Array:
    def solve(positions: Array, out: Array) -> Array:
        out[:] = positions
        return np.equal(out, 0)

    nodes: Array = answer(solve, [positions], [forest.names], default)[0]
    return nodes
