"""The least sum of distances to k sites (the k-median), by a dynamic program up the tree.

It is the "undiscretized" program for facility location, with a count of sites: in place of a
cost for every site that might serve a subtree, it keeps the envelopes of `site_tables`. Nodes come
in postorder with the largest child first, so that the stack holds O(log n) tables and the small
part is the one that is joined in.

The pass stops often, and goes on from its cursor when it is called again.
"""

from typing import Annotated, NamedTuple

import numpy as np

from treequery.kernels.envelopes import (
    Lines,
    absorb,
    least_at,
    shift,
    size,
    true_cost,
    true_slope,
    write,
)
from treequery.kernels.site_tables import (
    INSIDE,
    OUTSIDE,
    SLACK,
    Stack,
    count_lines,
    envelope_of,
    frame_of,
    join,
    join_plain,
    lay_out,
    reset_frames,
)
from treequery.kernels.types import Positions
from treequery.runtime.jit import inline, kernel
from treequery.runtime.types import Array, Bools, Float64s, Int32s

FINISHED, PAUSED, NEEDS_LINES, NEEDS_PAIRS = range(4)  # why the pass stopped
START_NODE, FINISH_NODE, JOIN_SIBLINGS = range(3)  # the steps of each node
STEPS = 3
EFFORT_PER_CALL = 1 << 21  # lines, which take about a tenth of a second

CURSOR = np.dtype([("step", "i8"), ("level", "i8")])


class Problem(NamedTuple):
    """The arrays after `order` go by position."""

    order: Positions
    parent: Positions
    largest_child: Positions
    lengths: Float64s  # 0 above a root
    weights: Float64s
    to_site: Float64s  # no site, new or existing, can be nearer than this
    is_candidate: Bools
    is_existing: Bools


class Bounds(NamedTuple):
    """What one pass may assume, and how far it may let a frame drift before it rounds too much."""

    most_sites: Int32s  # by position: new sites in the subtree, besides one that serves its top
    total_weight: float
    most_weight: float  # in a frame
    most_cost: float  # that a frame may add and take away again


@kernel
def largest_first(
    parent: Positions, end: Positions, largest: Positions, free: Int32s, order: Positions
) -> None:
    """Find each node's largest child, and the postorder that visits it first.

    `largest` starts as zeros. A subtree's stretch of `order` is handed out from its end: to its
    top, to the smaller children, and what is left to the largest. `free` is where that has got to.
    """
    for x in range(1, len(parent)):
        rival = largest[parent[x]]
        if rival == 0 or end[x] - x > end[rival] - rival:
            largest[parent[x]] = x
    free[0] = len(order)
    for x in range(len(parent)):
        if x:
            order[free[x]] = x
        child = x + 1
        while child < end[x]:
            if child != largest[x]:
                free[child] = free[x] - 1
                free[x] -= end[child] - child
            child = end[child]
        if largest[x]:
            free[largest[x]] = free[x] - 1


@inline
def _start_node(problem: Problem, stack: Stack, level: int, x: int) -> bool:
    """Make the table of x alone at `level`, if there is room."""
    limit = stack.tables[level - 1]["limit"]
    most = 1 if problem.is_candidate[x] else 0
    if limit + 2 * (most + 1) * SLACK > len(stack.lines):
        return False
    for side in range(2):
        for sites in range(most + 1):
            limit = lay_out(envelope_of(stack, level, side, sites), limit, SLACK)
    stack.tables[level]["most"], stack.tables[level]["limit"] = most, limit
    reset_frames(stack, level)
    outside = envelope_of(stack, level, OUTSIDE, 0)
    write(stack.lines[outside["start"]], problem.weights[x], 0.0, 0, 0)
    outside["stop"] += 1
    if problem.is_candidate[x] or problem.is_existing[x]:
        inside = envelope_of(stack, level, INSIDE, most)
        write(stack.lines[inside["start"]], 0.0, 0.0, -x * most, 0)
        inside["stop"] += 1
    return True


@inline
def _finish_node(problem: Problem, stack: Stack, level: int, x: int, most_outside: int) -> None:
    """Let the subtree do without a site outside, then move its top up the edge above it."""
    is_root, length = problem.parent[x] == 0, problem.lengths[x]
    inside_frame, outside_frame = frame_of(stack, level, INSIDE), frame_of(stack, level, OUTSIDE)
    for sites in range(stack.tables[level]["most"] + 1):
        inside = envelope_of(stack, level, INSIDE, sites)
        outside = envelope_of(stack, level, OUTSIDE, sites)
        if is_root:  # nothing leaves a tree
            outside["stop"] = outside["start"]
        if size(inside) and (is_root or sites <= most_outside):
            inside["start"] = least_at(stack.lines, inside, inside_frame, 0.0)
            best = stack.lines[inside["start"]]
            cost = true_cost(best, inside_frame)
            write(stack.offers[0], 0.0, cost, best["plan"], best["partner"])
            absorb(stack.lines, outside, outside_frame, stack.offers, 1, stack.spare)
        outside["start"] = least_at(stack.lines, outside, outside_frame, problem.to_site[x])
        if is_root:  # and nothing comes in
            inside["stop"] = inside["start"]
    shift(outside_frame, length)
    inside_frame["tilt"] += length


