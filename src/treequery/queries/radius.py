"""Turn the radii that users give into the largest distances that lie inside them."""

import sys
from typing import Any

import numpy as np

from treequery.errors import InputError, RangeError
from treequery.inputs.cells import Cells, cells, first_true, gaps, is_bool, numeric
from treequery.queries.coverage import Coverage
from treequery.runtime.types import Array

TOLERANCE = 1e-9  # a float distance this close to a radius, relatively, is within it


def _numbers(radius: Any, what: str) -> Array:
    source = cells(radius)
    data, flat = source.data, Cells(source.data.reshape(-1))
    wrong = gaps(source).reshape(-1) | (data.dtype.kind not in "iufO")
    if not wrong.any():
        if data.dtype == object:
            wrong = np.fromiter(map(is_bool, flat.data), bool, data.size)
        try:
            flat = numeric(flat, what)
        except RangeError:  # integers past any distance
            flat = Cells(flat.data.astype(np.float64))
        wrong |= flat.data < 0
    if (at := first_true(wrong)) is not None:
        place = (at, f"item {at}") if data.ndim else ()
        raise InputError(f"{what} must be a number of at least 0, not {source.item(at)!r}", *place)
    return flat.data.reshape(data.shape)


def limits(coverage: Coverage, radius: Any, what: str) -> Array:
    """In the shape of `radius`, as int64 or float64 like the lengths, and below `coverage.far`."""
    given = _numbers(radius, what)
    if coverage.number == "float64":
        widest = sys.float_info.max / 2
        return np.asarray(np.minimum(given, widest) * (1 + TOLERANCE))
    whole = np.minimum(given, coverage.far).astype(np.int64)
    return np.asarray(np.minimum(whole, coverage.far - 1))
