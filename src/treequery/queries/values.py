"""Bring users' values and lengths into position order, as int64 or float64."""

import copy
from collections.abc import Sequence
from typing import Any

import numpy as np

from treequery.errors import InputError, RangeError
from treequery.inputs.cells import INT64, Cells, floats
from treequery.kernels.gather import take
from treequery.model.forest import Forest
from treequery.model.matching import numbers_by_row
from treequery.model.model import Model
from treequery.runtime.lazy import Rebuilds, kept, lazy
from treequery.runtime.types import Array

LARGEST_FLOAT_SUM = 1.79e308  # a little under the largest float, to leave room for rounding


class Values(Rebuilds):
    """A copy of some numbers by position: int64, or float64 with NaN in the gaps.

    The places that no route uses (position 0 and, on edges, the roots) repeat a real value.
    """

    marks: Array | None = None  # after updates that left cells of several kinds: see `Store`

    def __init__(self, forest: Forest, source: Cells, on_edges: bool, what: str) -> None:
        self.forest, self.on_edges, self.what = forest, on_edges, what
        self.given_as_integers = source.data.dtype.kind == "i"
        rows = forest.edge_row if on_edges else forest.row
        if not len(source.data):  # no edges at all
            source = Cells(np.zeros(1, source.data.dtype))
        data = self._pad(take(source.data, rows))
        if source.missing is not None and (missing := self._pad(source.missing[rows])).any():
            data = floats(Cells(data, missing), f"{what} with gaps")
        self.data = data

    def replaced(self, data: Array, given_as_integers: bool, marks: Array | None) -> "Values":
        """Other numbers in the same places. It takes over the arrays."""
        other = copy.copy(self)
        other.data, other.given_as_integers, other.marks = self._pad(data), given_as_integers, marks
        return other

    @lazy
    def unused(self) -> Array:
        return np.concatenate([[0], self.forest.roots]) if self.on_edges else np.zeros(1, int)

    def _pad(self, data: Array) -> Array:
        real = int(np.argmax(self.forest.depth > 0)) if self.on_edges else 1
        data[self.unused] = data[real] if real else 0
        return data

    @property
    def is_float(self) -> bool:
        return self.data.dtype.kind == "f"

    @lazy
    def bounds(self) -> tuple[Any, Any]:
        """The least and the largest value; NaN only if all are missing."""
        return np.fmin.reduce(self.data).item(), np.fmax.reduce(self.data).item()

    @lazy
    def has_gaps(self) -> bool:
        return self.is_float and bool(np.isnan(self.data.min()))

    def describe(self, mask: Array) -> str:
        """The first place, in row order, where `mask` holds."""
        mask[self.unused] = False
        places = np.flatnonzero(mask)
        forest = self.forest
        x = int(places[np.argmin((forest.edge_row if self.on_edges else forest.row)[places])])
        return forest.describe_edge(x) if self.on_edges else f"node {forest.id_at(x)!r}"

    def require_finite(self, purpose: str) -> None:
        if self.is_float and np.isinf(self.bounds).any():
            place = self.describe(np.isinf(self.data))
            raise InputError(f"{purpose} needs finite {self.what}, and that of {place} is infinite")

    def largest_sum(self, terms: int, enough: float) -> Any:
        """A bound on the size of a sum of so many values, made tighter if it is over `enough`."""
        bound = max(map(abs, self.bounds)) * terms
        if not bound > enough:
            return bound
        data = self.data.copy()
        data[self.unused] = 0
        if self.is_float:
            with np.errstate(over="ignore"):
                return min(bound, max(data[data > 0].sum(), -data[data < 0].sum()).item())
        high, low = data >> 32, data & 0xFFFFFFFF  # halves, whose sums cannot overflow
        totals = [
            (int(high[side].sum()) << 32) + int(low[side].sum()) for side in (data > 0, data < 0)
        ]
        return min(bound, max(totals[0], -totals[1] - 1))

    def require_summable(self, terms: int, limit: int = INT64.max) -> None:
        self.require_finite("a sum")
        if self.is_float and self.largest_sum(terms, LARGEST_FLOAT_SUM) > LARGEST_FLOAT_SUM:
            raise RangeError(
                f"a sum of these {self.what} could overflow a float (one is"
                f" {max(self.bounds, key=abs)}); give them in a larger unit"
            )
        if not self.is_float and self.largest_sum(terms, limit) > limit:
            raise RangeError(
                f"a sum of these {self.what} could overflow int64 (one is"
                f" {max(self.bounds, key=abs)}); give them as floats"
            )


class Settled(Rebuilds):
    """Columns of values that never change, with the indexes and the queries made of them so far."""

    def __init__(self, columns: Sequence[Values], skip_missing: bool = False) -> None:
        self.columns, self.skip_missing = columns, skip_missing
        self.forest, self.on_edges = columns[0].forest, columns[0].on_edges

    def settled(self) -> "Settled":
        return self

    def update_if_small(self, nodes: object, values: object) -> bool:
        """Never: `queries.updates` makes another object, which can."""
        return False


def values_of(model: Model, given: object, on_edges: bool, what: str = "values") -> Values:
    """A copy of per-node or per-edge values that are given in any form."""
    return Values(model.forest, numbers_by_row(model, given, on_edges, what), on_edges, what)


@kept
def lengths_of(model: Model) -> Values:
    lengths = model.lengths or Cells(np.ones(model.forest.rows, np.int64))
    return Values(model.forest, lengths, True, "lengths")
