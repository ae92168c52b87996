"""What a part of a tree costs for each count of new sites in it, and how two parts combine.

A *part* is some subtrees under one top. For each count of sites, its *table* has two envelopes:

- OUTSIDE: a site outside serves the top. The cost is a function of the distance to that site, and
  a line's slope is the weight that leaves the part to reach it.
- INSIDE: a site inside serves the top. The cost is a function of the weight that comes in to use
  that site, and a line's slope is its distance from the top.

Joining two tables pairs up their counts, and takes time in proportion to their lines. But a
*plain* part, whose OUTSIDE is a single line with no site, only changes the frames of the other
table and offers it a few lines. That is what keeps a deep tree from taking quadratic time.

Tables stand on a stack, and so do their lines.
"""

from typing import Annotated, NamedTuple

import numpy as np

from treequery.kernels.envelopes import (
    ENVELOPE,
    FRAME,
    Envelope,
    Frame,
    Lines,
    absorb,
    last_at,
    least_at,
    shift,
    size,
    true_cost,
    true_slope,
    write,
)
from treequery.kernels.site_plans import Pairs, plan_of
from treequery.runtime.intrinsics import unsigned
from treequery.runtime.jit import inline
from treequery.runtime.types import Array

OUTSIDE, INSIDE = 0, 1
SLACK = 4  # the least room to grow that a new envelope gets

# It has envelopes for 0 to `most` sites, and its lines end before `limit`.
TABLE = np.dtype([("most", "i8"), ("limit", "i8")])


class Stack(NamedTuple):
    """Level 0 is empty, so that every table has one below. The four `Lines` are of one length."""

    k: int
    tables: Annotated[Array, TABLE]  # by level
    frames: Annotated[Array, FRAME]  # by level and side
    envelopes: Annotated[Array, ENVELOPE]  # by level, side and count of sites
    lines: Lines
    pairs: Pairs
    draft: Lines  # the lines of a table that is being made, whose envelopes are one level up
    offers: Lines
    spare: Lines


@inline
def frame_of(stack: Stack, level: int, side: int) -> Frame:
    return stack.frames[unsigned(2 * level + side)]


@inline
def envelope_of(stack: Stack, level: int, side: int, sites: int) -> Envelope:
    return stack.envelopes[unsigned((2 * level + side) * (stack.k + 1) + sites)]


@inline
def reset_frames(stack: Stack, level: int) -> None:
    for side in range(2):
        frame = frame_of(stack, level, side)
        frame["shift"] = frame["tilt"] = frame["lift"] = 0.0


@inline
def lay_out(envelope: Envelope, start: int, room: int) -> int:
    """Make an envelope empty, with room for so many lines. Returns where that room ends."""
    envelope["start"] = envelope["stop"] = start
    envelope["limit"] = start + room
    return start + room


@inline
def count_lines(stack: Stack, level: int, side: int) -> int:
    count = 0
    for sites in range(stack.tables[level]["most"] + 1):
        count += size(envelope_of(stack, level, side, sites))
    return count


@inline
def _offer_both_outside(stack: Stack, level: int, lower_sites: int, upper_sites: int) -> int:
    """Offer the sum of an OUTSIDE of the table at `level` and one of the table below it."""
    lines = stack.lines
    lower = envelope_of(stack, level - 1, OUTSIDE, lower_sites)
    upper = envelope_of(stack, level, OUTSIDE, upper_sites)
    lower_frame, upper_frame = frame_of(stack, level - 1, OUTSIDE), frame_of(stack, level, OUTSIDE)
    i, j, count = lower["start"], upper["start"], 0
    while i < lower["stop"] and j < upper["stop"]:
        one, other = lines[unsigned(i)], lines[unsigned(j)]
        write(
            stack.offers[unsigned(count)],
            true_slope(one, lower_frame) + true_slope(other, upper_frame),
            true_cost(one, lower_frame) + true_cost(other, upper_frame),
            plan_of(stack.pairs, one),
            plan_of(stack.pairs, other),
        )
        count += 1
        if j + 1 == upper["stop"] or (
            last_at(lines, lower, lower_frame, i) < last_at(lines, upper, upper_frame, j)
        ):
            i += 1
        else:
            j += 1
    return count


