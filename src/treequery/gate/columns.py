"""The named columns that stay with a tree."""

import contextlib
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from treequery.errors import InputError, RangeError, UnknownColumnError
from treequery.gate.cells import (
    Cells,
    cells,
    column,
    exact_in_float,
    floats,
    gaps,
    library_of,
    numeric,
)
from treequery.gate.ids import Ids, TextIds
from treequery.gate.labels import is_polars_text
from treequery.gate.text import Text
from treequery.runtime.arrays import Array, frozen
from treequery.runtime.lazy import Rebuilds, lazy, once

if TYPE_CHECKING:
    import polars as pl


def matches(name: object, names: Iterable[Any]) -> list[Any]:
    """The names that equal this one; failing that, those that differ in case or outer spaces."""
    names, loose = list(names), str(name).strip().casefold()
    exact = [other for other in names if other == name]
    return exact or [other for other in names if str(other).strip().casefold() == loose]


def find_column(name: object, names: Iterable[Any]) -> Any:
    names = list(names)
    found = matches(name, names)
    if len(found) != 1:
        problem = "is more than one column" if found else "is no column"
        listed = ", ".join(f"{other!r:.60}" for other in names) or "none"
        raise UnknownColumnError(f"there {problem} {name!r}; the columns are: {listed}")
    return found[0]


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


class Columns(Rebuilds):
    """Each column is a Polars Series, `Cells`, or a function that makes `Text` on demand.

    `as_typed` has the cells of a text table as they were before they were read as numbers.
    """

    def __init__(
        self, columns: Mapping[str, Any] | None = None, as_typed: Mapping[str, Any] | None = None
    ) -> None:
        self._columns, self.as_typed = dict(columns or {}), dict(as_typed or {})

    @property
    def names(self) -> list[str]:
        return list(self._columns)

    def extended(self, name: str, values: Any) -> "Columns":
        return Columns(self._columns | {name: values}, self.as_typed)

    def source(self, name: object) -> Any:
        values = self._columns[find_column(name, self._columns)]
        return values() if callable(values) else values

    def numbers(self, name: object) -> Cells:
        """The column for use as values or lengths. Text is read as numbers, or is an error."""
        return numbers_in(self.source(name), str(name))

    @lazy
    def _arrays(self) -> dict[object, Array]:
        return {}

    def array(self, name: object) -> Array:
        """The column as users see it: gaps are NaN among numbers, and None among objects."""
        key = find_column(name, self._columns)
        return frozen(once(self._arrays, key, lambda: _as_array(self.source(key))))


def numbers_in(values: Any, name: str) -> Cells:
    if isinstance(values, Cells) and values.data.dtype.kind in "OUT":
        present = values.data[~gaps(values)]
        if len(present) and all(isinstance(value, str) for value in present):
            values = to_series(name, values)
    if isinstance(values, Text) or is_polars_text(values):
        from treequery.gate import numerals

        values = numerals.parse(to_series(name, values))
    return cells(values)


def _as_array(values: Any) -> Array:
    if isinstance(values, Text):
        values = Cells(values.to_objects(), values.sizes() == 0)
    data, missing = cells(values)
    if missing is None:
        return data.astype(object) if data.dtype.kind in "UT" else data
    if data.dtype.kind == "f" or (data.dtype.kind in "iu" and exact_in_float(data[~missing])):
        return floats(Cells(data, missing), "a column")
    return np.where(missing, None, data.astype(object))  # type: ignore[call-overload, no-any-return]
