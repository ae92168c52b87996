"""The fewest sites that serve all targets within a radius, in one O(n) pass up the tree.

Each subtree passes up its farthest unserved target (`need`) and its nearest site (`have`). A site
is placed only when no candidate could serve that target by way of the parent, and it is then the
candidate nearest to the subtree's top, which is best for everything else. Where sites
serve only what lies below them, "nearest" looks only upward, and no `have` is passed up.

The pass also brackets the radius: every radius from `below` up to just under `above` makes the
same choices. A search for the least radius jumps to those ends, and so finishes exactly.
"""

from typing import Annotated, NamedTuple

from treequery.kernels.types import LENGTH, Length, Lengths, Positions
from treequery.runtime.intrinsics import choose, unsigned
from treequery.runtime.jit import inline, kernel
from treequery.runtime.types import Array, Int32s, Record

PENDING = Record(need=LENGTH, have=LENGTH)


class Demand(NamedTuple):
    """A placement problem, by position. `lengths` holds `far` at position 0 and above each root."""

    depth: Int32s
    lengths: Lengths
    served: Lengths  # a target's distance to an existing site, or `far`; -1 for other nodes
    detour: Lengths  # the distance to the nearest candidate by way of the parent
    serves_upward: bool  # or else a site serves only what lies below it


@inline
def _bracket(value: float, radius: float, below: float, above: float) -> tuple[float, float]:
    under, over = choose(value <= radius, value, below), choose(value > radius, value, above)
    return (under if under > below else below), (over if over < above else above)


@kernel
def cover(
    demand: Demand,
    to_candidate: Lengths,
    radius: Length,
    pending: Annotated[Array, PENDING],
    tops: Positions,
) -> tuple[int, float, float]:
    """Write in `tops` each position whose nearest candidate is chosen. Returns (count, below,
    above), and gives up at one more than `tops` can hold. `pending` is a stack, by depth."""
    depth, lengths, served, detour, serves_upward = demand
    far = lengths[0]
    below: float = 0
    count, above = 0, far
    for level in pending:
        level["need"], level["have"] = -1, far
    for x in range(len(depth) - 1, 0, -1):
        inside, beside = pending[unsigned(depth[x] + 1)], pending[unsigned(depth[x])]
        need, have = inside["need"], inside["have"]
        inside["need"], inside["have"] = -1, far
        below, above = _bracket(served[x], radius, below, above)
        need = choose((served[x] > radius) & (need < 0), 0, need)
        wanting = need >= 0
        below, above = _bracket(choose(wanting, need + have, 0), radius, below, above)
        wanting &= need + have > radius
        deferred = choose(wanting, need + detour[x], 0)
        below, above = _bracket(deferred, radius, below, above)
        if deferred > radius:
            if count == len(tops):
                return count + 1, below, above
            tops[count], have, wanting = x, to_candidate[x], False
            count += 1
        need = choose(wanting, need + lengths[x], -1)
        have = choose(serves_upward, have + lengths[x], far)
        beside["need"] = need if need > beside["need"] else beside["need"]
        beside["have"] = have if have < beside["have"] else beside["have"]
    return count, below, above
