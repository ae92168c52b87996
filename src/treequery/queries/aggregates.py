"""The built-in aggregates: which operation each one folds, and how its values are coded."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from treequery.errors import InputError, RangeError
from treequery.inputs.cells import Cells, floats
from treequery.kernels import coding, steps
from treequery.kernels.coding import LARGEST, LEAST, Coding
from treequery.kernels.fold import ENGINES, Engine
from treequery.kernels.operations import SKIPPED
from treequery.kernels.steps import Step
from treequery.queries.values import Values
from treequery.runtime.arrays import allocate
from treequery.runtime.threads import LONG_CHUNK, spread
from treequery.runtime.types import Array


class Request(NamedTuple):
    values: Values
    skips: bool  # there are gaps, and they are to be passed over
    locates: bool
    terms: int  # the most values that one answer can take in

    def gap(self, skipped: float) -> int:
        """The code of a gap, for an operation that passes over this float."""
        return int(np.float64(skipped).view(np.int64)) if self.skips else LARGEST


class Recipe(NamedTuple):
    """How to answer a request."""

    engine: Engine
    numbers: Array  # by position
    coding: Coding
    answer: str  # its dtype
    last_steps: tuple[Step, ...] = ()  # after the fold

    def codes(self) -> Array:
        """The numbers in the form that the operation folds."""
        dtype = np.dtype(self.engine.operation.value)
        if self.coding == Coding(self.coding.is_float) and dtype == self.numbers.dtype:
            return self.numbers
        words = self.numbers.view(np.int64)
        codes = allocate(len(words), np.int64 if dtype.kind == "f" else dtype)
        spread(
            lambda lo, hi: coding.encode_all(self.coding, words[lo:hi], codes[lo:hi]),
            len(words),
            LONG_CHUNK,
        )
        return np.asarray(codes.view(dtype))


def _sum(request: Request) -> Recipe:
    values, number = request.values, request.values.data.dtype.name
    values.require_summable(request.terms)
    how = Coding(values.is_float, gap=request.gap(0.0))
    return Recipe(ENGINES[f"sum_{number}"], values.data, how, number)


def _as_floats(values: Values, purpose: str) -> Array:
    values.require_finite(purpose)
    return floats(Cells(values.data), f"for {purpose}, the {values.what}")


def _mean(request: Request) -> Recipe:
    numbers = _as_floats(request.values, "a mean")
    if request.values.is_float:
        request.values.require_summable(request.terms)
    all_skipped = ((steps.mark_lacking, steps.Signs(nan=True)),) if request.skips else ()
    how = Coding(True, gap=request.gap(SKIPPED))
    return Recipe(ENGINES["mean"], numbers, how, "float64", all_skipped)


def _product(request: Request) -> Recipe:
    numbers = _as_floats(request.values, "a product")
    return Recipe(ENGINES["product"], numbers, Coding(True, gap=request.gap(1.0)), "float64")


def _extreme(request: Request, negates: bool) -> Recipe:
    values, engine = request.values, ENGINES["located_max" if request.locates else "max"]
    how = Coding(values.is_float, negates, values.is_float, gap=LEAST if request.skips else LARGEST)
    decode = coding.decode_extremes, how
    return Recipe(engine, values.data, how, values.data.dtype.name, (decode,))


def _rise(request: Request, negates: bool) -> Recipe:
    """Integers are moved to start at 0, and narrowed if they can be."""
    values = request.values
    values.require_finite("a rise or a fall")
    low, high = values.bounds
    number = stored = values.data.dtype.name
    if high - low > (np.finfo(np.float64).max if values.is_float else LARGEST):
        raise RangeError(f"the difference between {low} and {high} overflows {number}")
    if values.is_float:
        how = Coding(True, negates, gap=request.gap(SKIPPED))
    else:
        how = Coding(False, negates, offset=~high if negates else low)
        stored = "uint32" if high - low < 2**32 else "int64"
    engine = ENGINES[f"located_rise_{stored}" if request.locates else f"rise_{stored}"]
    return Recipe(engine, values.data, how, number)


class Aggregate(NamedTuple):
    prepare: Callable[[Request], Recipe]
    needs_a_value: bool  # it has no answer for no values
    has_a_place: bool = True  # that `locate` can give


AGGREGATES = {
    "max_rise": Aggregate(lambda request: _rise(request, negates=False), needs_a_value=False),
    "max_fall": Aggregate(lambda request: _rise(request, negates=True), needs_a_value=False),
    "min": Aggregate(lambda request: _extreme(request, negates=True), needs_a_value=True),
    "max": Aggregate(lambda request: _extreme(request, negates=False), needs_a_value=True),
    "sum": Aggregate(_sum, needs_a_value=False, has_a_place=False),
    "mean": Aggregate(_mean, needs_a_value=True, has_a_place=False),
    "product": Aggregate(_product, needs_a_value=False, has_a_place=False),
}


def recipe_for(name: str, values: Values, skip_missing: bool, locate: bool, terms: int) -> Recipe:
    if locate and not AGGREGATES[name].has_a_place:
        raise InputError(f"a {name} has no place to locate")
    return AGGREGATES[name].prepare(
        Request(values, skip_missing and values.has_gaps, locate, terms)
    )
