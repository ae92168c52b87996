"""The methods of `Tree` that say what it holds."""

from typing import Any

import numpy as np

from treequery.api.base import TreeBase
from treequery.inputs.cells import floats
from treequery.queries import structure
from treequery.queries.values import lengths_of
from treequery.runtime.arrays import frozen
from treequery.runtime.types import Array


class Contents(TreeBase):
    def __len__(self) -> int:
        return len(self._model.forest)

    def __repr__(self) -> str:
        forest = self._model.forest
        rootless = "" if forest.rooted else ", no roots"
        return f"<Tree: {len(forest):,} nodes in {forest.trees:,} tree(s){rootless}>"

    def __contains__(self, node: object) -> bool:
        found = self._model.forest.search(node)
        return not found.ndim and bool(found)

    def __iter__(self) -> Any:
        return iter(self.nodes.tolist())

    def __getitem__(self, name: str) -> Array:
        """A column, one cell for each row that the tree was built from. Read-only."""
        return self._model.columns.array(name)

    @property
    def columns(self) -> list[str]:
        return self._model.columns.names

    @property
    def nodes(self) -> Array:
        """The ids, read-only: in row order for a node table, sorted for an edge list."""
        return frozen(self._model.forest.ids.values)

    @property
    def roots(self) -> Array:
        self._model.forest.require_roots("roots")
        return structure.ids_in_row_order(self._model.forest, self._model.forest.roots)

    @property
    def leaves(self) -> Array:
        """The nodes with no child; in a tree without roots, those with at most one edge. O(n)."""
        return structure.ids_in_row_order(self._model.forest, structure.leaves(self._model.forest))

    @property
    def lengths(self) -> Array:
        """A copy of the lengths, one a row: NaN where missing, and all 1 if none were given."""
        if self._model.lengths is None:
            return np.ones(self._model.forest.rows, np.int64)
        data, missing = self._model.lengths
        if missing is not None and not lengths_of(self._model).is_float:  # only roots lack one
            return np.where(missing, 0, data)
        return np.array(
            data if missing is None else floats(self._model.lengths, "lengths with gaps")
        )
