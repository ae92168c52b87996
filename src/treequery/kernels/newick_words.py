"""The words of Newick and NEXUS: comments, quotes and labels, and the `;` that ends a statement.

Every text here ends in `PADDING` zero bytes. Each kernel is one pass over what it is given.
"""

from typing import NamedTuple

import numpy as np

from treequery.kernels.integers import is_space
from treequery.runtime.intrinsics import lowest_bit, put_word, word
from treequery.runtime.jit import inline, kernel
from treequery.runtime.types import Bytes, Int32s, Int64s

PADDING = 72
UNCLOSED = -1

OPEN, CLOSE, COMMA, COLON, END, COMMENT, COMMENT_END = b"(),:;[]"
QUOTE, DOUBLE_QUOTE, SPACE, EQUALS, AMPERSAND = b"'\" =&"
IN_LABEL = np.array([byte >= SPACE and byte not in b"(),:;[]" for byte in range(256)])
EACH_BYTE = 0x0101010101010101
TOP_BITS = ~(0x7F * EACH_BYTE)

_BACKSLASH = ord("\\")
_AFTER_LABEL = np.array([byte < SPACE or byte in b"),:;[]=" for byte in range(256)])


class Spans(NamedTuple):
    """Words as they stand in a text, with their quotes."""

    start: Int64s
    size: Int32s


@inline
def is_quote(byte: int) -> bool:
    return (byte == QUOTE) | (byte == DOUBLE_QUOTE)


@inline
def _after_spaces(data: Bytes, at: int) -> int:
    while data[at] == SPACE:
        at += 1
    return at


@inline
def _may_close(data: Bytes, at: int) -> bool:
    """Whether a quoted word may end before `at`."""
    return bool(data[at] == SPACE or _AFTER_LABEL[data[at]])


@inline
def quote_end(data: Bytes, start: int) -> int:
    """The byte after the quote that closes the one at `start`, or `UNCLOSED`.

    A doubled quote closes nothing. Some programs put a backslash before a quote instead, which is
    read so only where the standard reading would fail.
    """
    quote, at, other_end = data[start], start + 1, UNCLOSED
    while data[np.uint64(at)]:
        at += 1
        if data[np.uint64(at - 1)] != quote:
            continue
        after_backslash = data[at - 2] == _BACKSLASH
        if data[at] == quote:
            at += 1
            if after_backslash and other_end == UNCLOSED and _AFTER_LABEL[data[at]]:
                other_end = at
        elif not after_backslash or _AFTER_LABEL[data[_after_spaces(data, at)]]:
            return at if other_end == UNCLOSED or _may_close(data, at) else other_end
    return other_end


@inline
def comment_end(data: Bytes, start: int) -> int:
    """The byte after a comment, or `UNCLOSED`. Comments nest, but not in `[&key="a ] b"]`."""
    at, level, is_annotation = start + 1, 1, data[start + 1] == AMPERSAND
    while level and data[np.uint64(at)]:
        byte = data[np.uint64(at)]
        level += int(byte == COMMENT) - int(byte == COMMENT_END)
        if byte == DOUBLE_QUOTE and is_annotation and data[at - 1] == EQUALS:
            end = quote_end(data, at)
            if end != UNCLOSED and _AFTER_LABEL[data[end]]:
                at = end - 1
        at += 1
    return UNCLOSED if level else at


@inline
def skip(data: Bytes, at: int) -> int:
    """Pass over spaces and comments. Stops at a comment that is never closed."""
    while True:
        byte = data[np.uint64(at)]
        if is_space(byte):
            at += 1
            continue
        end = comment_end(data, at) if byte == COMMENT else UNCLOSED
        if end == UNCLOSED:
            return at
        at = end


@inline
def _starts_word(data: Bytes, at: int, in_nexus: bool) -> bool:
    """Spaces part the words of NEXUS, while a Newick label may hold them."""
    while at and data[at - 1] == SPACE and not in_nexus:
        at -= 1
    return not (at and IN_LABEL[data[at - 1]]) or (in_nexus and data[at - 1] in (SPACE, EQUALS))


@inline
def step(data: Bytes, at: int, in_nexus: bool) -> int:
    """Past the comment or the quoted word that opens at `at`, else one byte on; or `UNCLOSED`."""
    if data[at] == COMMENT:
        return comment_end(data, at)
    if is_quote(data[at]) and _starts_word(data, at, in_nexus):
        end = quote_end(data, at)
        if end == UNCLOSED or _may_close(data, end):
            return end
    return at + 1


