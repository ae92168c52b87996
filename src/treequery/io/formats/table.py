"""A tree in a table: a node table, an edge list or a column of paths, as the user names them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from treequery.errors import InputError, placed
from treequery.inputs import number_text
from treequery.inputs.id_columns import IdColumn, id_column, in_kind
from treequery.inputs.packed_text import Text
from treequery.io import files
from treequery.io.frames import assemble, forest_of, id_columns
from treequery.io.options import ReadOptions, Roles
from treequery.io.tables import reading, stray_rows
from treequery.io.tables.table import Fault, Header, Table, holding
from treequery.model.building import roots_in_kind
from treequery.model.columns import Column, Columns, find_column, matches
from treequery.model.model import Model, Origin

_ERROR_CELLS = ["#N/A", "#REF!", "#VALUE!", "#NAME?", "#DIV/0!", "#NUM!", "#NULL!", "#SPILL!"]


class Listing(NamedTuple):
    """The rows of a node table or an edge list, before anything says that they make a tree."""

    rows: Table
    roles: Roles
    names: tuple[str, str]  # of the two columns of ids
    first: IdColumn
    second: IdColumn


def _printed(ids: IdColumn) -> IdColumn | None:
    """Text ids as integers, if every one prints back as it was typed."""
    if not isinstance(ids.keys, Text):
        return ids
    if ids.missing is None:
        keys = ids.keys.printed_integers()
        return None if keys is None else IdColumn(keys)
    filled = ids.keys.take(np.flatnonzero(~ids.missing))
    return None if filled.printed_integers() is None else IdColumn(*ids.as_integers())


def _count_missing(*columns: IdColumn) -> int:
    return sum(int(ids.missing.sum()) for ids in columns if ids.missing is not None)


def _ends_in_one_kind(a: IdColumn, b: IdColumn) -> tuple[IdColumn, IdColumn]:
    """The ends of a text table's edges. Beside integers, a column of whole floats is integers."""
    first, second = _printed(a), _printed(b)
    if first or second:
        both = first or IdColumn(*a.as_integers()), second or IdColumn(*b.as_integers())
        if _count_missing(*both) == _count_missing(a, b):
            return both
    return a, b


def listed(rows: Table, roles: Roles) -> Listing:
    names = id_columns(roles, dict.fromkeys(rows.frame.columns))
    rows = stray_rows.without_units(rows, names)
    if not len(rows.frame):
        raise InputError("the table has a header but no rows")
    first, second = (id_column(rows.column(n).alias(""), f"the cells of {n!r}") for n in names)
    if not rows.has_types and roles.node is not None:
        first = _printed(first) or first
    elif not rows.has_types:
        first, second = _ends_in_one_kind(first, second)
    return Listing(rows, roles, names, first, second)


def columns_of(
    rows: Table, names: Sequence[str], on_edges: bool, length: object = None
) -> dict[str, Column]:
    """These columns as a tree keeps them: numbers where that loses nothing.

    A column that cannot be read for sure is refused when it is asked for, by its file's name.
    The column `length` is asked for while the file is read, which can name the line too.
    """
    by_name = dict(zip(rows.frame.columns, rows.frame.get_columns(), strict=True))
    may_be_numbers = not rows.has_types or rows.marks.decimal is not None
    texts = [by_name[name] for name in names if may_be_numbers and by_name[name].dtype == pl.String]
    numbers = number_text.numbers_among(texts, rows.marks)
    columns, lengths = {}, [] if length is None else matches(length, names)
    for name in names:
        cells = by_name[name]
        stored = rows.faults.get(name) or numbers.get(name, cells)
        if isinstance(stored, InputError):
            stored = Fault(stored.args[0], rows.name_row(stored.row or 0))
        if isinstance(stored, Fault):
            stored = stored._replace(source=rows.source)
        source = None if name in lengths else rows.source
        columns[name] = Column(stored, on_edges, cells if may_be_numbers else None, source)
    return columns


def _refuse_false_ids(listing: Listing) -> None:
    """Among text, a footer, a second header or a spreadsheet's error would pass for a node."""
    rows, names = listing.rows, listing.names
    if rows.has_types or not isinstance(listing.first.keys, Text):
        return
    if rows.frame[names[1]].dtype == pl.String:
        stray_rows.refuse_footer(rows, names)
        stray_rows.refuse_remarks(rows, names)
        stray_rows.refuse_repeated_header(rows, names)
    for name in names if listing.roles.node is None else names[:1]:
        ids = rows.frame[name].alias("").cast(pl.String)
        if not ids.str.starts_with("#").any():
            continue
        for row in ids.is_in(_ERROR_CELLS).arg_true().head(1):
            raise InputError(f"the cell of {name!r} holds the error {ids[row]}: mend it", row)


def from_listing(listing: Listing, format: str = "table") -> Model:
    rows, roles, names, first, second = listing
    _refuse_false_ids(listing)
    roots = roots_in_kind(roles.root, isinstance(first.keys, Text))
    forest = forest_of(roles, first, second, roots)
    others = [name for name in rows.frame.columns if name not in names]
    kept = columns_of(rows, others, forest.edges is not None, roles.length)
    return assemble(forest, Columns(kept), Origin(format, names), roles.length)


def _holding_with_length(roles: Roles, *names: object) -> Header:
    return holding(*names) if roles.length is None else holding(*names, roles.length)


def listing(path: files.FilePath, roles: Roles, options: ReadOptions) -> Listing:
    def header(top: list[list[str]]) -> int | None:
        widest = [cell for cell in max(top, key=len, default=[]) if cell]
        return _holding_with_length(roles, *roles.ends(widest))(top)

    rows = reading.read(path, header, options)
    with placed(files.name_of(path), rows.name_row):
        return listed(rows, roles)


def _read_paths(path: files.FilePath, roles: Roles, options: ReadOptions) -> Model:
    from treequery.model.prefixes import forest_of_paths

    if any(role is not None for role in roles._replace(paths=None, length=None)):
        raise InputError("paths (--path) give the ids, parents and roots: name only a length too")
    rows = reading.read(path, _holding_with_length(roles, roles.paths), options)
    with placed(files.name_of(path), rows.name_row):
        name = find_column(roles.paths, rows.frame.columns)
        forest = forest_of_paths(in_kind(rows.column(name).alias(""), text=True))
        others = [other for other in rows.frame.columns if other != name]
        kept = columns_of(rows, others, on_edges=False, length=roles.length)
        return assemble(forest, Columns(kept), Origin("table", (name, "parent")), roles.length)


def read(path: files.FilePath, roles: Roles, options: ReadOptions) -> Model:
    if roles.paths is not None:
        return _read_paths(path, roles, options)
    found = listing(path, roles, options)
    with placed(files.name_of(path), found.rows.name_row):
        return from_listing(found)


def write(model: Model, path: files.FilePath) -> None:
    from treequery.io import exporting

    exporting.write_table(model, path)
