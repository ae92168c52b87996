"""The methods of `Tree` that attach values to ask about."""

from typing import Any

from treequery.api.base import TreeBase
from treequery.errors import InputError
from treequery.model.matching import stand_on_edges
from treequery.queries.routes import Along
from treequery.queries.subtrees import Subtrees
from treequery.queries.values import values_of


class WithValues(TreeBase):
    def along(self, *values: Any, on: str | None = None, skip_missing: bool = False) -> Along:
        """Values to ask about along routes: one column, or one for each field of a `Monoid`.

        Each is an array in the order of `nodes`, a column's name, or a mapping or pandas Series
        keyed by id. `on="edges"` takes one value for each row that the tree was built from, and is
        the default for an edge list's columns. The values are copied now, in O(n).
        """
        if not values:
            raise InputError("along needs values: an array, a column's name or a mapping")
        on_edges = stand_on_edges(self._model, values, on)
        columns = [values_of(self._model, given, on_edges) for given in values]
        return Along(columns, bool(skip_missing))

    def subtrees(self, values: Any, skip_missing: bool = False) -> Subtrees:
        """Per-node values to roll up over a node and its descendants. Copied now, in O(n)."""
        self._rooted("subtrees")
        return Subtrees(values_of(self._model, values, False), bool(skip_missing))
