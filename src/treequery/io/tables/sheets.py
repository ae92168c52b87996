"""Excel workbooks, through fastexcel."""

import zipfile

import polars as pl

from treequery.errors import InputError, MissingExtraError
from treequery.inputs.cells import EXACT_IN_FLOAT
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
from treequery.limits import require_modest_inflation, require_room_for_text


def _exact(text: pl.Series, number: pl.Series) -> pl.Series:
    """A column as text with all its digits: fastexcel's own text stops at nine decimals.

    A column of numbers that reach 2^53 stays one of floats, since they may have been rounded.
    """
    huge = number.abs() >= EXACT_IN_FLOAT
    if huge.any() and text.filter(huge).to_list() == [f"{x:.0f}" for x in number.filter(huge)]:
        return number if number.null_count() == text.null_count() else text
    rounded = (text.cast(pl.Float64, strict=False) != number).fill_null(False)
    return number.cast(pl.String).zip_with(rounded, text).alias(text.name)


def read(path: files.FilePath, header: Header) -> Table:
    """The first sheet that has such a header."""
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
        refusals = []
        for sheet in book.sheet_names:
            whole = {"header_row": None, "skip_rows": 0}
            text = trimmed(book.load_sheet(sheet, dtypes="string", **whole).to_polars())  # type: ignore[call-overload]
            top = [list(row) for row in text.head(HEADER_WITHIN).fill_null("").rows()]
            try:
                at = header(top)
            except InputError as refusal:
                refusals.append(refusal)
                continue
            numbers = book.load_sheet(sheet, dtypes="float", **whole).to_polars()  # type: ignore[call-overload]
            start = 0 if at is None else at + 1
            frame = pl.DataFrame(list(map(_exact, text[start:], numbers[start:])))
            return _below_header(frame, ["id"] if at is None else top[at], start, sheet)
    except (zipfile.BadZipFile, fastexcel.FastExcelError) as error:
        raise InputError(f"cannot be read as xlsx: {str(error).splitlines()[0]}") from None
    raise max(refusals, key=lambda error: len(str(error)), default=InputError("it has no sheet"))


def _below_header(frame: pl.DataFrame, header: list[str], start: int, sheet: str) -> Table:
    frame = renamed(frame, column_names([*header, *[""] * (frame.width - len(header))], frame))
    filled = filled_rows(frame)
    frame = frame if filled is None else frame[filled]

    def name_row(row: int) -> str:
        return f"row {start + 1 + (row if filled is None else filled[row])} of the sheet {sheet!r}"

    return Table(frame, frame, name_row)
