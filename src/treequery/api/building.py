"""The methods of `Tree` that make one from data, or save it."""

import copy
import os
from collections.abc import Mapping
from typing import Any, Self

from treequery.api.base import TreeBase
from treequery.inputs.cells import Cells, column, numeric
from treequery.io import frames, graphs, registry
from treequery.io.options import Roles
from treequery.model import building
from treequery.model.forest import Forest
from treequery.model.matching import by_row, numbers_by_row
from treequery.model.model import Model


class Building(TreeBase):
    @classmethod
    def from_parents(cls, parents: Any, lengths: Any = None, ids: Any = None) -> Self:
        """One row a node; `lengths[i]` is the edge above row i. O(n).

        Without `ids` the nodes are 0..n-1, and a root's parent is -1 or itself. With `ids`, a
        root's parent is empty, itself, or an id that has no row.
        """
        forest = building.from_parents(parents, ids)
        return cls(Model(forest, lengths=_own_lengths(forest, lengths)))

    @classmethod
    def from_edges(cls, a: Any, b: Any, lengths: Any = None, root: Any = None) -> Self:
        """One row an undirected edge. O(n), and O(n log n) to sort ids that are sparse or text.

        `root` is one id for each tree. Without it, questions that depend on a root are refused.
        """
        forest = building.from_edges(a, b, root)
        return cls(Model(forest, lengths=_own_lengths(forest, lengths)))

    @classmethod
    def from_table(
        cls,
        frame: Any,
        node: Any = None,
        parent: Any = None,
        length: Any = None,
        *,
        source: Any = None,
        target: Any = None,
        root: Any = None,
    ) -> Self:
        """From a pandas, Polars or Arrow frame, or a dict of columns. Other columns are kept.

        Name `node` and `parent` for a node table, or `source` and `target` for an edge list.
        """
        return cls(frames.from_frame(frame, Roles(node, parent, length, source, target, root)))

    @classmethod
    def from_networkx(cls, graph: Any, length: Any = None, root: Any = None) -> Self:
        """From a networkx graph, as an edge list whose columns are the edges' attributes.

        A DiGraph whose arrows all point toward its roots, or all away, needs no `root`.
        """
        return cls(graphs.from_networkx(graph, length, root))

    def with_lengths(self, lengths: Any) -> Self:
        """A tree with other lengths, given as edge values are. It shares this one's shape."""
        model = self._model
        if isinstance(lengths, str):
            return type(self)(model.with_length_column(lengths))
        own = (
            None
            if lengths is None
            else copy.deepcopy(numbers_by_row(model, lengths, True, "lengths"))
        )
        return type(self)(model.with_lengths(own))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write one Parquet table, whole or not at all. `treequery.read` opens it."""
        registry.write(self._model, path)


def _own_lengths(forest: Forest, lengths: Any) -> Cells | None:
    """A copy of lengths that go by row, as every argument of a constructor does."""
    if lengths is None:
        return None
    if isinstance(lengths, Mapping):
        return by_row(forest, lengths, True, "lengths")
    return copy.deepcopy(
        numeric(column(lengths, "lengths, one for each row", forest.rows), "lengths")
    )
