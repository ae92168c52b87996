"""The weighted sum of the distances from a node to the targets in its tree."""

from typing import Any

import numpy as np

from treequery.errors import RangeError
from treequery.inputs.cells import INT64
from treequery.kernels import totals
from treequery.model.forest import Forest
from treequery.model.model import Model
from treequery.queries.coverage import Coverage
from treequery.queries.query import Query
from treequery.queries.site_index import SiteIndex, index_of_any
from treequery.queries.structure import table_query
from treequery.queries.weights import latest_weighted
from treequery.runtime.types import Array

_SURELY_FITS = 0.999999 * INT64.max  # for a sum that was worked out in floats


def plain_lengths(coverage: Coverage, dtype: np.dtype[Any]) -> Array:
    """The lengths by position, with 0 where there is no edge."""
    lengths = coverage.lengths.astype(dtype)
    lengths[0] = lengths[coverage.forest.roots] = 0
    return lengths


def masses_below(
    forest: Forest, lengths: Array, weights: Array, fade: float = 1
) -> tuple[Array, Array]:
    """The two arrays of `totals.sum_below`."""
    below = np.zeros(len(weights), totals.MASS.of(lengths.dtype))
    below["weight"] = weights
    later = np.empty_like(below)
    totals.sum_below(forest.parent, lengths, lengths.dtype.type(fade).item(), below, later)
    return below, later


def _totals(coverage: Coverage, weights: Array) -> Array:
    """By position, in the dtype of the weights."""
    forest, lengths = coverage.forest, plain_lengths(coverage, weights.dtype)
    found = np.zeros_like(weights)
    totals.sum_around(forest.parent, lengths, *masses_below(forest, lengths, weights), found)
    return found


def _checked_totals(coverage: Coverage, weights: Array) -> Array:
    if coverage.number == "float64" or weights.dtype.kind == "f":
        found = _totals(coverage, weights.astype(np.float64, copy=False))
        if not np.isfinite(found).all():
            raise RangeError("a sum of these weighted distances overflows a float")
        return found
    sizes = np.abs(weights, dtype=np.float64)
    # No route is as long as `far`, which spares most trees the exact test.
    if sizes.sum() * coverage.far > _SURELY_FITS and (
        max(sizes.sum(), _totals(coverage, sizes).max()) > _SURELY_FITS
    ):
        raise RangeError(
            "a sum of these weighted distances could overflow int64; give the lengths or the"
            " weights as floats"
        )
    return _totals(coverage, weights)


def _weighted_query(index: SiteIndex, weights: Array) -> Query:
    return table_query(_checked_totals(index.coverage, weights))


def total_distance_query(model: Model, targets: object, weights: object) -> Query:
    return latest_weighted(index_of_any(model, targets, "all"), weights, "target", _weighted_query)
