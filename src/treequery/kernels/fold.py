"""The fold engine: any operation along any route in O(1), after an O(n) build.

The table holds the summary of every piece that `plans` can name, so an answer is three joins.
A value on an edge is kept at the position below the edge.
"""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from treequery.kernels.gather import ahead
from treequery.kernels.hubs import GAP_MASK, Hubs, find_hanging
from treequery.kernels.operations import Operation, Summary
from treequery.kernels.plans import Plan, is_walked, pieces_of, plan_routes
from treequery.runtime.arrays import allocate
from treequery.runtime.intrinsics import (
    larger,
    load,
    prefetch,
    put,
    store,
    unsigned,
)
from treequery.runtime.jit import inline, kernel
from treequery.runtime.threads import together
from treequery.runtime.types import Array


class Folds(NamedTuple):
    values: Array  # by position
    table: Array
    on_nodes: bool
    closing: int  # rows from a hub's piece without its last hub to the one with it


class Engine(NamedTuple):
    """The kernels of one operation."""

    fill_upward: Callable[..., None]
    fill_downward: Callable[..., None]
    fill_level: Callable[..., None]
    answer: Callable[..., None]
    answer_one: Callable[..., Any]
    roll_up: Callable[..., None]


@functools.lru_cache(maxsize=256)
def engine(operation: Operation) -> Engine:
    lift, join, flip, finish = operation.lift, operation.join, operation.flip, operation.finish
    identity = operation.identity

    @inline
    def term(values: Array, x: Any) -> Summary:
        return lift(load(values[unsigned(x)]), np.int64(x))  # type: ignore[arg-type]

    def fill_upward(layout: Hubs, folds: Folds) -> None:
        table, hubs = folds.table, layout.hubs
        for h in range(len(hubs)):
            hub = np.int64(hubs[h]["position"])
            store(table[hub], identity)
            stop = hubs[h + 1]["position"] if h + 1 < len(hubs) else len(layout.parent)
            for x in range(hub + 1, stop):
                above = load(table[unsigned(layout.parent[unsigned(x)])])
                store(table[unsigned(x)], join(term(folds.values, x), above))

    def fill_downward(layout: Hubs, folds: Folds, hanging: Array) -> None:
        parent, anchor, table = layout.parent, layout.anchor, folds.table[len(layout.parent) :]
        for h in range(len(layout.hubs) - 1, -1, -1):  # up each spine
            below, summary = np.int64(layout.hubs[h]["position"]), identity
            x = np.int64(parent[below])
            while anchor[unsigned(x)] & GAP_MASK:
                summary = join(term(folds.values, x if folds.on_nodes else below), summary)
                store(table[unsigned(x)], summary)
                below, x = x, np.int64(parent[unsigned(x)])
        for y in hanging[: find_hanging(layout, hanging)]:  # then what hangs from the spines
            above = load(table[unsigned(parent[unsigned(y)])])
            store(table[unsigned(y)], join(term(folds.values, y), above))

    @inline
    def at_hub(layout: Hubs, folds: Folds, h: int) -> Summary:
        position = layout.hubs[h]["position"]
        return term(folds.values, position) if folds.on_nodes else identity

    @inline
    def above_hub(layout: Hubs, folds: Folds, h: int) -> Summary:
        """From a hub up to the next, without the values on those two nodes."""
        position = layout.hubs[h]["position"]
        spine = load(folds.table[layout.parent[position]])
        return spine if folds.on_nodes else join(term(folds.values, position), spine)

    def fill_level(layout: Hubs, folds: Folds, steps: Array, level: int) -> None:
        """Fold from each hub to the hub of this rank that it sees; level -1 prepares `steps`."""
        hubs, rank = layout.hubs, 1 << larger(level, 0)
        rising, falling = steps[: len(hubs)], steps[len(hubs) :]
        if level < 0:
            for h in range(1, len(hubs)):
                between = above_hub(layout, folds, h)
                store(rising[h], join(at_hub(layout, folds, h), between))
                store(falling[h], join(at_hub(layout, folds, hubs[h]["parent"]), flip(between)))
            return
        for closing in range(0, folds.closing + 1, larger(folds.closing, 1)):
            table = folds.table[2 * len(layout.parent) + level * len(hubs) + closing :]
            for h in range(len(hubs) - 1, -1, -1):  # hubs that see it below them
                if layout.visible[h] & rank:
                    if hubs[h]["rank"] == rank:
                        store(table[h], at_hub(layout, folds, h) if closing else identity)
                    above = hubs[h]["parent"]
                    if h and layout.visible[above] & rank:
                        store(table[above], join(load(falling[h]), load(table[h])))
            for h in range(len(hubs)):  # the others go up toward it
                if not layout.visible[h] & rank:
                    if h == 0 or hubs[h]["rank"] > rank:
                        store(table[h], identity)
                    else:
                        store(table[h], join(load(rising[h]), load(table[hubs[h]["parent"]])))

    @inline
    def assemble(folds: Folds, from_u: int, from_u_hub: int, from_v_hub: int, from_v: int) -> Any:
        table = folds.table
        outward = join(
            load(table[unsigned(from_u)]), load(table[unsigned(from_u_hub + folds.closing)])
        )
        backward = join(load(table[unsigned(from_v)]), load(table[unsigned(from_v_hub)]))
        return finish(join(outward, flip(backward)))

    @inline
    def walk(parent: Array, folds: Folds, u: int, v: int) -> Any:
        """Nothing is flipped here, so the compiler drops the fields for the other direction."""
        outward = inward = identity
        while u != v:
            while u > v:
                outward, u = join(outward, term(folds.values, u)), parent[unsigned(u)]
            while v > u:
                inward, v = join(term(folds.values, v), inward), parent[unsigned(v)]
        if folds.on_nodes:
            outward = join(outward, term(folds.values, u))
        return finish(join(outward, inward))

    def answer(parent: Array, folds: Folds, u: Array, v: Array, plan: Plan, out: Any) -> None:
        from_u, from_u_hub, from_v_hub, from_v, tabled, walked = plan
        for j in range(len(tabled)):
            soon, i = unsigned(tabled[ahead(tabled, j)]), unsigned(tabled[j])
            prefetch(folds.table, from_u[soon])
            prefetch(folds.table, from_u_hub[soon] + folds.closing)
            prefetch(folds.table, from_v_hub[soon])
            prefetch(folds.table, from_v[soon])
            put(out, i, assemble(folds, from_u[i], from_u_hub[i], from_v_hub[i], from_v[i]))
        for j in range(len(walked)):
            soon, i = unsigned(walked[ahead(walked, j)]), unsigned(walked[j])
            for end in (u[soon], v[soon]):
                prefetch(parent, end)
                prefetch(folds.values, end)
            put(out, i, walk(parent, folds, u[i], v[i]))

    def answer_one(index: tuple[Hubs, Folds], u: int, v: int) -> Any:
        """The first field of the answer."""
        layout, folds = index
        prefetch(folds.table, u)
        prefetch(folds.table, v)
        a, b = layout.anchor[unsigned(u)], layout.anchor[unsigned(v)]
        if is_walked(u, v, a, b):
            return walk(layout.parent, folds, u, v)[0]
        return assemble(folds, *pieces_of(layout, u, v, a, b))[0]

    def roll_up(depth: Array, values: Array, pending: Array, out: Any) -> None:
        """Fold every subtree. `pending[d]` gathers the subtrees at depth d for their parent."""
        for level in range(len(pending)):
            store(pending[level], identity)
        for x in range(len(depth) - 1, 0, -1):
            siblings, children = pending[unsigned(depth[x])], pending[unsigned(depth[x] + 1)]
            summary = join(term(values, x), load(children))
            store(children, identity)
            store(siblings, join(summary, load(siblings)))
            put(out, x, finish(summary))

    name = operation.name
    answer_one.__name__ = answer_one.__qualname__ = f"fold_{name}"
    return Engine(
        kernel(fill_upward, name),
        kernel(fill_downward, name),
        kernel(fill_level, name),
        kernel(answer, name),
        inline(answer_one),
        kernel(roll_up, name),
    )


