"""Aggregates along routes: from values and the name of a route to a `Query`."""

import enum
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from treequery.errors import InputError
from treequery.inputs.cells import require_exact_in_float
from treequery.kernels import ladders, plans, steps, walks
from treequery.kernels.fold import ENGINES, Engine, build_folds
from treequery.kernels.steps import Step
from treequery.model.forest import Forest
from treequery.model.model import Model
from treequery.queries.aggregates import AGGREGATES, Recipe, recipe_for
from treequery.queries.batch import ROOT, Kind, answer
from treequery.queries.combiner import Combiner
from treequery.queries.query import Query
from treequery.queries.results import Located, Span
from treequery.queries.structure import depth_query, hops_query, table_query
from treequery.queries.values import Settled, lengths_of
from treequery.runtime.lazy import kept, lazy, once
from treequery.runtime.threads import together
from treequery.runtime.types import Array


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


class Answers(NamedTuple):
    """What follows a fold: the last steps, and the fields that they leave."""

    last_steps: Sequence[Step]
    kinds: Sequence[Kind]
    result: type[tuple[Any, ...]] | None

    @classmethod
    def of(cls, name: str, recipe: Recipe, values: Settled) -> "Answers":
        forest, places = values.forest, recipe.engine.operation.places
        last_steps = list(recipe.last_steps)
        if places:
            last_steps.append((steps.mark_lacking, steps.Signs(no_node=True)))
        elif values.on_edges and AGGREGATES[name].needs_a_value:
            last_steps.append((steps.mark_lacking, steps.Signs(equal_ends=True)))
        names = [forest.edge_names if values.on_edges else forest.names] if places else []
        return cls(last_steps, [recipe.answer, *names * places], (None, Located, Span)[places])

    def query(self, first_steps: Sequence[Step], arguments: Any, explain: Any) -> Query:
        every_step = [*first_steps, *self.last_steps]
        return Query(every_step, arguments, self.kinds, explain, self.result, "steps")


_Index: TypeAlias = tuple[Step, Answers]  # one operation's fold, ready for any route


class RouteValues(Settled):
    """Columns of values, to ask about along routes."""

    def ask(
        self, name: str, u: object, v: object, steps: object, locate: bool, default: object
    ) -> Any:
        route, other = name_route(v, steps)
        query = self.kept.get((name, locate, route)) or self.query(name, bool(locate), route)
        return query.ask(self.forest, default, u, other)

    def query(self, name: str, locate: bool, route: Route) -> Query:
        return self._query((name, locate), route, lambda: self._aggregate_index(name, locate))

    def recipe(self, name: str, locate: bool, skips: bool) -> Recipe:
        if len(self.columns) > 1:
            raise InputError(f"{name} takes one column of values; several are for fold")
        return recipe_for(name, self.columns[0], skips, locate, 2 * self.forest.height + 1)

    def _query(self, key: tuple[object, ...], route: Route, index: Callable[[], _Index]) -> Query:
        def build() -> Query:
            first_steps = route.first_steps(self.forest)
            built: _Index = once(self.kept, key, index)
            fold, answers = built
            plan = plans.plan_routes, (self.forest.hubs, route is not Route.BETWEEN)
            return answers.query([*first_steps, plan, fold], route.value, route.explain)

        query: Query = once(self.kept, (*key, route), build)
        return query

    def _fold_step(self, engine: Engine, codes: Array) -> Step:
        folds = build_folds(engine, self.forest.hubs, codes, not self.on_edges)
        return engine.fold_routes, (self.forest.parent, folds)

    def _aggregate_index(self, name: str, locate: bool) -> _Index:
        recipe = self.recipe(name, locate, self.skip_missing and self.columns[0].has_gaps)
        _, codes = together(len(self.forest), lambda: self.forest.hubs, recipe.codes)
        return self._fold_step(recipe.engine, codes), Answers.of(name, recipe, self)

    # A user's own operation

    def fold(self, combiner: Combiner, u: object, v: object, steps: object, default: object) -> Any:
        route, other = name_route(v, steps)
        try:
            query = self.kept.get((combiner, route)) or self._own_query(combiner, route)
            if self.skip_missing or self.gaps is None:
                return query.ask(self.forest, default, u, other)
            counter, (_, answers) = self._own_query(None, route), self.kept[combiner,]
            return fold_showing_gaps(query, counter, answers, self.forest, default, u, other)
        except IndexError as error:
            raise combiner.failure() from error

    @lazy
    def gaps(self) -> Array | None:
        """The positions where any of the columns has a gap."""
        masks = [np.isnan(column.data) for column in self.columns if column.has_gaps]
        return np.logical_or.reduce(masks) if masks else None

    def own_codes(self, combiner: Combiner | None) -> tuple[Engine, Array, Answers]:
        """With no combiner, those that count gaps."""
        if combiner is None:
            engine, codes = ENGINES["sum_int64"], np.asarray(self.gaps, np.int64)
        else:
            engine, codes = combiner.prepare(self.columns, self.gaps)
        return engine, codes, Answers((), engine.operation.answers, tuple)

    def _own_query(self, combiner: Combiner | None, route: Route) -> Query:
        def index() -> _Index:
            engine, codes, answers = self.own_codes(combiner)
            return self._fold_step(engine, codes), answers

        return self._query((combiner,), route, index)


def fold_showing_gaps(
    query: Query, counter: Query, answers: Answers, forest: Forest, default: object, *given: object
) -> tuple[Any, ...]:
    """Fold as floats, with NaN for the routes on which `counter` finds a gap."""
    inputs, kinds = query.inputs(forest, *given), list(map(str, answers.kinds))

    def solve(*arrays: Array) -> Array | None:
        ends, out = arrays[: len(inputs)], arrays[len(inputs) :]
        gaps, *fields = (np.empty(len(out[0]), kind) for kind in ("int64", *kinds))
        counter.solve(*ends, gaps)
        apart = query.solve(*ends, *fields)
        is_whole = gaps == 0 if apart is None else (gaps == 0) & ~apart
        for field, target in zip(fields, out, strict=True):
            if field.dtype.kind == "i":
                require_exact_in_float(field[is_whole], "with gaps in the values, the answers")
            target[:] = np.where(is_whole, field, np.nan)
        return apart

    return tuple(answer(solve, inputs, ["float64"] * len(kinds), default, query.explainer(forest)))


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
