"""A saved tree: one ordinary Parquet table, with notes in its metadata. See docs/saving.md."""

import functools
import io
import json
from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from treequery.errors import InputError, placed
from treequery.inputs.cells import Cells, cells
from treequery.io import exporting, files, frames, output
from treequery.io.formats import table as plain_table
from treequery.io.options import ReadOptions, Roles
from treequery.io.tables import checksum, parquet, writing
from treequery.io.tables.table import Table, unused_name
from treequery.limits import require_polars
from treequery.model import building
from treequery.model.columns import Column, Columns, id_series
from treequery.model.forest import Forest
from treequery.model.model import Model, Origin
from treequery.model.row_labels import UnsavedLabels

VERSION = 2
_KEY = "treequery"
_DAMAGED = "it is damaged, since its checksum does not match: restore it from a copy"
_DAMAGED_NOTES = "its treequery metadata is damaged"


class Notes(NamedTuple):
    version: int
    kind: str  # "nodes" or "edges"
    source_format: str
    ids: list[str]  # the columns node and parent, or source and target
    length: str | None  # the column of lengths
    length_is_own_column: bool  # one that the tree had, as against one added for saving
    roots: list[Any] | None  # of an edge list
    lone: list[Any]  # the nodes of an edge list that have no edge
    # From version 2:
    on_edges: Sequence[str] = ()
    node_ids: str | None = None  # of an edge list that has columns on nodes, and so a row for each
    numpy_types: Mapping[str, str] = MappingProxyType({})
    retired: list[list[int]] | None = None  # the old ids, and the new
    invented: list[Any] | None = None  # ids that Newick and pictures do not show
    had_row_labels: bool = False  # those of a pandas frame, which are not saved
    checksum: str | None = None  # last, where `checksum.fill_in` looks for it


# Saving


def _padded(series: pl.Series, rows: int) -> pl.Series:
    return series if len(series) == rows else pl.concat([series, series.clear(rows - len(series))])


def _ids_at(forest: Forest, rows: Any) -> list[Any]:
    return id_series(forest.ids).gather(rows).to_list() if len(rows) else []


def _table_and_notes(model: Model) -> tuple[pl.DataFrame, Notes]:
    forest, is_edge_list = model.forest, model.forest.edges is not None
    columns, length = exporting.columns_with_lengths(model)
    table = exporting.id_columns(model, is_edge_list, columns)
    numpy_types = {}
    for name, column in columns.items():
        stored = column.load()
        table.append(exporting.with_nulls(name, stored))
        if isinstance(stored, Cells) and table[-1].dtype.is_temporal():  # Polars has few units
            numpy_types[name] = str(stored.data.dtype)
    on_edges = [name for name, column in columns.items() if column.on_edges]
    node_ids = None
    if is_edge_list and len(on_edges) < len(columns):
        node_ids = unused_name("node", [series.name for series in table])
        table = [_padded(series, len(forest)) for series in table]
        table.append(id_series(forest.ids).alias(node_ids))
    notes = Notes(
        VERSION,
        kind="edges" if is_edge_list else "nodes",
        source_format=model.origin.format,
        ids=[table[0].name, table[1].name],
        length=length,
        length_is_own_column=model.length_column is not None,
        roots=_ids_at(forest, forest.row[forest.roots]) if is_edge_list and forest.rooted else None,
        lone=_ids_at(forest, exporting.lone_nodes(forest)) if is_edge_list else [],
        on_edges=on_edges,
        node_ids=node_ids,
        numpy_types=numpy_types,
        retired=None if forest.retired is None else [ids.tolist() for ids in forest.retired],
        invented=None if model.origin.invented is None else model.origin.invented.tolist(),
        had_row_labels=forest.labels.are_own_numbers,
        checksum=checksum.BLANK,
    )
    return pl.DataFrame(table), notes


def write(model: Model, path: files.FilePath) -> None:
    if files.is_gzip(path):
        raise InputError(f"cannot write {path}: Parquet is compressed already, so leave out .gz")
    require_polars()
    table, notes = _table_and_notes(model)
    with writing.polars_errors(path), output.replacing(path) as file:
        buffer = io.BytesIO()
        table.write_parquet(buffer, metadata={_KEY: json.dumps(notes._asdict())})
        content = bytearray(buffer.getbuffer())
        checksum.fill_in(content)
        file.write(content)


# Opening


def _parsed(text: str) -> Notes:
    try:
        fields = json.loads(text)
        if (version := fields["version"]) <= VERSION:
            notes = Notes(**fields)
            has_checksum = notes.checksum is not None
            is_known = (version, has_checksum) in ((1, False), (2, True))
            if is_known and notes.kind in ("nodes", "edges") and len(notes.ids) == 2:
                return notes
            raise ValueError
    except (ValueError, TypeError, KeyError):
        raise InputError(_DAMAGED_NOTES) from None
    raise InputError(
        f"it was saved in format version {version}, and this treequery reads up to {VERSION}:"
        " upgrade treequery"
    )


