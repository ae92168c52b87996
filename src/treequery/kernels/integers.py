"""Read and write decimal integers in bulk, eight digits at a time."""

import numpy as np

from treequery.runtime.intrinsics import highest_bit, lowest_bit, word
from treequery.runtime.jit import inline, kernel
from treequery.runtime.types import Array, Bytes, Int64s

WIDEST = 21  # bytes for one int64: a sign, 19 digits and a line end

_SPACE, _TAB, _RETURN, _NEWLINE, _ZERO, _MINUS, _PLUS = b" \t\r\n0-+"
_EACH_BYTE = 0x0101010101010101
_INT64_MAX = 2**63 - 1
_POWERS = np.array([10**k for k in range(20)], np.uint64)


@inline
def is_space(byte: int) -> bool:
    return (byte == _SPACE) | ((byte >= _TAB) & (byte <= _RETURN))


@kernel
def _next_space(data: Bytes, at: int) -> int:
    while at < len(data) and not is_space(data[at]):
        at += 1
    return at


def cuts_between_tokens(data: Array, step: int) -> list[int]:
    """Both ends of the data, and a space about every `step` bytes between them."""
    cuts = [0]
    while cuts[-1] < len(data):
        cuts.append(_next_space(data, min(cuts[-1] + step, len(data))))
    return cuts


@kernel
def count_tokens(data: Bytes) -> int:
    count = np.int32(len(data) > 0 and not is_space(data[0]))
    before, after = data[:-1], data[1:]
    for i in range(len(after)):
        count = np.int32(count + (is_space(before[i]) & ~is_space(after[i])))
    return int(count)


@inline
def _short_number(bytes_: int) -> tuple[int, int]:
    """The value and the count of the digits that a word starts with."""
    digits = bytes_ ^ (_ZERO * _EACH_BYTE)
    others = (digits | ((digits & (0x7F * _EACH_BYTE)) + 0x76 * _EACH_BYTE)) & ~(0x7F * _EACH_BYTE)
    count = lowest_bit(others) >> 3
    digits <<= (64 - 8 * count) & 63
    digits = (digits * 10 + (digits >> 8)) & 0x00FF00FF00FF00FF
    digits = (digits * 100 + (digits >> 16)) & 0x0000FFFF0000FFFF
    return (digits * 10_000 + (digits >> 32)) & 0xFFFFFFFF, count


@kernel
def parse_tokens(data: Bytes, out: Int64s) -> tuple[int, int]:
    """Fill `out`. Returns how many were read, and the byte that starts the next or a bad token."""
    at, size = 0, len(data)
    for i in range(len(out)):
        while at < size and is_space(data[np.uint64(at)]):
            at += 1
        if at + 8 < size:
            value, count = _short_number(word(data, at))
            if count and is_space(data[np.uint64(at + count)]):
                out[i], at = value, at + count + 1
                continue
        start, negative = at, at < size and data[at] == _MINUS
        at += negative or (at < size and data[at] == _PLUS)
        first, magnitude = at, np.uint64(0)
        while at < size and _ZERO <= data[at] <= _ZERO + 9 and magnitude <= _INT64_MAX // 10:
            magnitude = magnitude * np.uint64(10) + np.uint64(data[at] - _ZERO)
            at += 1
        too_big = magnitude > np.uint64(_INT64_MAX) + np.uint64(negative)
        if at == first or too_big or (at < size and not is_space(data[at])):
            return i, start
        out[i] = -np.int64(magnitude) if negative else np.int64(magnitude)
    while at < size and is_space(data[at]):
        at += 1
    return len(out), at


@inline
def write_digits(magnitude: np.uint64, out: Array, at: int) -> int:
    """Write a number at `at`, and return the byte after it."""
    digits = ((highest_bit(np.int64(magnitude) | 1) + 1) * 1233) >> 12  # 1233/4096 is log10(2)
    digits += (magnitude | np.uint64(1)) >= _POWERS[digits]
    for place in range(at + digits - 1, at - 1, -1):
        out[np.uint64(place)] = np.uint64(_ZERO) + magnitude % np.uint64(10)
        magnitude //= np.uint64(10)
    return int(at + digits)


@kernel
def print_lines(numbers: Int64s, out: Bytes) -> int:
    """Write one number a line, and return the count of bytes."""
    at = 0
    for number in numbers:
        out[at] = _MINUS
        at = write_digits(np.uint64(abs(number)), out, at + (number < 0)) + 1
        out[at - 1] = _NEWLINE
    return at
