"""Turn any array-like into a NumPy array and a mask of its gaps, without rounding or retyping."""

import decimal
import numbers
from collections.abc import Iterable, Mapping, Sequence, Set
from typing import Any, NamedTuple

import numpy as np

from treequery.errors import InputError, RangeError
from treequery.inputs import libraries
from treequery.inputs.libraries import as_objects, library_of, mask_or_none
from treequery.kernels import unboxing
from treequery.kernels.unboxing import Unboxed
from treequery.runtime.objects import addresses
from treequery.runtime.types import Array

EXACT_IN_FLOAT = 2**53
INT64 = np.iinfo(np.int64)
_FEW = 100
_PLAIN_TYPES = {str, int, float, bool, type(None)}


class Cells(NamedTuple):
    data: Array
    missing: Array | None = None  # besides NaN; `data` holds anything in those places

    def item(self, index: int) -> Any:
        """One cell of the flattened array, for a message."""
        if self.missing is not None and self.missing.flat[index]:
            return None
        value = self.data.flat[index]
        return value.item() if isinstance(value, np.generic) else value


def is_missing(value: object) -> bool:
    if isinstance(value, float | np.floating | decimal.Decimal):
        return bool(value != value)
    return value is None or value is np.ma.masked or type(value).__name__ in ("NAType", "NaTType")


def is_bool(value: object) -> bool:
    return isinstance(value, bool | np.bool_)


def is_mapping(value: object) -> bool:
    """The nodes of a networkx graph are a mapping and a set, and stand for their keys."""
    return isinstance(value, Mapping) and not isinstance(value, Set)


def _require_order(value: object) -> None:
    """Refuse what would be read in an order, or as items, that the user did not mean."""
    if isinstance(value, set | frozenset):
        raise InputError("a set has no order, and order matters here: give a list or an array")
    if is_mapping(value):
        raise InputError("expected an array, not a mapping: give a list of its keys or its values")


def _from_python(value: Any) -> Cells:
    if isinstance(value, Iterable) and not isinstance(value, Sequence):
        _require_order(value)
        value = value if hasattr(value, "__array__") else list(value)
    if isinstance(value, list | tuple) and value and isinstance(value[0], str | None):
        return Cells(as_objects(value))
    if isinstance(value, list | tuple) and len(value) > _FEW and type(value[0]) is int:
        numbers = unboxed(Cells(as_objects(value)))  # twice as fast as NumPy, which tries each type
        if numbers.data.dtype == np.int64:
            return numbers
    try:
        data = np.asarray(value)
    except ValueError:
        raise InputError("expected an array, but its rows differ in length") from None
    # NumPy would turn [1, "a"] into text, and round [2**60 + 1, 0.5].
    if data.dtype.kind == "U" or (data.dtype.kind == "f" and (abs(data) >= EXACT_IN_FLOAT).any()):
        data = np.array(value, object)
    return Cells(data)


def _from_frame(columns: Iterable[Any]) -> Cells:
    """A frame, as the rows of a two-dimensional array."""
    parts: list[Array] = [np.ma.array(part.data, mask=gaps(part)) for part in map(cells, columns)]
    if len({part.dtype for part in parts}) > 1:
        parts = [part.astype(object) for part in parts]
    return cells(np.ma.stack(parts, axis=1))


def in_any_order(members: Any) -> Any:
    """Let a set pass `cells`, for an argument whose order does not matter."""
    return list(members) if isinstance(members, set | frozenset | Mapping) else members


def cells(value: Any) -> Cells:
    """Any scalar or array-like, in its own shape. The result may share memory with it."""
    if type(value) is np.ndarray:
        return Cells(value)
    if isinstance(value, Cells):
        return value
    if isinstance(value, np.ndarray):
        return Cells(np.asarray(value), mask_or_none(np.asarray(np.ma.getmask(value))))
    library = library_of(value) if hasattr(value, "__len__") else ""
    if library == "pyarrow":
        value, library = libraries.arrow_as_polars(value), "polars"
    is_frame = not hasattr(value, "dtype")
    if library == "polars":
        return _from_frame(value) if is_frame else Cells(*libraries.from_polars(value))
    if library == "pandas" and is_frame:
        return _from_frame(series for _, series in value.items())
    return Cells(*libraries.from_pandas(value)) if library else _from_python(value)


def unboxed(source: Cells) -> Cells:
    """Python ints and floats as int64 or float64, if that is exact; else the cells themselves."""
    data = source.data
    if data.dtype != object or not data.size or isinstance(data.flat[0], str):
        return source
    out = Unboxed(np.empty(data.size, np.uint8), np.zeros(data.size, np.int64), np.zeros(data.size))
    seen = unboxing.unbox(addresses(data.reshape(-1)), None, int, float, out)  # type: ignore[arg-type]
    if not seen & (unboxing.INTEGER | unboxing.FLOAT):
        return source
    if seen & unboxing.FLOAT and not exact_in_float(out.integers):
        return source
    numbers = out.integers
    if seen & unboxing.FLOAT:
        numbers = np.where(out.kinds == unboxing.FLOAT, out.floats, out.integers)
    empty = (out.kinds == unboxing.GAP).reshape(data.shape)
    if source.missing is not None:
        empty = empty | source.missing
    return Cells(numbers.reshape(data.shape), mask_or_none(np.asarray(empty)))


