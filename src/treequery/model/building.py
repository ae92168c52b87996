"""Check a node table or an edge list, and make a `Forest` of it."""

from typing import Any, NoReturn

import numpy as np

from treequery import errors
from treequery.errors import InputError
from treequery.inputs.cells import Cells, cells, first_true
from treequery.inputs.id_columns import IdColumn, id_column
from treequery.inputs.packed_text import Text
from treequery.kernels import rooting
from treequery.limits import require_nodes
from treequery.model.forest import Forest
from treequery.model.ids import Ids, IntegerIds, distinct, index_of
from treequery.runtime.arrays import allocate
from treequery.runtime.threads import spread
from treequery.runtime.types import Array

_ROOT_MARKERS = {0, -1, "0", "-1", "0.0", "-1.0"}
_SHOWN = 8  # nodes of a cycle


def _require_size(count: int) -> None:
    if not count:
        raise InputError("a tree needs at least one node, and there are no rows")
    require_nodes(count)


def _first_cycle(ends: Array, vertices: int) -> tuple[int, Array]:
    """The first edge that closes a cycle (or -1), and which vertices lead a tree until then."""
    leaders = np.arange(vertices + 1, dtype=np.int32)
    edge = rooting.unite(ends, leaders)
    return edge, np.flatnonzero(leaders == np.arange(vertices + 1))[1:]


def from_parents(parents: Any, ids: Any = None, warn: bool = True) -> Forest:
    require_nodes(len(parents) if hasattr(parents, "shape") and parents.shape else 0)
    above = id_column(parents, "parents", mixed=True)
    count = len(above.keys)
    _require_size(count)
    ends = allocate(2 * count, np.int32)
    vertices = ends[1::2]
    if ids is None:
        index: Ids = IntegerIds.counting(0, count)
        _numbered_parents(index, above, vertices)
    else:
        index = index_of(id_column(ids, "ids, one for each parent", count).complete("the id"))
        _named_parents(index, above, vertices)
        if warn:
            _warn_of_absent_parents(above, vertices)
    rooting.complete_edges(ends)
    order = rooting.preorder(ends)
    if order is None:
        _refuse_parent_cycle(index, ends)
    return Forest(index, order)


def _numbered_parents(index: Ids, above: IdColumn, vertices: Array) -> None:
    if isinstance(above.keys, Text):
        raise InputError("parents that are text need ids=, to say which node each row is")
    index.find(above.keys, out=vertices)
    rows = np.flatnonzero(vertices == 0)
    row = first_true(above.missing)
    if row is None and (at := first_true(above.keys[rows] != -1)) is not None:
        row = int(rows[at])
    if row is not None:
        raise InputError(
            f"the parent of node {row} is {above.item(row)!r}, but without ids= a parent must be"
            f" from 0 to {len(index) - 1}, or -1 for a root",
            row,
        )


def _named_parents(index: Ids, above: IdColumn, vertices: Array) -> None:
    if isinstance(index, IntegerIds):
        keys, bad = above.as_integers()
        index.find(keys, out=vertices)
        if bad is not None:
            vertices[bad] = 0
    else:
        index.find(above.as_text(), out=vertices)


def _warn_of_absent_parents(above: IdColumn, vertices: Array) -> None:
    absent = vertices == 0 if above.missing is None else (vertices == 0) & ~above.missing
    rows = np.flatnonzero(absent)
    named = above.keys.take(rows)
    names = dict.fromkeys(named.to_list() if isinstance(named, Text) else named.tolist())
    if strangers := [name for name in names if name not in _ROOT_MARKERS]:
        more = f" and {len(strangers) - 3:,} more" if len(strangers) > 3 else ""
        errors.warn(
            f"no row for the parent {', '.join(map(repr, strangers[:3]))}{more}, so the rows that"
            " name one are roots. If the rows are edges, build from an edge list instead"
            " (from_edges, or source and target)"
        )


def _refuse_parent_cycle(index: Ids, ends: Array) -> NoReturn:
    start = _first_cycle(ends, len(index))[0]
    rows = [start]
    while len(rows) <= _SHOWN and (len(rows) == 1 or rows[-1] != start):
        rows.append(int(ends[2 * rows[-1] + 1]) - 1)
    shown = [repr(index.item(row)) for row in rows]
    if rows[-1] != start:
        shown += ["...", shown[0]]
    raise InputError(f"the parents form a cycle: {' -> '.join(shown)}", start)


def root_column(root: Any, mixed: bool = False) -> IdColumn:
    """One root or several."""
    if isinstance(root, IdColumn):
        return root
    data, missing = cells(root)
    return id_column(Cells(np.atleast_1d(data), missing), "roots", mixed=mixed)


def _edge_keys(a: Any, b: Any, root: Any, lone: Any) -> list[Any]:
    """The two ends, the roots and the lone nodes, as keys of one kind."""
    first = id_column(a, "the first ends")
    columns = [first, id_column(b, "second ends, one for each first end", len(first.keys))]
    columns += [root_column([] if root is None else root), id_column(lone, "nodes")]
    for ids, what in zip(columns, ("the first end", "the second end", "the root"), strict=False):
        ids.complete(what)
    kinds = {isinstance(ids.keys, Text) for ids in columns if len(ids.keys)}
    if len(kinds) > 1:
        examples = " and ".join(repr(ids.item(0)) for ids in columns if len(ids.keys))
        raise InputError(f"the ends and roots must be all integers or all text, not {examples}")
    return [ids.as_text() if True in kinds else ids.as_integers().data for ids in columns]


def from_edges(a: Any, b: Any, root: Any = None, lone: Any = ()) -> Forest:
    """`lone` lists nodes that have no edge."""
    require_nodes(len(a) if hasattr(a, "shape") and a.shape else 0)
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
    raise InputError(f"{edge} {'is repeated' if repeated else 'closes a cycle'}", row)
