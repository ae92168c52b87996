"""The forms in which a column's cells are kept: `Cells`, `Text` or a Polars Series."""

from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from treequery.inputs.cells import Cells, cells, exact_in_float, floats, gaps
from treequery.inputs.libraries import as_objects, is_polars_text, mask_or_none
from treequery.inputs.packed_text import Text
from treequery.model.columns.series import detached, to_series
from treequery.runtime.types import Array, Bools

if TYPE_CHECKING:
    import polars as pl

Stored: TypeAlias = "Cells | Text | pl.Series"


def size_of(stored: Stored) -> int:
    return len(stored.data if isinstance(stored, Cells) else stored)


def numbers_in(values: Any, name: str) -> Cells:
    """The cells for use as numbers. Text is read as numbers, or is an error."""
    if isinstance(values, Cells) and values.data.dtype.kind in "OUT":
        present = values.data[~gaps(values)]
        if len(present) and all(isinstance(value, str) for value in present):
            values = to_series(name, values)
    if isinstance(values, Text) or is_polars_text(values):
        from treequery.inputs import number_text

        values = number_text.parse(to_series(name, values))
    return cells(values)


def as_array(stored: Stored) -> Array:
    """The cells as users see them: a gap is NaN among numbers, NaT among times, else None."""
    if isinstance(stored, Text):
        stored = Cells(stored.to_objects(), stored.sizes() == 0)
    elif not isinstance(stored, Cells) and _has_no_numpy_type(stored.dtype):
        return as_objects(stored.to_list())
    data, missing = cells(stored)
    kind = data.dtype.kind
    if missing is None:
        return data.astype(object) if kind in "UT" else data
    if kind == "f" or (kind in "iu" and exact_in_float(data[~missing])):
        return floats(Cells(data, missing), "a column")
    filled = data.copy() if kind in "mM" else data.astype(object)
    filled[missing] = None
    return filled


def _has_no_numpy_type(dtype: "pl.DataType") -> bool:
    return dtype.is_nested() or getattr(dtype, "time_zone", None) is not None


def sources(rows: Array, count: int) -> Array:
    """For each of so many rows, the index of the value that is for it, or -1."""
    source = np.full(count, -1)
    source[rows] = np.arange(len(rows))
    return source


def take_cells(stored: Stored, rows: Array, empty: Bools | None = None) -> Stored:
    """The cells of some rows, sharing no memory with the rest. Where `empty`, a row is not read."""
    if empty is not None and not empty.any():
        empty = None
    if isinstance(stored, Cells):
        return take_from_array(stored, rows, empty)
    if isinstance(stored, Text):
        return stored.take(rows) if empty is None else stored.take(rows[~empty]).spaced(empty)
    return _take_from_series(stored, rows, empty)


def take_from_array(source: Cells, rows: Array, empty: Bools | None = None) -> Cells:
    if not len(source.data):
        return Cells(np.zeros(len(rows), source.data.dtype), empty)
    data = source.data.take(rows, mode="clip")
    missing = None if source.missing is None else source.missing.take(rows, mode="clip")
    if empty is not None:
        missing = empty.copy() if missing is None else missing | empty
    return Cells(data, None if missing is None else mask_or_none(missing))


def _take_from_series(series: "pl.Series", rows: Array, empty: Bools | None) -> "pl.Series":
    import polars as pl

    taken = series.gather(to_series("", Cells(rows.astype(np.uint32), empty)))
    holds_strings = taken.dtype in (pl.String, pl.Binary) or taken.dtype.is_nested()
    return detached(taken) if holds_strings else taken
