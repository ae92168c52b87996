"""Tables by position that take one O(n) pass: up from the leaves, or down from the roots.

A parent stands before its children, so the pass up is the preorder backward. It goes by blocks.
A *fan* is a block of siblings, which are therefore leaves but for the last. It is taken as a whole,
since each sibling would wait for the one before to write their parent's cell.
"""

from treequery.kernels.types import Positions
from treequery.runtime.intrinsics import choose, larger, unsigned
from treequery.runtime.jit import inline, kernel
from treequery.runtime.types import Array, Bools, Int32s, Int64s

LEVELS_A_PASS = 63  # the bits of a set of levels
_BLOCK = 256  # positions
_ENOUGH_OF_A_FAN = 3  # its last node and two leaves; more leaves change no height or order


@inline
def _block_before(parent: Array, stop: int) -> tuple[int, bool]:
    """Where the block starts, and whether it is a fan."""
    start = larger(stop - _BLOCK, 1)
    if parent[start] != parent[stop - 1] or stop - start < _BLOCK:
        return start, False
    differences = 0
    for x in range(unsigned(start), unsigned(stop)):
        differences |= parent[x] ^ parent[start]
    return start, differences == 0


@kernel
def count_children(parent: Positions, counts: Int32s) -> None:
    """`counts` comes as zeros."""
    for above in parent[1:]:
        counts[unsigned(above)] += 1


@kernel
def add_up(parent: Positions, counts: Int32s) -> None:
    """Add to each count all those below it. All leaves come with the same count."""
    for stop in range(len(parent), 1, -_BLOCK):
        start, is_fan = _block_before(parent, stop)
        if is_fan:
            counts[parent[start]] += counts[start] * (_BLOCK - 1)
            start = stop - 1
        for x in range(stop - 1, start - 1, -1):
            counts[unsigned(parent[unsigned(x)])] += counts[unsigned(x)]


@kernel
def heights(parent: Positions, height: Int32s) -> None:
    """`height` comes as zeros."""
    for stop in range(len(parent), 1, -_BLOCK):
        start, is_fan = _block_before(parent, stop)
        if is_fan:
            start = stop - _ENOUGH_OF_A_FAN
        for x in range(stop - 1, start - 1, -1):
            above = unsigned(parent[unsigned(x)])
            height[above] = larger(height[above], height[unsigned(x)] + 1)


@kernel
def strahler_orders(parent: Positions, order: Int32s) -> None:
    """Until a node is reached, it holds twice its children's highest order, plus 1 if two have it.

    `order` comes as ones, which gives a leaf the order 1.
    """
    for stop in range(len(parent), 1, -_BLOCK):
        start, is_fan = _block_before(parent, stop)
        if is_fan:
            start = stop - _ENOUGH_OF_A_FAN
        for x in range(stop - 1, start - 1, -1):
            above = unsigned(parent[unsigned(x)])
            own = (order[unsigned(x)] + 1) >> 1
            order[unsigned(x)] = own
            is_second = order[above] >> 1 == own
            order[above] = larger(order[above], 2 * own + is_second)


@kernel
def nearest_marked(parent: Positions, marked: Bools, nearest: Positions) -> None:
    """The nearest marked node on the way up, from the node itself; 0 if there is none."""
    nearest[0] = 0
    for x in range(1, len(parent)):
        nearest[x] = choose(marked[x], x, nearest[unsigned(parent[x])])


@kernel
def levels_above(parent: Positions, level: Int32s, first: int, seen: Int64s, above: Int64s) -> None:
    """For each level, the set of the levels that stand above one of its nodes.

    Bit i of a set is the level `first + i`. `seen` is a set for each position; both come as zeros.
    """
    for x in range(1, len(parent)):
        inherited, bit = seen[unsigned(parent[x])], level[x] - first
        above[unsigned(level[x])] |= inherited
        seen[x] = inherited | (1 << bit if 0 <= bit < LEVELS_A_PASS else 0)
