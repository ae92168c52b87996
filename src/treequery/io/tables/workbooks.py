"""Write a table as an Excel workbook of one sheet, a row at a time, through XlsxWriter."""

import contextlib
import datetime
import io
import math
import tempfile
from collections.abc import Callable, Iterable
from typing import IO, Any, TypeAlias

import polars as pl

from treequery.errors import MissingExtraError, TooLargeError
from treequery.limits import require_memory

MAX_ROWS = (1 << 20) - 1  # under the header
MAX_COLUMNS = 1 << 14
MAX_CHARACTERS = (1 << 15) - 1  # in a cell, as UTF-16 counts them

_LARGEST_INTEGER = 10**15 - 1  # Excel keeps 15 digits
_FIRST_DAY = datetime.date(1900, 3, 1)  # before it, spreadsheet programs disagree on the calendar
_LAST_YEAR = 9999
_OTHER_FORMATS = "write .csv or .parquet"

WriteCell: TypeAlias = Callable[[int, int, Any], object]  # takes the row, the column and the cell


class _AllDigits(float):
    """XlsxWriter prints 16 digits of a number, and a float may need 17."""

    def __format__(self, _: str) -> str:
        return repr(self)


def _require_short_cells(text: pl.Series) -> None:
    for cell in text.filter(text.str.len_bytes() > MAX_CHARACTERS):
        if len(cell.encode("utf-16-le")) // 2 > MAX_CHARACTERS:
            raise TooLargeError(
                f"the cell {cell[:20]!r}... is past Excel's limit of {MAX_CHARACTERS:,} characters:"
                f" {_OTHER_FORMATS}"
            )


def _gathered(chunks: Iterable[pl.DataFrame]) -> pl.DataFrame:
    """The whole table, so that one that is too large is refused before the slow work begins."""
    kept, rows = [], 0
    for chunk in chunks:
        kept.append(chunk)
        rows += len(chunk)
        if rows > MAX_ROWS or chunk.width > MAX_COLUMNS:
            raise TooLargeError(
                f"the table is past Excel's limit of {MAX_ROWS:,} rows and {MAX_COLUMNS:,} columns:"
                f" {_OTHER_FORMATS}"
            )
        require_memory(int(chunk.estimated_size()), "the next rows of a sheet")
        for text in [pl.Series(chunk.columns, dtype=pl.String), *chunk]:
            if text.dtype == pl.String:
                _require_short_cells(text)
    return pl.concat(kept)


def _are_excel_dates(column: pl.Series) -> bool:
    """Excel has no time zones, and its days are floats that cannot tell all instants apart."""
    if isinstance(column.dtype, pl.Datetime):
        if column.dtype.time_zone or (column.dt.nanosecond() > 0).any():
            return False
    elif column.dtype != pl.Date:
        return False
    return ((column.cast(pl.Date) >= _FIRST_DAY) & (column.dt.year() <= _LAST_YEAR)).all()


class _Sheet:
    """Writes each cell as its own type, so that no text is taken for a formula or a link."""

    def __init__(self, book: Any) -> None:
        self._book, self._sheet = book, book.add_worksheet()
        self._sheet.freeze_panes(1, 0)

    def _float(self, row: int, column: int, cell: float) -> None:
        if math.isfinite(cell):
            self._sheet.write_number(row, column, _AllDigits(cell))
        elif math.isinf(cell):
            self._sheet.write_string(row, column, str(cell))

    def _prepared(self, column: pl.Series) -> tuple[pl.Series, WriteCell]:
        """A column and how to write its cells. What Excel would change is written as text."""
        kind = column.dtype
        if kind.is_float():
            return column, self._float
        if kind == pl.Boolean:
            return column, self._sheet.write_boolean
        if kind.is_integer() and (column.cast(pl.Float64).abs() <= _LARGEST_INTEGER).all():
            style = self._book.add_format({"num_format": "0"})  # not 1.23E+11
            return column, lambda *cell: self._sheet.write_number(*cell, style)
        if _are_excel_dates(column):
            pattern = "yyyy-mm-dd" if kind == pl.Date else "yyyy-mm-dd hh:mm:ss"
            style = self._book.add_format({"num_format": pattern})
            return column, lambda *cell: self._sheet.write_datetime(*cell, style)
        text = column.dt.to_string() if kind.is_temporal() else column.cast(pl.String)
        return text, self._sheet.write_string

    def close_drafts(self) -> None:
        """After an error, XlsxWriter leaves its temporary files open."""
        for draft in (self._sheet.fh, self._sheet.row_data_fh):
            with contextlib.suppress(OSError):
                draft.close()

    def fill(self, table: pl.DataFrame) -> None:
        for number, name in enumerate(table.columns):
            self._sheet.write_string(0, number, name)
        columns, writers = zip(*map(self._prepared, table), strict=True)
        for row, cells in enumerate(pl.DataFrame(columns).iter_rows(), 1):
            for number, cell in enumerate(cells):
                if cell is not None:
                    writers[number](row, number, cell)


def write(chunks: Iterable[pl.DataFrame], file: IO[bytes]) -> None:
    """The chunks have no nested columns."""
    try:
        import xlsxwriter  # type: ignore[import-untyped]
    except ImportError:
        raise MissingExtraError.of("xlsx", "XlsxWriter") from None
    table, packed = _gathered(chunks), io.BytesIO()
    with tempfile.TemporaryDirectory(prefix="treequery-") as folder:
        options = {"constant_memory": True, "tmpdir": folder, "use_zip64": True}
        book = xlsxwriter.Workbook(packed, options)
        sheet = _Sheet(book)
        try:
            sheet.fill(table)
            book.close()
        except xlsxwriter.exceptions.FileCreateError as error:
            raise error.args[0] from None  # the OSError that it wraps
        finally:
            sheet.close_drafts()
    file.write(packed.getbuffer())
