"""Count or weigh the sites within a radius, on the hierarchy of `parts`: a merge-sort tree.

The far half of each view lists the distances from its start to its sites, in order, and perhaps
the running totals of their weights. The far halves that come in sight on the way out from a node
hold every other node once. So a query is O(log n) binary searches, and subtracts no weight.
Building takes O(n + s log n) time and memory for s sites.
"""

from typing import Annotated, NamedTuple, TypeAlias

import numpy as np

from treequery.kernels.gather import LOOK_AHEAD
from treequery.kernels.parts import WALKER, Parts, node_of_view, sees_more, step_out
from treequery.kernels.searches import BLOCK, Sites, own_reach, set_out_from
from treequery.kernels.steps import Batch
from treequery.kernels.types import NUMBER, Numbers, Positions
from treequery.runtime.arrays import allocate
from treequery.runtime.intrinsics import address_of, choose, int64s_at, prefetch, unsigned
from treequery.runtime.jit import inline, kernel
from treequery.runtime.types import Array, Int32s, Int64s, OneOf, Record

WEIGHT = OneOf("int64", "float64")

# The list of a view's far half: where it stands, and its least and largest distance.
LIST = Record(offset=NUMBER, least=NUMBER, largest=NUMBER, start="int64", size="int64")
# A binary search for the last distance that is at most `limit`, among `size` from `start`, in the
# list that begins at `first`.
SEARCH = Record(limit=NUMBER, start="int64", first="int64", size="int32", query="int32")

_UNUSED = -1

Stretch: TypeAlias = tuple[int, int]  # a start and a size


class Layout(NamedTuple):
    size: Int32s  # by part: how many sites it holds
    start: Int64s  # by view: where its list is built


class Lists(NamedTuple):
    views: Annotated[Array, LIST]
    distance: Numbers  # all lists, end to end
    site: Positions  # beside them; empty if there will be no weights


@kernel
def _lay_out(parts: Parts, layout: Layout) -> int:
    """Give each far half a place, which its own near half uses first. Returns the end."""
    size, start = layout
    for view in range(0, len(parts.halves), 2):
        halves = parts.halves[view]
        size[view >> 1] = size[unsigned(halves["near"] >> 1)] + size[unsigned(halves["far"] >> 1)]
    total = 0
    for view in range(len(parts.halves) - 1, -1, -1):
        near, far = unsigned(parts.halves[view]["near"]), unsigned(parts.halves[view]["far"])
        start[far] = total
        total += size[far >> 1]
        if start[near] == _UNUSED:
            start[near] = start[view]
    return total


def lay_out(sites: Sites) -> tuple[Layout, int]:
    """Where the lists will stand, and their total length."""
    count = len(sites.parts.link)
    layout = Layout(np.empty(count, np.int32), np.full(2 * count, _UNUSED, np.int64))
    layout.size[-len(sites.is_site) :] = sites.is_site
    return layout, _lay_out(sites.parts, layout)


@inline
def _list_node(sites: Sites, layout: Layout, lists: Lists, view: int) -> None:
    x, start = node_of_view(sites.parts, view), layout.start[unsigned(view)]
    if x > 0 and start != _UNUSED and sites.is_site[x]:
        lists.distance[start] = own_reach(sites, view)
        if len(lists.site):
            lists.site[start] = x


@inline
def _merge(lists: Lists, near: Stretch, far: Stretch, out: int, offset: float, cap: float) -> None:
    """Merge two lists. It goes backward, so `out` may be the start of the near one."""
    distance, site = lists.distance, lists.site
    (near_start, near_size), (far_start, far_size) = near, far
    i, j = near_start + near_size - 1, far_start + far_size - 1
    at = out + near_size + far_size - 1
    while j >= far_start:
        moved = min(distance[np.uint64(j)] + offset, cap)
        own = distance[np.uint64(max(i, near_start))]
        from_near = (i >= near_start) & (own > moved)
        distance[np.uint64(at)] = choose(from_near, own, moved)
        if len(site):
            site[np.uint64(at)] = site[np.uint64(choose(from_near, i, j))]
        i, j, at = i - from_near, j - 1 + from_near, at - 1
    if out != near_start:
        for k in range(i + 1 - near_start):
            distance[out + k] = distance[near_start + k]
            if len(site):
                site[out + k] = site[near_start + k]


@kernel
def fill_lists(sites: Sites, layout: Layout, lists: Lists, first: int, stop: int) -> None:
    """Build the lists of these views. The views before them are done."""
    parts, (size, start) = sites.parts, layout
    for view in range(first, stop):
        halves, entry = parts.halves[view], lists.views[view]
        near, far = unsigned(halves["near"]), unsigned(halves["far"])
        _list_node(sites, layout, lists, near)
        _list_node(sites, layout, lists, far)
        entry["offset"] = halves["offset"]
        entry["start"], entry["size"] = start[far], size[far >> 1]
        entry["least"] = entry["largest"] = parts.far
        if entry["size"]:
            entry["least"] = lists.distance[entry["start"]]
            entry["largest"] = lists.distance[entry["start"] + entry["size"] - 1]
        if start[view] != _UNUSED:
            near_list, far_list = (start[near], size[near >> 1]), (start[far], size[far >> 1])
            _merge(lists, near_list, far_list, start[view], halves["offset"], parts.far)


