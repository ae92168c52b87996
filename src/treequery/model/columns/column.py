"""One column, and a tree's columns by name."""

from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from treequery.errors import InputError, placed
from treequery.inputs.cells import Cells
from treequery.model.columns.naming import find_column
from treequery.model.columns.series import in_one_piece
from treequery.model.columns.stored import (
    Stored,
    as_array,
    numbers_in,
    size_of,
    sources,
    take_cells,
)
from treequery.runtime.arrays import frozen
from treequery.runtime.lazy import Rebuilds, lazy, once
from treequery.runtime.types import Array, Bools

if TYPE_CHECKING:
    import polars as pl


class Column(NamedTuple):
    stored: Any  # a Polars Series, `Cells`, `Text`, or a function that makes one when it is needed
    on_edges: bool = False
    as_written: "pl.Series | None" = None  # a text table's cells, before they were read as numbers
    source: str | None = None  # the name of a file that has these cells in these rows

    def load(self) -> Stored:
        stored: Stored = self.stored() if callable(self.stored) else self.stored
        return stored

    def __reduce__(self) -> tuple[Any, ...]:
        return Column, tuple(map(in_one_piece, self))

    def take(self, rows: Array, empty: Bools | None = None) -> "Column":
        """The column of some rows, which keeps nothing of this one alive. O(1) a row.

        Where `empty` holds, the cell is empty, whatever `rows` has there.
        """
        written: Any = None if self.as_written is None else take_cells(self.as_written, rows, empty)
        stored = self._readable()
        taken = self.stored if stored is None else take_cells(stored, rows, empty)
        return Column(taken, self.on_edges, written)

    def _readable(self) -> "Stored | None":
        """None for a column that a reader could not make out, which fails only when asked for."""
        try:
            return self.load()
        except InputError:
            return None

    def placed_in(self, rows: Array, count: int) -> "Column":
        """A column of so many cells, with these in the given rows and the others empty."""
        source = sources(rows, count)
        return self.take(source, empty=source < 0)

    def padded(self, count: int) -> "Column":
        """With empty cells at its end, up to so many rows."""
        known = self._readable() if self.as_written is None else self.as_written
        filled = count if known is None else size_of(known)
        return self if filled == count else self.placed_in(np.arange(filled), count)


class _Deferred(Rebuilds):
    """A function that makes a column's cells, and is run once at most."""

    def __init__(self, make: Callable[[], Stored]) -> None:
        self._make = make

    @lazy
    def _made(self) -> Stored:
        return self._make()

    def __call__(self) -> Stored:
        return self._made


def _made_once(column: Column) -> Column:
    if callable(column.stored) and not isinstance(column.stored, _Deferred):
        return column._replace(stored=_Deferred(column.stored))
    return column


class Columns(Rebuilds):
    """Columns by name, in order. A name need not match in case or outer spaces."""

    def __init__(self, columns: Mapping[str, Column] | None = None) -> None:
        self._columns = {name: _made_once(column) for name, column in (columns or {}).items()}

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
        column = self[name]
        stored = column.load()
        if column.source is None:
            return numbers_in(stored, str(name))
        with placed(column.source, lambda row: f"row {row + 1}"):
            return numbers_in(stored, str(name))

    @lazy
    def _arrays(self) -> dict[object, Array]:
        return {}

    def array(self, name: object) -> Array:
        """The column as users see it: gaps are NaN among numbers, and None among objects."""
        key = find_column(name, self._columns)
        return frozen(once(self._arrays, key, lambda: as_array(self[key].load())))
