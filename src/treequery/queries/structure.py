"""Questions about shape alone: ancestors, hops and the nodes of a route."""

from typing import Any

import numpy as np

from treequery.errors import InputError, NoAnswerError
from treequery.inputs.cells import column
from treequery.inputs.id_columns import id_column
from treequery.kernels import hubs, ladders, steps, walks
from treequery.kernels.types import Positions
from treequery.model.forest import Forest, Found
from treequery.model.ids import Ids, distinct
from treequery.model.matching import for_each_node
from treequery.queries.batch import RAISE
from treequery.queries.query import Query
from treequery.runtime.arrays import plain
from treequery.runtime.lazy import kept
from treequery.runtime.types import Array


def ids_in_row_order(forest: Forest, positions: Positions) -> Array:
    return forest.ids.values.take(np.sort(forest.row[positions]))


@kept
def leaves(forest: Forest) -> Positions:
    """The positions with no child; without roots, those with at most one edge."""
    children = np.bincount(forest.parent, minlength=len(forest.parent))
    is_leaf = children == 0 if forest.rooted else children + (forest.depth > 0) <= 1
    return np.flatnonzero(is_leaf[1:]).astype(np.int32) + 1


def table_query(table: Array) -> Query:
    """The question whose answers stand in a table by position: int32, int64 or float64."""
    is_float = table.dtype.kind == "f"
    step = steps.read_values, plain(table.view(np.int64) if is_float else table)
    return Query([step], "u or None", ["float64" if is_float else "int64"])


@kept
def depth_query(forest: Forest) -> Query:
    forest.require_roots("depth")
    return table_query(forest.depth)


@kept
def root_query(forest: Forest) -> Query:
    forest.require_roots("root")
    step = steps.read_nodes, steps.NodeTable(forest.root, is_far_end=False)
    return Query([step], "u or None", [forest.names])


@kept
def parent_query(forest: Forest) -> Query:
    def explain(forest: Forest, u: int) -> str:
        return f"{forest.id_at(u)!r} is a root"

    forest.require_roots("parent")
    read = steps.read_nodes, steps.NodeTable(forest.parent, is_far_end=False)
    mark = steps.mark_lacking, steps.Signs(no_node=True)
    return Query([read, mark], "u or None", [forest.names], explain)


@kept
def is_ancestor_query(forest: Forest) -> Query:
    forest.require_roots("is_ancestor")
    return Query([(walks.is_ancestor, forest.end)], "u v", ["bool"])


@kept
def ancestor_query(forest: Forest) -> Query:
    def explain(forest: Forest, u: int, k: int) -> str:
        return f"{forest.id_at(u)!r} is {forest.depth[u]} edges below its root, fewer than {k}"

    forest.require_roots("ancestor")
    step = ladders.ancestors, ladders.Climb(forest.hubs, forest.ladders)
    return Query([step], "u k", [forest.names], explain)


@kept
def jump_query(forest: Forest) -> Query:
    def explain(forest: Forest, u: int, v: int, k: int) -> str:
        if forest.root[u] != forest.root[v]:
            return forest.explain_apart(u, v)
        return f"the route from {forest.id_at(u)!r} to {forest.id_at(v)!r} has fewer than {k} edges"

    jump = ladders.jump, ladders.Climb(forest.hubs, forest.ladders)
    return Query([(hubs.lca, forest.hubs), jump], "u v k", [forest.names], explain)


@kept
def lca_query(forest: Forest) -> Query:
    forest.require_roots("lca")
    return Query([(hubs.lca, forest.hubs)], "u v", [forest.names], Forest.explain_apart)


@kept
def hops_query(forest: Forest) -> Query:
    count = hubs.hops, forest.depth
    return Query([(hubs.lca, forest.hubs), count], "u v", ["int64"], Forest.explain_apart)


def grouped(forest: Forest, nodes: Any, groups: Any) -> tuple[Positions, Array, Ids]:
    """The members' positions, each one's group as a number from 1, and the sorted keys."""
    members = column(forest.locate(nodes), "nodes").data
    given = for_each_node(forest, nodes, members, groups, "groups")
    keys = id_column(given, "group keys, one for each node", len(members)).complete("the group key")
    index = distinct([keys])
    return plain(members), index.find(keys), index


def lca_of_set(forest: Forest, nodes: Any, default: object) -> Any:
    """A set's LCA is that of its first and last nodes in preorder."""
    members = forest.locate_set(nodes)
    if not members.size and default is RAISE:
        raise NoAnswerError("no answer: an empty set has no common ancestor")
    ends = np.array((members.min(), members.max()) if members.size else (0, 0), np.int32)
    return lca_query(forest).in_chunks(forest, default, Found(ends[0, ...]), Found(ends[1, ...]))


def lca_of_groups(forest: Forest, nodes: Any, groups: Any, default: object) -> tuple[Array, Any]:
    members, numbers, keys = grouped(forest, nodes, groups)
    first, last = np.full(len(keys), len(forest), np.int32), np.zeros(len(keys), np.int32)
    walks.group_extremes(numbers, members, first, last)
    try:
        return keys.values, lca_query(forest).in_chunks(forest, default, Found(first), Found(last))
    except NoAnswerError as error:
        at = error.row or 0
        reason = forest.explain_apart(first[at], last[at])
        raise NoAnswerError(f"no answer: {reason}", at, f"group {keys.item(at)!r}") from None


def route(forest: Forest, u: int, v: int) -> Positions | None:
    """The positions from u to v, or None if they are in different trees."""
    top = forest.lca(np.array([u], np.int32), np.array([v], np.int32))[0]
    if not top:
        return None
    positions = np.empty(forest.depth[u] + forest.depth[v] - 2 * forest.depth[top] + 1, np.int32)
    walks.route(forest.parent, forest.depth, u, v, positions)
    return positions


def path(forest: Forest, u: Any, v: Any, default: object) -> Any:
    ends = forest.locate_one(u, "path"), forest.locate_one(v, "path")
    if (positions := route(forest, *ends)) is not None:
        return forest.names.of(positions)
    if default is RAISE:
        raise NoAnswerError(f"no answer: {forest.explain_apart(*ends)}")
    return default


def children(forest: Forest, u: Any) -> Array:
    x = forest.locate_one(u, "children")
    found = np.empty(walks.children(forest.end, x, np.empty(0, np.int32)), np.int32)
    walks.children(forest.end, x, found)
    return ids_in_row_order(forest, found)


def descendants(forest: Forest, u: Any) -> Array:
    x = forest.locate_one(u, "descendants")
    return forest.names.values[x : forest.end[x]].copy()


def matrix_axis(forest: Forest, nodes: Any, what: str) -> Positions:
    positions = np.atleast_1d(forest.locate(nodes))
    if positions.ndim > 1:
        raise InputError(f"{what} must have one dimension, not the shape {positions.shape}")
    return positions
