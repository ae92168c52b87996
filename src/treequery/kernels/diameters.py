"""The covering radius of one or two sites, from a diameter of the targets. Built in O(n).

The *backbone* of a tree is the route between its two targets that are farthest apart, `a` and `b`,
and every node hangs from one node of it. A site's farthest target is `a` or `b`. If one site is
nearer to `a` and the other to `b`, they share the backbone at their midpoint, and each side's worst
target is a running maximum from its own end. A query is O(1) but for finding the midpoint, which
a guide table narrows to O(log n) at worst.

Each side is measured from its own end, so a huge edge between the sites costs no precision.
"""

from typing import NamedTuple

import numpy as np

from treequery.kernels.gather import ahead
from treequery.kernels.walks import trace
from treequery.runtime.arrays import allocate
from treequery.runtime.intrinsics import choose, larger, prefetch, smaller, unsigned
from treequery.runtime.jit import inline, kernel
from treequery.runtime.types import Array

# A tree's diameter: first a pair of positions, then the pair of their indexes in the backbones.
ENDS = np.dtype([("a", "i4"), ("b", "i4")])
WORST = np.dtype([("left", "i4"), ("right", "i4")])


class Backbones(NamedTuple):
    """The backbones of all trees that have a target, end to end. Index 0 stands for the others."""

    node: Array  # by index
    ends: Array  # by tree
    place: Array  # by position: the `index` that it hangs from, and how far it `hangs`
    # By index: the distances `from_a` and `from_b`; `left`, the farthest from `a` of the targets
    # that hang up to here; and `right`, the farthest from `b` of those that hang from here on.
    marks: Array
    worst: Array  # by index: the positions of those two targets
    guide: Array  # the last index with `int(from_a * scale)` below k; empty for unit lengths
    scale: float


@kernel
def _find_ends(depth: Array, lengths: Array, is_target: Array, pending: Array, ends: Array) -> int:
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
def _trace_backbones(parent: Array, depth: Array, ends: Array, node: Array) -> int:
    node[0], size = 0, 1
    for tree in ends:
        count = trace(parent, depth, tree["a"], tree["b"], node[size:])
        tree["a"], tree["b"] = size, size + count - 1
        size += count
    return size


@kernel
def _hang(parent: Array, lengths: Array, is_target: Array, backbones: Backbones) -> None:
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
def _mark(lengths: Array, backbones: Backbones) -> None:
    node, marks, worst = backbones.node, backbones.marks, backbones.worst
    for tree in backbones.ends:
        along, farthest, target = 0, -lengths[0], 0
        for index in range(tree["b"], tree["a"] - 1, -1):
            mark = marks[unsigned(index)]
            if index < tree["b"]:
                along += lengths[unsigned(larger(node[index], node[index + 1]))]
            if along + mark["left"] > farthest:
                farthest, target = along + mark["left"], worst[index]["left"]
            mark["from_b"], mark["right"], worst[index]["right"] = along, farthest, target
        along, farthest = 0, -lengths[0]
        for index in range(tree["a"], tree["b"] + 1):
            mark = marks[unsigned(index)]
            if index > tree["a"]:
                along += lengths[unsigned(larger(node[index], node[index - 1]))]
            if along + mark["left"] > farthest:
                farthest, target = along + mark["left"], worst[index]["left"]
            mark["from_a"], mark["left"], worst[index]["left"] = along, farthest, target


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


def build_backbones(
    parent: Array, depth: Array, lengths: Array, is_target: Array, trees: int, unit: bool
) -> Backbones:
    """`lengths` holds `far` at position 0 and above each root."""
    number = lengths.dtype
    pending = np.empty(int(depth.max()) + 2, [("height", number), ("target", "i4")])
    ends, node = np.empty(trees, ENDS), np.empty(len(parent), np.int32)
    ends = ends[: _find_ends(depth, lengths, is_target, pending, ends)]
    node = node[: _trace_backbones(parent, depth, ends, node)]
    marks = allocate(len(node), [(name, number) for name in ("from_a", "from_b", "left", "right")])
    marks[0] = 0
    place = np.zeros(len(parent), [("index", "u4"), ("hangs", number)])
    backbones = Backbones(node, ends, place, marks, np.zeros(len(node), WORST), node[:0], 0.0)
    _hang(parent, lengths, is_target, backbones)
    _mark(lengths, backbones)
    if len(ends) == 1 and not unit:
        scale = len(node) / max(float(marks[-1]["from_a"]), 1e-200)
        backbones = backbones._replace(guide=np.empty(len(node) + 2, np.int32), scale=scale)
        _fill_guide(backbones)
    return backbones


