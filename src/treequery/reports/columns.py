"""Ids, cells and answers as the Polars columns of a table to be written."""

from collections.abc import Callable, Iterator

import numpy as np
import polars as pl

from treequery.api.base import model_of
from treequery.api.tree import Tree
from treequery.errors import InputError
from treequery.inputs.cells import Cells, cells
from treequery.io.tables.table import ROWS_PER_CHUNK, unused_name
from treequery.kernels.gather import take
from treequery.model.columns import find_column, id_series, to_series
from treequery.model.forest import Found
from treequery.model.model import Model
from treequery.queries.batch import Unnamed
from treequery.runtime import progress
from treequery.runtime.lazy import kept
from treequery.runtime.types import Array, Bools

AsNumbers = Callable[[pl.Series], pl.Series]


def id_name(tree: Tree) -> str:
    """What the tree's own table calls its column of ids."""
    model = model_of(tree)
    is_node_table = model.forest.edges is None and model.origin.id_columns
    return model.origin.id_columns[0] if is_node_table else "node"


@kept
def _ids_by_row(model: Model) -> pl.Series:
    return id_series(model.forest.ids)


def rows_of(tree: Tree, nodes: Found) -> Array:
    return take(model_of(tree).forest.row, nodes.found)


def ids_of(tree: Tree, nodes: Found) -> pl.Series:
    return (
        _ids_by_row(model_of(tree)).gather(to_series("", rows_of(tree, nodes))).alias(id_name(tree))
    )


def node_column(tree: Tree, name: str) -> str:
    """The exact name of a column that has a cell for each node."""
    model, name = model_of(tree), str(find_column(name, tree.columns))
    if model.forest.edges is not None and model.columns[name].on_edges:
        raise InputError(
            f"{name!r} is a column of an edge list: give a table of nodes with --values"
        )
    return name


def cells_by_node(tree: Tree, name: str) -> pl.Series:
    """A column as it was typed, in the order of the nodes."""
    name = node_column(tree, name)
    column = model_of(tree).columns[name]
    return to_series(name, column.load() if column.as_written is None else column.as_written)


def _flat(answers: object) -> Cells:
    data, missing = cells(answers)
    return Cells(data.reshape(-1), None if missing is None else missing.reshape(-1))


def answer_column(tree: Tree, name: str, answers: object, label: str | None = None) -> pl.Series:
    """A column of answers that were asked for with `default=UNNAMED`. No answer is null.

    Nodes are shown by their ids, or by their cells in the column `label`.
    """
    if not isinstance(answers, Unnamed):
        return to_series(name, answers if isinstance(answers, pl.Series) else _flat(answers))
    positions, lacking = _flat(answers.positions)
    rows = to_series(name, Cells(take(answers.names.rows, positions), lacking))
    if answers.names is not model_of(tree).forest.names:  # the edges of an edge list go by row
        return rows
    shown = _ids_by_row(model_of(tree)) if label is None else cells_by_node(tree, label)
    return shown.gather(rows).alias(name)


def numbers_of(frame: pl.DataFrame, name: str, read: AsNumbers, skipped: Bools | None) -> Cells:
    """A column as numbers, with 0 in the rows that are skipped, whatever they hold."""
    column = frame[find_column(name, frame.columns)]
    if skipped is None:
        return cells(read(column))
    data, missing = cells(read(blanked(column, skipped)))
    return Cells(np.where(skipped, 0, data), None if missing is None else missing & ~skipped)


def blanked(column: pl.Series, rows: Bools) -> pl.Series:
    return column.gather(to_series("", Cells(np.arange(len(rows)), rows)))


def side_by_side(key: pl.Series, columns: list[pl.Series]) -> pl.DataFrame:
    """A table that opens with `key`, which gives way if an answer has its name."""
    name = unused_name(key.name, [column.name for column in columns])
    return pl.DataFrame([key.alias(name), *columns])


def in_chunks(table: pl.DataFrame) -> Iterator[pl.DataFrame]:
    """At least one chunk, so that an empty table keeps its header."""
    rows = max(len(table), 1)
    for start in range(0, rows, ROWS_PER_CHUNK):
        progress.report("writing", start / rows)
        yield table.slice(start, ROWS_PER_CHUNK)
    progress.report("writing", 1)
