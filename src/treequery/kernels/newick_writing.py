"""Print Newick in O(n), with no stack.

In postorder, a node's text follows from its depth and those of its two neighbours. A node that is
less deep than the one before has that one as its last child; any other is a tip. So any range of
nodes can be printed by itself.
"""

import math
from typing import NamedTuple

import numpy as np

from treequery.kernels.decimals import ROOM_FOR_FLOAT, Powers, write_float
from treequery.kernels.newick_words import CLOSE, COLON, COMMA, EACH_BYTE, END, OPEN, QUOTE
from treequery.runtime.intrinsics import put_word, word
from treequery.runtime.jit import inline, kernel
from treequery.runtime.types import Bools, Bytes, Float64s, Int32s, Int64s

MOST_MARKS = ROOM_FOR_FLOAT + len(")'':;\n")  # bytes for a node, beside its texts and any `(`

_NEWLINE = ord("\n")


class Strings(NamedTuple):
    """Laid out as `kernels.strings` says."""

    data: Bytes
    starts: Int64s


@inline
def _write_label(labels: Strings, i: int, is_plain: Bools, quote: bool, out: Bytes, at: int) -> int:
    """In quotes if `quote`, or if it has a byte that is not plain. Returns the byte after it."""
    start, end = labels.starts[i], labels.starts[i + 1] - 1
    all_plain, has_quotes = True, False
    for source in range(np.uint64(start), np.uint64(end)):
        all_plain &= is_plain[labels.data[source]]
        has_quotes |= labels.data[source] == QUOTE
    quote |= not all_plain
    out[at] = QUOTE
    at += quote
    if has_quotes:
        for offset in range(end - start):
            byte = labels.data[start + offset]
            out[at], out[at + 1] = byte, QUOTE
            at += 1 + (byte == QUOTE)
    else:
        for offset in range(0, end - start, 8):  # what follows writes over what is too much
            put_word(out, at + offset, word(labels.data, start + offset))
        at += end - start
    out[at] = QUOTE
    return at + quote


@kernel
def print_nodes(
    depth: Int32s,
    labels: Strings,
    comments: Strings,
    length: Float64s,
    is_plain: Bools,
    powers: Powers,
    out: Bytes,
) -> int:
    """Print some nodes in postorder, and return the count of bytes.

    `depth` has one more at each end: that of the neighbour, or 0. `comments` may be empty.
    """
    at = 0
    for i in range(len(length)):
        before, own, after = depth[i], depth[i + 1], depth[i + 2]
        out[at] = CLOSE
        at += own < before
        put_word(out, at, OPEN * EACH_BYTE)  # with no branch, for all but a long run
        for place in range(at + 8, at + own - before):
            out[place] = OPEN
        at += max(own - before, 0)
        is_alone = own == before == 0  # unquoted, it might be nothing, or a word such as `end`
        at = _write_label(labels, i, is_plain, is_alone, out, at)
        if len(comments.starts):
            for source in range(comments.starts[i], comments.starts[i + 1] - 1):
                out[at] = comments.data[source]
                at += 1
        if not math.isnan(length[i]):
            out[at] = COLON
            at = write_float(length[i], powers, out, at + 1)
        if own == 0:
            out[at], out[at + 1] = END, _NEWLINE
            at += 2
        else:
            out[at] = COMMA
            at += after >= own
    return at


@kernel
def print_labels(labels: Strings, is_plain: Bools, out: Bytes) -> int:
    """Print one label a line, and return the count of bytes."""
    at = 0
    for i in range(len(labels.starts) - 1):
        at = _write_label(labels, i, is_plain, False, out, at) + 1
        out[at - 1] = _NEWLINE
    return at
