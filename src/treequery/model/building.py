"""Check a node table or an edge list, and make a `Forest` of it."""

from typing import Any, NoReturn

import numpy as np

from treequery.errors import InputError
from treequery.inputs.cells import first_true
from treequery.inputs.id_columns import IdColumn, id_column, in_kind, one_or_more
from treequery.inputs.packed_text import Text
from treequery.kernels import rooting
from treequery.limits import require_nodes
from treequery.model.forest import Forest
from treequery.model.ids import Ids, IntegerIds, distinct, index_of
from treequery.model.ids.hashing import SEE_CHECK
from treequery.model.parents import add_roots, find_parents, orphan_rows, refuse_orphans
from treequery.runtime.arrays import allocate
from treequery.runtime.threads import spread
from treequery.runtime.types import Array

_SHOWN = 8  # nodes of a cycle


def _require_room_for(column: Any) -> None:
    """Refuse a huge array before anything copies it."""
    if shape := getattr(column, "shape", ()):
        require_nodes(shape[0])


def _require_size(count: int) -> None:
    if not count:
        raise InputError("a tree needs at least one node, and there are no rows")
    require_nodes(count)


def _first_cycle(ends: Array, vertices: int) -> tuple[int, Array]:
    """The first edge that closes a cycle (or -1), and which vertices lead a tree until then."""
    leaders = np.arange(vertices + 1, dtype=np.int32)
    edge = rooting.unite(ends, leaders)
    return edge, np.flatnonzero(leaders == np.arange(vertices + 1))[1:]


def from_parents(parents: Any, ids: Any = None, missing_parents: str | None = None) -> Forest:
    """Both columns go by position. Roots that are added come after the rows."""
    if missing_parents not in (None, "add", "ignore"):
        raise InputError(f'missing_parents must be "add" or "ignore", not {missing_parents!r}')
    _require_room_for(parents)
    above = id_column(parents, "parents", mixed=True)
    count = len(above.keys)
    _require_size(count)
    if ids is not None:
        index = index_of(id_column(ids, "ids, one for each parent", count).complete("the id"))
    elif isinstance(above.keys, Text):
        raise InputError("parents that are text need ids=, to say which node each row is")
    else:
        index = IntegerIds.counting(0, count)
    ends = allocate(2 * count, np.int32)  # of each row's edge: its own vertex, then its parent's
    find_parents(index, above, out=ends[1::2])
    if missing_parents != "ignore":
        orphans = orphan_rows(above, ends[1::2], missing_parents)
        if len(orphans) and missing_parents is None:
            refuse_orphans(above, orphans, has_ids=ids is not None)
        if len(orphans):
            index = add_roots(index, above, orphans, ends[1::2])
            ends = np.concatenate([ends, np.zeros(2 * (len(index) - count), np.int32)])
    rooting.complete_edges(ends)
    order = rooting.preorder(ends)
    if order is None:
        _refuse_parent_cycle(index, ends)
    forest = Forest(index, order)
    forest.added = len(forest) - count
    return forest


def _refuse_parent_cycle(index: Ids, ends: Array) -> NoReturn:
    start = _first_cycle(ends, len(index))[0]
    rows = [start]
    while len(rows) <= _SHOWN and (len(rows) == 1 or rows[-1] != start):
        rows.append(int(ends[2 * rows[-1] + 1]) - 1)
    shown = [repr(index.item(row)) for row in rows]
    if rows[-1] != start:
        shown += ["...", shown[0]]
    raise InputError(f"the parents form a cycle: {' -> '.join(shown)}; {SEE_CHECK}", start)


def roots_in_kind(root: Any, text: bool) -> IdColumn | None:
    """One root or several, in the kind of a file's ids, which its reader cannot always know."""
    if root is None:
        return None
    given = one_or_more(root, "roots", mixed=True)
    given.complete("the root")
    roots = in_kind(given, text)
    if (at := first_true(roots.missing)) is not None:
        raise InputError(f"the root {given.item(at)!r} is no node: the ids are integers")
    return roots


def _edge_keys(a: Any, b: Any, root: Any, lone: Any) -> list[Any]:
    """The two ends, the roots and the lone nodes, as keys of one kind."""
    first = id_column(a, "the first ends")
    columns = [first, id_column(b, "second ends, one for each first end", len(first.keys))]
    columns += [one_or_more([] if root is None else root, "roots"), id_column(lone, "nodes")]
    for ids, what in zip(columns, ("the first end", "the second end", "the root"), strict=False):
        ids.complete(what)
    kinds = {isinstance(ids.keys, Text) for ids in columns if len(ids.keys)}
    if len(kinds) > 1:
        examples = " and ".join(repr(ids.item(0)) for ids in columns if len(ids.keys))
        raise InputError(f"the ends and roots must be all integers or all text, not {examples}")
    return [ids.as_text() if True in kinds else ids.as_integers().data for ids in columns]


def from_edges(a: Any, b: Any, root: Any = None, lone: Any = ()) -> Forest:
    """`lone` lists nodes that have no edge."""
    _require_room_for(a)
    keys = _edge_keys(a, b, root, lone)
    edges, roots = len(keys[0]), len(keys[2])
    _require_size(edges + roots + len(keys[3]))
    index = distinct(keys, at_least=edges + max(roots, 1))
    count = len(index)
    ends = allocate(2 * max(count, edges + roots), np.int32)
    ends[2 * edges :] = 0  # each root has an edge to vertex 0

    def find_ends(lo: int, hi: int) -> None:  # both at once, since they share cache lines
        for side in (0, 1):
            index.find(keys[side][lo:hi], out=ends[2 * lo + side : 2 * hi : 2])

    spread(find_ends, edges)
    tops = ends[2 * edges :: 2]
    if root is not None:
        tops[:roots] = index.find(keys[2])
    elif count == edges + 1:
        tops[0] = 1
    elif count > edges:
        tops[:] = _first_cycle(ends[: 2 * edges], count)[1][: len(tops)]
    plausible = count == edges + roots if root is not None else count > edges
    order = rooting.preorder(ends) if plausible else None
    if order is None:
        _refuse_edges(index, ends[: 2 * (edges + roots)], edges)
    return Forest(index, order, ends[: 2 * edges].reshape(-1, 2), rooted=root is not None)


def _refuse_edges(index: Ids, ends: Array, edges: int) -> NoReturn:
    row, unrooted = _first_cycle(ends, len(index))
    if row < 0:
        node = index.item(int(unrooted[0]) - 1)
        raise InputError(f"the tree that holds {node!r} has no root: give one root for each tree")
    pairs = np.sort(ends.reshape(-1, 2)[: row + 1], axis=1)
    a = index.item(int(ends[2 * row]) - 1)
    if row >= edges:
        raise InputError(f"the root {a!r} is in a tree that already has a root")
    edge = f"the edge between {a!r} and {index.item(int(ends[2 * row + 1]) - 1)!r}"
    repeated = (pairs[:-1] == pairs[-1]).all(axis=1).any()
    raise InputError(f"{edge} {'is repeated' if repeated else 'closes a cycle'}; {SEE_CHECK}", row)
