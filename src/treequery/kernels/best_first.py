"""The k nearest sites to a node, for any k: a best-first search on the index of `searches`.

A query takes O(k log n) steps on a binary heap, and needs no list for any other node.
"""

from typing import Annotated

from treequery.kernels.parts import NO_LINK, WALKER, step_out
from treequery.kernels.searches import Sites, set_out_from
from treequery.kernels.types import NUMBER, Numbers, Positions
from treequery.runtime.intrinsics import unsigned
from treequery.runtime.jit import inline, kernel
from treequery.runtime.types import Array, Record

# A half in a heap: the distances to its nearest site and to its start.
CANDIDATE = Record(nearest=NUMBER, start=NUMBER, half="int64")


@inline
def _push(heap: Array, size: int, half: int, start: float, reach: float, far: float) -> int:
    """Add a half to a binary heap, unless it is empty. Returns the new size."""
    if start + reach >= far:
        return size
    at = size
    while at and heap[(at - 1) >> 1]["nearest"] > start + reach:
        heap[at] = heap[(at - 1) >> 1]
        at = (at - 1) >> 1
    heap[at]["nearest"], heap[at]["start"], heap[at]["half"] = start + reach, start, half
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
    nearest, start, half = heap[0]["nearest"], heap[0]["start"], heap[0]["half"]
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
    walkers: Annotated[Array, WALKER],
    heap: Annotated[Array, CANDIDATE],
    site: Positions,
    distance: Numbers,
) -> None:
    """Each node's stretch of `site` starts with its nearest site, and gets the next ones.

    `position` is by row. `heap` has room for all the sites, or `height` for each one found.
    """
    parts, k, walker = sites.parts, len(site) // len(u), walkers[0]
    for query in range(len(u)):
        size = 0
        set_out_from(sites, walker, u[query], query)
        while walker["link"] != NO_LINK:
            view, start = step_out(parts, sites.forks, walker, walker)
            fork = sites.forks[view]
            size = _push(heap, size, fork["far"], start, fork["far_reach"], parts.far)
        first, at = query * k, query * k + 1
        while size and at < first + k:
            row, nearest, size = _take_nearest(sites, heap, size)
            if position[row] != site[first]:
                # Sums in another order may differ in the last bit, and must not step back.
                site[at], distance[at] = position[row], max(nearest, distance[at - 1])
                at += 1
