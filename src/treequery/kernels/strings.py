"""Pack, copy and read strings, eight bytes at a time.

String i is `data[starts[i] : starts[i + 1] - 1]`, followed by a zero byte. `data` has eight spare
bytes at its end, so that a word can be read at any string's last byte.
"""

from typing import NamedTuple

import numpy as np

from treequery.kernels.gather import ahead
from treequery.kernels.types import Rows
from treequery.runtime.intrinsics import (
    address_of,
    bytes_at,
    choose,
    int32s_at,
    on_stack,
    peek,
    prefetch,
    prefetch_object,
    put_word,
    smaller,
    unsigned,
    word,
)
from treequery.runtime.jit import brief_kernel, inline, kernel
from treequery.runtime.objects import list_item, list_size, start_count_step, utf8
from treequery.runtime.types import Array, Bools, Bytes, Int64s, Object

PADDING = 8
VIEW = 16  # bytes in one of Arrow's string views: a size, and then the text or where it is
_IN_VIEW = 12  # the most bytes of text that a view holds itself
_PAGE = 4096
_SLACK = 16  # bytes that are copied whatever the size of a string

# How a string spells an integer.
NOT_AN_INTEGER, AS_PRINTED, AS_FLOAT = range(3)

_ZERO, _MINUS, _POINT, _COMMA = b"0-.,"
_INT64_MAX = 2**63 - 1

_AHEAD = 64  # objects between asking for one and reading it; a power of 2
_new_objects = on_stack(np.int64, _AHEAD)


class ArrowChunk(NamedTuple):
    """Some rows of an Arrow array of strings."""

    buffers: int  # the address of its list of buffers: validity, offsets or views, and text
    width: int  # of an offset, or VIEW
    first: int
    rows: int
    has_nulls: bool


@inline
def head(data: Array, start: int, size: int) -> int:
    """Up to eight bytes, as one number."""
    first: int = word(data, start) & choose(size < 8, (1 << (8 * (size & 7))) - 1, -1)
    return first


@inline
def _is_null(validity: int, row: int) -> bool:
    return validity != 0 and not bytes_at(validity + (row >> 3), 1)[0] >> (row & 7) & 1


@inline
def _arrow_string(chunk: ArrowChunk, width: int, at: int) -> tuple[int, int]:
    """The address and the size of the string whose view or offset is at this address."""
    if width == VIEW:
        view = int32s_at(at, 4)
        size, buffer, offset = view[0], view[2], view[3]
        if size <= _IN_VIEW:
            return at + 4, size
        return peek(chunk.buffers + 8 * (2 + buffer)) + offset, size
    if width == 8:
        return peek(chunk.buffers + 16) + peek(at), peek(at + 8) - peek(at)
    offsets = int32s_at(at, 2)
    return peek(chunk.buffers + 16) + offsets[0], offsets[1] - offsets[0]


@inline
def _append(data: Array, start: int, source: int, size: int) -> int:
    """Copy a string from an address, and return the next start. It needs _SLACK more bytes."""
    if size > 0 and (source + size - 1) & (_PAGE - 1) < _PAGE - _SLACK:  # what follows is readable
        put_word(data, start, peek(source))
        put_word(data, start + 8, peek(source + 8))
        at = _SLACK
        while at < size:
            put_word(data, start + at, peek(source + at))
            at += 8
    else:
        for at in range(size):
            data[start + at] = bytes_at(source, size)[at]
    data[np.uint64(start + size)] = 0
    return start + size + 1


@inline
def _pack_rows(chunk: ArrowChunk, width: int, validity: int, data: Array, starts: Array) -> int:
    at, start = peek(chunk.buffers + 8) + width * chunk.first, starts[0]
    for i in range(chunk.rows):
        source = size = 0
        if not _is_null(validity, chunk.first + i):
            source, size = _arrow_string(chunk, width, at + width * i)
        if start + size + _SLACK > len(data):
            return i
        starts[i + 1] = start = _append(data, start, source, size)
    return chunk.rows


@kernel
def pack_arrow(chunk: ArrowChunk, data: Bytes, starts: Int64s) -> int:
    """As `pack`. A null becomes the empty string."""
    if chunk.has_nulls:
        return _pack_rows(chunk, chunk.width, peek(chunk.buffers), data, starts)
    if chunk.width == VIEW:  # with constants, each layout gets a tight loop of its own
        return _pack_rows(chunk, VIEW, 0, data, starts)
    if chunk.width == 8:
        return _pack_rows(chunk, 8, 0, data, starts)
    return _pack_rows(chunk, 4, 0, data, starts)


@inline
def _item(items: Object, is_list: bool, row: int) -> Object:
    if is_list:
        return int(list_item(items, row))
    start, _, step = start_count_step(items)
    return int(peek(start + row * step))


@brief_kernel
def pack(
    items: Object, is_list: bool, first: int, data: Bytes, starts: Int64s, is_text: Bools
) -> int:
    """Copy the strs of a list or a flat object array, from row `first` on, until `data` is full.

    Returns how many it took. Any other object becomes the empty string.
    """
    last = first + len(is_text) - 1
    if last >= (list_size(items) if is_list else start_count_step(items)[1]):
        raise IndexError  # another thread has shortened it
    soon, start = _new_objects(), starts[0]
    for i in range(-_AHEAD, len(is_text)):
        item = soon[i & (_AHEAD - 1)]
        soon[i & (_AHEAD - 1)] = later = _item(items, is_list, smaller(first + i + _AHEAD, last))
        prefetch_object(later)
        if i >= 0:
            source, size = utf8(item)
            is_text[unsigned(i)], size = size >= 0, max(size, 0)
            if start + size + _SLACK > len(data):
                return i
            starts[unsigned(i + 1)] = start = _append(data, start, address_of(source), size)
    return len(is_text)


@kernel
def copy_strings(data: Bytes, starts: Int64s, rows: Rows, out: Bytes, out_starts: Int64s) -> None:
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
