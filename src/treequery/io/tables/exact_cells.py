"""Keep a column in Parquet so that the same cells come back, or refuse to."""

import datetime
from typing import Any

import numpy as np
import polars as pl

from treequery.errors import InputError
from treequery.inputs.cells import Cells, gaps
from treequery.model.columns import to_series

_UNFIT = (TypeError, ValueError, OverflowError, pl.exceptions.PolarsError)


def restored(series: pl.Series, numpy_type: str) -> Cells:
    """The cells of a Series in the NumPy type that they were saved from."""
    marks_own_gaps = np.dtype(numpy_type).kind in "mM"  # as NaT
    missing = series.is_null().to_numpy() if series.null_count() and not marks_own_gaps else None
    if numpy_type == "object":
        return Cells(np.fromiter(series.to_list(), object, len(series)), missing)
    return Cells(series.to_numpy().astype(numpy_type), missing)


def _is_same(first: Any, second: Any) -> bool:
    """One instant in two zones is two cells, and True is not 1."""
    if isinstance(first, datetime.datetime | datetime.time):
        return bool(first == second and first.utcoffset() == second.utcoffset())
    return bool(first == second) and isinstance(first, bool | np.bool_) == isinstance(second, bool)


def _comes_back(source: Cells, series: pl.Series) -> bool:
    filled = ~gaps(source)
    before, after = source.data[filled], restored(series, str(source.data.dtype)).data[filled]
    if before.dtype == object:
        return all(map(_is_same, before, after))
    return np.array_equal(before, after, equal_nan=before.dtype.kind != "S")


def storable(name: str, stored: Any) -> tuple[pl.Series, str | None]:
    """The column as a Series; and its NumPy type, if the Series alone would not give that back."""
    try:
        series = to_series(name, stored)
        if series.dtype != pl.Object:
            if not isinstance(stored, Cells) or series.dtype == pl.String:
                return series, None
            if stored.data.dtype.kind in "biuf" and stored.data.itemsize <= 8:
                return series, None
            if _comes_back(stored, series):
                return series, str(stored.data.dtype)
    except _UNFIT:
        pass
    raise InputError(
        f"the column {name!r} cannot be saved, since Parquet would not give the same cells back:"
        " give them one plain type, such as text"
    )
