"""The methods of `Tree` about the shape below a node, and the lineage above it."""

from typing import TYPE_CHECKING, overload

import numpy as np
from numpy.typing import NDArray

from treequery.api.base import TreeBase
from treequery.api.types import Column, Count, Integers, Items, Node, Nodes
from treequery.model.forest import Found
from treequery.queries import lineage, path_text, paths, rollups
from treequery.queries.batch import RAISE, ROOT
from treequery.queries.results import Paths

if TYPE_CHECKING:
    import polars as pl


class Shape(TreeBase):
    def _or_every_node(self, u: object) -> object:
        return Found(self._model.forest.position[1:]) if u is None else u

    @overload
    def size(self, u: Node, *, default: object = ...) -> int: ...
    @overload
    def size(self, u: Nodes | None = None, *, default: object = ...) -> Integers: ...
    def size(self, u: Node | Nodes | None = None, *, default: object = RAISE) -> object:
        """The count of nodes in the subtree of `u`, with `u` itself.

        Parameters
        ----------
        u : id or array of ids, optional
            By default, every node.
        default : scalar, optional
            Every node has an answer, so it only sets the dtype.

        Returns
        -------
        int or ndarray

        Notes
        -----
        O(1) a node.

        Examples
        --------
        >>> tq.Tree.from_parents([-1, 0, 0, 1, 1]).size()
        array([5, 3, 1, 1, 1])
        """
        forest = self._model.forest
        return rollups.size_query(forest).ask(forest, default, u)

    @overload
    def leaf_count(self, u: Node, *, default: object = ...) -> int: ...
    @overload
    def leaf_count(self, u: Nodes | None = None, *, default: object = ...) -> Integers: ...
    def leaf_count(self, u: Node | Nodes | None = None, *, default: object = RAISE) -> object:
        """The count of leaves in the subtree of `u`; 1 for a leaf.

        Parameters
        ----------
        u : id or array of ids, optional
            By default, every node.
        default : scalar, optional
            Every node has an answer, so it only sets the dtype.

        Returns
        -------
        int or ndarray

        Notes
        -----
        O(1) a node.

        Examples
        --------
        >>> tq.Tree.from_parents([-1, 0, 0, 1, 1]).leaf_count()
        array([3, 2, 1, 1, 1])
        """
        forest = self._model.forest
        return rollups.leaf_count_query(forest).ask(forest, default, u)

    @overload
    def child_count(self, u: Node, *, default: object = ...) -> int: ...
    @overload
    def child_count(self, u: Nodes | None = None, *, default: object = ...) -> Integers: ...
    def child_count(self, u: Node | Nodes | None = None, *, default: object = RAISE) -> object:
        """The count of nodes right below `u`.

        Parameters
        ----------
        u : id or array of ids, optional
            By default, every node.
        default : scalar, optional
            Every node has an answer, so it only sets the dtype.

        Returns
        -------
        int or ndarray

        Notes
        -----
        O(1) a node.

        Examples
        --------
        >>> tq.Tree.from_parents([-1, 0, 0, 1, 1]).child_count()
        array([2, 2, 0, 0, 0])
        """
        forest = self._model.forest
        return rollups.child_count_query(forest).ask(forest, default, u)

    @overload
    def height(self, u: Node, *, default: object = ...) -> int: ...
    @overload
    def height(self, u: Nodes | None = None, *, default: object = ...) -> Integers: ...
    def height(self, u: Node | Nodes | None = None, *, default: object = RAISE) -> object:
        """The count of edges from `u` down to its deepest leaf.

        Parameters
        ----------
        u : id or array of ids, optional
            By default, every node.
        default : scalar, optional
            Every node has an answer, so it only sets the dtype.

        Returns
        -------
        int or ndarray

        Notes
        -----
        O(1) a node.

        Examples
        --------
        >>> tq.Tree.from_parents([-1, 0, 0, 1, 1]).height()
        array([2, 1, 0, 0, 0])
        """
        forest = self._model.forest
        return rollups.height_query(forest).ask(forest, default, u)

    @overload
    def strahler(self, u: Node, *, default: object = ...) -> int: ...
    @overload
    def strahler(self, u: Nodes | None = None, *, default: object = ...) -> Integers: ...
    def strahler(self, u: Node | Nodes | None = None, *, default: object = RAISE) -> object:
        """The Strahler stream order of `u`.

        It is 1 at a leaf. Elsewhere it is the children's highest, plus 1 if two or more have that.

        Parameters
        ----------
        u : id or array of ids, optional
            By default, every node.
        default : scalar, optional
            Every node has an answer, so it only sets the dtype.

        Returns
        -------
        int or ndarray

        Notes
        -----
        O(1) a node.

        Examples
        --------
        >>> tq.Tree.from_parents([-1, 0, 0, 1, 1]).strahler()
        array([2, 2, 1, 1, 1])
        """
        forest = self._model.forest
        return rollups.strahler_query(forest).ask(forest, default, u)

    def paths(
        self, u: Node | Nodes | None = None, v: Node | Nodes = ROOT, *, default: object = RAISE
    ) -> Paths:
        """The nodes of many routes, as one long table.

        Parameters
        ----------
        u : id or array of ids, optional
            Where the routes start. By default every node, which gives the closure table.
        v : id or array of ids, optional
            Where they end; it broadcasts with `u`. By default, the root above `u`.
        default : scalar, optional
            Ends in different trees get one row, with this as its node.

        Returns
        -------
        Paths
            `(query, node)`: the index into the flattened batch, and each route's nodes in order.

        Raises
        ------
        NoAnswerError
            If two ends are in different trees, and there is no `default`.
        TooLargeError
            At once, if the table cannot fit in memory.

        Notes
        -----
        O(1) a row.

        Examples
        --------
        >>> tq.Tree.from_parents([-1, 0, 0, 1, 1]).paths(3, [4, 1])
        Paths(query=array([0, 0, 0, 1, 1]), node=array([3, 1, 4, 3, 1]))
        """
        forest = self._rooted("a path to the root") if v is ROOT else self._model.forest
        return paths.paths(forest, self._or_every_node(u), v, default)

    def lineage(
        self,
        u: Node | Nodes | None = None,
        by: str | None = None,
        levels: str | Count | Column | Items | None = None,
        label: str | None = None,
    ) -> "pl.DataFrame":
        """The ancestors of each node, in a column for each level.

        Parameters
        ----------
        u : id or array of ids, optional
            By default, every node.
        by : str, optional
            The column that holds each node's level, such as a rank. A cell of the answer is the
            nearest ancestor of that level, from `u` itself. Without it, the levels are depths.
        levels : list, optional
            The columns of the answer, in any letter case. One that no node has is all null, with a
            warning. By default, all that `by` holds from the root down, and last those with no
            fixed place, such as `no rank`; without `by`, each depth down to the deepest of `u`.
        label : str, optional
            The column whose cells stand for the ancestors. By default, their ids.

        Returns
        -------
        polars.DataFrame
            A row for each of `u`, flattened. A cell is null where there is no such ancestor.

        Raises
        ------
        TooLargeError
            If the frame cannot fit in memory, or `by` holds over 1,000 levels and none are given.

        Notes
        -----
        For each level, O(1) for each of `u` and each node above them.

        Examples
        --------
        >>> taxa = {
        ...     "id": ["Felidae", "Felis", "cat"],
        ...     "parent": [None, "Felidae", "Felis"],
        ...     "rank": ["family", "genus", "species"],
        ... }
        >>> tq.Tree.from_table(taxa, "id", "parent").lineage("Felis", by="rank").to_dicts()
        [{'family': 'Felidae', 'genus': 'Felis', 'species': None}]
        """
        self._rooted("lineage")
        return lineage.lineage(self._model, self._or_every_node(u), by, levels, label)

    @overload
    def path_text(self, u: Node, label: str | None = None, sep: str = "/") -> str: ...
    @overload
    def path_text(
        self, u: Nodes | None = None, label: str | None = None, sep: str = "/"
    ) -> NDArray[np.object_]: ...
    def path_text(
        self, u: Node | Nodes | None = None, label: str | None = None, sep: str = "/"
    ) -> object:
        """The nodes from the root down to `u`, as text.

        Parameters
        ----------
        u : id or array of ids, optional
            By default, every node.
        label : str, optional
            The column whose cells stand for the nodes; an empty one leaves nothing between its
            separators. By default, their ids.
        sep : str
            What stands between two nodes. Labels are written as they are, even if they hold it.

        Returns
        -------
        str or ndarray of str

        Raises
        ------
        TooLargeError
            At once, if the text cannot fit in memory.

        Notes
        -----
        O(1) a character.

        Examples
        --------
        >>> tq.Tree.from_parents([-1, 0, 0, 1, 1]).path_text([4, 2], sep=" > ")
        array(['0 > 1 > 4', '0 > 2'], dtype=object)
        """
        self._rooted("path_text")
        return path_text.path_text(self._model, u, label, sep)
