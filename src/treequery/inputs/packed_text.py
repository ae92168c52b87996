"""Many strings in one buffer, the form in which kernels hash and compare text ids."""

import decimal
import re
from collections.abc import Callable
from typing import Any, Self

import numpy as np

from treequery.errors import InputError, RangeError
from treequery.inputs.arrow_text import ArrowText
from treequery.inputs.cells import EXACT_IN_FLOAT, Cells, first_true
from treequery.kernels import strings, strs, text_order
from treequery.kernels.gather import take
from treequery.runtime.arrays import HUGE_PAGE, empty, plain
from treequery.runtime.objects import addresses
from treequery.runtime.threads import CHUNK, LONG_CHUNK, spread
from treequery.runtime.types import Array

_SCIENTIFIC = re.compile(r"-?\d+([.,]\d+)?[eE][-+]?\d{1,3}")
_LIKELY_BYTES = 24


class Text:
    """A column of strings, laid out as `kernels.strings` says. The empty string means missing."""

    def __init__(self, data: Array, starts: Array) -> None:
        self.data, self.starts = data, starts

    @classmethod
    def from_buffer(cls, terminated: Array) -> Self:
        """From bytes in which a zero ends each string."""
        starts = np.flatnonzero(np.concatenate([[True], terminated == 0]))
        return cls(np.concatenate([terminated, np.zeros(strings.PADDING, np.uint8)]), starts)

    @classmethod
    def _filled(cls, count: int, pack: Callable[[int, Array, Array], int]) -> Self:
        """`pack(row, data, starts)` copies strings from that row on, and says how many fitted."""
        starts, done = empty(count + 1, np.int64), 0
        data = np.empty(_LIKELY_BYTES * len(starts), np.uint8)
        starts[0] = 0
        while done < count:
            done += (taken := pack(done, data, starts[done:]))
            if not taken:
                data.resize(2 * len(data), refcheck=False)
        size = starts[-1] + strings.PADDING
        if len(data) - size > HUGE_PAGE:  # less is not worth the page faults of the next call
            data.resize(size, refcheck=False)
        return cls(data[:size], starts)

    @classmethod
    def from_objects(cls, values: Any, lo: int = 0, hi: int | None = None) -> tuple[Self, Array]:
        """From rows of a list or a flat array, with a mask of the strs. Others become empty.

        The result may hold NULs, so it is fit only to be looked up until `require_no_nul` passes.
        """
        is_list = type(values) is list
        if not is_list:
            values, lo, hi = np.asarray(values[lo:hi], object).reshape(-1), 0, None
        is_text = np.empty((len(values) if hi is None else hi) - lo, bool)

        def pack(row: int, data: Array, starts: Array) -> int:
            return strings.pack(values, is_list, lo + row, data, starts, is_text[row:])

        return cls._filled(len(is_text), pack), is_text

    @classmethod
    def of_rows(cls, values: Any, lo: int, hi: int) -> "Text":
        """Some rows of `Text`, of `ArrowText`, or of what `from_objects` takes."""
        if not isinstance(values, ArrowText):
            return (
                values[lo:hi] if isinstance(values, Text) else cls.from_objects(values, lo, hi)[0]
            )

        def pack(row: int, data: Array, starts: Array) -> int:
            return strings.pack_arrow(values.chunk(lo + row, hi), data, starts)

        return cls._filled(hi - lo, pack)

    @classmethod
    def pack(cls, values: Any) -> "Text":
        """From a list of str, or strings in Arrow's memory."""
        return cls.of_rows(ArrowText.of(values) or values, 0, len(values)).require_no_nul()

    def require_no_nul(self) -> Self:
        if len(self._bytes()) - np.count_nonzero(self._bytes()) > len(self):
            nul = np.setdiff1d(np.flatnonzero(self._bytes() == 0), self.starts - 1)[0]
            row = int(np.searchsorted(self.starts, nul, "right")) - 1
            shown = self[row : row + 1].joined()[:-1]
            raise InputError(f"an id cannot hold a NUL character, as {shown!r} does", row)
        return self

    @classmethod
    def join(cls, parts: "list[Text]") -> Self:
        rows = np.cumsum([0, *map(len, parts)])
        offsets = np.cumsum([0, *(len(part._bytes()) for part in parts)])
        data, starts = empty(offsets[-1] + strings.PADDING, np.uint8), empty(rows[-1] + 1, np.int64)
        data[offsets[-1] :], starts[0] = 0, 0

        def copy(lo: int, hi: int) -> None:
            for at, part in enumerate(parts[lo:hi], lo):
                data[offsets[at] : offsets[at + 1]] = part._bytes()
                own_starts = starts[1:][rows[at] : rows[at + 1]]
                np.add(part.starts[1:], offsets[at] - part.starts[0], out=own_starts)

        spread(copy, len(parts), 1 if rows[-1] > LONG_CHUNK else len(parts))
        return cls(data, starts)

    def __len__(self) -> int:
        return len(self.starts) - 1

    def _bytes(self) -> Array:
        return self.data[self.starts[0] : self.starts[-1]]

    def __getitem__(self, rows: slice) -> "Text":
        return Text(self.data, self.starts[rows.start : rows.stop + 1])

    def item(self, row: int) -> str:
        return self[row : row + 1].to_list()[0]

    def joined(self) -> str:
        """All strings as one, each ended by NUL."""
        return str(self._bytes().data, "utf-8")

    def to_list(self) -> list[str]:
        return self.joined().split("\0")[:-1]

    def to_objects(self) -> Array:
        objects = np.empty(len(self), object)
        for lo in range(0, len(self), LONG_CHUNK):  # so that Ctrl-C gets through
            strs.make(self.data, self.starts[lo:], addresses(objects[lo : lo + LONG_CHUNK]))
        return objects

    def sizes(self) -> Array:
        sizes: Array = np.diff(self.starts)
        sizes -= 1
        return sizes

    def take(self, rows: Array) -> "Text":
        rows = plain(rows, np.int32)
        starts = empty(len(rows) + 1, np.int64)
        starts[0] = 0

        def measure(lo: int, hi: int) -> None:
            part = rows[lo:hi]
            np.subtract(take(self.starts[1:], part), take(self.starts, part), starts[1:][lo:hi])

        spread(measure, len(rows))
        np.cumsum(starts, out=starts)
        data = np.zeros(starts[-1] + strings.PADDING, np.uint8)
        spread(
            lambda lo, hi: strings.copy_strings(
                self.data, self.starts, rows[lo:hi], data, starts[lo : hi + 1]
            ),
            len(rows),
        )
        return Text(data, starts)

    def spaced(self, empty: Array) -> "Text":
        """The strings in the places that are not `empty`, with the empty string in the others."""
        strings_before = np.flatnonzero(empty) - np.arange(np.count_nonzero(empty))
        offsets = self.starts[strings_before] - self.starts[0]
        return Text.from_buffer(np.insert(self._bytes(), offsets, 0))

    def in_order(self, rows: Array) -> Array:
        """Rows that hold distinct strings, sorted by those. UTF-8 sorts as str does."""
        order = rows.astype(np.int32)

        def break_ties(ties: Array) -> Array:
            keys = empty(ties["size"].sum(), np.int64)
            text_order.make_keys(self.data, self.starts, order, ties, keys)
            keys.sort()
            left, spare = empty(len(keys) // 2 + 1, text_order.TIE), empty(len(keys), np.int32)
            return left[1 : 1 + text_order.settle(keys, ties, order, spare, left)]

        def finish(lo: int, hi: int) -> None:
            ties = first_ties[lo:hi]
            while len(ties):
                ties = break_ties(ties)

        if len(rows) > 1:
            first_ties = break_ties(np.array([(0, len(rows), 0)], text_order.TIE))
            spread(finish, len(first_ties), 1 + len(first_ties) * CHUNK // len(rows))
        return order

    def _read(self) -> tuple[Array, Array]:
        values, spelling = np.empty(len(self), np.int64), np.empty(len(self), np.uint8)
        spread(
            lambda lo, hi: strings.read_integers(
                self.data, self.starts[lo : hi + 1], values[lo:hi], spelling[lo:hi]
            ),
            len(self),
        )
        return values, spelling

    def printed_integers(self) -> Array | None:
        """The strings as integers, if every one prints back as it is."""
        values, spelling = self._read()
        return values if (spelling == strings.AS_PRINTED).all() else None

    def integers(self) -> Cells:
        """The integers that the strings name, as `12`, `12.0` or `1.2e1`. Others are missing."""
        values, spelling = self._read()
        unread = (spelling == strings.NOT_AN_INTEGER) & (self.sizes() > 2)
        for row in np.flatnonzero(unread).tolist():
            if _SCIENTIFIC.fullmatch(item := self.item(row)):
                number = decimal.Decimal(item.replace(",", "."))
                if number == int(number):
                    values[row] = max(-EXACT_IN_FLOAT, min(int(number), EXACT_IN_FLOAT))
                    spelling[row] = strings.AS_FLOAT
        huge = (values >= EXACT_IN_FLOAT) | (values <= -EXACT_IN_FLOAT)
        if (at := first_true(huge & (spelling == strings.AS_FLOAT))) is not None:
            raise RangeError(
                f"the id {self.item(at)} is a float above 2^53, so it may be rounded", at
            )
        bad = spelling == strings.NOT_AN_INTEGER
        return Cells(values, bad if bad.any() else None)
