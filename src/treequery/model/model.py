"""`Model`: all that a tree is. Readers make one, writers take one, and queries index one."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from treequery.errors import InputError
from treequery.inputs.cells import Cells, numeric
from treequery.model.columns import Column, Columns, find_column
from treequery.model.forest import Forest
from treequery.runtime.lazy import Rebuilds
from treequery.runtime.types import Array


class Origin(NamedTuple):
    """Where a tree came from, as far as writers and the command line need to know."""

    format: str = "arrays"  # or "table", "newick", "swc", "dmp"
    id_columns: tuple[str, ...] = ()  # node and parent, or source and target
    invented: Array | None = None  # ids that we made up, besides those that Newick's labels show

    def with_invented(self, ids: Array) -> "Origin":
        known = ids if self.invented is None else np.concatenate([self.invented, ids])
        return self._replace(invented=known)


@dataclass(frozen=True, eq=False)
class Model(Rebuilds):
    """Neither it nor any array in it ever changes, so models share their parts freely.

    What is on nodes has a cell for each row of the ids. What is on edges has one for each of
    `forest.rows`: the edge above that node in a node table, or that edge of an edge list.
    """

    forest: Forest
    columns: Columns = field(default_factory=Columns)
    lengths: Cells | None = None  # on edges, as int64 or float64; None counts every edge as 1
    length_column: str | None = None  # the column that holds the lengths, if one does
    origin: Origin = field(default_factory=Origin)

    def with_length_column(self, name: object) -> "Model":
        """The model whose lengths are one of its columns."""
        found = find_column(name, self.columns.names)
        column = self.columns[found]
        if self.forest.edges is not None and not column.on_edges:
            raise InputError(f"lengths are on edges, and the column {found!r} is on nodes")
        columns = self.columns.extended({found: column._replace(on_edges=True)})
        lengths = numeric(self.columns.numbers(found), f"the cells of the column {found!r}")
        return replace(self, columns=columns, lengths=lengths, length_column=found)

    def with_lengths(self, lengths: Cells | None) -> "Model":
        """The model with other lengths, which it takes over. They replace the old ones' column."""
        if lengths is None or self.length_column is None:
            return replace(self, lengths=lengths, length_column=None)
        columns = self.columns.extended({self.length_column: Column(lengths, on_edges=True)})
        return replace(self, columns=columns, lengths=lengths)

    def with_columns(self, more: Mapping[str, Column]) -> "Model":
        """The model with more columns. One that replaces the column of lengths is the lengths."""
        model = replace(self, columns=self.columns.extended(more))
        if self.length_column is None or self.length_column not in more:
            return model
        if not more[self.length_column].on_edges:
            raise InputError(
                f"the column {self.length_column!r} holds the tree's lengths: give the new column"
                ' another name, or add it with on="edges" to replace the lengths'
            )
        return model.with_length_column(self.length_column)
