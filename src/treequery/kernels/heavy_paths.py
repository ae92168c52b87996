"""Heavy-light decomposition, with a segment tree over each heavy path. Built in O(n).

Each node continues the path of its parent if it is the largest child, so a route meets O(log n)
paths. They are laid end to end in *slots*, each from its head down, by falling *rank*: the highest
bit of the size of the head's subtree. So a node's ancestors have smaller slots, and the paths that
most routes take share the cache.

A *segment* of level j is 2^j slots of one path, a multiple of 2^j from its head. With n slots, the
one that ends at slot s has the row `(n + s) >> j` of a table, and if its lower half has the row r,
its upper half has r - 1.

A route is O(log^2 n) segments, and O(log n) on most trees. A node is in O(log n) segments.
Nothing here depends on the values or on the operation.
"""

from typing import Annotated, NamedTuple

import numpy as np

from treequery.kernels.types import Positions
from treequery.runtime.arrays import zeros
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
_RANKS = 32

PLACE = np.dtype([("slot", "i4"), ("path", "i4")])
# A path's first and last slot, and the place of its head's parent.
PATH = np.dtype([("head", "i4"), ("foot", "i4"), ("slot_above", "i4"), ("path_above", "i4")])

new_lane, _new_double_lane = on_stack(np.int32, TILE), on_stack(np.int32, 2 * TILE)
_new_ranks = on_stack(np.int32, _RANKS)


class HeavyPaths(NamedTuple):
    place: Annotated[Array, PLACE]  # by position
    paths: Annotated[Array, PATH]  # in the order of their slots


@kernel
def _measure(parent: Positions, heavy: Positions, size: Int32s, length: Int32s) -> int:
    """Find each node's heavy child, and its path's length from there. All come as zeros.

    Returns the count of leaves, each of which ends a path.
    """
    leaves = 0
    for x in range(len(parent) - 1, 0, -1):
        above, own_size = unsigned(parent[x]), size[x] + 1
        rival = unsigned(heavy[above])
        size[x], length[x] = own_size, length[unsigned(heavy[x])] + 1
        heavy[above] = choose((rival == 0) | (own_size >= size[rival]), x, rival)
        size[above] += own_size
        leaves += own_size == 1
    heavy[0] = 0
    return leaves


@kernel
def _lay_out(
    parent: Positions, heavy: Positions, size: Int32s, length: Int32s, layout: HeavyPaths
) -> None:
    """A counting sort by rank. Position 0 has slot 0 and path 0 to itself, so all come as zeros."""
    (place, paths), free_slot, free_path = layout, _new_ranks(), _new_ranks()
    for rank in range(_RANKS):
        free_slot[rank] = free_path[rank] = 0
    for x in range(1, len(parent)):
        is_head, rank = heavy[unsigned(parent[x])] != x, highest_bit(size[x])
        free_slot[rank] += length[x] * is_head
        free_path[rank] += is_head
    slots_before = paths_before = 1
    for rank in range(_RANKS - 1, -1, -1):
        free_slot[rank], slots_before = slots_before, slots_before + free_slot[rank]
        free_path[rank], paths_before = paths_before, paths_before + free_path[rank]
    for x in range(1, len(parent)):
        own, above = place[x], place[unsigned(parent[x])]
        if heavy[unsigned(parent[x])] == x:
            own["slot"], own["path"] = above["slot"] + 1, above["path"]
        else:
            rank = highest_bit(size[x])
            own["slot"], own["path"] = free_slot[rank], free_path[rank]
            free_slot[rank] += length[x]
            free_path[rank] += 1
            path = paths[unsigned(own["path"])]
            path["head"], path["foot"] = own["slot"], free_slot[rank] - 1
            path["slot_above"], path["path_above"] = above["slot"], above["path"]


def find_heavy_paths(parent: Array) -> HeavyPaths:
    heavy, size, length = (zeros(len(parent), np.int32) for _ in range(3))
    leaves = _measure(parent, heavy, size, length)
    layout = HeavyPaths(zeros(len(parent), PLACE), zeros(1 + leaves, PATH))
    _lay_out(parent, heavy, size, length, layout)
    return layout


@inline
def row_of(layout: HeavyPaths, last: int, level: int) -> int:
    """The row of the segment that ends at the slot `last`."""
    return int(unsigned((len(layout.place) + last) >> level))


