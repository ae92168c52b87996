"""The built-in aggregates: which operation each one folds, and over what form of the values."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from treequery.errors import RangeError
from treequery.inputs.cells import INT64, Cells, floats
from treequery.kernels import operations
from treequery.kernels.operations import Operation
from treequery.queries.values import Values
from treequery.runtime.types import Array


class Recipe(NamedTuple):
    values: Values
    skip: bool  # there are gaps, and they are to be passed over
    locate: bool
    terms: int  # the most values that one answer can take in

    def maybe_skipping(self, operation: Operation) -> Operation:
        return operations.skipping(operation) if self.skip else operation


class Aggregate(NamedTuple):
    prepare: Callable[[Recipe], tuple[Operation, Array]]
    needs_a_value: bool  # it has no answer for no values; with gaps skipped, it then folds to NaN
    has_a_place: bool = True  # that `locate` can give


def _sum(recipe: Recipe) -> tuple[Operation, Array]:
    recipe.values.require_summable(recipe.terms)
    data = recipe.values.data
    return recipe.maybe_skipping(operations.total(data.dtype.name)), data


def _mean(recipe: Recipe) -> tuple[Operation, Array]:
    recipe.values.require_finite("a mean")
    data = floats(Cells(recipe.values.data), f"for a mean, the {recipe.values.what}")
    return recipe.maybe_skipping(operations.mean()), data


def _extreme(recipe: Recipe, largest: bool) -> tuple[Operation, Array]:
    data = recipe.values.data
    if recipe.locate:
        return recipe.maybe_skipping(operations.located_extreme(data.dtype.name, largest)), data
    return operations.extreme(data.dtype.name, largest, recipe.skip), data


def _rise(recipe: Recipe, falling: bool) -> tuple[Operation, Array]:
    """A fall is a rise of the negated values. Integers are moved to start at 0, and narrowed."""
    values = recipe.values
    values.require_finite("a rise or a fall")
    if values.is_float:
        data = -values.data if falling else values.data
    else:
        low, high = values.bounds
        if high - low > INT64.max:
            raise RangeError(f"the difference between {low} and {high} overflows int64")
        data = np.empty(len(values.data), np.uint32 if high - low < 2**32 else np.int64)
        larger, smaller = (high, values.data) if falling else (values.data, low)
        np.subtract(larger, smaller, out=data, casting="unsafe")
    make = operations.located_rise if recipe.locate else operations.rise
    return recipe.maybe_skipping(make(data.dtype.name)), data


AGGREGATES = {
    "max_rise": Aggregate(lambda recipe: _rise(recipe, falling=False), needs_a_value=False),
    "max_fall": Aggregate(lambda recipe: _rise(recipe, falling=True), needs_a_value=False),
    "min": Aggregate(lambda recipe: _extreme(recipe, largest=False), needs_a_value=True),
    "max": Aggregate(lambda recipe: _extreme(recipe, largest=True), needs_a_value=True),
    "sum": Aggregate(_sum, needs_a_value=False, has_a_place=False),
    "mean": Aggregate(_mean, needs_a_value=True, has_a_place=False),
}
