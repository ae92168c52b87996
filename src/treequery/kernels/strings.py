"""Hash, compare and read packed strings, eight bytes at a time.

String i is `data[starts[i] : starts[i + 1] - 1]`, followed by a zero byte. `data` has eight spare
bytes at its end, so that a word can be read at any string's last byte.
"""

import numpy as np

from treequery.kernels.gather import ahead
from treequery.runtime.arrays import Array
from treequery.runtime.intrinsics import choose, prefetch, word
from treequery.runtime.jit import inline, kernel

PADDING = 8

# How a string spells an integer.
NOT_AN_INTEGER, AS_PRINTED, AS_FLOAT = range(3)

_ZERO, _MINUS, _POINT, _COMMA = b"0-.,"
_INT64_MAX = 2**63 - 1


@inline
def _head(data: Array, start: int, size: int) -> int:
    """Up to eight bytes, as one number."""
    head: int = word(data, start) & choose(size < 8, (1 << (8 * (size & 7))) - 1, -1)
    return head


@inline
def _stir(state: int, multiplier: int) -> int:
    state *= multiplier
    return state ^ ((state >> 32) & 0xFFFFFFFF)


@kernel
def hash_strings(data: Array, starts: Array, multiplier: int, out: Array) -> None:
    for i in range(len(out)):
        state, stop = 0, starts[i + 1] - 1
        for at in range(starts[i], stop, 8):
            state = _stir(_stir(state, multiplier), multiplier) ^ _head(data, at, stop - at)
        out[i] = state


@kernel
def drop_mismatches(
    data: Array, starts: Array, known: Array, known_starts: Array, vertices: Array
) -> None:
    """Set `vertices[i]` to 0 unless string i is the known string in that vertex's row."""
    for i in range(len(vertices)):
        soon = ahead(vertices, i)
        prefetch(known_starts, vertices[ahead(vertices, soon)] - 1)
        prefetch(known, known_starts[max(vertices[soon] - 1, 0)])
        if vertices[i]:
            mine, theirs = starts[i], known_starts[vertices[i] - 1]
            size = starts[i + 1] - 1 - mine
            differs = size ^ (known_starts[vertices[i]] - 1 - theirs)
            for at in range(0, 0 if differs else size, 8):
                differs |= _head(data, mine + at, size - at) ^ _head(known, theirs + at, size - at)
            if differs:
                vertices[i] = 0


@kernel
def sort_keys(data: Array, starts: Array, rows: Array, offset: int, out: Array) -> None:
    """Seven bytes from `offset` on of each listed string, as numbers in the same order."""
    for i in range(len(rows)):
        key, start, stop = 0, starts[rows[i]] + offset, starts[rows[i] + 1] - 1
        for at in range(start, start + 7):
            key = (key << 8) | (data[at] if at < stop else 0)
        out[i] = key


@kernel
def copy_strings(data: Array, starts: Array, rows: Array, out: Array, out_starts: Array) -> None:
    for i in range(len(rows)):
        prefetch(data, starts[rows[ahead(rows, i)]])
        for at in range(out_starts[i + 1] - out_starts[i]):
            out[out_starts[i] + at] = data[starts[rows[i]] + at]


@kernel
def read_integers(data: Array, starts: Array, out: Array, spelling: Array) -> None:
    """Read `-12` as printed and `-12.0` as a float. `007`, `+1` and `-0` are not integers."""
    for i in range(len(out)):
        negative = data[starts[i]] == _MINUS
        first = at = starts[i] + negative
        size = np.uint64(0)
        while _ZERO <= data[at] <= _ZERO + 9:
            size = size * np.uint64(10) + np.uint64(data[at] - _ZERO)
            at += 1
        fits = 0 < at - first < 20 and size <= np.uint64(_INT64_MAX) + np.uint64(negative)
        printed = fits and (data[first] != _ZERO or at - starts[i] == 1)
        out[i] = -np.int64(size) if negative else np.int64(size)
        stop = at + 1
        while data[at] == _POINT and data[stop] == _ZERO:
            stop += 1
        if data[at] == _COMMA and data[stop] == _ZERO:  # more zeros might be thousands
            stop += 1
        if printed and data[at] == 0:
            spelling[i] = AS_PRINTED
        elif printed and stop > at + 1 and data[stop] == 0:
            spelling[i] = AS_FLOAT
        else:
            spelling[i] = NOT_AN_INTEGER
