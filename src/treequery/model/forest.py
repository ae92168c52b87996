"""A checked forest: its ids, its shape by position, and the indexes that depend on shape alone."""

import copy
from typing import Any, NamedTuple

import numpy as np

from treequery.errors import InputError, UnknownNodeError
from treequery.inputs.cells import in_any_order
from treequery.inputs.id_columns import in_kind
from treequery.inputs.libraries import is_polars_text
from treequery.kernels import hubs, ladders, walks
from treequery.kernels.gather import take
from treequery.kernels.rooting import Preorder
from treequery.kernels.steps import Steps
from treequery.kernels.types import Positions, Rows, Vertices
from treequery.model.ids import Ids, IntegerIds, Retired
from treequery.model.names import Names
from treequery.model.row_labels import COUNTING, RowLabels
from treequery.runtime.arrays import plain
from treequery.runtime.lazy import Rebuilds, lazy
from treequery.runtime.threads import LONG_CHUNK, spread
from treequery.runtime.types import Array, Bools


class Found(NamedTuple):
    """Nodes that are already looked up. Any node argument takes these, which saves a lookup."""

    found: Positions


class _WhyUnknown:
    """A message that is worked out only if it is read, since it takes a search for near ids."""

    def __init__(self, ids: Ids, node: object) -> None:
        self._ids, self._node = ids, node

    def __str__(self) -> str:
        ids, node = self._ids, self._node
        is_of_other_kind = isinstance(node, int | str) and not isinstance(node, ids.scalar_types)
        return ids.why_not_of_kind(node) if is_of_other_kind else ids.why_unknown(node)

    def __repr__(self) -> str:
        return repr(str(self))

    def __reduce__(self) -> tuple[type, tuple[str]]:
        return str, (str(self),)


