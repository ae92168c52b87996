"""The methods of `Tree` that add up many routes: by edge, by set of nodes, or by node."""

from typing import overload

from treequery.api.base import TreeBase
from treequery.api.types import (
    Column,
    Default,
    Ids,
    Items,
    Node,
    Nodes,
    Number,
    Numbers,
    Place,
    Values,
)
from treequery.queries import loads, spanned, totals
from treequery.queries.batch import RAISE, ROOT


class Summing(TreeBase):
    def loads(
        self,
        u: Node | Nodes,
        v: Node | Nodes = ROOT,
        weights: float | Column | Items | None = None,
        on: Place = "edges",
    ) -> Numbers:
        """For each edge or node, the count or total weight of the routes that use it.

        Parameters
        ----------
        u, v : id or array of ids
            The ends of the routes. Without `v`, each runs from `u` to its root.
        weights : number or array, optional
            One for each route, by position. They broadcast with `u` and `v`.
        on : {"edges", "nodes"}
            A route uses the nodes at both its ends.

        Returns
        -------
        ndarray
            On edges, one number for each row that the tree was built from, and 0 in a root's row.
            On nodes, one for each of `nodes`. It is exactly 0 where no route passes.

        Raises
        ------
        NoAnswerError
            If a route's ends are in different trees.
        InputError
            If a weight is missing or infinite.
        RangeError
            If a sum of integer weights could overflow int64.

        Notes
        -----
        O(1) a route and O(n) a call, so give many routes at once.

        Examples
        --------
        >>> tree = tq.Tree.from_parents([-1, 0, 0, 1, 1])
        >>> tree.loads([3, 3], [4, 2])
        array([0, 1, 1, 2, 1])
        >>> tree.loads([3, 4], weights=[0.5, 2.0], on="nodes")
        array([2.5, 2.5, 0. , 0.5, 2. ])
        """
        return loads.loads(self._model.forest, u, v, weights, on)

    @overload
    def spanned_length(
        self, nodes: Node | Nodes, groups: None = ..., to_root: bool = ...
    ) -> Number: ...
    @overload
    def spanned_length(
        self, nodes: Node | Nodes, groups: None = ..., to_root: bool = ..., *, default: Default
    ) -> Number | Default: ...
    @overload
    def spanned_length(
        self, nodes: Nodes, groups: Values, to_root: bool = ..., *, default: object = ...
    ) -> tuple[Ids, Numbers]: ...
    def spanned_length(
        self,
        nodes: Node | Nodes,
        groups: Values | None = None,
        to_root: bool = False,
        *,
        default: object = RAISE,
    ) -> object:
        """The length of the least subtree that joins a set of nodes.

        Parameters
        ----------
        nodes : array of ids
            The set. With fewer than two different nodes, there is nothing to join.
        groups : array of keys or str, optional
            An integer or text key for each of `nodes`, or the name of a column that has their
            keys. Each key names a set.
        to_root : bool
            Join each node to its root too. That is Faith's phylogenetic diversity.
        default : scalar, optional
            The answer for a set that lies in several trees, without `to_root`.

        Returns
        -------
        number, or (ndarray, ndarray)
            With `groups`, the sorted keys and the length for each.

        Raises
        ------
        NoAnswerError
            If a set lies in several trees, with neither `to_root` nor a `default`.
        InputError
            If a length is missing or negative.

        Notes
        -----
        O(m log m) for m members, whatever the size of the tree.

        Examples
        --------
        >>> tree = tq.Tree.from_parents([-1, 0, 0, 1, 1], [0, 10, 20, 3, 4])
        >>> tree.spanned_length([3, 4]), tree.spanned_length([3, 4], to_root=True)
        (7, 17)
        >>> tree.spanned_length([3, 4, 2, 3], groups=[7, 7, 9, 9])
        (array([7, 9]), array([ 7, 33]))
        """
        return spanned.spanned_length(self._model, nodes, groups, bool(to_root), default)

    @overload
    def total_distance(
        self,
        u: Node,
        targets: Node | Nodes | None = ...,
        weights: Values | None = ...,
        *,
        default: object = ...,
    ) -> Number: ...
    @overload
    def total_distance(
        self,
        u: Nodes | None = ...,
        targets: Node | Nodes | None = ...,
        weights: Values | None = ...,
        *,
        default: object = ...,
    ) -> Numbers: ...
    def total_distance(
        self,
        u: Node | Nodes | None = None,
        targets: Node | Nodes | None = None,
        weights: Values | None = None,
        *,
        default: object = RAISE,
    ) -> object:
        """The sum of the distances from a node to the targets in its tree.

        Parameters
        ----------
        u : id or array of ids, optional
            By default every node, in the order of `nodes`.
        targets : array of ids, optional
            By default all nodes. One that is listed twice counts once.
        weights : per-node values, optional
            What each target's distance is multiplied by.
        default : scalar, optional
            Never needed: in a tree with no target, the sum is 0.

        Returns
        -------
        number or ndarray

        Raises
        ------
        InputError
            If a length is missing or negative, or a target's weight is missing or infinite.
        RangeError
            If a sum could overflow.

        Notes
        -----
        O(n), then O(1) a node while the targets and weights stay the same. Each call reads those
        again, unless the weights are a column's name.

        Examples
        --------
        >>> tree = tq.Tree.from_parents([-1, 0, 0, 1, 1])
        >>> tree.total_distance()
        array([6, 5, 9, 8, 8])
        >>> tree.total_distance(2, targets=[3, 4], weights={3: 10, 4: 1})
        33
        """
        query = totals.total_distance_query(self._model, targets, weights)
        return query.ask(self._model.forest, default, u)
