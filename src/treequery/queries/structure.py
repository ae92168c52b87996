"""Questions about shape alone: ancestors, hops and the nodes of a route."""

from typing import Any

import numpy as np

from treequery.errors import InputError, NoAnswerError
from treequery.inputs.cells import column, step_counts
from treequery.inputs.id_columns import id_column
from treequery.kernels import walks
from treequery.kernels.gather import take
from treequery.kernels.singles import DECLINED
from treequery.model.forest import Forest, Found
from treequery.model.ids import distinct
from treequery.queries.batch import RAISE, answer
from treequery.runtime.lazy import kept
from treequery.runtime.types import Array


def ids_in_row_order(forest: Forest, positions: Array) -> Array:
    return forest.ids.values.take(np.sort(forest.row[positions]))


@kept
def leaves(forest: Forest) -> Array:
    """The positions with no child; without roots, those with at most one edge."""
    degree = np.bincount(forest.parent, minlength=len(forest.parent))
    is_leaf = degree == 0 if forest.rooted else degree + (forest.depth > 0) <= 1
    return np.flatnonzero(is_leaf[1:]).astype(np.int32) + 1


def read_off(forest: Forest, table: Array, u: Any, default: Any, as_node: bool) -> Any:
    """Answer from a table by position. As a node, 0 means that `u` is a root."""

    def solve(u: Array, out: Array) -> Array | None:
        out[:] = take(table, u)
        return out == 0 if as_node else None

    def explain(u: int) -> str:
        return f"{forest.id_at(u)!r} is a root"

    kind = forest.names if as_node else "int64"
    return answer(solve, [forest.locate(u)], [kind], default, explain)[0]


def is_ancestor(forest: Forest, a: Any, u: Any) -> Any:
    def solve(a: Array, u: Array, out: Array) -> None:
        out[:] = (a <= u) & (u < take(forest.end, a))

    return answer(solve, [forest.locate(a), forest.locate(u)], ["bool"])[0]


def ancestor(forest: Forest, u: Any, k: Any, default: Any) -> Any:
    def solve(u: Array, k: Array, out: Array) -> Array:
        return np.equal(forest.climb(u, k, False, out), 0)

    def explain(u: int, k: int) -> str:
        return f"{forest.id_at(u)!r} is {forest.depth[u]} edges below its root, fewer than {k}"

    inputs = [forest.locate(u), step_counts(k, "k")]
    return answer(solve, inputs, [forest.names], default, explain)[0]


def _legs(forest: Forest, u: Array, v: Array) -> tuple[Array, Array, Array]:
    """The edges from u up to the LCA and from there down to v, and which pairs have no route."""
    top = take(forest.depth, forest.lca(u, v))
    return take(forest.depth, u) - top, take(forest.depth, v) - top, top < 0


def jump(forest: Forest, u: Any, v: Any, k: Any, default: Any) -> Any:
    def solve(u: Array, v: Array, k: Array, out: Array) -> Array:
        up, down, apart = _legs(forest, u, v)
        rising, left = k <= up, up + down - k
        forest.climb(np.where(rising, u, v), np.where(rising, k, np.maximum(left, 0)), True, out)
        apart |= left < 0
        return apart

    def explain(u: int, v: int, k: int) -> str:
        if forest.root[u] != forest.root[v]:
            return forest.explain_apart(u, v)
        return f"the route from {forest.id_at(u)!r} to {forest.id_at(v)!r} has fewer than {k} edges"

    inputs = [forest.locate(u), forest.locate(v), step_counts(k, "k")]
    return answer(solve, inputs, [forest.names], default, explain)[0]


def lca(forest: Forest, u: Any, v: Any, default: Any) -> Any:
    def solve(u: Array, v: Array, out: Array) -> Array | None:
        forest.lca(u, v, out)
        return np.equal(out, 0)

    inputs = [forest.locate(u), forest.locate(v)]
    return answer(solve, inputs, [forest.names], default, forest.explain_apart)[0]


def hops(forest: Forest, u: Any, v: Any, default: Any) -> Any:
    if default is RAISE and type(u) in forest.scalar_types and type(v) in forest.scalar_types:
        try:
            return forest.one_hops(u, v)
        except DECLINED:
            pass

    def solve(u: Array, v: Array, out: Array) -> Array:
        up, down, apart = _legs(forest, u, v)
        np.add(up, down, out=out)
        return apart

    inputs = [forest.locate(u), forest.locate(v)]
    return answer(solve, inputs, ["int64"], default, forest.explain_apart)[0]


def lca_of(forest: Forest, nodes: Any, groups: Any, default: Any) -> Any:
    members = forest.locate(nodes)
    if groups is None:
        if not members.size and default is RAISE:
            raise NoAnswerError("no answer: an empty set has no common ancestor")
        ends = np.array((members.min(), members.max()) if members.size else (0, 0), np.int32)
        return _lca_of_ends(forest, ends[0], ends[1], default)
    members = column(members, "nodes").data
    keys = id_column(groups, "group keys, one for each node", len(members)).complete(
        "the group key"
    )
    index = distinct([keys])
    first, last = np.full(len(index), len(forest), np.int32), np.zeros(len(index), np.int32)
    walks.group_extremes(index.find(keys), members, first, last)
    try:
        return index.values, _lca_of_ends(forest, first, last, default)
    except NoAnswerError as error:
        at = error.row or 0
        reason = forest.explain_apart(first[at], last[at])
        raise NoAnswerError(f"no answer: {reason}", at, f"group {index.item(at)!r}") from None


def _lca_of_ends(forest: Forest, first: Any, last: Any, default: Any) -> Any:
    return lca(forest, Found(np.asarray(first)), Found(np.asarray(last)), default)


def route(forest: Forest, u: int, v: int) -> Array | None:
    """The positions from u to v, or None if they are in different trees."""
    up, down, apart = _legs(forest, np.array([u], np.int32), np.array([v], np.int32))
    if apart[0]:
        return None
    positions = np.empty(up[0] + down[0] + 1, np.int32)
    walks.route(forest.parent, forest.depth, u, v, positions)
    return positions


def path(forest: Forest, u: Any, v: Any, default: Any) -> Any:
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


def matrix_axis(forest: Forest, nodes: Any, what: str) -> Array:
    positions = np.atleast_1d(forest.locate(nodes))
    if positions.ndim > 1:
        raise InputError(f"{what} must have one dimension, not the shape {positions.shape}")
    return positions
