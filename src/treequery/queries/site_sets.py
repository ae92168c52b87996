"""The covering radius of sets of any size."""

import math
from typing import Any

import numpy as np

from treequery.kernels import nearest
from treequery.queries.batch import Kind, answer
from treequery.queries.coverage import Coverage
from treequery.runtime.arrays import plain
from treequery.runtime.types import Array

_NODES_PER_CHUNK = 1 << 20  # where each query is a pass over the tree


def covering_radius(
    coverage: Coverage, sites: Array, targets: Array | None, locate: bool, default: object
) -> list[Any]:
    """The radii and, with `locate`, the worst targets. The last axis of `sites` is one set."""
    forest, shape = coverage.forest, sites.shape[:-1]
    sets, is_target = sites.reshape(math.prod(shape), sites.shape[-1]), coverage.mask(targets)
    no_targets = targets is not None and not len(targets)

    def scan(rows: Array, radius: Array, worst: Array | None = None) -> Array:
        worst = np.empty(len(rows), np.int32) if worst is None else worst
        scratch = nearest.seeded(np.empty(0, np.int32), coverage.lengths, coverage.far)
        found = np.empty(len(rows), coverage.lengths.dtype)
        arguments = (is_target, plain(sets[rows]).reshape(-1), scratch, found, worst)
        nearest.worst_served(forest.parent, coverage.lengths, *arguments)
        radius[:] = found
        return np.logical_or(radius >= coverage.far, locate and no_targets)

    def explain(row: int) -> str:
        return coverage.explain_unserved(sets[row], targets)

    kinds: list[Kind] = [coverage.number, forest.names] if locate else [coverage.number]
    queries, chunk = np.arange(len(sets)).reshape(shape), _NODES_PER_CHUNK // len(forest)
    return answer(scan, [queries], kinds, default, explain, max(chunk, 1))
