"""One table of an SQLite database or a GeoPackage, which is opened read-only."""

import contextlib
import re
import sqlite3
from collections.abc import Sequence
from pathlib import Path

import polars as pl

from treequery.errors import InputError
from treequery.inputs.cells import EXACT_IN_FLOAT
from treequery.inputs.number_text import in_one_notation
from treequery.io import files
from treequery.io.options import ReadOptions
from treequery.io.tables.table import Header, Table
from treequery.limits import require_memory
from treequery.model.columns import matches

_OWN_TABLES = ("sqlite_", "gpkg_", "gpkgext_", "rtree_")  # the formats' own bookkeeping
_NOT_PLAIN = re.compile(  # the declared types of blobs and geometries, but not FLOATING POINT
    r"(?i).*BLOB|GEOM|(MULTI|COMPOUND)?(POINT[ZM]*\b|LINESTRING|POLYGON|CURVE|SURFACE|CIRCULARSTRING)"
)
_ROWS_AT_ONCE = 1 << 16
_BYTES_PER_CELL = 64  # as a Python object


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _plain_columns(database: sqlite3.Connection, table: str) -> list[str]:
    """Newer SQLites call any untyped column of a view a BLOB, so there only its cells can tell."""
    views = database.execute("SELECT name FROM sqlite_master WHERE type = 'view'")
    untyped = "BLOB" if (table,) in views else ""
    query = "SELECT name, type FROM pragma_table_xinfo(?) WHERE hidden != 1"
    columns = database.execute(query, [table])
    return [name for name, kind in columns if kind == untyped or not _NOT_PLAIN.match(kind)]


def _choose(database: sqlite3.Connection, header: Header, layer: str | None) -> str:
    """The table that the user names, or else the one table that has the columns."""
    query = "SELECT name FROM sqlite_master WHERE type IN ('table', 'view')"
    everything: list[str] = [name for (name,) in database.execute(query)]
    tables = [name for name in everything if not name.lower().startswith(_OWN_TABLES)]
    listed = ", ".join(map(repr, tables)) or "none"
    if layer is not None:
        if len(found := matches(layer, everything)) != 1:
            raise InputError(f"there is no table {layer!r}; the tables are: {listed}")
        header([_plain_columns(database, found[0])])
        return str(found[0])
    fitting, refusals = [], []
    for table in tables:
        try:
            header([_plain_columns(database, table)])
            fitting.append(table)
        except (InputError, sqlite3.OperationalError) as refusal:  # or it needs an extension
            refusals.append(f"In {table!r}: {refusal}")
    if not fitting:
        raise InputError(". ".join(["no table fits", *refusals]) if tables else "it has no tables")
    if len(fitting) > 1:
        listed = ", ".join(map(repr, fitting))
        raise InputError(f"several tables fit ({listed}): choose one with layer= (--layer)")
    return fitting[0]


def _series(name: str, cells: Sequence[object], decimal: str | None) -> pl.Series | None:
    """A column in the type that holds every cell, since each has its own. None if any is bytes."""
    kinds = set(map(type, cells))
    if bytes in kinds:
        return None
    if str in kinds and "" in cells:  # as a table that was imported from text has for its gaps
        cells = [None if cell == "" else cell for cell in cells]
        kinds = set(map(type, cells))
    kinds.discard(type(None))
    if kinds <= {int}:
        return pl.Series(name, cells, pl.Int64)
    if kinds == {float}:
        return pl.Series(name, cells, pl.Float64)
    if str not in kinds and all(abs(c) <= EXACT_IN_FLOAT for c in cells if isinstance(c, int)):
        return pl.Series(name, cells, pl.Float64, strict=False)
    if kinds == {str}:
        return pl.Series(name, cells, pl.String)
    text = pl.Series(name, [None if cell is None else str(cell) for cell in cells], pl.String)
    return in_one_notation(text, pl.Series([isinstance(cell, float) for cell in cells]), decimal)


def _frame(database: sqlite3.Connection, table: str, decimal: str | None) -> pl.DataFrame:
    names = _plain_columns(database, table)
    selected = ", ".join(map(_quoted, names))
    cursor = database.execute(f"SELECT {selected} FROM {_quoted(table)} NOT INDEXED")  # in order
    columns: list[list[object]] = [[] for _ in names]
    while rows := cursor.fetchmany(_ROWS_AT_ONCE):
        for column, cells in zip(columns, zip(*rows, strict=True), strict=True):
            column.extend(cells)
        require_memory(len(columns[0]) * len(names) * _BYTES_PER_CELL, f"the table {table!r}")
    typed = (_series(name, cells, decimal) for name, cells in zip(names, columns, strict=True))
    return pl.DataFrame([cells for cells in typed if cells is not None])


def read(path: files.FilePath, header: Header, options: ReadOptions) -> Table:
    address = f"{Path(path).absolute().as_uri()}?mode=ro"
    try:
        with contextlib.closing(sqlite3.connect(address, uri=True)) as database:
            database.execute("PRAGMA trusted_schema = OFF")
            table = _choose(database, header, options.layer)
            frame = _frame(database, table, options.decimal)
    except sqlite3.Error as error:
        raise InputError(f"cannot be read as an SQLite database: {error}") from None
    return Table(frame, frame, lambda row: f"row {row + 1} of the table {table!r}", has_types=True)
