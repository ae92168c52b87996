"""The methods of `Tree` that make another tree of it."""

from typing import Self

from treequery.api.base import TreeBase
from treequery.api.types import Node, Nodes
from treequery.queries import rerooting, selections


class Deriving(TreeBase):
    def subtree(self, u: Node | Nodes) -> Self:
        """The tree of some nodes and all below them.

        Like every tree made from a tree, it is a node table with the same ids and columns, and its
        nodes in the order that they had. A node that becomes a root has empty edge cells.

        Parameters
        ----------
        u : id or array of ids
            Each becomes a root, unless it is below another.

        Returns
        -------
        Tree

        Raises
        ------
        InputError
            If `u` is empty, or the tree has no roots.

        Notes
        -----
        O(m log m) for m nodes in the new tree, however large this one is.

        Examples
        --------
        >>> tq.Tree.from_parents([-1, 0, 0, 1, 1]).subtree(1).nodes
        array([1, 3, 4])
        """
        self._rooted("subtree")
        return type(self)(selections.subtree(self._model, u))

    def select(self, nodes: Node | Nodes) -> Self:
        """The tree of just these nodes. Each hangs from its nearest ancestor among them.

        Where edges merge, their lengths add (a sum is missing if one of them is), and other edge
        columns keep the lowest edge's cell. A tree without lengths gets the counts of edges.

        Parameters
        ----------
        nodes : id or array of ids
            One that has no ancestor among them becomes a root.

        Returns
        -------
        Tree

        Raises
        ------
        InputError
            If `nodes` is empty, or the tree has no roots.
        RangeError
            If a sum of lengths overflows.

        Notes
        -----
        A sort of `nodes`, and O(1) for each edge that merges.

        Examples
        --------
        >>> tree = tq.Tree.from_parents([-1, 0, 1, 2], lengths=[0, 5, 6, 7]).select([0, 2, 3])
        >>> tree.parent(2), tree.lengths
        (0, array([ 0, 11,  7]))
        """
        self._rooted("select")
        return type(self)(selections.select(self._model, nodes))

    def prune(self, nodes: Node | Nodes, simplify: bool = True) -> Self:
        """The least tree that joins these nodes, with all their distances as they were.

        Parameters
        ----------
        nodes : id or array of ids
            The nodes to keep.
        simplify : bool
            Add only the lowest common ancestors of any two, and merge edges as `select` does.
            If False, add every node on a route between two.

        Returns
        -------
        Tree

        Raises
        ------
        InputError
            If `nodes` is empty, or the tree has no roots.
        RangeError
            If a sum of lengths overflows.

        Notes
        -----
        A sort of `nodes`, and O(1) for each node on the routes between them.

        Examples
        --------
        >>> tree = tq.Tree.from_parents([-1, 0, 0, 1, 1])
        >>> tree.prune([2, 3]).nodes, tree.prune([2, 3], simplify=False).nodes
        (array([0, 2, 3]), array([0, 1, 2, 3]))
        """
        self._rooted("prune")
        return type(self)(selections.prune(self._model, nodes, bool(simplify)))

    def simplify(self, keep: Node | Nodes | None = None) -> Self:
        """The tree without the nodes that have exactly one child. Edges merge as in `select`.

        Parameters
        ----------
        keep : id or array of ids, optional
            Nodes that stay all the same, as the roots do.

        Returns
        -------
        Tree

        Raises
        ------
        InputError
            If the tree has no roots.
        RangeError
            If a sum of lengths overflows.

        Notes
        -----
        O(n).

        Examples
        --------
        >>> tq.Tree.from_parents([-1, 0, 1, 2, 2]).simplify().nodes
        array([0, 2, 3, 4])
        """
        self._rooted("simplify")
        return type(self)(selections.simplify(self._model, keep))

    def reroot(self, u: Node | Nodes) -> Self:
        """The same nodes and edges, with `u` as the root of its tree.

        Lengths and other edge columns move with their edges. What an old root had in them belongs
        to no edge, and is dropped.

        Parameters
        ----------
        u : id or array of ids
            One for each tree at most. If there are no roots yet, exactly one for each.

        Returns
        -------
        Tree

        Raises
        ------
        InputError
            If two of `u` are in one tree, or a tree is left without a root.

        Notes
        -----
        O(n).

        Examples
        --------
        >>> tree = tq.Tree.from_parents([-1, 0, 1], lengths=[0, 5, 6]).reroot(2)
        >>> tree.parent([0, 1]), tree.lengths
        (array([1, 2]), array([5, 6, 0]))
        """
        return type(self)(rerooting.reroot(self._model, u))

    def reroot_at_midpoint(self) -> Self:
        """Each tree, rooted halfway along its longest route.

        If that point is inside an edge, the root is a new node: last in `nodes`, with empty cells
        and an unused id (the next integer, or text such as `#12`). Both parts of the edge keep its
        cells, but for the length. The old root stays, even with one child; `simplify` removes it.

        Returns
        -------
        Tree

        Raises
        ------
        InputError
            If a length is missing or negative.

        Notes
        -----
        O(n).

        Examples
        --------
        >>> tree = tq.Tree.from_parents([-1, 0, 0], lengths=[0, 1, 9]).reroot_at_midpoint()
        >>> tree.roots, tree.distance(3, [1, 2])
        (array([3]), array([5, 5]))
        """
        return type(self)(rerooting.reroot_at_midpoint(self._model))