class Forest(Rebuilds):
    """`edges` is the edge list that it was built from, as pairs of vertices; None for a node table.

    A forest that was given no roots has arbitrary ones, which must never show.
    """

    added = 0  # nodes that had no row in the user's table, and come after those that had
    labels: RowLabels = COUNTING  # of the rows that it was built from

    def __init__(
        self, ids: Ids, order: Preorder, edges: Vertices | None = None, rooted: bool = True
    ) -> None:
        self.ids, self.edges, self.rooted = ids, edges, rooted
        self.parent, self.depth, self.row, self.position = order
        self.trees = int(np.count_nonzero(self.depth == 0))
        self.scalar_types = ids.scalar_types
        ids.renumber(self.position)

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def rows(self) -> int:
        """How many rows it was built from."""
        return len(self if self.edges is None else self.edges)

    @property
    def has_text_ids(self) -> bool:
        return not isinstance(self.ids, IntegerIds)

    @property
    def retired(self) -> Retired | None:
        """Ids that every lookup takes as the ones that replaced them."""
        return self.ids.retired if isinstance(self.ids, IntegerIds) else None

    def with_retired(self, old: Array, new: Array) -> "Forest":
        """The same forest, in which each of `old` that is no node stands for its `new`. O(1)."""
        if not len(old):
            return self
        if not isinstance(self.ids, IntegerIds):
            raise InputError("retired ids are integers, and this tree's ids are text")
        forest = copy.copy(self)
        forest.ids = self.ids.with_retired(Retired(plain(old, np.int64), plain(new, np.int64)))
        return forest

    def derived_from(self, source: "Forest") -> "Forest":
        """This new forest, with what it inherits from the one that it was made of. O(1)."""
        self.labels = source.labels.inherited(len(source), len(self))
        return self if source.retired is None else self.with_retired(*source.retired)

    def require_roots(self, what: str) -> None:
        if not self.rooted:
            raise InputError(
                f"{what} depends on the root, and this tree was built from an edge list without"
                " one: give root= (--root on the command line), or call reroot"
            )

    def search(self, nodes: Any) -> Positions:
        """The positions of the nodes, 0 for unknown ones."""
        return self.ids.search(nodes)[0]

    def locate(self, nodes: Any) -> Positions:
        """The positions of the nodes, in their shape. An unknown one is an error."""
        if isinstance(nodes, Found):
            return nodes.found
        found, item = self.ids.search(nodes)
        if not found.min(initial=1):
            index = int(found.argmin())
            why: Any = _WhyUnknown(self.ids, item(index))
            if not found.ndim:
                raise UnknownNodeError(why)
            raise UnknownNodeError(why, index, f"item {index}")
        return found

    def locate_set(self, nodes: Any) -> Positions:
        """`locate` for nodes whose order does not matter, which may therefore be a set."""
        return self.locate(in_any_order(nodes))

    def search_cells(self, cells: Any) -> Positions:
        """`search` for a file's cells or typed-in text, which are read in the ids' kind.

        `cells` is a Polars Series of any dtype, `Text`, or a list.
        """
        if self.has_text_ids and is_polars_text(cells):
            return self.ids.find(cells)
        keys, unreadable = in_kind(cells, self.has_text_ids)
        found = self.ids.find(keys)
        if unreadable is not None:
            found[unreadable] = 0
        return found

    def locate_one(self, node: Any, what: str) -> int:
        found = self.locate(node)
        if found.ndim:
            raise InputError(f"{what} answers one query: give a single id, not an array")
        return int(found)

    def id_at(self, position: int) -> Any:
        return self.ids.item(int(self.row[position]))

    def describe_edge(self, position: int) -> str:
        node, above = self.id_at(position), self.id_at(self.parent[position])
        if self.edges is None:
            return f"the edge above {node!r}"
        return f"the edge between {above!r} and {node!r}"

    def parent_rows(self) -> Rows:
        """By row, the row of the parent; a root's own."""
        above = np.where(self.depth > 0, self.row[self.parent], self.row)
        return take(above, self.position[1:])

    def end_rows(self) -> tuple[Array, Array]:
        """The two columns of ids that it was built from, as rows. A root's parent is masked."""
        if self.edges is None:
            own, above = np.arange(len(self)), self.parent_rows()
            return own, np.ma.array(above, mask=above == own)
        return self.edges[:, 0] - 1, self.edges[:, 1] - 1

    def apart(self, u: Positions, v: Positions) -> Bools | None:
        """Which pairs lie in different trees."""
        return take(self.root, u) != take(self.root, v) if self.trees > 1 else None

    def explain_apart(self, u: int, v: int, *_: object) -> str:
        return f"{self.id_at(u)!r} and {self.id_at(v)!r} are in different trees"

    @lazy
    def names(self) -> Names:
        return Names(self.ids, self.row)

    @lazy
    def edge_row(self) -> Rows:
        """By position, the row of the edge above; some valid row where there is no such edge."""
        if self.edges is None:
            return self.row
        ends = take(self.position, self.edges.reshape(-1))
        rows = np.zeros_like(self.row)
        spread(lambda lo, hi: walks.number_edges(ends, lo, hi, rows), self.rows, LONG_CHUNK)
        return rows

    @lazy
    def edge_names(self) -> Names:
        if self.edges is None:
            return self.names
        return Names(IntegerIds.counting(0, max(self.rows, 1)), self.edge_row)

    @lazy
    def roots(self) -> Positions:
        return np.flatnonzero(self.depth == 0).astype(np.int32)

    @lazy
    def root(self) -> Positions:
        """By position, the root of its tree."""
        starts = np.concatenate([[0], self.roots]).astype(np.int32)
        return np.repeat(starts, np.diff(starts, append=len(self.parent)))

    @lazy
    def height(self) -> int:
        return int(self.depth.max())

    @lazy
    def end(self) -> Positions:
        """By position, the first position after its subtree."""
        end = np.arange(1, len(self.parent) + 1, dtype=np.int32)
        walks.subtree_ends(self.parent, end)
        return end

    @lazy
    def hubs(self) -> hubs.Hubs:
        return hubs.find_hubs(self.parent, self.depth)

    @lazy
    def ladders(self) -> ladders.Ladders:
        return ladders.build_ladders(self.hubs)

    @lazy
    def _lca_steps(self) -> Steps:
        return Steps((hubs.lca, self.hubs))

    def lca(self, u: Positions, v: Positions) -> Positions:
        """0 for ends in different trees."""
        out = np.empty(len(u), np.int32)
        self._lca_steps.run(plain(u, np.int32), plain(v, np.int32), first=out)
        return out

    def climb(self, u: Positions, steps: Array, stop_at_root: bool) -> Positions:
        """0 above the root, unless the climb stops there."""
        out = np.empty(len(u), np.int32)
        climb = Steps((ladders.ancestors, ladders.Climb(self.hubs, self.ladders, stop_at_root)))
        climb.run(plain(u, np.int32), out, plain(steps, np.int64), first=out)
        return out
