"""The covering radius of sets of any size: a search for a small set, and a pass for a large one."""

import math
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from treequery.kernels import farthest, nearest
from treequery.queries.batch import Kind, answer
from treequery.queries.coverage import Coverage
from treequery.queries.hierarchy import hierarchy_of
from treequery.runtime.arrays import plain
from treequery.runtime.types import Array

NODES_PER_SITE = 256  # a pass over this many nodes costs as much as one site adds to a search
_NODES_PER_CHUNK = 1 << 20
_SITES_PER_CHUNK = 1 << 12

# From some sets, to their radii and their worst targets; the last may be empty.
Score: TypeAlias = Callable[[Array, Array, Array], None]

_NOWHERE = np.empty(0, np.int32)


def _by_passes(coverage: Coverage, targets: Array | None) -> Score:
    parent, lengths, is_target = coverage.forest.parent, coverage.lengths, coverage.mask(targets)

    def score(sets: Array, radius: Array, worst: Array) -> None:
        scratch = nearest.seeded(_NOWHERE, lengths, coverage.far)
        found = np.empty(len(sets), lengths.dtype)
        nearest.worst_served(parent, lengths, is_target, sets.reshape(-1), scratch, found, worst)
        radius[:] = found

    return score


def _by_searches(coverage: Coverage, targets: Array | None) -> Score:
    index = hierarchy_of(coverage).targets(coverage, targets)

    def score(sets: Array, radius: Array, worst: Array) -> None:
        scratch = farthest.scratch(index.parts, sets.shape[1])
        farthest.worst_served(index, sets.reshape(-1), scratch, radius, worst)

    return score


def covering_radius(
    coverage: Coverage, sites: Array, targets: Array | None, locate: bool, default: object
) -> list[Any]:
    """The radii and, with `locate`, the worst targets. The last axis of `sites` is one set."""
    forest, shape, size = coverage.forest, sites.shape[:-1], sites.shape[-1]
    sets = sites.reshape(math.prod(shape), size)
    no_targets = targets is not None and not len(targets)
    if 0 < size * NODES_PER_SITE < len(forest) and not no_targets:
        score, chunk = _by_searches(coverage, targets), _SITES_PER_CHUNK // size
    else:
        score, chunk = _by_passes(coverage, targets), _NODES_PER_CHUNK // len(forest)

    def solve(rows: Array, radius: Array, worst: Array = _NOWHERE) -> Array:
        score(plain(sets[rows]), radius, worst)
        return np.logical_or(radius >= coverage.far, locate and no_targets)

    def explain(row: int) -> str:
        return coverage.explain_unserved(sets[row], targets)

    kinds: list[Kind] = [coverage.number, forest.names] if locate else [coverage.number]
    queries = np.arange(len(sets)).reshape(shape)
    return answer(solve, [queries], kinds, default, explain, max(chunk, 1))
