"""What every table reader yields, and how each of them finds and names the columns."""

import collections
from collections.abc import Callable, Container, Mapping, Sequence
from types import MappingProxyType
from typing import Any, NamedTuple, TypeAlias

import polars as pl

from treequery.errors import InputError
from treequery.inputs import number_text
from treequery.model.columns import find_column, matches

HEADER_WITHIN = 200  # rows
ROWS_PER_CHUNK = 1 << 18
NO_HEADING = "column ("  # how the name that is made up for such a column starts

# Given the first rows of a table, says which is the header, or None if the table has none.
Header: TypeAlias = Callable[[list[list[str]]], int | None]


class Fault(NamedTuple):
    """Why a column cannot be used. The table still can, so it is raised only on use."""

    problem: str
    place: str
    source: str | None = None  # the file's name

    def __call__(self) -> pl.Series:
        error = InputError(self.problem, place=self.place)
        error.source = self.source
        raise error


class Table(NamedTuple):
    """Some rows of a table, without the empty ones."""

    frame: pl.DataFrame  # with no padding around text, and null for an empty cell
    as_written: pl.DataFrame
    name_row: Callable[[int], str]  # where a row of the frame stands in the file
    has_types: bool = False  # whether text is text, or may yet be numbers
    marks: number_text.Marks = number_text.UNKNOWN_MARKS
    faults: Mapping[str, Fault] = MappingProxyType({})
    source: str | None = None  # the file's name

    def column(self, name: str) -> pl.Series:
        """The cells of a column, unless one of them could not be read."""
        return self.faults[name]() if name in self.faults else self.frame.get_column(name)

    def numbers(self, cells: pl.Series) -> pl.Series:
        """A column for use as numbers. Text is read with the file's marks, or is an error."""
        if cells.name in self.faults:
            return self.faults[cells.name]()
        return number_text.parse(cells, self.marks) if cells.dtype == pl.String else cells

    def take(self, rows: pl.Series) -> "Table":
        """Some of the rows, each of which keeps its place in the file."""
        frame, name_row = self.frame[rows], self.name_row
        as_written = frame if self.as_written is self.frame else self.as_written[rows]
        return self._replace(
            frame=frame, as_written=as_written, name_row=lambda row: name_row(rows[row])
        )

    def without_empty_rows(self) -> "Table":
        if not self.frame.width or not all(self.frame.null_count().row(0)):
            return self
        filled = self.frame.select(pl.any_horizontal(pl.all().is_not_null())).to_series()
        return self if filled.all() else self.take(filled.arg_true())

    def without_duplicates(self) -> "Table":
        """Without the rows that repeat an earlier one in every cell."""
        if not self.frame.width:
            return self
        return self.take(self.frame.to_struct("row").is_first_distinct().arg_true())

    def named(self, names: Mapping[str, str]) -> "Table":
        """With only these columns, under their new names."""
        frame = _renamed(self.frame, names)
        as_written = frame if self.as_written is self.frame else _renamed(self.as_written, names)
        faults = {names[old]: fault for old, fault in self.faults.items() if old in names}
        return self._replace(frame=frame, as_written=as_written, faults=faults)


def holding(*names: Any) -> Header:
    """The header is the first row that holds these columns."""

    def count_held(row: list[str]) -> int:
        return sum(bool(matches(name, row)) for name in names)

    def likeness(row: list[str]) -> tuple[int, int]:
        held = count_held(row)
        return held, 0 if held else sum(map(bool, row))

    def find(rows: list[list[str]]) -> int:
        fitting = next((row for row in rows if count_held(row) == len(names)), None)
        best = fitting or max(rows, key=likeness, default=[])
        for name in names:
            find_column(name, filter(None, best))
        return rows.index(best)

    return find


def first_wide_row(rows: list[list[str]]) -> int:
    """The header is the first row with two cells or more, as a title or a comment has not."""
    widths = [0 if row[:1] and row[0].startswith("# ") else sum(map(bool, row)) for row in rows]
    if widths[:2] == [1, 2] and len(rows[0]) == 2 and not rows[0][0]:
        return 0  # as pandas and R write one column, with no heading above its index
    if not any(widths):
        raise InputError("the table is empty: it needs a header")
    return [min(width, 2) for width in widths].index(min(max(widths), 2))


def trimmed(frame: pl.DataFrame) -> pl.DataFrame:
    """Text without the spaces around it, and null where nothing is left."""
    text = pl.all().str.strip_chars()
    return frame.select(pl.when(text != "").then(text).name.keep())


def filled_columns(frame: pl.DataFrame) -> set[str]:
    """The names of the columns that have a cell."""
    counts, rows = frame.null_count().row(0) if frame.width else (), len(frame)
    return {name for name, empty in zip(frame.columns, counts, strict=True) if empty < rows}


def column_names(header: Sequence[str], frame: pl.DataFrame) -> dict[str, str]:
    """A distinct name for each of the columns that has a heading or a cell, by its present one."""
    counts, filled = collections.Counter(header), filled_columns(frame)
    names, taken = {}, set[str]()
    for number, (heading, old) in enumerate(zip(header, frame.columns, strict=False), 1):
        if heading or old in filled:
            is_distinct = heading and counts[heading] == 1
            name = heading if is_distinct else f"{heading or 'column'} ({number})"
            names[old] = unused_name(name, taken)
            taken.add(names[old])
    return names


def unused_name(name: str, taken: Container[str]) -> str:
    while name in taken:
        name += "_"
    return name


def _renamed(frame: pl.DataFrame, names: Mapping[str, str]) -> pl.DataFrame:
    """Not by `select`, which is slow, and would take a name such as `*` for a pattern."""
    frame = frame.clone()
    for name in frame.columns:
        if name not in names:
            frame.drop_in_place(name)
    frame.columns = [names[name] for name in frame.columns]
    return frame