def _verified_notes(path: files.FilePath, roles: Roles) -> Notes | None:
    """None for a plain table: one that has no notes, or whose columns of ids the user names."""
    if files.is_folder(path):
        return None
    if files.is_gzip(path):
        raise InputError("only text formats can be read gzipped, and parquet is not one")
    with files.open_bytes(path) as file:
        state = checksum.verify(file)
    if state == "damaged":
        raise InputError(_DAMAGED)
    if roles.names_ids or (text := parquet.metadata(path).get(_KEY)) is None:
        return None
    notes = _parsed(text)
    if notes.checksum is not None and state != "intact":
        first, second = ("node", "parent") if notes.kind == "nodes" else ("source", "target")
        raise InputError(
            "it is damaged, or another program has rewritten it, since its checksum does not match."
            f" To read it as a plain table, give {first}={notes.ids[0]!r} and"
            f" {second}={notes.ids[1]!r} (--{first}, --{second})"
        )
    return notes


def _rows(path: files.FilePath, notes: Notes) -> Table:
    def require_columns(header: list[list[str]]) -> int:
        for name in (*notes.ids, notes.length):
            if name is not None and name not in header[0]:
                raise InputError(f"there is no column {name!r}, which its metadata names")
        return 0

    (rows,) = parquet.chunks(path, require_columns, kept=True)
    return rows


def _edge_count(frame: pl.DataFrame, notes: Notes) -> int:
    """The rows of an edge list, without those that only its columns on nodes fill."""
    return len(frame) if notes.node_ids is None else frame[notes.ids[0]].count()


def _roles_in(notes: Notes, given: Roles) -> Roles:
    """The user may choose other lengths, and other roots for an edge list."""
    first, second = notes.ids
    roles = given._replace(length=notes.length if given.length is None else given.length)
    if notes.kind == "edges":
        root = notes.roots if given.root is None else given.root
        return roles._replace(source=first, target=second, root=root)
    if given.root is not None:
        raise InputError("root is for an edge list, and this tree has its own roots")
    return roles._replace(node=first, parent=second)


def _forest(frame: pl.DataFrame, notes: Notes, roles: Roles) -> Forest:
    first, second = (frame[name].head(_edge_count(frame, notes)) for name in notes.ids)
    if notes.kind == "edges" and roles.missing_parents is None:
        roots = building.roots_in_kind(roles.root, first.dtype == pl.String)
        forest = building.from_edges(first, second, roots, notes.lone)
    else:
        forest = frames.forest_of(roles, first, second, None)
    if notes.node_ids is not None and len(forest) != len(frame):
        raise InputError("one of the roots is no node of this tree")
    if notes.had_row_labels:
        forest.labels = UnsavedLabels()
    return forest if notes.retired is None else forest.with_retired(*map(np.array, notes.retired))


def _names_on_edges(names: list[str], notes: Notes) -> set[str | None]:
    if notes.version > 1:
        return set(notes.on_edges)
    if notes.kind == "edges":
        return set(names)
    first_lengths = "length" if notes.source_format in ("newick", "swc") else None
    return {notes.length, first_lengths}


def _restored(times: pl.Series, numpy_type: str) -> Cells:
    if numpy_type == "object":
        return Cells(np.fromiter(times.to_list(), object, len(times)))
    return Cells(times.to_numpy().astype(numpy_type))


def _columns(frame: pl.DataFrame, notes: Notes) -> dict[str, Column]:
    on_edges, edges = _names_on_edges(frame.columns, notes), _edge_count(frame, notes)
    columns = {}
    for series in frame:
        name = series.name
        if name not in (*notes.ids, notes.node_ids):
            stored: Any = series.head(edges) if name in on_edges else series
            if name in notes.numpy_types:
                stored = functools.partial(_restored, stored, notes.numpy_types[name])
            columns[name] = Column(stored, name in on_edges)
    return columns


def _model(frame: pl.DataFrame, notes: Notes, given: Roles) -> Model:
    roles = _roles_in(notes, given)
    forest, columns = _forest(frame, notes, roles), _columns(frame, notes)
    invented = None if notes.invented is None else cells(notes.invented).data
    origin = Origin(notes.source_format, tuple(notes.ids), invented)
    if notes.length is None or notes.length_is_own_column:
        return frames.assemble(forest, Columns(columns), origin, roles.length)
    model = frames.assemble(forest, Columns(columns), origin, notes.length)
    own = {name: column for name, column in model.columns.items() if name != notes.length}
    model = Model(forest, Columns(own), model.lengths, origin=origin)
    return model if given.length is None else model.with_length_column(str(given.length))


def read(path: files.FilePath, roles: Roles, options: ReadOptions) -> Model:
    if (notes := _verified_notes(path, roles)) is None:
        return plain_table.read(path, roles, options)
    rows = _rows(path, notes)
    with placed(files.name_of(path), rows.name_row):
        return _model(rows.frame, notes, roles)


def listing(
    path: files.FilePath, roles: Roles, options: ReadOptions
) -> plain_table.Listing | Model:
    """Only version 1, which has no checksum, can hold rows that are not a tree."""
    if (notes := _verified_notes(path, roles)) is None:
        return plain_table.listing(path, roles, options)
    rows = _rows(path, notes)
    if notes.version == 1 and not notes.lone:
        return plain_table.listed(rows, _roles_in(notes, roles))
    return _model(rows.frame, notes, roles)
