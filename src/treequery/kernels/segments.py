"""The fold engine for values that change: any operation over the segments of `heavy_paths`.

A row of the table holds the summary of a segment, from its lowest node up. Only the segments that
hold a changed value are joined anew, each from its two halves, so floats never drift.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from treequery.kernels.fold import Summaries, Values, answer_writer, types_of
from treequery.kernels.heavy_paths import (
    TILE,
    HeavyPaths,
    climb,
    find_halves,
    find_leaves,
    new_climbers,
    new_lane,
    row_of,
    start_climbing,
)
from treequery.kernels.operations import BUILT_IN, Operation, Summary
from treequery.kernels.steps import Batch
from treequery.kernels.types import Positions
from treequery.runtime.intrinsics import (
    address_of,
    array_at,
    int32s_at,
    load,
    lowest_bit,
    on_stack,
    smaller,
    store,
    unsigned,
)
from treequery.runtime.jit import Kernel, inline
from treequery.runtime.types import Array, Int64s


class Segments(NamedTuple):
    layout: HeavyPaths
    table: Summaries  # two rows for each slot
    on_nodes: bool


class SegmentEngine(NamedTuple):
    """The kernels of one operation."""

    fill: Kernel[..., None]
    set_codes: Kernel[..., None]
    fold_segments: Kernel[..., None]


@inline
def _tile_of_ends(batch: Batch, start: int) -> tuple[Array, Array]:
    count, offset = smaller(TILE, len(batch.u) - start), 4 * start
    return (
        int32s_at(address_of(batch.u) + offset, count),
        int32s_at(address_of(batch.v) + offset, count),
    )


def segment_engine(operation: Operation) -> SegmentEngine:
    lift, join, flip, identity = operation.lift, operation.join, operation.flip, operation.identity
    write_answer, new_summaries = answer_writer(operation), on_stack(operation.summary, 2 * TILE)
    codes_at = array_at(np.int64 if np.dtype(operation.value).kind == "u" else operation.value)

    @inline
    def of_halves(table: Array, lower: int) -> Summary:
        return join(load(table[unsigned(lower)]), load(table[unsigned(lower - 1)]))

    def fill(segments: Segments, codes: Values) -> None:
        layout, table, _ = segments
        for x in range(len(codes)):
            store(table[row_of(layout, layout.place[x]["slot"], 0)], lift(load(codes[x]), x))
        for path in layout.paths:
            for last in range(path["head"] + 1, path["foot"] + 1, 2):
                for level in range(lowest_bit(last + 1 - path["head"])):
                    lower = row_of(layout, last, level)
                    store(table[unsigned(lower >> 1)], of_halves(table, lower))

    def set_codes(segments: Segments, positions: Positions, words: Int64s) -> None:
        """Set at most a tile of values, whose codes are given with a word for each number.

        They go up a level at a time, and each stops at a segment that comes out as it was.
        """
        (layout, table, _), count = segments, len(positions)
        codes = codes_at(address_of(words), count)
        leaves, rising, halves = new_lane(), new_lane(), new_lane()
        find_leaves(layout, positions, table, leaves)
        for i in range(count):
            x: Any = np.int64(positions[i])
            store(table[unsigned(leaves[i])], lift(load(codes[i]), x))
            rising[i] = x
        level = 0
        while count:
            whole = find_halves(layout, rising, count, level, table, halves)
            count, level = 0, level + 1
            for j in range(whole):
                segment, summary = table[unsigned(halves[j] >> 1)], of_halves(table, halves[j])
                rising[unsigned(count)] = rising[j]
                count += load(segment) != summary
                store(segment, summary)

    def fold_segments(segments: Segments, batch: Batch) -> None:
        """A step that answers. Each end folds what it passes on its way up to the LCA."""
        (layout, table, on_nodes), climbers, passed = segments, new_climbers(), new_summaries()
        for start in range(0, len(batch.u), TILE):
            u, v = _tile_of_ends(batch, start)
            count = start_climbing(layout, u, v, climbers)
            for end in range(2 * len(u)):
                store(passed[end], identity)
            while count:
                moves, count = climb(layout, climbers, count, table)
                for j in range(moves):
                    own, row = passed[unsigned(climbers.moved[j])], unsigned(climbers.rows[j])
                    store(own, join(load(own), load(table[row])))
            for i in range(len(u)):
                outward = load(passed[2 * i])
                if on_nodes:
                    outward = join(outward, load(table[row_of(layout, climbers.slot[2 * i], 0)]))
                summary = join(outward, flip(load(passed[2 * i + 1])))
                write_answer(summary, start + i, batch.values, batch.first, batch.second)

    def compiled(function: Callable[..., None]) -> Kernel[..., None]:
        return Kernel(function, operation.name, types_of(operation))

    return SegmentEngine(compiled(fill), compiled(set_codes), compiled(fold_segments))


SEGMENT_ENGINES = {name: segment_engine(operation) for name, operation in BUILT_IN.items()}
