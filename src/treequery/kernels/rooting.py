"""Root a tree and number it in preorder, in O(n) at the same speed for every shape.

Edge e has two halves, 2e and 2e + 1, and half h leaves the vertex `ends[h]`. Linking each half to
the next one around the vertex that it enters gives the Euler tour as a linked list. Following one
list waits for memory at every step, so it is cut into segments that are followed many at a time:
once to measure them, and once to write them in place. The tour read as brackets is the preorder.

Vertices are rows + 1, and vertex 0 is the virtual node above the roots.
"""

from typing import NamedTuple

import numpy as np

from treequery.kernels.gather import ahead
from treequery.runtime.arrays import Array
from treequery.runtime.intrinsics import choose, larger, prefetch, unsigned
from treequery.runtime.jit import inline, kernel
from treequery.runtime.threads import LONG_CHUNK, spread, together

CUT_BITS = 8  # the tour is cut at both halves of one edge in 2**CUT_BITS
CUT_MASK = (1 << CUT_BITS) - 1
LANES = 32  # segments that one thread follows at a time
SEGMENTS_PER_TASK = 1024

SEGMENT = np.dtype([("start", "i4"), ("stop", "i4"), ("next", "i4")])
LANE = np.dtype([("half", "u4"), ("slot", "u4"), ("segment", "u4"), ("unused", "u4")])


class Preorder(NamedTuple):
    """A forest by position."""

    parent: Array
    depth: Array  # 0 at a root
    row: Array  # of the node
    entry: Array  # the half that leads from the node to its parent
    position: Array  # by vertex


@kernel
def _link(ends: Array, latest: Array, after: Array) -> None:
    for half in range(len(ends) - 1, -1, -1):
        prefetch(latest, ends[unsigned(larger(half - 64, 0))])
        vertex = unsigned(ends[unsigned(half)])
        after[unsigned(half ^ 1)] = latest[vertex]
        latest[vertex] = half


@kernel
def _close_rings(ends: Array, latest: Array, after: Array, start: int, stop: int) -> None:
    for half in range(unsigned(start), unsigned(stop)):
        first = latest[unsigned(ends[unsigned(half ^ 1)])]
        after[half] = choose(after[half] < 0, first, after[half])


@inline
def _segment_at(half: int) -> int:
    return (half >> (CUT_BITS + 1) << 1) | (half & 1)


@kernel
def _follow(
    after: Array, phase: int, segments: Array, start: int, stop: int, lanes: Array, tour: Array
) -> None:
    """Follow some segments to their ends. With room in `tour`, write their halves there."""
    active, waiting = 0, start
    while active or waiting < stop:
        while active < LANES and waiting < stop:
            lane = lanes[active]
            lane["half"] = ((waiting >> 1 << CUT_BITS) | phase) << 1 | (waiting & 1)
            lane["slot"], lane["segment"] = segments[waiting]["start"], waiting
            active, waiting = active + 1, waiting + 1
        for i in range(active - 1, -1, -1):
            lane = lanes[unsigned(i)]
            half, slot = lane["half"], lane["slot"]
            if len(tour):
                tour[slot] = half
            half = unsigned(after[half])
            prefetch(after, half)
            lane["half"], lane["slot"] = half, slot + 1
            if (half >> 1) & CUT_MASK == phase:
                segment = segments[lane["segment"]]
                segment["stop"], segment["next"] = slot + 1, _segment_at(half)
                active -= 1
                lanes[i] = lanes[active]


@kernel
def _line_up(segments: Array, first_half: int) -> int:
    """Give each measured segment its place in the tour; return the length of the tour."""
    first = _segment_at(first_half)
    at, length = first, 0
    while length == 0 or at != first:
        segments[at]["start"] = length
        length += segments[at]["stop"]
        at = segments[at]["next"]
    return length


@kernel
def _read_brackets(tour: Array, way_back: Array, depth: Array, entry: Array) -> None:
    position, level, expected = 1, 0, -1
    way_back[0] = way_back[1] = -1
    for half in tour:
        descends = half != expected
        outer = way_back[unsigned(level)]
        # Written at every step; only a step down moves on and so keeps them.
        entry[unsigned(position)], depth[unsigned(position)] = half ^ 1, level
        way_back[unsigned(level + 1)] = expected
        expected = choose(descends, half ^ 1, outer)
        position += descends
        level += 2 * descends - 1


@kernel
def parents_from_depths(depth: Array, latest: Array, parent: Array) -> None:
    """A node's parent is the latest position one level up."""
    parent[0] = latest[0] = 0
    for x in range(1, len(depth)):
        level = unsigned(depth[x])
        parent[x] = latest[level]
        latest[level + 1] = x


@kernel
def _number(ends: Array, entry: Array, row: Array, position: Array) -> None:
    row[0] = position[0] = 0
    for x in range(1, len(entry)):
        prefetch(ends, entry[ahead(entry, x)])
        row[x] = ends[unsigned(entry[x])] - 1
    for x in range(1, len(row)):
        prefetch(position, row[ahead(row, x)])
        position[unsigned(row[x] + 1)] = x


def _euler_tour(ends: Array) -> Array | None:
    halves = len(ends)
    latest, after = np.full(halves // 2 + 1, -1, np.int32), np.empty(halves, np.int32)
    _link(ends, latest, after)
    if latest.min() < 0:  # a vertex with no edge
        return None
    spread(lambda lo, hi: _close_rings(ends, latest, after, lo, hi), halves, LONG_CHUNK)
    first_half = int(latest[0])
    phase = (first_half >> 1) & CUT_MASK
    segments = np.zeros(2 * len(range(phase, halves // 2, CUT_MASK + 1)), SEGMENT)

    def follow(tour: Array) -> Array:
        spread(
            lambda lo, hi: _follow(after, phase, segments, lo, hi, np.empty(LANES, LANE), tour),
            len(segments),
            SEGMENTS_PER_TASK,
        )
        return tour

    follow(np.empty(0, np.int32))
    if _line_up(segments, first_half) < halves:  # not connected
        return None
    return follow(np.empty(halves, np.int32))


def preorder(ends: Array) -> Preorder | None:
    """Number the tree that n edges make of the vertices 0..n, or None if they make none."""
    size = len(ends) // 2 + 1
    tour = _euler_tour(ends) if size > 1 else ends
    if tour is None:
        return None
    depth, entry, stack = (np.empty(size + 1, np.int32) for _ in range(3))
    _read_brackets(tour, stack, depth, entry)
    del tour
    depth, entry = depth[:size], entry[:size]
    depth[0], entry[0] = -1, 0
    parent, row, position = (np.empty(size, np.int32) for _ in range(3))
    together(
        size,
        lambda: _number(ends, entry, row, position),
        lambda: parents_from_depths(depth, stack, parent),
    )
    return Preorder(parent, depth, row, entry, position)


@inline
def _leader(leaders: Array, vertex: int) -> int:
    while leaders[vertex] != vertex:
        leaders[vertex] = leaders[leaders[vertex]]
        vertex = leaders[vertex]
    return vertex


@kernel
def unite(ends: Array, leaders: Array) -> int:
    """Union-find, led by the least vertex. Returns the first edge that closes a cycle, or -1."""
    for edge in range(len(ends) // 2):
        a, b = _leader(leaders, ends[2 * edge]), _leader(leaders, ends[2 * edge + 1])
        if a == b:
            return edge
        leaders[max(a, b)] = min(a, b)
    return -1
