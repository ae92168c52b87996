"""Search the hierarchy of `parts` for the sites near a node: branch and bound, as in a k-d tree.

One O(n) pass gives each half of each view the distance to its nearest site. A search goes out from
its node, and enters only the halves that hold an answer. That is O(log n) for the node and at most
as much for each site found, but about two steps a site if they lie together.
"""

from typing import Annotated, NamedTuple

from treequery.kernels.gather import LOOK_AHEAD
from treequery.kernels.parts import (
    FORK,
    WALKER,
    Parts,
    node_of_view,
    sees_more,
    set_out,
    step_out,
)
from treequery.kernels.types import NUMBER, Numbers, Positions, Rows
from treequery.runtime.arrays import allocate
from treequery.runtime.intrinsics import choose, prefetch, unsigned
from treequery.runtime.jit import inline, kernel
from treequery.runtime.types import Array, Bools, Int64s, Record

# A half that is still to be entered, and the distance to its start; or a site and its distance.
LEAD = Record(distance=NUMBER, half="int32", query="int32")

BLOCK = 64  # queries that walk in step, so that their cache misses overlap


class Sites(NamedTuple):
    parts: Parts
    # A half's reach is to its nearest site. If that is its only one, the half is `~row` of it.
    forks: Annotated[Array, FORK]
    is_site: Bools  # by position
    row: Rows  # by position
    looks_up: bool  # False for sites among the descendants
    looks_down: bool  # False for sites among the ancestors


@inline
def set_out_from(sites: Sites, walker: Array, x: int, query: int) -> None:
    parts = sites.parts
    set_out(parts, walker, x, parts.lengths[unsigned(x)] if sites.looks_up else parts.far, query)


@inline
def own_reach(sites: Sites, view: int) -> float:
    """The distance to the site in the view of a single node; `far` if there is none to be seen."""
    parts = sites.parts
    x = unsigned(node_of_view(parts, view))
    from_top = choose(sites.looks_down, parts.lengths[x], parts.far)
    reach: float = choose(view & 1 != 0, 0, from_top)
    return reach if sites.is_site[x] else parts.far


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
        x = unsigned(u[query])
        reach = choose(sites.is_site[x], 0, parts.far)
        ends = _note(leads, ends, query, ~sites.row[x], 0, reach, limit[query])
        set_out_from(sites, walkers[query], x, query)
    walking = len(u) if len(forks) else 0
    while walking:
        earlier, walking = walking, 0
        for i in range(earlier):
            moved, query = walkers[unsigned(walking)], unsigned(walkers[i]["query"])
            view, start = step_out(parts, forks, walkers[i], moved)
            fork = forks[unsigned(view)]
            ends = _note(leads, ends, query, fork["far"], start, fork["far_reach"], limit[query])
            walking += sees_more(moved, limit[query])
    entered = 0
    while entered < ends[0]:
        if ends[0] + LOOK_AHEAD >= ends[1]:
            return 0
        prefetch(forks, leads[unsigned(entered + LOOK_AHEAD // 2)]["half"])
        lead = leads[unsigned(entered)]
        fork, query = forks[unsigned(lead["half"])], unsigned(lead["query"])
        start = lead["distance"]
        ends = _note(leads, ends, query, fork["near"], start, fork["near_reach"], limit[query])
        start += fork["offset"]
        ends = _note(leads, ends, query, fork["far"], start, fork["far_reach"], limit[query])
        entered += 1
    return int(ends[1] + 1)


@inline
def _group_by_query(found: Array, size: int, ends: Array, rows: Array, distance: Array) -> None:
    """A counting sort. `ends` holds first each query's count, then its next free place."""
    for query in range(len(ends)):
        ends[query] = 0
    for lead in found:
        ends[unsigned(lead["query"])] += 1
    for query in range(len(ends)):
        ends[query], size = size, size + ends[query]
    for i in range(len(found) - 1, -1, -1):  # as they were found, which is roughly nearest first
        lead = found[unsigned(i)]
        at = unsigned(ends[unsigned(lead["query"])])
        rows[at], distance[at] = ~lead["half"], lead["distance"]
        ends[unsigned(lead["query"])] = at + 1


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
    done, size, block = 0, 0, 1
    while done < len(u) and block:
        stop = min(done + block, len(u))
        first = _walk_block(sites, u[done:stop], limit[done:stop], walkers, leads)
        if not first:
            block >>= 1
            continue
        found = leads[first:]
        if size + len(found) > len(rows):
            break
        _group_by_query(found, size, ends[done:stop], rows, distance)
        done, size = stop, size + len(found)
        if 8 * len(found) < len(leads):
            block = min(2 * block, BLOCK)
    return done
