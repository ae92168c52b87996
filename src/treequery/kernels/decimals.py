"""Read and write decimal numbers as float64, each in O(1).

Both multiply by a power of ten in twice the precision of a float. That decides the nearest float
for all but a few numbers, and those are reported as `IN_DOUBT`, for Python to read. A float is
written with the first of 15, 16 and 17 digits that reads back as it, less any zeros at the end.
"""

import functools
import math
from typing import Annotated, TypeAlias

import numpy as np

from treequery.kernels.integers import write_digits
from treequery.runtime.intrinsics import (
    fused_multiply_add,
    highest_bit,
    larger,
    put_word,
    smaller,
    unsigned,
    word,
)
from treequery.runtime.jit import inline, kernel
from treequery.runtime.types import Array, Bytes, Float64s, Int64s

POWER = np.dtype([("high", "f8"), ("low", "f8"), ("scale", "f8")])  # (high + low) * scale
Powers: TypeAlias = Annotated[Array, POWER]

IN_DOUBT = math.inf  # with either sign; also what a number that is too large reads as
ROOM_FOR_FLOAT = 34  # bytes that `write_float` may write over

_WIDEST_EXPONENT = 350  # past it, every number is 0 or infinite
_FULL = 10**17  # a number this large takes no more digits
_EXACT = 2**53
_LEAST_NORMAL = 2.0**-1022
_ERROR = 2.0**-96  # of a product in double precision, relative, with room to spare
_LEAST_PLAIN, _MOST_PLAIN = -4, 15  # magnitudes that are written with no exponent, as in Python
_ZERO, _POINT, _MINUS, _PLUS, _E = b"0.-+e"
_ZEROS = int.from_bytes(b"00000000")
_LOWER_CASE = 0x20


@functools.cache
def powers_of_ten() -> Powers:
    powers = []
    for exponent in range(-_WIDEST_EXPONENT, _WIDEST_EXPONENT + 1):
        shift = 400 * int(exponent / 200)  # keeps `high` finite, and `low` from underflowing
        above = 10 ** max(exponent, 0) << max(-shift, 0)
        below = 10 ** max(-exponent, 0) << max(shift, 0)
        high = above / below
        high_above, high_below = high.as_integer_ratio()
        low = (above * high_below - high_above * below) / (below * high_below)
        powers.append((high, low, 2.0**shift))
    return np.array(powers, POWER)


@inline
def _power(powers: Powers, exponent: int) -> tuple[float, float, float]:
    power = powers[unsigned(smaller(larger(exponent + _WIDEST_EXPONENT, 0), len(powers) - 1))]
    return power["high"], power["low"], power["scale"]


@inline
def _times(number: float, high: float, low: float) -> tuple[float, float]:
    """The product with `high + low`, as a float and what is left of it."""
    product = number * high
    return product, fused_multiply_add(number, high, -product) + number * low


@inline
def _nearest_float(digits: int, exponent: int, powers: Powers) -> float:
    """To `digits * 10**exponent`, where full `digits` may have had more digits cut off."""
    high, low, scale = _power(powers, exponent)
    product, rest = _times(float(digits), high, low)
    rest += float(digits - np.int64(float(digits))) * high
    error = 0.0 if (low == 0) & (digits < _EXACT) else product * _ERROR
    cut_off = high if digits >= _FULL else 0.0
    least, most = product + (rest - error), product + (rest + error + cut_off)
    is_sure = (least == most) & ((least * scale > _LEAST_NORMAL) | (digits == 0))
    return least * scale if is_sure else IN_DOUBT


@inline
def _digit(data: Bytes, at: int) -> int:
    """From 0 to 9, or more if the byte is no digit."""
    digit: int = (data[np.uint64(at)] - _ZERO) & 0xFF
    return digit


@inline
def _append_digits(data: Bytes, at: int, number: int) -> tuple[int, int, int]:
    """Returns the longer number, how many digits it had no room for, and the byte after them."""
    dropped = 0
    while _digit(data, at) < 10:
        dropped += number >= _FULL
        number = number if number >= _FULL else number * 10 + _digit(data, at)
        at += 1
    return number, dropped, at


@inline
def _sign(data: Bytes, at: int) -> tuple[int, int]:
    byte = data[np.uint64(at)]
    return (-1 if byte == _MINUS else 1), at + ((byte == _MINUS) | (byte == _PLUS))


@inline
def read_float(data: Bytes, start: int, powers: Powers) -> tuple[float, int]:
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
        if after > first:
            exponent, at = exponent + direction * written, after
    return sign * _nearest_float(digits, exponent, powers), at


@kernel
def _read_floats(data: Bytes, starts: Int64s, powers: Powers, out: Float64s, ends: Int64s) -> None:
    for i in range(len(starts)):
        out[i], ends[i] = read_float(data, starts[i], powers)


