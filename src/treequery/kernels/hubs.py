"""Cut a tree into small clusters that meet only at hubs. Built in O(n); gives LCA in O(1).

Mark every 64th position. The hubs are the LCAs of neighbouring marks, each of which is the least
parent in one block of positions, so there are at most n / 64 and the LCA of two hubs is a hub.
What lies between hubs falls into clusters of under 128 nodes, of two kinds:

- a *bush* hangs below one hub;
- a *link* holds the spine between a hub and the next hub above, with all that hangs from it.

Hub h has the bush 2h below it and the link 2h + 1 above it. A node's *anchor* packs its cluster
with its *gap*: how many positions before the hub it meets the spine. Hubs and bushes have gap 0.
"""

from typing import Annotated, NamedTuple

import numpy as np

from treequery.kernels.gather import ahead, gather
from treequery.kernels.steps import Batch
from treequery.kernels.types import Positions
from treequery.runtime.arrays import allocate
from treequery.runtime.intrinsics import (
    choose,
    highest_bit,
    larger,
    lowest_bit,
    prefetch,
    smaller,
    unsigned,
)
from treequery.runtime.jit import inline, kernel
from treequery.runtime.types import Array, Int32s

GAP_BITS = 6
BLOCK = 1 << GAP_BITS
GAP_MASK = BLOCK - 1
IN_LINK = BLOCK
HUB_SHIFT = GAP_BITS + 1

# `rank` is one bit, the hub's level in a centroid decomposition of the hubs: on any route, the
# highest rank occurs once.
HUB = np.dtype([("position", "u4"), ("parent", "u4"), ("rank", "u4")])
# The hub above a cluster, and the XOR of the ranks from that hub up to position 0.
HEAD = np.dtype([("hub", "u4"), ("ranks", "u4")])

HubRecords = Annotated[Array, HUB]
_Heads = Annotated[Array, HEAD]


class Hubs(NamedTuple):
    parent: Positions  # by position
    depth: Int32s  # by position
    anchor: Int32s  # by position
    hubs: HubRecords  # in preorder
    heads: _Heads  # by cluster
    visible: Int32s  # by hub: the ranks at or below it that no higher rank hides
    lowest: Int32s  # row k, flattened: the LCA of the hubs h and h + 2**k // 2


@kernel
def _block_minima(parent: Positions, minima: Positions) -> None:
    for block in range(len(minima)):
        above = parent[1 + block * BLOCK : 1 + (block + 1) * BLOCK]
        least = above[0]
        for i in range(len(above)):
            least = min(least, above[i])
        minima[block] = least


@kernel
def _anchor(parent: Positions, hubs: HubRecords, anchor: Int32s) -> None:
    for h in range(len(hubs)):
        anchor[hubs[h]["position"]] = h << HUB_SHIFT
    for h in range(len(hubs) - 1, -1, -1):  # backward, as each spine is, for the cache's sake
        position = hubs[h]["position"]
        x = unsigned(parent[position])
        while anchor[x] < 0:
            anchor[x] = (h << HUB_SHIFT) + IN_LINK + position - x
            x = unsigned(parent[x])
        hubs[h]["parent"] = anchor[x] >> HUB_SHIFT
    for x in range(1, len(parent)):
        anchor[x] = anchor[unsigned(choose(anchor[x] < 0, parent[x], x))]


@kernel
def _rank(hubs: HubRecords, heads: _Heads, visible: Int32s, clashes: Int32s) -> None:
    """Going up, take the least rank that is not visible below and hides every repeated one."""
    for h in range(len(hubs) - 1, -1, -1):
        taken = visible[h] | ((1 << (highest_bit(clashes[h]) + 1)) - 1)
        rank = 1 << lowest_bit(~taken)
        hubs[h]["rank"] = rank
        visible[h] = (visible[h] | rank) & -rank
        above = hubs[h]["parent"]
        clashes[above] |= visible[above] & visible[h]
        visible[above] |= visible[h]
    heads[0]["hub"] = heads[0]["ranks"] = 0
    for h in range(len(hubs)):
        heads[2 * h + 1] = heads[2 * hubs[h]["parent"]]
        heads[2 * h]["hub"], heads[2 * h]["ranks"] = h, heads[2 * h + 1]["ranks"] ^ hubs[h]["rank"]


