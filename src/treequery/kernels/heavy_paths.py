"""Heavy-light decomposition, with a segment tree over each heavy path. Built in O(n).

Each node continues the path of its parent if it is the largest child, so a route meets O(log n)
paths. The paths are laid end to end in *slots*, each from its head down, and every ancestor of a
node has a smaller slot. A *segment* of level j is 2^j slots of one path, a multiple of 2^j from its
head. With n slots, the one that ends at slot s has the row `(n + s) >> j` of a table, and if its
lower half has the row r, its upper half has r - 1.

A route is O(log^2 n) segments, and O(log n) on most trees. A node is in O(log n) segments.
Nothing here depends on the values or on the operation.
"""

from typing import Annotated, NamedTuple

import numpy as np

from treequery.kernels.types import Positions
from treequery.runtime.arrays import allocate
from treequery.runtime.intrinsics import (
    choose,
    highest_bit,
    larger,
    lowest_bit,
    on_stack,
    prefetch,
    smaller,
    unsigned,
)
from treequery.runtime.jit import inline, kernel
from treequery.runtime.types import Array, Int32s

TILE = 256  # routes, or changes, that advance side by side so that their cache misses overlap

# The first and the last slot of a path, and the slot of its head's parent.
PATH = np.dtype([("head", "i4"), ("foot", "i4"), ("above", "i4")])

new_lane, _new_double_lane = on_stack(np.int32, TILE), on_stack(np.int32, 2 * TILE)


class HeavyPaths(NamedTuple):
    slot: Int32s  # by position
    path: Annotated[Array, PATH]  # by slot


@kernel
def _lay_out(parent: Positions, heavy: Positions, size: Int32s, paths: HeavyPaths) -> None:
    """`heavy` and `size` come as zeros. Until a node has its slot, that holds its path's length."""
    slot, path = paths
    slot[0] = 0
    for x in range(len(parent) - 1, 0, -1):
        above, own_size = unsigned(parent[x]), size[x] + 1
        rival = unsigned(heavy[above])
        size[x], slot[x] = own_size, slot[unsigned(heavy[x])] + 1
        heavy[above] = choose((rival == 0) | (own_size >= size[rival]), x, rival)
        size[above] += own_size
    path[0]["head"] = path[0]["foot"] = path[0]["above"] = heavy[0] = 0
    free = 1
    for x in range(1, len(parent)):
        above = slot[unsigned(parent[x])]
        if heavy[unsigned(parent[x])] == x:
            slot[x] = above + 1
            path[unsigned(above + 1)] = path[unsigned(above)]
        else:
            new = path[unsigned(free)]
            new["head"], new["foot"], new["above"] = free, free + slot[x] - 1, above
            slot[x], free = free, free + slot[x]


def find_heavy_paths(parent: Array) -> HeavyPaths:
    paths = HeavyPaths(allocate(len(parent), np.int32), allocate(len(parent), PATH))
    _lay_out(parent, np.zeros_like(parent), np.zeros_like(parent), paths)
    return paths


@inline
def row_of(paths: HeavyPaths, last: int, level: int) -> int:
    """The row of the segment that ends at the slot `last`."""
    return int(unsigned((len(paths.slot) + last) >> level))


@inline
def last_of_segment(paths: HeavyPaths, slot: int, level: int) -> tuple[int, bool]:
    """Where the segment that has this slot ends, and whether the path is long enough for it."""
    path = paths.path[unsigned(slot)]
    last = path["head"] + ((slot - path["head"]) | ((1 << level) - 1))
    return last, last <= path["foot"]


class Climbers(NamedTuple):
    """The ends of a tile of routes on their way up. Route i has the ends 2i and 2i + 1."""

    slot: Array  # by end: the first that it has yet to pass
    entry: Array  # by end: the slot at which it came onto its path
    routes: Array  # those whose ends have not met
    moved: Array  # for each route of the last round: which end moved
    rows: Array  # and over which segment


@inline
def new_climbers() -> Climbers:
    return Climbers(_new_double_lane(), _new_double_lane(), new_lane(), new_lane(), new_lane())


@inline
def start_climbing(paths: HeavyPaths, u: Array, v: Array, climbers: Climbers) -> int:
    """Returns how many of the routes have two different ends."""
    for i in range(len(u)):
        prefetch(paths.slot, u[i])
        prefetch(paths.slot, v[i])
    count = 0
    for i in range(len(u)):
        u_slot, v_slot = paths.slot[unsigned(u[i])], paths.slot[unsigned(v[i])]
        prefetch(paths.path, u_slot)
        prefetch(paths.path, v_slot)
        climbers.slot[2 * i] = climbers.entry[2 * i] = u_slot
        climbers.slot[2 * i + 1] = climbers.entry[2 * i + 1] = v_slot
        climbers.routes[unsigned(count)] = i
        count += u_slot != v_slot
    return count


@inline
def climb_one_round(paths: HeavyPaths, climbers: Climbers, count: int, table: Array) -> int:
    """Move one end of each route over one segment, with no branch. Returns how many go on.

    The end with the larger slot is not an ancestor of the other, so it is below their LCA. It
    takes the longest segment that does not reach the other's slot.
    """
    slot, entry, routes, moved, rows = climbers
    going_on = 0
    for j in range(count):
        i = unsigned(routes[j])
        u_slot, v_slot = slot[unsigned(2 * i)], slot[unsigned(2 * i + 1)]
        end = unsigned(2 * i + (v_slot > u_slot))
        last, other = larger(u_slot, v_slot), smaller(u_slot, v_slot)
        entered = entry[end]
        head, above = paths.path[unsigned(entered)]["head"], paths.path[unsigned(entered)]["above"]
        level = smaller(lowest_bit(last + 1 - head), highest_bit(last - other))
        row, reached = row_of(paths, last, level), last - (1 << level)
        entered = choose(reached < head, above, entered)
        reached = choose(reached < head, above, reached)
        prefetch(table, row)
        prefetch(paths.path, entered)
        moved[j], rows[j], slot[end], entry[end] = end, row, reached, entered
        routes[unsigned(going_on)] = i
        going_on += reached != other
    return going_on
