"""Roll-ups over a node and its descendants."""

from typing import Any

import numpy as np

from treequery.kernels.fold import fold_subtrees
from treequery.kernels.gather import take
from treequery.queries.aggregates import AGGREGATES, Recipe
from treequery.queries.batch import RAISE, answer
from treequery.queries.values import Values
from treequery.runtime.lazy import Rebuilds, lazy, once
from treequery.runtime.types import Array


class Subtrees(Rebuilds):
    """Values on a tree's nodes, made by `Tree.subtrees`.

    Each method answers for `u` with all its descendants: O(n) on first use, then O(1) a query.
    """

    def __init__(self, values: Values, skip_missing: bool = False) -> None:
        self._values, self._skip_missing = values, skip_missing

    def sum(self, u: Any, *, default: Any = RAISE) -> Any:
        """The sum; 0 if every value is skipped."""
        return self._ask("sum", u, default)

    def min(self, u: Any, *, default: Any = RAISE) -> Any:
        """The least value; none if every value is skipped."""
        return self._ask("min", u, default)

    def max(self, u: Any, *, default: Any = RAISE) -> Any:
        """The largest value; none if every value is skipped."""
        return self._ask("max", u, default)

    def mean(self, u: Any, *, default: Any = RAISE) -> Any:
        """The mean, as a float; none if every value is skipped."""
        return self._ask("mean", u, default)

    @lazy
    def _tables(self) -> dict[str, Array]:
        return {}

    def _ask(self, name: str, u: Any, default: Any) -> Any:
        forest, aggregate = self._values.forest, AGGREGATES[name]
        recipe = Recipe(
            self._values, self._skip_missing and self._values.has_gaps, False, len(forest)
        )
        table = once(
            self._tables, name, lambda: fold_subtrees(forest.depth, *aggregate.prepare(recipe))
        )

        def solve(u: Array, out: Array) -> Array | None:
            take(table, u, out)
            return np.isnan(out) if recipe.skip and aggregate.needs_a_value else None

        def explain(u: int) -> str:
            return f"there are no values at or below {forest.id_at(u)!r}"

        return answer(solve, [forest.locate(u)], [table.dtype.name], default, explain)[0]
