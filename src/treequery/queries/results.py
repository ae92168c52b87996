"""The named tuples in which answers come."""

from typing import Generic, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

Value = TypeVar("Value", covariant=True)
Place = TypeVar("Place", covariant=True)


class Span(NamedTuple, Generic[Value, Place]):
    """A value, and the two nodes (or edges) that give it. For a batch, each is an array.

    Examples
    --------
    >>> tq.Tree.from_parents([-1, 0, 1]).along([5, 2, 9]).max_rise(0, 2, locate=True)
    Span(value=7, start=1, end=2)
    """

    value: Value
    start: Place
    end: Place


class Located(NamedTuple, Generic[Value, Place]):
    """A value, and the node (or edge) where it is found. For a batch, each is an array.

    Examples
    --------
    >>> tq.Tree.from_parents([-1, 0, 1]).along([5, 2, 9]).min(0, 2, locate=True)
    Located(value=2, node=1)
    """

    value: Value
    node: Place


class NearestSite(NamedTuple, Generic[Place, Value]):
    """The nearest site, and how far it is. For a batch, or with `k`, each is an array.

    Examples
    --------
    >>> tq.Tree.from_parents([-1, 0, 1]).nearest_site([0], 2)
    NearestSite(site=0, distance=2)
    """

    site: Place
    distance: Value


class Within(NamedTuple):
    """A long table, with a row for each site that is within the radius of a query.

    Examples
    --------
    >>> tq.Tree.from_parents([-1, 0, 1]).within([2], 1)
    Within(query=array([0, 0]), node=array([2, 1]), distance=array([0, 1]))
    """

    query: NDArray[np.int64]
    node: NDArray[np.int64 | np.object_]
    distance: NDArray[np.int64 | np.float64]


class Placement(NamedTuple):
    """What `Tree.place_sites` gives for the radius objective.

    Attributes
    ----------
    sites : ndarray
        The new sites, in the order of `Tree.nodes`.
    radius : int or float
        The largest distance from a target to the site that serves it, new or existing.

    Examples
    --------
    >>> tq.Tree.from_parents([-1, 0, 1, 2, 3]).place_sites(1)
    Placement(sites=array([2]), radius=2)
    """

    sites: NDArray[np.int64 | np.object_]
    radius: int | float


class LeastSum(NamedTuple):
    """What `Tree.place_sites` gives for ``objective="sum"``.

    Attributes
    ----------
    sites : ndarray
        The new sites, in the order of `Tree.nodes`.
    total : int or float
        The weighted sum of the distances from the targets to their nearest site, new or existing.

    Examples
    --------
    >>> tq.Tree.from_parents([-1, 0, 1, 2, 3]).place_sites(1, objective="sum")
    LeastSum(sites=array([2]), total=6)
    """

    sites: NDArray[np.int64 | np.object_]
    total: int | float


class Paths(NamedTuple):
    """The long table of `Tree.paths`: a row for each node of each route.

    Attributes
    ----------
    query : ndarray of int64
        The index of the route in the flattened batch, in order.
    node : ndarray of ids
        The nodes of each route, from its start to its end.

    Examples
    --------
    >>> tq.Tree.from_parents([-1, 0, 1]).paths([2, 0])
    Paths(query=array([0, 0, 0, 1]), node=array([2, 1, 0, 0]))
    """

    query: NDArray[np.int64]
    node: NDArray[np.int64 | np.object_]
