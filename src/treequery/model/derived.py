"""Make a model from a model: a new shape, with the old ids and cells brought into its rows."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from treequery.inputs.cells import INT64, Cells, cells
from treequery.inputs.packed_text import Text
from treequery.kernels import cuts
from treequery.kernels.gather import take
from treequery.kernels.types import Positions, Rows
from treequery.model.columns import Column, Columns
from treequery.model.columns.stored import take_cells
from treequery.model.forest import Forest
from treequery.model.ids import Ids, IntegerIds, TextIds
from treequery.model.model import Model
from treequery.runtime.arrays import empty, zeros
from treequery.runtime.types import Array, Int32s

_MANY = 16  # a selection of more than one node in so many is sorted by counting


class NewLengths(NamedTuple):
    """The lengths of the edges that are merged or split."""

    rows: Rows  # of the new tree
    lengths: Cells


def in_row_order(old: Forest, chosen: Positions) -> tuple[Rows, Positions, Rows]:
    """New rows for a selection, in the order of the old ones.

    Returns the `row` and `position` of a `Preorder`, and the old row of each new one.
    """
    old_row, size = take(old.row, chosen), len(chosen)
    if size * _MANY > len(old):
        row, position, old_rows = (empty(size + 1, np.int32) for _ in range(3))
        cuts.number_rows(old_row, zeros(len(old), np.int32), row, position, old_rows)
        return row[:size], position[:size], old_rows[: size - 1]
    position, old_rows = sorted_with_index(old_row[1:])
    position += 1
    row = np.zeros(len(old_row), np.int32)
    row[position] = np.arange(len(position), dtype=np.int32)
    return row, np.concatenate([row[:1], position]), old_rows


def sorted_with_index(numbers: Int32s) -> tuple[Int32s, Int32s]:
    """`argsort` and `sort`, several times faster than the first alone."""
    keys = numbers.astype(np.int64)
    keys <<= 32
    keys |= np.arange(len(keys), dtype=np.int32)
    keys.sort()
    index = keys.astype(np.int32)
    keys >>= 32
    return index, keys.astype(np.int32)


def edge_rows_of(old: Forest, rows: Rows | None = None) -> Rows:
    """For some rows of nodes, or for all, the row of the edge above, in a new array."""
    if old.edges is None:
        return np.arange(len(old), dtype=np.int32) if rows is None else rows.copy()
    positions = old.position[1:] if rows is None else take(old.position[1:], rows)
    edge_rows = take(old.edge_row, positions)
    edge_rows[take(old.depth, positions) == 0] = cuts.NO_EDGE
    return edge_rows


def derived_model(
    model: Model,
    forest: Forest,
    rows: Rows | None,
    edge_rows: Rows,
    changed: NewLengths | None = None,
) -> Model:
    """The model of a new node table, `forest`.

    `rows` are the old rows of its nodes. None means all, and then empty cells for any new nodes.
    `edge_rows` are the old rows of the edges above them, or NO_EDGE for empty cells.
    """
    old, count = model.forest, len(forest)
    forest = forest.derived_from(old)
    no_edge = edge_rows == cuts.NO_EDGE
    columns = {}
    for name, column in model.columns.items():
        if column.on_edges:
            columns[name] = column.take(edge_rows, no_edge)
        else:
            columns[name] = column.padded(count) if rows is None else column.take(rows)
    lengths = None
    if model.lengths is not None:
        lengths = cells(take_cells(model.lengths, edge_rows, no_edge))
    if changed is not None:
        lengths = _mended(lengths or _ones(forest), changed)
        if model.length_column is not None:
            columns[model.length_column] = Column(lengths, on_edges=True)

    # The names of an edge list's ends, such as `from` and `to`, do not say which is the parent.
    origin = model.origin if old.edges is None else model.origin._replace(id_columns=())
    return replace(model, forest=forest, columns=Columns(columns), lengths=lengths, origin=origin)


def _ones(forest: Forest) -> Cells:
    """The lengths that a tree without any stands for."""
    return Cells(np.ones(len(forest), np.int64), take(forest.depth, forest.position[1:]) == 0)


def _mended(lengths: Cells, changed: NewLengths) -> Cells:
    """It takes `lengths` over."""
    data = lengths.data.astype(changed.lengths.data.dtype, copy=False)
    data[changed.rows] = changed.lengths.data
    missing = np.zeros(len(data), bool) if lengths.missing is None else lengths.missing
    if changed.lengths.missing is not None:
        missing[changed.rows] = changed.lengths.missing
    return Cells(data, missing if missing.any() else None)


def derived_ids(old: Forest, rows: Rows | None = None, added: Array | None = None) -> Ids:
    """The ids of some rows, or of all, and then any that are added.

    A forest takes its ids over, so even the same ids need an index of their own.
    """
    if isinstance(old.ids, TextIds):
        text = old.ids.text if rows is None else old.ids.text.take(rows)
        return TextIds(text if added is None else Text.join([text, Text.pack(added.tolist())]))
    keys = old.ids.values if rows is None else take(old.ids.values, rows)
    return IntegerIds.of(keys if added is None else np.append(keys, added))


def unused_ids(forest: Forest, count: int) -> Array:
    return (_unused_text if forest.has_text_ids else _unused_integers)(forest, count)


def _unused_text(forest: Forest, count: int) -> Array:
    """Ids such as `#12`, as nodes without a name have in a Newick tree."""
    unused: list[str] = []
    first = len(forest)
    while len(unused) < count:
        tried = np.array([f"#{first + i}" for i in range(count + first - len(forest))], object)
        unused += tried[forest.search(tried) == 0].tolist()
        first += len(tried)
    return np.array(unused[:count], object)


def _unused_integers(forest: Forest, count: int) -> Array:
    """The next after all that are or were in use; the least positive ones, if int64 ends there."""
    used = forest.ids.values
    if forest.retired is not None:
        used = np.concatenate([used, *forest.retired])
    last = int(used.max(initial=0))
    if last + count <= INT64.max:
        return np.arange(1, count + 1) + last
    return np.setdiff1d(np.arange(1, len(used) + count + 1), used)[:count]
