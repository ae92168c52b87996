"""Read Parquet: a file, an open file, standard input, or a folder of parts."""

import contextlib
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

import polars as pl

from treequery.errors import InputError
from treequery.inputs.libraries import arrow_as_polars
from treequery.io import files
from treequery.io.tables.table import ROWS_PER_CHUNK, Fault, Header, Table
from treequery.limits import require_memory, require_polars
from treequery.runtime import progress

_MAGIC = b"PAR1"  # opens and ends every file

_BYTES_PER_CELL = 8
_NO_KEY = "__HIVE_DEFAULT_PARTITION__"


class _Part(NamedTuple):
    path: Path
    name: str = ""  # within its folder
    keys: tuple[tuple[str, str], ...] = ()  # the columns that folders such as `year=2020` stand for


class _Unreadable(InputError):
    """Polars cannot read the file."""


@contextlib.contextmanager
def _errors(part: str = "") -> Iterator[None]:
    require_polars()
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        cause = str(error).partition("\n")[0]
        raise _Unreadable(
            "cannot be read as Parquet; it may be truncated, or have a column of a type that Polars"
            f" lacks ({cause:.200})",
            place=part or None,
        ) from None


def metadata(source: files.Source) -> dict[str, str]:
    """A folder has none. To read a stream's rows as well, pass what `files.on_disk` gives."""
    if files.is_folder(source):
        return {}
    with files.on_disk(source) as path, files.open_bytes(path) as file, _errors():
        return pl.read_parquet_metadata(file)


def _in_natural_order(path: Path) -> list[str | int]:
    """`part.2` goes before `part.10`."""
    pieces = re.split(r"(\d+)", str(path))
    return [int(piece) if piece.isdecimal() else piece for piece in pieces]


def _is_part(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return path.suffix.lower() == ".parquet" or file.read(len(_MAGIC)) == _MAGIC


def _parts_in(folder: Path) -> list[_Part]:
    """The Parquet files at any depth, but for the hidden ones and those such as `_metadata`."""
    if (folder / "_delta_log").exists():
        raise InputError("a Delta table keeps deleted rows in its parts: export it as Parquet")
    parts = []
    for path in sorted(folder.rglob("*"), key=_in_natural_order):
        within = path.relative_to(folder)
        if not any(name.startswith((".", "_")) for name in within.parts) and _is_part(path):
            pairs = [name.split("=", 1) for name in within.parent.parts if "=" in name]
            keys = tuple((unquote(key), unquote(cell)) for key, cell in pairs)
            parts.append(_Part(path, str(within), keys))
    if not parts:
        raise InputError("the folder holds no Parquet file")
    return parts


@contextlib.contextmanager
def _scanning(part: _Part) -> Iterator[pl.LazyFrame]:
    path = part.path.absolute()
    with files.open_bytes(path) as file, _errors(part.name):
        nameable = str(path).isprintable()  # Polars takes no name that is not UTF-8
        scan = pl.scan_parquet(path if nameable else file, glob=False, hive_partitioning=False)
        for key, cell in part.keys:
            if key not in scan.collect_schema():
                scan = scan.with_columns(
                    pl.lit(None if cell == _NO_KEY else cell, pl.String).alias(key)
                )
        yield scan


def _common_type(first: pl.DataType, second: pl.DataType) -> pl.DataType | None:
    """The type that holds the cells of both unchanged, if there is one."""
    if first == second or second == pl.Null:
        return first
    if first == pl.Null:
        return second
    if first.is_signed_integer() and second.is_signed_integer():
        return pl.Int128() if pl.Int128 in (first, second) else pl.Int64()
    return pl.Float64() if first.is_float() and second.is_float() else None


def _survey(parts: list[_Part]) -> tuple[dict[str, pl.DataType], int]:
    """The columns that all parts must have, and the count of rows. Polars counts only to 2^32."""
    types: dict[str, pl.DataType] = {}
    total = 0
    for part in parts:
        with _scanning(part) as scan:
            own = dict(scan.collect_schema())
            total += scan.select(pl.len()).collect().item()
        types = types or own
        if odd := sorted(own.keys() ^ types.keys()):
            raise InputError(
                f"the column {odd[0]!r} is in only one of {parts[0].name} and {part.name}: the"
                " parts of a table must have the same columns"
            )
        for name, kind in own.items():
            if (common := _common_type(types[name], kind)) is None:
                raise InputError(
                    f"the column {name!r} is {kind} in {part.name}, and {types[name]} in an earlier"
                    " part: write all parts with one type"
                )
            types[name] = common
    return types, total


def _chunks_of(part: _Part, types: dict[str, pl.DataType], whole: bool) -> Iterator[Table]:
    first_row = 1
    with _scanning(part) as scan:
        for frame in [scan.collect()] if whole else scan.collect_batches(chunk_size=ROWS_PER_CHUNK):
            if part.name:
                frame = pl.DataFrame([frame[name].cast(kind) for name, kind in types.items()])

            def name_row(row: int, first_row: int = first_row) -> str:
                return f"row {first_row + row}" + (f" of {part.name}" if part.name else "")

            first_row += len(frame)
            yield Table(frame, frame, name_row, has_types=True)


def _chunks(path: files.FilePath, header: Header, kept: bool) -> Iterator[Table]:
    parts = _parts_in(Path(path)) if files.is_folder(path) else [_Part(Path(path))]
    types, total = _survey(parts)
    header([list(types)])
    if kept:
        require_memory(total * len(types) * _BYTES_PER_CELL, f"a table of {total:,} rows")
    work, done = f"reading {Path(files.name_of(path)).name}", 0
    for part in parts:
        for chunk in _chunks_of(part, types, whole=kept or not total):
            done += len(chunk.frame)
            progress.report(work, done / (total or 1))
            yield chunk


def _with_foreign_columns(path: files.FilePath) -> Table | None:
    """Polars gives up on a file for one column of a type that it lacks, and pyarrow does not."""
    try:
        import pyarrow.parquet

        with files.open_bytes(path) as file:
            arrow = pyarrow.parquet.ParquetFile(file).read()
    except (ImportError, OSError, ValueError, NotImplementedError):
        return None
    columns, faults = {}, {}
    for name, array in zip(arrow.column_names, arrow.columns, strict=True):
        try:
            columns[name] = arrow_as_polars(array)
        except InputError:
            columns[name] = pl.repeat(None, len(array), eager=True)
            problem = f"Polars cannot hold {array.type}: give the column another type"
            faults[name] = Fault(problem, f"the column {name!r}")
    frame = pl.DataFrame(columns)
    table = Table(frame, frame, lambda row: f"row {row + 1}", has_types=True, faults=faults)
    return table if faults else None


def chunks(source: files.Source, header: Header, kept: bool) -> Iterator[Table]:
    """At least one chunk. Unless they are to be `kept`, memory does not grow with the table."""
    with files.on_disk(source) as path:
        try:
            yield from _chunks(path, header, kept)
        except _Unreadable:
            is_one_chunk = kept and not files.is_folder(path)
            if not is_one_chunk or (table := _with_foreign_columns(path)) is None:
                raise
            header([table.frame.columns])
            yield table
