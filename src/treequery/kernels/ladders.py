"""The ancestor at a given depth. Built in O(n); O(log n) a query, and one step on most trees.

The hubs and their spines are split into longest paths. Each path is laid out by depth as a
*ladder* and extended upward by at least its own length, so every change of ladder doubles the
height reached. An ancestor inside the node's own cluster is a short walk away.
"""

from typing import Annotated, NamedTuple

import numpy as np

from treequery.kernels.gather import gather
from treequery.kernels.hubs import GAP_MASK, HUB_SHIFT, HubRecords, Hubs, legs
from treequery.kernels.steps import Batch
from treequery.kernels.types import Positions
from treequery.runtime.arrays import allocate
from treequery.runtime.intrinsics import choose, larger, smaller, unsigned
from treequery.runtime.jit import inline, kernel
from treequery.runtime.types import Array, Bools, Int64s

LEAST_EXTENSION = 32  # so that in a shallow tree every ladder reaches the root

# A hub's ancestor at depth d is `rungs[base + d]`, for d from `top` to the hub's own `depth`.
# A hub stands at the top.
LADDER = np.dtype([("base", "i4"), ("top", "i4"), ("depth", "i4"), ("position", "i4")])
_LadderRecords = Annotated[Array, LADDER]


class Ladders(NamedTuple):
    ladder: _LadderRecords  # by hub
    rungs: Positions


@kernel
def _measure(
    hubs: HubRecords, deepest_first: Int64s, ladder: _LadderRecords, is_foot: Bools
) -> int:
    size = 0
    for foot in deepest_first:
        if not is_foot[foot]:
            continue
        head = foot
        while head and is_foot[hubs[head]["parent"]]:
            head = hubs[head]["parent"]
            is_foot[head] = False
        bottom, end = ladder[foot]["depth"], head
        goal = ladder[head]["depth"] - larger(bottom - ladder[head]["depth"], LEAST_EXTENSION)
        while end and ladder[end]["depth"] > goal:
            end = hubs[end]["parent"]
        top, h = ladder[end]["depth"], foot
        while True:
            ladder[h]["base"], ladder[h]["top"] = size - top, top
            if h == head:
                break
            h = hubs[h]["parent"]
        size += bottom - top + 1
    return size


@kernel
def _fill(layout: Hubs, feet: Int64s, ladder: _LadderRecords, rungs: Positions) -> None:
    for foot in feet:
        x, base = unsigned(ladder[foot]["position"]), ladder[foot]["base"]
        for depth in range(ladder[foot]["depth"], ladder[foot]["top"] - 1, -1):
            rungs[unsigned(base + depth)] = x
            x = unsigned(layout.parent[x])


def build_ladders(layout: Hubs) -> Ladders:
    ladder = allocate(len(layout.hubs), LADDER)
    ladder["position"] = layout.hubs["position"]
    ladder["depth"] = layout.depth[ladder["position"]]
    is_foot = np.ones(len(ladder), np.bool_)
    deepest_first = np.argsort(-ladder["depth"])
    rungs = np.empty(_measure(layout.hubs, deepest_first, ladder, is_foot), np.int32)
    _fill(layout, np.flatnonzero(is_foot), ladder, rungs)
    return Ladders(ladder, rungs)


@inline
def _rung(layout: Hubs, index: Ladders, anchor: int, goal: int) -> tuple[int, int]:
    """The rung at the depth `goal`, and the last position at which a rung is an ancestor.

    That position is -1 if the goal is below the hub, where the ladder has no rung.
    """
    ladder = index.ladder[unsigned(anchor >> HUB_SHIFT)]
    bottom, meets_spine = ladder["depth"], ladder["position"] - (anchor & GAP_MASK)
    while goal < ladder["top"]:
        top = index.rungs[unsigned(ladder["base"] + ladder["top"])]
        ladder = index.ladder[unsigned(layout.anchor[unsigned(top)] >> HUB_SHIFT)]
    return ladder["base"] + smaller(goal, bottom), meets_spine | ((bottom - goal) >> 31)


class Climb(NamedTuple):
    layout: Hubs
    ladders: Ladders
    is_far_end: bool = False  # the climb stops at the root and goes to `v`, for a later step


@inline
def _climb(climb: Climb, u: Array, steps: Array, floor: int, out: Array, batch: Batch) -> None:
    """Go `steps` edges up, but not above the depth `floor`: 0 stops at the root, -1 passes it."""
    layout, index = climb.layout, climb.ladders
    anchor, left, last, walks = batch.work[:4]
    gather(layout.anchor, u, anchor)
    gather(layout.depth, u, left)
    for i in range(len(u)):
        out[i] = larger(left[i] - steps[i], floor)
        left[i] -= out[i]
    for i in range(len(u)):
        out[i], last[i] = _rung(layout, index, anchor[i], out[i])
    gather(index.rungs, out, out)
    for i in range(len(u)):
        in_cluster = out[i] > last[i]
        out[i], left[i] = choose(in_cluster, u[i], out[i]), left[i] * in_cluster
    count = 0
    for i in range(len(u)):
        walks[unsigned(count)] = i
        count += left[i] != 0
    while count:  # all walks take one step at a time, which leaves no branch to mispredict
        active, count = count, 0
        for j in range(active):
            i = unsigned(walks[j])
            out[i], left[i] = layout.parent[unsigned(out[i])], left[i] - 1
            walks[unsigned(count)] = i
            count += left[i] != 0


@kernel
def ancestors(climb: Climb, batch: Batch) -> None:
    """A step that goes `k` edges up from `u`."""
    out, floor = (batch.v, 0) if climb.is_far_end else (batch.first, -1)
    _climb(climb, batch.u, batch.k, floor, out, batch)
    for i in range(len(out)):
        batch.lacking[i] = out[i] == 0


@kernel
def jump(climb: Climb, batch: Batch) -> None:
    """A step, after `lca`, that goes `k` edges along the route: up from `u`, or else from `v`."""
    up, down, start, steps = batch.work[4], batch.work[5], batch.work[6], batch.wide_work[0]
    legs(climb.layout.depth, batch, up, down)
    for i in range(len(up)):
        rises, before_v = batch.k[i] <= up[i], up[i] + down[i] - batch.k[i]
        start[i] = choose(rises, batch.u[i], batch.v[i])
        steps[i] = choose(rises, batch.k[i], larger(before_v, 0))
        batch.lacking[i] |= before_v < 0
    _climb(climb, start, steps, 0, batch.first, batch)
