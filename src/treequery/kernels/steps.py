"""A question is a list of *steps*: kernels that each take their own index and one `Batch`.

The largest rise over k edges, say, is: climb, plan the routes, fold them. `run` takes a batch of
any size through the steps in blocks that stay in the cache. Here too are the steps that any
question may use: reading a table, and marking the queries that have no answer.
"""

import math
from typing import Annotated, NamedTuple, TypeAlias

import numpy as np

from treequery.kernels.gather import gather
from treequery.kernels.types import Positions
from treequery.runtime.intrinsics import (
    address_of,
    bools_at,
    float_of,
    int32s_at,
    int64s_at,
    on_stack,
    peek,
    run_body,
    smaller,
    words_of,
)
from treequery.runtime.jit import Kernel, inline, kernel
from treequery.runtime.types import Array, Bools, Int32s, Int64s, OneOf

BLOCK = 4096  # queries
_LANES = 15  # of int32s: what a `Batch` can borrow from the stack
_SPACING = 80  # between lanes, so that they share no cache set

_new_room = on_stack(np.int32, _LANES * (BLOCK + _SPACING))


class Queries(NamedTuple):
    """Arguments and answers. Those that a question does not have are empty."""

    u: Positions
    v: Positions
    k: Int64s
    values: Int64s  # the numbers of each answer side by side; a float as its bits
    first: Positions  # the nodes of each answer
    second: Positions
    lacking: Bools  # where there is no answer


class Batch(NamedTuple):
    """A block of `Queries`, with scratch for those that were empty. Arguments are never changed."""

    u: Positions
    v: Positions
    k: Int64s
    values: Int64s
    first: Positions
    second: Positions
    lacking: Bools  # starts as all False
    work: tuple[Int32s, Int32s, Int32s, Int32s, Int32s, Int32s, Int32s, Int32s]
    wide_work: tuple[Int64s, Int64s]


@inline
def invoke(held: int, others: tuple[object, ...]) -> bool:
    """Call the kernel whose `hold` gave the words at this address. False if it failed."""
    return bool(run_body(peek(held), held + 8, words_of(others), False))


@inline
def _block(queries: Queries, start: int, count: int, room: Array) -> Batch:
    at, lane = address_of(room), 4 * ((count + _SPACING) & -16)
    width = len(queries.values) // len(queries.u)
    v = address_of(queries.v) + 4 * start if len(queries.v) else at
    first = address_of(queries.first) + 4 * start if len(queries.first) else at + lane
    second = address_of(queries.second) + 4 * start if len(queries.second) else at + 2 * lane
    return Batch(
        int32s_at(address_of(queries.u) + 4 * start, count),
        int32s_at(v, count),
        int64s_at(address_of(queries.k) + 8 * start, count if len(queries.k) else 0),
        int64s_at(address_of(queries.values) + 8 * width * start, width * count),
        int32s_at(first, count),
        int32s_at(second, count),
        bools_at(address_of(queries.lacking) + start, count),
        (
            int32s_at(at + 3 * lane, count),
            int32s_at(at + 4 * lane, count),
            int32s_at(at + 5 * lane, count),
            int32s_at(at + 6 * lane, count),
            int32s_at(at + 7 * lane, count),
            int32s_at(at + 8 * lane, count),
            int32s_at(at + 9 * lane, count),
            int32s_at(at + 10 * lane, count),
        ),
        (int64s_at(at + 11 * lane, count), int64s_at(at + 13 * lane, count)),
    )


@kernel
def run(steps: Int64s, queries: Queries) -> int:
    """`steps` has the address of each one's held words. Returns how many answers are lacking."""
    room, lacking = _new_room(), 0
    for start in range(0, len(queries.u), BLOCK):
        batch = _block(queries, start, smaller(BLOCK, len(queries.u) - start), room)
        for i in range(len(batch.u)):
            batch.lacking[i] = False
        for step in steps:
            if not invoke(step, (batch,)):
                raise IndexError
        for i in range(len(batch.u)):
            lacking += batch.lacking[i]
    return lacking


@kernel
def read_values(table: Annotated[Array, OneOf("int32", "int64")], batch: Batch) -> None:
    gather(table, batch.u, batch.values)


@kernel
def read_flags(lacking: Bools, batch: Batch) -> None:
    gather(lacking, batch.u, batch.lacking)


class NodeTable(NamedTuple):
    nodes: Positions
    is_far_end: bool  # the nodes go to `v`, for a later step; else they are the answers


@kernel
def read_nodes(table: NodeTable, batch: Batch) -> None:
    gather(table.nodes, batch.u, batch.v if table.is_far_end else batch.first)


@kernel
def mark_apart(root: Positions, batch: Batch) -> None:
    """Ends in different trees."""
    u_root, v_root = batch.work[:2]
    gather(root, batch.u, u_root)
    gather(root, batch.v, v_root)
    for i in range(len(batch.u)):
        batch.lacking[i] |= u_root[i] != v_root[i]


class Signs(NamedTuple):
    """What shows that there is no answer."""

    no_node: bool = False
    equal_ends: bool = False
    nan: bool = False


@kernel
def mark_lacking(signs: Signs, batch: Batch) -> None:
    count, lacking = len(batch.u), batch.lacking
    for i in range(count if signs.no_node else 0):
        lacking[i] |= batch.first[i] == 0
    for i in range(count if signs.equal_ends else 0):
        lacking[i] |= batch.u[i] == batch.v[i]
    for i in range(count if signs.nan else 0):
        lacking[i] |= math.isnan(float_of(batch.values[i]))


Step: TypeAlias = tuple[Kernel[..., None], object]  # with its index

_NO_NODES, _NO_NUMBERS = np.empty(0, np.int32), np.empty(0, np.int64)


class Steps:
    """Steps whose indexes have been checked, ready to run."""

    def __init__(self, *steps: Step) -> None:
        self._held = [(step.hold(index), index) for step, index in steps]
        self.addresses = np.array([words.ctypes.data for words, _ in self._held], np.int64)

    def tables(self, size: int) -> list[Array]:
        """The arrays in the indexes that have at least so many items, each once."""
        parts, found = [index for _, index in self._held], {}
        for part in parts:
            if isinstance(part, tuple):
                parts.extend(part)
            elif isinstance(part, np.ndarray) and len(part) >= size:
                found[id(part)] = part
        return list(found.values())

    def run(
        self,
        u: Positions,
        v: Positions = _NO_NODES,
        k: Int64s = _NO_NUMBERS,
        values: Int64s = _NO_NUMBERS,
        first: Positions = _NO_NODES,
        second: Positions = _NO_NODES,
    ) -> Bools | None:
        """Fill the answers. Returns which are lacking, if any is."""
        lacking = np.empty(len(u), np.bool_)
        count = run(self.addresses, Queries(u, v, k, values, first, second, lacking))
        return lacking if count else None
