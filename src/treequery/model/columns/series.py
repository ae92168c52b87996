"""Turn columns and answers into Polars Series."""

from typing import TYPE_CHECKING, Any

import numpy as np

from treequery.errors import InputError
from treequery.inputs.cells import (
    cells,
    gaps,
)
from treequery.inputs.packed_text import Text
from treequery.model.ids import Ids, TextIds

if TYPE_CHECKING:
    import polars as pl


def to_series(name: str, values: Any) -> "pl.Series":
    """A Polars Series of any kind of column, or of a masked array. Gaps become nulls."""
    import polars as pl

    if isinstance(values, pl.Series):
        return values.alias(name)
    if isinstance(values, Text):
        pieces: pl.Series = pl.Series([values.joined()]).str.split("\0")[0]
        return pieces.head(len(values)).replace("", None).alias(name)
    data, missing = source = cells(values)
    if data.dtype.kind in "mM" and np.datetime_data(data.dtype)[0] in ("h", "m", "s"):
        data = data.astype(f"{data.dtype.kind}8[ms]")  # the coarsest time that Polars has
    if data.dtype != object:
        series = pl.Series(name, data)
        return series if missing is None else series.scatter(np.flatnonzero(missing), None)
    try:
        series = pl.Series(name, np.where(gaps(source), None, data).tolist())  # type: ignore[call-overload]
    except (TypeError, ValueError, OverflowError, pl.exceptions.PolarsError):
        series = pl.Series(dtype=pl.Object)
    if series.dtype == pl.Object:
        raise InputError(f"the column {name!r} cannot be written: give its cells one plain type")
    return series


def id_series(ids: Ids) -> "pl.Series":
    return to_series("", ids.text if isinstance(ids, TextIds) else ids.values)
