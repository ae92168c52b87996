"""Parse one Newick tree in two O(n) passes. Nodes are met in preorder, which gives their positions.

The first pass visits only brackets, commas, quotes and comments. It finds the shape, and where each
node's own text stands: its label, its length and its comments. The second reads that text, for any
range of nodes, so it can be spread over threads.
"""

import math
from typing import NamedTuple

import numpy as np

from treequery.kernels.decimals import Powers, read_float
from treequery.kernels.integers import write_digits
from treequery.kernels.newick_words import (
    CLOSE,
    COLON,
    COMMA,
    EACH_BYTE,
    END,
    IN_LABEL,
    OPEN,
    PADDING,
    SPACE,
    TOP_BITS,
    UNCLOSED,
    ends_and_comments,
    label_end,
    skip,
    step,
    unquoted_size,
)
from treequery.kernels.types import Positions, Rows
from treequery.runtime.intrinsics import choose, lowest_bit, unsigned, word
from treequery.runtime.jit import inline, kernel
from treequery.runtime.types import Bools, Bytes, Float64s, Int32s, Int64s

# How a pass ends.
DONE, UNEXPECTED, STILL_OPEN, BAD_LENGTH, SECOND_COLON, LONG_LABEL, DOUBTFUL_LENGTH = range(7)

_HASH, _N, _A = b"#na"
_LOWER_CASE = 0x20
_BLOCK = 64  # bytes, one for each bit of a number
_GATHER_TOP_BITS = 0x0002040810204081  # as a factor, it brings them all into the top byte


class Nodes(NamedTuple):
    """By position."""

    parent: Positions
    depth: Int32s
    start: Int64s  # of the node's own text; after the second pass, of its label
    label_size: Int32s
    length: Float64s  # NaN where there is none


@kernel
def most_children(data: Bytes) -> int:
    count = np.int32(0)
    for i in range(len(data)):
        count = np.int32(count + ((data[i] == OPEN) | (data[i] == COMMA)))
    return int(count)


@inline
def _marks(data: Bytes, start: int) -> int:
    """A bit for each byte of a block that is one of `(),;['"` or zero, and for a few others."""
    marks = 0
    for offset in range(0, _BLOCK, 8):
        bytes_ = word(data, start + offset)
        above_comma = ((bytes_ & ~TOP_BITS) + (0x7F - COMMA) * EACH_BYTE) | bytes_
        top_bits = (~above_comma & TOP_BITS) | ends_and_comments(bytes_)
        marks |= ((top_bits * _GATHER_TOP_BITS >> 56) & 0xFF) << offset
    return marks


@kernel
def find_shape(data: Bytes, out: Nodes) -> tuple[int, int, int]:
    """The first pass. Returns how it ended, at which byte, and the count of nodes.

    `out` has a spare place after the last node.
    """
    parent, depth, start = out.parent, out.depth, out.start
    parent[0], depth[0], parent[1], depth[1], start[1] = 0, -1, 0, 0, 0
    count, node, level, own_text = 1, 1, 0, 0
    block, marks = 0, _marks(data, 0)
    while True:
        while not marks:
            block += _BLOCK
            marks = _marks(data, block)
        at = block + lowest_bit(marks)
        marks &= marks - 1
        byte = data[np.uint64(at)]
        opens, closes = byte == OPEN, byte == CLOSE
        if not (opens | closes | (byte == COMMA)):
            if byte == END or at == len(data) - PADDING:
                if node != 1:
                    return STILL_OPEN, at, count
                at = skip(data, at + (byte == END))
                return (DONE if at == len(data) - PADDING else UNEXPECTED), at, count
            after = step(data, at, False)
            if after == UNCLOSED or not byte:
                return UNEXPECTED, at, count
            if after > at + 1:
                block, marks = after, _marks(data, after)
            continue
        if choose(opens, (at != own_text) | (node != count), node == 1):
            if not opens or node != count:
                return UNEXPECTED, at, count
            if skip(data, own_text) != at:
                return UNEXPECTED, skip(data, own_text), count
        # Which of the three it is cannot be predicted, so each does the same work.
        above = choose(opens, node, np.int64(parent[unsigned(node)]))
        level += int(opens) - int(closes)
        parent[unsigned(count + 1)], depth[unsigned(count + 1)] = above, level
        count += not closes
        node = choose(closes, above, count)
        start[unsigned(node)] = own_text = at + 1


@inline
def _read_length(data: Bytes, start: int, powers: Powers) -> tuple[float, int]:
    """A number; or NaN for nothing, `NA` and `NaN`."""
    length, at = read_float(data, start, powers)
    if at == start and data[at] | _LOWER_CASE == _N and data[at + 1] | _LOWER_CASE == _A:
        at += 3 if data[at + 2] | _LOWER_CASE == _N else 2
    return length, at


@inline
def _ends_node(byte: int) -> bool:
    return (byte == COMMA) | (byte == CLOSE) | (byte == END) | (byte == 0)


@kernel
def read_nodes(
    data: Bytes, lo: int, hi: int, powers: Powers, longest: int, nodes: Nodes
) -> tuple[int, int, int]:
    """The second pass. Returns how it ended, at which byte, and at which position."""
    for x in range(lo, hi):
        start = skip(data, nodes.start[unsigned(x)])
        at = label_end(data, start)
        if at - start > longest and unquoted_size(data, start, at) > longest:
            return LONG_LABEL, start, x
        nodes.start[unsigned(x)], nodes.label_size[unsigned(x)] = start, at - start
        length, at = math.nan, skip(data, at)
        if data[np.uint64(at)] == COLON:
            start = skip(data, at + 1)
            length, at = _read_length(data, start, powers)
            if not _ends_node(data[np.uint64(at)]):
                if IN_LABEL[data[at]] and data[at] != SPACE:
                    return BAD_LENGTH, start, x
                at = skip(data, at)
        if not _ends_node(data[np.uint64(at)]):
            return (SECOND_COLON if data[at] == COLON else UNEXPECTED), at, x
        if math.isinf(length):
            return DOUBTFUL_LENGTH, start, x
        nodes.length[unsigned(x)] = length
    return DONE, 0, hi


@kernel
def find_owners(first: Int32s, rows: Rows, is_tip: Bools, on_tip: Bools, out: Positions) -> None:
    """Who has each label as its id: its only node, or else its only tip, or else 0.

    `first` has the vertex of each label's first occurrence, by which `out` and `on_tip` go.
    Both come cleared.
    """
    for i in range(len(first)):
        label, row = unsigned(first[i]), unsigned(rows[i])
        if is_tip[row]:
            out[label] = 0 if on_tip[label] else row + 1
            on_tip[label] = True
        elif not on_tip[label]:
            out[label] = row + 1 if label == i + 1 else 0


@kernel
def write_ids(labels: Bytes, sources: Int64s, out: Bytes, out_starts: Int64s) -> None:
    """For each row, pack the label that starts at its source, or `#row` if that is negative."""
    to = out_starts[0] = 0
    for row in range(len(sources)):
        at = sources[row]
        if at < 0:
            out[to] = _HASH
            to = write_digits(np.uint64(row), out, to + 1)
        else:
            while labels[np.uint64(at)]:
                out[np.uint64(to)] = labels[np.uint64(at)]
                at, to = at + 1, to + 1
        out[to] = 0
        to = out_starts[row + 1] = to + 1
