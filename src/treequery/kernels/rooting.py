"""Root a tree and number it in preorder, in O(n) at the same speed for every shape.

Edge e has two halves, 2e and 2e + 1, and half h leaves the vertex `ends[h]`. Linking each half to
the next one around the vertex that it enters gives the Euler tour as a linked list. Following one
list waits for memory at every step, so it is cut into segments that are followed many at a time.
Each half is *tagged* with its segment and its offset there, which give its time in the tour once
the segments are lined up. An edge's earlier half goes down, and the steps down are the preorder.

Vertices are rows + 1, and vertex 0 is the virtual node above the roots.
"""

import itertools
from typing import Annotated, NamedTuple

import numpy as np

from treequery.kernels.gather import LOOK_AHEAD, ahead
from treequery.kernels.types import Positions, Rows, Vertices
from treequery.runtime.arrays import allocate, zeros
from treequery.runtime.intrinsics import choose, claim, larger, prefetch, smaller, unsigned
from treequery.runtime.jit import inline, kernel
from treequery.runtime.threads import LONG_CHUNK, spread, together
from treequery.runtime.types import Array, Int32s, Int64s

CUT_BITS = 9  # the tour is cut at both halves of one edge in 2**CUT_BITS,
CUT_MASK = (1 << CUT_BITS) - 1
OFFSET_BITS = 10  # and wherever a segment reaches this length
OFFSET_MASK = (1 << OFFSET_BITS) - 1
LANES = 32  # segments that one thread follows at a time
SEGMENTS_PER_TASK = 1024

SEGMENT = np.dtype([("length", "u4"), ("next", "u4")])
LANE = np.dtype([("half", "u4"), ("tag", "u4")])

_Halves = Annotated[Array, "uint32"]
_Segments = Annotated[Array, SEGMENT]


class Preorder(NamedTuple):
    """A forest by position."""

    parent: Positions
    depth: Int32s  # 0 at a root
    row: Rows  # of the node
    position: Positions  # by vertex


