"""Hash, compare and read packed strings, eight bytes at a time.

String i is `data[starts[i] : starts[i + 1] - 1]`, followed by a zero byte. `data` has eight spare
bytes at its end, so that a word can be read at any string's last byte.
"""

from typing import NamedTuple

import numpy as np

from treequery.kernels.gather import ahead
from treequery.kernels.lookup import Hashed, find_two_hashed
from treequery.runtime.intrinsics import choose, prefetch, put_word, unsigned, word
from treequery.runtime.jit import inline, kernel
from treequery.runtime.objects import prefetch_object, utf8
from treequery.runtime.types import Array

PADDING = 8
_SHORT = 15  # bytes

# How a string spells an integer.
NOT_AN_INTEGER, AS_PRINTED, AS_FLOAT = range(3)

_ZERO, _MINUS, _POINT, _COMMA = b"0-.,"
_INT64_MAX = 2**63 - 1


class Known(NamedTuple):
    """Strings, with a table from their hashes to their vertices."""

    data: Array
    starts: Array
    tails: Array
    multiplier: int
    table: Hashed


@inline
def _head(data: Array, start: int, size: int) -> int:
    """Up to eight bytes, as one number."""
    head: int = word(data, start) & choose(size < 8, (1 << (8 * (size & 7))) - 1, -1)
    return head


@inline
def _stir(state: int, multiplier: int) -> int:
    state *= multiplier
    return state ^ ((state >> 32) & 0xFFFFFFFF)


@inline
def _hash(data: Array, start: int, size: int, multiplier: int) -> int:
    state = 0
    for at in range(0, size, 8):
        state = _stir(_stir(state, multiplier), multiplier) ^ _head(data, start + at, size - at)
    return state


@inline
def _tail(data: Array, start: int, size: int) -> int:
    """The size and the second word of a short string. Each step of `_hash` can be undone, so two
    short strings with one hash and one tail are equal."""
    second = _head(data, start + 8, size - 8) if 8 < size <= _SHORT else 0
    return second | size << 56 if size <= _SHORT else -1


@inline
def _is_known(data: Array, start: int, size: int, known: Known, vertex: int) -> bool:
    """Whether a string is the known one that has its hash."""
    if size <= _SHORT:
        return bool(_tail(data, start, size) == known.tails[unsigned(vertex - 1)])
    theirs = known.starts[unsigned(vertex - 1)]
    differs = size ^ (known.starts[unsigned(vertex)] - 1 - theirs)
    for at in range(0, 0 if differs else size, 8):
        differs |= _head(data, start + at, size - at) ^ _head(known.data, theirs + at, size - at)
    return not differs


@kernel
def hash_strings(data: Array, starts: Array, multiplier: int, out: Array, tails: Array) -> None:
    """`tails` may be empty."""
    for i in range(len(out)):
        out[i] = _hash(data, starts[i], starts[i + 1] - 1 - starts[i], multiplier)
    for i in range(len(tails)):
        tails[i] = _tail(data, starts[i], starts[i + 1] - 1 - starts[i])


@kernel
def drop_mismatches(data: Array, starts: Array, known: Known, vertices: Array) -> None:
    """Set `vertices[i]` to 0 unless string i is the known string in that vertex's row."""
    for i in range(len(vertices)):
        soon = ahead(vertices, i)
        if starts[soon + 1] - 1 - starts[soon] <= _SHORT:
            prefetch(known.tails, vertices[soon] - 1)
        else:
            prefetch(known.starts, vertices[ahead(vertices, soon)] - 1)
            prefetch(known.data, known.starts[unsigned(max(vertices[soon] - 1, 0))])
        size = starts[i + 1] - 1 - starts[i]
        if vertices[i] and not _is_known(data, starts[i], size, known, vertices[i]):
            vertices[i] = 0


@inline
def find_two_strings(index: tuple[Known, Array], u: int, v: int) -> tuple[int, int]:
    """The numbers of two Python strs, or 0. The index has the numbers by vertex."""
    (known, numbers), (u_data, u_size), (v_data, v_size) = index, utf8(u), utf8(v)
    u_hash = _hash(u_data, 0, u_size, known.multiplier)
    a, b = find_two_hashed(known.table, u_hash, _hash(v_data, 0, v_size, known.multiplier))
    if not (a and b):
        return 0, 0
    found = numbers[unsigned(a)], numbers[unsigned(b)]
    exact = _is_known(u_data, 0, u_size, known, a) & _is_known(v_data, 0, v_size, known, b)
    return (int(found[0]), int(found[1])) if exact else (0, 0)


def _pack(addresses: Array, data: Array, starts: Array, is_text: Array) -> int:
    """Copy Python strs into `data` until it is full, and return how many it took.

    Any other object becomes the empty string.
    """
    for i in range(len(addresses)):
        prefetch_object(addresses[ahead(addresses, i)])
        source, size = utf8(addresses[i])
        start, is_text[i], size = starts[i], size >= 0, max(size, 0)
        if start + size + 1 + PADDING > len(data):
            return i
        for at in range(0, size, 8):
            put_word(data, start + at, word(source, at))
        data[start + size], starts[i + 1] = 0, start + size + 1
    return len(addresses)


pack = kernel(_pack, brief=True)


@kernel
def sort_keys(data: Array, starts: Array, rows: Array, offset: int, out: Array) -> None:
    """Seven bytes from `offset` on of each listed string, as numbers in the same order."""
    for i in range(len(rows)):
        prefetch(starts, rows[ahead(rows, ahead(rows, i))])
        prefetch(data, starts[rows[ahead(rows, i)]] + offset)
        key, start, stop = 0, starts[rows[i]] + offset, starts[rows[i] + 1] - 1
        head = _head(data, start, stop - start) if start < stop else 0
        for byte in range(7):
            key = (key << 8) | ((head >> 8 * byte) & 0xFF)
        out[i] = key


@kernel
def copy_strings(data: Array, starts: Array, rows: Array, out: Array, out_starts: Array) -> None:
    for i in range(len(rows)):
        prefetch(starts, rows[ahead(rows, ahead(rows, i))])
        prefetch(data, starts[rows[ahead(rows, i)]])
        source, target = starts[rows[i]], out_starts[i]
        size = out_starts[i + 1] - target
        if target + size + 8 <= out_starts[-1]:  # later strings write over what is too much
            for at in range(0, size, 8):
                put_word(out, target + at, word(data, source + at))
        else:
            for at in range(size):
                out[target + at] = data[source + at]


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