def find_hubs(parent: Array, depth: Array) -> Hubs:
    minima = np.zeros(1 + -(-(len(parent) - 1) // BLOCK), np.int32)  # with position 0
    _block_minima(parent, minima[1:])
    minima.sort()
    positions = minima[np.diff(minima, prepend=-1) > 0]
    count = len(positions)
    hubs = allocate(count, HUB)
    hubs["position"] = positions
    anchor = allocate(len(parent), np.int32)
    anchor.fill(-1)
    _anchor(parent, hubs, anchor)
    heads, visible = allocate(2 * count, HEAD), np.zeros(count, np.int32)
    _rank(hubs, heads, visible, np.zeros(count, np.int32))
    lowest = np.zeros((count.bit_length() + 1, count), np.int32)
    lowest[0], lowest[1, :-1] = np.arange(count), hubs["parent"][1:]
    for k in range(2, len(lowest)):
        half = 1 << (k - 2)
        np.minimum(lowest[k - 1, :-half], lowest[k - 1, half:], out=lowest[k, :-half])
    return Hubs(parent, depth, anchor, hubs, heads, visible, lowest.reshape(-1))


@kernel
def find_hanging(layout: Hubs, out: Positions) -> int:
    """List the nodes that are in a link but not on its spine, and return their count."""
    count = 0
    for x in range(len(layout.anchor)):
        anchor = layout.anchor[x]
        if anchor & IN_LINK:
            out[unsigned(count)] = x
            count += anchor == layout.anchor[unsigned(layout.parent[x])]
    return count


@inline
def _covering_cells(u_anchor: int, v_anchor: int, hubs: int) -> tuple[int, int]:
    """The two cells of `lowest` that cover the preorder range between two anchors' hubs."""
    first = np.int32(smaller(u_anchor, v_anchor)) >> HUB_SHIFT
    last = np.int32(larger(u_anchor, v_anchor)) >> HUB_SHIFT
    k = highest_bit(unsigned(2 * (last - first) + 1))
    return k * hubs + first, k * hubs + last - (unsigned(1 << k) >> 1)


@inline
def top_hubs(layout: Hubs, u_anchor: Array, v_anchor: Array, top: Array, spare: Array) -> None:
    """The LCA of each pair of anchors' hubs. The arithmetic has its own loop, to be vectorised."""
    for i in range(len(u_anchor)):
        top[i], spare[i] = _covering_cells(u_anchor[i], v_anchor[i], len(layout.hubs))
    for i in range(len(u_anchor)):
        top[i] = smaller(layout.lowest[unsigned(top[i])], layout.lowest[unsigned(spare[i])])


@inline
def walk_to_lca(parent: Array, u: int, v: int) -> int:
    first, top = smaller(u, v), larger(u, v)
    while top > first:
        top = parent[unsigned(top)]
    return int(top)


@inline
def _gap_to_lca(u: int, v: int, u_anchor: int, v_anchor: int, top: int) -> int:
    """How far the LCA stands before the top hub; -1 if the ends may hang from one node together."""
    u_gap = (u_anchor & GAP_MASK) * (u_anchor >> HUB_SHIFT == top)
    v_gap = (v_anchor & GAP_MASK) * (v_anchor >> HUB_SHIFT == top)
    must_walk = (u_anchor == v_anchor) & are_close(u, v)
    return int(larger(u_gap, v_gap) | -must_walk)


@inline
def are_close(u: int, v: int) -> bool:
    """True for any two nodes of one bush, and only for those that are a short walk apart."""
    return bool(unsigned(u - v + 2 * BLOCK) < 4 * BLOCK)


@kernel
def lca(layout: Hubs, batch: Batch) -> None:
    """A step that answers with the LCA; there is none for ends in different trees."""
    u, v, out = batch.u, batch.v, batch.first
    u_anchor, v_anchor, top, gap, walks = batch.work[:5]
    gather(layout.anchor, u, u_anchor)
    gather(layout.anchor, v, v_anchor)
    top_hubs(layout, u_anchor, v_anchor, top, gap)
    for i in range(len(u)):
        gap[i] = _gap_to_lca(u[i], v[i], u_anchor[i], v_anchor[i], top[i])
    count = 0
    for i in range(len(u)):
        out[i] = layout.hubs[unsigned(top[i])]["position"] - gap[i]
        walks[unsigned(count)] = i
        count += gap[i] < 0
    walks = walks[:count]
    for j in range(count):
        later, i = unsigned(walks[ahead(walks, j)]), unsigned(walks[j])
        prefetch(layout.parent, larger(u[later], v[later]))
        out[i] = walk_to_lca(layout.parent, u[i], v[i])
    for i in range(len(u)):
        batch.lacking[i] = out[i] == 0


@inline
def legs(depth: Array, batch: Batch, up: Array, down: Array) -> None:
    """After `lca`: the edges from u up to it, and from there down to v."""
    gather(depth, batch.u, up)
    gather(depth, batch.v, down)
    for i in range(len(up)):
        prefetch(depth, batch.first[ahead(up, i)])
        top = depth[unsigned(batch.first[i])]
        up[i], down[i] = up[i] - top, down[i] - top


@kernel
def hops(depth: Int32s, batch: Batch) -> None:
    """A step, after `lca`, that answers with the count of edges."""
    up, down = batch.work[:2]
    legs(depth, batch, up, down)
    for i in range(len(up)):
        batch.values[i] = up[i] + down[i]
