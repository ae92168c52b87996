"""Lengths that are fit for questions about sites: all present, and none negative."""

import math
from typing import Any

import numpy as np

from treequery.errors import InputError
from treequery.kernels import nearest
from treequery.model.forest import Forest
from treequery.model.model import Model
from treequery.queries.values import Values, lengths_of
from treequery.runtime.arrays import empty
from treequery.runtime.lazy import Rebuilds, kept
from treequery.runtime.types import Array


def _checked(lengths: Values) -> Array:
    """The lengths, in the narrowest type in which three routes can be added."""
    if lengths.has_gaps:
        raise InputError(
            f"this needs every length, and {lengths.describe(np.isnan(lengths.data))} has none:"
            " fill it in, as by with_lengths(fill_missing=0) (--fill-length on the command line)"
        )
    if lengths.bounds[0] < 0:
        raise InputError(
            f"{lengths.describe(lengths.data < 0)} has a negative length, which this cannot use:"
            " mend it, as by with_lengths(clip_negative=True) (--clip-negative on the command line)"
        )
    terms = 2 * lengths.forest.height + 1
    lengths.require_summable(terms, limit=2**61 - 1)
    longest = lengths.largest_sum(terms, 2**29 - 1)
    if lengths.is_float and math.isinf(4 * longest):
        raise InputError(f"lengths up to {lengths.bounds[1]} could overflow a float when added")
    return lengths.data.astype(
        np.int32 if longest < 2**29 and not lengths.is_float else lengths.data.dtype
    )


def _ones(count: int) -> Array:
    ones = empty(count, np.int32)
    ones.fill(1)
    return ones


def _far(dtype: np.dtype[Any]) -> float:
    """A distance that no route reaches."""
    return math.inf if dtype.kind == "f" else 2 ** (8 * dtype.itemsize - 3)


class Coverage(Rebuilds):
    """A forest with lengths that are checked for coverage. None means that every edge is 1."""

    def __init__(self, forest: Forest, lengths: Values | None) -> None:
        self.forest, self.is_unit = forest, lengths is None
        self.lengths = _ones(len(forest.parent)) if lengths is None else _checked(lengths)
        self.far = _far(self.lengths.dtype)
        self.lengths[0] = self.lengths[forest.roots] = self.far
        self.number = "float64" if self.lengths.dtype.kind == "f" else "int64"

    def mask(self, positions: Array | None) -> Array:
        """By position, whether it is one of these; None means all."""
        mask = np.zeros(len(self.lengths), bool)
        if positions is None:
            mask[1:] = True
        else:
            mask[positions] = True
        return mask

    def nearest(self, sites: Array, also_above: bool = True) -> nearest.Nearest:
        found = nearest.seeded(sites, self.lengths, self.far)
        nearest.from_below(self.forest.parent, self.lengths, found)
        if also_above:
            nearest.from_above(self.forest.parent, self.lengths, found)
        return found

    def explain_unserved(self, sites: Array, targets: Array | None) -> str:
        """Why these sites have no covering radius, or no worst target."""
        if targets is not None and not len(targets):
            return "there is no target to locate"
        root = self.forest.root
        unserved = self.mask(targets) & ~np.isin(root, root[sites])
        return f"the target {self.forest.id_at(int(unserved.argmax()))!r} is in a tree with no site"


@kept
def coverage_of(model: Model) -> Coverage:
    return Coverage(model.forest, None if model.lengths is None else lengths_of(model))
