"""Cut a tree into small clusters that meet only at hubs. Built in O(n); gives LCA in O(1).

Mark every 64th position. The hubs are the LCAs of neighbouring marks, each of which is the least
parent in one block of positions, so there are at most n / 64 and the LCA of two hubs is a hub.
What lies between hubs falls into clusters of under 128 nodes, of two kinds:

- a *bush* hangs below one hub;
- a *link* holds the spine between a hub and the next hub above, with all that hangs from it.

A node's *anchor* packs its hub (a bush's is above it, a link's below) with its *gap*: how many
positions before that hub it meets the spine. The gap is 0 for hubs and bushes.
"""

from typing import NamedTuple

import numpy as np

from treequery.kernels.gather import ahead
from treequery.runtime.arrays import Array, records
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

GAP_BITS = 6
BLOCK = 1 << GAP_BITS
GAP_MASK = BLOCK - 1

# `rank` is one bit, the hub's level in a centroid decomposition of the hubs: on any route, the
# highest rank occurs once. `ranks` is the XOR of the ranks from the hub up to position 0.
HUB = np.dtype([("position", "u4"), ("parent", "u4"), ("rank", "u4"), ("ranks", "u4")])


class Hubs(NamedTuple):
    parent: Array  # by position
    anchor: Array  # by position
    hubs: Array  # HUB records, in preorder
    visible: Array  # by hub: the ranks at or below it that no higher rank hides
    lowest: Array  # [k, h]: the least parent of the hubs h .. h + 2**k - 1


@kernel
def _block_minima(parent: Array, minima: Array) -> None:
    for block in range(len(minima)):
        least = parent[1 + block * BLOCK]
        for above in parent[1 + block * BLOCK : 1 + (block + 1) * BLOCK]:
            least = min(least, above)
        minima[block] = least


@kernel
def _anchor(parent: Array, hubs: Array, anchor: Array) -> None:
    for h in range(len(hubs)):
        position = hubs[h]["position"]
        anchor[position] = h << GAP_BITS
        x = unsigned(parent[position])
        while anchor[x] < 0:
            anchor[x] = (h << GAP_BITS) + position - x
            x = unsigned(parent[x])
        hubs[h]["parent"] = anchor[x] >> GAP_BITS
    for x in range(1, len(parent)):
        anchor[x] = choose(anchor[x] < 0, anchor[unsigned(parent[x])], anchor[x])


@kernel
def _rank(hubs: Array, visible: Array, clashes: Array) -> None:
    """Going up, take the least rank that is not visible below and hides every repeated one."""
    for h in range(len(hubs) - 1, -1, -1):
        taken = visible[h] | ((1 << (highest_bit(clashes[h]) + 1)) - 1)
        rank = 1 << lowest_bit(~taken)
        hubs[h]["rank"] = rank
        visible[h] = (visible[h] | rank) & -rank
        above = hubs[h]["parent"]
        clashes[above] |= visible[above] & visible[h]
        visible[above] |= visible[h]
    hubs[0]["ranks"] = 0
    for hub in hubs:
        hub["ranks"] = hubs[hub["parent"]]["ranks"] ^ hub["rank"]


def find_hubs(parent: Array) -> Hubs:
    minima = np.zeros(1 + -(-(len(parent) - 1) // BLOCK), np.int32)  # with position 0
    _block_minima(parent, minima[1:])
    minima.sort()
    positions = minima[np.diff(minima, prepend=-1) > 0]
    count = len(positions)
    hubs = records(count, HUB)
    hubs["position"] = positions
    anchor = np.full(len(parent), -1, np.int32)
    _anchor(parent, hubs, anchor)
    visible = np.zeros(count, np.int32)
    _rank(hubs, visible, np.zeros(count, np.int32))
    lowest = np.zeros((count.bit_length(), count + 1), np.uint32)
    lowest[0, :count] = hubs["parent"]
    for k in range(1, len(lowest)):
        half = 1 << (k - 1)
        np.minimum(lowest[k - 1, :-half], lowest[k - 1, half:], out=lowest[k, :-half])
    return Hubs(parent, anchor, hubs, visible, lowest)


@inline
def top_hub(lowest: Array, a: int, b: int) -> int:
    """The LCA of two hubs: the least parent in the preorder range between them."""
    first, last = smaller(a, b), larger(a, b)
    k = unsigned(highest_bit((last - first) | 1))
    least = smaller(lowest[k, unsigned(first + 1)], lowest[k, unsigned(last + 1 - (1 << k))])
    top: int = choose(a == b, first, least)
    return top


@inline
def close_in_a_bush(u: int, v: int, anchor: int) -> bool:
    """Whether two nodes with this anchor might share a bush. If so, they are a short walk apart."""
    return (anchor & GAP_MASK == 0) & (abs(u - v) < 2 * BLOCK)


@inline
def walk_to_lca(parent: Array, u: int, v: int) -> int:
    first, top = smaller(u, v), larger(u, v)
    while top > first:
        top = parent[unsigned(top)]
    return int(top)


@inline
def _lca_by_hubs(layout: Hubs, u: int, v: int) -> tuple[int, bool]:
    """The LCA, and whether it is in doubt because the ends may hang from one node together."""
    a, b = layout.anchor[unsigned(u)], layout.anchor[unsigned(v)]
    top = top_hub(layout.lowest, a >> GAP_BITS, b >> GAP_BITS)
    gap = larger(
        choose(a >> GAP_BITS == top, a & GAP_MASK, 0), choose(b >> GAP_BITS == top, b & GAP_MASK, 0)
    )
    doubt = (a == b) & (abs(u - v) < 2 * BLOCK)
    return layout.hubs[unsigned(top)]["position"] - gap, doubt


@kernel
def lca(layout: Hubs, u: Array, v: Array, out: Array, walks: Array) -> None:
    count = 0
    for i in range(len(u)):
        prefetch(layout.anchor, u[ahead(u, i)])
        prefetch(layout.anchor, v[ahead(u, i)])
        out[i], doubt = _lca_by_hubs(layout, u[i], v[i])
        walks[unsigned(count)] = i
        count += doubt
    walks = walks[:count]
    for j in range(count):
        later, i = walks[ahead(walks, j)], walks[j]
        prefetch(layout.parent, larger(u[later], v[later]))
        out[i] = walk_to_lca(layout.parent, u[i], v[i])


def _one_lca(layout: Hubs, u: int, v: int) -> int:
    top, doubt = _lca_by_hubs(layout, u, v)
    return walk_to_lca(layout.parent, u, v) if doubt else top


one_lca = kernel(_one_lca, brief=True)
