"""Write a table that comes in chunks, in the format that its name says."""

import contextlib
import gzip
import io
import sys
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO

import polars as pl

from treequery.errors import InputError
from treequery.io import files

_SEPARATORS = {"": ",", "csv": ",", "tsv": "\t", "txt": "\t"}


@contextlib.contextmanager
def polars_errors(path: object) -> Iterator[None]:
    try:
        yield
    except pl.exceptions.PolarsError as error:
        raise OSError(f"cannot write {path}: {str(error).splitlines()[0]}") from None


def _write_text(chunks: Iterable[pl.DataFrame], file: IO[bytes] | gzip.GzipFile, sep: str) -> None:
    for number, chunk in enumerate(chunks):
        buffer = io.BytesIO()  # so that a closed pipe or a full disk is Python's own error
        chunk.write_csv(buffer, separator=sep, include_header=number == 0)
        file.write(buffer.getbuffer())


def _write_parquet(chunks: Iterable[pl.DataFrame], file: IO[bytes], beside: Path) -> None:
    """Polars cannot append to a file, so the chunks wait on disk."""
    with tempfile.TemporaryDirectory(prefix=".treequery-", dir=beside) as folder:
        parts = []
        for number, chunk in enumerate(chunks):
            parts.append(Path(folder, str(number)))
            chunk.write_parquet(parts[-1], compression="lz4", statistics=False)
        pl.scan_parquet(parts, glob=False, hive_partitioning=False).sink_parquet(file)


def write(chunks: Iterable[pl.DataFrame], path: files.FilePath | None) -> None:
    """To a file that appears whole or not at all; with no path, as CSV to standard output."""
    if path is None:
        with polars_errors("CSV"):
            return _write_text(chunks, sys.stdout.buffer, ",")
    suffix = files.suffix(path)
    if suffix not in _SEPARATORS and (suffix != "parquet" or files.is_gzip(path)):
        raise InputError(
            f"cannot write {path}: end its name in .csv, .tsv or .txt (with or without .gz), or"
            " in .parquet"
        )
    with files.replacing(path) as file, polars_errors(path):
        if suffix == "parquet":
            return _write_parquet(chunks, file, Path(path).absolute().parent)
        if not files.is_gzip(path):
            return _write_text(chunks, file, _SEPARATORS[suffix])
        with gzip.GzipFile("", "wb", 3, file, mtime=0) as packed:
            return _write_text(chunks, packed, _SEPARATORS[suffix])
