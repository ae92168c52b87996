"""How many sites are within a radius, or how much they weigh."""

from typing import Any

import numpy as np

from treequery.errors import RangeError
from treequery.inputs.cells import INT64
from treequery.kernels import counting
from treequery.kernels.steps import Step, Steps
from treequery.limits import require_memory
from treequery.model.forest import Forest
from treequery.queries.batch import RAISE, answer
from treequery.queries.cutoffs import limit_bits, nodes_and_limits
from treequery.queries.query import Query
from treequery.queries.site_index import SiteIndex
from treequery.queries.weights import latest_weighted
from treequery.runtime.arrays import allocate
from treequery.runtime.lazy import kept
from treequery.runtime.threads import CHUNK, spread
from treequery.runtime.types import Array

_QUERIES = 1 << 12  # in a chunk
_BYTES_PER_NODE = 120  # besides the lists themselves
_NO_WEIGHTS = np.empty(0, np.int64)


class _Counting(Query):
    """The counts or total weights of one index."""

    def __init__(self, scale: counting.Scale) -> None:
        self._scale, self._number = scale, scale.totals.dtype.name
        super().__init__([self._new_step()], "u k", [self._number])

    def _new_step(self) -> Step:
        return counting.count_within, counting.counter_of(self._scale)

    def count_few(self, forest: Forest, u: object, bits: int | None) -> Any:
        """Or NotImplemented. A small batch keeps the GIL, so threads can share one scratch."""
        small = self.small or self._bind(forest, RAISE, u)
        return small(RAISE, u, bits) if small else NotImplemented

    def solve(self, *arrays: Array) -> None:
        u, limit, out = arrays
        Steps(self._new_step()).run(u, k=limit.view(np.int64), values=out.view(np.int64))

    def count_located(self, u: Array, limit: Array) -> Any:
        """`u` are positions, and broadcast with the limits."""
        return answer(self.solve, [u, limit], [self._number], chunk=_QUERIES)[0]


def _build_lists(index: SiteIndex, with_sites: bool) -> counting.Lists:
    sites, what = index.searchable, f"an index for counting {index.count:,} sites"
    require_memory(_BYTES_PER_NODE * len(index.forest), what)
    layout, total = counting.lay_out(sites)
    require_memory(_BYTES_PER_NODE * len(index.forest) + total * (12 if with_sites else 8), what)
    lists = counting.empty_lists(sites, total, with_sites)
    for first in range(0, len(lists.views), CHUNK):
        counting.fill_lists(sites, layout, lists, first, min(first + CHUNK, len(lists.views)))
    return lists


@kept
def _unweighted(index: SiteIndex) -> _Counting:
    lists = _build_lists(index, with_sites=False)
    return _Counting(counting.Scale(index.searchable, lists, _NO_WEIGHTS, _NO_WEIGHTS))


@kept
def _lists_with_sites(index: SiteIndex) -> counting.Lists:
    return _build_lists(index, with_sites=True)


def _require_summable(weights: Array) -> None:
    with np.errstate(over="ignore"):
        most = np.abs(weights, dtype=np.float64).sum()
    if weights.dtype.kind == "f" and np.isinf(most):
        raise RangeError("a sum of these weights could overflow a float")
    may_overflow = weights.dtype.kind == "i" and most > INT64.max / 2
    if may_overflow and sum(map(abs, weights.tolist())) > INT64.max:
        raise RangeError("a sum of these weights could overflow int64; give them as floats")


def _running_totals(lists: counting.Lists, weights: Array) -> Array:
    require_memory(weights.itemsize * len(lists.site), "an index of these weights")
    totals = allocate(len(lists.site), weights.dtype)

    def add_up(lo: int, hi: int) -> None:
        start, size = (lists.views[field][lo:hi].copy() for field in ("start", "size"))
        counting.add_up(start, size, lists.site, weights, totals)

    spread(add_up, len(lists.views))
    return totals


def _weighted(index: SiteIndex, weights: Array) -> _Counting:
    _require_summable(weights)
    lists = _lists_with_sites(index)
    totals = _running_totals(lists, weights)
    return _Counting(counting.Scale(index.searchable, lists, weights, totals))


def count_rows(index: SiteIndex, u: Array, limit: Array) -> int:
    """The count of sites within all these limits of all these positions."""
    return int(_unweighted(index).count_located(u, limit).sum())


def count_within(index: SiteIndex, u: object, radius: object, weights: object) -> Any:
    if weights is None:
        counts = _unweighted(index)
    else:
        counts = latest_weighted(index, weights, "site", _weighted)
    found = counts.count_few(index.forest, u, limit_bits(index.coverage, radius))
    if found is NotImplemented:
        return counts.count_located(*nodes_and_limits(index.model, u, radius))
    return found
