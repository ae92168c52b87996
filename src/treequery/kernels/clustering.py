"""Cut a forest into the fewest pieces in which no two members are too far apart. O(n).

Going up, each node keeps its farthest member below. When that and the farthest of another branch
are too far apart, one of the two branches must go, and cutting the longer is best for the rest.
"""

from treequery.kernels.parts import Distance
from treequery.kernels.types import Numbers, Positions
from treequery.runtime.intrinsics import unsigned
from treequery.runtime.jit import kernel
from treequery.runtime.types import Bools


@kernel
def cut_by_diameter(
    parent: Positions,
    lengths: Numbers,
    limit: Distance,
    farthest: Numbers,
    branch: Positions,
    is_cut: Bools,
) -> None:
    """Mark the edges to cut. `farthest` starts as 0 on members and -1 elsewhere.

    `branch` is scratch: the child by way of which the farthest member is reached.
    """
    for x in range(len(parent) - 1, 0, -1):
        above = unsigned(parent[x])
        if farthest[x] < 0 or not above:
            continue
        offered, held = farthest[x] + lengths[x], farthest[above]
        if held >= 0 and offered + held > limit:
            is_cut[x if offered >= held else branch[above]] = True
            if offered < held:
                farthest[above], branch[above] = offered, x
        elif offered > held:
            farthest[above], branch[above] = offered, x
