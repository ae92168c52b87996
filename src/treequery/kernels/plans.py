"""Split a route into four pieces whose folds stand in a table. O(1) a route.

    u -> its hub -> the hub of highest rank -> v's hub -> v

The split does not depend on the values or on the operation. Two ends in one cluster are walked
instead. With n positions and H hubs, the rows of a fold table are:

    x                     from x up to the hub above, without that hub
    n + x                 from x, in a link, to the hub below, without that hub
    2n + level * H + h    from hub h to the hub of that rank, without that last hub

For values on nodes the third part comes twice, the second time with the last hub.
"""

from typing import NamedTuple

import numpy as np

from treequery.kernels.gather import gather
from treequery.kernels.hubs import (
    BLOCK,
    GAP_BITS,
    HUB_SHIFT,
    IN_LINK,
    Hubs,
    are_close,
    top_hub,
    top_hubs,
)
from treequery.runtime.arrays import scratch
from treequery.runtime.intrinsics import highest_bit, unsigned
from treequery.runtime.jit import inline, kernel
from treequery.runtime.types import Array


class Plan(NamedTuple):
    """The rows of each route's pieces, and the indexes of the routes that use them or do not."""

    from_u: Array
    from_u_hub: Array
    from_v_hub: Array
    from_v: Array
    tabled: Array
    walked: Array


@inline
def is_walked(u: int, v: int, a: int, b: int) -> bool:
    """Whether nodes with these anchors share a link, or may share a bush."""
    return (a ^ b < BLOCK) & ((a & IN_LINK != 0) | are_close(u, v))


@inline
def _leave(x: int, anchor: int, top: int, size: int) -> tuple[int, int]:
    """The row of the piece that leaves x's cluster, and the cluster whose head it comes to."""
    cluster = anchor >> GAP_BITS
    downward = cluster == np.int32(2 * top + 1)
    return x + downward * size, cluster - downward


@inline
def _between_heads(layout: Hubs, u_cluster: int, v_cluster: int, top: int) -> tuple[int, int]:
    u_head, v_head = layout.heads[unsigned(u_cluster)], layout.heads[unsigned(v_cluster)]
    level = highest_bit(u_head["ranks"] ^ v_head["ranks"] ^ layout.hubs[unsigned(top)]["rank"])
    base = 2 * len(layout.anchor) + level * len(layout.hubs)
    return base + u_head["hub"], base + v_head["hub"]


@inline
def pieces_of(layout: Hubs, u: int, v: int, a: int, b: int) -> tuple[int, int, int, int]:
    """The rows for one route between nodes with these anchors."""
    top, size = top_hub(layout, a, b), len(layout.anchor)
    (from_u, u_cluster), (from_v, v_cluster) = _leave(u, a, top, size), _leave(v, b, top, size)
    from_u_hub, from_v_hub = _between_heads(layout, u_cluster, v_cluster, top)
    return from_u, from_u_hub, from_v_hub, from_v


@kernel
def _plan(
    layout: Hubs, u: Array, v: Array, upward: bool, plan: Plan, top: Array, walks: Array
) -> int:
    """`pieces_of` for many routes, a step at a time. Returns the count of tabled routes."""
    from_u, a, b, from_v, tabled, walked = plan
    gather(layout.anchor, u, a)
    gather(layout.anchor, v, b)
    if upward:
        for i in range(len(u)):
            top[i] = b[i] >> HUB_SHIFT
    else:
        top_hubs(layout, a, b, top, walks)
    for i in range(len(u)):
        walks[i] = is_walked(u[i], v[i], a[i], b[i])
    for i in range(len(u)):
        from_u[i], a[i] = _leave(u[i], a[i], top[i], len(layout.anchor))
    for i in range(len(u)):
        from_v[i], b[i] = _leave(v[i], b[i], top[i], len(layout.anchor))
    for i in range(len(u)):
        a[i], b[i] = _between_heads(layout, a[i], b[i], top[i])
    count = 0
    for i in range(len(u)):
        tabled[unsigned(i - count)] = walked[unsigned(count)] = i
        count += walks[i]
    return len(u) - count


def plan_routes(layout: Hubs, u: Array, v: Array, upward: bool) -> Plan:
    """`upward` promises that each v is an ancestor of its u."""
    *pieces, tabled, walked, top, walks = scratch(len(Plan._fields) + 2, len(u))
    count = _plan(layout, u, v, upward, Plan._make([*pieces, tabled, walked]), top, walks)
    return Plan._make([*pieces, tabled[:count], walked[: len(u) - count]])
