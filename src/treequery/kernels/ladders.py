"""The ancestor at a given depth. Built in O(n); O(log n) a query, and one step on most trees.

The hubs and their spines are split into longest paths. Each path is laid out by depth as a
*ladder* and extended upward by at least its own length, so every change of ladder doubles the
height reached. An ancestor inside the node's own cluster is a short walk away.
"""

from typing import NamedTuple

import numpy as np

from treequery.kernels.gather import ahead
from treequery.kernels.hubs import GAP_BITS, GAP_MASK, Hubs
from treequery.runtime.arrays import Array, records
from treequery.runtime.intrinsics import larger, prefetch, smaller, unsigned
from treequery.runtime.jit import kernel

LEAST_EXTENSION = 32  # so that in a shallow tree every ladder reaches the root

# A hub's ancestor at depth d is `rungs[base + d]`, for d from `top` to the hub's own `depth`.
# `next` is the hub at the top.
LADDER = np.dtype([("base", "i4"), ("top", "i4"), ("depth", "i4"), ("next", "u4")])


class Ladders(NamedTuple):
    depth: Array  # by position
    ladder: Array  # by hub
    rungs: Array


@kernel
def _measure(hubs: Array, deepest_first: Array, ladder: Array, is_foot: Array) -> int:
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
            ladder[h]["base"], ladder[h]["top"], ladder[h]["next"] = size - top, top, end
            if h == head:
                break
            h = hubs[h]["parent"]
        size += bottom - top + 1
    return size


@kernel
def _fill(layout: Hubs, feet: Array, ladder: Array, rungs: Array) -> None:
    for foot in feet:
        x, base = unsigned(layout.hubs[foot]["position"]), ladder[foot]["base"]
        for depth in range(ladder[foot]["depth"], ladder[foot]["top"] - 1, -1):
            rungs[unsigned(base + depth)] = x
            x = unsigned(layout.parent[x])


def build_ladders(layout: Hubs, depth: Array) -> Ladders:
    ladder = records(len(layout.hubs), LADDER)
    ladder["depth"] = depth[layout.hubs["position"]]
    is_foot = np.ones(len(ladder), np.bool_)
    deepest_first = np.argsort(-ladder["depth"])
    rungs = np.empty(_measure(layout.hubs, deepest_first, ladder, is_foot), np.int32)
    _fill(layout, np.flatnonzero(is_foot), ladder, rungs)
    return Ladders(depth, ladder, rungs)


@kernel
def ancestors(
    layout: Hubs, index: Ladders, u: Array, steps: Array, floor: int, out: Array, walks: Array
) -> None:
    """Go `steps` edges up, but not above the depth `floor`: 0 stops at the root, -1 passes it."""
    count = 0
    for i in range(len(u)):
        prefetch(layout.anchor, u[ahead(u, i)])
        prefetch(index.depth, u[ahead(u, i)])
        x = unsigned(u[i])
        goal = larger(index.depth[x] - steps[i], floor)
        hub, gap = unsigned(layout.anchor[x] >> GAP_BITS), layout.anchor[x] & GAP_MASK
        ladder = index.ladder[hub]
        bottom = ladder["depth"]
        while goal < ladder["top"]:
            ladder = index.ladder[ladder["next"]]
        out[i] = index.rungs[unsigned(ladder["base"] + smaller(goal, bottom))]
        walks[unsigned(count)] = i
        count += (goal > bottom) | (out[i] > layout.hubs[hub]["position"] - gap)
    walks = walks[:count]
    for j in range(count):
        prefetch(layout.parent, u[walks[ahead(walks, j)]])
        i = walks[j]
        x = unsigned(u[i])
        for _ in range(smaller(steps[i], index.depth[x] - floor)):
            x = unsigned(layout.parent[x])
        out[i] = x
