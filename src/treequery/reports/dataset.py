"""A tree as the commands see it: with a second table of values, and with nodes named by text."""

import re
from typing import Any

import numpy as np
import polars as pl

from treequery.api.base import model_of
from treequery.api.tree import Tree
from treequery.errors import InputError, UnknownNodeError, placed
from treequery.inputs import number_text
from treequery.inputs.cells import Cells, cells
from treequery.inputs.packed_text import Text
from treequery.io import files
from treequery.io.tables import reading
from treequery.io.tables.table import Table, first_wide_row, holding
from treequery.kernels.gather import take
from treequery.model.columns import find_column, id_series, matches, numbers_in, to_series
from treequery.model.forest import Found
from treequery.model.matching import by_id
from treequery.queries import structure
from treequery.queries.batch import Unnamed
from treequery.runtime.lazy import Rebuilds, lazy
from treequery.runtime.types import Array

# A list of ids may or may not have a header. Words such as these make one.
_HEADING = re.compile(
    r"([\W_]*(id|node|site|name|label|tip|leaf|leaves|candidate|target|existing|new|tax|taxon|taxa"
    r"|strain|sample|gauge|depot|station|bus|code|key)s?)+",
    re.IGNORECASE,
)


class Dataset(Rebuilds):
    def __init__(self, tree: Tree, unit_by_default: bool = False) -> None:
        self.tree, self.forest = tree, model_of(tree).forest
        unsaid = model_of(tree).lengths is None and model_of(tree).origin.format == "table"
        self.lengths_chosen = unit_by_default or not unsaid
        self._joined: dict[str, pl.Series] = {}  # the second table's columns, in its own order
        self._joined_rows: tuple[str, Table, pl.Series] | None = None

    def require_lengths(self, what: str) -> None:
        if not self.lengths_chosen:
            raise InputError(
                f"{what} uses lengths: give --length COLUMN, or --unit-lengths to count edges"
            )

    # Nodes

    @lazy
    def ids(self) -> pl.Series:
        """In row order, under the name that the tree's own table has for them."""
        names = model_of(self.tree).origin.id_columns if self.forest.edges is None else ()
        return id_series(self.forest.ids).alias(names[0] if names else "node")

    @property
    def everyone(self) -> Found:
        return Found(self.forest.position[1:])

    def series(self, name: str, answers: Any) -> pl.Series:
        """A column of answers that were asked for with `default=UNNAMED`."""
        if not isinstance(answers, Unnamed):
            return to_series(name, answers)
        rows = take(answers.names.rows, answers.positions.data)
        found = to_series(name, np.ma.array(rows, mask=answers.positions.mask))
        return self.ids.gather(found).alias(name) if answers.names is self.forest.names else found

    def search(self, ids: pl.Series) -> Array:
        """The positions of a file's cells, read in the tree's id type; 0 for unknown ones."""
        if str in self.forest.scalar_types:
            whole = (
                ids.dtype.is_float() and (ids == ids.round()).all() and (ids.abs() < 2**53).all()
            )
            return self.forest.search((ids.cast(pl.Int64) if whole else ids).cast(pl.String))
        return self.forest.search(ids if ids.dtype.is_numeric() else Text.pack(ids.cast(pl.String)))

    def locate(self, ids: pl.Series, advice: str = "") -> Found:
        return self.require_known(ids, self.search(ids), advice)

    def require_known(self, ids: pl.Series, found: Array, advice: str = "") -> Found:
        if found.all():
            return Found(found)
        row = int(found.argmin())
        if ids[row] is None:
            raise UnknownNodeError(f"the cell of {ids.name!r} is empty{advice}", row)
        raise UnknownNodeError(self.forest.ids.why_unknown(ids[row], typed=False) + advice, row)

    def node(self, text: str) -> Any:
        """The id that a user typed."""
        with placed(f"the node {text}", lambda row: ""):
            return self.forest.id_at(int(self.locate(pl.Series([text])).found[0]))

    def are_nodes(self, texts: list[str]) -> Array:
        return self.search(pl.Series(texts, dtype=pl.String)).astype(bool)

    def select(self, choice: str) -> Found:
        """`tips`, `all`, `COLUMN=VALUE`, a file of ids, or `FILE:COLUMN`."""
        path, _, column = choice.rpartition(":")
        if choice in ("tips", "leaves", "all"):
            return (
                self.everyone
                if choice == "all"
                else Found(structure.leaves(model_of(self.tree).forest))
            )
        if files.exists(choice):
            return self._listed(choice, None)
        if column and files.exists(path):
            return self._listed(path, column)
        if "=" not in choice:
            raise InputError(f"{choice!r} is no file, and is not tips, all or COLUMN=VALUE")
        name, _, value = (part.strip() for part in choice.partition("="))
        column_cells = self.by_node(name)
        chosen = column_cells.cast(pl.String) == value
        if column_cells.dtype.is_numeric() or not chosen.any():
            number = pl.Series([value]).cast(pl.Float64, strict=False)
            chosen |= (column_cells.cast(pl.Float64, strict=False) == number) & (
                abs(number) < 2**53
            )
        if not chosen.any():
            examples = column_cells.drop_nulls().unique(maintain_order=True).head(8).to_list()
            raise InputError(f"no row has {choice}; some cells of that column are {examples}")
        return Found(self.everyone.found[chosen.fill_null(False).to_numpy()])

    def _is_heading(self, cell: str) -> bool:
        names = [*model_of(self.tree).origin.id_columns, self.ids.name]
        return bool(_HEADING.fullmatch(cell) or matches(cell, names))

    def _id_column(self, frame: pl.DataFrame, name: str | None) -> pl.Series:
        """The one named, or else the one named as the tree's ids are, or else the first."""
        if name is not None:
            return frame.get_column(find_column(name, frame.columns))
        return frame[(matches(self.ids.name, frame.columns) or frame.columns)[0]]

    def _listed(self, path: str, column: str | None) -> Found:
        def header(rows: list[list[str]]) -> int | None:
            firsts = [row[0] if row else "" for row in rows]
            known = self.are_nodes(firsts)
            above = int(known.argmax()) if known.any() else len(rows)
            for at, row in enumerate(rows[:above]):
                if any(map(self._is_heading, row)):
                    return at
            titled = [at for at in range(above) if firsts[at]]
            among_integers = titled and int in self.forest.scalar_types
            return titled[-1] if among_integers and firsts[titled[-1]][0].isalpha() else None

        with placed(files.name_of(path)):
            rows = reading.read(path, header if column is None else holding(column))
            if not rows.frame.width:
                raise InputError("the file lists no ids")
        with placed(files.name_of(path), rows.name_row):
            advice = f". The file has one id a line, or name its column as {path}:COLUMN"
            return self.locate(self._id_column(rows.frame, column), advice * (column is None))

    # Values

    def join(self, path: str, key: str | None, skip_unknown: bool) -> None:
        """Take columns from a second table, with one row for each of some nodes."""
        with placed(files.name_of(path)):
            rows = reading.read(path, first_wide_row if key is None else holding(key))
        with placed(files.name_of(path), rows.name_row):
            ids = self._id_column(rows.frame, key)
            found = self.search(ids)
            if not (skip_unknown and found.any()):
                advice = " (--values-id names the column of ids; --skip-unknown drops such rows)"
                self.require_known(ids, found, advice)
            known = np.flatnonzero(found)
            source_row = by_id(self.forest, Found(found[known]), known, "the table")
        self._joined_rows = files.name_of(path), rows, to_series("", source_row)
        self._joined = {column.name: column for column in rows.frame.drop(ids.name)}

    def _joined_name(self, name: str) -> str | None:
        """The second table's column of this name, which goes before the tree's own."""
        if matches(name, self._joined):
            return str(find_column(name, self._joined))
        find_column(name, [*self.tree.columns, *self._joined])
        return None

    def values(self, name: str) -> Cells | str:
        """What to pass to `along` and `subtrees` for a column."""
        if (joined := self._joined_name(name)) is None or self._joined_rows is None:
            return name
        source, rows, order = self._joined_rows
        column = self._joined[joined]
        with placed(source, rows.name_row):
            if column.dtype == pl.String:
                column = number_text.parse(column, rows.decimal_comma)
            return cells(column.gather(order))

    def by_node(self, name: str) -> pl.Series:
        """A column as it was typed, in the order of the nodes."""
        if (joined := self._joined_name(name)) is not None and self._joined_rows is not None:
            return self._joined[joined].gather(self._joined_rows[2])
        if self.forest.edges is not None:
            raise InputError(
                f"{name!r} is a column of an edge list: give a table of nodes with --values"
            )
        columns, name = model_of(self.tree).columns, find_column(name, self.tree.columns)
        return to_series(
            name,
            columns[name].load() if columns[name].as_written is None else columns[name].as_written,
        )

    def counts(self, name: str) -> Cells:
        values = self.values(name)
        return numbers_in(self.by_node(name), name) if isinstance(values, str) else values