def floats_at(data: Bytes, starts: Int64s) -> tuple[Float64s, Int64s]:
    """`read_float` at each start, with none left in doubt."""
    numbers, ends = np.empty(len(starts)), np.empty(len(starts), np.int64)
    _read_floats(data, starts, powers_of_ten(), numbers, ends)
    for i in np.flatnonzero(np.isinf(numbers)).tolist():
        numbers[i] = float(data[starts[i] : ends[i]].tobytes())
    return numbers, ends


@inline
def _magnitude(number: float, powers: Powers) -> int:
    """The exponent of the first digit of a positive number."""
    # Start from its binary exponent, if that is near 0. 1233/4096 is log10(2).
    exponent: int = (highest_bit(np.int64(min(number, 2.0**20) * 2.0**40)) - 40) * 1233 >> 12
    while number >= _power(powers, exponent + 1)[0] * _power(powers, exponent + 1)[2]:
        exponent += 1
    while number < _power(powers, exponent)[0] * _power(powers, exponent)[2]:
        exponent -= 1
    return exponent


@inline
def _fewest_digits(number: float, exponent: int, powers: Powers) -> int:
    """17 digits, ending in two zeros or one if they can, that times `10**exponent` read back."""
    high, low, _ = _power(powers, -exponent - 2)
    fifteen = int(number * high + 0.5)
    if low == 0 and fifteen / high == number:  # the usual case, where both sides are exact
        return 100 * fifteen
    high, low, scale = _power(powers, -exponent)
    product, rest = _times(number * scale, high, low)
    halves = 2 * np.int64(product) + np.int64(2 * rest + 1024) - 1024  # of the 17th digit, floored
    fifteen, sixteen = int(halves + 100) // 200, (halves + 10) // 20
    if _nearest_float(fifteen, exponent + 2, powers) == number:
        return 100 * fifteen
    for digits in range(sixteen, sixteen + 2):  # a power of two has more room above than below
        if _nearest_float(digits, exponent + 1, powers) == number:
            return 10 * digits
    return int((halves + 1) // 2)


@inline
def _eight_digits(number: int) -> int:
    """A byte for each digit, the first lowest. Each step halves every group of digits at once."""
    fours = number // 10_000 | (number % 10_000) << 32
    hundreds = (fours * 10_486 >> 20) & 0x0000007F0000007F  # 10,486 / 2**20 is 1/100
    twos = hundreds | (fours - 100 * hundreds) << 16
    tens = (twos * 103 >> 10) & 0x000F000F000F000F  # 103 / 2**10 is 1/10
    return tens | (twos - 10 * tens) << 8


@inline
def _write_seventeen(digits: int, out: Bytes, at: int) -> int:
    """Write 17 digits, and return their count without the zeros at the end."""
    middle, last = _eight_digits(digits // 10**8 % 10**8), _eight_digits(digits % 10**8)
    out[at] = _ZERO + digits // 10**16
    put_word(out, at + 1, middle | _ZEROS)
    put_word(out, at + 9, last | _ZEROS)
    count: int = 10 + (highest_bit(last) >> 3) if last else 2 + (highest_bit(middle) >> 3)
    return count


@inline
def _write_with_point(digits: int, point: int, out: Bytes, at: int) -> int:
    """Write 17 digits with `point` of them before the point. Returns the byte after the number."""
    if point <= 0:
        put_word(out, at, _ZEROS)
        out[at + 1] = _POINT
        return at + 2 - point + _write_seventeen(digits, out, at + 2 - point)
    count = _write_seventeen(digits, out, at)
    if count <= point:
        return at + point
    put_word(out, at + point + 9, word(out, at + point + 8))
    put_word(out, at + point + 1, word(out, at + point))
    out[at + point] = _POINT
    return at + count + 1


@inline
def write_float(number: float, powers: Powers, out: Bytes, at: int) -> int:
    """Write a finite number at `at`, and return the byte after it."""
    out[at] = _MINUS
    at += number < 0
    if number == 0:
        out[at] = _ZERO
        return at + 1
    magnitude = _magnitude(abs(number), powers)
    digits = _fewest_digits(abs(number), magnitude - 16, powers)
    if digits == 10**17:
        digits, magnitude = 10**16, magnitude + 1
    is_plain = _LEAST_PLAIN <= magnitude <= _MOST_PLAIN
    end = _write_with_point(digits, magnitude + 1 if is_plain else 1, out, at)
    if is_plain:
        return end
    out[end], out[end + 1] = _E, _MINUS
    return write_digits(np.uint64(abs(magnitude)), out, end + 1 + (magnitude < 0))
