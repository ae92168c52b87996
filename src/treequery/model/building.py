"""Check a node table or an edge list, and make a `Forest` of it."""

import functools
from typing import Any, NoReturn

import numpy as np

from treequery.errors import InputError
from treequery.inputs.cells import first_true
from treequery.inputs.id_columns import IdColumn, Keys, id_column, in_kind, one_or_more
from treequery.inputs.libraries import library_of
from treequery.inputs.packed_text import Text
from treequery.kernels import rooting
from treequery.kernels.types import Vertices
from treequery.limits import require_nodes
from treequery.model.forest import Forest
from treequery.model.ids import Ids, IntegerIds, distinct, distinct_text, index_of
from treequery.model.ids.hashing import SEE_CHECK
from treequery.model.parents import add_roots, find_parents, orphan_rows, refuse_orphans
from treequery.runtime.arrays import allocate
from treequery.runtime.threads import spread, together
from treequery.runtime.types import Array

_NO_IDS = IdColumn(np.empty(0, np.int64))
_SHOWN = 8  # nodes of a cycle


def _require_room_for(column: Any) -> None:
    """Refuse a huge array before anything copies it."""
    if shape := getattr(column, "shape", ()):
        require_nodes(shape[0])


def _require_size(count: int) -> None:
    if not count:
        raise InputError("a tree needs at least one node, and there are no rows")
    require_nodes(count)


def _first_cycle(ends: Vertices, count: int) -> tuple[int, Array]:
    """Join so many vertices along the edges in turn (union-find), until one closes a cycle.

    Returns that edge, or -1, and one vertex of each tree that is not yet joined to vertex 0.
    """
    vertices = np.arange(count + 1, dtype=np.int32)
    leaders = vertices.copy()
    edge = rooting.unite(ends, leaders)
    return edge, np.flatnonzero(leaders == vertices)[1:]


def from_parents(parents: Any, ids: Any = None, missing_parents: str | None = None) -> Forest:
    """Both columns go by position. Roots that are added come after the rows."""
    if missing_parents not in (None, "add", "ignore"):
        raise InputError(f'missing_parents must be "add" or "ignore", not {missing_parents!r}')
    _require_room_for(parents)
    above = id_column(parents, "parents", mixed=True)
    count = len(above.keys)
    _require_size(count)
    if ids is not None:
        index = index_of(id_column(ids, "ids (one for each parent)", count).complete("the id"))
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


def _refuse_parent_cycle(index: Ids, ends: Vertices) -> NoReturn:
    start = _first_cycle(ends, len(index))[0]
    parent_row = ends[1::2] - 1
    rows = [start, int(parent_row[start])]
    while rows[-1] != start and len(rows) <= _SHOWN:
        rows.append(int(parent_row[rows[-1]]))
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


def _is_column_in_memory(given: Any) -> bool:
    is_array = isinstance(given, np.ndarray | list) or bool(library_of(given))
    return is_array and hasattr(given, "__len__") and getattr(given, "ndim", 1) == 1


def _read_ends(a: Any, b: Any) -> list[IdColumn]:
    """Side by side, unless one is an iterator or the like."""
    read_first = functools.partial(id_column, a, "the first ends")
    read_second = functools.partial(id_column, b, "second ends (one for each first end)")
    if _is_column_in_memory(a) and _is_column_in_memory(b):
        return together(len(a), read_first, functools.partial(read_second, len(a)))
    first = read_first()
    return [first, read_second(len(first.keys))]


def _edge_keys(a: Any, b: Any, root: Any, lone: Any) -> list[Keys]:
    """The two ends, the roots and the lone nodes, as keys of one kind."""
    first, second = _read_ends(a, b)
    roots = _NO_IDS if root is None else one_or_more(root, "roots")
    columns = [first, second, roots, id_column(lone, "nodes")]
    first.complete("the first end")
    second.complete("the second end")
    roots.complete("the root")
    filled = [ids for ids in columns if len(ids.keys)]
    are_text = [isinstance(ids.keys, Text) for ids in filled]
    if not any(are_text):
        return [ids.as_integers().data for ids in columns]
    if not all(are_text):
        examples = " and ".join(repr(ids.item(0)) for ids in filled)
        raise InputError(f"the ends and roots must be all integers or all text, not {examples}")
    return [ids.as_text() for ids in columns]


def _number_ends(keys: list[Any]) -> tuple[Ids, Vertices]:
    """Index the ids of `_edge_keys`, and list the two vertices of each edge.

    After those come the edges from the roots to vertex 0, and zeros for any other trees.
    """
    firsts, seconds, root_ids, _ = keys
    edges, roots = len(firsts), len(root_ids)
    index: Ids
    if isinstance(firsts, Text):
        index, vertices = distinct_text(keys)
    else:
        index, vertices = distinct(keys, at_least=edges + max(roots, 1)), None
    ends = allocate(2 * max(len(index), edges + roots), np.int32)
    ends[2 * edges :] = 0
    tops = ends[2 * edges :: 2][:roots]

    def find_ends(lo: int, hi: int) -> None:  # both at once, since they share cache lines
        index.find(firsts[lo:hi], out=ends[2 * lo : 2 * hi : 2])
        index.find(seconds[lo:hi], out=ends[2 * lo + 1 : 2 * hi : 2])

    if vertices is None:
        spread(find_ends, edges)
        index.find(root_ids, out=tops)
    else:
        ends[: 2 * edges : 2], ends[1 : 2 * edges : 2], tops[:], _ = np.split(
            vertices, [edges, 2 * edges, 2 * edges + roots]
        )
    return index, ends


def from_edges(a: Any, b: Any, root: Any = None, lone: Any = _NO_IDS) -> Forest:
    """Both columns go by position. `lone` lists nodes that have no edge."""
    _require_room_for(a)
    firsts, _, root_ids, lone_ids = keys = _edge_keys(a, b, root, lone)
    edges, roots = len(firsts), len(root_ids)
    _require_size(edges + roots + len(lone_ids))
    index, ends = _number_ends(keys)
    count = len(index)
    tops, trees = ends[2 * edges :: 2], count - edges  # so many, if there is no cycle
    if root is None and trees == 1:
        tops[0] = 1
    elif root is None and trees > 1:
        tops[:] = _first_cycle(ends[: 2 * edges], count)[1][:trees]
    counts_agree = trees > 0 if root is None else trees == roots
    order = rooting.preorder(ends) if counts_agree else None
    if order is None:
        _refuse_edges(index, ends[: 2 * (edges + roots)], edges)
    return Forest(index, order, ends[: 2 * edges].reshape(-1, 2), rooted=root is not None)


def _refuse_edges(index: Ids, ends: Vertices, edges: int) -> NoReturn:
    """`ends` has so many edges, and then one from each root to vertex 0."""
    row, unrooted = _first_cycle(ends, len(index))
    if row < 0:
        node = index.item(int(unrooted[0]) - 1)
        raise InputError(f"the tree that holds {node!r} has no root: give one root for each tree")
    pairs = ends.reshape(-1, 2)
    first = index.item(int(pairs[row, 0]) - 1)
    if row >= edges:
        raise InputError(f"the root {first!r} is in a tree that already has a root")
    second = index.item(int(pairs[row, 1]) - 1)
    is_repeated = (np.sort(pairs[:row], axis=1) == np.sort(pairs[row])).all(axis=1).any()
    problem = "is repeated" if is_repeated else "closes a cycle"
    raise InputError(f"the edge between {first!r} and {second!r} {problem}; {SEE_CHECK}", row)
