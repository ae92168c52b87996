"""The methods of `Tree` about which nodes are near."""

from collections.abc import Mapping
from typing import Any, Literal, TypeAlias, overload

from treequery.api.base import TreeBase
from treequery.api.types import (
    Column,
    Count,
    Default,
    Id,
    Ids,
    Integers,
    Items,
    Node,
    Nodes,
    Number,
    Numbers,
    Values,
)
from treequery.queries import clusters, counts, neighbours, site_index, within
from treequery.queries.batch import RAISE
from treequery.queries.results import NearestSite, Within

Among: TypeAlias = Literal["all", "ancestors", "descendants"]
Sites: TypeAlias = Node | Nodes | None
Radius: TypeAlias = float | Count
Radii: TypeAlias = Column | Items | Mapping[Any, object]


class Neighbours(TreeBase):
    @overload
    def nearest_site(
        self,
        sites: Node | Nodes,
        u: Node,
        among: Among = ...,
        k: None = ...,
        exclude_self: bool = ...,
    ) -> NearestSite[Id, Number]: ...
    @overload
    def nearest_site(
        self,
        sites: Node | Nodes,
        u: Node,
        among: Among = ...,
        k: None = ...,
        exclude_self: bool = ...,
        *,
        default: Default,
    ) -> NearestSite[Id | Default, Number]: ...
    @overload
    def nearest_site(
        self,
        sites: Node | Nodes,
        u: Nodes | None = ...,
        among: Among = ...,
        k: Count | None = ...,
        exclude_self: bool = ...,
        *,
        default: object = ...,
    ) -> NearestSite[Ids, Numbers]: ...
    @overload
    def nearest_site(
        self,
        sites: Node | Nodes,
        u: Node,
        among: Among = ...,
        *,
        k: Count,
        exclude_self: bool = ...,
        default: object = ...,
    ) -> NearestSite[Ids, Numbers]: ...
    def nearest_site(
        self,
        sites: Node | Nodes,
        u: Node | Nodes | None = None,
        among: Among = "all",
        k: Count | None = None,
        exclude_self: bool = False,
        *,
        default: object = RAISE,
    ) -> NearestSite[object, object]:
        """The nearest site to each node, or the nearest `k`, with their distances.

        Parameters
        ----------
        sites : ids
            A repeated site counts once.
        u : id or array of ids, optional
            By default every node, in the order of `nodes`.
        among : {"all", "ancestors", "descendants"}
            Where to look. A node is its own ancestor and descendant. Ancestors come in order
            toward the root, whatever the lengths are.
        k : int, optional
            Adds a last axis of `k` sites, nearest first.
        exclude_self : bool
            Leave `u` out of its own answer. Otherwise a site is its own nearest.
        default : scalar, optional
            Fills `site` where too few are in reach; `distance` is `inf` there.

        Returns
        -------
        NearestSite
            `(site, distance)`. Ties go the same way on every run.

        Raises
        ------
        NoAnswerError
            If too few sites are in reach, and there is no `default`.
        InputError
            If a length is missing or negative, unless `among="ancestors"`.

        Notes
        -----
        O(nk) to index the sites, then O(k) a query. For `k` over 32, O(n), then O(k log n) a query.
        The latest few sets of sites keep their index.

        Examples
        --------
        >>> tree = tq.Tree.from_parents([-1, 0, 0, 1], lengths=[0, 2, 5, 1])
        >>> tree.nearest_site([2, 3], 0)
        NearestSite(site=3, distance=3)
        >>> tree.nearest_site(tree.nodes, 1, k=2, exclude_self=True)
        NearestSite(site=array([3, 0]), distance=array([1, 2]))
        """
        index = site_index.index_of(self._model, sites, among)
        return neighbours.nearest_site(index, u, k, bool(exclude_self), default)

    def within(
        self,
        u: Node | Nodes | None,
        radius: Radius | Radii,
        sites: Sites = None,
        among: Among = "all",
    ) -> Within:
        """The sites within a radius of each node, as a long table.

        Parameters
        ----------
        u : id or array of ids
            `None` is every node, in the order of `nodes`.
        radius : number or array of numbers
            It broadcasts with `u`, or goes by id if it has keys. A float distance within 1e-9 of
            it, relatively, is inside.
        sites : ids, optional
            By default all nodes. A repeated site counts once.
        among : {"all", "ancestors", "descendants"}
            Where to look. A node is its own ancestor and descendant.

        Returns
        -------
        Within
            `(query, node, distance)`, where `query` is the index into the flattened batch. Each
            query's rows come nearest first, then in the order of `nodes`.

        Raises
        ------
        InputError
            If a radius or a length is missing or negative.
        TooLargeError
            If the table cannot fit in memory.

        Notes
        -----
        O(n) to index the sites, then O(log n) for a query and at most that for each row. The
        latest few sets of sites keep their index.

        Examples
        --------
        >>> tree = tq.Tree.from_parents([-1, 0, 0, 1], lengths=[0, 2, 5, 1])
        >>> tree.within([1, 2], 2)
        Within(query=array([0, 0, 0, 1]), node=array([1, 3, 0, 2]), distance=array([0, 1, 2, 0]))
        """
        return within.within(self._model, u, radius, sites, among)

    @overload
    def count_within(
        self, u: Node, radius: Radius, sites: Sites = ..., weights: Values | None = ...
    ) -> Number: ...
    @overload
    def count_within(
        self, u: Node, radius: Radii, sites: Sites = ..., weights: Values | None = ...
    ) -> Numbers: ...
    @overload
    def count_within(
        self,
        u: Nodes | None,
        radius: Radius | Radii,
        sites: Sites = ...,
        weights: Values | None = ...,
    ) -> Numbers: ...
    def count_within(
        self,
        u: Node | Nodes | None,
        radius: Radius | Radii,
        sites: Sites = None,
        weights: Values | None = None,
    ) -> object:
        """How many sites are within a radius of each node, or their total weight.

        Parameters
        ----------
        u, radius, sites : ids, numbers and ids
            As in `within`.
        weights : per-node values or a column's name, optional
            Only those of the sites are used.

        Returns
        -------
        number or array of numbers
            A site counts itself.

        Raises
        ------
        InputError
            If a radius or a length is missing or negative, or a site has no finite weight.
        RangeError
            If a total could overflow.

        Notes
        -----
        O(n + s log n) time and memory to index s sites, then O(log^2 n) a query, whatever the
        count. Weights take O(n) a call to read, unless they are a column's name.

        Examples
        --------
        >>> tree = tq.Tree.from_parents([-1, 0, 0, 1], lengths=[0, 2, 5, 1])
        >>> tree.count_within(0, [2, 3, 5])
        array([2, 3, 4])
        >>> tree.count_within(1, 1, weights=[10, 20, 30, 40])
        60
        """
        index = site_index.index_of_any(self._model, sites, "all")
        return counts.count_within(index, u, radius, weights)

    def clusters(
        self,
        max_distance: Radius,
        nodes: Nodes | None = None,
        method: Literal["diameter", "single"] = "diameter",
    ) -> Integers:
        """Group nodes that lie close together.

        Parameters
        ----------
        max_distance : number
            A float distance within 1e-9 of it, relatively, is no longer than it.
        nodes : array of ids, optional
            By default `leaves`.
        method : {"diameter", "single"}
            `"diameter"` gives the fewest groups in which no two are farther apart than
            `max_distance`. `"single"` joins those that are linked by steps no longer than it.

        Returns
        -------
        array of int
            A number for each of `nodes`, from 0 in order of first use.

        Raises
        ------
        InputError
            If `max_distance` or a length is missing or negative.

        Notes
        -----
        O(n).

        Examples
        --------
        >>> line = tq.Tree.from_parents([-1, 0, 1, 2], lengths=[0, 1, 1, 5])
        >>> line.clusters(1, line.nodes, method="single")
        array([0, 0, 0, 1])
        >>> line.clusters(1, line.nodes)
        array([0, 1, 1, 2])
        """
        return clusters.clusters(self._model, max_distance, nodes, method)
