"""Add the columns of a frame, a dict or a file to a tree."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from treequery import errors
from treequery.errors import InputError, TreeQueryError, UnknownNodeError, placed
from treequery.inputs.cells import column, first_true
from treequery.inputs.libraries import library_of
from treequery.io import files, frames
from treequery.io.options import NO_OPTIONS, ReadOptions
from treequery.kernels.types import Positions
from treequery.model import keys
from treequery.model.columns import Column, find_column, matches
from treequery.model.columns.stored import as_array
from treequery.model.matching import is_edges, rows_of
from treequery.model.model import Model
from treequery.model.row_labels import counts_rows, names_ids
from treequery.runtime.types import Array

if TYPE_CHECKING:
    from treequery.io.tables.table import Table

_SHOWN = 3  # of the ids that are skipped


def with_columns(
    model: Model,
    table: Any,
    id: Any = None,
    on: str = "nodes",
    skip_unknown: bool = False,
    options: ReadOptions = NO_OPTIONS,
) -> Model:
    """`table` is a frame, a dict of columns, a file, or a `Table` that is read already."""
    join = _Join(model, is_edges(on), skip_unknown)
    if files.is_source(table):
        columns = join.file(table, id, options)
    elif options != NO_OPTIONS:
        raise InputError("format, sheet, layer, encoding and decimal are for a file")
    elif hasattr(type(table), "as_written"):
        columns = join.table(table, id)
    elif id is None:
        columns = join.without_ids(table)
    else:
        columns = join.frame(table, id)
    if id is None:
        join.require_ids_in_place(columns)
    return model.with_columns(columns)


class _Join:
    """Brings a table's columns into the order of a tree's nodes or edges."""

    def __init__(self, model: Model, on_edges: bool, skip_unknown: bool) -> None:
        self.model, self.forest = model, model.forest
        self.on_edges, self.skip_unknown = on_edges, skip_unknown
        self.by_edge = on_edges and self.forest.edges is not None
        self.count = self.forest.rows if self.by_edge else len(self.forest)

    def file(self, path: Any, id: Any, options: ReadOptions) -> dict[str, Column]:
        from treequery.io.tables import reading, stray_rows
        from treequery.io.tables.table import first_wide_row, holding

        with placed(files.name_of(path)):
            rows = reading.read(path, first_wide_row if id is None else holding(id), options)
            if id is not None:
                rows = stray_rows.without_units(rows, [find_column(id, rows.frame.columns)])
        with placed(files.name_of(path), rows.name_row):
            return self.table(rows, id)

    def table(self, rows: "Table", id: Any) -> dict[str, Column]:
        from treequery.io.formats.table import columns_of

        names = rows.frame.columns
        if id is None:
            self._require_all_rows(len(rows.frame))
            return columns_of(rows, names, self.on_edges)
        ids = rows.column(find_column(id, names))
        found = self.forest.search_cells(ids)
        if not rows.has_types:
            self._require_header(ids.name, found)
        columns = columns_of(rows, [name for name in names if name != ids.name], self.on_edges)
        return self._by_id(columns, found, ids.item)

    def frame(self, frame: Any, id: Any) -> dict[str, Column]:
        given = frames.columns_of(frame, [id])
        ids = given.pop(find_column(id, given))
        found, id_at = self._search(keys.without_keys(ids))
        columns = {
            str(name): frames.column_beside(ids, values, str(name), self.on_edges)
            for name, values in given.items()
        }
        return self._by_id(columns, found, id_at)

    def without_ids(self, frame: Any) -> dict[str, Column]:
        """Columns that go by row, or by their own keys."""
        given = frames.columns_of(frame)
        if library_of(frame) == "pandas" and self._goes_by_position(frame.index):
            given = {name: series.array for name, series in given.items()}
        return {str(name): self._column(str(name), values) for name, values in given.items()}

    def require_ids_in_place(self, columns: Mapping[str, Column]) -> None:
        """Refuse rows that go by position while they name the tree's nodes in another order."""
        if self.forest.edges is not None or not self.model.origin.id_columns:
            return
        for name in matches(self.model.origin.id_columns[0], columns):
            written = columns[name].as_written
            try:
                ids = as_array(columns[name].load()) if written is None else written
                found = self.forest.search_cells(ids)
            except InputError:  # its cells are no ids
                continue
            is_elsewhere = (found != 0) & (found != self.forest.position[1:])
            if 2 * np.count_nonzero(found) > len(found) and is_elsewhere.any():
                raise InputError(
                    f"the rows could go by position or by the ids in {name!r}, and the two differ:"
                    f" give id={name!r}, or leave that column out"
                )

    def _column(self, name: str, values: Any) -> Column:
        if self.skip_unknown and keys.has_keys(values) and keys.is_by_id(values):
            own = frames.placed_column(values, name, None, len(values), self.on_edges)
            return self._by_id({name: own}, *self._search(keys.keys_of(values)))[name]
        rows, count = rows_of(self.forest, values, self.on_edges, f"the column {name!r}")
        return frames.placed_column(values, name, rows, count, self.on_edges)

    def _goes_by_position(self, index: Any) -> bool:
        """A frame does, unless its index puts its rows in another order."""
        if len(index) != self.count:
            if counts_rows(index):
                self._require_all_rows(len(index))
            return False
        labelled = self.forest.labels.rows_of(index, self.count)
        if counts_rows(index):
            has_labels = self.by_edge or self.forest.edges is None
            if has_labels and labelled is not None and (labelled != np.arange(self.count)).any():
                raise InputError(
                    "the table's rows could go by position or by their labels in the frame that"
                    " built the tree, and the two differ: name a column of ids with id=, or give a"
                    " dict of arrays in the order of tree.nodes"
                )
            return True
        if self.by_edge:
            return labelled is None
        if names_ids(index) and self.forest.search(index).any():
            return False
        return not keys.readings_of(self.forest, index).fitting

    def _require_all_rows(self, count: int) -> None:
        if count != self.count:
            raise InputError(
                f"the table has {count:,} rows under its header, and the tree has {self.count:,}"
                f" {'edges' if self.by_edge else 'nodes'}: name its column of ids with id="
            )

    def _require_header(self, heading: str, found: Positions) -> None:
        """Refuse a first row that holds values, which would be lost as the header."""
        position = self.forest.search_cells([heading])[0]
        is_a_node = position and position not in found
        is_a_number = not self.forest.has_text_ids and heading.lstrip("-").isdecimal()
        if (is_a_node or is_a_number) and not matches(heading, self.model.origin.id_columns):
            raise InputError(
                f"the table seems to have no header, since its column of ids is headed {heading!r}:"
                " add a first row that names the columns"
            )

    def _search(self, ids: Any) -> tuple[Positions, Callable[[int], Any]]:
        found, id_at = self.forest.ids.search(ids)
        return column(found, "the ids").data, id_at

    def _by_id(
        self, columns: Mapping[str, Column], found: Positions, id_at: Callable[[int], Any]
    ) -> dict[str, Column]:
        """The columns of a table whose rows are for the nodes at these positions."""
        unknown, known = np.flatnonzero(found == 0), np.flatnonzero(found)
        if len(unknown) and not self.skip_unknown:
            row = int(unknown[0])
            problem = "the id is empty" if id_at(row) is None else self._why_unknown(id_at(row))
            raise UnknownNodeError(
                f"{problem}; skip_unknown=True (--skip-unknown) leaves such rows out", row
            )
        try:
            rows = self._rows_of(found[known])
        except TreeQueryError as error:  # its row is counted among the known ones
            if error.row is None:
                raise
            raise InputError(error.args[0], int(known[error.row])) from None
        if len(unknown):
            shown = ", ".join(f"{id_at(row)!r:.60}" for row in unknown[:_SHOWN].tolist())
            errors.warn(
                f"skipped {len(unknown):,} of {len(found):,} rows, whose ids are not in the tree:"
                f" {shown}{', ...' if len(unknown) > _SHOWN else ''}"
            )
        source = np.full(self.count, -1)  # for each of the tree's rows, its row of the table
        source[rows] = known
        return {name: column.take(source, source < 0) for name, column in columns.items()}

    def _why_unknown(self, node: Any) -> str:
        """It may be that the tree has this id, and in another type."""
        if isinstance(node, int | str) and self.forest.search_cells([node])[0]:
            return self.forest.ids.why_not_of_kind(node)
        return self.forest.ids.why_unknown(node)

    def _rows_of(self, found: Positions) -> Array:
        """The rows of some nodes, or of the edges above them."""
        forest = self.forest
        rows = keys.distinct_rows(forest, found, "the table")
        if not self.by_edge:
            return rows
        forest.require_roots("naming an edge by the node below it")
        if (at := first_true(forest.depth[found] == 0)) is not None:
            raise InputError(f"the root {forest.id_at(found[at])!r} has no edge above it", at)
        edge_rows: Array = forest.edge_row[found]
        return edge_rows