@inline
def _offer_across(stack: Stack, host: int, host_sites: int, guest: int, guest_sites: int) -> int:
    """Offer each INSIDE line of the table `host`, with its site serving the table `guest` too."""
    lines = stack.lines
    inside = envelope_of(stack, host, INSIDE, host_sites)
    outside = envelope_of(stack, guest, OUTSIDE, guest_sites)
    inside_frame, outside_frame = frame_of(stack, host, INSIDE), frame_of(stack, guest, OUTSIDE)
    count = size(inside) if size(outside) else 0
    for i in range(count):
        serving = lines[unsigned(inside["start"] + i)]
        distance = true_slope(serving, inside_frame)
        served = lines[unsigned(least_at(lines, outside, outside_frame, distance))]
        added = true_cost(served, outside_frame) + true_slope(served, outside_frame) * distance
        write(
            stack.offers[unsigned(i)],
            distance,
            true_cost(serving, inside_frame) + added,
            plan_of(stack.pairs, serving),
            plan_of(stack.pairs, served),
        )
    return count


@inline
def join_plain(stack: Stack, level: int, weight: float, cost: float) -> None:
    """Join the plain table at `level`, whose one line is given, into the table below, in place."""
    below = level - 1
    inside_frame = frame_of(stack, below, INSIDE)
    shift(inside_frame, weight)
    inside_frame["lift"] += cost
    for added in range(stack.tables[level]["most"] + 1):
        if size(envelope_of(stack, level, INSIDE, added)):
            for sites in range(added, stack.tables[below]["most"] + 1):
                count = _offer_across(stack, level, added, below, sites - added)
                inside = envelope_of(stack, below, INSIDE, sites)
                absorb(stack.lines, inside, inside_frame, stack.offers, count, stack.spare)
    outside_frame = frame_of(stack, below, OUTSIDE)
    outside_frame["tilt"] += weight
    outside_frame["lift"] += cost


@inline
def _draft_envelope(stack: Stack, level: int, side: int, sites: int) -> int:
    """Try every way to share out the sites. Returns the effort, or -1 if there is no room."""
    envelope, frame = envelope_of(stack, level + 1, side, sites), frame_of(stack, level + 1, side)
    fewest = max(sites - stack.tables[level - 1]["most"], 0)
    effort = 0
    for upper_sites in range(fewest, min(sites, stack.tables[level]["most"]) + 1):
        lower_sites = sites - upper_sites
        for way in range(2 if side == INSIDE else 1):
            if side == OUTSIDE:
                count = _offer_both_outside(stack, level, lower_sites, upper_sites)
            elif way == 0:
                count = _offer_across(stack, level - 1, lower_sites, level, upper_sites)
            else:
                count = _offer_across(stack, level, upper_sites, level - 1, lower_sites)
            if envelope["stop"] + count > len(stack.draft):
                return -1
            absorb(stack.draft, envelope, frame, stack.offers, count, stack.spare)
            effort += count + 1
    return effort


@inline
def join(stack: Stack, level: int, most: int, most_outside: int) -> int:
    """Replace the table below `level` by its join with the one at `level`, with fresh frames.

    Returns the effort. If there is no room it returns -1, and both tables stand as they were.
    """
    reset_frames(stack, level + 1)
    drafted, effort = 0, 0
    for side in range(2):
        for sites in range(most + 1):
            envelope = envelope_of(stack, level + 1, side, sites)
            lay_out(envelope, drafted, 0)
            if side == INSIDE or sites <= most_outside:
                spent = _draft_envelope(stack, level, side, sites)
                if spent < 0:
                    return -1
                drafted, effort = envelope["stop"], effort + spent
    # Room in proportion to the whole table pays for the next time that it must be written anew.
    slack = SLACK + drafted // (2 * most + 2)
    limit = stack.tables[level - 2]["limit"]
    if limit + drafted + slack * (2 * most + 2) > len(stack.lines):
        return -1
    for side in range(2):
        for sites in range(most + 1):
            source = envelope_of(stack, level + 1, side, sites)
            target = envelope_of(stack, level - 1, side, sites)
            limit = lay_out(target, limit, size(source) + slack)
            for i in range(size(source)):
                line = stack.draft[unsigned(source["start"] + i)]
                stack.lines[unsigned(target["start"] + i)] = line
            target["stop"] += size(source)
    stack.tables[level - 1]["most"], stack.tables[level - 1]["limit"] = most, limit
    reset_frames(stack, level - 1)
    return effort
