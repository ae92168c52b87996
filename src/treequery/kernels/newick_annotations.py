"""What a Newick node carries beside its name and length, each found in one pass.

These are the supports in a label such as `95/100:name`, and the keys and values in
`[&key=value,...]` and `[&&NHX:key=value:...]`.
"""

import math
from typing import NamedTuple

import numpy as np

from treequery.kernels.decimals import Powers, read_float
from treequery.kernels.integers import is_space
from treequery.kernels.newick_words import (
    AMPERSAND,
    CLOSE,
    COLON,
    COMMA,
    COMMENT,
    COMMENT_END,
    END,
    EQUALS,
    OPEN,
    UNCLOSED,
    Spans,
    is_quote,
    quote_end,
    step,
)
from treequery.kernels.types import Rows
from treequery.runtime.intrinsics import word
from treequery.runtime.jit import inline, kernel
from treequery.runtime.types import Bools, Bytes, Float64s, Int32s, Int64s

MOST_SUPPORTS = 8  # in one label

_BRACE, _BRACE_END, _SLASH = b"{}/"
_NHX = int.from_bytes(b"[&&nhx", "little")
_NHX_LOWER_CASE = int.from_bytes(b"\0\0\0   ", "little")
_NHX_BYTES = (1 << 48) - 1


class Annotations(NamedTuple):
    row: Rows
    key: Spans
    value: Spans


@inline
def _part_end(data: Bytes, at: int, last: int, separator: int, other_separator: int) -> int:
    """The end of a key or a value. A separator inside quotes or brackets is part of it."""
    level, may_quote = 0, True
    while at < last:
        byte = data[np.uint64(at)]
        if level <= 0 and (byte == separator) | (byte == other_separator):
            break
        level += int((byte == _BRACE) | (byte == COMMENT))
        level -= int((byte == _BRACE_END) | (byte == COMMENT_END))
        if may_quote and is_quote(byte):
            end = quote_end(data, at)
            at = end - 1 if UNCLOSED < end <= last else at
        may_quote = (byte == _BRACE) | (byte == COMMA) | (may_quote & is_space(byte))
        at += 1
    return at


@inline
def _put_trimmed(data: Bytes, start: int, end: int, out: Spans, index: int) -> None:
    while start < end and is_space(data[start]):
        start += 1
    while start < end and is_space(data[end - 1]):
        end -= 1
    out.start[index], out.size[index] = start, end - start


@inline
def _read_comment(data: Bytes, start: int, last: int, out: Annotations, count: int) -> int:
    """Add its keys and values to the `count` that there are, and return the new count."""
    is_nhx = (word(data, start) | _NHX_LOWER_CASE) & _NHX_BYTES == _NHX
    separator = COLON if is_nhx else COMMA
    at = start + 1
    while at < last:
        while data[at] == AMPERSAND:
            at += 1
        end = key_end = _part_end(data, at, last, separator, EQUALS)
        if data[key_end] == EQUALS:
            end = _part_end(data, key_end + 1, last, separator, separator)
            _put_trimmed(data, at, key_end, out.key, count)
            _put_trimmed(data, key_end + 1, end, out.value, count)
            count += 1
        at = end + 1
    return count


@kernel
def find_annotations(data: Bytes, starts: Int64s, out: Annotations) -> int:
    """`starts` has each row's own text, and `out` a place for each `=`. Returns the count."""
    count = 0
    for row in range(len(starts)):
        at, before = starts[row], count
        while at != UNCLOSED and data[at] and data[at] not in (OPEN, CLOSE, COMMA, END):
            after = step(data, at, False)
            if data[at] == COMMENT and data[at + 1] == AMPERSAND:
                count = _read_comment(data, at, after - 1, out, count)
            at = after
        for index in range(before, count):
            out.row[index] = row
    return count


@kernel
def read_supports(
    labels: Bytes,
    starts: Int64s,
    rows: Rows,
    is_tip: Bools,
    which: int,
    powers: Powers,
    out: Float64s,
    sizes: Int32s,
) -> int:
    """Put one of the supports of each inner label in its row of `out`, if it has so many.

    `sizes` gets the bytes that all of a label's supports take. Returns the most that one has.
    """
    most = 0
    for i in range(len(rows)):
        at, count, sizes[i] = starts[i], 0, 0
        while count < MOST_SUPPORTS and not is_tip[rows[i]]:
            number, end = read_float(labels, at, powers)
            if not math.isfinite(number) or (labels[end] and labels[end] not in (_SLASH, COLON)):
                break
            if count == which:
                out[rows[i]] = number
            at, count, sizes[i] = end + 1, count + 1, end - starts[i]
            if labels[end] != _SLASH:
                break
        most = max(most, count)
    return most