@inline
def _has_room(stack: Stack, level: int, offers: int) -> bool:
    """Whether a table can take so many INSIDE lines for each count, and then finish a node."""
    for sites in range(stack.tables[level]["most"] + 1):
        inside = envelope_of(stack, level, INSIDE, sites)
        outside = envelope_of(stack, level, OUTSIDE, sites)
        if inside["stop"] + offers > inside["limit"] or outside["stop"] == outside["limit"]:
            return False
    return True


@inline
def _farthest_site(stack: Stack, level: int) -> float:
    farthest = 0.0
    for sites in range(stack.tables[level]["most"] + 1):
        inside = envelope_of(stack, level, INSIDE, sites)
        if size(inside):
            distance = true_slope(stack.lines[inside["start"]], frame_of(stack, level, INSIDE))
            farthest = max(farthest, distance)
    return farthest


@inline
def _join_down(bounds: Bounds, stack: Stack, level: int, top: int, climb: float) -> int:
    """Join the two highest tables, which will next move up by `climb`. Returns as `join` does."""
    below, most_outside = level - 1, bounds.most_sites[top]
    most = min(stack.tables[below]["most"] + stack.tables[level]["most"], most_outside + 1, stack.k)
    outside = envelope_of(stack, level, OUTSIDE, 0)
    is_plain = size(outside) == 1 and count_lines(stack, level, OUTSIDE) == 1
    if is_plain and most <= stack.tables[below]["most"]:
        line, frame = stack.lines[outside["start"]], frame_of(stack, level, OUTSIDE)
        weight, cost = true_slope(line, frame), true_cost(line, frame)
        drift = frame_of(stack, below, OUTSIDE)
        reach = drift["shift"] + climb + _farthest_site(stack, level)
        offers = count_lines(stack, level, INSIDE)
        if (
            drift["tilt"] + weight <= bounds.most_weight
            and bounds.total_weight * reach + drift["lift"] + cost <= bounds.most_cost
            and _has_room(stack, below, offers)
        ):
            join_plain(stack, level, weight, cost)
            return (offers + 1) * (most + 1)
    return join(stack, level, most, most_outside)


@kernel
def advance(
    problem: Problem, bounds: Bounds, stack: Stack, cursors: Annotated[Array, CURSOR]
) -> int:
    """Go on with the pass, and say why it stopped. It ends with the forest's table at level 1."""
    cursor, effort = cursors[0], 0
    while cursor["step"] < STEPS * len(problem.order):
        level = cursor["level"]
        if effort > EFFORT_PER_CALL:
            return PAUSED
        if stack.pairs[0]["plan"] + stack.tables[level]["limit"] >= len(stack.pairs):
            return NEEDS_PAIRS  # a step makes at most one for each line
        x, step = problem.order[cursor["step"] // STEPS], cursor["step"] % STEPS
        above = problem.parent[x]
        if step == START_NODE:
            if not _start_node(problem, stack, level + 1, x):
                return NEEDS_LINES
            level += 1
        else:
            if step == FINISH_NODE:
                top, climb, has_partner = x, problem.lengths[x], problem.largest_child[x] != 0
            else:
                top, climb, has_partner = above, 0.0, problem.largest_child[above] != x
            if has_partner:
                spent = _join_down(bounds, stack, level, top, climb)
                if spent < 0:
                    return NEEDS_LINES
                level, effort = level - 1, effort + spent
            if step == FINISH_NODE:
                _finish_node(problem, stack, level, x, bounds.most_sites[x])
        cursor["step"] += 1
        cursor["level"] = level
    return FINISHED


@kernel
def read_sums(stack: Stack, sums: Float64s, lines: Lines) -> None:
    """After the pass: for each count of sites, the least sum (or infinity) and its line."""
    frame = frame_of(stack, 1, OUTSIDE)
    for sites in range(len(sums)):
        outside = envelope_of(stack, 1, OUTSIDE, sites)
        sums[sites] = np.inf
        if sites <= stack.tables[1]["most"] and size(outside):
            lines[sites] = stack.lines[outside["start"]]
            sums[sites] = true_cost(lines[sites], frame)
