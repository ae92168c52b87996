"""What each edge or node carries of a table of routes, which is read a chunk at a time."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from treequery.api.base import model_of
from treequery.api.tree import Tree
from treequery.api.types import Numbers, Place
from treequery.errors import RangeError, placed
from treequery.inputs.cells import Cells
from treequery.io import exporting
from treequery.io.tables import reading
from treequery.io.tables.table import Table
from treequery.model.columns import to_series
from treequery.reports import choosing
from treequery.reports.columns import ids_of, numbers_of, side_by_side
from treequery.reports.ends import Ends
from treequery.reports.id_files import IdFile, match


def _batches(chunks: Iterator[Table], least: int) -> Iterator[Table]:
    """Chunks joined into tables of so many rows, since each `loads` passes over the tree."""
    waiting: list[Table] = []
    rows = 0
    for chunk in chunks:
        waiting.append(chunk)
        rows += len(chunk.frame)
        if rows >= least:
            yield reading.joined(waiting)
            waiting, rows = [], 0
    if waiting:
        yield reading.joined(waiting)


def _added(total: Numbers, more: Numbers) -> Numbers:
    both: Numbers = np.add(total, more)
    if both.dtype.kind == "i" and ((both < total) != (more < 0)).any():
        raise RangeError("a load overflows int64: write the weights with a decimal point")
    return both


def _loads_of(
    tree: Tree, file: IdFile, rows: Table, ends: Ends, weights: str | None, on: Place
) -> Numbers:
    ends.require_one_reading(tree, rows.frame, rows.frame.columns)
    ids = [rows.column(name) for name in ends.among(rows.frame.columns)]
    matched = match(tree, ids, file.skip_unknown, "--skip-unknown leaves such routes out")
    file.count_skipped(matched)
    carried = None
    if weights is not None:
        carried = numbers_of(rows.frame, weights, rows.numbers, matched.skipped)
    elif matched.skipped is not None:
        carried = Cells((~matched.skipped).astype(np.int64))
    if ends.both:
        return tree.loads(matched.nodes[0], matched.nodes[1], carried, on)
    return tree.loads(matched.nodes[0], weights=carried, on=on)


def load_table(
    tree: Tree, file: IdFile, ends: Ends, weights: str | None, on: Place
) -> pl.DataFrame:
    """A row for each row that the tree was built from, or for each node."""
    model = model_of(tree)
    total: Numbers = np.zeros(len(tree) if on == "nodes" else model.forest.rows, np.int64)
    for rows in _batches(ends.chunks(tree, file), len(tree)):
        with placed(file.name, rows.name_row):
            total = _added(total, _loads_of(tree, file, rows, ends, weights, on))
    load = to_series("load", total)
    file.tally.add_answers([load])
    if on == "nodes":
        return side_by_side(ids_of(tree, choosing.everyone(tree)), [load])
    as_edges = model.forest.edges is not None
    return pl.DataFrame([*exporting.id_columns(model, as_edges, taken=[load.name]), load])
