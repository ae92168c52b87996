"""The k nearest sites to every node, by the two passes of `nearest` with a list in place of a site.

It takes O(nk) time and memory. Ties go as they do in `nearest`, so the lists start with its answer.
"""

from typing import NamedTuple

import numpy as np

from treequery.kernels.types import Numbers, Positions
from treequery.runtime.arrays import allocate
from treequery.runtime.intrinsics import choose, prefetch, unsigned
from treequery.runtime.jit import inline, kernel
from treequery.runtime.types import Array, Int32s

_LISTS_AHEAD = 16
_PER_CACHE_LINE = 8


class Rankings(NamedTuple):
    """Position x has `size[x]` sites from `x * width` on, nearest first. Position 0 is scratch."""

    site: Positions
    distance: Numbers
    size: Int32s
    width: int


@inline
def _copy(rankings: Rankings, source: int, target: int, count: int, length: float) -> None:
    site, distance, _, width = rankings
    for i in range(count):
        at, to = unsigned(source * width + i), unsigned(target * width + i)
        site[to], distance[to] = site[at], distance[at] + length


@inline
def _offer(rankings: Rankings, source: int, target: int, length: float, end: int) -> None:
    """Merge one list into another, but for the sites at the positions from `target` to `end`."""
    site, distance, size, width = rankings
    own, offered = size[unsigned(target)], size[unsigned(source)]
    if not own:
        _copy(rankings, source, target, offered, length)
        size[unsigned(target)] = offered
        return
    first, start = target * width, source * width
    if not offered or (own == width and distance[start] + length >= distance[first + own - 1]):
        return
    new = 0  # what is offered goes to the scratch list first
    for i in range(start, start + offered):
        candidate = site[unsigned(i)]
        site[unsigned(new)], distance[unsigned(new)] = candidate, distance[unsigned(i)] + length
        new += (candidate < target) | (candidate >= end)
    size[unsigned(target)] = min(own + new, width)
    while new:  # backward, so that it can be done in place
        mine, theirs = unsigned(first + max(own - 1, 0)), unsigned(new - 1)
        is_mine = (own > 0) & (distance[mine] > distance[theirs])
        taken, place = unsigned(choose(is_mine, mine, theirs)), own + new - 1
        to = unsigned(choose(place < width, first + place, taken))
        site[to], distance[to] = site[taken], distance[taken]
        own, new = own - is_mine, new - 1 + is_mine


@kernel
def _rank(
    parent: Positions, end: Positions, lengths: Numbers, also_above: bool, rankings: Rankings
) -> None:
    for x in range(len(parent) - 1, 0, -1):
        if parent[x]:
            _offer(rankings, x, parent[x], lengths[x], 0)
    for x in range(1, len(parent) if also_above else 0):
        if parent[x]:
            _offer(rankings, parent[x], x, lengths[x], end[x])


def rank_sites(
    parent: Array, end: Array, lengths: Array, is_site: Array, width: int, also_above: bool
) -> Rankings:
    """`len(parent) * width` must fit int32."""
    size, sites = len(parent) * width, np.flatnonzero(is_site)
    site, distance = allocate(size, np.int32), allocate(size, lengths.dtype)
    site[::width][sites], distance[::width][sites] = sites, 0
    rankings = Rankings(site, distance, is_site.astype(np.int32), width)
    _rank(parent, end, lengths, also_above, rankings)
    return rankings


@kernel
def read(
    rankings: Rankings, u: Positions, exclude_self: bool, site: Positions, distance: Numbers
) -> None:
    """Copy the lists of `u`, each to a stretch of the output, and fill it up with the site 0."""
    k, width = len(site) // len(u), rankings.width
    for query in range(len(u)):
        later = u[min(query + _LISTS_AHEAD, len(u) - 1)]
        prefetch(rankings.size, later)
        for i in range(0, width + _PER_CACHE_LINE - 1, _PER_CACHE_LINE):
            prefetch(rankings.distance, later * width + min(i, width - 1))
            prefetch(rankings.site, later * width + min(i, width - 1))
        x = u[query]
        first, count = x * width, rankings.size[unsigned(x)]
        is_left_out = exclude_self & (count > 0) & (rankings.site[first] == x)
        first, count = first + is_left_out, min(count - is_left_out, k)
        for i in range(count):
            at, to = np.uint64(first + i), np.uint64(query * k + i)
            site[to], distance[to] = rankings.site[at], rankings.distance[at]
        for i in range(count, k):
            site[query * k + i] = distance[query * k + i] = 0


@kernel
def follow(
    parent: Positions,
    lengths: Numbers,
    first_site: Positions,
    first_distance: Numbers,
    u: Positions,
    exclude_self: bool,
    site: Positions,
    distance: Numbers,
) -> None:
    """As `read`, for the sites on the way to the root, given the first from each node. O(k)."""
    k = len(site) // len(u)
    for query in range(len(u)):
        x, so_far = np.int64(u[query]), 0
        if exclude_self:
            x, so_far = parent[x], lengths[x]
        for at in range(query * k, (query + 1) * k):
            x, so_far = first_site[x], so_far + first_distance[x]
            site[at], distance[at] = x, so_far
            x, so_far = parent[x], so_far + lengths[x]
