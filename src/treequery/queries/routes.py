"""Values along routes: the public face of the fold engine."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from treequery.errors import InputError
from treequery.inputs.cells import require_exact_in_float, step_counts
from treequery.kernels import operations
from treequery.kernels.fold import RouteIndex
from treequery.kernels.gather import take
from treequery.kernels.singles import DECLINED
from treequery.model.model import Model
from treequery.queries.aggregates import AGGREGATES, Recipe
from treequery.queries.batch import RAISE, Kind, Omitted, answer
from treequery.queries.monoid import Monoid
from treequery.queries.results import Located, Span
from treequery.queries.values import Values, lengths_of
from treequery.runtime.lazy import Rebuilds, kept, lazy, once
from treequery.runtime.threads import together
from treequery.runtime.types import Array

ROOT: Any = Omitted("the root")


class Along(Rebuilds):
    """Values on a tree's nodes or edges, made by `Tree.along`.

    Every method names a route in one of three ways: `(u, v)` from u to v, both included;
    `(u, steps=k)` for k edges toward the root, stopping there; `(u)` from u to its root.
    Each builds its index on first use, in O(n), and then takes O(1) a query.
    """

    def __init__(self, columns: Sequence[Values], skip_missing: bool = False) -> None:
        self._columns, self._skip_missing = columns, skip_missing
        self._forest, self._on_edges = columns[0].forest, columns[0].on_edges

    def max_rise(
        self,
        u: Any,
        v: Any = ROOT,
        *,
        steps: Any = None,
        locate: bool = False,
        default: Any = RAISE,
    ) -> Any:
        """The largest `later - earlier` on the route, at least 0.

        `locate=True` gives `(value, start, end)`: the earliest end, then the earliest start.
        """
        return self._ask("max_rise", u, v, steps, locate, default)

    def max_fall(
        self,
        u: Any,
        v: Any = ROOT,
        *,
        steps: Any = None,
        locate: bool = False,
        default: Any = RAISE,
    ) -> Any:
        """The largest `earlier - later` on the route, at least 0. Located as `max_rise` is."""
        return self._ask("max_fall", u, v, steps, locate, default)

    def min(
        self,
        u: Any,
        v: Any = ROOT,
        *,
        steps: Any = None,
        locate: bool = False,
        default: Any = RAISE,
    ) -> Any:
        """The least value; none for no values. `locate=True` gives the first `(value, node)`."""
        return self._ask("min", u, v, steps, locate, default)

    def max(
        self,
        u: Any,
        v: Any = ROOT,
        *,
        steps: Any = None,
        locate: bool = False,
        default: Any = RAISE,
    ) -> Any:
        """The largest value; none for no values. `locate=True` gives the first `(value, node)`."""
        return self._ask("max", u, v, steps, locate, default)

    def sum(
        self,
        u: Any,
        v: Any = ROOT,
        *,
        steps: Any = None,
        locate: bool = False,
        default: Any = RAISE,
    ) -> Any:
        """The sum of the values; 0 for no values. It has no place to locate."""
        return self._ask("sum", u, v, steps, locate, default)

    def mean(
        self,
        u: Any,
        v: Any = ROOT,
        *,
        steps: Any = None,
        locate: bool = False,
        default: Any = RAISE,
    ) -> Any:
        """The mean of the values, as a float; none for no values. It has no place to locate."""
        return self._ask("mean", u, v, steps, locate, default)

    def fold(
        self, monoid: Monoid, u: Any, v: Any = ROOT, *, steps: Any = None, default: Any = RAISE
    ) -> tuple[Any, ...]:
        """The values combined in route order, as one result for each field of the monoid.

        No values give the identity. Unless gaps are skipped, they make every field a float.
        """
        if not isinstance(monoid, Monoid):
            raise InputError(f"fold needs a Monoid(function, identity) first, not {monoid!r}")
        try:
            index = once(self._indexes, monoid, lambda: self._build(*monoid.prepare(*self._rows)))
            if self._rows[1] is None or self._skip_missing:
                return tuple(
                    self._answer(index.fold, index.operation.answers, u, v, steps, default)
                )
            kinds = ["float64"] * len(self._columns)
            return tuple(self._answer(self._showing_gaps(index), kinds, u, v, steps, default))
        except (ZeroDivisionError, IndexError) as error:
            raise InputError(f"{monoid.combine.__name__} failed: {error}") from error

    @lazy
    def _indexes(self) -> dict[object, RouteIndex]:
        return {}

    @lazy
    def _singles(self) -> dict[str, Callable[[Any, Any], Any]]:
        return {}

    @lazy
    def _rows(self) -> tuple[Sequence[Values], Array | None]:
        """The columns, and the positions where any of them has a gap."""
        gaps = [np.isnan(values.data) for values in self._columns if values.has_gaps]
        return self._columns, np.logical_or.reduce(gaps) if gaps else None

    @property
    def _skips(self) -> bool:
        return self._skip_missing and self._columns[0].has_gaps

    def _build(self, operation: operations.Operation, data: Array) -> RouteIndex:
        return RouteIndex(self._forest.hubs, operation, data, not self._on_edges)

    def _index(self, name: str, locate: bool) -> RouteIndex:
        def build() -> RouteIndex:
            if len(self._columns) > 1:
                raise InputError(f"{name} takes one column of values; several are for fold")
            if locate and not AGGREGATES[name].has_a_place:
                raise InputError(f"a {name} has no place on the route to locate")
            recipe = Recipe(self._columns[0], self._skips, locate, 2 * self._forest.height + 1)
            forest, prepare = self._forest, AGGREGATES[name].prepare
            _, prepared = together(len(forest), lambda: forest.hubs, lambda: prepare(recipe))
            return self._build(*prepared)

        return once(self._indexes, (name, locate), build)

    def _ask(self, name: str, u: Any, v: Any, steps: Any, locate: bool, default: Any) -> Any:
        forest = self._forest
        scalar = type(u) in forest.scalar_types and type(v) in forest.scalar_types
        if scalar and steps is None and default is RAISE and not locate:
            # The common single query, with no arrays made. Anything unusual goes the long way.
            singles = self._singles
            if name not in singles:
                singles[name] = forest.single_query(*self._index(name, False).one_route())
            try:
                value = singles[name](u, v)
                if (value == value and u != v) or not AGGREGATES[name].needs_a_value:
                    return value
            except DECLINED:
                pass
        return self._ask_batch(name, u, v, steps, bool(locate), default)

    def _ask_batch(self, name: str, u: Any, v: Any, steps: Any, locate: bool, default: Any) -> Any:
        index = self._index(name, locate)

        def fold(u: Array, v: Array, *out: Array, upward: bool = False) -> Array | None:
            index.fold(u, v, *out, upward=upward)
            if locate:
                return np.equal(out[-1], 0)
            if not AGGREGATES[name].needs_a_value:
                return None
            return np.isnan(out[0]) if self._skips else u == v if self._on_edges else None

        kinds: list[Kind] = [index.operation.answers[0]]
        if locate:
            places = self._forest.edge_names if self._on_edges else self._forest.names
            kinds += [places] * (len(index.operation.answers) - 1)
        results = self._answer(fold, kinds, u, v, steps, default)
        return (Span if len(results) == 3 else Located)(*results) if locate else results[0]

    def _showing_gaps(self, index: RouteIndex) -> Callable[..., None]:
        """Fold as floats, with NaN for the routes that meet a gap."""
        counter = once(
            self._indexes,
            "gaps",
            lambda: self._build(operations.total("int64"), np.asarray(self._rows[1], np.int64)),
        )

        def fold(u: Array, v: Array, *out: Array, upward: bool = False) -> None:
            fields = [np.empty(len(u), kind) for kind in index.operation.answers]
            gaps = np.empty(len(u), np.int64)
            index.fold(u, v, *fields, upward=upward)
            counter.fold(u, v, gaps, upward=upward)
            apart = self._forest.apart(u, v)
            whole = gaps == 0 if apart is None else (gaps == 0) & ~apart
            for field, target in zip(fields, out, strict=True):
                if field.dtype.kind == "i":
                    require_exact_in_float(field[whole], "with gaps in the values, the answers")
                target[:] = np.where(whole, field, np.nan)

        return fold

    def _answer(
        self,
        fold: Callable[..., Array | None],
        kinds: Sequence[Kind],
        u: Any,
        v: Any,
        steps: Any,
        default: Any,
    ) -> list[Any]:
        """Find the far end of each route, and run `fold(u, v, *out)` over the batch."""
        forest, between = self._forest, v is not ROOT and (v is not None or steps is None)
        if not between:
            forest.require_roots("a route toward the root")
        elif steps is not None:
            raise InputError("name a route by its far end or by steps, not both")
        inputs = [forest.locate(u)]
        if between or steps is not None:
            inputs.append(forest.locate(v) if between else step_counts(steps, "steps"))

        def solve(u: Array, *rest: Array) -> Array | None:
            if not between and steps is None:
                return fold(u, take(forest.root, u), *rest, upward=True)
            second, *out = rest
            if not between:
                return fold(u, forest.climb(u, second, stop_at_root=True), *out, upward=True)
            empty, apart = fold(u, second, *out), forest.apart(u, second)
            return apart if empty is None else empty if apart is None else empty | apart

        def explain(u: int, second: int = 0) -> str:
            if between and forest.root[u] != forest.root[second]:
                return forest.explain_apart(u, second)
            end = f"to {forest.id_at(second)!r}" if between else "toward its root"
            return f"the route from {forest.id_at(u)!r} {end} has no values"

        return answer(solve, inputs, kinds, default, explain)


@kept
def distances_of(model: Model) -> Along:
    return Along([lengths_of(model)])
