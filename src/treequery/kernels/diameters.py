"""A diameter of the targets in each tree, with how every node hangs from it. Built in O(n).

The *backbone* of a tree is the route between its two targets that are farthest apart, `a` and `b`,
and every node hangs from one node of it. `radii.py` answers from this index.

Each side is measured from its own end, so a huge edge in the middle costs no precision.
"""

from typing import Annotated, Any, NamedTuple

import numpy as np

from treequery.kernels.types import LENGTH, Lengths, Positions
from treequery.kernels.walks import trace
from treequery.runtime.arrays import allocate, empty, zeros
from treequery.runtime.intrinsics import (
    choose,
    larger,
    smaller,
    unsigned,
)
from treequery.runtime.jit import kernel
from treequery.runtime.types import Array, Bools, Int32s, Record

# A tree's diameter: first a pair of positions, then the pair of their indexes in the backbones.
ENDS = np.dtype([("a", "i4"), ("b", "i4")])
WORST = np.dtype([("left", "i4"), ("right", "i4")])
PLACE = Record(index="uint32", hangs=LENGTH)
MARK = Record(from_a=LENGTH, from_b=LENGTH, left=LENGTH, right=LENGTH)
DEEPEST = Record(height=LENGTH, target="int32")

_Ends = Annotated[Array, ENDS]
_ROUNDING = 1 + 1e-11  # more than rounding adds to a float sum
_MOST_TRIES = 64  # each one gains at least ten of the 600 powers of ten that floats span


class Backbones(NamedTuple):
    """The backbones of all trees that have a target, end to end. Index 0 stands for the others."""

    node: Positions  # by index
    ends: _Ends  # by tree
    place: Annotated[
        Array, PLACE
    ]  # by position: the `index` that it hangs from, and how far it `hangs`
    # By index: the distances `from_a` and `from_b`; `left`, the farthest from `a` of the targets
    # that hang up to here; and `right`, the farthest from `b` of those that hang from here on.
    marks: Annotated[Array, MARK]
    worst: Annotated[Array, WORST]  # by index: the positions of those two targets
    guide: Int32s  # the last index with `int(from_a * scale)` below k; empty for unit lengths
    scale: float


@kernel
def _find_ends(
    depth: Int32s,
    lengths: Lengths,
    is_target: Bools,
    pending: Annotated[Array, DEEPEST],
    ends: _Ends,
) -> int:
    """Join the deepest targets of each pair of branches. `pending` is a stack, by depth."""
    none = -lengths[0]
    count, longest, a, b = 0, none, 0, 0
    for level in pending:
        level["height"], level["target"] = none, 0
    for x in range(len(depth) - 1, 0, -1):
        below, beside = pending[unsigned(depth[x] + 1)], pending[unsigned(depth[x])]
        height, target = below["height"], below["target"]
        below["height"] = none
        if is_target[x] & (larger(height, 0) > longest):
            longest, a, b = larger(height, 0), x, choose(height < 0, x, target)
        own = is_target[x] & (height < 0)
        height, target = choose(own, 0, height), choose(own, x, target)
        if depth[x] == 0:
            if longest >= 0:
                ends[count]["a"], ends[count]["b"] = a, b
                count += 1
            longest = none
            continue
        height = choose(height < 0, none, height + lengths[x])
        if (height + beside["height"] > longest) & (smaller(height, beside["height"]) >= 0):
            longest, a, b = height + beside["height"], target, beside["target"]
        beside["target"] = choose(height >= beside["height"], target, beside["target"])
        beside["height"] = choose(height > beside["height"], height, beside["height"])
    return count


@kernel
def _trace_backbones(parent: Positions, depth: Int32s, ends: _Ends, node: Positions) -> int:
    node[0], size = 0, 1
    for tree in ends:
        count = trace(parent, depth, tree["a"], tree["b"], node[size:])
        tree["a"], tree["b"] = size, size + count - 1
        size += count
    return size


