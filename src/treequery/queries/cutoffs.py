"""Turn the radii that users give into the largest distances that lie inside them."""

import decimal
import numbers
import struct
import sys
from typing import Any

import numpy as np

from treequery.errors import InputError
from treequery.inputs.cells import cells, first_true, is_bool, is_missing
from treequery.model.matching import for_each_node
from treequery.model.model import Model
from treequery.queries.coverage import Coverage, coverage_of
from treequery.runtime.types import Array

TOLERANCE = 1e-9  # a float distance this close to a radius, relatively, is within it
_WIDEST = sys.float_info.max / 2  # of a float limit
_FLOAT, _INTEGER = struct.Struct("d"), struct.Struct("q")
_PLAIN_NUMBERS = (int, float, np.float64)


def _is_radius(item: object) -> bool:
    is_number = isinstance(item, numbers.Real | decimal.Decimal) and not is_bool(item)
    return is_number and not is_missing(item) and bool(item >= 0)  # type: ignore[operator]


def _checked(radius: Any, what: str) -> Array:
    """As int64, float64 or, where neither may hold them exactly, objects."""
    source = cells(radius)
    data, kind = source.data, source.data.dtype.kind
    if kind in "if" or (kind == "u" and data.itemsize < 8):
        data = data.astype(np.float64 if kind == "f" else np.int64, copy=False)
        wrong = ~(data >= 0)
    elif kind in "uO":
        data = data.astype(object)
        wrong = ~np.fromiter(map(_is_radius, data.flat), bool, data.size).reshape(data.shape)
    else:
        wrong = np.ones(data.shape, bool)
    if (at := first_true(wrong if source.missing is None else wrong | source.missing)) is not None:
        place = (at, f"item {at}") if data.ndim else ()
        raise InputError(f"{what} must be a number of at least 0, not {source.item(at)!r}", *place)
    return data


def limits(coverage: Coverage, radius: Any, what: str) -> Array:
    """In the shape of `radius`, as int64 or float64 like the lengths, and below `coverage.far`."""
    given = _checked(radius, what)
    if coverage.number == "float64":
        return np.asarray(np.asarray(np.minimum(given, _WIDEST), np.float64) * (1 + TOLERANCE))
    whole = np.asarray(np.minimum(given, coverage.far), np.int64)
    return np.asarray(np.minimum(whole, coverage.far - 1))


def limit_bits(coverage: Coverage, radius: Any) -> int | None:
    """`limits` for one plain number, as an int64's bits, with no array made. Else None."""
    if type(radius) not in _PLAIN_NUMBERS or not 0 <= radius < coverage.far or radius > _WIDEST:
        return None
    if coverage.number == "int64":
        return int(radius)
    bits: int = _INTEGER.unpack(_FLOAT.pack(radius * (1 + TOLERANCE)))[0]
    return bits


def nodes_and_limits(model: Model, u: Any, radius: Any) -> tuple[Array, Array]:
    """The positions of `u`, where None means every node, and the limits of their radii."""
    forest = model.forest
    nodes = forest.position[1:] if u is None else forest.locate(u)
    if nodes.ndim == 1:
        radius = for_each_node(forest, u, nodes, radius, "the radii")
    return nodes, limits(coverage_of(model), radius, "radius")
