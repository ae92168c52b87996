"""Search the hierarchy of `parts` for the sites near a node: branch and bound, as in a k-d tree.

One O(n) pass gives each half of each view the distance to its nearest site. A search goes out from
its node, and enters only the halves that hold an answer. That is O(log n) for the node and at most
as much for each site found, but about two steps a site if they lie together.
"""

from typing import Annotated, NamedTuple

from treequery.kernels.gather import LOOK_AHEAD
from treequery.kernels.parts import NO_LINK, Parts, node_of_view, node_part, step_out
from treequery.kernels.types import NUMBER, Numbers, Positions, Rows
from treequery.runtime.arrays import allocate
from treequery.runtime.intrinsics import choose, prefetch, unsigned
from treequery.runtime.jit import inline, kernel
from treequery.runtime.types import Array, Bools, Int64s, Record

# A view of a joined part. Each half's `reach` is the distance from its start to its nearest site.
# A half is the view to go on with or, if it holds just one site, `~row` of that site.
FORK = Record(offset=NUMBER, near_reach=NUMBER, far_reach=NUMBER, near="int32", far="int32")
# A half that is still to be entered, and the distance to its start; or a site and its distance.
LEAD = Record(distance=NUMBER, half="int32", query="int32")
WALKER = Record(to_top=NUMBER, to_bottom=NUMBER, link="int32", query="int32")
CANDIDATE = Record(nearest=NUMBER, distance=NUMBER, half="int64")

BLOCK = 64  # queries that walk in step, so that their cache misses overlap


class Sites(NamedTuple):
    parts: Parts
    forks: Annotated[Array, FORK]
    is_site: Bools  # by position
    row: Rows  # by position
    looks_up: bool  # False for sites among the descendants
    looks_down: bool  # False for sites among the ancestors


@inline
def to_own_top(sites: Sites, x: int) -> float:
    return sites.parts.lengths[unsigned(x)] if sites.looks_up else sites.parts.far  # type: ignore[no-any-return]


@inline
def own_reach(sites: Sites, view: int) -> float:
    """The distance to the site in the view of a single node; `far` if there is none to be seen."""
    parts = sites.parts
    x = unsigned(node_of_view(parts, view))
    from_top = choose(sites.looks_down, parts.lengths[x], parts.far)
    return choose(sites.is_site[x], choose(view & 1 != 0, 0, from_top), parts.far)  # type: ignore[no-any-return]


@inline
def _as_half(sites: Sites, view: int) -> tuple[int, float]:
    """What a fork holds of a view: where to go on, and the reach. An empty half is skipped."""
    far, x = sites.parts.far, node_of_view(sites.parts, view)
    if x > 0:
        return ~sites.row[unsigned(x)], own_reach(sites, view)
    fork = sites.forks[unsigned(view)]
    half = choose((fork["near_reach"] >= far) & (fork["far"] < 0), fork["far"], view)
    half = choose(fork["far_reach"] >= far, fork["near"], half)
    return half, min(fork["near_reach"], fork["offset"] + fork["far_reach"])


@kernel
def _fill_forks(sites: Sites) -> None:
    for view in range(len(sites.forks)):
        halves, fork = sites.parts.halves[view], sites.forks[view]
        fork["offset"] = halves["offset"]
        fork["near"], fork["near_reach"] = _as_half(sites, halves["near"])
        fork["far"], fork["far_reach"] = _as_half(sites, halves["far"])


def index_sites(parts: Parts, is_site: Array, row: Array, among: str) -> Sites:
    forks = allocate(len(parts.halves), FORK.of(parts.lengths.dtype))
    sites = Sites(parts, forks, is_site, row, among != "descendants", among != "ancestors")
    _fill_forks(sites)
    return sites


@inline
def _note(
    leads: Array,
    ends: tuple[int, int],
    query: int,
    half: int,
    start: float,
    reach: float,
    limit: float,
) -> tuple[int, int]:
    """Keep a half if it reaches a site: a view at the front of `leads`, and a site at the back."""
    front, back = ends
    is_site, is_wanted = half < 0, start + reach <= limit
    lead = leads[unsigned(choose(is_site, back, front))]
    lead["distance"] = start + choose(is_site, reach, 0)
    lead["half"], lead["query"] = half, query
    return front + (is_wanted & ~is_site), back - (is_wanted & is_site)


