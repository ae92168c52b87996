"""The overloads that the aggregates of `Along` share, written once for type checkers.

Each gives a scalar for scalars and an array otherwise; with `locate=True`, a tuple of those.
"""

from collections.abc import Callable
from typing import Generic, Literal, Protocol, TypeVar, cast, overload

from treequery.api.types import Count, Counts, Default, Id, Ids, Node, Nodes, Number, Numbers
from treequery.queries.results import Located, Span

Signature = TypeVar("Signature")
One = TypeVar("One", covariant=True)
Many = TypeVar("Many", covariant=True)
OnePlaced = TypeVar("OnePlaced", covariant=True)
ManyPlaced = TypeVar("ManyPlaced", covariant=True)


class Total(Protocol[One, Many]):
    @overload
    def __call__(
        self, u: Node, v: Node = ..., *, steps: Count | None = None, locate: Literal[False] = False
    ) -> One: ...
    @overload
    def __call__(
        self,
        u: Node,
        v: Node = ...,
        *,
        steps: Count | None = None,
        locate: Literal[False] = False,
        default: Default,
    ) -> One | Default: ...
    @overload
    def __call__(
        self,
        u: Nodes,
        v: Node | Nodes = ...,
        *,
        steps: Count | Counts | None = None,
        locate: Literal[False] = False,
        default: object = ...,
    ) -> Many: ...
    @overload
    def __call__(
        self,
        u: Node,
        v: Nodes,
        *,
        steps: None = None,
        locate: Literal[False] = False,
        default: object = ...,
    ) -> Many: ...
    @overload
    def __call__(
        self, u: Node, *, steps: Counts, locate: Literal[False] = False, default: object = ...
    ) -> Many: ...


class Placed(Protocol[OnePlaced, ManyPlaced]):
    @overload
    def __call__(
        self, u: Node, v: Node = ..., *, steps: Count | None = None, locate: Literal[False] = False
    ) -> Number: ...
    @overload
    def __call__(
        self,
        u: Node,
        v: Node = ...,
        *,
        steps: Count | None = None,
        locate: Literal[False] = False,
        default: Default,
    ) -> Number | Default: ...
    @overload
    def __call__(
        self,
        u: Nodes,
        v: Node | Nodes = ...,
        *,
        steps: Count | Counts | None = None,
        locate: Literal[False] = False,
        default: object = ...,
    ) -> Numbers: ...
    @overload
    def __call__(
        self,
        u: Node,
        v: Nodes,
        *,
        steps: None = None,
        locate: Literal[False] = False,
        default: object = ...,
    ) -> Numbers: ...
    @overload
    def __call__(
        self, u: Node, *, steps: Counts, locate: Literal[False] = False, default: object = ...
    ) -> Numbers: ...
    @overload
    def __call__(
        self,
        u: Node,
        v: Node = ...,
        *,
        steps: Count | None = None,
        locate: Literal[True],
        default: object = ...,
    ) -> OnePlaced: ...
    @overload
    def __call__(
        self,
        u: Nodes,
        v: Node | Nodes = ...,
        *,
        steps: Count | Counts | None = None,
        locate: Literal[True],
        default: object = ...,
    ) -> ManyPlaced: ...
    @overload
    def __call__(
        self, u: Node, v: Nodes, *, steps: None = None, locate: Literal[True], default: object = ...
    ) -> ManyPlaced: ...
    @overload
    def __call__(
        self, u: Node, *, steps: Counts, locate: Literal[True], default: object = ...
    ) -> ManyPlaced: ...
    @overload
    def __call__(
        self,
        u: Node | Nodes,
        v: Node | Nodes = ...,
        *,
        steps: Count | Counts | None = None,
        locate: bool,
        default: object = ...,
    ) -> Number | Numbers | OnePlaced | ManyPlaced: ...


Rise = Placed[Span[Number, Id], Span[Numbers, Ids]]
Extreme = Placed[Located[Number, Id], Located[Numbers, Ids]]


class TypedAs(Generic[Signature]):
    """A decorator that gives a method these overloads. At run time the method stays as it is."""

    def __call__(self, method: Callable[..., object]) -> Signature:
        return cast(Signature, method)
