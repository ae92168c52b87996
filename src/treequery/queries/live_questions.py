"""The questions of `routes` and `subtrees`, from the same recipes, for values that change."""

from collections.abc import Hashable
from typing import Any

import numpy as np

from treequery.kernels import steps
from treequery.kernels.heavy_paths import HeavyPaths, find_heavy_paths
from treequery.kernels.segments import SEGMENT_ENGINES, segment_engine
from treequery.model.forest import Forest
from treequery.queries.combiner import Combiner
from treequery.queries.live import Index, Live, Plan
from treequery.queries.query import Query
from treequery.queries.routes import Answers, Route, RouteValues, fold_showing_gaps, name_route
from treequery.queries.subtrees import SubtreeValues, explain_empty
from treequery.runtime.lazy import kept, once
from treequery.runtime.types import Array


@kept
def _heavy_paths(forest: Forest) -> HeavyPaths:
    return find_heavy_paths(forest.parent)


@kept
def _preorder_as_a_path(forest: Forest) -> HeavyPaths:
    return find_heavy_paths(np.arange(-1, len(forest), dtype=np.int32))


@kept
def _last_descendants(forest: Forest) -> Array:
    return forest.end - 1


def _aggregate_index(live: Live, name: str, locate: bool) -> Index:
    """Integers and floats have an index each, so that a gap can come and go with no rebuild."""

    def plan_for(values: RouteValues | SubtreeValues) -> Plan:
        recipe = values.recipe(name, locate, values.skip_missing and values.columns[0].is_float)
        operation, coding = recipe.engine.operation, recipe.coding
        return Plan(
            operation,
            SEGMENT_ENGINES[operation.name],
            recipe.codes(),
            Answers.of(name, recipe, values),
            are_floats=[coding.is_float],
            blank=np.array([coding.gap if coding.is_float else 0], np.int64),
            coding=coding,
            leeway=recipe.leeway,
        )

    return live.index((name, locate, any(live.census()[0])), plan_for)


def _own_plan(values: RouteValues, combiner: Combiner | None) -> Plan:
    """With no combiner, the one that counts gaps."""
    engine, codes, answers = values.own_codes(combiner)
    operation = engine.operation
    if combiner is None:
        kernels = SEGMENT_ENGINES[operation.name]
        return Plan(operation, kernels, codes, answers, are_floats=[], blank=np.ones(1, np.int64))
    fields = operation.answers
    kernels = once(combiner.kept, (segment_engine, fields), lambda: segment_engine(operation))
    identity = np.array([combiner.identity], codes.dtype).view(np.int64)
    return Plan(operation, kernels, codes, answers, [one == "float64" for one in fields], identity)


class LiveRoutes(Live):
    def paths(self) -> HeavyPaths:
        return _heavy_paths(self.forest)

    def ask(
        self, name: str, u: object, v: object, steps: object, locate: bool, default: object
    ) -> Any:
        route, other = name_route(v, steps)
        try:
            small, _query = self.ready[(name, locate, route)]
            found = small(default, u, other)
        except LookupError:
            found = NotImplemented
        if found is NotImplemented:
            return self._ask_alone(name, u, v, steps, bool(locate), default)
        return found

    def _ask_alone(
        self, name: str, u: object, v: object, steps: object, locate: bool, default: object
    ) -> Any:
        route, other = name_route(v, steps)

        def ask() -> Any:
            first_steps = route.first_steps(self.forest)
            index = _aggregate_index(self, name, locate)
            query = self.query(index, first_steps, route.value, route.explain)
            return self.ask_and_keep((name, locate, route), query, default, u, other)

        return self.answer(
            (u, other), ask, lambda values: values.ask(name, u, v, steps, locate, default)
        )

    def fold(self, combiner: Combiner, u: object, v: object, steps: object, default: object) -> Any:
        route, other = name_route(v, steps)
        try:
            small, _query = self.ready[(combiner, route)]
            found = small(default, u, other)
        except LookupError:
            found = NotImplemented
        if found is not NotImplemented:
            return found
        try:
            return self.answer(
                (u, other),
                lambda: self._fold(combiner, route, default, u, other),
                lambda values: values.fold(combiner, u, v, steps, default),
            )
        except IndexError as error:
            raise combiner.failure() from error

    def _fold(self, combiner: Combiner, route: Route, *given: object) -> Any:
        first_steps, census = route.first_steps(self.forest), self.census()

        def query_of(key: Hashable, own: Combiner | None) -> tuple[Query, Answers]:
            index = self.index(key, lambda values: _own_plan(values, own))
            return self.query(index, first_steps, route.value, route.explain), index.answers

        fields = combiner.fields([not has_floats for has_floats, _ in census])
        query, answers = query_of((combiner, fields), combiner)
        if self.skip_missing or not any(has_gaps for _, has_gaps in census):
            return self.ask_and_keep((combiner, route), query, *given)
        return fold_showing_gaps(query, query_of(None, None)[0], answers, self.forest, *given)


class LiveSubtrees(Live):
    """A subtree is a stretch of the preorder: a route in the path that lists all nodes in turn."""

    def paths(self) -> HeavyPaths:
        return _preorder_as_a_path(self.forest)

    def ask(self, name: str, u: object, locate: bool, default: object) -> Any:
        try:
            small, _query = self.ready[(name, locate)]
            found = small(default, u)
        except LookupError:
            found = NotImplemented
        return self._ask_alone(name, u, locate, default) if found is NotImplemented else found

    def _ask_alone(self, name: str, u: object, locate: bool, default: object) -> Any:
        def ask() -> Any:
            index = _aggregate_index(self, name, bool(locate))
            last = (
                steps.read_nodes,
                steps.NodeTable(_last_descendants(self.forest), is_far_end=True),
            )
            query = self.query(index, [last], "u or None", explain_empty)
            return self.ask_and_keep((name, locate), query, default, u)

        nodes = range(len(self.forest)) if u is None else u
        return self.answer([nodes], ask, lambda values: values.ask(name, u, locate, default))
