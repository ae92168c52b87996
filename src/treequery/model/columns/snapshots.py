"""Keep a user's column where later changes to their object cannot reach it.

Only a plain copy is made at once. Work on each cell waits until the column is asked for.
"""

import functools
import importlib
from typing import Any

import numpy as np

from treequery.errors import InputError
from treequery.inputs.cells import Cells, column, gaps, unboxed
from treequery.inputs.libraries import arrow_as_polars, as_objects, library_of, mask_or_none
from treequery.model.columns.series import detached, to_series
from treequery.model.columns.stored import Stored


def snapshot(values: Any, name: str, rows: int) -> Any:
    """What to store in a `Column` for an array-like that must have so many rows."""
    what, library = f"cells in the column {name!r}", library_of(values)
    if isinstance(values, list | tuple) and not isinstance(values, Cells):
        values = as_objects(values)
    elif library and not hasattr(values, "columns") and hasattr(values, "__len__"):
        if len(values) != rows:
            raise InputError(f"expected {rows:,} {what}, not {len(values):,}")
        if library == "pyarrow":
            return _of_arrow(values)
        if library == "polars":
            return _of_polars(values, name)
        if _is_slow_to_convert(values.dtype):
            return _of_extension(getattr(values, "array", values))
    data, missing = column(values, what, rows)
    own = Cells(data.copy(), None if missing is None else missing.copy())
    return functools.partial(_from_objects, own) if data.dtype == object else own


def _of_arrow(array: Any) -> Any:
    """An Arrow array may be a view of the user's buffer. Concatenating a chunk copies it."""
    arrow = importlib.import_module("pyarrow")
    chunks = getattr(array, "chunks", [array])
    own = arrow.chunked_array([arrow.concat_arrays([chunk]) for chunk in chunks], array.type)
    return functools.partial(_from_arrow, own)


def _of_polars(series: Any, name: str) -> Any:
    """A Series may be a view of a NumPy array, unless it holds text."""
    import polars as pl

    if series.dtype in (pl.String, pl.Categorical, pl.Enum):
        return series.clone()
    if series.dtype == pl.Object:
        return snapshot(series.to_list(), name, len(series))
    if series.dtype in (pl.Int64, pl.Float64) and not series.null_count():
        return pl.Series(name, series.to_numpy().copy())
    return detached(series)


def _of_extension(array: Any) -> Any:
    if hasattr(array.dtype, "pyarrow_dtype"):  # its `copy` would share the Arrow buffers
        return _of_arrow(array.__arrow_array__())
    return functools.partial(_from_extension, array.copy())


def _is_slow_to_convert(dtype: Any) -> bool:
    """Whether a pandas dtype has no plain NumPy array behind it: text and zoned times have none."""
    return not isinstance(dtype, np.dtype) and dtype.kind not in "iufb"


def _from_objects(source: Cells) -> Cells:
    """Python objects in an array of their own type, if they have one; else with their gaps."""
    if (numbers := unboxed(source)) is not source:
        return numbers
    empty = gaps(source)
    present = source.data[~empty]
    kinds = set(map(type, present))
    if len(kinds) == 1 and issubclass(kinds.pop(), bool | np.bool_ | np.number | np.datetime64):
        scalars = np.array(present.tolist())
        data = np.zeros(len(empty), scalars.dtype)
        data[~empty] = scalars
        return Cells(data, mask_or_none(empty))
    return Cells(source.data, mask_or_none(empty))


def _from_extension(array: Any) -> Stored:
    """A pandas extension array. Times in a named zone go to Polars, which keeps nanoseconds."""
    if zone := _zone_name(array.dtype):
        in_utc = to_series("", array.tz_convert(None).to_numpy())
        return in_utc.dt.replace_time_zone("UTC").dt.convert_time_zone(zone)
    source = column(array, "a column")
    return _from_objects(source) if source.data.dtype == object else source


def _zone_name(dtype: Any) -> str | None:
    zone = getattr(dtype, "tz", None)
    if str(zone) == "UTC":
        return "UTC"
    return getattr(zone, "key", None) or getattr(zone, "zone", None)  # of zoneinfo, or of pytz


def _from_arrow(array: Any) -> Stored:
    try:
        series: Stored = arrow_as_polars(array)
    except InputError:  # a type that Polars lacks
        return _from_objects(Cells(as_objects(array.to_pylist())))
    return series
