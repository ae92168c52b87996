"""The length of the least subtree that joins a set of nodes.

In preorder, each member adds the way from itself up to its LCA with the member before it. The
first adds the way up to the top of the whole set. So every edge is counted once, by a `distance`.
"""

from typing import Any

import numpy as np

from treequery.errors import NoAnswerError
from treequery.kernels.gather import take
from treequery.kernels.types import Positions
from treequery.model.forest import Found
from treequery.model.matching import cells_if_named
from treequery.model.model import Model
from treequery.queries.batch import RAISE, answer
from treequery.queries.coverage import coverage_of
from treequery.queries.routes import distance_query
from treequery.queries.structure import grouped
from treequery.queries.values import lengths_of
from treequery.runtime.types import Array

_POSITION_BITS = 32


def _sorted_by_group(members: Positions, numbers: Array, groups: int) -> tuple[Positions, Array]:
    """The members by group and then in preorder, and where each group starts, with the end."""
    keys = numbers.astype(np.int64) << _POSITION_BITS
    keys |= members
    keys.sort()
    starts = np.searchsorted(keys, np.arange(1, groups + 2) << _POSITION_BITS)
    return keys.astype(np.int32), starts


def _lengths(model: Model, members: Positions, starts: Array, to_root: bool) -> Array:
    """For each group, of which none is empty. Each tree that it reaches counts from its root."""
    forest, firsts, lasts = model.forest, starts[:-1], starts[1:] - 1
    roots = take(forest.root, members)
    partners = np.roll(members, 1)
    partners[firsts] = roots[firsts] if to_root else members[lasts]
    if forest.trees > 1:
        partners = np.where(take(forest.root, partners) == roots, partners, roots)
    tops = forest.lca(members, partners)
    added = distance_query(model).in_chunks(forest, RAISE, Found(members), Found(tops))
    return np.asarray(np.add.reduceat(added, firsts))


def _spanned(
    model: Model, members: Positions, starts: Array, asked: Array, to_root: bool, default: object
) -> Any:
    """The answers for the groups whose indexes are `asked`, in its shape."""
    forest = model.forest
    lengths = _lengths(model, members, starts, to_root)
    first, last = members[starts[:-1]], members[starts[1:] - 1]

    def solve(group: Array, out: Array) -> Array | None:
        out[:] = lengths[group]
        return None if to_root else forest.apart(first[group], last[group])

    def explain(group: int) -> str:
        return forest.explain_apart(first[group], last[group])

    return answer(solve, [asked], [lengths.dtype.name], default, explain)[0]


def spanned_length(
    model: Model, nodes: object, groups: object, to_root: bool, default: object
) -> Any:
    forest, number = model.forest, np.dtype(coverage_of(model).number)
    lengths_of(model).require_summable(len(forest))
    if to_root:
        forest.require_roots("to_root")
    if groups is None:
        members = np.sort(forest.locate_set(nodes), axis=None)
        if not len(members):
            return number.type(0).item()
        return _spanned(model, members, np.array([0, len(members)]), np.array(0), to_root, default)
    members, numbers, keys = grouped(forest, nodes, cells_if_named(model, nodes, groups))
    members, starts = _sorted_by_group(members, numbers, len(keys))
    try:
        return keys.values, _spanned(model, members, starts, np.arange(len(keys)), to_root, default)
    except NoAnswerError as error:
        error.place = f"group {keys.item(error.row or 0)!r}"
        raise
