"""The methods of `Tree` about how far the worst-served node is."""

from typing import Literal, overload

from treequery.api.base import TreeBase
from treequery.api.types import Default, Id, Ids, Node, Nodes, Number, Numbers
from treequery.queries import radii
from treequery.queries.batch import RAISE
from treequery.queries.results import Located, Span


class Coverage(TreeBase):
    @overload
    def covering_radius(
        self,
        sites: Node | Nodes,
        targets: Node | Nodes | None = None,
        *,
        locate: Literal[False] = False,
        default: object = ...,
    ) -> Number | Numbers: ...
    @overload
    def covering_radius(
        self,
        sites: Node | Nodes,
        targets: Node | Nodes | None = None,
        *,
        locate: Literal[True],
        default: object = ...,
    ) -> Located[Number | Numbers, Id | Ids]: ...
    @overload
    def covering_radius(
        self,
        sites: Node | Nodes,
        targets: Node | Nodes | None = None,
        *,
        locate: bool,
        default: object = ...,
    ) -> Number | Numbers | Located[Number | Numbers, Id | Ids]: ...
    def covering_radius(
        self,
        sites: Node | Nodes,
        targets: Node | Nodes | None = None,
        *,
        locate: bool = False,
        default: object = RAISE,
    ) -> object:
        """The largest distance from a target to its nearest site.

        Parameters
        ----------
        sites : array of ids
            The last axis is one set, so the shape `(q, 2)` scores `q` pairs.
        targets : array of ids, optional
            By default, every node. With no targets, the radius is 0.
        locate : bool
            Also give the target that is worst served.
        default : scalar, optional
            The answer where some target's tree has no site.

        Returns
        -------
        number, ndarray or Located
            A number for one set, and an array for several.

        Raises
        ------
        NoAnswerError
            If some target's tree has no site, and there is no `default`.
        InputError
            If a length is missing or negative.

        Notes
        -----
        O(n) for new `targets`. Then a set of one or two sites takes O(1), or O(log n) at worst
        with lengths, and a set of s sites O(s log n), but never more than O(n).

        Examples
        --------
        >>> tree = tq.Tree.from_parents([-1, 0, 0, 1, 1], lengths=[0, 2, 7, 3, 4])
        >>> tree.covering_radius([[0, 1], [1, 2]])
        array([7, 4])
        """
        return radii.covering_radius(self._model, sites, targets, bool(locate), default)

    @overload
    def eccentricity(self, u: Node) -> Number: ...
    @overload
    def eccentricity(self, u: Node, *, default: Default) -> Number | Default: ...
    @overload
    def eccentricity(self, u: Nodes | None = None, *, default: object = ...) -> Numbers: ...
    def eccentricity(self, u: Node | Nodes | None = None, *, default: object = RAISE) -> object:
        """The distance from a node to the farthest node of its tree.

        Parameters
        ----------
        u : id or array of ids, optional
            By default every node, in the order of `nodes`.
        default : scalar, optional
            There is always an answer, so it only sets the dtype.

        Returns
        -------
        number or ndarray

        Raises
        ------
        InputError
            If a length is missing or negative.

        Notes
        -----
        O(1) a node.

        Examples
        --------
        >>> tree = tq.Tree.from_parents([-1, 0, 0, 1, 1], lengths=[0, 2, 7, 3, 4])
        >>> tree.eccentricity()
        array([ 7,  9, 13, 12, 13])
        """
        return radii.eccentricity_query(self._model).ask(self._model.forest, default, u)

    def diameter(self) -> Span[Number, Id]:
        """The longest route in the forest.

        Returns
        -------
        Span
            Its length and its two ends, the earlier in `nodes` first.

        Raises
        ------
        InputError
            If a length is missing or negative.

        Notes
        -----
        O(n).

        Examples
        --------
        >>> tree = tq.Tree.from_parents([-1, 0, 0, 1, 1], lengths=[0, 2, 7, 3, 4])
        >>> tree.diameter()
        Span(value=13, start=2, end=4)
        """
        return radii.diameter(self._model)

    def center(self) -> Id:
        """A node of least eccentricity, in the tree that holds the diameter.

        Returns
        -------
        id

        Raises
        ------
        InputError
            If a length is missing or negative.

        Notes
        -----
        O(n).

        Examples
        --------
        >>> tree = tq.Tree.from_parents([-1, 0, 0, 1, 1], lengths=[0, 2, 7, 3, 4])
        >>> tree.center()
        0
        """
        found: Id = radii.center(self._model)
        return found
