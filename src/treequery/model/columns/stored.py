"""The forms in which the cells of a column are kept: `Cells`, `Text` or a Polars Series."""

import contextlib
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from treequery.errors import RangeError
from treequery.inputs.cells import (
    Cells,
    cells,
    column,
    exact_in_float,
    floats,
    gaps,
    library_of,
    numeric,
)
from treequery.inputs.id_columns import is_polars_text
from treequery.inputs.packed_text import Text
from treequery.model.columns.series import to_series
from treequery.runtime.types import Array, Bools

if TYPE_CHECKING:
    import polars as pl


Stored: TypeAlias = "Cells | Text | pl.Series"


def snapshot(values: Any, name: str, rows: int) -> Any:
    """A column that later changes to the user's object cannot reach."""
    if library_of(values) == "pyarrow":
        import polars as pl

        values = pl.from_arrow(values)
    if library_of(values) == "polars" and not values.dtype.is_numeric() and len(values) == rows:
        return values.clone()
    data, missing = column(values, f"cells in the column {name!r}", rows)
    if library_of(values) == "polars":  # it may be a view of a NumPy array
        shared = values.null_count() == 0 and data.dtype != object
        return type(values)(name, data.copy()) if shared else values.clone()
    if data.dtype != object:
        return Cells(data.copy(), None if missing is None else missing.copy())
    source = Cells(data.copy(), gaps(Cells(data, missing)))
    if set(map(type, data)) - {type(None)} in ({int}, {float}, {int, float}):
        with contextlib.suppress(RangeError):
            return numeric(source, name)
    return source


def numbers_in(values: Any, name: str) -> Cells:
    if isinstance(values, Cells) and values.data.dtype.kind in "OUT":
        present = values.data[~gaps(values)]
        if len(present) and all(isinstance(value, str) for value in present):
            values = to_series(name, values)
    if isinstance(values, Text) or is_polars_text(values):
        from treequery.inputs import number_text

        values = number_text.parse(to_series(name, values))
    return cells(values)


def as_array(values: Any) -> Array:
    if isinstance(values, Text):
        values = Cells(values.to_objects(), values.sizes() == 0)
    data, missing = cells(values)
    if missing is None:
        return data.astype(object) if data.dtype.kind in "UT" else data
    if data.dtype.kind == "f" or (data.dtype.kind in "iu" and exact_in_float(data[~missing])):
        return floats(Cells(data, missing), "a column")
    return np.where(missing, None, data.astype(object))  # type: ignore[call-overload, no-any-return]


def size_of(stored: Stored) -> int:
    return len(stored.data if isinstance(stored, Cells) else stored)


def take_cells(stored: Stored, rows: Array, empty: Bools | None = None) -> Stored:
    """The cells of some rows, sharing no memory with the rest. Where `empty`, a row is not read."""
    if empty is not None and not empty.any():
        empty = None
    if isinstance(stored, Cells):
        return _take_from_array(stored, rows, empty)
    if isinstance(stored, Text):
        return stored.take(rows) if empty is None else stored.take(rows[~empty]).spaced(empty)
    return _take_from_series(stored, rows, empty)


def _take_from_array(source: Cells, rows: Array, empty: Bools | None) -> Cells:
    if not len(source.data):
        return Cells(np.zeros(len(rows), source.data.dtype), empty)
    data = source.data.take(rows, mode="clip")
    missing = None if source.missing is None else source.missing.take(rows, mode="clip")
    if empty is not None:
        missing = empty.copy() if missing is None else missing | empty
    return Cells(data, missing if missing is not None and missing.any() else None)


def _take_from_series(series: "pl.Series", rows: Array, empty: Bools | None) -> "pl.Series":
    import polars as pl

    wanted = Cells(rows.astype(np.uint32), empty)
    taken = series.gather(to_series("", wanted))
    if taken.dtype in (pl.String, pl.Binary) or taken.dtype.is_nested():
        # Gathered strings point into the buffers of all strings, until they are written out.
        return pl.DataFrame.deserialize(taken.to_frame().serialize()).to_series()
    return taken
