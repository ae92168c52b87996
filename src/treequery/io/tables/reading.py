"""The one reader of tables, whatever their format and whatever they are for."""

import bisect
import itertools
from collections.abc import Callable, Iterable, Iterator

import polars as pl

from treequery.errors import InputError
from treequery.io import files
from treequery.io.options import (
    DATABASE,
    DATABASE_SUFFIXES,
    NO_OPTIONS,
    PARQUET,
    TEXT_SUFFIXES,
    TEXT_TABLE,
    WORKBOOK,
    ReadOptions,
)
from treequery.io.tables import delimited, layouts
from treequery.io.tables.layouts import Layout
from treequery.io.tables.table import Header, Table
from treequery.limits import require_polars

# The formats that are not text, with the options that apply to each.
_BINARY = {"parquet": PARQUET, "xlsx": WORKBOOK, **dict.fromkeys(DATABASE_SUFFIXES, DATABASE)}
_PARQUET_OPENING = b"PAR1"


def _format_of(path: files.Source, first_bytes: bytes, options: ReadOptions) -> str:
    """The suffix, unless the user, a folder or Parquet's own mark says more."""
    if options.format is not None:
        return options.format
    suffix = files.suffix(path)
    if suffix in (*_BINARY, *TEXT_SUFFIXES):
        return suffix
    is_parquet = files.is_folder(path) or first_bytes.startswith(_PARQUET_OPENING)
    return "parquet" if is_parquet else suffix


def _binary(
    source: files.Source, format: str, header: Header, options: ReadOptions, kept: bool
) -> Iterator[Table]:
    with files.on_disk(source) as path:
        if files.is_gzip(path):
            raise InputError(f"only text formats can be read gzipped, and {format} is not one")
        if format == "parquet":
            from treequery.io.tables import parquet

            yield from parquet.chunks(path, header, kept)
        elif format == "xlsx":
            from treequery.io.tables import sheets

            yield sheets.read(path, header, options)
        else:
            from treequery.io.tables import databases

            yield databases.read(path, header, options)


def _parts(
    source: files.Source, header: Header, options: ReadOptions, kept: bool
) -> Iterator[Table]:
    require_polars()
    with files.peeked(source, options.encoding) as (path, first_bytes):
        format = _format_of(path, first_bytes, options)
        options.require_only(_BINARY.get(format, TEXT_TABLE), format or "txt")
        if format in _BINARY:
            yield from _binary(path, format, header, options, kept)
            return
        spaces = () if format in ("csv", "tsv") else (layouts.SPACES,)
        separators = (*layouts.SEPARATORS, *spaces)
        texts = files.blocks(path, kept, options.encoding, any_length=not kept)
        yield from delimited.chunks(texts, lambda top: layouts.from_header(top, header, separators))


def _as_told(rows: Table, options: ReadOptions) -> Table:
    rows = rows._replace(marks=rows.marks._replace(decimal=options.decimal))
    return rows.without_duplicates() if options.drop_duplicates else rows


def joined(chunks: Iterable[Table]) -> Table:
    """One table of several chunks, whose rows keep their places in the file."""
    parts = list(chunks)
    if len(parts) == 1:
        return parts[0]
    starts = [0, *itertools.accumulate(len(part.frame) for part in parts[:-1])]
    namers = [part.name_row for part in parts]

    def name_row(row: int) -> str:
        at = bisect.bisect_right(starts, row) - 1
        return namers[at](row - starts[at])

    frame = pl.concat([part.frame for part in parts])
    is_as_written = all(part.as_written is part.frame for part in parts)
    as_written = frame if is_as_written else pl.concat([part.as_written for part in parts])
    return parts[0]._replace(frame=frame, as_written=as_written, name_row=name_row)


def read(path: files.Source, header: Header, options: ReadOptions = NO_OPTIONS) -> Table:
    """All the rows below the header."""
    rows = _as_told(joined(_parts(path, header, options, kept=True)), options)
    return rows._replace(source=files.name_of(path))


def chunks(
    path: files.Source, header: Header, options: ReadOptions = NO_OPTIONS, kept: bool = False
) -> Iterator[Table]:
    """At least one chunk. Unless they are to be `kept`, memory does not grow with the file.

    That holds for text and Parquet, as long as no row is to be compared with all the others.
    """
    if options.drop_duplicates:
        return iter([read(path, header, options)])
    return (_as_told(rows, options) for rows in _parts(path, header, options, kept))


def read_fixed(
    texts: Iterable[str], find_layout: Callable[[str], Layout], needed: int, options: ReadOptions
) -> Table:
    """The rows of a text whose columns a format fixes, each of which needs so many cells."""
    require_polars()
    rows = _as_told(joined(delimited.chunks(texts, find_layout)), options)
    if not len(rows.frame):
        raise InputError("the file has no rows")
    if (last := rows.frame.to_series(needed - 1)).null_count():
        expected = f"a row needs {needed} cells: {', '.join(rows.frame.columns[:needed])}"
        raise InputError(expected, place=rows.name_row(last.is_null().arg_true()[0]))
    return rows
