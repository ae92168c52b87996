"""The methods of `Tree` about ancestors, routes and distances."""

from typing import overload

from treequery.api.base import TreeBase
from treequery.api.types import (
    Count,
    Counts,
    Default,
    Flags,
    Id,
    Ids,
    Integers,
    Node,
    Nodes,
    Number,
    Numbers,
    Values,
)
from treequery.model.matching import cells_if_named
from treequery.queries import matrix, routes, structure
from treequery.queries.batch import RAISE


class Structure(TreeBase):
    @overload
    def parent(self, u: Node) -> Id: ...
    @overload
    def parent(self, u: Node, *, default: Default) -> Id | Default: ...
    @overload
    def parent(self, u: Nodes | None = None, *, default: object = ...) -> Ids: ...
    def parent(self, u: Node | Nodes | None = None, *, default: object = RAISE) -> object:
        """The node right above a node.

        Parameters
        ----------
        u : id or array of ids, optional
            By default every node, in the order of `nodes`.
        default : scalar, optional
            The answer for a root.

        Returns
        -------
        id or ndarray

        Raises
        ------
        NoAnswerError
            If a node is a root, and there is no `default`.

        Notes
        -----
        O(1) a node.

        Examples
        --------
        >>> tree = tq.Tree.from_parents([-1, 0, 0, 1, 1])
        >>> tree.parent(default=-1)
        array([-1,  0,  0,  1,  1])
        """
        forest = self._model.forest
        return structure.parent_query(forest).ask(forest, default, u)

    @overload
    def root(self, u: Node) -> Id: ...
    @overload
    def root(self, u: Node, *, default: Default) -> Id | Default: ...
    @overload
    def root(self, u: Nodes | None = None, *, default: object = ...) -> Ids: ...
    def root(self, u: Node | Nodes | None = None, *, default: object = RAISE) -> object:
        """The root of the tree that holds a node.

        Parameters
        ----------
        u : id or array of ids, optional
            By default every node, in the order of `nodes`.
        default : scalar, optional
            There is always an answer, so it only sets the dtype.

        Returns
        -------
        id or ndarray

        Raises
        ------
        InputError
            If the tree has no roots.

        Notes
        -----
        O(1) a node.

        Examples
        --------
        >>> tq.Tree.from_parents([-1, 0, -1, 2]).root([1, 3])
        array([0, 2])
        """
        forest = self._model.forest
        return structure.root_query(forest).ask(forest, default, u)

    @overload
    def depth(self, u: Node) -> int: ...
    @overload
    def depth(self, u: Node, *, default: Default) -> int | Default: ...
    @overload
    def depth(self, u: Nodes | None = None, *, default: object = ...) -> Integers: ...
    def depth(self, u: Node | Nodes | None = None, *, default: object = RAISE) -> object:
        """The count of edges between a node and its root.

        Parameters
        ----------
        u : id or array of ids, optional
            By default every node, in the order of `nodes`.
        default : scalar, optional
            There is always an answer, so it only sets the dtype.

        Returns
        -------
        int or ndarray

        Raises
        ------
        InputError
            If the tree has no roots.

        Notes
        -----
        O(1) a node.

        Examples
        --------
        >>> tree = tq.Tree.from_parents([-1, 0, 0, 1, 1])
        >>> tree.depth()
        array([0, 1, 1, 2, 2])
        """
        forest = self._model.forest
        return structure.depth_query(forest).ask(forest, default, u)

    @overload
    def root_distance(self, u: Node) -> Number: ...
    @overload
    def root_distance(self, u: Node, *, default: Default) -> Number | Default: ...
    @overload
    def root_distance(self, u: Nodes | None = None, *, default: object = ...) -> Numbers: ...
    def root_distance(self, u: Node | Nodes | None = None, *, default: object = RAISE) -> object:
        """The sum of the lengths between a node and its root.

        Parameters
        ----------
        u : id or array of ids, optional
            By default every node, in the order of `nodes`.
        default : scalar, optional
            There is always an answer, so it only sets the dtype.

        Returns
        -------
        number or ndarray
            NaN where a length on the way is missing.

        Raises
        ------
        InputError
            If the tree has no roots.

        Notes
        -----
        O(1) a node.

        Examples
        --------
        >>> tree = tq.Tree.from_parents([-1, 0, 0, 1, 1], lengths=[0, 2, 7, 3, 4])
        >>> tree.root_distance()
        array([0, 2, 7, 5, 6])
        """
        return routes.root_distance_query(self._model).ask(self._model.forest, default, u)

    @overload
    def is_ancestor(self, a: Node, u: Node) -> bool: ...
    @overload
    def is_ancestor(self, a: Nodes, u: Node | Nodes) -> Flags: ...
    @overload
    def is_ancestor(self, a: Node, u: Nodes) -> Flags: ...
    def is_ancestor(self, a: Node | Nodes, u: Node | Nodes) -> object:
        """Whether `a` is `u` or lies above it.

        Parameters
        ----------
        a, u : id or array of ids

        Returns
        -------
        bool or ndarray
            False for nodes in different trees.

        Raises
        ------
        InputError
            If the tree has no roots.

        Notes
        -----
        O(1) a pair.

        Examples
        --------
        >>> tree = tq.Tree.from_parents([-1, 0, 0, 1, 1])
        >>> tree.is_ancestor(1, [1, 2, 3])
        array([ True, False,  True])
        """
        forest = self._model.forest
        return structure.is_ancestor_query(forest).ask(forest, RAISE, a, u)

    @overload
    def ancestor(self, u: Node, k: Count) -> Id: ...
    @overload
    def ancestor(self, u: Node, k: Count, *, default: Default) -> Id | Default: ...
    @overload
    def ancestor(self, u: Nodes, k: Count | Counts, *, default: object = ...) -> Ids: ...
    @overload
    def ancestor(self, u: Node, k: Counts, *, default: object = ...) -> Ids: ...
    def ancestor(self, u: Node | Nodes, k: Count | Counts, *, default: object = RAISE) -> object:
        """The node `k` edges above a node.

        Parameters
        ----------
        u : id or array of ids
        k : int or array of ints
        default : scalar, optional
            The answer above the root.

        Returns
        -------
        id or ndarray

        Raises
        ------
        NoAnswerError
            If `k` is more than the depth of `u`, and there is no `default`.

        Notes
        -----
        O(log n) a query at worst, and O(1) on most trees.

        Examples
        --------
        >>> tree = tq.Tree.from_parents([-1, 0, 0, 1, 1])
        >>> tree.ancestor(3, [0, 1, 2, 3], default=-1)
        array([ 3,  1,  0, -1])
        """
        forest = self._model.forest
        return structure.ancestor_query(forest).ask(forest, default, u, k)

    @overload
    def jump(self, u: Node, v: Node, k: Count) -> Id: ...
    @overload
    def jump(self, u: Node, v: Node, k: Count, *, default: Default) -> Id | Default: ...
    @overload
    def jump(
        self, u: Nodes, v: Node | Nodes, k: Count | Counts, *, default: object = ...
    ) -> Ids: ...
    @overload
    def jump(self, u: Node, v: Nodes, k: Count | Counts, *, default: object = ...) -> Ids: ...
    @overload
    def jump(self, u: Node, v: Node, k: Counts, *, default: object = ...) -> Ids: ...
    def jump(
        self, u: Node | Nodes, v: Node | Nodes, k: Count | Counts, *, default: object = RAISE
    ) -> object:
        """The node `k` edges along the route from `u` to `v`.

        Parameters
        ----------
        u, v : id or array of ids
        k : int or array of ints
        default : scalar, optional
            The answer past `v`, and for nodes in different trees.

        Returns
        -------
        id or ndarray

        Raises
        ------
        NoAnswerError
            If there is no route of at least `k` edges, and there is no `default`.

        Notes
        -----
        As `ancestor`.

        Examples
        --------
        >>> tree = tq.Tree.from_parents([-1, 0, 0, 1, 1])
        >>> tree.jump(3, 2, [1, 2])
        array([1, 0])
        """
        forest = self._model.forest
        return structure.jump_query(forest).ask(forest, default, u, v, k)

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
        return structure.lca_query(forest).ask(forest, default, u, v)

    @overload
    def lca_of(self, nodes: Node | Nodes, groups: None = None) -> Id: ...
    @overload
    def lca_of(
        self, nodes: Node | Nodes, groups: None = None, *, default: Default
    ) -> Id | Default: ...
    @overload
    def lca_of(self, nodes: Nodes, groups: Values, *, default: object = ...) -> tuple[Ids, Ids]: ...
    def lca_of(
        self, nodes: Node | Nodes, groups: Values | None = None, *, default: object = RAISE
    ) -> object:
        """The lowest common ancestor of a set of nodes, or of each of many sets.

        Parameters
        ----------
        nodes : array of ids
        groups : array, mapping or str, optional
            An integer or text key for each of `nodes`, or the name of a column that has them.
            Those with one key are a set.
        default : scalar, optional
            The answer for an empty set, or one that spans several trees.

        Returns
        -------
        id
            Without `groups`.
        keys, lcas : ndarray
            With `groups`: the distinct keys, sorted, and the answer for each.

        Raises
        ------
        NoAnswerError
            If a set is empty or spans several trees, and there is no `default`.

        Notes
        -----
        O(1) a member, and a sort of sparse or text keys.

        Examples
        --------
        >>> tree = tq.Tree.from_parents([-1, 0, 0, 1, 1])
        >>> tree.lca_of([3, 4, 4, 2], groups=["x", "x", "y", "y"])
        (array(['x', 'y'], dtype=object), array([1, 0]))
        """
        forest = self._rooted("lca_of")
        if groups is None:
            return structure.lca_of_set(forest, nodes, default)
        keys = cells_if_named(self._model, nodes, groups)
        return structure.lca_of_groups(forest, nodes, keys, default)

    @overload
    def hops(self, u: Node, v: Node) -> int: ...
    @overload
    def hops(self, u: Node, v: Node, *, default: Default) -> int | Default: ...
    @overload
    def hops(self, u: Nodes, v: Node | Nodes, *, default: object = ...) -> Integers: ...
    @overload
    def hops(self, u: Node, v: Nodes, *, default: object = ...) -> Integers: ...
    def hops(self, u: Node | Nodes, v: Node | Nodes, *, default: object = RAISE) -> object:
        """The count of edges on the route between two nodes.

        Parameters
        ----------
        u, v : id or array of ids
        default : scalar, optional
            The answer for nodes in different trees.

        Returns
        -------
        int or ndarray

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
        >>> tree.hops(3, 2)
        3
        """
        forest = self._model.forest
        return structure.hops_query(forest).ask(forest, default, u, v)

    @overload
    def distance(self, u: Node, v: Node) -> Number: ...
    @overload
    def distance(self, u: Node, v: Node, *, default: Default) -> Number | Default: ...
    @overload
    def distance(self, u: Nodes, v: Node | Nodes, *, default: object = ...) -> Numbers: ...
    @overload
    def distance(self, u: Node, v: Nodes, *, default: object = ...) -> Numbers: ...
    def distance(self, u: Node | Nodes, v: Node | Nodes, *, default: object = RAISE) -> object:
        """The sum of the lengths on the route between two nodes.

        Parameters
        ----------
        u, v : id or array of ids
        default : scalar, optional
            The answer for nodes in different trees.

        Returns
        -------
        number or ndarray
            NaN where a length on the route is missing. With no lengths at all, as `hops`.

        Raises
        ------
        NoAnswerError
            If two nodes are in different trees, and there is no `default`.

        Notes
        -----
        O(1) a pair. A float sum adds only the lengths on its own route.

        Examples
        --------
        >>> tree = tq.Tree.from_parents([-1, 0, 0, 1, 1], lengths=[0, 2, 7, 3, 4])
        >>> tree.distance(3, [4, 2])
        array([ 7, 12])
        """
        return routes.distance_query(self._model).ask(self._model.forest, default, u, v)

    def distance_matrix(
        self, rows: Node | Nodes, columns: Node | Nodes | None = None, *, default: object = RAISE
    ) -> Numbers:
        """The `distance` from each of some nodes to each of others.

        Parameters
        ----------
        rows : array of ids
        columns : array of ids, optional
            By default, `rows`.
        default : scalar, optional
            The answer for nodes in different trees.

        Returns
        -------
        ndarray
            Of the shape `(len(rows), len(columns))`.

        Raises
        ------
        NoAnswerError
            If two nodes are in different trees, and there is no `default`.
        TooLargeError
            If the matrix does not fit in memory.

        Notes
        -----
        O(1) a cell. A float cell is as accurate as `distance`, but may differ in its last digits.

        Examples
        --------
        >>> tree = tq.Tree.from_parents([-1, 0, 0, 1, 1], lengths=[0, 2, 7, 3, 4])
        >>> tree.distance_matrix([3, 4], [2, 3])
        array([[12,  0],
               [13,  7]])
        """
        forest = self._model.forest
        down = structure.matrix_axis(forest, rows, "rows")
        across = down if columns is None else structure.matrix_axis(forest, columns, "columns")
        distances: Numbers = matrix.distance_matrix(self._model, down, across, default)
        return distances

    @overload
    def path(self, u: Node, v: Node) -> Ids: ...
    @overload
    def path(self, u: Node, v: Node, *, default: Default) -> Ids | Default: ...
    def path(self, u: Node, v: Node, *, default: object = RAISE) -> object:
        """The nodes of one route. For many routes, see `paths`.

        Parameters
        ----------
        u, v : id
        default : object, optional
            The answer for nodes in different trees.

        Returns
        -------
        ndarray
            The ids from `u` to `v`, both included.

        Raises
        ------
        NoAnswerError
            If two nodes are in different trees, and there is no `default`.

        Notes
        -----
        O(1) a node of the route.

        Examples
        --------
        >>> tree = tq.Tree.from_parents([-1, 0, 0, 1, 1])
        >>> tree.path(3, 2)
        array([3, 1, 0, 2])
        """
        return structure.path(self._model.forest, u, v, default)

    def children(self, u: Node) -> Ids:
        """The nodes right below one node.

        Parameters
        ----------
        u : id

        Returns
        -------
        ndarray
            In the order of `nodes`.

        Raises
        ------
        InputError
            If the tree has no roots.

        Notes
        -----
        A sort of the children.

        Examples
        --------
        >>> tree = tq.Tree.from_parents([-1, 0, 0, 1, 1])
        >>> tree.children(1)
        array([3, 4])
        """
        return structure.children(self._rooted("children"), u)

    def descendants(self, u: Node) -> Ids:
        """One node and all below it.

        Parameters
        ----------
        u : id

        Returns
        -------
        ndarray
            In preorder, so `u` comes first.

        Raises
        ------
        InputError
            If the tree has no roots.

        Notes
        -----
        O(1) a node of the answer.

        Examples
        --------
        >>> tree = tq.Tree.from_parents([-1, 0, 0, 1, 1])
        >>> tree.descendants(1)
        array([1, 3, 4])
        """
        return structure.descendants(self._rooted("descendants"), u)
