"""The built-in aggregates: which operation each one folds, and how its values are coded."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from treequery.errors import InputError, RangeError
from treequery.inputs.cells import EXACT_IN_FLOAT, Cells, floats
from treequery.kernels import coding, steps
from treequery.kernels.coding import LARGEST, LEAST, Coding
from treequery.kernels.fold import ENGINES, Engine
from treequery.kernels.operations import SKIPPED
from treequery.kernels.steps import Step
from treequery.queries.values import LARGEST_FLOAT_SUM, Values
from treequery.runtime.arrays import allocate
from treequery.runtime.threads import LONG_CHUNK, spread
from treequery.runtime.types import Array


class Request(NamedTuple):
    values: Values
    skips: bool  # there may be gaps, and they are to be passed over
    locates: bool
    terms: int  # the most values that one answer can take in

    def gap(self, skipped: float) -> int:
        """The code of a gap, for an operation that passes over this float."""
        return int(np.float64(skipped).view(np.int64)) if self.skips else LARGEST


class Leeway(NamedTuple):
    """How far the values may change before a recipe must be made anew. It errs on the safe side."""

    low: float = math.nan  # each stays strictly between these two; NaN for no limit
    high: float = math.nan
    total: float = math.inf  # the sum of their sizes stays below this


_FINITE = Leeway(-math.inf, math.inf)


class Recipe(NamedTuple):
    """How to answer a request."""

    engine: Engine
    numbers: Array  # by position
    coding: Coding
    answer: str  # its dtype
    leeway: Leeway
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


def _summable(request: Request) -> Leeway:
    values = request.values
    values.require_summable(request.terms)
    limit = 0.99 * (LARGEST_FLOAT_SUM if values.is_float else LARGEST)
    each = limit / request.terms
    is_near_limit = max(map(abs, values.bounds)) >= each
    return _FINITE._replace(total=limit) if is_near_limit else Leeway(-each, each)


def _sum(request: Request) -> Recipe:
    values, number = request.values, request.values.data.dtype.name
    how = Coding(values.is_float, gap=request.gap(0.0))
    return Recipe(ENGINES[f"sum_{number}"], values.data, how, number, _summable(request))


def _as_floats(values: Values, purpose: str) -> tuple[Array, Leeway]:
    values.require_finite(purpose)
    leeway = _FINITE if values.is_float else Leeway(-EXACT_IN_FLOAT, EXACT_IN_FLOAT)
    return floats(Cells(values.data), f"for {purpose}, the {values.what}"), leeway


def _mean(request: Request) -> Recipe:
    numbers, leeway = _as_floats(request.values, "a mean")
    if request.values.is_float:
        leeway = _summable(request)
    all_skipped = ((steps.mark_lacking, steps.Signs(nan=True)),) if request.skips else ()
    how = Coding(True, gap=request.gap(SKIPPED))
    return Recipe(ENGINES["mean"], numbers, how, "float64", leeway, all_skipped)


def _product(request: Request) -> Recipe:
    numbers, leeway = _as_floats(request.values, "a product")
    how = Coding(True, gap=request.gap(1.0))
    return Recipe(ENGINES["product"], numbers, how, "float64", leeway)


def _extreme(request: Request, negates: bool) -> Recipe:
    values, engine = request.values, ENGINES["located_max" if request.locates else "max"]
    how = Coding(values.is_float, negates, values.is_float, gap=LEAST if request.skips else LARGEST)
    decode = coding.decode_extremes, how
    return Recipe(engine, values.data, how, values.data.dtype.name, Leeway(), (decode,))


def _rise(request: Request, negates: bool) -> Recipe:
    """Integers are narrowed if they can be, and moved to the middle of the unsigned codes."""
    values = request.values
    values.require_finite("a rise or a fall")
    low, high = values.bounds
    number = stored = values.data.dtype.name
    if high - low > (np.finfo(np.float64).max if values.is_float else LARGEST):
        raise RangeError(f"the difference between {low} and {high} overflows {number}")
    if values.is_float:
        low, high = (0.0, 0.0) if math.isnan(low) else (low, high)
        spare = (LARGEST_FLOAT_SUM - (high - low)) / 2
        leeway = Leeway(low - spare, high + spare)
        how = Coding(True, negates, gap=request.gap(SKIPPED))
    else:
        stored = "uint32" if high - low < 2**32 else "int64"
        spare = (int(np.iinfo(stored).max) - (high - low)) // 2
        low, high = max(low - spare, LEAST), min(high + spare, LARGEST)
        how = Coding(False, negates, offset=~high if negates else low)
        leeway = Leeway(low - 1, high + 1)
    engine = ENGINES[f"located_rise_{stored}" if request.locates else f"rise_{stored}"]
    return Recipe(engine, values.data, how, number, leeway)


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


def recipe_for(name: str, values: Values, skips: bool, locate: bool, terms: int) -> Recipe:
    if locate and not AGGREGATES[name].has_a_place:
        raise InputError(f"a {name} has no place to locate")
    return AGGREGATES[name].prepare(Request(values, skips, locate, terms))
