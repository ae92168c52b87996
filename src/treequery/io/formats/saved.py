"""A saved tree: one ordinary Parquet table, with notes in its metadata. See docs/formats.md."""

import json
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from treequery.errors import InputError, placed
from treequery.inputs.cells import cells, first_true, numeric
from treequery.io import files
from treequery.io.formats import table as plain_table
from treequery.io.options import ReadOptions, Roles
from treequery.io.tables import reading, writing
from treequery.io.tables.table import holding, unused_name
from treequery.model import building
from treequery.model.columns import Column, Columns, id_series, to_series
from treequery.model.forest import Forest
from treequery.model.model import Model, Origin

VERSION = 1
_KEY = "treequery"


class Notes(NamedTuple):
    version: int
    kind: str  # "nodes" or "edges"
    source_format: str
    ids: list[str]  # the columns node and parent, or source and target
    length: str | None  # the column of lengths
    length_is_own_column: bool  # one that the tree had, as against one added for saving
    roots: list[Any] | None  # of an edge list
    lone: list[Any]  # the nodes of an edge list that have no edge


def as_table(tree: Model) -> tuple[pl.DataFrame, Notes]:
    forest, origin, taken = tree.forest, tree.origin, tree.columns.names
    ids, by_edge = id_series(forest.ids), forest.edges is not None
    names = origin.id_columns or (("source", "target") if by_edge else ("node", "parent"))
    first, second = (unused_name(name, taken) for name in names)
    ends = [ids.gather(to_series("", rows)) for rows in forest.end_rows()]
    table = [ends[0].alias(first), ends[1].alias(second)]
    table += [to_series(name, tree.columns[name].load()) for name in taken]
    length = tree.length_column
    if tree.lengths is not None and length is None:
        length = unused_name("length", [first, second, *taken])
        table.append(to_series(length, tree.lengths))
    tops = forest.roots if by_edge else forest.roots[:0]
    notes = Notes(
        VERSION,
        "edges" if by_edge else "nodes",
        origin.format,
        [first, second],
        length,
        tree.length_column is not None,
        ids.gather(forest.row[tops]).to_list() if by_edge and forest.rooted else None,
        ids.gather(forest.row[tops[forest.end[tops] == tops + 1]]).to_list(),
    )
    return pl.DataFrame(table), notes


def write(tree: Model, path: files.FilePath) -> None:
    if files.suffix(path) != "parquet" or files.is_gzip(path):
        raise InputError(f"a tree is saved as Parquet: end the name {path} in .parquet")
    table, notes = as_table(tree)
    with files.replacing(path) as file, writing.polars_errors(path):
        table.write_parquet(file, metadata={_KEY: json.dumps(notes._asdict())})


def notes_of(path: files.FilePath) -> Notes | None:
    """None for a Parquet table that is not a saved tree."""
    if (text := reading.parquet_metadata(path).get(_KEY)) is None:
        return None
    try:
        fields = json.loads(text)
        if (version := fields["version"]) <= VERSION:
            notes = Notes(**fields)
            if version == VERSION and notes.kind in ("nodes", "edges") and len(notes.ids) == 2:
                return notes
            raise ValueError
    except (ValueError, TypeError, KeyError):
        raise InputError("its treequery metadata is damaged") from None
    raise InputError(
        f"it was saved in format version {version}, and this treequery reads up to {VERSION}:"
        " upgrade treequery"
    )


def _nodes(ids: pl.Series, parents: pl.Series) -> Forest:
    forest = building.from_parents(parents, ids, warn=False)
    is_root = np.zeros(len(forest), bool)
    is_root[forest.row[forest.roots]] = True
    if (row := first_true(is_root & parents.is_not_null().to_numpy())) is not None:
        raise InputError(f"the parent {parents[row]!r} is no other row's id", row)
    return forest


def open_saved(path: files.FilePath, notes: Notes, roles: Roles) -> Model:
    """`roles` may choose other lengths, and other roots for an edge list."""
    needed = [*notes.ids, *filter(None, [notes.length])]
    rows = reading.read(path, holding(*needed), ReadOptions("parquet"))
    columns = {series.name: series for series in rows.frame}
    if absent := [name for name in needed if name not in columns]:
        raise InputError(f"the column {absent[0]!r} has been renamed")
    first, second = map(columns.pop, notes.ids)
    with placed(files.name_of(path), rows.name_row):
        if notes.kind == "edges":
            root = plain_table.roots_like(roles.root, first.dtype == pl.String) or notes.roots
            forest = building.from_edges(first, second, root, notes.lone)
        elif roles.root is None:
            forest = _nodes(first, second)
        else:
            raise InputError("root is for an edge list, and this tree has its own roots")
        lengths, length = None, notes.length if roles.length is None else roles.length
        if notes.length is not None and not notes.length_is_own_column:
            lengths, length = numeric(cells(columns.pop(notes.length)), "lengths"), roles.length
        kept = {name: Column(cells, notes.kind == "edges") for name, cells in columns.items()}
        origin = Origin(notes.source_format, (*notes.ids,))
        tree = Model(forest, Columns(kept), lengths, origin=origin)
        return tree if length is None else tree.with_length_column(str(length))


def read(path: files.FilePath, roles: Roles, options: ReadOptions) -> Model:
    """A saved tree; or a plain table, if the file has no notes or the user names columns of ids."""
    if (notes := notes_of(path)) and not roles.names_ids:
        return open_saved(path, notes, roles)
    return plain_table.read(path, roles, options)
