"""What every table reader yields, and how each of them finds and names the columns."""

import collections
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias

import polars as pl

from treequery.errors import InputError
from treequery.inputs import number_text
from treequery.model.columns import find_column, matches

HEADER_WITHIN = 200  # rows

# Given the first rows of a table, says which is the header, or None if the table has none.
Header: TypeAlias = Callable[[list[list[str]]], int | None]


class Table(NamedTuple):
    """Some rows of a table, without the empty ones."""

    frame: pl.DataFrame  # with no spaces around text, and null for an empty cell
    as_written: pl.DataFrame
    name_row: Callable[[int], str]  # where a row of the frame stands in the file
    has_types: bool = False  # whether text is text, or may yet be numbers
    decimal_comma: bool = False

    def numbers(self, cells: pl.Series) -> pl.Series:
        """A column for use as numbers. Text is read with the file's marks, or is an error."""
        return number_text.parse(cells, self.decimal_comma) if cells.dtype == pl.String else cells


def holding(*names: Any) -> Header:
    """The header is the first row that holds these columns."""

    def find(rows: list[list[str]]) -> int:
        def likeness(row: list[str]) -> tuple[int, int]:
            held = sum(bool(matches(name, row)) for name in names)
            return held, 0 if held else sum(map(bool, row))

        best = max(rows, key=likeness, default=[])
        for name in names:
            find_column(name, filter(None, best))
        return rows.index(best)

    return find


def first_wide_row(rows: list[list[str]]) -> int:
    """The header is the first row with two cells or more, as a title or a comment has not."""
    widths = [0 if row[:1] and row[0].startswith("# ") else sum(map(bool, row)) for row in rows]
    if not any(widths):
        raise InputError("the table is empty: it needs a header")
    return [min(width, 2) for width in widths].index(min(max(widths), 2))


def trimmed(frame: pl.DataFrame) -> pl.DataFrame:
    text = pl.col(pl.String).str.strip_chars()
    return frame.with_columns(pl.when(text != "").then(text).name.keep())


def filled_rows(frame: pl.DataFrame) -> pl.Series | None:
    """The indexes of the rows that are not empty; None if that is all of them."""
    if not all(column.null_count() for column in frame):
        return None
    return frame.select(pl.any_horizontal(pl.all().is_not_null())).to_series().arg_true()


def column_names(header: Sequence[str], frame: pl.DataFrame) -> dict[str, str]:
    """A distinct name for each column of the frame that has a heading or a cell."""
    counts, names = collections.Counter(header), dict[str, str]()
    for number, (name, column) in enumerate(zip(header, frame, strict=False), 1):
        if name or column.null_count() < len(column):
            unique = name if name and counts[name] == 1 else f"{name or 'column'} ({number})"
            names[column.name] = unused_name(unique, list(names.values()))
    return names


def unused_name(name: str, taken: Sequence[str]) -> str:
    while name in taken:
        name += "_"
    return name


def renamed(frame: pl.DataFrame, names: dict[str, str]) -> pl.DataFrame:
    return pl.DataFrame([frame[old].alias(new) for old, new in names.items()])
