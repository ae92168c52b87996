"""The named tuples that say where an answer is found."""

from typing import Any, NamedTuple


class Span(NamedTuple):
    """A value, and the two nodes (or edges) that give it."""

    value: Any
    start: Any
    end: Any


class Located(NamedTuple):
    """A value, and the node (or edge) where it is found."""

    value: Any
    node: Any
