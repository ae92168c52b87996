"""Group nodes by distance. Both methods cut edges, and each piece that is left is one cluster."""

from typing import Any

import numpy as np

from treequery.errors import InputError
from treequery.kernels import clustering, nearest
from treequery.kernels.gather import take
from treequery.model.model import Model
from treequery.queries.coverage import Coverage, coverage_of
from treequery.queries.cutoffs import limits
from treequery.queries.hierarchy import hierarchy_of
from treequery.queries.structure import leaves
from treequery.runtime.types import Array


def _cut_by_diameter(coverage: Coverage, members: Array, limit: float) -> Array:
    parent, lengths = coverage.forest.parent, hierarchy_of(coverage).lengths
    farthest = np.full(len(parent), -1, lengths.dtype)
    farthest[members] = 0
    branch = np.zeros(len(parent), np.int32)
    is_cut: Array = parent == 0
    clustering.cut_by_diameter(parent, lengths, limit, farthest, branch, is_cut)
    return is_cut


def _cut_long_steps(coverage: Coverage, members: Array, limit: float) -> Array:
    """Only members whose Voronoi cells touch need be tried: the shortest steps are among them."""
    parent = coverage.forest.parent
    site, distance = coverage.nearest(members)
    step = distance + coverage.lengths + take(distance, parent)
    is_cut: Array = (parent == 0) | ((site != take(site, parent)) & (step > limit))
    return is_cut


_METHODS = {"diameter": _cut_by_diameter, "single": _cut_long_steps}


def _numbered_by_first_use(tops: Array, count: int) -> Array:
    places = np.arange(len(tops), dtype=np.int64)
    first_place = np.full(count, len(tops))
    np.minimum.at(first_place, tops, places)
    first = take(first_place, tops)
    numbers: Array = (np.cumsum(first == places) - 1)[first]
    return numbers


def clusters(model: Model, max_distance: Any, nodes: Any, method: str) -> Array:
    if not isinstance(method, str) or method not in _METHODS:
        raise InputError(f'method must be "diameter" or "single", not {method!r}')
    forest, coverage = model.forest, coverage_of(model)
    limit = limits(coverage, max_distance, "max_distance")
    if limit.ndim:
        raise InputError("max_distance must be a single number")
    if nodes is None:
        members = take(forest.position[1:], np.sort(take(forest.row, leaves(forest))))
    else:
        members = np.atleast_1d(forest.locate(nodes))
    flat = np.ascontiguousarray(members).reshape(-1)
    is_cut = _METHODS[method](coverage, flat, limit.item())
    pieces = nearest.seeded(np.flatnonzero(is_cut), coverage.lengths, 0)
    nearest.first_above(forest.parent, coverage.lengths, pieces)
    return _numbered_by_first_use(take(pieces.site, flat), len(is_cut)).reshape(members.shape)
