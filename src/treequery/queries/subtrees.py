"""Roll-ups over a node and its descendants."""

from typing import Any

import numpy as np

from treequery.kernels import steps
from treequery.kernels.fold import fold_subtrees
from treequery.kernels.steps import Step
from treequery.model.forest import Forest
from treequery.queries.aggregates import AGGREGATES, Recipe, recipe_for
from treequery.queries.batch import Kind
from treequery.queries.query import Query
from treequery.queries.results import Located
from treequery.queries.values import Settled
from treequery.runtime.lazy import once


class SubtreeValues(Settled):
    """One column of values, to roll up."""

    def ask(self, name: str, u: object, locate: bool, default: object) -> Any:
        key = name, bool(locate)
        query = self.kept.get(key) or once(self.kept, key, lambda: self._query(*key))
        return query.ask(self.forest, default, u)

    def recipe(self, name: str, locate: bool, skips: bool) -> Recipe:
        return recipe_for(name, self.columns[0], skips, locate, len(self.forest))

    def _query(self, name: str, locate: bool) -> Query:
        values, forest = self.columns[0], self.forest
        recipe = self.recipe(name, locate, self.skip_missing and values.has_gaps)
        table, places = fold_subtrees(
            recipe.engine, forest.depth, recipe.codes(), not values.on_edges
        )
        every_step: list[Step] = [(steps.read_values, table)]
        kinds: list[Kind] = [recipe.answer]
        if values.on_edges and AGGREGATES[name].needs_a_value:
            is_leaf = forest.end == np.arange(1, len(forest.end) + 1, dtype=np.int32)
            every_step.append((steps.read_flags, is_leaf))
        if locate:
            every_step.append((steps.read_nodes, steps.NodeTable(places, is_far_end=False)))
            kinds.append(forest.edge_names if values.on_edges else forest.names)
        every_step += recipe.last_steps
        return Query(every_step, "u or None", kinds, explain_empty, Located if locate else None)


def explain_empty(forest: Forest, u: int) -> str:
    return f"there are no values at or below {forest.id_at(u)!r}"
