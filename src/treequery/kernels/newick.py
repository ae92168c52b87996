"""Parse Newick in one O(n) pass. Nodes are met in preorder, so each gets its position at once.

The text ends in a zero byte. IdColumn stay in it until they are asked for.
"""

import math
from typing import NamedTuple

import numpy as np

from treequery.kernels.decimals import Powers, read_float
from treequery.kernels.integers import is_space, write_digits
from treequery.kernels.types import Positions
from treequery.runtime.intrinsics import unsigned
from treequery.runtime.jit import inline, kernel
from treequery.runtime.types import Array, Bytes, Float64s, Int32s, Int64s

# How a parse ends.
DONE, NO_TREE, UNEXPECTED, UNCLOSED, NO_END, BAD_LENGTH, LONG_LABEL = range(7)

# What has been read of a node.
_NOTHING, _CHILDREN, _LABEL, _LENGTH = range(4)

_OPEN, _CLOSE, _COMMA, _COLON, _END, _NOTE, _NOTE_END = b"(),:;[]"
_QUOTE, _DOUBLE_QUOTE, _SPACE, _HASH, _N, _A = b"'\" #na"
_LOWER_CASE = 0x20
_IN_LABEL = np.array([byte >= _SPACE and byte not in b"(),:;[]" for byte in range(256)])


class Parsed(NamedTuple):
    """By position."""

    parent: Positions
    depth: Int32s
    label: Int64s  # where it starts in the text, or -1
    length: Float64s  # NaN where there is none


@kernel
def most_nodes(data: Bytes) -> int:
    count = 1
    for i in range(len(data)):
        count += (data[i] == _OPEN) | (data[i] == _COMMA)
    return count


@inline
def _skip(data: Array, at: int) -> int:
    """Pass over spaces and comments, which may nest. Stops at a comment that is never closed."""
    while True:
        byte = data[np.uint64(at)]
        if byte == _NOTE:
            end, level = at + 1, 1
            while level and data[end]:
                level += int(data[end] == _NOTE) - int(data[end] == _NOTE_END)
                end += 1
            if level:
                return at
            at = end
        elif is_space(byte):
            at += 1
        else:
            return at


@inline
def _is_quote(byte: int) -> bool:
    return (byte == _QUOTE) | (byte == _DOUBLE_QUOTE)


@inline
def _label_end(data: Array, start: int) -> int:
    """The byte after a label; `start` if there is none, or its quote is never closed."""
    quote, at = data[np.uint64(start)], start
    if _is_quote(quote):
        at += 1
        while data[at] and (data[at] != quote or data[at + 1] == quote):
            at += 2 if data[at] == quote else 1
        return at + 1 if data[at] else start
    while _IN_LABEL[data[np.uint64(at)]]:
        at += 1
    while at > start and data[np.uint64(at - 1)] == _SPACE:
        at -= 1
    return at


@inline
def _read_length(data: Array, start: int, powers: Array) -> tuple[float, int]:
    """A number; or NaN for nothing, `NA` and `NaN`."""
    length, at = read_float(data, start, powers)
    if at == start and data[at] | _LOWER_CASE == _N and data[at + 1] | _LOWER_CASE == _A:
        at += 3 if data[at + 2] | _LOWER_CASE == _N else 2
    return length, at


@kernel
def parse(data: Bytes, at: int, powers: Powers, longest: int, out: Parsed) -> tuple[int, int, int]:
    """Read the tree that starts at `at`. Returns how it ended, at which byte, and its size."""
    parent, depth, label, length = out
    at = _skip(data, at)
    if at == len(data) - 1:
        return NO_TREE, at, 0
    parent[0], depth[0], label[0], length[0] = 0, -1, -1, math.nan
    parent[1], depth[1], label[1], length[1] = 0, 0, -1, math.nan
    count, node, state = 1, unsigned(1), _NOTHING
    while True:
        byte = data[np.uint64(at)]
        if (byte == _OPEN and state == _NOTHING) or (byte == _COMMA and node != 1):
            above = node if byte == _OPEN else unsigned(parent[node])
            count, node, state, at = count + 1, unsigned(count + 1), _NOTHING, at + 1
            parent[node], depth[node] = above, depth[above] + 1
            label[node], length[node] = -1, math.nan
        elif byte == _CLOSE and node != 1:
            node, state, at = unsigned(parent[node]), _CHILDREN, at + 1
        elif byte == _COLON and state < _LENGTH:
            start, state = _skip(data, at + 1), _LENGTH
            length[node], at = _read_length(data, start, powers)
            after = data[np.uint64(at)]
            if (_IN_LABEL[after] & (after != _SPACE)) | math.isinf(length[node]):
                return BAD_LENGTH, start, count
        elif _IN_LABEL[byte] and byte != _SPACE and state < _LABEL:
            end = _label_end(data, at)
            if not 0 < end - at <= longest + 2 * _is_quote(byte):
                return (LONG_LABEL if end > at else UNEXPECTED), at, count
            label[node], state, at = at, _LABEL, end
        elif _skip(data, at) > at:
            at = _skip(data, at)
        elif byte == _END or at == len(data) - 1:
            if node != 1 or (byte != _END and count == 1):
                return (UNCLOSED if node != 1 else NO_END), at, count
            return DONE, at + (byte == _END), count
        else:
            return UNEXPECTED, at, count


@kernel
def write_labels(data: Bytes, label: Int64s, numbered: bool, out: Bytes) -> int:
    """Write each label without its quotes, and a zero. If `numbered`, `#row` stands for none."""
    size = 0
    for row in range(len(label)):
        at = label[row]
        if at >= 0:
            quote, quoted = data[at], _is_quote(data[at])
            at, end = at + quoted, _label_end(data, at) - quoted
            while at < end:
                out[np.uint64(size)] = data[np.uint64(at)]
                size, at = size + 1, at + 1 + (quoted & (data[np.uint64(at)] == quote))
        elif numbered:
            out[size] = _HASH
            size = write_digits(np.uint64(row), out, size + 1)
        out[size] = 0
        size += 1
    return size
