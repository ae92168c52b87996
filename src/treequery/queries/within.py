"""The sites within a radius, as a long table."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from treequery.errors import TooLargeError
from treequery.kernels import searches
from treequery.kernels.gather import take
from treequery.kernels.parts import WALKER
from treequery.kernels.sorting import Pairs, sort_stretches
from treequery.limits import require_memory
from treequery.model.model import Model
from treequery.queries.batch import broadcast_shape
from treequery.queries.counts import count_rows
from treequery.queries.cutoffs import nodes_and_limits
from treequery.queries.results import Within
from treequery.queries.site_index import SiteIndex, index_of_any
from treequery.runtime.lazy import once
from treequery.runtime.threads import spread
from treequery.runtime.types import Array

_QUERIES = 1 << 12  # in a chunk
_PIECE = 1 << 20  # rows
_ROW_BYTES = 36  # in the table, and in the pieces that it is joined from


class _Piece(NamedTuple):
    """The answers to some consecutive queries."""

    first: int  # query
    ends: Array  # by query: where its answers end
    rows: Array  # of the sites, in `tree.nodes`
    distance: Array

    def queries(self) -> Array:
        numbers = np.arange(self.first, self.first + len(self.ends))
        return np.repeat(numbers, np.diff(self.ends, prepend=0))


def _flat_arguments(index: SiteIndex, u: Any, radius: Any) -> list[Array]:
    nodes, limit = nodes_and_limits(index.model, u, radius)
    shape = broadcast_shape([nodes, limit])
    require_memory(20 * math.prod(shape), f"a batch of shape {shape}")
    return [np.array(np.broadcast_to(one, shape), order="C").reshape(-1) for one in (nodes, limit)]


def _search(index: SiteIndex, u: Array, limit: Array, first: int, stop: int) -> Iterator[_Piece]:
    """Answer a range of the queries, in pieces of at most `_PIECE` rows or else of one query."""
    sites, number = index.searchable, limit.dtype
    walkers = np.empty(searches.BLOCK, WALKER.of(number))
    room = min(64 * (stop - first), _PIECE) + searches.least_leads(sites)
    while first < stop:
        leads, ends = np.empty(room, searches.LEAD.of(number)), np.empty(stop - first, np.int64)
        rows, distance = np.empty(room, np.int32), np.empty(room, number)
        asked = u[first:stop], limit[first:stop]
        done = searches.within(sites, *asked, walkers, leads, ends, rows, distance)
        if done:
            size = ends[done - 1]
            spare = Pairs(np.empty(size, np.int64), np.empty(size, np.int32))
            sort_stretches(Pairs(distance.view(np.int64), rows), ends[:done], spare)
            yield _Piece(first, ends[:done], rows[:size].copy(), distance[:size].copy())
            first += done
        if not done or 4 * room <= _PIECE:
            room *= 4


def pieces(
    model: Model, u: Any, radius: Any, sites: Any = None, among: str = "all"
) -> Iterator[tuple[Array, Array, Array]]:
    """`within` for a writer that streams it: `(query, positions, distance)`, a piece at a time."""
    index = index_of_any(model, sites, among)
    nodes, limit = _flat_arguments(index, u, radius)
    position = model.forest.position[1:]
    for piece in _search(index, nodes, limit, 0, len(nodes)):
        yield piece.queries(), take(position, piece.rows), piece.distance


def within(model: Model, u: Any, radius: Any, sites: Any, among: str) -> Within:
    index = index_of_any(model, sites, among)
    nodes, limit = _flat_arguments(index, u, radius)
    found: list[_Piece] = []
    exact_size: dict[str, int] = {}

    def count_exactly() -> int:
        size = count_rows(index, nodes, limit)
        require_memory(size * _ROW_BYTES, f"a table of {size:,} rows")
        return size

    def search(lo: int, hi: int) -> None:
        for piece in _search(index, nodes, limit, lo, hi):
            rows_if_all_alike = len(piece.rows) * len(nodes) // len(piece.ends)
            if not _fits(rows_if_all_alike):
                once(exact_size, "rows", count_exactly)
            found.append(piece)

    spread(search, len(nodes), _QUERIES)
    return _join(index, sorted(found, key=lambda piece: piece.first), limit.dtype)


def _fits(rows: int) -> bool:
    try:
        require_memory(rows * _ROW_BYTES, "the table")
    except TooLargeError:
        return False
    return True


def _join(index: SiteIndex, found: list[_Piece], number: np.dtype[Any]) -> Within:
    ids = index.forest.ids.values
    starts = np.cumsum([0, *(len(piece.rows) for piece in found)])
    table = Within(*(np.empty(starts[-1], dtype) for dtype in (np.int64, ids.dtype, number)))

    def copy(lo: int, hi: int) -> None:
        for i in range(lo, hi):
            piece, rows = found[i], slice(starts[i], starts[i + 1])
            table.query[rows], table.distance[rows] = piece.queries(), piece.distance
            take(ids, piece.rows, table.node[rows])

    spread(copy, len(found), 1)
    return table