def empty_lists(sites: Sites, total: int, with_sites: bool) -> Lists:
    number = sites.parts.lengths.dtype
    views = allocate(len(sites.parts.halves), LIST.of(number))
    return Lists(views, allocate(total + 1, number), allocate(total * with_sites, np.int32))


@kernel
def add_up(
    start: Int64s,
    size: Int64s,
    site: Positions,
    weights: Annotated[Array, WEIGHT],
    totals: Annotated[Array, WEIGHT],
) -> None:
    """The running totals of the weights, which are by position, along each of these lists."""
    for i in range(len(start)):
        total = 0
        for at in range(start[i], start[i] + size[i]):
            prefetch(weights, site[min(at + LOOK_AHEAD, len(site) - 1)])
            total += weights[unsigned(site[at])]
            totals[at] = total


@inline
def _plan_block(
    sites: Sites, views: Array, u: Array, limit: Array, walkers: Array, searches: Array
) -> int:
    """Note a search for each list that has a site in reach. Returns their count."""
    parts, count = sites.parts, 0
    for query in range(len(u)):
        set_out_from(sites, walkers[query], u[query], query)
    walking = len(u) if len(views) else 0
    while walking:
        earlier, walking = walking, 0
        for i in range(earlier):
            moved, query = walkers[unsigned(walking)], unsigned(walkers[i]["query"])
            view, start = step_out(parts, views, walkers[i], moved)
            entry = views[unsigned(view)]
            search, left = searches[unsigned(count)], limit[query] - start
            is_whole = entry["largest"] <= left
            search["limit"], search["query"], search["first"] = left, query, entry["start"]
            search["start"] = entry["start"] + choose(is_whole, entry["size"] - 1, 0)
            search["size"] = choose(is_whole, 1, entry["size"])
            count += entry["least"] <= left
            walking += sees_more(moved, limit[query])
    return count


@inline
def _search_in_step(distance: Array, searches: Array, unfinished: Array) -> None:
    """Halve all searches in turn, so that their cache misses overlap, until each has size 1."""
    count = 0
    for i in range(len(searches)):
        unfinished[unsigned(count)] = i
        count += searches[i]["size"] > 1
    while count:
        earlier, count = count, 0
        for k in range(earlier):
            i = unsigned(unfinished[k])
            start, size = searches[i]["start"], searches[i]["size"]
            middle = start + (size >> 1)
            start = choose(distance[np.uint64(middle)] <= searches[i]["limit"], middle, start)
            size -= size >> 1
            prefetch(distance, start + (size >> 1))
            searches[i]["start"], searches[i]["size"] = start, size
            unfinished[unsigned(count)] = i
            count += size > 1


class Scale(NamedTuple):
    """What counts or total weights are read from."""

    sites: Sites
    lists: Lists
    own: Annotated[Array, WEIGHT]  # by position; empty for counts
    totals: Annotated[Array, WEIGHT]  # beside the lists; empty for counts


class Counter(NamedTuple):
    """A scale, with the scratch of one thread."""

    scale: Scale
    limits: Numbers
    sums: Annotated[Array, WEIGHT]
    walkers: Annotated[Array, WALKER]
    searches: Annotated[Array, SEARCH]
    unfinished: Int32s


def counter_of(scale: Scale) -> Counter:
    parts = scale.sites.parts
    number, room = parts.lengths.dtype, BLOCK * (parts.height + 1)
    return Counter(
        scale,
        limits=np.empty(BLOCK, number),
        sums=np.empty(BLOCK, scale.totals.dtype),
        walkers=np.empty(BLOCK, WALKER.of(number)),
        searches=np.empty(room, SEARCH.of(number)),
        unfinished=np.empty(room, np.int32),
    )


@inline
def _count_block(counter: Counter, u: Array) -> None:
    """From `limits`, fill `sums`."""
    (sites, lists, own, totals), sums = counter.scale, counter.sums
    for i in range(len(u)):
        sums[i] = own[u[i]] if len(own) else sites.is_site[u[i]]
    count = _plan_block(sites, lists.views, u, counter.limits, counter.walkers, counter.searches)
    _search_in_step(lists.distance, counter.searches[:count], counter.unfinished)
    for i in range(count):
        search = counter.searches[i]
        last = search["start"]
        sums[search["query"]] += totals[last] if len(totals) else last + 1 - search["first"]


@kernel
def count_within(counter: Counter, batch: Batch) -> None:
    """A step, in which `k` has the bits of each limit."""
    limit_bits = int64s_at(address_of(counter.limits), BLOCK)
    sum_bits = int64s_at(address_of(counter.sums), BLOCK)
    for first in range(0, len(batch.u), BLOCK):
        u = batch.u[first : first + BLOCK]
        for i in range(len(u)):
            limit_bits[i] = batch.k[first + i]
        _count_block(counter, u)
        for i in range(len(u)):
            batch.values[first + i] = sum_bits[i]
