"""Aggregates along routes: from values and the name of a route to a `Query`."""

import enum
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from treequery.errors import InputError
from treequery.inputs.cells import require_exact_in_float
from treequery.kernels import ladders, plans, steps, walks
from treequery.kernels.fold import ENGINES, Engine, build_folds
from treequery.kernels.steps import Step
from treequery.model.forest import Forest
from treequery.model.model import Model
from treequery.queries.aggregates import AGGREGATES, recipe_for
from treequery.queries.batch import Kind, Omitted, answer
from treequery.queries.operation import Combiner
from treequery.queries.query import Query
from treequery.queries.results import Located, Span
from treequery.queries.structure import depth_query, hops_query, table_query
from treequery.queries.values import Values, lengths_of
from treequery.runtime.lazy import Rebuilds, kept, once
from treequery.runtime.threads import together
from treequery.runtime.types import Array

ROOT: Any = Omitted("the root")


class Route(enum.StrEnum):
    """The three ways to name a route, by the arguments that each takes."""

    BETWEEN = "u v"
    UPWARD = "u k"
    TO_ROOT = "u"

    def first_steps(self, forest: Forest) -> list[Step]:
        """Those that find the far end `v`, or find that there is no route to it."""
        if self is Route.BETWEEN:
            return [(steps.mark_apart, forest.root)] if forest.trees > 1 else []
        forest.require_roots("a route toward the root")
        if self is Route.TO_ROOT:
            return [(steps.read_nodes, steps.NodeTable(forest.root, is_far_end=True))]
        return [(ladders.ancestors, ladders.Climb(forest.hubs, forest.ladders, is_far_end=True))]

    def explain(self, forest: Forest, u: int, other: int = 0) -> str:
        if self is Route.BETWEEN and forest.root[u] != forest.root[other]:
            return forest.explain_apart(u, other)
        end = f"to {forest.id_at(other)!r}" if self is Route.BETWEEN else "toward its root"
        return f"the route from {forest.id_at(u)!r} {end} has no values"


_BETWEEN, _UPWARD, _TO_ROOT = Route


def name_route(v: object, steps: object) -> tuple[Route, object]:
    """The way in which a call names its routes, and the argument that goes with `u`."""
    if steps is None:
        return (_TO_ROOT, None) if v is ROOT else (_BETWEEN, v)
    if v is not ROOT and v is not None:
        raise InputError("name a route by its far end or by steps, not both")
    return _UPWARD, steps


class _Index(NamedTuple):
    """One operation over one set of values, ready for any route."""

    fold: Step
    last_steps: Sequence[Step]
    kinds: Sequence[Kind]
    result: type[tuple[Any, ...]] | None


