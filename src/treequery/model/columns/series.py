"""Turn columns and answers into Polars Series, with every cell as it was or else a refusal."""

import datetime
from typing import TYPE_CHECKING, Any

import numpy as np

from treequery.errors import InputError
from treequery.inputs.cells import Cells, cells, gaps, unboxed
from treequery.inputs.libraries import library_of
from treequery.inputs.packed_text import Text
from treequery.limits import require_polars
from treequery.model.ids import Ids, TextIds
from treequery.runtime.types import Array

if TYPE_CHECKING:
    import polars as pl

_POLARS_TIMES = ("M8[D]", "M8[ms]", "M8[us]", "M8[ns]", "m8[ms]", "m8[us]", "m8[ns]")
_FEW = 1000  # cells, which go through a list in less time than Polars takes to import numpy.ma


def to_series(name: str, values: Any) -> "pl.Series":
    """A Polars Series of any kind of column, or of a masked array. Gaps become nulls."""
    import polars as pl

    require_polars()
    if isinstance(values, Text):
        pieces: pl.Series = pl.Series([values.joined()]).str.split("\0")[0]
        return pieces.head(len(values)).replace("", None).alias(name)
    try:
        series = values if isinstance(values, pl.Series) else _from_cells(unboxed(cells(values)))
    except (TypeError, ValueError, OverflowError, pl.exceptions.PolarsError):
        series = None
    if series is None or series.dtype == pl.Object:
        raise InputError(
            f"the column {name!r} cannot be written as it is: give its cells one plain type, such"
            " as numbers, text, or times in one named zone"
        )
    return series.alias(name)


def id_series(ids: Ids) -> "pl.Series":
    return to_series("", ids.text if isinstance(ids, TextIds) else ids.values)


def _from_cells(source: Cells) -> "pl.Series | None":
    import polars as pl

    data: Array | None
    data, missing = source
    if data.dtype == object:
        return _from_objects(np.where(gaps(source), None, data).tolist())  # type: ignore[call-overload]
    kinds = {"bool": pl.Boolean, "int32": pl.Int32, "int64": pl.Int64, "float64": pl.Float64}
    if data.ndim == 1 and len(data) <= _FEW and data.dtype.name in kinds:
        items = data if missing is None else np.where(missing, None, data)  # type: ignore[call-overload]
        return pl.Series(items.tolist(), dtype=kinds[data.dtype.name])
    if not data.dtype.isnative:
        data = data.astype(data.dtype.newbyteorder("="))
    if data.dtype.kind in "mM" and (data := _in_a_unit_of_polars(data)) is None:
        return None
    series = pl.Series(data)
    return series if missing is None else series.scatter(np.flatnonzero(missing), None)


def _in_a_unit_of_polars(times: Array) -> Array | None:
    """The times in the coarsest unit of Polars that holds them all exactly."""
    if times.dtype in _POLARS_TIMES:
        return times
    for unit in _POLARS_TIMES:
        if np.dtype(unit).kind == times.dtype.kind and np.can_cast(times.dtype, unit):
            converted = times.astype(unit)
            overflowed = not np.array_equal(converted.astype(times.dtype), times, equal_nan=True)
            return None if overflowed else converted
    return None


def _from_objects(items: list[Any]) -> "pl.Series | None":
    """Polars rounds, and drops time zones, in silence, so what it makes is read back."""
    import polars as pl

    kinds = set(map(type, items)) - {type(None)}
    if kinds <= {str} or kinds == {bool}:
        return pl.Series(items)
    if kinds == {int}:  # some are past int64
        return pl.Series(items, dtype=pl.Int128)
    items = list(map(_plain, items))
    series = pl.Series(items)
    read_back = series.to_list()
    kept = read_back == items and list(map(_offset, read_back)) == list(map(_offset, items))
    return series if kept else None


def _plain(item: Any) -> Any:
    """A cell in the type in which Polars would give it back."""
    if isinstance(item, np.ndarray | np.number | np.bool_):
        return item.tolist()
    return list(item) if isinstance(item, tuple) else item


def _offset(item: object) -> datetime.timedelta | None:
    return item.utcoffset() if isinstance(item, datetime.datetime) else None


def in_one_piece(value: Any) -> Any:
    """Ready for a pickle. To pickle several chunks, Polars needs threads, which a fork lacks."""
    return value.rechunk() if library_of(value) == "polars" else value


def detached(series: "pl.Series") -> "pl.Series":
    """A copy that shares no memory. A clone shares all of it, and `gather` that of strings."""
    import polars as pl

    require_polars()
    return pl.DataFrame.deserialize(series.rechunk().to_frame().serialize()).to_series()