@inline
def label_end(data: Bytes, start: int) -> int:
    """The byte after a Newick label. In one like `"Nostoc"_07`, the quotes are characters."""
    end = start
    while IN_LABEL[data[np.uint64(end)]]:
        end += 1
    while end > start and data[np.uint64(end - 1)] == SPACE:
        end -= 1
    if is_quote(data[np.uint64(start)]):
        closed = quote_end(data, start)
        if closed == UNCLOSED:
            return start
        if closed > end or is_quote(data[_after_spaces(data, closed)]):
            return closed
    return end


@inline
def zero_bytes(bytes_: int) -> int:
    """The top bit of each of eight bytes that is zero."""
    return ~(((bytes_ & ~TOP_BITS) + ~TOP_BITS) | bytes_) & TOP_BITS


@inline
def ends_and_comments(bytes_: int) -> int:
    """The top bit of each of eight bytes that is `;` or `[`, and of a few others."""
    return zero_bytes((bytes_ ^ END * EACH_BYTE) & ~((END ^ COMMENT) * EACH_BYTE))


@inline
def _quotes(bytes_: int) -> int:
    return zero_bytes((bytes_ ^ QUOTE * EACH_BYTE) & ~((QUOTE ^ DOUBLE_QUOTE) * EACH_BYTE))


@kernel
def statement_end(data: Bytes, at: int, stop: int, in_nexus: bool) -> tuple[int, int]:
    """Whether a `;` was found by `stop`, and the byte after it; or else where to go on later."""
    while at < stop:
        bytes_ = word(data, at)
        marks = ends_and_comments(bytes_) | _quotes(bytes_)
        if not marks:
            at += 8
            continue
        at += lowest_bit(marks) >> 3
        if data[at] == END:
            return 1, at + 1
        after = step(data, at, in_nexus)
        if after == UNCLOSED or after > stop:
            return 0, at
        at = after
    return 0, at


@kernel
def split_words(data: Bytes, at: int, stop: int, out: Spans) -> tuple[int, int]:
    """Find NEXUS words, a comma being one, until `stop`, the end, or `out` is full.

    Returns their count, and the byte at which it stopped.
    """
    for count in range(len(out.start)):
        start = at = skip(data, at)
        if data[at] == COMMA:
            at += 1
        else:
            if is_quote(data[at]):
                at = max(step(data, at, True), at)
            if at > start or not is_quote(data[at]):
                while data[at] > SPACE and data[at] not in (COMMA, END, COMMENT, stop):
                    at += 1
        if at == start:
            return count, at
        out.start[count], out.size[count] = start, at - start
    return len(out.start), at


@inline
def _is_quoted(data: Bytes, start: int, end: int) -> bool:
    return is_quote(data[np.uint64(start)]) and quote_end(data, start) == end


@inline
def _escapes(data: Bytes, at: int, quote: int, last: int) -> bool:
    """Whether a byte inside quotes is there only for the quote after it."""
    if at + 1 == last or data[at + 1] != quote:
        return False
    is_single = data[at + 2] != quote or at + 2 == last
    return bool(data[at] == quote or (data[at] == _BACKSLASH and is_single))


@inline
def unquoted_size(data: Bytes, start: int, end: int) -> int:
    if not _is_quoted(data, start, end):
        return end - start
    at, size = start + 1, 0
    while at < end - 1:
        at, size = at + 1 + _escapes(data, at, data[start], end - 1), size + 1
    return size


@kernel
def measure_words(data: Bytes, words: Spans) -> tuple[int, int]:
    """How many are not empty, and their bytes without quotes and with a zero each."""
    count = total = 0
    for i in range(len(words.start)):
        size = unquoted_size(data, words.start[i], words.start[i] + words.size[i])
        count, total = count + (size > 0), total + size
    return count, total + count


@kernel
def copy_words(
    data: Bytes, words: Spans, first: int, out: Bytes, out_starts: Int64s, indexes: Int32s
) -> None:
    """Pack the words that `measure_words` counts, and list their indexes, from `first` on.

    `out_starts` comes with its first and its last item set.
    """
    count, to, room = 0, out_starts[0], out_starts[-1]
    for i in range(len(words.start)):
        if not words.size[i]:
            continue
        at, end, start = words.start[i], words.start[i] + words.size[i], to
        if _is_quoted(data, at, end):
            quote, at = data[at], at + 1
            while at < end - 1:
                at += _escapes(data, at, quote, end - 1)
                out[to] = data[at]
                at, to = at + 1, to + 1
        elif to + end - at + 8 <= room:  # later words write over what is too much
            for offset in range(0, end - at, 8):
                put_word(out, to + offset, word(data, at + offset))
            to += end - at
        else:
            for source in range(at, end):
                out[to] = data[source]
                to += 1
        if to > start:
            out[np.uint64(to)], out_starts[count], indexes[count] = 0, start, first + i
            count, to = count + 1, to + 1
