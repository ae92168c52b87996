"""What can be folded along a route: each operation is a few small functions over tuples.

A *summary* describes a stretch of a route. `lift` makes one of a value and its position, `join`
puts two stretches end to end, `flip` turns one around, and `finish` reads the answer from it.
"""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np

from treequery.runtime.intrinsics import choose, larger, larger_present, smaller, smaller_present
from treequery.runtime.jit import inline

Summary: TypeAlias = tuple[Any, ...]

POSITION = "int32"  # as a field; 0 in the summary of no values


@inline
def _same(summary: Summary) -> Summary:
    return summary


@dataclass(frozen=True, eq=False)
class Operation:
    name: str | None  # in the disk cache; None keeps the compiled code out of it
    fields: tuple[str, ...]  # the dtypes that a summary is stored in
    answers: tuple[str, ...]  # the dtypes of what `finish` returns
    identity: Summary
    lift: Callable[[Any, int], Summary]
    join: Callable[[Summary, Summary], Summary]
    flip: Callable[[Summary], Summary] = _same
    finish: Callable[[Summary], Summary] = _same


def _wide(number: str) -> str:
    return number if number == "float64" else "int64"


def _zero(number: str) -> float:
    return 0.0 if number == "float64" else 0


def _bounds(number: str) -> tuple[float, float]:
    if number == "float64":
        return -math.inf, math.inf
    return int(np.iinfo(number).min), int(np.iinfo(number).max)


@inline
def _alone(value: Any, position: int) -> Summary:
    return (value,)


def both_ways(one_way: Operation) -> Operation:
    """Give `flip` to an operation that has none, by folding both directions side by side."""
    lift, join, finish, width = one_way.lift, one_way.join, one_way.finish, len(one_way.fields)
    return replace(
        one_way,
        fields=one_way.fields * 2,
        identity=one_way.identity * 2,
        lift=inline(lambda value, position: lift(value, position) + lift(value, position)),
        join=inline(lambda a, b: join(a[:width], b[:width]) + join(b[width:], a[width:])),
        flip=inline(lambda summary: summary[width:] + summary[:width]),
        finish=inline(lambda summary: finish(summary[:width])),
    )


@functools.cache
def skipping(operation: Operation) -> Operation:
    """The same operation, passing over NaN."""
    lift, identity = operation.lift, operation.identity
    return replace(
        operation,
        name=f"{operation.name}_skipping",
        lift=inline(lambda value, at: identity if math.isnan(value) else lift(value, at)),
    )


@functools.cache
def total(number: str) -> Operation:
    join = inline(lambda a, b: (a[0] + b[0],))
    return Operation(f"sum_{number}", (number,), (number,), (_zero(number),), _alone, join)


@functools.cache
def mean() -> Operation:
    """The mean of no values is NaN."""

    def lift(value: float, position: int) -> Summary:
        return value, 1.0

    def join(a: Summary, b: Summary) -> Summary:
        (a_sum, a_count), (b_sum, b_count) = a, b
        return a_sum + b_sum, a_count + b_count

    def finish(summary: Summary) -> Summary:
        values, count = summary
        return (values / count,)

    fields, answers = ("float64", "float64"), ("float64",)
    return Operation(
        "mean", fields, answers, (0.0, 0.0), inline(lift), inline(join), finish=inline(finish)
    )


@functools.cache
def extreme(number: str, largest: bool, skip: bool) -> Operation:
    """The least or the largest value. With `skip`, it is NaN only if every value is."""
    if skip:
        pick, identity = (larger_present if largest else smaller_present), math.nan
    else:
        pick, identity = (larger if largest else smaller), _bounds(number)[not largest]
    name = f"{'max' if largest else 'min'}_{number}{'_present' * skip}"
    join = inline(lambda a, b: (pick(a[0], b[0]),))
    return Operation(name, (number,), (number,), (identity,), _alone, join)


@functools.cache
def located_extreme(number: str, largest: bool) -> Operation:
    """The first least or largest value, or the first NaN, with its position."""
    pick, worst = (larger if largest else smaller), _bounds(number)[not largest]

    def join(a: Summary, b: Summary) -> Summary:
        (first, first_at), (second, second_at) = a, b
        holds = (first >= second if largest else first <= second) | (first != first)
        stays = holds & (first_at != 0)
        return pick(first, second), choose(stays, first_at, second_at)

    name, fields = f"located_{'max' if largest else 'min'}_{number}", (number, POSITION)
    lift = inline(lambda value, position: (value, position))
    return both_ways(Operation(name, fields, fields, (worst, 0), lift, inline(join)))


@functools.cache
def rise(number: str) -> Operation:
    """The largest `later - earlier`. Integers must not be negative, so nothing overflows."""
    zero = _zero(number)

    def lift(value: Any, position: int) -> Summary:
        return value, value, value - value, value - value  # NaN stays NaN

    def join(a: Summary, b: Summary) -> Summary:
        (a_low, a_high, a_rise, a_fall), (b_low, b_high, b_rise, b_fall) = a, b
        across_up, across_down = b_high - a_low, a_high - b_low
        up, down = larger(a_rise, b_rise), larger(a_fall, b_fall)
        return (
            a_low if a_low < b_low else b_low,
            a_high if a_high > b_high else b_high,
            across_up if across_up > up else up,
            across_down if across_down > down else down,
        )

    def flip(summary: Summary) -> Summary:
        low, high, up, down = summary
        return low, high, down, up

    def finish(summary: Summary) -> Summary:
        _low, _high, up, _down = summary
        return (up,)

    floor, ceiling = _bounds(number)
    identity = (ceiling, floor if number == "float64" else zero, zero, zero)
    functions = inline(lift), inline(join), inline(flip), inline(finish)
    return Operation(f"rise_{number}", (number,) * 4, (_wide(number),), identity, *functions)


@functools.cache
def located_rise(number: str) -> Operation:
    """The largest rise with its two ends: the earliest end, then the earliest start."""

    def lift(value: Any, at: int) -> Summary:
        return value, value, value - value, at, at, at, at

    def join(a: Summary, b: Summary) -> Summary:
        a_low, a_high, a_rise, a_low_at, a_high_at, a_start, a_end = a
        b_low, b_high, b_rise, b_low_at, b_high_at, b_start, b_end = b
        a_empty = a_end == 0
        # On a tie the rise across wins over b's: it cannot end later, and it starts earlier.
        across = (b_high - a_low >= b_rise) & ~a_empty
        up = b_high - a_low if b_high - a_low > b_rise else b_rise
        stays = ~a_empty & ((a_rise >= up) | (a_rise != a_rise))
        lower, higher = a_empty | (b_low < a_low), a_empty | (b_high > a_high)
        return (
            b_low if b_low < a_low else a_low,
            b_high if b_high > a_high else a_high,
            larger(a_rise, up),
            choose(lower, b_low_at, a_low_at),
            choose(higher, b_high_at, a_high_at),
            choose(stays, a_start, choose(across, a_low_at, b_start)),
            choose(stays, a_end, choose(across, b_high_at, b_end)),
        )

    def finish(summary: Summary) -> Summary:
        _low, _high, up, _low_at, _high_at, start, end = summary
        return up, start, end

    one_way = Operation(
        f"located_rise_{number}",
        fields=(number,) * 3 + (POSITION,) * 4,
        answers=(_wide(number), POSITION, POSITION),
        identity=(*rise(number).identity[:3], 0, 0, 0, 0),
        lift=inline(lift),
        join=inline(join),
        finish=inline(finish),
    )
    return both_ways(one_way)
