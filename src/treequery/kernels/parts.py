"""A balanced hierarchy of parts of a forest: a top tree, by rake and compress. Built in O(n).

A *part* is a connected set of nodes with the edges above them. It meets the rest of the forest in
two places at most, its *top* and its *bottom*. The least parts are single nodes: the top of one is
its parent, and its bottom is itself. Two parts make a larger one at a *joint*, in one of two ways:

    compress     top --A-- joint --B-- bottom
    rake         top = joint --A-- bottom,  and B hangs from the joint

There are O(log n) joints above any node. Roots hang from position 0 by edges of the length `far`,
which no route reaches, so a forest is one hierarchy.

A *view* is a part as it is seen from one end: `2 * part` from the top, and `2 * part + 1` from the
bottom. In each view of a joined part, the *near* half starts at the viewer, and the *far* half at
the joint, `offset` away. A is near from the top of a compress and from the bottom of a rake, and B
is near in the other two. Distances are only ever added, so a long edge costs others no precision.

Joined parts are numbered from 0, each after its halves; then come the nodes, by position.
"""

from typing import Annotated, NamedTuple, TypeAlias

import numpy as np

from treequery.kernels.types import NUMBER, Numbers, Positions
from treequery.runtime.arrays import allocate
from treequery.runtime.intrinsics import choose, prefetch, unsigned
from treequery.runtime.jit import inline, kernel
from treequery.runtime.types import Array, Int32s, Record

Distance: TypeAlias = Annotated[float, NUMBER]

NO_LINK = -1
_MANY_CHILDREN = 32
_NODES_AHEAD = 16

HALVES = Record(offset=NUMBER, near="int32", far="int32")  # the halves are views too
# The same in an index, which adds how far from its start each half has something to find.
FORK = Record(offset=NUMBER, near_reach=NUMBER, far_reach=NUMBER, near="int32", far="int32")
# A query on its way out from a node: its distances to the ends of a part, and that part's link.
WALKER = Record(to_top=NUMBER, to_bottom=NUMBER, link="int32", query="int32")

# A node of the tree that is left while parts are joined. It stands for the part that ends at it.
_NODE = np.dtype(
    [("part", "i4"), ("above", "i4"), ("children", "i4"), ("waiting", "i4"), ("round", "i4")]
)
_GONE = np.iinfo(np.int32).max  # as a round: it was joined into another


class Parts(NamedTuple):
    halves: Annotated[Array, HALVES]  # by view of a joined part
    # By part: twice the view in which it is the near half, plus 1 if the joint is at its bottom.
    link: Int32s
    lengths: Numbers  # by position
    far: Distance
    height: int  # no node has more joints above it


@inline
def node_part(parts: Parts, x: int) -> int:
    return int((len(parts.halves) >> 1) + x)


@inline
def node_of_view(parts: Parts, view: int) -> int:
    """The position of a single node's view. For a joined part it is negative."""
    return int((view - len(parts.halves)) >> 1)


@inline
def set_out(parts: Parts, walker: Array, x: int, to_top: float, query: int) -> None:
    walker["to_top"], walker["to_bottom"] = to_top, 0
    walker["link"], walker["query"] = parts.link[unsigned(node_part(parts, x))], query


@inline
def step_out(parts: Parts, views: Array, walker: Array, moved: Array) -> tuple[int, float]:
    """Take a walker to the next larger part, and store it in `moved`.

    Returns the view whose far half is newly in sight, and the distance to the start of that half.
    `views` is any table with their offsets. Walkers that take turns overlap their cache misses.
    """
    to_top, to_bottom, view = walker["to_top"], walker["to_bottom"], walker["link"] >> 1
    to_joint = choose(walker["link"] & 1 != 0, to_bottom, to_top)
    across = min(to_joint + views[unsigned(view ^ 1)]["offset"], parts.far)
    is_lower, link = view & 1 != 0, parts.link[unsigned(view >> 1)]
    moved["to_top"] = choose(is_lower, across, to_top)
    moved["to_bottom"] = choose(is_lower, to_bottom, across)
    moved["link"], moved["query"] = link, walker["query"]
    prefetch(views, link >> 1)
    prefetch(views, link >> 1 ^ 1)
    prefetch(parts.link, link >> 2)
    return view, to_joint


@inline
def sees_more(walker: Array, limit: float) -> bool:
    """Whether anything outside its part may be within the limit."""
    return bool((walker["link"] != NO_LINK) & (min(walker["to_top"], walker["to_bottom"]) <= limit))


