"""The shape below each node, as tables by position."""

from collections.abc import Callable

import numpy as np

from treequery.kernels import rollups
from treequery.model.forest import Forest
from treequery.queries.query import Query
from treequery.queries.structure import table_query
from treequery.runtime.arrays import allocate
from treequery.runtime.lazy import kept
from treequery.runtime.types import Array


def _rolled_up(forest: Forest, roll: Callable[[Array, Array], None], start: int | Array) -> Array:
    table = allocate(len(forest.parent), np.int32)
    table[:] = start
    roll(forest.parent, table)
    return table


@kept
def child_counts(forest: Forest) -> Array:
    return _rolled_up(forest, rollups.count_children, 0)


@kept
def size_query(forest: Forest) -> Query:
    forest.require_roots("size")
    return table_query(_rolled_up(forest, rollups.add_up, 1))


@kept
def leaf_count_query(forest: Forest) -> Query:
    forest.require_roots("leaf_count")
    return table_query(_rolled_up(forest, rollups.add_up, child_counts(forest) == 0))


@kept
def child_count_query(forest: Forest) -> Query:
    forest.require_roots("child_count")
    return table_query(child_counts(forest))


@kept
def height_query(forest: Forest) -> Query:
    forest.require_roots("height")
    return table_query(_rolled_up(forest, rollups.heights, 0))


@kept
def strahler_query(forest: Forest) -> Query:
    forest.require_roots("strahler")
    return table_query(_rolled_up(forest, rollups.strahler_orders, 1))
