"""The covering radius of a set of sites, on the hierarchy of `parts`. O(log n) for each site.

One O(n) pass gives each half of each view the distance to its farthest target. For a set, each site
walks out and notes its distance at the joints above it. Then a search comes down through those
joints, knowing how far the nearest site is from both ends of each part. In a half with no site, all
targets are mostly served through one end, which gives the worst at once. If not, the border
between two sites runs through the half, and the search goes on into it.
"""

from typing import Annotated, NamedTuple

import numpy as np

from treequery.kernels.parts import FORK, NO_LINK, WALKER, Parts, node_of_view, set_out, step_out
from treequery.kernels.types import NUMBER, Numbers, Positions
from treequery.runtime.arrays import allocate
from treequery.runtime.intrinsics import choose, highest_bit, unsigned
from treequery.runtime.jit import inline, kernel
from treequery.runtime.types import Array, Bools, Record

NO_TARGET = -1  # as a reach

# In a hash table: how far the joint of a view is from the nearest site in its near half. The
# owner is the number of the set, so that the table need not be cleared for the next.
VISIT = Record(to_joint=NUMBER, view="int32", owner="int32")
# A joined part to search, and how far the nearest sites outside it are from its ends.
PENDING = Record(to_top=NUMBER, to_bottom=NUMBER, part="int64")

_SCATTER = 0x9E3779B1


class Targets(NamedTuple):
    parts: Parts
    forks: Annotated[Array, FORK]  # a half's reach is to its farthest target


class Scratch(NamedTuple):
    visits: Annotated[Array, VISIT]
    walkers: Annotated[Array, WALKER]
    pending: Annotated[Array, PENDING]


@inline
def _through_joint(targets: Targets, fork: Array) -> float:
    reach: float = min(fork["offset"] + fork["far_reach"], targets.parts.far)
    return NO_TARGET if fork["far_reach"] < 0 else reach


@inline
def _reach(targets: Targets, is_target: Array, view: int) -> float:
    x = node_of_view(targets.parts, view)
    if x > 0:
        length = choose(view & 1 != 0, 0, targets.parts.lengths[unsigned(x)])
        reach: float = choose(is_target[unsigned(x)], length, NO_TARGET)
    else:
        fork = targets.forks[unsigned(view)]
        reach = max(fork["near_reach"], _through_joint(targets, fork))
    return reach


@kernel
def _fill_forks(targets: Targets, is_target: Bools) -> None:
    for view in range(len(targets.forks)):
        halves, fork = targets.parts.halves[view], targets.forks[view]
        fork["offset"], fork["near"], fork["far"] = halves["offset"], halves["near"], halves["far"]
        fork["near_reach"] = _reach(targets, is_target, halves["near"])
        fork["far_reach"] = _reach(targets, is_target, halves["far"])


def index_targets(parts: Parts, is_target: Array) -> Targets:
    targets = Targets(parts, allocate(len(parts.halves), FORK.of(parts.lengths.dtype)))
    _fill_forks(targets, is_target)
    return targets


def scratch(parts: Parts, size: int) -> Scratch:
    """For sets of `size` sites."""
    number, most_visits = parts.lengths.dtype, size * parts.height
    return Scratch(
        np.zeros(2 << most_visits.bit_length(), VISIT.of(number)),
        np.empty(size, WALKER.of(number)),
        np.empty(parts.height + 2, PENDING.of(number)),
    )


@inline
def _visit_of(visits: Array, owner: int, view: int) -> Array:
    """The visit of a view or, if it has another owner than this set, the free place for it."""
    at = (view * _SCATTER & 0xFFFFFFFF) >> (32 - highest_bit(len(visits)))
    while (visits[unsigned(at)]["owner"] == owner) & (visits[unsigned(at)]["view"] != view):
        at = (at + 1) & (len(visits) - 1)
    visit: Array = visits[unsigned(at)]
    return visit


@inline
def _walk_out(targets: Targets, sites: Array, owner: int, work: Scratch) -> None:
    parts, walkers = targets.parts, work.walkers
    for i in range(len(sites)):
        set_out(parts, walkers[i], sites[i], parts.lengths[unsigned(sites[i])], i)
    walking = len(sites)
    while walking:
        earlier, walking = walking, 0
        for i in range(earlier):
            moved = walkers[unsigned(walking)]
            view, to_joint = step_out(parts, targets.forks, walkers[i], moved)
            visit = _visit_of(work.visits, owner, view)
            nearest_so_far = choose(visit["owner"] == owner, visit["to_joint"], parts.far)
            visit["to_joint"] = min(to_joint, nearest_so_far)
            visit["view"], visit["owner"] = view, owner
            walking += moved["link"] != NO_LINK


@inline
def _search(targets: Targets, owner: int, work: Scratch) -> tuple[float, int]:
    """The radius, and the view whose farthest target gives it."""
    (parts, forks), pending = targets, work.pending
    far, radius, worst_view, count = parts.far, NO_TARGET, -1, 1
    whole = pending[0]
    whole["to_top"], whole["to_bottom"], whole["part"] = far, far, len(forks) // 2 - 1
    while count:
        count -= 1
        top = 2 * pending[count]["part"]
        outside = pending[count]["to_top"], pending[count]["to_bottom"]
        visits = _visit_of(work.visits, owner, top), _visit_of(work.visits, owner, top + 1)
        to_joint = far
        for end in range(2):
            inside = choose(visits[end]["owner"] == owner, visits[end]["to_joint"], far)
            to_joint = min(to_joint, inside, outside[end] + forks[unsigned(top + end)]["offset"])
        for end in range(2):  # the half that lies between this end and the joint
            from_end, from_joint = forks[unsigned(top + end)], forks[unsigned(top + 1 - end)]
            half, to_end, length = from_end["near"], outside[end], from_end["offset"]
            by_end = to_end + from_end["near_reach"]
            by_joint = to_joint + from_joint["far_reach"]
            is_node, has_site = node_of_view(parts, half) > 0, visits[end]["owner"] == owner
            bound = min(by_end, by_joint)
            if from_end["near_reach"] < 0 or bound <= radius:
                continue
            only_by_end = min(to_end + length, far) <= to_joint
            only_by_joint = min(to_joint + length, far) <= to_end
            if has_site and is_node:
                if radius < 0:
                    radius, worst_view = 0, half
            elif not has_site and (is_node or only_by_end or only_by_joint):
                radius, worst_view = bound, from_joint["far"] if only_by_joint else half
            else:
                later, is_raked = pending[count], half == from_joint["far"]
                later["part"] = half >> 1
                later["to_top"] = choose(is_raked | (end == 1), to_joint, to_end)
                later["to_bottom"] = choose(is_raked, far, choose(end == 1, to_end, to_joint))
                count += 1
    return radius, worst_view


@inline
def _farthest_target(targets: Targets, view: int) -> int:
    while node_of_view(targets.parts, view) < 0:
        fork = targets.forks[unsigned(view)]
        view = fork["near"] if fork["near_reach"] >= _through_joint(targets, fork) else fork["far"]
    return node_of_view(targets.parts, view)


@kernel
def worst_served(
    targets: Targets, sets: Positions, work: Scratch, radius: Numbers, worst: Positions
) -> None:
    """For each set, the target that is farthest from all its sites. `worst` may be empty.

    The sets are of one size and stand end to end. There must be two nodes, and a target.
    """
    size = len(sets) // len(radius)
    for i in range(len(radius)):
        _walk_out(targets, sets[i * size : (i + 1) * size], i + 1, work)
        radius[i], view = _search(targets, i + 1, work)
        if len(worst):
            worst[i] = _farthest_target(targets, view)
