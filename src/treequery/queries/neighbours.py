"""The nearest sites to a node."""

import math
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from treequery.errors import InputError
from treequery.inputs.cells import exact_in_float, step_counts
from treequery.kernels import best_first, rankings, steps
from treequery.kernels.gather import take
from treequery.kernels.parts import WALKER
from treequery.limits import require_memory
from treequery.model.forest import Forest
from treequery.queries.batch import RAISE, Kind, Omitted, answer
from treequery.queries.query import Query
from treequery.queries.results import NearestSite
from treequery.queries.site_index import SiteIndex
from treequery.queries.structure import table_query
from treequery.queries.values import lengths_of
from treequery.runtime.lazy import kept
from treequery.runtime.threads import CHUNK, LONG_CHUNK
from treequery.runtime.types import Array

# A list for every node is the faster way, up to these sizes; past them, each query is a search.
_WIDEST_RANKING = 33
_MOST_RANKED = 1 << 27

_SHORT_LIST = 1000  # sites; a few such lists need no check of memory
_make_tuple = tuple.__new__  # twice as quick as a named tuple's own constructor

Fill: TypeAlias = Callable[[Array, Array, Array], None]  # from `u`, a stretch of both outputs each


@kept
def _number(index: SiteIndex) -> str:
    return "float64" if lengths_of(index.model).is_float else "int64"


def _site_query(index: SiteIndex) -> Query:
    reads: list[steps.Step] = [
        (steps.read_nodes, steps.NodeTable(index.nearest.site, is_far_end=False)),
        (steps.mark_lacking, steps.Signs(no_node=True)),
    ]
    return Query(reads, "u", [index.forest.names])


@kept
def _queries(index: SiteIndex) -> tuple[Query, Query]:
    """For the nearest site, and for its distance."""
    return _site_query(index), table_query(index.nearest.distance)


@kept
def _queries_with_default(index: SiteIndex) -> tuple[Query, Query] | None:
    """Distances are then floats, and infinite where there is no site. None if some would round."""
    site, distance = index.nearest
    if distance.dtype.kind == "i" and not exact_in_float(distance[site > 0]):
        return None
    return _site_query(index), table_query(np.where(site > 0, distance, math.inf))


@kept
def _rows_query(forest: Forest) -> Query:
    return table_query(forest.row)


def _lists_for_few(
    index: SiteIndex, u: Any, k: int, exclude_self: bool
) -> NearestSite[Any, Any] | None:
    """For a few nodes that all have `k` sites in reach."""
    forest = index.forest
    rows = _rows_query(forest).ask_if_small(forest, RAISE, u)
    if rows is NotImplemented:
        return None
    is_one = type(rows) is int
    nodes = forest.position[rows + 1 : rows + 2] if is_one else forest.position[rows + 1]
    site, distance = np.empty(len(nodes) * k, np.int32), np.empty(len(nodes) * k, _number(index))
    _method(index, k, exclude_self)(nodes, site, distance)
    if np.count_nonzero(site) < len(site):
        return None
    names = forest.names
    ids = names.values.take(site) if names.values_pay else names.of(site)
    if is_one:
        return _make_tuple(NearestSite, (ids, distance))
    return NearestSite(ids.reshape(-1, k), distance.reshape(-1, k))


def _first(index: SiteIndex) -> Fill:
    found = index.nearest

    def fill(u: Array, site: Array, distance: Array) -> None:
        take(found.site, u, site)
        if distance.dtype == found.distance.dtype:
            take(found.distance, u, distance)
        else:
            distance[:] = take(found.distance, u)

    return fill


def _toward_root(index: SiteIndex, exclude_self: bool) -> Fill:
    tables = index.forest.parent, lengths_of(index.model).data, *index.nearest
    return lambda u, site, distance: rankings.follow(*tables, u, exclude_self, site, distance)


def _ranked(index: SiteIndex, width: int, exclude_self: bool) -> Fill:
    lists = index.rankings(width)
    return lambda u, site, distance: rankings.read(lists, u, exclude_self, site, distance)


