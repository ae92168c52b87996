"""Text tables, a block at a time. Polars parses them, with every cell as text."""

import itertools
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import polars as pl

from treequery.errors import InputError, TooLargeError
from treequery.inputs.number_text import Marks
from treequery.io.tables import quoting
from treequery.io.tables.layouts import Layout
from treequery.io.tables.table import Table, column_names, filled_columns, trimmed
from treequery.limits import MAX_ROW_BYTES, require_memory

_BYTES_PER_CELL = 16


def _require_modest_row(start: str) -> None:
    if len(start) > MAX_ROW_BYTES:
        raise TooLargeError(
            f"the row that starts {start[:30]!r} is past the limit of {MAX_ROW_BYTES >> 20} MB, or"
            " has a quote that is never closed"
        )


def _whole_lines(blocks: Iterable[str]) -> Iterator[tuple[str, bool]]:
    """At least one piece of text, each ending with a line end; and whether it is the last."""
    text = ""
    for block in blocks:
        if cut := text.rfind("\n") + 1:
            yield text[:cut], False
        _require_modest_row(text := text[cut:])
        text += block
    yield text if text.endswith("\n") else f"{text}\n", True


class _Block(NamedTuple):
    """Whole rows, in the form that Polars reads."""

    text: str
    layout: Layout
    first_line: int

    def parsed(self) -> pl.DataFrame:
        """A row for each row, empty or not; and a column more than the header has."""
        separator, width = self.layout.character, len(self.layout.names)
        heading = separator.join(map(str, range(width + 1)))
        try:
            return pl.read_csv(
                f"{heading}\n{self.text}".encode(),
                separator=separator,
                quote_char='"' if self.layout.quoted else None,
                infer_schema=False,
            )
        except pl.exceptions.PolarsError:
            raise self.too_many_cells(width) from None

    def too_many_cells(self, width: int) -> InputError:
        """The refusal of the first row that is wider than this."""
        text = self.text if self.layout.quoted else self.text.replace('"', "'")
        start = 0
        while start < len(text):
            cells = quoting.split_row(text, start, self.layout.character)
            is_too_long = len(cells) > len(self.layout.names) + 1
            if is_too_long or any(cell.text.strip() for cell in cells[width:]):
                line = self.first_line + text.count("\n", 0, start)
                advice = (
                    f": a cell that holds {self.layout.separator!r}, as a number may, must be in"
                    " quotes"
                )
                return InputError(
                    f"the row has {len(cells)} cells and the table has {width} columns"
                    + advice * self.layout.quoted,
                    place=f"line {line}",
                )
            start = cells[-1].end + 1
        return InputError("the rows from here on cannot be read", place=f"line {self.first_line}")

    def table(self) -> Table:
        """The rows, with columns that are named by number."""
        as_written = frame = self.parsed()
        first_line = self.first_line
        padding = [char for char in ' \t"' if char != self.layout.character]
        if not self.text.isascii() or any(char in self.text for char in padding):
            frame = trimmed(frame)
            if quoting.GUARD in self.text:
                unguarded = pl.all().str.strip_chars(quoting.GUARD)
                frame, as_written = frame.select(unguarded), as_written.select(unguarded)

        def name_line(row: int) -> str:
            breaks = as_written[:row].select(pl.all().str.count_matches("\n").sum()).row(0)
            return f"line {first_line + row + sum(breaks)}"

        marks = Marks(likely="," if self.layout.separator == ";" else ".")
        return Table(frame, as_written, name_line, marks=marks)


def _blocks(pieces: Iterable[tuple[str, bool]], layout: Layout) -> Iterator[_Block]:
    """The rows below the header. A row that a cut has split waits for the next piece."""
    line, unfinished, width = layout.skipped_lines + 1, "", len(layout.names)
    for piece, is_last in pieces:
        text = layout.tidied(piece)
        if layout.quoted:
            rows = quoting.Rows(unfinished + text, layout.character, width, line, is_last)
            text, unfinished = rows.mended()
            _require_modest_row(unfinished)
        lines = text.count("\n")
        require_memory(lines * width * _BYTES_PER_CELL, f"a table of {width:,} columns")
        yield _Block(text, layout, line)
        line += lines


def _numbered(rows: Table, first_row: int) -> Table:
    name_line = rows.name_row
    return rows._replace(name_row=lambda row: f"row {first_row + row} ({name_line(row)})")


def chunks(texts: Iterable[str], find_layout: Callable[[str], Layout]) -> Iterator[Table]:
    """The rows of a text that comes in blocks. Its first lines show its layout."""
    pieces = _whole_lines(texts)
    top, is_last = next(pieces)
    layout = find_layout(top)
    below_header = top.split("\n", layout.skipped_lines)[-1]
    names: dict[str, str] = {}
    first_row = 1
    for block in _blocks(itertools.chain([(below_header, is_last)], pieces), layout):
        rows = block.table()
        names = names or column_names(layout.names, rows.frame)
        if filled_columns(rows.frame) - names.keys():
            raise block.too_many_cells(max(map(int, names), default=-1) + 1)
        rows = _numbered(rows.without_empty_rows().named(names), first_row)
        first_row += len(rows.frame)
        yield rows