@inline
def _length(parts: Parts, part: int) -> float:
    """From its top to its bottom."""
    x = node_of_view(parts, 2 * part)
    if x > 0:
        length: float = parts.lengths[unsigned(x)]
    else:
        from_top, from_bottom = parts.halves[2 * part], parts.halves[2 * part + 1]
        length = min(from_top["offset"] + from_bottom["offset"], parts.far)
    return length


@inline
def _set_view(parts: Parts, view: int, near: int, far: int, offset: float, by_bottom: bool) -> None:
    halves = parts.halves[unsigned(view)]
    halves["near"], halves["far"], halves["offset"] = near, far, offset
    parts.link[unsigned(near >> 1)] = 2 * view + by_bottom


@inline
def _compress(parts: Parts, joined: int, upper: int, lower: int) -> None:
    _set_view(parts, 2 * joined, 2 * upper, 2 * lower, _length(parts, upper), True)
    _set_view(parts, 2 * joined + 1, 2 * lower + 1, 2 * upper + 1, _length(parts, lower), False)


@inline
def _rake(parts: Parts, joined: int, kept: int, raked: int) -> None:
    _set_view(parts, 2 * joined, 2 * raked, 2 * kept, 0, False)
    _set_view(parts, 2 * joined + 1, 2 * kept + 1, 2 * raked, _length(parts, kept), False)


@kernel
def _contract(
    parent: Positions, left: Positions, nodes: Annotated[Array, _NODE], parts: Parts
) -> int:
    """Join each part at most once a round, until one is left. Returns the count of rounds.

    An only child is compressed with its parent, and a leaf is raked onto a sibling that stands
    next to it in `left`.
    """
    for x in range(len(parent)):
        node = nodes[x]
        node["part"], node["above"] = node_part(parts, x), parent[x]
        node["children"] = node["waiting"] = node["round"] = 0
        nodes[unsigned(parent[x])]["children"] += 1  # position 0 counts itself too
    nodes[0]["round"] = _GONE
    joined, rounds, count = 0, 0, len(left)
    while joined < len(left) - 1:
        rounds += 1
        earlier, count = count, 0
        for i in range(earlier):
            prefetch(nodes, left[min(i + _NODES_AHEAD, earlier - 1)])
            x = unsigned(left[i])
            node = nodes[x]
            if node["round"] == _GONE:
                continue
            left[count] = x
            count += 1
            above = nodes[unsigned(node["above"])]
            sibling = nodes[unsigned(above["waiting"])]
            if node["round"] == rounds:
                continue
            if above["children"] == 1 and above["round"] < rounds:
                _compress(parts, joined, above["part"], node["part"])
                node["above"] = above["above"]
                kept, gone = node, above
            elif (
                sibling["round"] < rounds
                and above["waiting"] != x
                and not (node["children"] and sibling["children"])
            ):
                kept, gone = (node, sibling) if node["children"] else (sibling, node)
                _rake(parts, joined, kept["part"], gone["part"])
                above["children"] -= 1
                above["waiting"] = 0
            else:
                above["waiting"] = x
                continue
            kept["part"], kept["round"], gone["round"] = joined, rounds, _GONE
            joined += 1
    return rounds


def _joining_order(parent: Array, lengths: Array) -> Array:
    """Preorder, but the leaves of a crowded node go by length, so near ones share parts."""
    children = np.bincount(parent)
    order = np.arange(1, len(parent), dtype=np.int32)
    if children.max() > _MANY_CHILDREN:
        is_leaf = np.append(parent[2:] != order[:-1], True)
        places = np.flatnonzero(is_leaf & (children > _MANY_CHILDREN)[parent[1:]])
        leaves = order[places]
        keys = lengths[leaves].astype(np.float64).view(np.int64) >> 32 << 32 | leaves
        order[places] = np.sort(keys).astype(np.int32)  # many times faster than a stable argsort
    return order


def build_parts(parent: Array, lengths: Array, far: float) -> Parts:
    """`lengths` are int64 or float64, with `far` at position 0 and above each root."""
    joints = len(parent) - 2
    halves = allocate(2 * joints, HALVES.of(lengths.dtype))
    link = allocate(joints + len(parent), np.int32)
    link.fill(NO_LINK)
    parts = Parts(halves, link, lengths, far, 0)
    order, nodes = _joining_order(parent, lengths), allocate(len(parent), _NODE)
    return parts._replace(height=_contract(parent, order, nodes, parts))
