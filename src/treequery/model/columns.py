"""The named columns that stay with a tree."""

import contextlib
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from treequery.errors import InputError, RangeError, UnknownColumnError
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
from treequery.model.ids import Ids, TextIds
from treequery.runtime.arrays import frozen
from treequery.runtime.lazy import Rebuilds, lazy, once
from treequery.runtime.types import Array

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


class Column(NamedTuple):
    stored: Any  # a Polars Series, `Cells`, `Text`, or a function that makes one when it is needed
    on_edges: bool = False
    as_written: "pl.Series | None" = None  # a text table's cells, before they were read as numbers

    def load(self) -> "pl.Series | Cells | Text":
        return self.stored() if callable(self.stored) else self.stored  # type: ignore[no-any-return]


class Columns(Rebuilds):
    """Columns by name, in order. A name need not match in case or outer spaces."""

    def __init__(self, columns: Mapping[str, Column] | None = None) -> None:
        self._columns = dict(columns or {})

    @property
    def names(self) -> list[str]:
        return list(self._columns)

    def items(self) -> Iterable[tuple[str, Column]]:
        return self._columns.items()

    def __getitem__(self, name: object) -> Column:
        return self._columns[find_column(name, self._columns)]

    def extended(self, more: Mapping[str, Column]) -> "Columns":
        """With more columns, each of which replaces any that has its name."""
        return Columns({**self._columns, **more})

    def numbers(self, name: object) -> Cells:
        """The column for use as values or lengths. Text is read as numbers, or is an error."""
        return numbers_in(self[name].load(), str(name))

    @lazy
    def _arrays(self) -> dict[object, Array]:
        return {}

    def array(self, name: object) -> Array:
        """The column as users see it: gaps are NaN among numbers, and None among objects."""
        key = find_column(name, self._columns)
        return frozen(once(self._arrays, key, lambda: _as_array(self[key].load())))


def numbers_in(values: Any, name: str) -> Cells:
    if isinstance(values, Cells) and values.data.dtype.kind in "OUT":
        present = values.data[~gaps(values)]
        if len(present) and all(isinstance(value, str) for value in present):
            values = to_series(name, values)
    if isinstance(values, Text) or is_polars_text(values):
        from treequery.inputs import number_text

        values = number_text.parse(to_series(name, values))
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