def _searched(index: SiteIndex, k: int, exclude_self: bool) -> Fill:
    """The search starts from the ranked answer for one site, so that their ties agree."""
    first, sites = _ranked(index, 1 + exclude_self, exclude_self), index.searchable
    room = min(index.count, (k + 2) * sites.parts.height) + 1
    position = index.forest.position[1:]

    def fill(u: Array, site: Array, distance: Array) -> None:
        first_site, first_distance = np.empty(len(u), np.int32), np.empty(len(u), distance.dtype)
        first(u, first_site, first_distance)
        site.fill(0)
        site[::k], distance[::k] = first_site, first_distance
        heap = np.empty(room, best_first.CANDIDATE.of(distance.dtype))
        walkers = np.empty(1, WALKER.of(distance.dtype))
        best_first.extend_nearest(sites, position, u, walkers, heap, site, distance)

    return fill


def _method(index: SiteIndex, k: int, exclude_self: bool) -> Fill:
    """It depends on no batch, so a node gets the same answer alone as among others."""
    if k == 1 and not exclude_self:
        return _first(index)
    if index.among == "ancestors":
        return _toward_root(index, exclude_self)
    width = max(min(k + exclude_self, index.count), 1)
    if width <= 2 or (width <= _WIDEST_RANKING and width * len(index.forest) <= _MOST_RANKED):
        return _ranked(index, width, exclude_self)
    return _searched(index, k, exclude_self)


def _checked_count(k: Any) -> int:
    count = step_counts(k, "k")
    if count.ndim or count < 1:
        raise InputError(f"k must be a single number of at least 1, not {k!r}")
    return int(count)


def nearest_site(
    index: SiteIndex, u: Any, k: Any, exclude_self: bool, default: Any
) -> NearestSite[Any, Any]:
    """A few nodes take a short way, if they are plain and there is no error to raise."""
    if k is None and not exclude_self:
        queries = _queries(index) if default is RAISE else _queries_with_default(index)
        if queries is not None:
            site_query, distance_query = queries
            site = site_query.ask_if_small(index.forest, default, u)
            if site is not NotImplemented:
                distance = distance_query.ask(index.forest, RAISE, u)
                return _make_tuple(NearestSite, (site, distance))
    elif default is RAISE and type(k) is int and 0 < k <= _SHORT_LIST:
        lists = _lists_for_few(index, u, k, exclude_self)
        if lists is not None:
            return lists
    return _in_chunks(index, u, k, exclude_self, default)


def _in_chunks(
    index: SiteIndex, u: Any, k: Any, exclude_self: bool, default: Any
) -> NearestSite[Any, Any]:
    forest = index.forest
    nodes = forest.position[1:] if u is None else forest.locate(u)
    count = 1 if k is None else _checked_count(k)
    require_memory(16 * count * max(nodes.size, 1), f"a result of {count:,} sites for each node")
    fill = _method(index, count, exclude_self)

    def solve(u: Array, *ranks_and_outputs: Array) -> Array:
        site, distance = ranks_and_outputs[-2:]
        fill(np.ascontiguousarray(u[::count]), site, distance)
        return np.equal(site, 0)

    def explain(u: int, rank: int = 0) -> str:
        node, other = forest.id_at(u), "other " if exclude_self else ""
        if rank == 0:
            return f"no {other}site is in reach of {node!r}"
        return f"k is {count:,}, and {node!r} has only {rank:,} of the {other}sites in reach"

    ranks = np.arange(count, dtype=np.min_scalar_type(count))
    inputs = [nodes] if k is None else [nodes[..., None], ranks]
    kinds: list[Kind] = [forest.names, _number(index)]
    fills = None if isinstance(default, Omitted) or default is np.ma.masked else [default, math.inf]
    chunk = LONG_CHUNK if k is None else count * max(CHUNK // count, 1)  # whole lists of sites
    return NearestSite(*answer(solve, inputs, kinds, default, explain, chunk, fills))
