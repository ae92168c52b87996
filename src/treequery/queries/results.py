"""The named tuples that say where an answer is found."""

from typing import Generic, NamedTuple, TypeVar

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
