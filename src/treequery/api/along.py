"""`Along`: values to ask about along routes."""

from typing import overload

from treequery.api.aggregate_types import Extreme, Rise, Total, TypedAs
from treequery.api.monoid import Monoid, combiner_of
from treequery.api.types import Count, Counts, Default, Floats, Node, Nodes, Number, Numbers
from treequery.api.updating import NewValues, Updatable
from treequery.queries.batch import RAISE, ROOT


class Along(Updatable):
    """Values on a tree's nodes or edges, made by `Tree.along`.

    Every method names its routes in one of three ways, with scalars or arrays:

    - `(u, v)`: from `u` to `v`, both included;
    - `(u, steps=k)`: `k` edges toward the root, stopping there;
    - `(u)`: from `u` to its root.

    Ends in different trees have no answer. A route over a missing value gives NaN, located at the
    first such value, unless gaps are skipped. An edge is located by the node below it or, in an
    edge list, by its row. Each aggregate builds its index on first use, in O(n).
    The costs below are for values that have not changed; see `update`.

    Examples
    --------
    >>> prices = tq.Tree.from_parents([-1, 0, 1, 2]).along([5, 2, 9, 4])
    >>> prices.max_rise([0, 3], [3, 0])
    array([7, 5])
    """

    def update(self, nodes: Node | Nodes, *values: NewValues) -> None:
        """Set some values in place. Later answers are those of a fresh object, dtype included.

        The tree and its columns do not change. A query in another thread sees all or none of it.

        Parameters
        ----------
        nodes : id or array of ids
            On edges, as `locate` names them. One that is repeated takes its last value.
        *values : number or array
            For each column, a value for each node or one for all. None or NaN makes a gap.

        Raises
        ------
        UnknownNodeError
            If there is no such node or edge. After any error, nothing has changed.
        InputError
            If the values are not numbers, or do not fit the nodes; on edges, for a root.
        RangeError
            If a float or a gap would stand beside an integer above 2^53.

        Notes
        -----
        O(log n) a value, for each aggregate in use. Routes then take O(log n) on most trees and
        O(log^2 n) at worst, but in large batches, which rebuild the O(1) index.

        Examples
        --------
        >>> prices = tq.Tree.from_parents([-1, 0, 1, 2]).along([5, 2, 9, 4])
        >>> prices.update([1, 3], [0, 12])
        >>> prices.max_rise(0, 3)
        12
        """
        if not self._values.update_if_small(nodes, values):
            self._update(nodes, values)

    @TypedAs[Rise]()
    def max_rise(
        self,
        u: Node | Nodes,
        v: Node | Nodes = ROOT,
        *,
        steps: Count | Counts | None = None,
        locate: bool = False,
        default: object = RAISE,
    ) -> object:
        """The largest `later - earlier` on a route, at least 0: buy, then sell later.

        Parameters
        ----------
        u, v, steps : id, int or array
            The routes; see `Along`.
        locate : bool
            Also give the two places: the earliest end, then the earliest start.
        default : scalar, optional
            The answer where there is none.

        Returns
        -------
        number, ndarray or Span

        Raises
        ------
        NoAnswerError
            If there is no route, and there is no `default`.
        RangeError
            If the values are so large that some answer could overflow.

        Notes
        -----
        O(1) a route; with `steps`, as `Tree.ancestor`.

        Examples
        --------
        >>> prices = tq.Tree.from_parents([-1, 0, 1, 2]).along([5, 2, 9, 4])
        >>> prices.max_rise(0, 3, locate=True)
        Span(value=7, start=1, end=2)
        """
        return self._values.ask("max_rise", u, v, steps, locate, default)

    @TypedAs[Rise]()
    def max_fall(
        self,
        u: Node | Nodes,
        v: Node | Nodes = ROOT,
        *,
        steps: Count | Counts | None = None,
        locate: bool = False,
        default: object = RAISE,
    ) -> object:
        """The largest `earlier - later` on a route, at least 0.

        Parameters
        ----------
        u, v, steps : id, int or array
            The routes; see `Along`.
        locate : bool
            Also give the two places, as `max_rise` does.
        default : scalar, optional
            The answer where there is none.

        Returns
        -------
        number, ndarray or Span

        Raises
        ------
        NoAnswerError
            If there is no route, and there is no `default`.
        RangeError
            If the values are so large that some answer could overflow.

        Notes
        -----
        O(1) a route; with `steps`, as `Tree.ancestor`.

        Examples
        --------
        >>> prices = tq.Tree.from_parents([-1, 0, 1, 2]).along([5, 2, 9, 4])
        >>> prices.max_fall(0, 3)
        5
        """
        return self._values.ask("max_fall", u, v, steps, locate, default)

    @TypedAs[Extreme]()
    def min(
        self,
        u: Node | Nodes,
        v: Node | Nodes = ROOT,
        *,
        steps: Count | Counts | None = None,
        locate: bool = False,
        default: object = RAISE,
    ) -> object:
        """The least value on a route.

        Parameters
        ----------
        u, v, steps : id, int or array
            The routes; see `Along`.
        locate : bool
            Also give the first place that has it.
        default : scalar, optional
            The answer where there is none.

        Returns
        -------
        number, ndarray or Located

        Raises
        ------
        NoAnswerError
            If there is no route, or no value on it, and there is no `default`.

        Notes
        -----
        O(1) a route; with `steps`, as `Tree.ancestor`.

        Examples
        --------
        >>> prices = tq.Tree.from_parents([-1, 0, 1, 2]).along([5, 2, 9, 4])
        >>> prices.min(3, steps=[1, 2])
        array([4, 2])
        """
        return self._values.ask("min", u, v, steps, locate, default)

    @TypedAs[Extreme]()
    def max(
        self,
        u: Node | Nodes,
        v: Node | Nodes = ROOT,
        *,
        steps: Count | Counts | None = None,
        locate: bool = False,
        default: object = RAISE,
    ) -> object:
        """The largest value on a route.

        Parameters
        ----------
        u, v, steps : id, int or array
            The routes; see `Along`.
        locate : bool
            Also give the first place that has it.
        default : scalar, optional
            The answer where there is none.

        Returns
        -------
        number, ndarray or Located

        Raises
        ------
        NoAnswerError
            If there is no route, or no value on it, and there is no `default`.

        Notes
        -----
        O(1) a route; with `steps`, as `Tree.ancestor`.

        Examples
        --------
        >>> prices = tq.Tree.from_parents([-1, 0, 1, 2]).along([5, 2, 9, 4])
        >>> prices.max(3, locate=True)
        Located(value=9, node=2)
        """
        return self._values.ask("max", u, v, steps, locate, default)

    @TypedAs[Total[Number, Numbers]]()
    def sum(
        self,
        u: Node | Nodes,
        v: Node | Nodes = ROOT,
        *,
        steps: Count | Counts | None = None,
        locate: bool = False,
        default: object = RAISE,
    ) -> object:
        """The sum of the values on a route; 0 for no values.

        Parameters
        ----------
        u, v, steps : id, int or array
            The routes; see `Along`.
        locate : bool
            Must be False: a sum has no place.
        default : scalar, optional
            The answer where there is none.

        Returns
        -------
        number or ndarray
            Exact for integers.

        Raises
        ------
        NoAnswerError
            If there is no route, and there is no `default`.
        RangeError
            If the values are so large that some answer could overflow.

        Notes
        -----
        O(1) a route; with `steps`, as `Tree.ancestor`.

        Examples
        --------
        >>> prices = tq.Tree.from_parents([-1, 0, 1, 2]).along([5, 2, 9, 4])
        >>> prices.sum(1, 3)
        15
        """
        return self._values.ask("sum", u, v, steps, locate, default)

    @TypedAs[Total[float, Floats]]()
    def mean(
        self,
        u: Node | Nodes,
        v: Node | Nodes = ROOT,
        *,
        steps: Count | Counts | None = None,
        locate: bool = False,
        default: object = RAISE,
    ) -> object:
        """The mean of the values on a route.

        Parameters
        ----------
        u, v, steps : id, int or array
            The routes; see `Along`.
        locate : bool
            Must be False: a mean has no place.
        default : scalar, optional
            The answer where there is none.

        Returns
        -------
        float or ndarray

        Raises
        ------
        NoAnswerError
            If there is no route, or no value on it, and there is no `default`.
        RangeError
            If the values are so large that some answer could overflow.

        Notes
        -----
        O(1) a route; with `steps`, as `Tree.ancestor`.

        Examples
        --------
        >>> prices = tq.Tree.from_parents([-1, 0, 1, 2]).along([5, 2, 9, 4])
        >>> prices.mean(1, 3)
        5.0
        """
        return self._values.ask("mean", u, v, steps, locate, default)

    @TypedAs[Total[float, Floats]]()
    def product(
        self,
        u: Node | Nodes,
        v: Node | Nodes = ROOT,
        *,
        steps: Count | Counts | None = None,
        locate: bool = False,
        default: object = RAISE,
    ) -> object:
        """The product of the values on a route; 1 for no values.

        Parameters
        ----------
        u, v, steps : id, int or array
            The routes; see `Along`.
        locate : bool
            Must be False: a product has no place.
        default : scalar, optional
            The answer where there is none.

        Returns
        -------
        float or ndarray
            Infinite or 0 only if the product itself is past the range of floats.

        Raises
        ------
        NoAnswerError
            If there is no route, and there is no `default`.

        Notes
        -----
        O(1) a route; with `steps`, as `Tree.ancestor`.

        Examples
        --------
        >>> prices = tq.Tree.from_parents([-1, 0, 1, 2]).along([5, 2, 9, 4])
        >>> prices.product(1, 3)
        72.0
        """
        return self._values.ask("product", u, v, steps, locate, default)

    @overload
    def fold(
        self, monoid: Monoid, u: Node, v: Node = ..., *, steps: Count | None = None
    ) -> tuple[Number, ...]: ...
    @overload
    def fold(
        self,
        monoid: Monoid,
        u: Node,
        v: Node = ...,
        *,
        steps: Count | None = None,
        default: Default,
    ) -> tuple[Number | Default, ...]: ...
    @overload
    def fold(
        self,
        monoid: Monoid,
        u: Nodes,
        v: Node | Nodes = ...,
        *,
        steps: Count | Counts | None = None,
        default: object = ...,
    ) -> tuple[Numbers, ...]: ...
    @overload
    def fold(
        self, monoid: Monoid, u: Node, v: Nodes, *, steps: None = None, default: object = ...
    ) -> tuple[Numbers, ...]: ...
    @overload
    def fold(
        self, monoid: Monoid, u: Node, *, steps: Counts, default: object = ...
    ) -> tuple[Numbers, ...]: ...
    def fold(
        self,
        monoid: Monoid,
        u: Node | Nodes,
        v: Node | Nodes = ROOT,
        *,
        steps: Count | Counts | None = None,
        default: object = RAISE,
    ) -> object:
        """The values on a route, combined in route order by your own operation.

        Parameters
        ----------
        monoid : Monoid
            With one field for each column of values.
        u, v, steps : id, int or array
            The routes; see `Along`.
        default : scalar, optional
            The answer for ends in different trees.

        Returns
        -------
        tuple
            A number or an array for each field. No values give the identity. Unless gaps are
            skipped, they make every field a float.

        Raises
        ------
        NoAnswerError
            If there is no route, and there is no `default`.
        InputError
            If the function cannot be compiled, fails, or is found not to be associative.

        Notes
        -----
        O(1) a route; with `steps`, as `Tree.ancestor`.

        Examples
        --------
        >>> prices = tq.Tree.from_parents([-1, 0, 1, 2]).along([5, 2, 9, 4])
        >>> either = tq.Monoid(lambda a, b: (a[0] | b[0],), identity=(0,))
        >>> prices.fold(either, 0, 1)
        (7,)
        """
        return self._values.fold(combiner_of(monoid), u, v, steps, default)
