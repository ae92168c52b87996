"""Hash, compare and read packed strings, eight bytes at a time.

String i is `data[starts[i] : starts[i + 1] - 1]`, followed by a zero byte. `data` has eight spare
bytes at its end, so that a word can be read at any string's last byte.
"""

from typing import NamedTuple

import numpy as np

from treequery.kernels.gather import ahead
from treequery.kernels.lookup import Hashed, find_hashed
from treequery.kernels.small_batches import MOST
from treequery.kernels.types import Vertices
from treequery.runtime.intrinsics import (
    address_of,
    array_at,
    choose,
    on_stack,
    prefetch,
    prefetch_object,
    put_word,
    unsigned,
    word,
)
from treequery.runtime.jit import brief_kernel, inline, kernel
from treequery.runtime.objects import utf8
from treequery.runtime.types import Array, Bools, Bytes, Int32s, Int64s

PADDING = 8
_SHORT = 15  # bytes

# How a string spells an integer.
NOT_AN_INTEGER, AS_PRINTED, AS_FLOAT = range(3)

_ZERO, _MINUS, _POINT, _COMMA = b"0-.,"
_INT64_MAX = 2**63 - 1

_new_hashes, _int64s_at = on_stack(np.int64, 2 * MOST), array_at(np.int64)


class Known(NamedTuple):
    """Strings, with a table from their hashes to their vertices."""

    data: Bytes
    starts: Int64s
    tails: Int64s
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
def hash_strings(data: Bytes, starts: Int64s, multiplier: int, out: Int64s, tails: Int64s) -> None:
    """`tails` may be empty."""
    for i in range(len(out)):
        out[i] = _hash(data, starts[i], starts[i + 1] - 1 - starts[i], multiplier)
    for i in range(len(tails)):
        tails[i] = _tail(data, starts[i], starts[i + 1] - 1 - starts[i])


@kernel
def drop_mismatches(data: Bytes, starts: Int64s, known: Known, vertices: Vertices) -> None:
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


@brief_kernel
def find_objects(index: tuple[Known, Int32s], strs: Int64s, out: Int32s) -> None:
    """The numbers of the strs of a small batch, or 0. The index has the numbers by vertex."""
    known, numbers = index
    hashes = _int64s_at(address_of(_new_hashes()), len(strs))
    for i in range(len(strs)):
        data, size = utf8(strs[i])
        hashes[i] = _hash(data, 0, size, known.multiplier)
    find_hashed(known.table, hashes, out)
    for vertex in out:
        prefetch(known.tails, vertex - 1)
        prefetch(numbers, vertex)
    for i in range(len(strs)):
        data, size = utf8(strs[i])
        is_node = size > 0 and out[i] and _is_known(data, 0, size, known, out[i])
        out[i] = numbers[unsigned(out[i])] if is_node else 0


@brief_kernel
def pack(addresses: Int64s, data: Bytes, starts: Int64s, is_text: Bools) -> int:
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


@kernel
def sort_keys(data: Bytes, starts: Int64s, rows: Int64s, offset: int, out: Int64s) -> None:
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
def copy_strings(data: Bytes, starts: Int64s, rows: Int64s, out: Bytes, out_starts: Int64s) -> None:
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
def read_integers(data: Bytes, starts: Int64s, out: Int64s, spelling: Bytes) -> None:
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
