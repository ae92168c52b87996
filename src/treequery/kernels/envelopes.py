"""Lower envelopes of lines, kept in order in a stretch of an array (the "convex hull trick").

An envelope is the least of some lines `cost + slope * at`, for `at` from 0 up. Its lines stand
steepest first, which is also the order in which they are the least as `at` grows.

A *frame* changes all the lines of an envelope in O(1). A stored line stands for the true line

    cost + slope * (at + shift) + tilt * at + lift

Looking up the i-th line from the front takes O(log i). Adding lines takes O(1) for each, and for
each line that is flatter than they are.
"""

from typing import Annotated, Any, TypeAlias

import numpy as np

from treequery.runtime.intrinsics import unsigned
from treequery.runtime.jit import inline
from treequery.runtime.types import Array

# `plan` and `partner` say which sites give the line. They are only carried along here.
LINE = np.dtype([("slope", "f8"), ("cost", "f8"), ("plan", "i4"), ("partner", "i4")])
# The lines from `start` to just before `stop`. It may grow as far as `limit`.
ENVELOPE = np.dtype([("start", "i8"), ("stop", "i8"), ("limit", "i8")])
FRAME = np.dtype([("shift", "f8"), ("tilt", "f8"), ("lift", "f8")])

Lines: TypeAlias = Annotated[Array, LINE]
Line: TypeAlias = Any  # one record of each of those dtypes
Envelope: TypeAlias = Any
Frame: TypeAlias = Any


@inline
def size(envelope: Envelope) -> int:
    return int(envelope["stop"] - envelope["start"])


@inline
def write(line: Line, slope: float, cost: float, plan: int, partner: int) -> None:
    line["slope"], line["cost"], line["plan"], line["partner"] = slope, cost, plan, partner


@inline
def true_slope(line: Line, frame: Frame) -> float:
    return float(line["slope"] + frame["tilt"])


@inline
def true_cost(line: Line, frame: Frame) -> float:
    return float(line["cost"] + line["slope"] * frame["shift"] + frame["lift"])


@inline
def shift(frame: Frame, amount: float) -> None:
    """Make the value at `at` what it was at `at + amount`."""
    frame["lift"] += frame["tilt"] * amount
    frame["shift"] += amount


@inline
def last_at(lines: Array, envelope: Envelope, frame: Frame, i: int) -> float:
    """Where line i gives way to the next one."""
    if i + 1 == envelope["stop"]:
        return np.inf
    line, flatter = lines[unsigned(i)], lines[unsigned(i + 1)]
    crossing = (flatter["cost"] - line["cost"]) / (line["slope"] - flatter["slope"])
    return float(crossing - frame["shift"])


@inline
def _has_given_way(lines: Array, i: int, at: float) -> bool:
    line, flatter = lines[unsigned(i)], lines[unsigned(i + 1)]
    return bool(flatter["cost"] - line["cost"] <= (line["slope"] - flatter["slope"]) * at)


@inline
def least_at(lines: Array, envelope: Envelope, frame: Frame, at: float) -> int:
    """The index of the line that is least at `at`, by galloping from the front."""
    at += frame["shift"]
    low, high, step = envelope["start"], envelope["stop"] - 1, 1
    while low < high:
        probe = min(low + step - 1, (low + high) >> 1)
        if _has_given_way(lines, probe, at):
            low, step = probe + 1, 2 * step
        else:
            high = probe
    return int(low)


@inline
def _first_no_steeper(lines: Array, envelope: Envelope, slope: float) -> int:
    """Where a line of this stored slope belongs, by galloping from the back."""
    low, high, step = envelope["start"], envelope["stop"], 1
    while low < high:
        probe = max(high - step, (low + high) >> 1)
        if lines[unsigned(probe)]["slope"] <= slope:
            high, step = probe, 2 * step
        else:
            low = probe + 1
    return int(low)


@inline
def _dips_below(steeper: Line, line: Line, flatter: Line) -> bool:
    """Whether the middle one of three lines is the least anywhere."""
    enters = (line["cost"] - steeper["cost"]) * (line["slope"] - flatter["slope"])
    leaves = (flatter["cost"] - line["cost"]) * (steeper["slope"] - line["slope"])
    return bool(enters < leaves)


@inline
def _improves(lines: Array, envelope: Envelope, frame: Frame, line: Line, place: int) -> bool:
    if place == envelope["stop"]:
        return True
    flatter = lines[unsigned(place)]
    if place == envelope["start"] or flatter["slope"] == line["slope"]:
        saving = flatter["cost"] - line["cost"]
        return bool(saving > (line["slope"] - flatter["slope"]) * frame["shift"])
    return _dips_below(lines[unsigned(place - 1)], line, flatter)


@inline
def _append(lines: Array, start: int, stop: int, line: Line) -> int:
    """Add the flattest line so far, drop those that it hides, and return the new stop."""
    while stop > start:
        last = lines[unsigned(stop - 1)]
        if line["slope"] >= last["slope"]:
            if line["cost"] >= last["cost"]:
                return stop
        elif stop - 1 == start or _dips_below(lines[unsigned(stop - 2)], last, line):
            break
        stop -= 1
    lines[unsigned(stop)] = line
    return stop + 1


@inline
def absorb(
    lines: Array, envelope: Envelope, frame: Frame, offers: Array, count: int, spare: Array
) -> None:
    """Add the true lines `offers[:count]`, which stand steepest first. There must be room."""
    for i in range(count):
        offer = offers[unsigned(i)]
        offer["slope"] -= frame["tilt"]
        offer["cost"] -= offer["slope"] * frame["shift"] + frame["lift"]
    taken, stop = 0, 0
    while taken < count:
        stop = _first_no_steeper(lines, envelope, offers[unsigned(taken)]["slope"])
        if _improves(lines, envelope, frame, offers[unsigned(taken)], stop):
            break
        taken += 1
    if taken == count:
        return
    moved, returned = envelope["stop"] - stop, 0
    for i in range(moved):
        spare[unsigned(i)] = lines[unsigned(stop + i)]
    while taken < count or returned < moved:
        if taken == count or (
            returned < moved
            and spare[unsigned(returned)]["slope"] >= offers[unsigned(taken)]["slope"]
        ):
            line, returned = spare[unsigned(returned)], returned + 1
        else:
            line, taken = offers[unsigned(taken)], taken + 1
        stop = _append(lines, envelope["start"], stop, line)
    envelope["stop"] = stop
    envelope["start"] = least_at(lines, envelope, frame, 0.0)
