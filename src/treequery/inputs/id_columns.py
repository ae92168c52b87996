"""Read a column of ids as integers or as text."""

from typing import Any, NamedTuple, TypeAlias

import numpy as np

from treequery.errors import InputError, RangeError
from treequery.inputs.arrow_text import ArrowText
from treequery.inputs.cells import (
    Cells,
    cells,
    column,
    first_true,
    gaps,
    in_any_order,
    integers,
    unboxed,
)
from treequery.inputs.libraries import library_of
from treequery.inputs.packed_text import Text
from treequery.limits import require_polars
from treequery.runtime.types import Array

Keys: TypeAlias = Array | Text


class IdColumn(NamedTuple):
    """A column of ids, in which some may be missing."""

    keys: Keys
    missing: Array | None = None

    def item(self, row: int) -> Any:
        if self.missing is not None and self.missing[row]:
            return None
        return self.keys.item(row)

    def complete(self, what: str) -> Keys:
        if (row := first_true(self.missing)) is not None:
            raise InputError(f"{what} is empty", row)
        return self.keys

    def as_text(self) -> Text:
        if isinstance(self.keys, Text):
            return self.keys
        absent = np.zeros(len(self.keys), bool) if self.missing is None else self.missing
        pairs = zip(self.keys.tolist(), absent.tolist(), strict=True)
        return Text.pack(["" if gap else str(key) for key, gap in pairs])

    def as_integers(self) -> Cells:
        return (
            self.keys.integers() if isinstance(self.keys, Text) else Cells(self.keys, self.missing)
        )


def from_text(text: Text) -> IdColumn:
    empty = text.sizes() == 0
    return IdColumn(text, empty if empty.any() else None)


def is_text_list(value: object) -> bool:
    """A list that starts with a str is flat, and can be read with no copy as an array."""
    return type(value) is list and bool(value) and isinstance(value[0], str)


def id_column(value: Any, what: str, count: int | None = None, mixed: bool = False) -> IdColumn:
    """Check a column of ids. With `mixed`, integers among text are read as text."""
    if isinstance(value, IdColumn):
        return value
    if (strings := ArrowText.of(value)) is not None and count in (None, len(strings)):
        return from_text(Text.pack(value))
    if is_text_list(value) and count in (None, len(value)):
        text, is_text = Text.from_objects(value)
        if is_text.all():
            return from_text(text.require_no_nul())
    source = unboxed(column(value, what, count))
    if source.data.dtype.kind in "OUT":
        text, is_text = Text.from_objects(source.data)
        if is_text.any():
            rest = np.flatnonzero(~is_text | (False if source.missing is None else source.missing))
            return from_text(_with_others(text, source, rest, what, mixed).require_no_nul())
    return _integer_column(source, what, range(len(source.data)))


def in_kind(given: Any, text: bool) -> IdColumn:
    """A file's cells, or what a user typed, as text ids or as integer ids.

    Neither has a choice of type, so 12, 12.0 and "12" are one id. A cell that can be no id of that
    kind is missing. `given` is a Polars Series of any dtype, `Text`, or one or several Python ids.
    """
    if library_of(given) == "polars":
        ids = _from_any_series(given, text)
    elif isinstance(given, Text):
        ids = from_text(given)
    else:
        ids = one_or_more(given, "the ids", mixed=True)
    return from_text(ids.as_text()) if text else IdColumn(*ids.as_integers())


def _from_any_series(series: Any, text: bool) -> IdColumn:
    import polars as pl

    require_polars()
    if series.dtype.is_nested() or series.dtype in (pl.Object, pl.Binary):
        raise InputError(f"ids are integers or text, and {series.name!r} holds {series.dtype}")
    if not series.dtype.is_numeric() or (text and series.dtype.is_integer()):
        return from_text(Text.pack(series.cast(pl.String)))
    whole = integers(cells(series))
    if not text:
        return IdColumn(whole.data.astype(np.int64, copy=False), whole.missing)
    spelt = pl.Series(whole.data).cast(pl.String)
    if whole.missing is not None:
        as_floats = series.cast(pl.String).replace("NaN", None)
        spelt = as_floats.zip_with(pl.Series(whole.missing), spelt)
    return from_text(Text.pack(spelt))


def one_or_more(ids: Any, what: str, mixed: bool = False) -> IdColumn:
    """`id_column` for one id, or for several whose order does not matter."""
    if isinstance(ids, IdColumn):
        return ids
    data, missing = cells(in_any_order(ids))
    flat = Cells(np.atleast_1d(data), None if missing is None else np.atleast_1d(missing))
    return id_column(flat, what, mixed=mixed)


def _with_others(text: Text, source: Cells, rows: Array, what: str, mixed: bool) -> Text:
    """Check the rows of a text column that are gaps or numbers, and spell the numbers."""
    missing = None if source.missing is None else source.missing[rows]
    others = _integer_column(Cells(source.data[rows].astype(object), missing), what, rows).as_text()
    if (at := first_true(others.sizes() > 0)) is None and missing is None:
        return text
    if at is not None and not mixed:
        raise InputError(f"{what} mix text with the number {others.item(at)}", int(rows[at]))
    items = source.data.astype(object)
    items[rows] = others.to_objects()
    return Text.from_objects(items)[0]


def _integer_column(source: Cells, what: str, rows: Array | range) -> IdColumn:
    keys, bad = integers(source)
    if bad is not None and (at := first_true(bad & ~gaps(source))) is not None:
        row, item = int(rows[at]), source.item(at)
        if isinstance(item, float) and item.is_integer():
            raise RangeError(
                f"{what} hold the float {item:.0f}, which is too large to be exact"
                " (above 2^53 for float64): give the ids as integers or text",
                row,
            )
        if isinstance(item, tuple):
            raise InputError(f"{what} must be integers or text, not tuples such as {item!r}", row)
        raise InputError(f"{what} must be int64 integers or text, not {item!r}", row)
    return IdColumn(keys.astype(np.int64, copy=False), bad)
