"""The cells of a sheet that fastexcel returns as empty though they are not.

They are errors such as `#REF!`, formulas that were saved without a result, and the lower cells of
a merged range. Any of them among the parents would make a root. They are found in the sheet's XML.
"""

import collections
import posixpath
import re
import zipfile
from collections.abc import Iterator
from typing import NamedTuple
from xml.etree import ElementTree

import polars as pl

from treequery.errors import InputError
from treequery.io.tables.table import Fault, Table

_NOT_AVAILABLE = "#N/A"  # an error that is also the usual mark of a missing number

_TAG = rb"(?:\w+:)?"  # some programs write a namespace before each tag
_ERROR = rb'<%bc( [^>]*\bt="e"[^>]*)(?<!/)>.*?</%bc>' % (_TAG, _TAG)
_FORMULA = rb"<%bf\b[^>]*(?:/>|(?<!/)>[^<]*</%bf>)" % (_TAG, _TAG)
_NO_RESULT = rb"(?:<%bv ?/>|<%bv></%bv>)?" % (_TAG, _TAG, _TAG)
_UNCOMPUTED = rb"<%bc( [^>]*)>\s*%b\s*%b\s*</%bc>" % (_TAG, _FORMULA, _NO_RESULT, _TAG)
_MERGED = rb'mergeCell ref="([A-Z]+)([0-9]+):[A-Z]+([0-9]+)"'


class Unread(NamedTuple):
    row: int  # from 0
    shown: str | None  # the text that stands for it
    fault: Fault | None


def _column_index(letters: bytes) -> int:
    number = 0
    for letter in letters:
        number = 26 * number + letter - ord("A") + 1
    return number - 1


def place(sheet: str, row: int, column: int) -> str:
    """A cell as a spreadsheet program calls it, from its indexes."""
    letters, number = "", column + 1
    while number:
        number, last = divmod(number - 1, 26)
        letters = chr(ord("A") + last) + letters
    return f"cell {letters}{row + 1} of the sheet {sheet!r}"


def _xml_of(archive: zipfile.ZipFile, sheet: str) -> bytes:
    try:
        book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
        links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
        entry = next(each for each in book.iterfind(".//{*}sheet") if each.get("name") == sheet)
        link = next(value for key, value in entry.items() if key.endswith("}id"))
        target = next(each.attrib["Target"] for each in links if each.get("Id") == link)
        return archive.read(posixpath.join("/xl", target).lstrip("/"))
    except (KeyError, StopIteration, ElementTree.ParseError):
        raise InputError(f"cannot be read as xlsx: the sheet {sheet!r} is not found") from None


def _without_values(xml: bytes) -> Iterator[tuple[bytes, str, str]]:
    """The attributes of each error and each formula with no result, its text, and its problem."""
    if b't="e"' in xml:
        for cell in re.finditer(_ERROR, xml, re.DOTALL):
            value = re.search(rb"v>(#[^<]*)<", cell[0])
            shown = value[1].decode(errors="replace") if value else "#VALUE!"
            yield cell[1], shown, f"it holds the error {shown}: mend or clear it"
    if b"<f" in xml or b":f" in xml:
        for cell in re.finditer(_UNCOMPUTED, xml):
            is_empty_text = b't="str"' in cell[1] and re.search(rb"v ?/?>", cell[0])
            if not is_empty_text:
                problem = "its formula has no saved result: save the file in a spreadsheet program"
                yield cell[1], "#FORMULA", problem


def by_column(archive: zipfile.ZipFile, sheet: str, start: int) -> dict[str, list[Unread]]:
    """Such cells from the row `start` down, by their column's index, which is its name."""
    xml, found = _xml_of(archive, sheet), collections.defaultdict(list)
    for attributes, shown, problem in _without_values(xml):
        if not (reference := re.search(rb' r="([A-Z]+)([0-9]+)"', attributes)):
            raise InputError(problem, place=f"a cell of the sheet {sheet!r}")
        row, column = int(reference[2]) - 1, _column_index(reference[1])
        if row >= start:
            fault = None if shown == _NOT_AVAILABLE else Fault(problem, place(sheet, row, column))
            found[str(column)].append(Unread(row, shown, fault))
    for letters, top, bottom in re.findall(_MERGED, xml):
        if start < int(top) < int(bottom):
            row, column = int(top), _column_index(letters)
            problem = "it is merged with the cell above: unmerge them, and fill in each row"
            found[str(column)].append(Unread(row, None, Fault(problem, place(sheet, row, column))))
    return found


def filled_in(rows: Table, unread: dict[str, list[Unread]], start: int) -> Table:
    """With text in such cells, and a fault for each column that has one."""
    frame, faults = rows.frame, dict(rows.faults)
    for name in unread.keys() & frame.columns:
        cells = sorted(unread[name], key=lambda cell: cell.row)
        if fault := next((cell.fault for cell in cells if cell.fault), None):
            faults[name] = fault
        shown = {cell.row - start: cell.shown for cell in cells if cell.shown}
        at = [row for row in shown if row < len(frame)]  # fastexcel drops last rows that look empty
        if at and frame[name].dtype == pl.String:
            frame = frame.with_columns(
                frame[name].scatter(at, pl.Series([shown[row] for row in at]))
            )
    return rows._replace(frame=frame, as_written=frame, faults=faults)