@kernel
def complete_edges(ends: Vertices) -> None:
    """Edge e has a parent as its second end: give it the first. A node's own loop leads to 0."""
    for edge in range(len(ends) // 2):
        above = ends[2 * edge + 1]
        ends[2 * edge], ends[2 * edge + 1] = edge + 1, choose(above == edge + 1, 0, above)


@kernel
def _link(ends: Vertices, start: int, stop: int, first: Int32s, after: Int32s) -> None:
    """Chain some halves by vertex. `first[v]` starts as `~v`, which then ends the chain of v."""
    for vertex in range(len(first)):
        first[vertex] = ~vertex
    for half in range(stop - 1, start - 1, -1):
        prefetch(first, ends[unsigned(larger(half - LOOK_AHEAD, 0))])
        at = unsigned(ends[unsigned(half)])
        after[unsigned(half ^ 1)] = first[at]
        first[at] = half


@kernel
def _cross(early: Int32s, late: Int32s) -> int:
    """Swap the starts of a vertex's two chains, or share the only one. Negative if one has none."""
    lacking = np.int32(0)
    for vertex in range(len(early)):
        a, b = early[vertex], late[vertex]
        early[vertex], late[vertex] = choose(b < 0, a, b), choose(a < 0, b, a)
        lacking = np.int32(lacking | (a & b))
    return int(lacking)


@kernel
def _close_rings(onward: Int32s, after: Int32s) -> None:
    """Lead the `~v` that ends a chain on to `onward[v]`, with masks in place of a branch."""
    for half in range(len(after)):
        link = after[half]
        at_end = link >> 31  # all ones or all zeros
        after[half] = larger(link, onward[unsigned(~link & at_end)] | ~at_end)


@inline
def _cut_edge(block: int, phase: int) -> int:
    return (block << CUT_BITS) | ((block ^ phase) & CUT_MASK)


@inline
def _phase(half: int) -> int:
    """The tour is cut at the edges of one phase, which are spaced so as to share no cache set."""
    return ((half >> 1) ^ (half >> (CUT_BITS + 1))) & CUT_MASK


@inline
def _segment_at(half: int) -> int:
    return (half >> (CUT_BITS + 1) << 1) | (half & 1)


@kernel
def _follow(
    after: _Halves,
    phase: int,
    segments: _Segments,
    used: Int64s,
    start: int,
    stop: int,
    lanes: Annotated[Array, LANE],
) -> None:
    """Follow some segments to their ends, putting each half's tag in the place of its link."""
    active, waiting = 0, start
    while active or waiting < stop:
        while active < LANES and waiting < stop:
            lane = lanes[active]
            lane["half"] = _cut_edge(waiting >> 1, phase) << 1 | (waiting & 1)
            lane["tag"] = waiting << OFFSET_BITS
            active, waiting = active + 1, waiting + 1
        for i in range(active - 1, -1, -1):
            lane = lanes[unsigned(i)]
            tag, half = lane["tag"], after[lane["half"]]
            after[lane["half"]] = tag
            prefetch(after, half)
            lane["half"], lane["tag"] = half, tag + 1
            at_cut = _phase(half) == phase
            if at_cut or tag & OFFSET_MASK == OFFSET_MASK:
                segment = segments[tag >> OFFSET_BITS]
                segment["length"] = (tag & OFFSET_MASK) + 1
                segment["next"] = _segment_at(half) if at_cut else claim(used)
                lane["tag"] = segment["next"] << OFFSET_BITS
                if at_cut:
                    active -= 1
                    lanes[i] = lanes[active]


@kernel
def _line_up(segments: _Segments, first_half: int, starts: Int32s) -> int:
    """Give each segment its start in the tour; return the length of the tour."""
    first = _segment_at(first_half)
    at, length = first, 0
    while length == 0 or at != first:
        starts[at] = length
        length += segments[at]["length"]
        at = segments[at]["next"]
    return length


@kernel
def _mark_descents(ends: Vertices, tags: _Halves, starts: Int32s, tour: Vertices) -> None:
    """At the time when each edge is taken downward, write the vertex that it enters."""
    for edge in range(len(ends) // 2):
        even, odd = tags[2 * edge], tags[2 * edge + 1]
        even_time = starts[even >> OFFSET_BITS] + (even & OFFSET_MASK)
        odd_time = starts[odd >> OFFSET_BITS] + (odd & OFFSET_MASK)
        tour[unsigned(smaller(even_time, odd_time))] = ends[
            unsigned(2 * edge + (even_time < odd_time))
        ]


@kernel
def _read_descents(tour: Vertices, time: int, first: int, stop: int, order: Preorder) -> None:
    """Fill `row` and `depth` for the positions from `first` to `stop`, from this time on."""
    x = first
    while x < stop:  # written at every step; only a step down moves on and so keeps them
        vertex = tour[unsigned(time)]
        order.row[unsigned(x)], order.depth[unsigned(x)] = vertex - 1, 2 * (x - 1) - time
        x, time = x + (vertex != 0), time + 1


@kernel
def _parents_from_depths(depth: Int32s, latest: Positions, parent: Positions) -> None:
    """A node's parent is the latest position one level up."""
    parent[0] = latest[0] = 0
    for x in range(1, len(depth)):
        level = unsigned(depth[x])
        parent[x] = latest[level]
        latest[level + 1] = x


@kernel
def _number(row: Rows, position: Positions) -> None:
    position[0] = 0
    for x in range(1, len(row)):
        prefetch(position, row[ahead(row, x)])
        position[unsigned(row[x] + 1)] = x


def _linked_tour(ends: Array) -> tuple[Array, int] | None:
    """The half after each half, linked in two parts at once, and the first half of the tour."""
    halves = len(ends)
    middle, after = halves // 4 * 2, allocate(halves, np.int32)
    early, late = (allocate(halves // 2 + 1, np.int32) for _ in range(2))
    together(
        halves,
        lambda: _link(ends, 0, middle, early, after),
        lambda: _link(ends, middle, halves, late, after),
    )
    crossings = (slice(len(early) // 2), slice(len(early) // 2, None))
    if min(together(halves, *(lambda c=c: _cross(early[c], late[c]) for c in crossings))) < 0:
        return None
    together(
        halves,
        lambda: _close_rings(early, after[:middle]),
        lambda: _close_rings(late, after[middle:]),
    )
    return after.view(np.uint32), int(late[0])


def _descents(ends: Array, after: Array, first_half: int) -> Array | None:
    """The tour as `_mark_descents` writes it, or None if it does not pass every edge."""
    halves, phase = len(after), _phase(first_half)
    blocks = halves >> (CUT_BITS + 1)
    cuts = 2 * (blocks + (_cut_edge(blocks, phase) < halves // 2))
    segments, used = np.empty(cuts + (halves >> OFFSET_BITS), SEGMENT), np.array([cuts])
    spread(
        lambda lo, hi: _follow(after, phase, segments, used, lo, hi, np.empty(LANES, LANE)),
        cuts,
        SEGMENTS_PER_TASK,
    )
    starts = np.empty(len(segments), np.int32)
    if _line_up(segments, first_half, starts) < halves:
        return None
    tour = zeros(halves, np.int32)
    spread(
        lambda lo, hi: _mark_descents(ends[lo:hi], after[lo:hi], starts, tour), halves, LONG_CHUNK
    )
    return tour


def preorder(ends: Array) -> Preorder | None:
    """Number the tree that n > 0 edges make of the vertices 0..n, or None if they make none."""
    size = len(ends) // 2 + 1
    tour = _descents(ends, *linked) if (linked := _linked_tour(ends)) else None
    if tour is None:
        return None
    del linked
    order = Preorder._make(allocate(size, np.int32) for _ in Preorder._fields)
    parent, depth, row, position = order
    depth[0], row[0] = -1, 0
    descents = (np.count_nonzero(tour[t : t + LONG_CHUNK]) for t in range(0, len(tour), LONG_CHUNK))
    firsts = list(itertools.accumulate(map(int, descents), initial=1))

    def read(time: int, _: int) -> None:
        _read_descents(
            tour, time, firsts[time // LONG_CHUNK], firsts[time // LONG_CHUNK + 1], order
        )

    spread(read, len(tour), LONG_CHUNK)
    together(
        size, lambda: _number(row, position), lambda: _parents_from_depths(depth, tour, parent)
    )
    return order


@inline
def _leader(leaders: Array, vertex: int) -> int:
    while leaders[vertex] != vertex:
        leaders[vertex] = leaders[leaders[vertex]]
        vertex = leaders[vertex]
    return vertex


@kernel
def unite(ends: Vertices, leaders: Vertices) -> int:
    """Union-find, led by the least vertex. Returns the first edge that closes a cycle, or -1."""
    for edge in range(len(ends) // 2):
        a, b = _leader(leaders, ends[2 * edge]), _leader(leaders, ends[2 * edge + 1])
        if a == b:
            return edge
        leaders[max(a, b)] = min(a, b)
    return -1
