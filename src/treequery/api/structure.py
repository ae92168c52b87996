"""The methods of `Tree` about ancestors, routes and distances."""

from typing import Any, overload

from treequery.api.base import TreeBase
from treequery.api.types import Default, Id, Ids, Node, Nodes
from treequery.kernels.singles import DECLINED
from treequery.model.forest import Found
from treequery.queries import structure
from treequery.queries.batch import RAISE
from treequery.queries.routes import distances_of
from treequery.runtime.types import Array


class Structure(TreeBase):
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
        return structure.jump(self._model.forest, u, v, k, default)

    @overload
    def lca(self, u: Node, v: Node) -> Id: ...
    @overload
    def lca(self, u: Node, v: Node, *, default: Default) -> Id | Default: ...
    @overload
    def lca(self, u: Nodes, v: Node | Nodes, *, default: object = ...) -> Ids: ...
    @overload
    def lca(self, u: Node, v: Nodes, *, default: object = ...) -> Ids: ...
    def lca(self, u: Node | Nodes, v: Node | Nodes, *, default: object = RAISE) -> object:
        """The lowest common ancestor of two nodes.

        Parameters
        ----------
        u, v : id or array of ids
            They broadcast together; see `Tree` for the rules of every call.
        default : scalar, optional
            The answer for nodes in different trees.

        Returns
        -------
        id or ndarray

        Raises
        ------
        NoAnswerError
            If two nodes are in different trees, and there is no `default`.

        Notes
        -----
        O(1) a pair.

        Examples
        --------
        >>> tree = tq.Tree.from_parents([-1, 0, 0, 1, 1])
        >>> tree.lca(3, [4, 2])
        array([1, 0])
        """
        forest = self._model.forest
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
        return structure.hops(self._model.forest, u, v, default)

    def distance(self, u: Any, v: Any, *, default: Any = RAISE) -> Any:
        """The sum of the lengths on the route; NaN if one is missing, none across trees. O(1)."""
        if self._model.lengths is None:
            return structure.hops(self._model.forest, u, v, default)
        return distances_of(self._model)._ask("sum", u, v, None, False, default)

    def distance_matrix(self, rows: Any, columns: Any = None, *, default: Any = RAISE) -> Array:
        """`distance` from each of `rows` to each of `columns` (by default, `rows`). O(1) a cell."""
        down = structure.matrix_axis(self._model.forest, rows, "rows")
        across = (
            down
            if columns is None
            else structure.matrix_axis(self._model.forest, columns, "columns")
        )
        matrix: Array = self.distance(Found(down[:, None]), Found(across), default=default)
        return matrix

    def path(self, u: Any, v: Any, *, default: Any = RAISE) -> Any:
        """The nodes of one route, from `u` to `v`. O(1) a node."""
        return structure.path(self._model.forest, u, v, default)

    def children(self, u: Any) -> Array:
        """The nodes right below one node, in the order of `nodes`."""
        return structure.children(self._rooted("children"), u)

    def descendants(self, u: Any) -> Array:
        """One node, then all below it, in preorder. O(1) a node."""
        return structure.descendants(self._rooted("descendants"), u)
