"""How many sites are within a radius, or how much they weigh."""

from typing import Any, NamedTuple

import numpy as np

from treequery.errors import RangeError
from treequery.inputs.cells import INT64
from treequery.kernels import counting
from treequery.kernels.gather import take
from treequery.limits import require_memory
from treequery.queries.batch import answer
from treequery.queries.site_index import SiteIndex
from treequery.queries.totals import latest_weighted, target_weights
from treequery.runtime.arrays import allocate
from treequery.runtime.lazy import kept
from treequery.runtime.threads import CHUNK, spread
from treequery.runtime.types import Array

_QUERIES = 1 << 12  # in a chunk
_BYTES_PER_NODE = 120  # besides the lists themselves
_NO_TOTALS = np.empty(0, np.int64)


class _Scale(NamedTuple):
    """What a count or a total is read from."""

    own: Array  # by position: what a node adds to its own answer
    lists: counting.Lists
    totals: Array = _NO_TOTALS  # beside the lists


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
def _unweighted(index: SiteIndex) -> _Scale:
    return _Scale(index.is_site, _build_lists(index, with_sites=False))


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


def _weighted(index: SiteIndex, given: object) -> _Scale:
    def build(weights: Array) -> _Scale:
        _require_summable(weights)
        lists = _lists_with_sites(index)
        return _Scale(weights, lists, _running_totals(lists, weights))

    def read() -> Array:
        return target_weights(index.model, index.sites, given, "site")

    return latest_weighted(index, None, given, read, build)


def count_within(index: SiteIndex, u: Array, limit: Array, weights: object = None) -> Any:
    """`u` are positions, and broadcast with the limits."""
    own, lists, totals = _unweighted(index) if weights is None else _weighted(index, weights)
    sites = index.searchable

    def solve(u: Array, limit: Array, out: Array) -> None:
        out[:] = take(own, u)
        counting.add_others(sites, lists, totals, u, limit, counting.scratch(sites), out)

    return answer(solve, [u, limit], [totals.dtype.name], chunk=_QUERIES)[0]