@inline
def find_leaves(layout: HeavyPaths, positions: Array, table: Array, rows: Array) -> None:
    """List the rows of the segments of level 0, and prefetch them."""
    for i in range(len(positions)):
        place = layout.place[unsigned(positions[i])]
        rows[i] = row_of(layout, place["slot"], 0)
        prefetch(table, rows[i])
        prefetch(table, rows[i] >> 1)
        prefetch(layout.paths, place["path"])


@inline
def find_halves(
    layout: HeavyPaths, positions: Array, count: int, level: int, table: Array, rows: Array
) -> int:
    """Of `count` positions, keep those that are in a segment of the next level; return how many.

    `rows` gets the lower half of each such segment. All that will be joined is prefetched.
    """
    kept = 0
    for j in range(count):
        place = layout.place[unsigned(positions[j])]
        path = layout.paths[unsigned(place["path"])]
        last = path["head"] + ((place["slot"] - path["head"]) | ((2 << level) - 1))
        lower = row_of(layout, last, level)
        prefetch(table, lower - 1)
        prefetch(table, lower)
        prefetch(table, lower >> 1)
        positions[unsigned(kept)], rows[unsigned(kept)] = positions[j], lower
        kept += last <= path["foot"]
    return kept


class Climbers(NamedTuple):
    """The ends of a tile of routes on their way up. Route i has the ends 2i and 2i + 1."""

    slot: Array  # by end: the first that it has yet to pass
    path: Array  # by end: the one that has that slot
    routes: Array  # those whose ends have not met
    moved: Array  # for each of the latest moves: which end made it
    rows: Array  # and over which segment


@inline
def new_climbers() -> Climbers:
    return Climbers(_new_double_lane(), _new_double_lane(), new_lane(), new_lane(), new_lane())


@inline
def start_climbing(layout: HeavyPaths, u: Array, v: Array, climbers: Climbers) -> int:
    """Returns how many of the routes have two different ends."""
    for i in range(len(u)):
        prefetch(layout.place, u[i])
        prefetch(layout.place, v[i])
    count = 0
    for i in range(len(u)):
        for end, x in ((2 * i, u[i]), (2 * i + 1, v[i])):
            place = layout.place[unsigned(x)]
            prefetch(layout.paths, place["path"])
            climbers.slot[end], climbers.path[end] = place["slot"], place["path"]
        climbers.routes[unsigned(count)] = i
        count += u[i] != v[i]
    return count


@inline
def _move(layout: HeavyPaths, climbers: Climbers, route: int) -> tuple[int, int, bool]:
    """Move one end over one segment, with no branch. Gives the end, the row, and if it goes on.

    The end with the larger slot is not an ancestor of the other, so it is below their LCA. It
    takes the longest segment that does not reach the other's slot.
    """
    u_slot, v_slot = climbers.slot[unsigned(2 * route)], climbers.slot[unsigned(2 * route + 1)]
    end = unsigned(2 * route + (v_slot > u_slot))
    last, other = larger(u_slot, v_slot), smaller(u_slot, v_slot)
    path = layout.paths[unsigned(climbers.path[end])]
    level = smaller(lowest_bit(last + 1 - path["head"]), highest_bit(last - other))
    leaves_path = last - (1 << level) < path["head"]
    next_slot = choose(leaves_path, path["slot_above"], last - (1 << level))
    next_path = choose(leaves_path, path["path_above"], climbers.path[end])
    prefetch(layout.paths, next_path)
    climbers.slot[end], climbers.path[end] = next_slot, next_path
    return end, row_of(layout, last, level), next_slot != other


@inline
def climb(layout: HeavyPaths, climbers: Climbers, count: int, table: Array) -> tuple[int, int]:
    """Move the routes in turn while there is room to list the moves, and prefetch their rows.

    Returns how many moves it made, and how many of the `count` routes go on.
    """
    moves = 0
    while count and moves + count <= TILE:
        going_on = 0
        for j in range(count):
            route = climbers.routes[j]
            end, row, goes_on = _move(layout, climbers, route)
            prefetch(table, row)
            climbers.moved[unsigned(moves + j)], climbers.rows[unsigned(moves + j)] = end, row
            climbers.routes[unsigned(going_on)] = route
            going_on += goes_on
        moves, count = moves + count, going_on
    return moves, count
