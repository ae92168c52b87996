"""SWC, the skeletons of neurons: a row for each point, and straight edges between the points."""

import re

import numpy as np
import polars as pl

from treequery import errors
from treequery.errors import InputError, placed
from treequery.inputs.cells import Cells, first_true, floats, gaps, numeric
from treequery.io import files, output
from treequery.io.formats.table import Listing, from_listing, listed
from treequery.io.frames import assemble
from treequery.io.options import ReadOptions, Roles
from treequery.io.tables import reading
from treequery.io.tables.layouts import SPACES, Layout
from treequery.limits import require_polars
from treequery.model.columns import Column, find_column, matches, to_series
from treequery.model.model import Model
from treequery.runtime.types import Array

FIELDS = ("id", "type", "x", "y", "z", "radius", "parent")

_AXES = ("x", "y", "z")
_NO_PARENT = -1
_DEFAULTS = {"type": 0, "radius": 1}  # type 0 is "undefined"
_FIRST_ROW = re.compile(r"^[ \t]*([^#\s][^#\n]*)", re.MULTILINE)
_HEADINGS = {"x": "x", "y": "y", "z": "z", "parent": r"parent.*|pid"}
_ROWS_AT_ONCE = 1 << 18


def _require_usual_order(header: list[str]) -> None:
    for field, pattern in _HEADINGS.items():
        places = [at for at, name in enumerate(header) if re.fullmatch(pattern, name.lower())]
        if places and FIELDS.index(field) not in places:
            raise InputError(
                f"the header has {header[places[0]]!r} out of SWC's order ({', '.join(FIELDS)}):"
                " move it, or read the file as a table (format txt) and name its columns"
            )


def _layout(top: str) -> Layout:
    """The first row shows the separator, and is a header if it has no number."""
    first = _FIRST_ROW.search(top)
    line = first[1] if first else ""
    separator = next((mark for mark in ";," if line.count(mark) >= len(FIELDS) - 1), SPACES)
    cells = [cell.strip(' \t"') for cell in line.split(None if separator == SPACES else separator)]
    names = [*FIELDS, *[""] * (len(cells) - len(FIELDS))]
    skipped = 0
    if first and len(cells) >= len(FIELDS) and all(re.match(r"\D*$|[^\W\d]", c) for c in cells):
        _require_usual_order(cells)
        names[len(FIELDS) :] = cells[len(FIELDS) :]
        skipped = top.count("\n", 0, first.start()) + 1
    return Layout(separator, names, skipped, quoted=separator != SPACES, comments=True)


def listing(path: files.FilePath, roles: Roles, options: ReadOptions) -> Listing:
    # Only comments may hold other than ASCII, and they are dropped whatever their encoding.
    texts = files.blocks(path, encoding=options.encoding, errors="replace")
    rows = reading.read_fixed(texts, _layout, len(FIELDS), options)
    with placed(files.name_of(path), rows.name_row):
        ids = [rows.numbers(rows.frame[name]) for name in ("id", "parent")]
        rows = rows._replace(frame=rows.frame.with_columns(ids))
        return listed(rows, roles._replace(node="id", parent="parent", length=None))


def _numbers(model: Model, name: str) -> Cells:
    return numeric(model.columns.numbers(name), f"the cells of the column {name!r}")


def _straight_lengths(model: Model) -> Array:
    above = model.forest.parent_rows()
    axes = [floats(_numbers(model, axis), f"the column {axis!r}") for axis in _AXES]
    lengths: Array = np.sqrt(sum((axis - axis[above]) ** 2 for axis in axes))
    return lengths


def read(path: files.FilePath, roles: Roles, options: ReadOptions) -> Model:
    found = listing(path, roles, options)
    with placed(files.name_of(path), found.rows.name_row):
        points = from_listing(found, "swc")
        lengths = Column(Cells(_straight_lengths(points)), on_edges=True)
        columns = points.columns.extended({"length": lengths})
        return assemble(points.forest, columns, points.origin, "length")


def _node_columns(model: Model) -> dict[str, str]:
    """For each of SWC's fields that the tree has, its column."""
    forest = model.forest
    by_node = [
        n for n, column in model.columns.items() if forest.edges is None or not column.on_edges
    ]
    found = {
        field: find_column(field, by_node) for field in FIELDS[1:-1] if matches(field, by_node)
    }
    if absent := [axis for axis in _AXES if axis not in found]:
        raise InputError(
            f"SWC needs the node columns x, y and z, and the tree has no {absent[0]!r}: add them"
            " with with_columns, or save it in another format"
        )
    return found


def _require_coordinates(model: Model) -> None:
    for axis in _AXES:
        if (row := first_true(gaps(_numbers(model, axis)))) is not None:
            raise InputError(
                f"SWC needs a place for every point, and the node {model.forest.ids.item(row)!r} "
                f"has no {axis}: fill it in with with_columns, or save in another format"
            )


def _has_straight_lengths(model: Model) -> bool:
    if model.lengths is None:
        return True
    forest = model.forest
    positions = np.flatnonzero(forest.depth > 0)
    own = floats(model.lengths, "lengths")[forest.edge_row[positions]]
    return np.array_equal(own, _straight_lengths(model)[forest.row[positions]], equal_nan=True)


def _what_is_lost(model: Model, held: dict[str, str], keeps_ids: bool) -> list[str]:
    lost = []
    if not keeps_ids:
        lost.append("the ids (the points are numbered from 1)")
    if not _has_straight_lengths(model):
        lost.append("the lengths (they will be the straight lines between the points)")
    kept = (*held.values(), model.length_column)
    if others := [name for name in model.columns.names if name not in kept]:
        lost.append(f"the columns {', '.join(map(repr, others))}")
    if model.forest.retired is not None:
        lost.append("the retired ids")
    for field, default in _DEFAULTS.items():
        if field not in held:
            lost.append(f"that the tree has no column {field!r} (it is written as {default})")
    return lost


def write(model: Model, path: files.FilePath) -> None:
    """With each parent before its children, and every float as it reads back exactly."""
    require_polars()
    forest = model.forest
    forest.require_roots("SWC")
    held = _node_columns(model)
    _require_coordinates(model)
    keeps_ids = not forest.has_text_ids and forest.ids.values.min() >= 0
    rows: Array = np.arange(len(forest))
    if (forest.parent_rows() > rows).any():
        rows = forest.row[1:]  # preorder
    ids = forest.ids.values if keeps_ids else np.argsort(rows) + 1
    parents = ids[forest.parent_rows()]
    parents[forest.row[forest.roots]] = _NO_PARENT
    cells = {"id": pl.Series(ids), "parent": pl.Series(parents)}
    cells |= {field: pl.repeat(cell, len(ids), eager=True) for field, cell in _DEFAULTS.items()}
    cells |= {field: to_series(field, _numbers(model, name)) for field, name in held.items()}
    points = pl.DataFrame({field: cells[field] for field in FIELDS})[rows]
    lost = _what_is_lost(model, held, keeps_ids)
    with output.replacing(path) as raw, files.packing(raw, path) as file:
        file.write(f"# {' '.join(FIELDS)}\n".encode())
        for part in points.iter_slices(_ROWS_AT_ONCE):
            lines = part.write_csv(separator=" ", include_header=False, null_value="NaN")
            file.write(lines.encode())
    if lost:
        errors.warn(f"SWC does not keep {'; '.join(lost)}. A .parquet file keeps more")
