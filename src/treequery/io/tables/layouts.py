"""How a text table is laid out: what stands between its cells, and where its header is."""

import collections
import re
from collections.abc import Sequence
from typing import NamedTuple

import polars as pl

from treequery.errors import InputError
from treequery.io.tables import quoting
from treequery.io.tables.table import HEADER_WITHIN, Header

TAB_BAR_TAB = "\t|\t"
SPACES = " "  # any run of spaces and tabs
SEPARATORS = (TAB_BAR_TAB, "\t", ";", ",", "|")  # of two that fit as well, the earlier one

_ONE_COLUMN = "\x1f"  # a separator that no file has
_TOP_CHARACTERS = 1 << 17  # of a wide table, fewer lines are searched for the header


class Layout(NamedTuple):
    separator: str
    names: Sequence[str] = ()  # the header, in which a name may be empty or repeated
    skipped_lines: int = 0  # down to the first row
    quoted: bool = True
    comments: bool = False  # from `#` to the end of the line

    @property
    def character(self) -> str:
        """The separator in tidied text."""
        return self.separator[0]

    def tidied(self, text: str) -> str:
        """The same lines, without comments and with one character between cells."""
        if self.comments and "#" in text:
            text = _replace(text, "#.*", "")
        if self.separator == TAB_BAR_TAB:
            return text.replace(TAB_BAR_TAB, "\t").replace("\t|\n", "\n")
        if self.separator == SPACES:
            return _with_single_spaces(text.replace("\t", " "), self.quoted)
        return text


def _with_single_spaces(text: str, quoted: bool) -> str:
    """One space between cells, and none at the ends of a line."""
    if not pl.Series([text]).str.contains("(?m)^ | $|  ").item():
        return text
    padding = "(?m)^ +| +$|( ) +"
    return _replace(text, padding + r'|("[^"\n]*")' if quoted else padding, "$1$2")


def _replace(text: str, pattern: str, replacement: str) -> str:
    """Several times quicker than `re.sub`."""
    replaced: str = pl.Series([text]).str.replace_all(pattern, replacement).item()
    return replaced


def _top_lines(text: str) -> list[str]:
    end = text.find("\n", _TOP_CHARACTERS) + 1 or len(text)
    return text[:end].split("\n", HEADER_WITHIN)[:-1]


def _count_between(line: str, separator: str) -> int:
    if separator != SPACES:
        return line.count(separator)
    is_padding = "\t" in line or ", " in line or "; " in line
    return 0 if is_padding else max(len(line.split()) - 1, 0)


def _likeliest_first(lines: list[str], separators: Sequence[str]) -> list[str]:
    """The likeliest separator is the one that the most lines hold equally often."""
    bare = [re.sub('"[^"]*"', "_", line) for line in lines if not line.startswith("# ")]

    def agreeing_lines(separator: str) -> int:
        counts = collections.Counter(_count_between(line, separator) for line in bare)
        return max((lines for count, lines in counts.items() if count), default=0)

    held = [each for each in separators if any(each in line for line in lines)]
    return sorted(held, key=agreeing_lines, reverse=True)


def _rows(lines: list[str], layout: Layout) -> tuple[list[list[str]], list[int]]:
    """The cells of each row, and the count of lines down to its end."""
    text = layout.tidied("".join(f"{line}\n" for line in lines))
    rows, ends, start, count = [], [], 0, 0
    while start < len(text):
        end = text.index("\n", start)
        cells = text[start:end].split(layout.character)
        if layout.quoted and text.find('"', start, end) >= 0:
            split = quoting.split_row(text, start, layout.character)
            cells, end = [cell.text for cell in split], split[-1].end
        count += text.count("\n", start, end + 1)
        rows.append([cell.strip() for cell in cells])
        ends.append(count)
        start = end + 1
    return rows, ends


def _with_header(lines: list[str], separator: str, header: Header) -> Layout:
    layout = Layout(separator, quoted=separator != TAB_BAR_TAB)
    rows, ends = _rows(lines, layout)
    at = header(rows)
    if at is None:
        return Layout(_ONE_COLUMN, ["id"])
    layout = layout._replace(names=rows[at], skipped_lines=ends[at])
    is_list = len(rows[at]) == 1 and separator != TAB_BAR_TAB
    return layout._replace(separator=_ONE_COLUMN) if is_list else layout


def from_header(text: str, header: Header, separators: Sequence[str]) -> Layout:
    """The layout with the likeliest separator under which the text has such a header."""
    lines, refusals = _top_lines(text), []
    for separator in [*_likeliest_first(lines, separators), _ONE_COLUMN]:
        try:
            return _with_header(lines, separator, header)
        except InputError as refusal:
            refusals.append(refusal)
    raise refusals[0]
