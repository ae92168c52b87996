"""The weighted sum of the distances from a node to the targets in its tree."""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from treequery.errors import InputError, RangeError
from treequery.inputs.cells import INT64
from treequery.kernels import totals
from treequery.kernels.types import Positions
from treequery.model.forest import Forest
from treequery.model.model import Model
from treequery.queries.coverage import Coverage, coverage_of
from treequery.queries.latest import latest
from treequery.queries.query import Query
from treequery.queries.structure import table_query
from treequery.queries.values import values_of
from treequery.runtime.lazy import Rebuilds
from treequery.runtime.types import Array

T = TypeVar("T")

_SURELY_FITS = 0.999999 * INT64.max  # for a sum that was worked out in floats


def target_weights(
    model: Model, targets: Positions | None, weights: object, role: str = "target"
) -> Array:
    """By position, what each node counts for: 0 unless it is a target, and by default 1."""
    is_target = coverage_of(model).mask(targets)
    if weights is None:
        return is_target.astype(np.int64)
    values = values_of(model, weights, False, "weights")
    found = np.where(is_target, values.data, 0)
    if values.is_float and (unfit := ~np.isfinite(found)).any():
        raise InputError(
            f"each {role} needs a finite weight, and {values.describe(unfit)} has none: give it"
            f" 0, or leave it out of the {role}s"
        )
    return found.astype(np.int64, copy=False) if values.given_as_integers else found


def latest_weighted(
    owner: Rebuilds,
    targets: Positions | None,
    given: object,
    read: Callable[[], Array],
    build: Callable[[Array], T],
) -> T:
    """The latest index of weights. A column cannot have changed, but others are read again."""
    if given is None or isinstance(given, str):
        return latest(owner, "weighted", [targets, given], lambda: build(read()))
    weights = read()
    return latest(owner, "weighted", [targets, weights], lambda: build(weights))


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


def _checked_totals(model: Model, weights: Array) -> Array:
    coverage = coverage_of(model)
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


def total_distance_query(model: Model, targets: object, weights: object) -> Query:
    positions = None if targets is None else model.forest.locate_set(targets)

    def read() -> Array:
        return target_weights(model, positions, weights)

    def build(counts: Array) -> Query:
        return table_query(_checked_totals(model, counts))

    return latest_weighted(model, positions, weights, read, build)
