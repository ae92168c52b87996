"""The shape below each node, as tables by position that a forest keeps."""

from collections.abc import Callable

import numpy as np

from treequery.kernels import rollups
from treequery.kernels.gather import take
from treequery.model.forest import Forest
from treequery.queries.query import Query
from treequery.queries.structure import table_query
from treequery.runtime.lazy import kept, once
from treequery.runtime.types import Array


@kept
def sizes(forest: Forest) -> Array:
    return forest.end - np.arange(len(forest.end), dtype=np.int32)


@kept
def leaf_counts(forest: Forest) -> Array:
    leaves_before = np.zeros(len(forest.end) + 1, np.int32)
    np.cumsum(sizes(forest) == 1, dtype=np.int32, out=leaves_before[1:])
    return take(leaves_before, forest.end) - leaves_before[:-1]


@kept
def child_counts(forest: Forest) -> Array:
    counts = np.zeros(len(forest.parent), np.int32)
    rollups.count_children(forest.parent, counts)
    return counts


@kept
def heights(forest: Forest) -> Array:
    height = np.zeros(len(forest.parent), np.int32)
    rollups.heights(forest.parent, height)
    return height


@kept
def strahler_orders(forest: Forest) -> Array:
    order = np.ones(len(forest.parent), np.int32)
    rollups.strahler_orders(forest.parent, order)
    return order


def query_of(forest: Forest, what: str, table_of: Callable[[Forest], Array]) -> Query:
    """The question that one of these tables answers."""

    def build() -> Query:
        forest.require_roots(what)
        return table_query(table_of(forest))

    query: Query = once(forest.kept, (query_of, what), build)
    return query
