"""Read a decimal number as a float64.

Its first 18 digits are multiplied by a power of ten in twice the precision of a float. That gives
the nearest float for any number that a program printed, and at worst its neighbour for others.
"""

import math
from fractions import Fraction
from typing import Annotated, TypeAlias

import numpy as np

from treequery.runtime.intrinsics import fused_multiply_add, larger, smaller, unsigned
from treequery.runtime.jit import inline
from treequery.runtime.types import Array

POWER = np.dtype([("high", "f8"), ("low", "f8"), ("scale", "f8")])  # (high + low) * scale
Powers: TypeAlias = Annotated[Array, POWER]

_WIDEST_EXPONENT = 350  # past it, every number is 0 or infinite
_FULL = 10**17
_ZERO, _POINT, _MINUS, _PLUS, _E = b"0.-+e"
_LOWER_CASE = 0x20


def powers_of_ten() -> Array:
    powers = []
    for exponent in range(-_WIDEST_EXPONENT, _WIDEST_EXPONENT + 1):
        scale = Fraction(2) ** (400 * int(exponent / 200))  # keeps `low` from underflowing
        power = Fraction(10) ** exponent / scale
        powers.append((float(power), float(power - Fraction(float(power))), float(scale)))
    return np.array(powers, POWER)


@inline
def _digit(data: Array, at: int) -> int:
    """From 0 to 9, or more if the byte is no digit."""
    digit: int = (data[np.uint64(at)] - _ZERO) & 0xFF
    return digit


@inline
def _append_digits(data: Array, at: int, number: int) -> tuple[int, int, int]:
    """Returns the longer number, how many digits it had no room for, and the byte after them."""
    dropped = 0
    while _digit(data, at) < 10:
        dropped += number >= _FULL
        number = number if number >= _FULL else number * 10 + _digit(data, at)
        at += 1
    return number, dropped, at


@inline
def _sign(data: Array, at: int) -> tuple[int, int]:
    byte = data[np.uint64(at)]
    return (-1 if byte == _MINUS else 1), at + ((byte == _MINUS) | (byte == _PLUS))


@inline
def read_float(data: Array, start: int, powers: Array) -> tuple[float, int]:
    """The number at `start` and the byte after it, or NaN and `start`. `data` ends in a zero."""
    sign, first = _sign(data, start)
    digits, exponent, at = _append_digits(data, first, 0)
    if data[np.uint64(at)] == _POINT:
        digits, dropped, after = _append_digits(data, at + 1, digits)
        exponent -= after - (at + 1) - dropped
        first, at = first + 1, after
    if at == first:
        return math.nan, start
    if data[np.uint64(at)] | _LOWER_CASE == _E:
        direction, first = _sign(data, at + 1)
        written, _, after = _append_digits(data, first, 0)
        exponent, at = exponent + direction * written, after if after > first else at
    power = powers[unsigned(smaller(larger(exponent + _WIDEST_EXPONENT, 0), len(powers) - 1))]
    high = float(digits)
    product = high * power["high"]
    rest = float(digits - np.int64(high)) * power["high"] + high * power["low"]
    rest += fused_multiply_add(high, power["high"], -product)
    return sign * (product + rest) * power["scale"], at
