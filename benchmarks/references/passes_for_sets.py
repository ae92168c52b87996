"""The covering radius as commit 2e49803 finds it: three passes over the tree for each set."""

import numba
import numpy as np

from treequery.api.base import model_of
from treequery.queries.coverage import coverage_of
from treequery.runtime import intrinsics
from treequery.runtime.threads import spread

choose, unsigned = numba.extending.intrinsic(intrinsics.choose.definition), np.uint32


@numba.njit(inline="always")
def offer(site, distance, source, target, length):
    source, target = unsigned(source), unsigned(target)
    offered = distance[source] + length
    shorter = offered < distance[target]
    site[target] = choose(shorter, site[source], site[target])
    distance[target] = choose(shorter, offered, distance[target])


@numba.njit(nogil=True)
def worst_served(parent, lengths, is_target, sites):
    site, distance = np.zeros(len(parent), np.int32), np.full(len(parent), lengths[0])
    for x in sites:
        site[x], distance[x] = x, 0
    for x in range(len(parent) - 1, 0, -1):
        offer(site, distance, x, parent[x], lengths[x])
    for x in range(1, len(parent)):
        offer(site, distance, parent[x], x, lengths[x])
    radius, worst = 0.0, 0
    for x in range(1, len(parent)):
        if is_target[x] and (distance[x] > radius or not worst):
            radius, worst = distance[x], x
    return radius


def covering_radius(tree, sets):
    """On all threads, and on the tree's own preorder, as there."""
    coverage = coverage_of(model_of(tree))
    forest, is_target, radii = coverage.forest, coverage.mask(None), np.empty(len(sets))
    positions = forest.locate(sets)

    def score(i, _):
        radii[i] = worst_served(forest.parent, coverage.lengths, is_target, positions[i])

    spread(score, len(sets), 1)
    return radii
