"""Split a route into four pieces whose folds stand in a table. O(1) a route.

    u -> its hub -> the hub of highest rank -> v's hub -> v

The split does not depend on the values or on the operation. Two ends in one cluster are walked
instead. With n positions and H hubs, the rows of a fold table are:

    x                     from x up to the hub above, without that hub
    n + x                 from x, in a link, to the hub below, without that hub
    2n + level * H + h    from hub h to the hub of that rank, without that last hub

For values on nodes the third part comes twice, the second time with the last hub.
"""

import numpy as np

from treequery.kernels.gather import ahead
from treequery.kernels.hubs import GAP_BITS, GAP_MASK, Hubs, close_in_a_bush, top_hub
from treequery.runtime.arrays import Array
from treequery.runtime.intrinsics import choose, highest_bit, prefetch, store, unsigned
from treequery.runtime.jit import inline, kernel

PLAN = np.dtype([("from_u", "u4"), ("from_u_hub", "u4"), ("from_v_hub", "u4"), ("from_v", "u4")])


@inline
def _leave(layout: Hubs, x: int, anchor: int, top: int) -> tuple[int, int, int]:
    """How a route leaves x's cluster: the row of that piece, the hub it ends at, and its ranks."""
    h, in_link = anchor >> GAP_BITS, anchor & GAP_MASK != 0
    hub = layout.hubs[unsigned(h)]
    downward, upward = in_link & (h == top), in_link & (h != top)
    return (
        x + choose(downward, len(layout.anchor), 0),
        choose(upward, hub["parent"], h),
        hub["ranks"] ^ choose(upward, hub["rank"], 0),
    )


@inline
def plan_route(layout: Hubs, u: int, v: int) -> tuple[tuple[int, int, int, int], bool]:
    """The fields of a PLAN, and whether the route must be walked instead."""
    a, b = layout.anchor[unsigned(u)], layout.anchor[unsigned(v)]
    top = top_hub(layout.lowest, a >> GAP_BITS, b >> GAP_BITS)
    from_u, u_hub, u_ranks = _leave(layout, u, a, top)
    from_v, v_hub, v_ranks = _leave(layout, v, b, top)
    level = highest_bit(u_ranks ^ v_ranks ^ layout.hubs[unsigned(top)]["rank"])
    base = 2 * len(layout.anchor) + level * len(layout.hubs)
    one_link = (a >> GAP_BITS == b >> GAP_BITS) & (a & GAP_MASK != 0) & (b & GAP_MASK != 0)
    walk = one_link | ((a == b) & close_in_a_bush(u, v, a))
    return (from_u, base + u_hub, base + v_hub, from_v), walk


@kernel
def plan_routes(layout: Hubs, u: Array, v: Array, plans: Array, walks: Array) -> int:
    """Plan each route, list in `walks` those to be walked, and return their count."""
    count = 0
    for i in range(len(u)):
        prefetch(layout.anchor, u[ahead(u, i)])
        prefetch(layout.anchor, v[ahead(u, i)])
        plan, walk = plan_route(layout, u[i], v[i])
        store(plans[i], plan)
        walks[unsigned(count)] = i
        count += walk
    for i in walks[:count]:
        store(plans[i], (0, 0, 0, 0))  # rows that are in the cache
    return count
