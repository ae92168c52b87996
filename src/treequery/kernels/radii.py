"""The covering radius of one or two sites, from the index of `diameters.py`.

A site's farthest target is `a` or `b`. If one site is nearer to `a` and the other to `b`, they
share the backbone at their midpoint, and each side's worst target is a running maximum from its own
end. A query is O(1) but for finding the midpoint, which a guide narrows to O(log n) at worst.
"""

from typing import NamedTuple

import numpy as np

from treequery.kernels.diameters import Backbones
from treequery.kernels.gather import ahead
from treequery.kernels.steps import BLOCK, Batch
from treequery.runtime.intrinsics import bits, choose, larger, on_stack, prefetch, smaller, unsigned
from treequery.runtime.jit import inline, kernel
from treequery.runtime.types import Array

_LANE = BLOCK + 40  # so that lanes share no cache set
_new_indexes, _new_lengths = on_stack(np.int32, 3 * _LANE), on_stack(np.int64, 9 * _LANE)


@inline
def _farthest(backbones: Backbones, site: int) -> tuple[float, int, bool]:
    """The distance to its tree's farthest target, its index, and whether that target is `a`."""
    place = backbones.place[unsigned(site)]
    mark = backbones.marks[place["index"]]
    radius = place["hangs"] + larger(mark["from_a"], mark["from_b"])
    return radius, place["index"], mark["from_a"] >= mark["from_b"]


@kernel
def eccentricity(backbones: Backbones, batch: Batch) -> None:
    """A step that answers with the distance to the farthest target in the tree of `u`."""
    for i in range(len(batch.u)):
        prefetch(backbones.place, batch.u[ahead(batch.u, i)])
        batch.values[i] = bits(_farthest(backbones, batch.u[i])[0])


@kernel
def radius_in_several_trees(backbones: Backbones, batch: Batch) -> None:
    """A step for targets in several trees. Only two trees, with a site in each, have an answer."""
    for i in range(len(batch.u)):
        early, late = smaller(batch.u[i], batch.v[i]), larger(batch.u[i], batch.v[i])
        radius, index, is_a = _farthest(backbones, early)
        late_radius, late_index, late_is_a = _farthest(backbones, late)
        ends, late_ends = backbones.ends[1], backbones.ends[0]  # they were found backward
        is_served = index >= ends["a"] and 0 < late_index <= late_ends["b"]
        if late_radius > radius:
            radius, ends, is_a = late_radius, late_ends, late_is_a
        batch.values[i], batch.lacking[i] = bits(radius), len(backbones.ends) > 2 or not is_served
        batch.first[i] = backbones.node[ends["a"] if is_a else ends["b"]]


class _Sites(NamedTuple):
    """One site of each pair in a batch."""

    at: Array  # the index that it hangs from
    hangs: Array
    from_a: Array  # to that index
    from_b: Array


@inline
def _lanes(room: Array, group: int) -> tuple[Array, Array, Array]:
    """Three arrays that can each hold a batch."""
    own = room[3 * _LANE * group :]
    return own[:_LANE], own[_LANE : 2 * _LANE], own[2 * _LANE : 3 * _LANE]


@inline
def _look_up(place: Array, nodes: Array, sites: _Sites) -> None:
    for i in range(len(nodes)):
        prefetch(place, nodes[ahead(nodes, i)])
        found = place[unsigned(nodes[i])]
        sites.at[i], sites.hangs[i] = found["index"], found["hangs"]


@inline
def _put_in_order(left: _Sites, right: _Sites, count: int) -> None:
    """The site nearer to `a` goes left. If one is in a tree with no target, the other is both."""
    for i in range(count):
        first = left.at[i]
        second = right.at[i]
        first_hangs = left.hangs[i]
        second_hangs = right.hangs[i]
        first_is_left = unsigned(first - 1) <= unsigned(second - 1)  # no use is the index 0
        left.at[i] = choose(first_is_left, first, second)
        left.hangs[i] = choose(first_is_left, first_hangs, second_hangs)
        right.at[i] = choose(first > second, first, second)
        right.hangs[i] = choose(first > second, first_hangs, second_hangs)


@inline
def _measure(backbones: Backbones, sites: _Sites, count: int) -> None:
    marks, at = backbones.marks, sites.at[:count]
    if not len(backbones.guide):  # every edge is 1
        for i in range(count):
            sites.from_a[i], sites.from_b[i] = at[i] - 1, len(marks) - 1 - at[i]
        return
    for i in range(count):
        prefetch(marks, at[ahead(at, i)])
        mark = marks[unsigned(at[i])]
        sites.from_a[i], sites.from_b[i] = mark["from_a"], mark["from_b"]