class RouteValues(Rebuilds):
    """Columns of values on one forest, with the indexes and the queries made of them so far."""

    def __init__(self, columns: Sequence[Values], skip_missing: bool = False) -> None:
        self.columns, self.skip_missing = columns, skip_missing
        self.forest, self.on_edges = columns[0].forest, columns[0].on_edges

    def ask(
        self, name: str, u: object, v: object, steps: object, locate: bool, default: object
    ) -> Any:
        route, other = name_route(v, steps)
        query = self.kept.get((name, locate, route)) or self.query(name, bool(locate), route)
        return query.ask(self.forest, default, u, other)

    def query(self, name: str, locate: bool, route: Route) -> Query:
        def build() -> Query:
            first_steps = route.first_steps(self.forest)
            index = once(self.kept, (name, locate), lambda: self._aggregate_index(name, locate))
            return self._query(route, first_steps, index)

        query: Query = once(self.kept, (name, locate, route), build)
        return query

    def _query(self, route: Route, first_steps: list[Step], index: _Index) -> Query:
        plan = plans.plan_routes, (self.forest.hubs, route is not Route.BETWEEN)
        every_step = [*first_steps, plan, index.fold, *index.last_steps]
        return Query(every_step, route.value, index.kinds, route.explain, index.result, "steps")

    def _fold_step(self, engine: Engine, codes: Array) -> Step:
        folds = build_folds(engine, self.forest.hubs, codes, not self.on_edges)
        return engine.fold_routes, (self.forest.parent, folds)

    def _aggregate_index(self, name: str, locate: bool) -> _Index:
        if len(self.columns) > 1:
            raise InputError(f"{name} takes one column of values; several are for fold")
        forest, values = self.forest, self.columns[0]
        recipe = recipe_for(name, values, self.skip_missing, locate, 2 * forest.height + 1)
        _, codes = together(len(forest), lambda: forest.hubs, recipe.codes)
        fold, last_steps = self._fold_step(recipe.engine, codes), list(recipe.last_steps)
        if locate:
            last_steps.append((steps.mark_lacking, steps.Signs(no_node=True)))
        elif self.on_edges and AGGREGATES[name].needs_a_value:
            last_steps.append((steps.mark_lacking, steps.Signs(equal_ends=True)))
        places = recipe.engine.operation.places
        names = [forest.edge_names if self.on_edges else forest.names] if places else []
        return _Index(
            fold, last_steps, [recipe.answer, *names * places], (None, Located, Span)[places]
        )

    # A user's own operation

    def fold(self, combiner: Combiner, u: object, v: object, steps: object, default: object) -> Any:
        route, other = name_route(v, steps)
        query = self.kept.get((combiner, route)) or self._own_query(combiner, route)
        try:
            if self.skip_missing or _gaps(self) is None:
                return query.ask(self.forest, default, u, other)
            return self._fold_showing_gaps(query, combiner, route, default, u, other)
        except IndexError as error:
            raise combiner.failure() from error

    def _own_query(self, combiner: Combiner | None, route: Route) -> Query:
        """With no combiner, the query that counts gaps."""

        def index() -> _Index:
            if combiner is None:
                engine, codes = ENGINES["sum_int64"], np.asarray(_gaps(self), np.int64)
            else:
                engine, codes = combiner.prepare(self.columns, _gaps(self))
            try:
                return _Index(self._fold_step(engine, codes), (), engine.operation.answers, tuple)
            except IndexError as error:
                assert combiner is not None
                raise combiner.failure() from error

        def build() -> Query:
            return self._query(
                route, route.first_steps(self.forest), once(self.kept, combiner, index)
            )

        query: Query = once(self.kept, (combiner, route), build)
        return query

    def _fold_showing_gaps(
        self, query: Query, combiner: Combiner, route: Route, default: object, *arguments: object
    ) -> tuple[Any, ...]:
        """Fold as floats, with NaN for the routes that meet a gap."""
        counter, kinds = self._own_query(None, route), self.kept[combiner].kinds
        inputs = query.inputs(self.forest, *arguments)

        def solve(*arrays: Array) -> Array | None:
            given, out = arrays[: len(inputs)], arrays[len(inputs) :]
            gaps, *fields = (np.empty(len(out[0]), kind) for kind in ("int64", *kinds))
            counter.solve(*given, gaps)
            apart = query.solve(*given, *fields)
            is_whole = gaps == 0 if apart is None else (gaps == 0) & ~apart
            for field, target in zip(fields, out, strict=True):
                if field.dtype.kind == "i":
                    require_exact_in_float(field[is_whole], "with gaps in the values, the answers")
                target[:] = np.where(is_whole, field, np.nan)
            return apart

        floats = ["float64"] * len(kinds)
        return tuple(answer(solve, inputs, floats, default, query.explainer(self.forest)))


@kept
def _gaps(values: RouteValues) -> Array | None:
    """The positions where any of the columns has a gap."""
    masks = [np.isnan(column.data) for column in values.columns if column.has_gaps]
    return np.logical_or.reduce(masks) if masks else None


@kept
def _route_lengths(model: Model) -> RouteValues:
    return RouteValues([lengths_of(model)])


@kept
def distance_query(model: Model) -> Query:
    if model.lengths is None:
        return hops_query(model.forest)
    return _route_lengths(model).query("sum", False, Route.BETWEEN)


@kept
def root_distance_query(model: Model) -> Query:
    """One pass down the tree, which adds each node's own route and nothing else."""
    model.forest.require_roots("root_distance")
    if model.lengths is None:
        return depth_query(model.forest)
    lengths = lengths_of(model)
    lengths.require_summable(model.forest.height)
    distances = np.empty_like(lengths.data)
    walks.sum_from_root(model.forest.parent, lengths.data, distances)
    return table_query(distances)


def distances_of(model: Model) -> Any:
    import functools
    import types

    from treequery.queries.batch import RAISE

    return types.SimpleNamespace(
        sum=functools.partial(distance_query(model).in_chunks, model.forest, RAISE)
    )
