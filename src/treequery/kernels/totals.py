"""The weighted sum of distances from every node, in two O(n) passes (the "rerooting" technique).

The usual way takes a child's share out of its parent's sum. This one adds up the siblings before
and after the child instead, so that no float loses its digits to a subtraction.
"""

from typing import Annotated, TypeAlias

from treequery.kernels.types import NUMBER, Numbers, Positions
from treequery.runtime.intrinsics import unsigned
from treequery.runtime.jit import kernel
from treequery.runtime.types import Array, Record

# Some targets, as seen from a node: their weight, and their weighted distance from it.
MASS = Record(weight=NUMBER, total=NUMBER)
Masses: TypeAlias = Annotated[Array, MASS]


@kernel
def sum_below(
    parent: Positions,
    lengths: Numbers,
    fade: Annotated[float, NUMBER],
    below: Masses,
    later: Masses,
) -> None:
    """Grow `below` from each node's own mass to its subtree's, times `fade` at each edge.

    `later` gets the mass of a node's parent and later siblings, as seen from the parent.
    """
    for x in range(len(parent) - 1, 0, -1):
        own, above = below[x], below[unsigned(parent[x])]
        later[x] = above
        above["weight"] += fade * own["weight"]
        above["total"] += fade * (own["total"] + own["weight"] * lengths[x])


@kernel
def sum_around(
    parent: Positions, lengths: Numbers, masses: Masses, later: Masses, totals: Numbers
) -> None:
    """Go on from `sum_below`. Once a node is passed, `masses` holds what is outside its subtree,
    and then its children's subtrees as they are passed too."""
    for x in range(1, len(parent)):
        own, earlier = masses[x], masses[unsigned(parent[x])]
        weight_below, total_below = own["weight"], own["total"]
        if parent[x]:
            own["weight"] = earlier["weight"] + later[x]["weight"]
            own["total"] = earlier["total"] + later[x]["total"] + own["weight"] * lengths[x]
            earlier["weight"] += weight_below
            earlier["total"] += total_below + weight_below * lengths[x]
        else:
            own["weight"] = own["total"] = 0
        totals[x] = total_below + own["total"]
