"""Write a table that comes in chunks, in the format that its name says."""

import contextlib
import io
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO, Literal

import polars as pl

from treequery.errors import InputError
from treequery.io import files, output
from treequery.limits import require_polars

_SEPARATORS = {"": ",", "csv": ",", "tsv": "\t", "txt": "\t"}
_SUFFIXES = (*_SEPARATORS, "xlsx", "parquet")

_TEXT_TYPES = (pl.String, pl.Categorical, pl.Enum)


@contextlib.contextmanager
def polars_errors(path: object) -> Iterator[None]:
    require_polars()
    try:
        yield
    except pl.exceptions.PolarsError as error:
        raise OSError(f"cannot write {path}: {str(error).splitlines()[0]}") from None


def fits_a_cell(kind: pl.DataType) -> bool:
    """Whether a text table or a sheet can hold a column of this type."""
    return not kind.is_nested() and kind not in (pl.Binary, pl.Object)


def _plain(column: pl.Series) -> pl.Series:
    """The column in a type that text tables and sheets have."""
    if not fits_a_cell(column.dtype):
        raise InputError(
            f"the column {column.name!r} holds {column.dtype}, which only .parquet can keep"
        )
    if column.dtype == pl.Duration:
        return column.dt.to_string("iso")
    return column.cast(pl.String) if column.dtype in _TEXT_TYPES else column


def has_outer_spaces(text: pl.Series) -> bool:
    return bool((text.str.strip_chars().str.len_bytes() != text.str.len_bytes()).any())


def _quoted(text: pl.Series, separator: str) -> pl.Series:
    """In quotes where CSV needs them, and where a reader would take spaces for padding."""
    needs_quotes = text.str.contains(rf'^$|^\s|\s$|["\r\n{separator}]')
    in_quotes = '"' + text.str.replace_all('"', '""', literal=True) + '"'
    return in_quotes.zip_with(needs_quotes, text).alias(text.name)


def _heading(name: str, separator: str) -> str:
    """Most names are plain words, which need no call of Polars."""
    is_plain = name.replace(":", "_").isidentifier()
    return name if is_plain else _quoted(pl.Series([name]), separator).item()


def _refuse_line_breaks(text: pl.Series) -> None:
    if len(broken := text.filter(text.str.contains(r"[\r\n]"))):
        raise InputError(
            f"the cell {broken[0]!r:.60} of {text.name!r} has a line break, which a file with tabs"
            " cannot hold: write .csv, .xlsx or .parquet"
        )


def _lines(chunk: pl.DataFrame, separator: str) -> bytes:
    """The rows as text. Python writes them, so a closed pipe or a full disk is its own error."""
    columns = [_plain(column) for column in chunk]
    texts = [column for column in columns if column.dtype == pl.String]
    if separator == "\t":
        for text in texts:
            _refuse_line_breaks(text)
    lines = _by_polars(columns, separator, "necessary")
    if _may_hold_spaces(lines, separator) and any(map(has_outer_spaces, texts)):
        columns = [_quoted(c, separator) if c.dtype == pl.String else c for c in columns]
        return _by_polars(columns, separator, "never")  # it would leave those cells bare
    return lines


def _by_polars(
    columns: list[pl.Series], separator: str, quotes: Literal["necessary", "never"]
) -> bytes:
    buffer = io.BytesIO()
    pl.DataFrame(columns).write_csv(
        buffer, separator=separator, include_header=False, quote_style=quotes
    )
    return buffer.getvalue()


def _may_hold_spaces(lines: bytes, separator: str) -> bool:
    """Many times quicker than a look at each cell."""
    spaces = " \t\v\f".replace(separator, "").encode()
    return not lines.isascii() or any(space in lines for space in spaces)


def _write_text(chunks: Iterable[pl.DataFrame], file: IO[bytes], separator: str) -> None:
    for number, chunk in enumerate(chunks):
        lines = _lines(chunk, separator)
        if number == 0:
            names = (_heading(name, separator) for name in chunk.columns)
            file.write(f"{separator.join(names)}\n".encode())
        file.write(lines)


def _write_parquet(chunks: Iterable[pl.DataFrame], file: IO[bytes], beside: Path) -> None:
    """Polars cannot append to a file, so the chunks wait on disk."""
    nameable = str(beside).isprintable()  # Polars takes no name that is not UTF-8
    with tempfile.TemporaryDirectory("", ".treequery-", beside if nameable else None) as folder:
        parts = []
        for number, chunk in enumerate(chunks):
            parts.append(Path(folder, str(number)))
            chunk.write_parquet(parts[-1], compression="lz4", statistics=False)
        pl.scan_parquet(parts, glob=False, hive_partitioning=False).sink_parquet(file)


def write(chunks: Iterable[pl.DataFrame], path: files.FilePath | None) -> None:
    """To a file that appears whole or not at all; with no path or `-`, CSV to standard output."""
    path = output.STANDARD_OUTPUT if path is None else path
    suffix = files.suffix(path)
    if suffix not in (_SEPARATORS if files.is_gzip(path) else _SUFFIXES):
        raise InputError(
            f"cannot write {path}: end its name in .csv, .tsv or .txt (with or without .gz), or"
            " in .xlsx or .parquet"
        )
    with polars_errors(path), output.replacing(path) as file:
        if suffix == "parquet":
            _write_parquet(chunks, file, Path(path).absolute().parent)
        elif suffix == "xlsx":
            from treequery.io.tables import workbooks

            workbooks.write((pl.DataFrame(list(map(_plain, chunk))) for chunk in chunks), file)
        else:
            with files.packing(file, path) as packed:
                _write_text(chunks, packed, _SEPARATORS[suffix])
