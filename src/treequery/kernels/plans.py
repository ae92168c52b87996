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
    top_hubs,
)
from treequery.kernels.steps import Batch
from treequery.runtime.intrinsics import highest_bit, unsigned
from treequery.runtime.jit import inline, kernel
from treequery.runtime.types import Int32s


class Plan(NamedTuple):
    """The rows of each route's pieces, and the indexes of the routes that use them or do not."""

    from_u: Int32s
    from_u_hub: Int32s
    from_v_hub: Int32s
    from_v: Int32s
    tabled: Int32s
    walked: Int32s


@inline
def plan_in(batch: Batch) -> Plan:
    """What `plan_routes` has left in a batch's scratch."""
    from_u, from_u_hub, from_v_hub, from_v, tabled, walked = batch.work[:6]
    walks = batch.wide_work[0][0]
    return Plan(
        from_u, from_u_hub, from_v_hub, from_v, tabled[: len(tabled) - walks], walked[:walks]
    )


@inline
def _is_walked(u: int, v: int, u_anchor: int, v_anchor: int) -> bool:
    """Whether two nodes share a link, or may share a bush."""
    share_cluster = u_anchor ^ v_anchor < BLOCK
    return share_cluster & ((u_anchor & IN_LINK != 0) | are_close(u, v))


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


@kernel
def plan_routes(index: tuple[Hubs, bool], batch: Batch) -> None:
    """A step that plans each route. The flag promises that each `v` is an ancestor of its `u`.

    Each loop does one thing, so that it can be vectorised.
    """
    (layout, upward), u, v = index, batch.u, batch.v
    from_u, from_u_hub, from_v_hub, from_v, tabled, walked, top, is_walked = batch.work
    # An end's anchor, then its cluster, then its hub's row: each takes the place of the last.
    u_anchor = u_cluster = from_u_hub
    v_anchor = v_cluster = from_v_hub
    gather(layout.anchor, u, u_anchor)
    gather(layout.anchor, v, v_anchor)
    if upward:
        for i in range(len(u)):
            top[i] = v_anchor[i] >> HUB_SHIFT
    else:
        top_hubs(layout, u_anchor, v_anchor, top, spare=is_walked)
    for i in range(len(u)):
        is_walked[i] = _is_walked(u[i], v[i], u_anchor[i], v_anchor[i])
    for i in range(len(u)):
        from_u[i], u_cluster[i] = _leave(u[i], u_anchor[i], top[i], len(layout.anchor))
    for i in range(len(u)):
        from_v[i], v_cluster[i] = _leave(v[i], v_anchor[i], top[i], len(layout.anchor))
    for i in range(len(u)):
        from_u_hub[i], from_v_hub[i] = _between_heads(layout, u_cluster[i], v_cluster[i], top[i])
    walks = 0
    for i in range(len(u)):  # each index is written to both lists, and stays in one
        tabled[unsigned(i - walks)] = walked[unsigned(walks)] = i
        walks += is_walked[i]
    batch.wide_work[0][0] = walks
