"""`Subtrees`: values to roll up over a node and its descendants."""

from typing import Literal, overload

from treequery.api.types import Default, Floats, Id, Ids, Node, Nodes, Number, Numbers
from treequery.api.updating import NewValues, Updatable
from treequery.queries.batch import RAISE
from treequery.queries.results import Located


class Subtrees(Updatable):
    """Values on a tree's nodes or edges, made by `Tree.subtrees`.

    Each method answers for `u` with all its descendants or, on edges, for the edges below `u`.
    A missing value among them gives NaN, unless gaps are skipped. Each aggregate builds its table
    on first use, in O(n). The costs below are for values that have not changed; see `update`.

    Examples
    --------
    >>> staff = tq.Tree.from_parents([-1, 0, 0, 1, 1]).subtrees([5, 2, 9, 4, 1])
    >>> staff.sum(1)
    7
    """

    def update(self, nodes: Node | Nodes, values: NewValues) -> None:
        """Set some values in place, by the rules of `Along.update`.

        Parameters
        ----------
        nodes : id or array of ids
            On edges, as `locate` names them. One that is repeated takes its last value.
        values : number or array
            A value for each node, or one for all. None or NaN makes a gap.

        Raises
        ------
        UnknownNodeError, InputError, RangeError
            As for `Along.update`. Nothing has changed then.

        Notes
        -----
        O(log n) a value, for each aggregate in use. Subtrees then take O(log n), but in large
        batches, which rebuild the O(1) table.

        Examples
        --------
        >>> staff = tq.Tree.from_parents([-1, 0, 0, 1, 1]).subtrees([5, 2, 9, 4, 1])
        >>> staff.update(3, 10)
        >>> staff.sum(1)
        13
        """
        if not self._values.update_if_small(nodes, (values,)):
            self._update(nodes, (values,))

    @overload
    def sum(self, u: Node) -> Number: ...
    @overload
    def sum(self, u: Node, *, default: Default) -> Number | Default: ...
    @overload
    def sum(self, u: Nodes | None = None, *, default: object = ...) -> Numbers: ...
    def sum(self, u: Node | Nodes | None = None, *, default: object = RAISE) -> object:
        """The sum of the values; 0 for no values.

        Parameters
        ----------
        u : id or array of ids, optional
            By default every node, in the order of `nodes`.
        default : scalar, optional
            There is always an answer, so it only sets the dtype.

        Returns
        -------
        number or ndarray
            Exact for integers.

        Raises
        ------
        RangeError
            If the values are so large that some sum could overflow.

        Notes
        -----
        O(1) a node.

        Examples
        --------
        >>> staff = tq.Tree.from_parents([-1, 0, 0, 1, 1]).subtrees([5, 2, 9, 4, 1])
        >>> staff.sum()
        array([21,  7,  9,  4,  1])
        """
        return self._values.ask("sum", u, False, default)

    @overload
    def mean(self, u: Node) -> float: ...
    @overload
    def mean(self, u: Node, *, default: Default) -> float | Default: ...
    @overload
    def mean(self, u: Nodes | None = None, *, default: object = ...) -> Floats: ...
    def mean(self, u: Node | Nodes | None = None, *, default: object = RAISE) -> object:
        """The mean of the values.

        Parameters
        ----------
        u : id or array of ids, optional
            By default every node, in the order of `nodes`.
        default : scalar, optional
            The answer where there are no values.

        Returns
        -------
        float or ndarray

        Raises
        ------
        NoAnswerError
            If there are no values, and there is no `default`.

        Notes
        -----
        O(1) a node.

        Examples
        --------
        >>> staff = tq.Tree.from_parents([-1, 0, 0, 1, 1]).subtrees([5, 2, 9, 4, 1])
        >>> staff.mean(0)
        4.2
        """
        return self._values.ask("mean", u, False, default)

    @overload
    def min(self, u: Node, *, locate: Literal[False] = False) -> Number: ...
    @overload
    def min(
        self, u: Node, *, locate: Literal[False] = False, default: Default
    ) -> Number | Default: ...
    @overload
    def min(
        self, u: Nodes | None = None, *, locate: Literal[False] = False, default: object = ...
    ) -> Numbers: ...
    @overload
    def min(
        self, u: Node, *, locate: Literal[True], default: object = ...
    ) -> Located[Number, Id]: ...
    @overload
    def min(
        self, u: Nodes | None = None, *, locate: Literal[True], default: object = ...
    ) -> Located[Numbers, Ids]: ...
    def min(
        self, u: Node | Nodes | None = None, *, locate: bool = False, default: object = RAISE
    ) -> object:
        """The least value.

        Parameters
        ----------
        u : id or array of ids, optional
            By default every node, in the order of `nodes`.
        locate : bool
            Also give the first place, in preorder, that has it.
        default : scalar, optional
            The answer where there are no values.

        Returns
        -------
        number, ndarray or Located

        Raises
        ------
        NoAnswerError
            If there are no values, and there is no `default`.

        Notes
        -----
        O(1) a node.

        Examples
        --------
        >>> staff = tq.Tree.from_parents([-1, 0, 0, 1, 1]).subtrees([5, 2, 9, 4, 1])
        >>> staff.min([0, 2])
        array([1, 9])
        """
        return self._values.ask("min", u, locate, default)

    @overload
    def max(self, u: Node, *, locate: Literal[False] = False) -> Number: ...
    @overload
    def max(
        self, u: Node, *, locate: Literal[False] = False, default: Default
    ) -> Number | Default: ...
    @overload
    def max(
        self, u: Nodes | None = None, *, locate: Literal[False] = False, default: object = ...
    ) -> Numbers: ...
    @overload
    def max(
        self, u: Node, *, locate: Literal[True], default: object = ...
    ) -> Located[Number, Id]: ...
    @overload
    def max(
        self, u: Nodes | None = None, *, locate: Literal[True], default: object = ...
    ) -> Located[Numbers, Ids]: ...
    def max(
        self, u: Node | Nodes | None = None, *, locate: bool = False, default: object = RAISE
    ) -> object:
        """The largest value.

        Parameters
        ----------
        u : id or array of ids, optional
            By default every node, in the order of `nodes`.
        locate : bool
            Also give the first place, in preorder, that has it.
        default : scalar, optional
            The answer where there are no values.

        Returns
        -------
        number, ndarray or Located

        Raises
        ------
        NoAnswerError
            If there are no values, and there is no `default`.

        Notes
        -----
        O(1) a node.

        Examples
        --------
        >>> staff = tq.Tree.from_parents([-1, 0, 0, 1, 1]).subtrees([5, 2, 9, 4, 1])
        >>> staff.max(1, locate=True)
        Located(value=4, node=3)
        """
        return self._values.ask("max", u, locate, default)