@kernel
def _hang(parent: Positions, lengths: Lengths, is_target: Bools, backbones: Backbones) -> None:
    """Fill `place`, and each index's own deepest target as `left`."""
    node, place, marks, worst = backbones.node, backbones.place, backbones.marks, backbones.worst
    for tree in backbones.ends:
        top = tree["a"]
        for index in range(tree["a"], tree["b"] + 1):
            place[unsigned(node[index])]["index"] = index
            marks[index]["left"] = -lengths[0]
            top = index if node[index] < node[top] else top
        x = node[top]
        while parent[x]:  # the ancestors of the backbone hang from its top
            place[parent[x]]["index"] = top
            place[parent[x]]["hangs"] = place[x]["hangs"] + lengths[x]
            x = parent[x]
    marks[0]["left"] = 0
    for x in range(1, len(parent)):
        here, above = place[x], place[unsigned(parent[x])]
        placed = here["index"] != 0
        index = unsigned(choose(placed, here["index"], above["index"]))
        hangs = choose(placed, here["hangs"], above["hangs"] + lengths[x])
        here["index"], here["hangs"] = index, hangs
        if is_target[x] & (hangs > marks[index]["left"]):
            marks[index]["left"], worst[index]["left"] = hangs, x


@kernel
def _mark(lengths: Lengths, backbones: Backbones, better: _Ends) -> int:
    """Fill `marks` and `worst`. Returns how many ends it has replaced in `better`.

    Beside a huge edge, floats cannot tell which of two short branches makes the longer route.
    Measured from its own end, the wrong choice shows: a target hangs farther than that end is.
    """
    node, marks, worst, replaced = backbones.node, backbones.marks, backbones.worst, 0
    for number in range(len(better)):
        tree = backbones.ends[number]
        along, farthest, target = 0, -lengths[0], 0
        for index in range(tree["b"], tree["a"] - 1, -1):
            mark = marks[unsigned(index)]
            if index < tree["b"]:
                along += lengths[unsigned(larger(node[index], node[index + 1]))]
            if mark["left"] > along and mark["left"] > along * _ROUNDING:
                better[number]["b"], replaced = worst[index]["left"], replaced + 1
            if along + mark["left"] > farthest:
                farthest, target = along + mark["left"], worst[index]["left"]
            mark["from_b"], mark["right"], worst[index]["right"] = along, farthest, target
        along, farthest = 0, -lengths[0]
        for index in range(tree["a"], tree["b"] + 1):
            mark = marks[unsigned(index)]
            if index > tree["a"]:
                along += lengths[unsigned(larger(node[index], node[index - 1]))]
            if mark["left"] > along and mark["left"] > along * _ROUNDING:
                better[number]["a"], replaced = worst[index]["left"], replaced + 1
            if along + mark["left"] > farthest:
                farthest, target = along + mark["left"], worst[index]["left"]
            mark["from_a"], mark["left"], worst[index]["left"] = along, farthest, target
    return replaced


@kernel
def _fill_guide(backbones: Backbones) -> None:
    index = 1
    for k in range(len(backbones.guide)):
        while (
            index + 1 < len(backbones.node)
            and backbones.marks[index + 1]["from_a"] * backbones.scale < k
        ):
            index += 1
        backbones.guide[k] = index


def _between(ends: Array, parent: Array, depth: Array, number: np.dtype[Any]) -> Backbones:
    """The backbones between these ends, with nothing measured yet."""
    node = empty(len(parent), np.int32)
    node = node[: _trace_backbones(parent, depth, ends, node)]
    marks, place = allocate(len(node), MARK.of(number)), zeros(len(parent), PLACE.of(number))
    marks[0] = 0
    return Backbones(node, ends, place, marks, zeros(len(node), WORST), node[:0], 0.0)


def build_backbones(
    parent: Array, depth: Array, lengths: Array, is_target: Array, trees: int, unit: bool
) -> Backbones:
    """`lengths` holds `far` at position 0 and above each root."""
    pending, ends = np.empty(int(depth.max()) + 2, DEEPEST.of(lengths.dtype)), np.empty(trees, ENDS)
    ends = ends[: _find_ends(depth, lengths, is_target, pending, ends)]
    for _ in range(_MOST_TRIES):
        backbones = _between(ends.copy(), parent, depth, lengths.dtype)
        _hang(parent, lengths, is_target, backbones)
        if not _mark(lengths, backbones, ends):
            break
    node, marks = backbones.node, backbones.marks
    if len(ends) == 1 and not unit:
        scale = len(node) / max(float(marks[-1]["from_a"]), 1e-200)
        backbones = backbones._replace(guide=np.empty(len(node) + 2, np.int32), scale=scale)
        _fill_guide(backbones)
    return backbones