@inline
def _last_before(backbones: Backbones, twice_middle: float, low: int, high: int) -> int:
    """The last index from `low` to `high` that is no farther from `a` than the middle."""
    guide = backbones.guide
    k = smaller(larger(np.int64(twice_middle * 0.5 * backbones.scale), 0), len(guide) - 2)
    first, last = larger(low, smaller(high, guide[k])), smaller(high, guide[k + 1])
    while first < last:
        probe = (first + last + 1) >> 1
        before = 2 * backbones.marks[unsigned(probe)]["from_a"] <= twice_middle
        first, last = choose(before, probe, first), choose(before, last, probe - 1)
    return int(first)


@inline
def _split(backbones: Backbones, left: _Sites, right: _Sites, count: int, lasts: Array) -> None:
    """Where `lasts` is not 0, make it the last index that the left site serves."""
    number = left.hangs.dtype.type
    if not len(backbones.guide):
        for i in range(count):
            twice_middle = number(left.from_a[i] - left.hangs[i] + right.from_a[i] + right.hangs[i])
            middle = np.int32((np.int32(twice_middle) >> 1) + 1)
            last = max(left.at[i], min(np.int32(right.at[i] - 1), middle))
            lasts[i] = choose(lasts[i] != 0, last, lasts[i])
        return
    for i in range(count):
        twice_middle = left.from_a[i] - left.hangs[i] + right.from_a[i] + right.hangs[i]
        last = _last_before(backbones, twice_middle, left.at[i], right.at[i] - 1)
        lasts[i] = choose(lasts[i] != 0, last, 0)


@kernel
def radius_of_two(index: tuple[Backbones, bool], batch: Batch) -> None:
    """A step for targets that are all in one tree. The flag asks for the worst target too.

    Each loop does one thing, in the lengths' own dtype, so that the arithmetic is vectorised.
    """
    (backbones, locates), count = index, len(batch.u)
    place, marks, worst = backbones.place, backbones.marks, batch.first
    left_at, right_at, lasts = _lanes(_new_indexes(), 0)
    room = _new_lengths().view(marks["left"].dtype)
    left, right = _Sites(left_at, *_lanes(room, 0)), _Sites(right_at, *_lanes(room, 1))
    (to_a, to_b, _), lasts, number = _lanes(room, 2), lasts[:count], room.dtype.type
    _look_up(place, batch.u, left)
    _look_up(place, batch.v, right)
    _put_in_order(left, right, count)
    _measure(backbones, left, count)
    _measure(backbones, right, count)
    for i in range(count):
        left_a = number(left.hangs[i] + left.from_a[i])
        right_a = number(right.hangs[i] + right.from_a[i])
        left_b = number(left.hangs[i] + left.from_b[i])
        right_b = number(right.hangs[i] + right.from_b[i])
        to_a[i], to_b[i] = min(left_a, right_a), min(left_b, right_b)
        lasts[i] = (left_a < right_a) & (right_b < left_b)  # they share the backbone
    _split(backbones, left, right, count, lasts)
    for i in range(count):
        batch.lacking[i] = right.at[i] == 0
    for i in range(count):
        soon = lasts[ahead(lasts, i)]
        prefetch(marks, soon)
        prefetch(marks, soon + 1)
        last, after = unsigned(lasts[i]), unsigned(lasts[i] + 1)
        to_left = marks[last]["left"] - (left.from_a[i] - left.hangs[i])
        to_right = marks[after]["right"] - (right.from_b[i] - right.hangs[i])
        between = choose(last, max(to_left, to_right), 0)
        batch.values[i] = bits(max(between, max(to_a[i], to_b[i])))
        if locates:
            farthest = max(to_a[i], to_b[i])
            worst[i] = backbones.node[1 if to_a[i] >= to_b[i] else -1]
            # A target that hangs beyond a site is never farther from it than that end is.
            target = backbones.worst[last]["left"]
            if last and to_left > farthest and place[target]["index"] > left.at[i]:
                farthest, worst[i] = to_left, target
            target = backbones.worst[after]["right"]
            if last and to_right > farthest and place[target]["index"] < right.at[i]:
                worst[i] = target