@inline
def _walk_block(sites: Sites, u: Array, limit: Array, walkers: Array, leads: Array) -> int:
    """Put the sites in reach at the back of `leads`; return their start, or 0 if it is full."""
    parts, forks = sites.parts, sites.forks
    ends = 0, len(leads) - 1
    for query in range(len(u)):
        x, walker = unsigned(u[query]), walkers[query]
        reach = choose(sites.is_site[x], 0, parts.far)
        ends = _note(leads, ends, query, ~sites.row[x], 0, reach, limit[query])
        walker["to_top"], walker["to_bottom"] = to_own_top(sites, x), 0
        walker["link"], walker["query"] = parts.link[node_part(parts, x)], query
    walking = len(u) if len(forks) else 0
    while walking:
        for i in range(walking):
            prefetch(forks, walkers[i]["link"] >> 1)
            prefetch(parts.link, walkers[i]["link"] >> 2)
        earlier, walking = walking, 0
        for i in range(earlier):
            walker, query = walkers[i], unsigned(walkers[i]["query"])
            view, start, to_top, to_bottom = step_out(
                parts, forks, walker["link"], walker["to_top"], walker["to_bottom"]
            )
            fork, link = forks[unsigned(view)], parts.link[unsigned(view >> 1)]
            ends = _note(leads, ends, query, fork["far"], start, fork["far_reach"], limit[query])
            walker = walkers[unsigned(walking)]
            walker["to_top"], walker["to_bottom"] = to_top, to_bottom
            walker["link"], walker["query"] = link, query
            walking += (link != NO_LINK) & (min(to_top, to_bottom) <= limit[query])
    entered = 0
    while entered < ends[0]:
        if ends[0] + LOOK_AHEAD >= ends[1]:
            return 0
        prefetch(forks, leads[unsigned(entered + LOOK_AHEAD // 2)]["half"])
        lead = leads[unsigned(entered)]
        fork, query, start = (
            forks[unsigned(lead["half"])],
            unsigned(lead["query"]),
            lead["distance"],
        )
        ends = _note(leads, ends, query, fork["near"], start, fork["near_reach"], limit[query])
        start += fork["offset"]
        ends = _note(leads, ends, query, fork["far"], start, fork["far_reach"], limit[query])
        entered += 1
    return int(ends[1] + 1)


def least_leads(sites: Sites) -> int:
    """The room that `within` needs in `leads` before it enters any half."""
    return BLOCK * (sites.parts.height + 2) + LOOK_AHEAD


@kernel
def within(
    sites: Sites,
    u: Positions,
    limit: Numbers,
    walkers: Annotated[Array, WALKER],
    leads: Annotated[Array, LEAD],
    ends: Int64s,
    rows: Rows,
    distance: Numbers,
) -> int:
    """List the sites within `limit[i]` of each `u[i]`, unsorted, up to `ends[i]`.

    Returns how many queries were answered before the output, or the scratch `leads`, was full.
    """
    done, size, block = 0, 0, BLOCK
    while done < len(u) and block:
        stop = min(done + block, len(u))
        first = _walk_block(sites, u[done:stop], limit[done:stop], walkers, leads)
        if not first or size + len(leads) - first > len(rows):
            block >>= 1
            continue
        place = ends[done:stop]  # first a count, then the next free place
        for query in range(len(place)):
            place[query] = 0
        for i in range(first, len(leads)):
            place[unsigned(leads[unsigned(i)]["query"])] += 1
        for query in range(len(place)):
            place[query], size = size, size + place[query]
        for i in range(len(leads) - 1, first - 1, -1):
            lead = leads[unsigned(i)]
            at = unsigned(place[unsigned(lead["query"])])
            rows[at], distance[at] = ~lead["half"], lead["distance"]
            place[unsigned(lead["query"])] = at + 1
        done = stop
    return done


@inline
def _push(heap: Array, size: int, half: int, start: float, reach: float, far: float) -> int:
    """Add a half to a binary heap, unless it is empty. Returns the new size."""
    if start + reach >= far:
        return size
    at = size
    while at and heap[(at - 1) >> 1]["nearest"] > start + reach:
        heap[at] = heap[(at - 1) >> 1]
        at = (at - 1) >> 1
    heap[at]["nearest"], heap[at]["distance"], heap[at]["half"] = start + reach, start, half
    return size + 1


@inline
def _drop_first(heap: Array, size: int) -> int:
    at, last = 0, size - 1
    while 2 * at + 1 < last:
        child = 2 * at + 1
        child += heap[child + 1]["nearest"] < heap[child]["nearest"]
        if heap[child]["nearest"] >= heap[last]["nearest"]:
            break
        heap[at] = heap[child]
        at = child
    heap[at] = heap[last]
    return last


@inline
def _take_nearest(sites: Sites, heap: Array, size: int) -> tuple[int, float, int]:
    """The row of the nearest site in the heap, its distance, and the heap's size without it."""
    nearest, start, half = heap[0]["nearest"], heap[0]["distance"], heap[0]["half"]
    size, far = _drop_first(heap, size), sites.parts.far
    while half >= 0:
        fork = sites.forks[unsigned(half)]
        to_joint = start + fork["offset"]
        if fork["near_reach"] <= fork["offset"] + fork["far_reach"]:
            size = _push(heap, size, fork["far"], to_joint, fork["far_reach"], far)
            half = fork["near"]
        else:
            size = _push(heap, size, fork["near"], start, fork["near_reach"], far)
            half, start = fork["far"], to_joint
    return ~half, nearest, size


@kernel
def extend_nearest(
    sites: Sites,
    position: Positions,
    u: Positions,
    known: int,
    heap: Annotated[Array, CANDIDATE],
    site: Positions,
    distance: Numbers,
) -> None:
    """Best-first search. Each node's stretch of `site` starts with `known` sites, and gets more.

    `position` is by row. `heap` has room for all the sites, or `height` for each one found.
    """
    parts, width = sites.parts, len(site) // len(u)
    for query in range(len(u)):
        x, first = u[query], query * width
        size, link = 0, parts.link[node_part(parts, x)]
        to_top, to_bottom = to_own_top(sites, x), 0
        while link != NO_LINK:
            view, start, to_top, to_bottom = step_out(parts, sites.forks, link, to_top, to_bottom)
            fork, link = sites.forks[view], parts.link[view >> 1]
            size = _push(heap, size, fork["far"], start, fork["far_reach"], parts.far)
        at = first + known
        while size and at < first + width:
            row, nearest, size = _take_nearest(sites, heap, size)
            is_new = True
            for earlier in range(first, first + known):
                is_new &= site[earlier] != position[row]
            if is_new:  # sums in another order may differ in the last bit, and must not step back
                site[at], distance[at] = position[row], max(nearest, distance[at - 1])
                at += 1
