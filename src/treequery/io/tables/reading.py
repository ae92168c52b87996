"""The one reader of tables, whatever their format and whatever they are for."""

import bisect
import contextlib
import itertools
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from treequery.errors import InputError
from treequery.io import files
from treequery.io.options import NO_OPTIONS, PARQUET, TEXT_TABLE, WORKBOOK, ReadOptions
from treequery.io.tables import delimited, sheets
from treequery.io.tables.delimited import Layout
from treequery.io.tables.table import Header, Table
from treequery.limits import require_memory
from treequery.runtime import progress

ROWS_PER_CHUNK = 1 << 18

_SEPARATORS = "\t;,|"  # where a header holds several, the first of these
_BYTES_PER_CELL = 8


@contextlib.contextmanager
def _parquet_errors() -> Iterator[None]:
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        cause = str(error).partition("\n")[0]
        raise InputError(f"cannot be read as Parquet; it may be truncated ({cause})") from None


def parquet_metadata(path: files.FilePath) -> dict[str, str]:
    with files.open_bytes(path) as file, _parquet_errors():
        return pl.read_parquet_metadata(file)


def _parquet(path: files.FilePath, header: Header, kept: bool) -> Iterator[Table]:
    with files.open_bytes(path), _parquet_errors():
        scan = pl.scan_parquet(Path(path).absolute(), glob=False, hive_partitioning=False)
        names, total = scan.collect_schema().names(), scan.select(pl.len()).collect().item()
        header([names])
        if kept:
            require_memory(total * len(names) * _BYTES_PER_CELL, f"a table of {total:,} rows")
        whole, start = kept or not total, 1
        for frame in [scan.collect()] if whole else scan.collect_batches(chunk_size=ROWS_PER_CHUNK):

            def name_row(row: int, start: int = start) -> str:
                return f"row {start + row}"

            start += len(frame)
            progress.report(f"reading {Path(path).name}", start / (total + 1))
            yield Table(frame, frame, name_row, has_types=True)


def chunks(
    path: files.FilePath,
    header: Header | Layout,
    options: ReadOptions = NO_OPTIONS,
    kept: bool = False,
) -> Iterator[Table]:
    """At least one chunk. Unless they are to be `kept`, memory does not grow with the file."""
    format = options.format or files.suffix(path)
    options.require_only({"parquet": PARQUET, "xlsx": WORKBOOK}.get(format, TEXT_TABLE), format)
    if isinstance(header, Layout) or format not in ("parquet", "xlsx"):
        separators = _SEPARATORS + delimited.SPACES * (format not in ("csv", "tsv"))
        return delimited.chunks(path, header, separators, kept)
    if files.is_gzip(path):
        raise InputError(f"only text formats can be read gzipped, and {format} is not one")
    return (
        _parquet(path, header, kept) if format == "parquet" else iter([sheets.read(path, header)])
    )


def read(path: files.FilePath, header: Header | Layout, options: ReadOptions = NO_OPTIONS) -> Table:
    parts = list(chunks(path, header, options, kept=True))
    starts = [0, *itertools.accumulate(len(part.frame) for part in parts[:-1])]

    def name_row(row: int) -> str:
        at = bisect.bisect_right(starts, row) - 1
        return parts[at].name_row(row - starts[at])

    frame = pl.concat([part.frame for part in parts])
    return parts[0]._replace(frame=frame, as_written=frame, name_row=name_row)


def read_fixed(path: files.FilePath, layout: Layout, needed: int) -> Table:
    """The rows of a table whose columns a format fixes, each of which needs so many cells."""
    rows = read(path, layout)
    names = layout.names[:needed]
    expected = f"a row needs {needed} cells ({', '.join(names)}) with {layout.separator!r} between"
    if rows.frame.width < needed:
        raise InputError(expected)
    if (last := rows.frame[names[-1]]).null_count():
        raise InputError(expected, place=rows.name_row(last.is_null().arg_true()[0]))
    return rows
