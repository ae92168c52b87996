"""The text of a Newick or NEXUS file, a statement at a time, and the words in it."""

import itertools
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from treequery.errors import InputError
from treequery.inputs.packed_text import Text
from treequery.kernels import newick_words, strings
from treequery.kernels.newick_words import PADDING, Spans
from treequery.limits import MAX_ID_BYTES, require_room_for_text
from treequery.runtime.arrays import allocate
from treequery.runtime.threads import LONG_CHUNK, spread
from treequery.runtime.types import Array, Bytes

_ZEROS = bytes(PADDING)
_LOOK_AHEAD = 2 * MAX_ID_BYTES  # where a quote ends may depend on the text after it
_SHOWN = 20  # bytes, in a message


def new_spans(count: int) -> Spans:
    return Spans(np.empty(count, np.int64), np.empty(count, np.int32))


def part_of(spans: Spans, lo: int, hi: int) -> Spans:
    return Spans(spans.start[lo:hi], spans.size[lo:hi])


class Statement(NamedTuple):
    """Text up to a `;`, or to the end of the file."""

    content: bytearray  # with the padding that kernels need
    offset: int = 0  # bytes of the file before it
    lines: int = 0  # line ends before it

    @property
    def data(self) -> Bytes:
        return np.frombuffer(self.content, np.uint8)

    @property
    def is_ended(self) -> bool:
        return self.content.endswith(b";" + _ZEROS)

    def after(self, at: int) -> "Statement":
        lines = self.lines + self.content.count(b"\n", 0, at)
        return Statement(self.content[at:], self.offset + at, lines)

    def stands_at(self, at: int, mark: str) -> bool:
        return self.content[at] == ord(mark)

    def near(self, at: int) -> str:
        """The text at a byte, for a message."""
        return self.content[at : min(at + _SHOWN, len(self.content) - PADDING)].decode(
            errors="ignore"
        )

    def refusal(self, problem: str, at: int, kind: type[InputError] = InputError) -> InputError:
        line = self.lines + self.content.count(b"\n", 0, at) + 1
        return kind(problem, place=f"byte {self.offset + at} (line {line})")

    def unexpected(self, at: int) -> InputError:
        if self.stands_at(at, "["):
            return self.refusal(f"the comment {self.near(at)!r} is never closed", at)
        return self.refusal(
            f"{self.near(at)!r} cannot stand here. Look for a title, a stray bracket or quote, a"
            " missing ';', or a label that needs quotes",
            at,
        )

    def words(self, start: int = 0, most: int | None = None, stop: str = ";") -> tuple[Spans, int]:
        """The words from `start` up to `stop`, as NEXUS parts them, and the byte after them."""
        spans = new_spans(len(self.content) if most is None else most)
        count, at = newick_words.split_words(self.data, start, ord(stop), spans)
        is_done = self.content[at] in (ord(stop), ord(";")) or at == len(self.content) - PADDING
        if count < len(spans.start) and not is_done:
            raise self.unexpected(at)
        return part_of(spans, 0, count), at

    def written(self, spans: Spans) -> list[str]:
        """A few words, with their quotes."""
        bounds = zip(spans.start.tolist(), spans.size.tolist(), strict=True)
        return [self.content[at : at + size].decode() for at, size in bounds]


def statements(blocks: Iterable[bytes], in_nexus: bool) -> Iterator[Statement]:
    """It holds one block and one statement at a time."""
    pending = bytearray(_ZEROS)
    offset = lines = scanned = wanted = 0
    for block in itertools.chain(filter(None, blocks), [b""]):
        require_room_for_text(len(pending))
        pending[-PADDING:] = block
        pending += _ZEROS
        while not block or len(pending) >= wanted:
            data = np.frombuffer(pending, np.uint8)
            stop = len(data) - PADDING - (_LOOK_AHEAD if block else 0)
            found, scanned = newick_words.statement_end(data, scanned, stop, in_nexus)
            del data  # so that `pending` may change its size
            if not found:
                wanted = 2 * len(pending) - scanned - PADDING  # a long comment is seldom rescanned
                break
            content, pending = _cut(pending, scanned)
            yield Statement(content, offset, lines)
            offset, lines = offset + scanned, lines + _line_ends(content)
            scanned = wanted = 0
    yield Statement(pending, offset, lines)


def _line_ends(content: bytearray) -> int:
    return content.count(b"\n", 0, content.rfind(b"\n") + 1)  # most of a tree is its last line


def _cut(pending: bytearray, at: int) -> tuple[bytearray, bytearray]:
    """The two sides of a byte, each padded. Only the shorter one is copied."""
    if 2 * at < len(pending):
        front = pending[:at] + _ZEROS
        del pending[:at]
        return front, pending
    back = pending[at:]
    pending[at:] = _ZEROS
    return pending, back


def unquoted(data: Bytes, spans: Spans) -> tuple[Text, Array]:
    """The words that are not empty, without their quotes, and their indexes."""
    sizes = np.zeros((-(-len(spans.start) // LONG_CHUNK) + 1, 2), np.int64)

    def measure(lo: int, hi: int) -> None:
        sizes[lo // LONG_CHUNK + 1] = newick_words.measure_words(data, part_of(spans, lo, hi))

    spread(measure, len(spans.start), LONG_CHUNK)
    words_before, bytes_before = sizes.cumsum(axis=0).T
    packed = allocate(bytes_before[-1] + strings.PADDING, np.uint8)
    packed[-strings.PADDING :] = 0
    starts, indexes = allocate(words_before[-1] + 1, np.int64), allocate(words_before[-1], np.int32)
    starts[words_before] = bytes_before

    def copy(lo: int, hi: int) -> None:
        first, last = words_before[lo // LONG_CHUNK :][:2]
        part = part_of(spans, lo, hi)
        newick_words.copy_words(
            data, part, lo, packed, starts[first : last + 1], indexes[first:last]
        )

    spread(copy, len(spans.start), LONG_CHUNK)
    return Text(packed, starts), indexes


def spaced(text: Text, rows: Array, count: int) -> Text:
    """So many strings, of which those in `rows` are all of `text`, and the others are empty."""
    with_empty = Text(text.data, np.append(text.starts, text.starts[-1] + 1))  # in the padding
    by_row = np.full(count, len(text))
    by_row[rows] = np.arange(len(text))
    return with_empty.take(by_row)


def all_unquoted(data: Bytes, spans: Spans) -> Text:
    """The words without their quotes, empty ones too."""
    text, indexes = unquoted(data, spans)
    return text if len(text) == len(spans.start) else spaced(text, indexes, len(spans.start))


def replaced(text: Text, rows: Array, others: Text) -> Text:
    """With other strings in some rows."""
    sources = np.arange(len(text))
    sources[rows] = len(text) + np.arange(len(rows))
    return Text.join([text, others]).take(sources) if len(rows) else text
