"""The shape below each node, as tables by position."""

from collections.abc import Callable

import numpy as np

from treequery.kernels import rollups
from treequery.model.forest import Forest
from treequery.queries.query import Query
from treequery.queries.structure import table_query
from treequery.runtime.arrays import allocate
from treequery.runtime.lazy import kept, once
from treequery.runtime.types import Array


def _rolled_up(forest: Forest, roll: Callable[[Array, Array], None], start: int | Array) -> Array:
    table = allocate(len(forest.parent), np.int32)
    table[:] = start
    roll(forest.parent, table)
    return table


def sizes(forest: Forest) -> Array:
    return _rolled_up(forest, rollups.add_up, 1)


def leaf_counts(forest: Forest) -> Array:
    return _rolled_up(forest, rollups.add_up, child_counts(forest) == 0)


@kept
def child_counts(forest: Forest) -> Array:
    return _rolled_up(forest, rollups.count_children, 0)


def heights(forest: Forest) -> Array:
    return _rolled_up(forest, rollups.heights, 0)


def strahler_orders(forest: Forest) -> Array:
    return _rolled_up(forest, rollups.strahler_orders, 1)


def query_of(forest: Forest, what: str, table_of: Callable[[Forest], Array]) -> Query:
    """The question that one of these tables answers. The forest keeps it."""

    def build() -> Query:
        forest.require_roots(what)
        return table_query(table_of(forest))

    query: Query = once(forest.kept, (query_of, what), build)
    return query