def column(value: Any, what: str, count: int | None = None) -> Cells:
    """`cells`, for an argument that must have one dimension."""
    result = cells(value)
    if result.data.ndim != 1:
        raise InputError(f"{what} must have one dimension, not the shape {result.data.shape}")
    if count is not None and len(result.data) != count:
        raise InputError(f"expected {count:,} {what}, not {len(result.data):,}")
    return result


def _whole(value: Any) -> int | None:
    if isinstance(value, float | np.floating):
        exact = abs(float(value)) < 2.0 ** (np.finfo(type(value)).nmant + 1)
        return int(value) if exact and value == int(value) else None
    if isinstance(value, decimal.Decimal) and value.is_finite() and value == int(value):
        value = int(value)
    if isinstance(value, numbers.Integral) and not is_bool(value):
        return int(value) if INT64.min <= int(value) <= INT64.max else None
    return None


def integers(source: Cells) -> Cells:
    """The cells as integers. Any that is not surely one, or does not fit int64, is missing."""
    source = unboxed(source)
    data, kind = source.data, source.data.dtype.kind
    if kind == "i" or (kind == "u" and data.itemsize < 8):
        return source
    if kind == "u":
        bad = data > INT64.max
    elif kind == "f":
        limit = min(2 ** (np.finfo(data.dtype).nmant + 1), INT64.max)
        bad = ~((abs(data) < limit) & (np.floor(data) == data))
    else:
        found = [_whole(value) if kind == "O" else None for value in data.flat]
        data = np.array(found, object).reshape(data.shape)
        bad = np.equal(data, None)  # type: ignore[call-overload]
    bad = np.asarray(bad if source.missing is None else bad | source.missing)
    return Cells(np.where(bad, 0, data).astype(np.int64), mask_or_none(bad))


def gaps(source: Cells) -> Array:
    """Where cells are missing, in any of the ways that they can be."""
    data = source.data
    if data.dtype != object:
        mask = np.isnan(data) if data.dtype.kind in "fmM" else np.zeros(data.shape, bool)
    elif set(map(type, data.flat)) <= _PLAIN_TYPES:
        mask = np.equal(data, None) | (data != data)  # type: ignore[call-overload]
    else:
        mask = np.fromiter(map(is_missing, data.flat), bool, data.size).reshape(data.shape)
    return mask if source.missing is None else mask | source.missing


def first_true(mask: Array | None) -> int | None:
    return int(np.argmax(mask)) if mask is not None and mask.any() else None


def numeric(source: Cells, what: str) -> Cells:
    """One-dimensional cells as int64 or float64. The result may share memory with them."""
    source = unboxed(source)
    data, kind = source.data, source.data.dtype.kind
    if kind in "bi" or kind == "f":
        return Cells(
            data.astype(np.float64 if kind == "f" else np.int64, copy=False), source.missing
        )
    if kind not in "uO" and len(data):
        raise InputError(f"{what} must be numbers, not {source.item(0)!r}", 0)
    missing = gaps(source)
    data = np.where(missing, 0, data) if len(data) else np.zeros(0, np.int64)
    if kind == "O":
        kinds = set(map(type, data))
        known = numbers.Real | decimal.Decimal | np.bool_
        if strange := {other for other in kinds if not issubclass(other, known)}:
            at = next(at for at, value in enumerate(data) if type(value) in strange)
            raise InputError(f"{what} must be numbers, not {data[at]!r}", at)
        if not all(issubclass(other, numbers.Integral | np.bool_) for other in kinds):
            whole = [value for value in data if isinstance(value, numbers.Integral)]
            require_exact_in_float(np.array(whole, object), what)
            return Cells(data.astype(np.float64), mask_or_none(missing))
    if (row := first_true((data > INT64.max) | (data < INT64.min))) is not None:
        raise RangeError(f"{what} must fit int64, and {data[row]} does not", row)
    return Cells(data.astype(np.int64), mask_or_none(missing))


def exact_in_float(whole: Array) -> bool:
    return not whole.size or (whole.min() >= -EXACT_IN_FLOAT and whole.max() <= EXACT_IN_FLOAT)


def require_exact_in_float(whole: Array, what: str) -> None:
    if not exact_in_float(whole):
        example = max(int(whole.min()), int(whole.max()), key=abs)
        raise RangeError(
            f"{what} would have to be floats here, which would round {example} (above 2^53)"
        )


def floats(source: Cells, what: str) -> Array:
    """Numeric cells as float64, with NaN in the gaps."""
    data, missing = source
    if data.dtype.kind == "i":
        require_exact_in_float(data if missing is None else data[~missing], what)
    data = data.astype(np.float64, copy=False)
    return data if missing is None else np.where(missing, np.nan, data)


def step_counts(value: Any, what: str) -> Array:
    """A count of edges, of any shape, as int64. One past int64 is as good as its largest value."""
    source = cells(value)
    data, bad = integers(source)

    def refusal(problem: str, index: int) -> InputError:
        return InputError(f"{what} must {problem}", index if data.ndim else None)

    for index in () if bad is None else np.flatnonzero(bad).tolist():
        item = source.item(index)
        if not isinstance(item, int | float) or is_bool(item) or not 2**24 <= item < np.inf:
            raise refusal(f"be a whole number, not {item!r}", index)
        data.flat[index] = INT64.max if item > INT64.max else int(item)
    if data.size and data.min() < 0:
        raise refusal(f"not be negative, but one is {data.min()}", int(data.argmin()))
    return data.astype(np.int64, copy=False)