def record_of(fields: tuple[str, ...]) -> np.dtype[Any]:
    return np.dtype([(f"f{i}", field) for i, field in enumerate(fields)])


class RouteIndex:
    """One operation over one set of values, ready for any route."""

    def __init__(self, layout: Hubs, operation: Operation, values: Array, on_nodes: bool) -> None:
        self.operation, self._layout, self._engine = operation, layout, engine(operation)
        size, hubs, summary = len(values), len(layout.hubs), record_of(operation.fields)
        levels = int(layout.visible[0]).bit_length()
        closing = levels * hubs if on_nodes else 0
        table = allocate(2 * size + levels * hubs + closing, summary)
        self._folds = folds = Folds(values, table, on_nodes, closing)
        kernels, steps = self._engine, allocate(2 * hubs, summary)
        together(
            size,
            lambda: kernels.fill_upward(layout, folds),
            lambda: kernels.fill_downward(layout, folds, np.empty(size, np.int32)),
        )
        kernels.fill_level(layout, folds, steps, -1)
        together(
            size,
            *[
                functools.partial(kernels.fill_level, layout, folds, steps, k)
                for k in range(levels)
            ],
        )

    def fold(self, u: Array, v: Array, *out: Array, upward: bool = False) -> None:
        plan = plan_routes(self._layout, u, v, upward)
        self._engine.answer(self._layout.parent, self._folds, u, v, plan, out)

    def one_route(self) -> tuple[Callable[..., Any], Any]:
        """The `solve` and the `index` of a single query."""
        return self._engine.answer_one, (self._layout, self._folds)


def fold_subtrees(depth: Array, operation: Operation, values: Array) -> Array:
    """The operation's answer for the subtree at each position."""
    out = np.zeros(len(depth), operation.answers[0])
    pending = allocate(int(depth.max()) + 2, record_of(operation.fields))
    engine(operation).roll_up(depth, values, pending, (out,))
    return out
