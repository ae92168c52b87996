"""What can be folded along a route: each operation is a few small functions over tuples.

A *summary* describes a stretch of a route. `lift` makes one of a value and its position, `join`
puts two stretches end to end, `flip` turns one around, and `finish` reads the answer from it.
Values come as `coding.py` makes them. Each operation in `BUILT_IN` is compiled into the wheel.
"""

import functools
import math
from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from treequery.runtime.intrinsics import CFunction, address_of, choose, larger, on_stack, smaller
from treequery.runtime.jit import inline

Summary: TypeAlias = tuple[Any, ...]

POSITION = "int32"  # as a field; 0 in the summary of no values
SKIPPED = math.inf  # a float that means and rises pass over

_frexp = CFunction("frexp", "float64", "float64", "int64")
_ldexp = CFunction("ldexp", "float64", "float64", "int32")
_new_exponent = on_stack(np.int32, 2)


@inline
def _same(summary: Summary) -> Summary:
    return summary


class Operation(NamedTuple):
    name: str | None  # None keeps its compiled code off the disk
    value: Any  # the dtype that it folds
    fields: tuple[str, ...]  # the dtypes that a summary is stored in
    answers: tuple[str, ...]  # the dtypes of the numbers that `finish` returns
    identity: Summary
    lift: Callable[[Any, int], Summary]
    join: Callable[[Summary, Summary], Summary]
    flip: Callable[[Summary], Summary] = _same
    finish: Callable[[Summary], Summary] = _same
    places: int = 0  # how many positions `finish` returns after the numbers
    rolls_up: bool = True  # whether it makes sense for a subtree, which has no direction

    @property
    def summary(self) -> np.dtype[Any]:
        return record_of(self.fields)


@functools.cache
def record_of(fields: tuple[str, ...]) -> np.dtype[Any]:
    return np.dtype([(f"f{i}", field) for i, field in enumerate(fields)])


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
    return one_way._replace(
        fields=one_way.fields * 2,
        identity=one_way.identity * 2,
        lift=inline(lambda value, position: lift(value, position) + lift(value, position)),
        join=inline(lambda a, b: join(a[:width], b[:width]) + join(b[width:], a[width:])),
        flip=inline(lambda summary: summary[width:] + summary[:width]),
        finish=inline(lambda summary: finish(summary[:width])),
    )


def _sum(number: str) -> Operation:
    join = inline(lambda a, b: (a[0] + b[0],))
    return Operation(f"sum_{number}", number, (number,), (number,), (_zero(number),), _alone, join)


def _mean() -> Operation:
    """The mean of no values is NaN."""

    def lift(value: float, position: int) -> Summary:
        return (0.0, 0.0) if value == SKIPPED else (value, 1.0)

    def join(a: Summary, b: Summary) -> Summary:
        (a_sum, a_count), (b_sum, b_count) = a, b
        return a_sum + b_sum, a_count + b_count

    def finish(summary: Summary) -> Summary:
        values, count = summary
        return (values / count,)

    functions = inline(lift), inline(join), _same, inline(finish)
    return Operation(
        "mean", "float64", ("float64", "float64"), ("float64",), (0.0, 0.0), *functions
    )


def _product() -> Operation:
    """The power of two is kept apart, so that no part of a route can overflow or vanish."""

    def lift(value: float, position: int) -> Summary:
        exponent = _new_exponent()
        return _frexp(value, address_of(exponent)), np.int64(exponent[0])

    def join(a: Summary, b: Summary) -> Summary:
        (a_fraction, a_exponent), (b_fraction, b_exponent) = a, b
        fraction = a_fraction * b_fraction
        is_small = abs(fraction) < 0.5
        return choose(is_small, 2 * fraction, fraction), a_exponent + b_exponent - is_small

    def finish(summary: Summary) -> Summary:
        fraction, exponent = summary
        return (_ldexp(fraction, np.int32(larger(-5000, smaller(exponent, 5000)))),)

    functions = inline(lift), inline(join), _same, inline(finish)
    fields, answers = ("float64", "int64"), ("float64",)
    return Operation("product", "float64", fields, answers, (1.0, 0), *functions, rolls_up=False)


def _maximum() -> Operation:
    join, least = inline(lambda a, b: (larger(a[0], b[0]),)), _bounds("int64")[0]
    return Operation("max", "int64", ("int64",), ("int64",), (least,), _alone, join)


def _located_maximum() -> Operation:
    """The largest value, with its first position."""

    def join(a: Summary, b: Summary) -> Summary:
        (first, first_at), (second, second_at) = a, b
        stays = (first >= second) & (first_at != 0)
        return larger(first, second), choose(stays, first_at, second_at)

    fields, identity = ("int64", POSITION), (_bounds("int64")[0], 0)
    lift = inline(lambda value, position: (value, position))
    one_way = Operation("located_max", "int64", fields, ("int64",), identity, lift, inline(join))
    return both_ways(one_way._replace(places=1))


def _rise(number: str) -> Operation:
    """The largest `later - earlier`. Integers must not be negative, so nothing overflows."""
    zero, (floor, ceiling), can_skip = _zero(number), _bounds(number), number == "float64"
    identity = (ceiling, floor if number == "float64" else zero, zero, zero)

    def lift(value: Any, position: int) -> Summary:
        nothing = value - value  # NaN stays NaN
        return identity if can_skip and value == SKIPPED else (value, value, nothing, nothing)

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

    functions = inline(lift), inline(join), inline(flip), inline(finish)
    return Operation(
        f"rise_{number}", number, (number,) * 4, (_wide(number),), identity, *functions
    )._replace(rolls_up=False)


def _located_rise(number: str) -> Operation:
    """The largest rise with its two ends: the earliest end, then the earliest start."""
    identity, can_skip = (*_rise(number).identity[:3], 0, 0, 0, 0), number == "float64"

    def lift(value: Any, at: int) -> Summary:
        if can_skip and value == SKIPPED:
            return identity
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
        value=number,
        fields=(number,) * 3 + (POSITION,) * 4,
        answers=(_wide(number),),
        identity=identity,
        lift=inline(lift),
        join=inline(join),
        finish=inline(finish),
        places=2,
        rolls_up=False,
    )
    return both_ways(one_way)


BUILT_IN = {
    operation.name: operation
    for operation in (
        *map(_sum, ("int64", "float64")),
        *(_mean(), _product(), _maximum(), _located_maximum()),
        *map(_rise, ("uint32", "int64", "float64")),
        *map(_located_rise, ("uint32", "int64", "float64")),
    )
}
