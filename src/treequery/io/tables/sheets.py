"""Excel workbooks, through fastexcel."""

import zipfile
from typing import TYPE_CHECKING, Literal, NamedTuple

import polars as pl

from treequery.errors import InputError, MissingExtraError
from treequery.inputs.cells import EXACT_IN_FLOAT
from treequery.inputs.number_text import GAPS, WITH_DECIMAL_COMMA, in_one_notation
from treequery.io import files
from treequery.io.options import ReadOptions
from treequery.io.tables import unread_cells
from treequery.io.tables.table import HEADER_WITHIN, Fault, Header, Table, column_names, trimmed
from treequery.limits import require_modest_inflation, require_room_for_text

if TYPE_CHECKING:
    import fastexcel


def _cells(
    book: "fastexcel.ExcelReader", name: str, kind: Literal["string", "float", "boolean"]
) -> tuple[pl.DataFrame, bool]:
    """A sheet from its first row, with columns named by their index; and whether it is visible."""
    sheet = book.load_sheet(name, header_row=None, skip_rows=0, dtypes=kind)
    frame = sheet.to_polars()
    frame.columns = [str(column.absolute_index) for column in sheet.selected_columns]
    return frame, sheet.visible == "visible"


class _Sheet(NamedTuple):
    """A sheet that has the header."""

    name: str
    is_visible: bool
    text: pl.DataFrame  # below the header
    header: list[str]
    start: int  # the index of the row below the header


def _with_header(book: "fastexcel.ExcelReader", name: str, header: Header) -> _Sheet:
    text, is_visible = _cells(book, name, "string")
    if not text.width:
        raise InputError("the sheet is empty")
    text = trimmed(text)
    top = [list(row) for row in text.head(HEADER_WITHIN).fill_null("").rows()]
    at = header(top)
    if at is None:
        return _Sheet(name, is_visible, text, ["id", *[""] * (text.width - 1)], 0)
    return _Sheet(name, is_visible, text[at + 1 :], top[at], at + 1)


def _name_chosen(names: list[str], chosen: str | int) -> str:
    """A sheet by its name, in any case, or else by its number from 0."""
    for name in names:
        if isinstance(chosen, str) and name.casefold() == chosen.casefold():
            return name
    if str(chosen).isdecimal() and int(chosen) < len(names):
        return names[int(chosen)]
    raise InputError(f"there is no sheet {chosen!r}; the sheets are: {', '.join(map(repr, names))}")


def _choose(book: "fastexcel.ExcelReader", header: Header, chosen: str | int | None) -> _Sheet:
    """The sheet that the user names, or else the one visible sheet that has the header."""
    if chosen is not None:
        return _with_header(book, _name_chosen(book.sheet_names, chosen), header)
    fitting, refusals = [], []
    for name in book.sheet_names:
        try:
            fitting.append(_with_header(book, name, header))
        except InputError as refusal:
            refusals.append(refusal)
    if not fitting:
        raise max(refusals, key=lambda error: len(str(error)), default=InputError("it is empty"))
    visible = [sheet for sheet in fitting if sheet.is_visible]
    if len(visible) == 1:
        return visible[0]
    listed = ", ".join(repr(sheet.name) for sheet in visible or fitting)
    problem = "several sheets have" if visible else "only hidden sheets have"
    raise InputError(f"{problem} such a table ({listed}): choose one with sheet= (--sheet)")


def _all_digits(text: pl.Series, number: pl.Series) -> pl.Series:
    """fastexcel's own text of a number stops at nine decimals. Text cells stay as they are."""
    rounded = (text.cast(pl.Float64, strict=False) != number) & text.str.contains("^-?[0-9.]+$")
    return number.cast(pl.String).zip_with(rounded.fill_null(False), text).alias(text.name)


def _is_huge(number: pl.Series) -> pl.Series:
    return (number.abs() >= EXACT_IN_FLOAT).fill_null(False)


def _table(book: "fastexcel.ExcelReader", sheet: _Sheet, decimal: str | None) -> Table:
    """The rows as text, in which numbers are written as those typed into text cells are."""
    numbers = _cells(book, sheet.name, "float")[0][sheet.start :]
    columns = {text.name: _all_digits(text, numbers[text.name]) for text in sheet.text}
    faults = {}
    has_commas = any(text.str.contains(WITH_DECIMAL_COMMA).any() for text in columns.values())
    if decimal == "," or has_commas or any(_is_huge(number).any() for number in numbers):
        # Read as flags, numbers are true or false, and text is empty even if it spells a number.
        for flags in _cells(book, sheet.name, "boolean")[0][sheet.start :]:
            name, is_number = flags.name, flags.is_not_null()
            text, may_be_rounded = columns[name], is_number & _is_huge(numbers[name])
            if not may_be_rounded.any():
                columns[name] = in_one_notation(text, is_number, decimal)
            elif text.filter(~is_number).str.to_lowercase().is_in(GAPS).all():
                columns[name] = numbers[name]  # floats, which are refused as ids
            else:
                row = sheet.start + may_be_rounded.arg_true()[0]
                problem = "a number above 2^53 stands among text, and may be rounded: make it text"
                faults[name] = Fault(problem, unread_cells.place(sheet.name, row, int(name)))
    frame, first_row, name = pl.DataFrame(list(columns.values())), sheet.start + 1, sheet.name
    return Table(
        frame, frame, lambda row: f"row {first_row + row} of the sheet {name!r}", faults=faults
    )


def read(path: files.FilePath, header: Header, options: ReadOptions) -> Table:
    try:
        import fastexcel
    except ImportError:
        raise MissingExtraError.of("xlsx", "fastexcel") from None
    try:
        with files.open_bytes(path) as file, zipfile.ZipFile(file) as archive:
            parts = archive.infolist()
            inflated = sum(part.file_size for part in parts)
            require_modest_inflation(sum(part.compress_size for part in parts), inflated)
            require_room_for_text(inflated)
            file.seek(0)
            book = fastexcel.read_excel(file.read())
            sheet = _choose(book, header, options.sheet)
            unread = unread_cells.by_column(archive, sheet.name, sheet.start)
        rows = _table(book, sheet, options.decimal)
    except (zipfile.BadZipFile, fastexcel.FastExcelError) as error:
        raise InputError(f"cannot be read as xlsx: {str(error).splitlines()[0]}") from None
    rows = unread_cells.filled_in(rows, unread, sheet.start)
    return rows.without_empty_rows().named(column_names(sheet.header, rows.frame))
