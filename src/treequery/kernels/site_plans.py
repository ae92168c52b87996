"""Sets of sites that share their parts, so that joining two takes O(1).

A *plan* is one int32: 0 for no sites, minus a position for that one site, or the index of a pair
of plans. A pair only refers to earlier pairs. A line holds two plans, which become a pair only if
the line is built upon.
"""

from typing import Annotated, TypeAlias

import numpy as np

from treequery.kernels.envelopes import Line, Lines
from treequery.runtime.intrinsics import unsigned
from treequery.runtime.jit import inline, kernel
from treequery.runtime.types import Array, Int32s

PAIR = np.dtype([("plan", "i4"), ("partner", "i4")])  # pair 0 holds the count in use, as `plan`
Pairs: TypeAlias = Annotated[Array, PAIR]


@inline
def plan_of(pairs: Array, line: Line) -> int:
    """All the sites of a line, as one plan."""
    if line["plan"] and line["partner"]:
        index = pairs[0]["plan"] + 1
        pairs[0]["plan"] = index
        pair = pairs[unsigned(index)]
        pair["plan"], pair["partner"] = line["plan"], line["partner"]
        line["plan"], line["partner"] = index, 0
    return int(line["plan"] + line["partner"])


@inline
def _mark(holder: Line, moved_to: Array) -> None:
    moved_to[max(holder["plan"], 0)] = moved_to[max(holder["partner"], 0)] = 1


@inline
def _follow(holder: Line, moved_to: Array) -> None:
    if holder["plan"] > 0:
        holder["plan"] = moved_to[holder["plan"]]
    if holder["partner"] > 0:
        holder["partner"] = moved_to[holder["partner"]]


@kernel
def drop_unused(pairs: Pairs, lines: Lines, moved_to: Int32s) -> None:
    """Close up the pairs that no line leads to (mark and compact). `moved_to` starts as zeros."""
    for i in range(len(lines)):
        _mark(lines[i], moved_to)
    for i in range(pairs[0]["plan"], 0, -1):
        if moved_to[i]:
            _mark(pairs[i], moved_to)
    kept = 0
    for i in range(1, pairs[0]["plan"] + 1):
        if moved_to[i]:
            kept += 1
            moved_to[i] = kept
            _follow(pairs[i], moved_to)
            pairs[kept] = pairs[i]
    pairs[0]["plan"] = kept
    for i in range(len(lines)):
        _follow(lines[i], moved_to)


def sites_of(pairs: Array, line: Line) -> Array:
    """The positions of a line's sites."""
    plans = [int(line["plan"]), int(line["partner"])]
    for plan in plans:
        if plan > 0:
            plans += pairs[plan].item()
    return np.array([-plan for plan in plans if plan < 0], np.int32)
