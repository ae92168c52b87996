"""`Tree`, the front door. Each method checks little and hands over to a family of queries."""

import copy
import os
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from treequery.errors import InputError
from treequery.gate import building
from treequery.gate.answers import RAISE
from treequery.gate.cells import Cells, column, floats, numeric
from treequery.gate.columns import Columns, find_column
from treequery.gate.forest import Forest, Positions
from treequery.gate.values import Values, by_row
from treequery.kernels.singles import DECLINED
from treequery.queries import coverage, placement, structure
from treequery.queries.routes import Along, Span
from treequery.queries.subtrees import Subtrees
from treequery.runtime.arrays import Array, frozen
from treequery.runtime.lazy import Rebuilds, lazy


class Origin(NamedTuple):
    """Where a tree came from, as far as saving it and the command line need to know."""

    format: str = "arrays"  # or "table", "newick", "swc", "dmp"
    id_columns: tuple[str, ...] = ()  # node and parent, or source and target
    length_column: str | None = None  # the column that the lengths are


class Tree(Rebuilds):
    """A static tree or forest. Build one with a `from_` method or with `treequery.read`.

    Node arguments are the ids that it was built with, as scalars or arrays, and broadcast as in
    NumPy. A query with no answer raises `NoAnswerError` unless the call gives `default=`.
    Indexes are built on first use, each in O(n); the costs below are for one query after that.
    """

    def __init__(
        self,
        forest: Forest,
        lengths: Cells | None = None,
        columns: Columns | None = None,
        origin: Origin | None = None,
    ) -> None:
        self._forest, self._lengths = forest, lengths
        self._columns, self._origin = columns or Columns(), origin or Origin()

    # Building

    @classmethod
    def from_parents(cls, parents: Any, lengths: Any = None, ids: Any = None) -> "Tree":
        """One row a node; `lengths[i]` is the edge above row i. O(n).

        Without `ids` the nodes are 0..n-1, and a root's parent is -1 or itself. With `ids`, a
        root's parent is empty, itself, or an id that has no row.
        """
        forest = building.from_parents(parents, ids)
        return cls(forest, _own_lengths(forest, lengths))

    @classmethod
    def from_edges(cls, a: Any, b: Any, lengths: Any = None, root: Any = None) -> "Tree":
        """One row an undirected edge. O(n), and O(n log n) to sort ids that are sparse or text.

        `root` is one id for each tree. Without it, questions that depend on a root are refused.
        """
        forest = building.from_edges(a, b, root)
        return cls(forest, _own_lengths(forest, lengths))

    @classmethod
    def from_table(
        cls,
        frame: Any,
        node: Any = None,
        parent: Any = None,
        length: Any = None,
        *,
        source: Any = None,
        target: Any = None,
        root: Any = None,
    ) -> "Tree":
        """From a pandas, Polars or Arrow frame, or a dict of columns. Other columns are kept.

        Name `node` and `parent` for a node table, or `source` and `target` for an edge list.
        """
        from treequery.formats import frames

        return frames.from_frame(frame, frames.Roles(node, parent, length, source, target, root))

    @classmethod
    def from_networkx(cls, graph: Any, length: Any = None, root: Any = None) -> "Tree":
        """From a networkx graph, as an edge list whose columns are the edges' attributes.

        A DiGraph whose arrows all point toward its roots, or all away, needs no `root`.
        """
        from treequery.formats import graphs

        return graphs.from_networkx(graph, length, root)

    def with_lengths(self, lengths: Any) -> "Tree":
        """A tree with other lengths, given as edge values are. It shares this one's shape."""
        name = find_column(lengths, self.columns) if isinstance(lengths, str) else None
        own = None if lengths is None else copy.deepcopy(self._by_row(lengths, True, "lengths"))
        return Tree(self._forest, own, self._columns, self._origin._replace(length_column=name))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write one Parquet table, whole or not at all. `treequery.read` opens it."""
        from treequery.formats import saved

        saved.save(self, path)

    # What it holds

    def __len__(self) -> int:
        return len(self._forest)

    def __repr__(self) -> str:
        forest = self._forest
        rootless = "" if forest.rooted else ", no roots"
        return f"<Tree: {len(forest):,} nodes in {forest.trees:,} tree(s){rootless}>"

    def __contains__(self, node: object) -> bool:
        found = self._forest.search(node)
        return not found.ndim and bool(found)

    def __iter__(self) -> Any:
        return iter(self.nodes.tolist())

    def __getitem__(self, name: str) -> Array:
        """A column, one cell for each row that the tree was built from. Read-only."""
        return self._columns.array(name)

    @property
    def columns(self) -> list[str]:
        return self._columns.names

    @property
    def nodes(self) -> Array:
        """The ids, read-only: in row order for a node table, sorted for an edge list."""
        return frozen(self._forest.ids.values)

    @property
    def roots(self) -> Array:
        self._forest.require_roots("roots")
        return structure.ids_in_row_order(self._forest, self._forest.roots)

    @property
    def leaves(self) -> Array:
        """The nodes with no child; in a tree without roots, those with at most one edge. O(n)."""
        return structure.ids_in_row_order(self._forest, self._leaves)

    @property
    def lengths(self) -> Array:
        """A copy of the lengths, one a row: NaN where missing, and all 1 if none were given."""
        if self._lengths is None:
            return np.ones(self._forest.rows, np.int64)
        data, missing = self._lengths
        if missing is not None and not self._edge_lengths.is_float:  # only roots lack one
            return np.where(missing, 0, data)
        return np.array(data if missing is None else floats(self._lengths, "lengths with gaps"))

    # Structure

    def parent(self, u: Any, *, default: Any = RAISE) -> Any:
        """The node above `u`; none for a root. O(1)."""
        forest = self._rooted("parent")
        return structure.read_off(forest, forest.parent, u, default, as_node=True)

    def root(self, u: Any, *, default: Any = RAISE) -> Any:
        """The root of the tree that holds `u`. O(1)."""
        forest = self._rooted("root")
        return structure.read_off(forest, forest.root, u, default, as_node=True)

    def depth(self, u: Any, *, default: Any = RAISE) -> Any:
        """The edges between `u` and its root. O(1)."""
        forest = self._rooted("depth")
        return structure.read_off(forest, forest.depth, u, default, as_node=False)

    def is_ancestor(self, a: Any, u: Any) -> Any:
        """Whether `a` is `u` or lies above it. False across trees. O(1)."""
        return structure.is_ancestor(self._rooted("is_ancestor"), a, u)

    def ancestor(self, u: Any, k: Any, *, default: Any = RAISE) -> Any:
        """The node `k` edges above `u`; none above the root. O(log n) at worst."""
        return structure.ancestor(self._rooted("ancestor"), u, k, default)

    def jump(self, u: Any, v: Any, k: Any, *, default: Any = RAISE) -> Any:
        """The node `k` edges along the route from `u` to `v`; none past `v`. O(log n) at worst."""
        return structure.jump(self._forest, u, v, k, default)

    def lca(self, u: Any, v: Any, *, default: Any = RAISE) -> Any:
        """The lowest common ancestor; none across trees. O(1)."""
        forest = self._forest
        scalars = forest.scalar_types
        if type(u) in scalars and type(v) in scalars and default is RAISE:
            try:
                return forest.one_lca(u, v)
            except DECLINED:
                pass
        return structure.lca(self._rooted("lca"), u, v, default)

    def lca_of(self, nodes: Any, groups: Any = None, *, default: Any = RAISE) -> Any:
        """The lowest common ancestor of a set; none if it is empty. O(1) a member.

        With `groups`, an integer or text key for each of `nodes`, returns `(sorted keys, lcas)`.
        """
        return structure.lca_of(self._rooted("lca_of"), nodes, groups, default)

    def hops(self, u: Any, v: Any, *, default: Any = RAISE) -> Any:
        """The edges on the route; none across trees. O(1)."""
        return structure.hops(self._forest, u, v, default)

    def distance(self, u: Any, v: Any, *, default: Any = RAISE) -> Any:
        """The sum of the lengths on the route; NaN if one is missing, none across trees. O(1)."""
        if self._lengths is None:
            return structure.hops(self._forest, u, v, default)
        return self._distances._ask("sum", u, v, None, False, default)

    def distance_matrix(self, rows: Any, columns: Any = None, *, default: Any = RAISE) -> Array:
        """`distance` from each of `rows` to each of `columns` (by default, `rows`). O(1) a cell."""
        down = structure.matrix_axis(self._forest, rows, "rows")
        across = (
            down if columns is None else structure.matrix_axis(self._forest, columns, "columns")
        )
        matrix: Array = self.distance(Positions(down[:, None]), Positions(across), default=default)
        return matrix

    def path(self, u: Any, v: Any, *, default: Any = RAISE) -> Any:
        """The nodes of one route, from `u` to `v`. O(1) a node."""
        return structure.path(self._forest, u, v, default)

    def children(self, u: Any) -> Array:
        """The nodes right below one node, in the order of `nodes`."""
        return structure.children(self._rooted("children"), u)

    def descendants(self, u: Any) -> Array:
        """One node, then all below it, in preorder. O(1) a node."""
        return structure.descendants(self._rooted("descendants"), u)

    # Values

    def along(self, *values: Any, on: str | None = None, skip_missing: bool = False) -> Along:
        """Values to ask about along routes: one column, or one for each field of a `Monoid`.

        Each is an array in the order of `nodes`, a column's name, or a mapping or pandas Series
        keyed by id. `on="edges"` takes one value for each row that the tree was built from, and is
        the default for an edge list's columns. The values are copied now, in O(n).
        """
        if not values:
            raise InputError("along needs values: an array, a column's name or a mapping")
        if on not in (None, "nodes", "edges"):
            raise InputError(f'on must be "nodes" or "edges", not {on!r}')
        on_edges = on == "edges" or (on is None and any(map(self._is_edge_column, values)))
        return Along([self._values(given, on_edges) for given in values], bool(skip_missing))

    def subtrees(self, values: Any, skip_missing: bool = False) -> Subtrees:
        """Per-node values to roll up over a node and its descendants. Copied now, in O(n)."""
        self._rooted("subtrees")
        return Subtrees(self._values(values, False), bool(skip_missing))

    # Coverage

    def covering_radius(
        self, sites: Any, targets: Any = None, *, locate: bool = False, default: Any = RAISE
    ) -> Any:
        """The largest distance from a target (by default, any node) to its nearest site.

        The last axis of `sites` is one set. None if a target's tree has no site; 0 for no targets.
        `locate=True` gives `(value, node)`. A set of one or two sites takes O(1), or O(log n) at
        worst with lengths; a larger set takes O(n).
        """
        return self._coverage.covering_radius(sites, targets, bool(locate), default)

    def eccentricity(self, u: Any, *, default: Any = RAISE) -> Any:
        """The distance from `u` to the farthest node of its tree. O(1)."""
        return self._coverage.eccentricity(u, default)

    def diameter(self) -> Span:
        """`(length, start, end)` of the longest route in the forest."""
        return self._coverage.diameter()

    def center(self) -> Any:
        """A node of least eccentricity, in the tree that holds the diameter."""
        return self._coverage.center()

    def nearest_site(
        self, sites: Any, u: Any = None, among: str = "all", *, default: Any = RAISE
    ) -> coverage.NearestSite:
        """`(site, distance)` for `u`, or for every node. O(n) a call.

        `among="ancestors"` takes the first site toward the root, whatever the lengths, and
        `"descendants"` the nearest below. `default` fills `site`, and `distance` is `inf` there.
        """
        if among not in ("all", "ancestors", "descendants"):
            raise InputError(f'among must be "all", "ancestors" or "descendants", not {among!r}')
        forest = self._forest if among == "all" else self._rooted(f"a site among {among}")
        positions = forest.locate(sites).reshape(-1)
        if among == "ancestors":
            found = coverage.first_site_above(self._edge_lengths, positions)
        else:
            found = self._coverage.nearest(positions, also_above=among == "all")
        return coverage.report_nearest(forest, found, u, default)

    def place_sites(
        self,
        k: int | None = None,
        radius: float | None = None,
        candidates: Any = None,
        targets: Any = None,
        existing: Any = None,
    ) -> placement.Placement:
        """`(sites, radius)`: the least radius with at most `k` new sites, or the fewest within
        `radius`. Exactly optimal. `candidates` and `targets` are all nodes by default.

        `sites` holds the new sites only, and `radius` is the one reached. O(n) for a radius, and
        a few dozen such passes for `k`.
        """
        return placement.place_sites(self._coverage, k, radius, candidates, targets, existing)

    # Shared by the methods above

    def _rooted(self, what: str) -> Forest:
        self._forest.require_roots(what)
        return self._forest

    def _is_edge_column(self, given: Any) -> bool:
        return isinstance(given, str) and self._forest.edges is not None

    def _by_row(self, given: Any, on_edges: bool, what: str) -> Cells:
        if not isinstance(given, str):
            return by_row(self._forest, given, on_edges, what)
        numbers = self._columns.numbers(given)
        if self._is_edge_column(given) and not on_edges:
            raise InputError(f"{given!r} is a column of an edge list: its values are on the edges")
        return numeric(numbers, f"the cells of the column {given!r}")

    def _values(self, given: Any, on_edges: bool) -> Values:
        return Values(self._forest, self._by_row(given, on_edges, "values"), on_edges, "values")

    @lazy
    def _leaves(self) -> Array:
        return structure.leaves(self._forest)

    @lazy
    def _edge_lengths(self) -> Values:
        return Values(self._forest, self._lengths or Cells(self.lengths), True, "lengths")

    @lazy
    def _distances(self) -> Along:
        return Along([self._edge_lengths])

    @lazy
    def _coverage(self) -> coverage.Coverage:
        return coverage.Coverage(self._forest, self._lengths and self._edge_lengths)


def _own_lengths(forest: Forest, lengths: Any) -> Cells | None:
    """A copy of lengths that go by row, as every argument of a constructor does."""
    if lengths is None:
        return None
    if isinstance(lengths, Mapping):
        return by_row(forest, lengths, True, "lengths")
    return copy.deepcopy(
        numeric(column(lengths, "lengths, one for each row", forest.rows), "lengths")
    )
