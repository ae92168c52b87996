"""A second table of columns, with one row for each of some nodes."""

import functools

from treequery.api.tree import Tree
from treequery.errors import TreeQueryError, placed
from treequery.io.tables.stray_rows import without_units
from treequery.io.tables.table import holding
from treequery.reports.columns import id_name
from treequery.reports.id_files import IdFile, id_column_among, likely_header


class ValuesTable:
    def __init__(self, tree: Tree, file: IdFile) -> None:
        self._file = file
        unnamed = functools.partial(likely_header, tree, names=[id_name(tree)])
        rows = file.read(unnamed if file.column is None else holding(file.column))
        with file.reading():
            file.require_one_id_column(tree, rows.frame)
            self._key = id_column_among(tree, rows.frame.columns, file.column)
        self._rows = without_units(rows, [self._key])

    def added_to(self, tree: Tree) -> Tree:
        with placed(self._file.name, self._rows.name_row):
            return tree.with_columns(self._rows, self._key, skip_unknown=self._file.skip_unknown)  # type: ignore[arg-type]

    def raise_if_cause_of(self, error: TreeQueryError) -> None:
        """The tree finds a bad cell only when it is used, and then knows no longer its line."""
        for cells in self._rows.frame:
            if error.place and error.args[0].startswith(f"the column {cells.name!r}"):
                with placed(self._file.name, self._rows.name_row):
                    self._rows.numbers(cells)
