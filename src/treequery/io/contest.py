"""The contest problems' input and output: integers with white space between them."""

import codecs
from typing import IO

import numpy as np

from treequery.errors import InputError
from treequery.kernels import integers
from treequery.runtime.threads import LONG_CHUNK, spread
from treequery.runtime.types import Array

_BYTES_PER_TASK = 1 << 20


class Numbers:
    """All the integers of a text, to be taken in order. Errors say where in the text they are."""

    def __init__(self, content: bytes | bytearray) -> None:
        data = np.frombuffer(content, np.uint8)
        data.flags.writeable = False
        self._data = data[len(codecs.BOM_UTF8) :] if content[:3] == codecs.BOM_UTF8 else data
        self._taken = 0
        cuts = integers.cuts_between_tokens(self._data, _BYTES_PER_TASK)
        starts = np.zeros(len(cuts), np.int64)

        def count(part: int, _: int) -> None:
            starts[part + 1] = integers.count_tokens(self._data[cuts[part] : cuts[part + 1]])

        def parse(part: int, _: int) -> None:
            out = self._numbers[starts[part] : starts[part + 1]]
            read, at = integers.parse_tokens(self._data[cuts[part] : cuts[part + 1]], out)
            if read < len(out):
                token = self._data[cuts[part] + at :][:30].tobytes().split()[0]
                raise InputError(
                    f"expected an integer that fits 64 bits, not {repr(token)[1:]}",
                    place=self._place(starts[part] + read, cuts[part] + at),
                )

        spread(count, len(cuts) - 1, 1)
        np.cumsum(starts, out=starts)
        self._numbers = np.empty(starts[-1], np.int64)
        spread(parse, len(cuts) - 1, 1)

    def _place(self, index: int, byte: int | None = None) -> str:
        if byte is None:
            byte = integers.parse_tokens(self._data, np.empty(index, np.int64))[1]
        line = np.count_nonzero(self._data[:byte] == ord("\n")) + 1
        return f"line {line} (number {index + 1} of the input)"

    def refuse(self, message: str, taken: Array, index: int) -> InputError:
        """An error at an item, or at the start of a row, of something that `take` returned."""
        offset = taken[index:].ctypes.data - self._numbers.ctypes.data
        return InputError(message, place=self._place(offset // self._numbers.itemsize))

    def take(self, count: int, what: str) -> Array:
        start, left = self._taken, len(self._numbers) - self._taken
        if count > left:
            raise InputError(
                f"the input ends early: {what} would be {count:,} number{'s' * (count > 1)}, and"
                f" {left:,} are left",
                place=self._place(len(self._numbers), max(len(self._data) - 1, 0)),
            )
        self._taken += count
        return self._numbers[start : start + count]

    def count(self, what: str, least: int) -> int:
        number = self.take(1, what)
        if number[0] < least:
            raise self.refuse(f"{what} must be at least {least}, not {number[0]}", number, 0)
        return int(number[0])

    def require_range(self, taken: Array, what: str, least: int, most: int | None = None) -> None:
        def check(lo: int, hi: int) -> None:
            part = taken[lo:hi]
            if part.min() < least or (most is not None and part.max() > most):
                at = lo + int(np.argmax((part < least) | (most is not None and part > most)))
                allowed = f"at least {least}" if most is None else f"from {least} to {most}"
                raise self.refuse(f"{what} must be {allowed}, not {taken[at]}", taken, at)

        spread(check, len(taken), LONG_CHUNK)

    def finish(self) -> None:
        if len(extra := self._numbers[self._taken :]):
            raise self.refuse(f"the input goes on after the last query, with {extra[0]}", extra, 0)


def write_lines(numbers: Array, file: IO[bytes]) -> None:
    parts: dict[int, Array] = {}

    def print_part(lo: int, hi: int) -> None:
        out = np.empty((hi - lo) * integers.WIDEST, np.uint8)
        parts[lo] = out[: integers.print_lines(numbers[lo:hi], out)].copy()

    spread(print_part, len(numbers))
    for start in sorted(parts):
        file.write(parts[start].data)