@inline
def _last_before(backbones: Backbones, twice_middle: float, low: int, high: int) -> int:
    """The last index from `low` to `high` that is no farther from `a` than the middle."""
    if not len(backbones.guide):
        return int(larger(low, smaller(high, (np.int64(twice_middle) >> 1) + 1)))
    k = smaller(larger(np.int64(twice_middle * 0.5 * backbones.scale), 0), len(backbones.guide) - 2)
    first, last = (
        larger(low, smaller(high, backbones.guide[k])),
        smaller(high, backbones.guide[k + 1]),
    )
    while first < last:
        probe = (first + last + 1) >> 1
        before = 2 * backbones.marks[unsigned(probe)]["from_a"] <= twice_middle
        first, last = choose(before, probe, first), choose(before, last, probe - 1)
    return int(first)


@kernel
def radius_of_one(backbones: Backbones, u: Array, radius: Array, worst: Array) -> None:
    """The farthest target in the site's own tree. `worst` may be empty."""
    for i in range(len(u)):
        prefetch(backbones.place, u[ahead(u, i)])
        place = backbones.place[unsigned(u[i])]
        mark = backbones.marks[place["index"]]
        radius[i] = place["hangs"] + larger(mark["from_a"], mark["from_b"])
        if len(worst):
            low, high = 0, len(backbones.ends) - 1
            while low < high:
                middle = (low + high) >> 1
                after = backbones.ends[middle]["b"] < place["index"]
                low, high = (middle + 1, high) if after else (low, middle)
            ends = backbones.ends[low]
            worst[i] = backbones.node[ends["a"] if mark["from_a"] >= mark["from_b"] else ends["b"]]


@kernel
def radius_of_two(
    backbones: Backbones, u: Array, v: Array, places: Array, radius: Array, worst: Array
) -> None:
    """For a forest whose targets are all in one tree. `places` is scratch; `worst` may be empty."""
    marks = backbones.marks
    for i in range(len(u)):
        prefetch(backbones.place, u[ahead(u, i)])
        prefetch(backbones.place, v[ahead(u, i)])
        first, second = backbones.place[unsigned(u[i])], backbones.place[unsigned(v[i])]
        swap = first["index"] > second["index"]
        places[2 * i + swap], places[2 * i + 1 - swap] = first, second
    for i in range(len(u)):
        prefetch(marks, places[2 * ahead(u, i)]["index"])
        prefetch(marks, places[2 * ahead(u, i) + 1]["index"])
        left, right = places[2 * i], places[2 * i + 1]
        at_left, at_right = marks[left["index"]], marks[right["index"]]
        left_a, left_b = left["hangs"] + at_left["from_a"], left["hangs"] + at_left["from_b"]
        right_a, right_b = right["hangs"] + at_right["from_a"], right["hangs"] + at_right["from_b"]
        to_a, to_b = smaller(left_a, right_a), smaller(left_b, right_b)
        shared = (left_a < right_a) & (right_b < left_b)
        lead_left = at_left["from_a"] - left["hangs"]
        lead_right = at_right["from_b"] - right["hangs"]
        last = _last_before(backbones, lead_left + right_a, left["index"], right["index"] - 1)
        after = unsigned(smaller(last + 1, len(marks) - 1))
        to_left = choose(shared, marks[unsigned(last)]["left"] - lead_left, 0)
        to_right = choose(shared, marks[after]["right"] - lead_right, 0)
        radius[i] = larger(larger(to_a, to_b), larger(to_left, to_right))
        if len(worst):
            # A target that hangs beyond a site is never farther from it than that end is.
            farthest, worst[i] = larger(to_a, to_b), backbones.node[1 if to_a >= to_b else -1]
            target = backbones.worst[last]["left"]
            if to_left > farthest and backbones.place[target]["index"] > left["index"]:
                farthest, worst[i] = to_left, target
            target = backbones.worst[after]["right"]
            if to_right > farthest and backbones.place[target]["index"] < right["index"]:
                worst[i] = target
