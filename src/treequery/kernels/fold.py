"""The fold engine: any operation along any route in O(1), after an O(n) build.

The table holds the summary of every piece that `plans` can name, so an answer is three joins.
A value on an edge is kept at the position below the edge.
"""

import functools
from collections.abc import Callable
from typing import Annotated, Any, NamedTuple

import numpy as np

from treequery.kernels.gather import ahead
from treequery.kernels.hubs import GAP_MASK, Hubs, find_hanging
from treequery.kernels.operations import BUILT_IN, Operation, Summary
from treequery.kernels.plans import plan_in
from treequery.kernels.steps import Batch
from treequery.kernels.types import Positions
from treequery.runtime.arrays import allocate, empty
from treequery.runtime.intrinsics import (
    larger,
    load,
    prefetch,
    put_bits,
    store,
    unsigned,
)
from treequery.runtime.jit import Kernel, inline
from treequery.runtime.threads import together
from treequery.runtime.types import Array, Int32s, Int64s, OneOf

# Each operation fixes these two.
VALUE, SUMMARY = OneOf(), OneOf()
Values = Annotated[Array, VALUE]
Summaries = Annotated[Array, SUMMARY]


class Folds(NamedTuple):
    values: Values  # by position
    table: Summaries
    on_nodes: bool
    closing: int  # rows from a hub's piece without its last hub to the one with it


class Engine(NamedTuple):
    """The kernels of one operation."""

    operation: Operation
    fill_upward: Kernel[..., None]
    fill_downward: Kernel[..., None]
    fill_level: Kernel[..., None]
    fold_routes: Kernel[..., None]
    roll_up: Kernel[..., None] | None


def answer_writer(operation: Operation) -> Callable[..., None]:
    """Gives `write(summary, i, values, first, second)`, which stores the answer to query i."""
    finish, numbers, places = operation.finish, len(operation.answers), operation.places

    def write(summary: Summary, i: int, values: Array, first: Array, second: Array) -> None:
        answer = finish(summary)
        put_bits(values, i, answer[:numbers])
        if places > 0:
            first[unsigned(i)] = answer[numbers]
        if places > 1:
            second[unsigned(i)] = answer[-1]

    return inline(write)


def engine(operation: Operation) -> Engine:
    lift, join, flip, identity = operation.lift, operation.join, operation.flip, operation.identity
    write_answer = answer_writer(operation)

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

    def fill_downward(layout: Hubs, folds: Folds, hanging: Positions) -> None:
        parent, anchor, table = layout.parent, layout.anchor, folds.table[len(layout.parent) :]
        for h in range(len(layout.hubs) - 1, -1, -1):  # up each spine
            below, summary = np.int64(layout.hubs[h]["position"]), identity
            x = np.int64(parent[below])
            while anchor[unsigned(x)] & GAP_MASK:
                summary = join(term(folds.values, x if folds.on_nodes else below), summary)
                store(table[unsigned(x)], summary)
                below, x = x, np.int64(parent[unsigned(x)])
        for y in hanging:  # then what hangs from the spines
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

    def fill_level(layout: Hubs, folds: Folds, links: Summaries, level: int) -> None:
        """Fold from each hub to the hub of this rank that it sees; level -1 prepares `links`."""
        hubs, rank = layout.hubs, 1 << larger(level, 0)
        rising, falling = links[: len(hubs)], links[len(hubs) :]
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
        return join(outward, flip(backward))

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
        return join(outward, inward)

    def fold_routes(index: tuple[Positions, Folds], batch: Batch) -> None:
        """A step, after `plan_routes`, that answers."""
        (parent, folds), u, v = index, batch.u, batch.v
        from_u, from_u_hub, from_v_hub, from_v, tabled, walked = plan_in(batch)
        for j in range(len(tabled)):
            soon, i = unsigned(tabled[ahead(tabled, j)]), unsigned(tabled[j])
            prefetch(folds.table, from_u[soon])
            prefetch(folds.table, from_u_hub[soon] + folds.closing)
            prefetch(folds.table, from_v_hub[soon])
            prefetch(folds.table, from_v[soon])
            summary = assemble(folds, from_u[i], from_u_hub[i], from_v_hub[i], from_v[i])
            write_answer(summary, i, batch.values, batch.first, batch.second)
        for j in range(len(walked)):
            soon, i = unsigned(walked[ahead(walked, j)]), unsigned(walked[j])
            for end in (u[soon], v[soon]):
                prefetch(parent, end)
                prefetch(folds.values, end)
            summary = walk(parent, folds, u[i], v[i])
            write_answer(summary, i, batch.values, batch.first, batch.second)

    def roll_up(depth: Int32s, folds: Folds, out: Int64s, places: Positions) -> None:
        """Fold every subtree. Row d of the table gathers those at depth d for their parent."""
        pending = folds.table
        for level in range(len(pending)):
            store(pending[level], identity)
        for x in range(len(depth) - 1, 0, -1):
            siblings, children = pending[unsigned(depth[x])], pending[unsigned(depth[x] + 1)]
            below = load(children)
            with_own = join(term(folds.values, x), below)
            store(children, identity)
            store(siblings, join(with_own, load(siblings)))
            write_answer(with_own if folds.on_nodes else below, x, out, places, places)

    def compiled(function: Callable[..., None]) -> Kernel[..., None]:
        return Kernel(function, operation.name, types_of(operation))

    return Engine(
        operation,
        compiled(fill_upward),
        compiled(fill_downward),
        compiled(fill_level),
        compiled(fold_routes),
        compiled(roll_up) if operation.rolls_up else None,
    )


def types_of(operation: Operation) -> dict[OneOf, np.dtype[Any]]:
    return {VALUE: np.dtype(operation.value), SUMMARY: operation.summary}


ENGINES = {name: engine(operation) for name, operation in BUILT_IN.items()}


def build_folds(kernels: Engine, layout: Hubs, values: Array, on_nodes: bool) -> Folds:
    size, hubs, summary = len(values), len(layout.hubs), kernels.operation.summary
    levels = int(layout.visible[0]).bit_length()
    closing = levels * hubs if on_nodes else 0
    folds = Folds(values, allocate(2 * size + levels * hubs + closing, summary), on_nodes, closing)

    def fill_downward() -> None:
        hanging = empty(size, np.int32)
        kernels.fill_downward(layout, folds, hanging[: find_hanging(layout, hanging)])

    together(size, lambda: kernels.fill_upward(layout, folds), fill_downward)
    fill_level = functools.partial(kernels.fill_level, layout, folds, allocate(2 * hubs, summary))
    fill_level(-1)
    together(size, *(functools.partial(fill_level, level) for level in range(levels)))
    return folds


def fold_subtrees(
    kernels: Engine, depth: Array, values: Array, on_nodes: bool
) -> tuple[Array, Array]:
    """By position, the number and the place, if there is one, that answer for the subtree."""
    assert kernels.roll_up is not None
    operation = kernels.operation
    out, places = empty(len(depth), np.int64), empty(len(depth) * operation.places, np.int32)
    out[0] = places[:1] = 0
    pending = allocate(int(depth.max()) + 2, operation.summary)
    kernels.roll_up(depth, Folds(values, pending, on_nodes, 0), out, places)
    return out, places
