"""Quotes in text tables.

Quotes that wrap a whole cell keep all that stands inside them, and a doubled quote there is one.
Any other quote is a character, as in `5" core`. Between tabs, only a header cell may span lines.
Polars knows only the first rule, so rows that need the others are written again for it.
"""

import functools
import re
from typing import NamedTuple

import polars as pl

from treequery.errors import InputError

# Stands at both ends of a cell whose outer spaces must survive trimming. Unicode sets this code
# point aside for a program's own use.
GUARD = "\ufdd0"

_ROWS_AT_ONCE = 1000  # that one match passes over; Python's `re` needs memory for each
_LONGEST_SPAN = 1 << 16  # characters after a quote between tabs in which to look for its partner
_NEVER_CLOSED = re.compile(r' *"[^"]*(?:""[^"]*)*\Z')


class Cell(NamedTuple):
    text: str
    is_quoted: bool
    start: int
    end: int  # at the separator or the line end after it


@functools.cache
def _cell_pattern(separator: str, barred: str) -> re.Pattern[str]:
    """A cell in quotes, which holds none of the `barred` characters; or else a bare cell."""
    ends, inside = re.escape(separator) + "\n", f'[^"{barred}]*'
    padding = "" if separator == " " else " *"
    return re.compile(f'{padding}"({inside}(?:""{inside})*)"{padding}(?=[{ends}])|[^{ends}]*')


def split_row(text: str, start: int, separator: str, barred: str = "") -> list[Cell]:
    """The cells of the row that starts here. The text ends with a line end."""
    pattern, cells = _cell_pattern(separator, barred), []
    while found := pattern.match(text, start):
        is_quoted = found[1] is not None
        content = found[1].replace('""', '"') if is_quoted else found[0]
        cells.append(Cell(content, is_quoted, *found.span()))
        if text[found.end()] == "\n":
            break
        start = found.end() + 1
    return cells


def _plain_row(separator: str) -> str:
    """A pattern for the rows that Polars reads rightly, and that trimming does not harm."""
    between = f"\\x{ord(separator):02x}"
    inner = '[^"\\t\\n]' if separator == "\t" else '[^"]'
    outer = f'(?:[^"\\s{between}]|"")'
    cell = f'(?:"(?:{outer}(?:(?:{inner}|"")*{outer})?)?"|[^"{between}\\n]*)'
    return f"(?:{cell}(?:{between}{cell})*\\n)"


def _written(cell: Cell) -> str:
    guard = GUARD if cell.is_quoted and cell.text != cell.text.strip() else ""
    doubled = cell.text.replace('"', '""')
    return f'"{guard}{doubled}{guard}"'


def _is_left_open(cell: Cell) -> bool:
    return not cell.is_quoted and cell.text.lstrip()[:1] == '"' and cell.text.count('"') % 2 == 1


class Rows(NamedTuple):
    """Whole lines of a table, from the start of a row."""

    text: str
    separator: str
    width: int  # of the header
    first_line: int
    is_last: bool

    def mended(self) -> tuple[str, str]:
        """The rows for Polars, on the same lines; and the start of a row that goes on later."""
        plain_row = _plain_row(self.separator)
        if '"' not in self.text or pl.Series([self.text]).str.contains(f"^{plain_row}*$").item():
            return self.text, ""
        plain_rows = re.compile(f"{plain_row}{{1,{_ROWS_AT_ONCE}}}")
        split = self._split_at_tabs if self.separator == "\t" else self._split
        pieces, start = [], 0
        while start < len(self.text):
            if found := plain_rows.match(self.text, start):
                pieces.append(found[0])
                start = found.end()
            elif cells := split(start):
                pieces.append(self.separator.join(map(_written, cells)) + "\n")
                start = cells[-1].end + 1
            else:
                break
        return "".join(pieces), self.text[start:]

    def _refusal(self, at: int, problem: str) -> InputError:
        line = self.first_line + self.text.count("\n", 0, at)
        return InputError(problem, place=f"line {line}")

    def _separators_in_line(self, at: int) -> int:
        start, end = self.text.rfind("\n", 0, at) + 1, self.text.index("\n", at)
        return self.text.count(self.separator, start, end)

    def _may_close_later(self, cell: Cell) -> bool:
        return not self.is_last and _NEVER_CLOSED.match(self.text, cell.start) is not None

    def _joins_full_lines(self, cell: Cell) -> bool:
        """Whether the cell starts and ends in lines that would be whole rows without it."""
        return all(self._separators_in_line(at) >= self.width - 1 for at in (cell.start, cell.end))

    def _has_lone_quotes(self, cell: Cell) -> bool:
        """Whether each of its two quotes could be a cell, as a ditto mark is."""
        ends = (self.separator, "\n")
        return cell.text.startswith(ends) and cell.text.endswith(ends)

    def _split(self, start: int) -> list[Cell] | None:
        cells = split_row(self.text, start, self.separator)
        for cell in cells:
            if _is_left_open(cell):
                if self._may_close_later(cell):
                    return None
                raise self._refusal(
                    cell.start,
                    'a quote (") opens a cell and does not close it: put the cell in quotes, and'
                    " double any inside it",
                )
            is_doubtful = "\n" in cell.text and self._has_lone_quotes(cell)
            if is_doubtful and self.width > 1 and self._joins_full_lines(cell):
                raise self._refusal(
                    cell.start,
                    'a lone quote (") could be a cell, or could join this line to later ones: write'
                    ' such a cell as """"',
                )
        return cells

    def _split_at_tabs(self, start: int) -> list[Cell] | None:
        has_spare_tabs = self._separators_in_line(start) >= self.width
        cells = split_row(self.text, start, "\t", barred="\n" if has_spare_tabs else "\n\t")
        for opening in filter(_is_left_open, cells):
            if len(self.text) - start < _LONGEST_SPAN and self._may_close_later(opening):
                return None
            span = split_row(self.text, opening.start, "\t")[0]
            if "\n" in span.text and not (
                self._has_lone_quotes(span) or self._joins_full_lines(span)
            ):
                raise self._refusal(
                    opening.start,
                    "a cell in quotes goes on to the next line, and between tabs only a header cell"
                    " may: take out the line break, or save the table as CSV",
                )
        return cells
