"""Text tables, a block at a time. Polars parses them, with every cell as text."""

import csv
import io
import itertools
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import polars as pl

from treequery.errors import InputError, TooLargeError
from treequery.io import files
from treequery.io.tables.table import (
    HEADER_WITHIN,
    Header,
    Table,
    column_names,
    filled_rows,
    renamed,
    trimmed,
)
from treequery.limits import MAX_ROW_BYTES, require_memory

SPACES = " "  # as a separator: any run of spaces and tabs
_ONE_COLUMN = "\x1f"
_SNIFFED = 2000  # characters of a line
_BYTES_PER_CELL = 16


class Layout(NamedTuple):
    separator: str
    names: Sequence[str]
    quoted: bool = True
    comments: bool = False  # from `#` to the end of the line


def _split(line: str, separators: str) -> Layout:
    """Read one line as if it were the header."""
    sniffer = csv.Sniffer()
    sniffer.preferred = list(separators)
    try:
        separator = sniffer.sniff(line[:_SNIFFED], separators).delimiter
    except csv.Error:
        separator = _ONE_COLUMN
    try:
        line = line.strip() if separator == SPACES else line
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    except csv.Error:
        cells = []
    return Layout(separator, [cell.strip() for cell in cells])


def _find_header(text: str, header: Header, separators: str) -> tuple[Layout, int]:
    """The layout, and how many lines to pass over."""
    lines = text.split("\n", HEADER_WITHIN)[:HEADER_WITHIN]
    layouts = [_split(line, separators) for line in lines]
    at = header([list(layout.names) for layout in layouts])
    return (Layout(_ONE_COLUMN, ["id"]), 0) if at is None else (layouts[at], at + 1)


def _whole_rows(blocks: Iterator[str], quoted: bool) -> Iterator[str]:
    """Move the cuts between blocks to line ends that are outside quotes."""
    text = ""
    for block in blocks:
        if text:
            cut = text.rfind("\n") + 1
            quotes = text.count('"', 0, cut) if quoted and '"' in text else 0
            while quotes % 2:
                earlier = text.rfind("\n", 0, text.rfind('"', 0, cut)) + 1
                cut, quotes = earlier, quotes - text.count('"', earlier, cut)
            if cut:
                yield text[:cut]
            text = text[cut:]
            if len(text) > MAX_ROW_BYTES:
                raise TooLargeError(
                    f"the row that starts {text[:30]!r} is past the limit of"
                    f" {MAX_ROW_BYTES >> 20} MB, or has a quote that is never closed"
                )
        text += block
    yield text


def _tidied(text: str, layout: Layout) -> str:
    """Take out the comments and the spaces that Polars would read as cells, or refuse."""
    edits = []
    if layout.comments and "#" in text:
        edits += [("#.*", "")]
    quoted = '"[^"]*"' if layout.quoted else r"[^\s\S]"
    if layout.separator == SPACES:
        edits += [(rf"(?m)({quoted})|^[ \t]+|[ \t]+$|( )[ \t]+", "$1$2")]
        text = text.replace("\t", " ")
    elif layout.quoted and '"' in text and (' "' in text or '" ' in text):
        cell = rf"(?m)(^|\x{ord(layout.separator):02x}) *((?:{quoted})+) *"
        edits += [(cell, "$1$2")]
    for pattern, replacement in edits:
        text = pl.Series([text]).str.replace_all(pattern, replacement).item()
    return text


def _explain(text: str, layout: Layout, width: int, first_line: int) -> InputError:
    """Find the row that cannot be read."""
    quoting: Any = csv.QUOTE_MINIMAL if layout.quoted else csv.QUOTE_NONE
    lines = io.StringIO(text).readlines()
    reader = csv.reader(lines, delimiter=layout.separator, quoting=quoting, strict=True)
    problem = 'a quote (") is out of place: put the cell in quotes, and double any inside it'
    start, suspect = 0, None
    try:
        for cells in reader:
            if len(cells) > width + 1 or any(map(str.strip, cells[width:])):
                suspect = start
                problem = (
                    f"the row has {len(cells)} cells and the header has {width}: a cell that"
                    f" holds {layout.separator!r}, as a number may, must be in quotes"
                )
                break
            if suspect is None and any('"' in cell for cell in cells) and '""' not in lines[start]:
                suspect = start
            start = reader.line_num
    except csv.Error:
        suspect = start if suspect is None else suspect
    return InputError(problem, place=f"line {first_line + (suspect or 0)}")


def _parse(text: str, layout: Layout, width: int, first_line: int) -> pl.DataFrame:
    """One row for each line, empty or not, and one column more than the header has."""
    heading = layout.separator.join(map(str, range(width + 1)))
    try:
        return pl.read_csv(
            f"{heading}\n{text}".encode(),
            separator=layout.separator,
            quote_char='"' if layout.quoted else None,
            infer_schema=False,
        )
    except pl.exceptions.PolarsError:
        raise _explain(text, layout, width, first_line) from None


class _Places(NamedTuple):
    """Where the rows of one block stand in the file."""

    parsed: pl.DataFrame
    kept: pl.Series | None
    first_row: int
    first_line: int

    def name(self, row: int) -> str:
        before = row if self.kept is None else self.kept[row]
        breaks = sum(int(cells.str.count_matches("\n").sum()) for cells in self.parsed[:before])
        return f"row {self.first_row + row} (line {self.first_line + before + breaks})"


def chunks(
    path: files.FilePath, layout: Layout | Header, separators: str, kept: bool
) -> Iterator[Table]:
    """The rows of a table whose layout is known, or is to be found from its header."""
    row = line = 1
    blocks = _whole_rows(files.blocks(path, kept), not isinstance(layout, Layout) or layout.quoted)
    first = next(blocks)
    if isinstance(layout, Layout):  # its rows may have more cells than it has names
        sample = _tidied(first[: _SNIFFED * HEADER_WITHIN], layout).lstrip("\n")
        cells = sample.partition("\n")[0].count(layout.separator) + 1
        header = [*layout.names[:cells], *[""] * (cells - len(layout.names))]
    else:
        layout, skipped = _find_header(first, layout, separators)
        header, line = list(layout.names), skipped + 1
        first = "".join(first.split("\n", skipped)[skipped:])
    names: dict[str, str] = {}
    for text in itertools.chain([first], blocks):
        text, lines = _tidied(text, layout), text.count("\n")
        require_memory(lines * len(header) * _BYTES_PER_CELL, f"a table of {len(header):,} columns")
        as_written = frame = parsed = _parse(text, layout, len(header), line)
        if not text.isascii() or any(c in text for c in ' \t"' if c != layout.separator):
            frame = trimmed(frame)
        names = names or column_names(header, frame)
        if any(cells.null_count() < len(cells) for cells in frame if cells.name not in names):
            raise _explain(text, layout, max(map(int, names), default=-1) + 1, line)
        if (filled := filled_rows(frame)) is not None:
            frame, as_written = frame[filled], as_written[filled]
        yield Table(
            renamed(frame, names),
            renamed(as_written, names),
            _Places(parsed, filled, row, line).name,
            decimal_comma=layout.separator == ";",
        )
        row, line = row + len(frame), line + lines
