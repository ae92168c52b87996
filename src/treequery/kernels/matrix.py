"""All distances among k nodes, at one addition a cell after O(k log k).

The nodes become the leaves of a binary tree (their *virtual tree*). That is cut at its most central
edge, and so are the parts, level by level (an edge centroid decomposition). The route between two
leaves crosses the first cut that parts them, so its length is the sum of their distances from that
cut. Nothing is subtracted, no edge off the route is added, and both directions give the same bits.
"""

from typing import Annotated, NamedTuple

import numpy as np

from treequery.kernels.types import Numbers, Positions
from treequery.runtime.intrinsics import choose, lowest_bit, unsigned
from treequery.runtime.jit import inline, kernel
from treequery.runtime.types import Array, Bools, Float64s, Int32s, Int64s

_TILE = 512  # columns, whose distances stay in the cache from row to row

PART = np.dtype([("top", "i4"), ("size", "i4"), ("cut", "i4")])


class Virtual(NamedTuple):
    """A binary tree in which parents come before their children."""

    parent: Int32s  # a node's own index at the top, and where its edge has been cut
    length: Float64s


class Axis(NamedTuple):
    """The rows or the columns of a matrix."""

    sides: Int64s  # bit l: on which side of its cut the node is at level l
    distances: Float64s  # from those cuts, node after node; each one's last is 0
    roots: Positions  # empty if all are in one tree


@kernel
def join(meetings: Positions, stack: Int32s, parent: Int32s) -> None:
    """The Cartesian tree of sorted nodes (at even indexes) and the LCAs of neighbours (at odd).

    Of equal LCAs, the earlier is above. The top is its own parent.
    """
    height = 0
    for x in range(1, len(meetings), 2):
        left = x - 1
        while height and meetings[stack[height - 1]] > meetings[x]:
            height -= 1
            left = stack[height]
        parent[left] = parent[x + 1] = x
        parent[x] = stack[height - 1] if height else x
        stack[height] = x
        height += 1


@inline
def _choose_cuts(parent: Array, parts: Array) -> None:
    """Give each node the top of its part, and each top the node below its most central edge."""
    for x in range(len(parent)):
        parts[x]["size"], parts[x]["cut"] = 1, x
    for x in range(len(parent) - 1, -1, -1):
        parts[unsigned(parent[x])]["size"] += parts[x]["size"] * (parent[x] != x)
    for x in range(len(parent)):
        parts[x]["top"] = x
        parts[x]["top"] = parts[unsigned(parent[x])]["top"]
        top = parts[unsigned(parts[x]["top"])]
        best = parts[unsigned(top["cut"])]["size"]
        if abs(2 * parts[x]["size"] - top["size"]) < abs(2 * best - top["size"]):
            top["cut"] = x


@kernel
def cut_parts(
    tree: Virtual, parts: Annotated[Array, PART], distance: Float64s, is_below: Bools
) -> int:
    """Cut each part in two, and measure its nodes from just below the cut. Counts the cuts."""
    parent, length = tree
    _choose_cuts(parent, parts)
    cuts = 0
    for x in range(len(parent)):
        if parent[x] == x:
            at = cut = parts[x]["cut"]
            distance[cut], parts[cut]["size"], is_below[cut] = 0, 0, cut != x
            while at != x:  # a size of 0 marks the nodes from the cut up to the top as measured
                distance[parent[at]] = distance[at] + length[at]
                at = parent[at]
                parts[at]["size"], is_below[at] = 0, False
            cuts += cut != x
        elif parts[x]["size"]:
            above = unsigned(parent[x])
            distance[x], is_below[x] = distance[above] + length[x], is_below[above]
        elif is_below[x]:
            parent[x] = x
    return cuts


@kernel
def fill(rows: Axis, columns: Axis, out: Numbers) -> None:
    """Rows and columns in different trees get what `out[0]` holds at the start."""
    count, default = len(columns.sides), out[0]
    levels = len(columns.distances) // count
    for start in range(0, count, _TILE):
        sides, roots = columns.sides[start : start + _TILE], columns.roots[start : start + _TILE]
        theirs = columns.distances[start * levels :]
        for i in range(len(rows.sides)):
            cells, own = out[i * count + start :], rows.distances[i * levels :]
            side = rows.sides[i] | 1 << (levels - 1)  # so that a node is parted from itself too
            for j in range(len(sides)):
                level = lowest_bit(side ^ sides[j])
                cells[j] = own[unsigned(level)] + theirs[unsigned(j * levels + level)]
            for j in range(len(roots)):
                cells[j] = choose(roots[j] == rows.roots[i], cells[j], default)
