"""The nearest site to every node, in two O(n) passes: up from the leaves, then down again.

The edge above a root has the length `far`, which no route reaches, so nothing crosses between
trees. A node that no site reaches keeps the site 0 and the distance `far`. Only a strictly shorter
route displaces a site, so a site is its own nearest and ties always go the same way.
"""

from typing import NamedTuple

import numpy as np

from treequery.kernels.types import Lengths, Positions
from treequery.runtime.arrays import allocate
from treequery.runtime.intrinsics import choose, unsigned
from treequery.runtime.jit import kernel
from treequery.runtime.types import Array, Bools


class Nearest(NamedTuple):
    site: Positions
    distance: Lengths


@kernel
def from_below(parent: Positions, lengths: Lengths, nearest: Nearest) -> None:
    """Few offers win, so this branches; writing at each would make siblings wait for each other."""
    site, distance = nearest
    for position in range(len(parent) - 1, 0, -1):
        x, above = unsigned(position), unsigned(parent[unsigned(position)])
        offered = distance[x] + lengths[x]
        if offered < distance[above]:
            site[above], distance[above] = site[x], offered


@kernel
def from_above(parent: Positions, lengths: Lengths, nearest: Nearest) -> None:
    site, distance = nearest
    for position in range(1, len(parent)):
        x, above = unsigned(position), unsigned(parent[unsigned(position)])
        offered = distance[above] + lengths[x]
        is_shorter = offered < distance[x]
        site[x] = choose(is_shorter, site[above], site[x])
        distance[x] = choose(is_shorter, offered, distance[x])


@kernel
def first_above(parent: Positions, lengths: Lengths, nearest: Nearest) -> None:
    """The first site toward the root, whatever the lengths are."""
    site, distance = nearest
    for x in range(1, len(parent)):
        if not site[x]:
            above = unsigned(parent[x])
            site[x], distance[x] = site[above], distance[above] + lengths[x]


def seeded(sites: Array, lengths: Array, far: float) -> Nearest:
    """The start of a search: each site reaches only itself."""
    nearest = Nearest(allocate(len(lengths), np.int32), allocate(len(lengths), lengths.dtype))
    nearest.site[:], nearest.distance[:] = 0, far
    nearest.site[sites], nearest.distance[sites] = sites, 0
    return nearest


@kernel
def worst_served(
    parent: Positions,
    lengths: Lengths,
    is_target: Bools,
    sets: Positions,
    nearest: Nearest,
    radius: Lengths,
    worst: Positions,
) -> None:
    """For each set, the target that is farthest from all its sites. O(n) a set.

    The sets are of one size and stand end to end. `nearest` is scratch; `worst` may be empty.
    """
    site, distance = nearest
    size = len(sets) // len(radius)
    for i in range(len(radius)):
        for x in range(len(parent)):
            distance[x] = lengths[0]
        for x in sets[i * size : (i + 1) * size]:
            site[x], distance[x] = x, 0
        from_below(parent, lengths, nearest)
        from_above(parent, lengths, nearest)
        farthest, target = 0, 0
        for x in range(1, len(parent)):
            if is_target[x] and (distance[x] > farthest or not target):
                farthest, target = distance[x], x
        radius[i] = farthest
        if len(worst):
            worst[i] = target
