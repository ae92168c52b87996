"""The columns in a Newick tree's text: support values in its labels, and its annotations."""

import math
from typing import NamedTuple

import numpy as np

from treequery.inputs.cells import Cells
from treequery.inputs.packed_text import Text
from treequery.io.formats.newick_text import Statement, all_unquoted, new_spans, part_of, spaced
from treequery.kernels import newick_annotations
from treequery.kernels.decimals import floats_at, powers_of_ten
from treequery.kernels.newick_annotations import Annotations
from treequery.kernels.newick_words import Spans
from treequery.kernels.types import Rows
from treequery.limits import require_memory
from treequery.model.columns import Column
from treequery.model.ids import first_rows
from treequery.runtime.threads import spread
from treequery.runtime.types import Array, Bytes, Int64s

_IS_QUOTE = np.array([byte in b"'\"" for byte in range(256)])
_NUMBER_WORDS = {
    **dict.fromkeys(("", "na", "nan", "null", "none", "?"), math.nan),
    **dict.fromkeys(("inf", "infinity"), math.inf),
    **dict.fromkeys(("-inf", "-infinity"), -math.inf),
}


def support_name(index: int) -> str:
    """The column of the first, the second, ... number of labels such as `95/100`."""
    return f"support_{index + 1}" if index else "support"


def read_supports(labels: Text, rows: Rows, is_tip: Array) -> tuple[list[Array], Array]:
    """The numbers that inner labels start with, as in `95`, `95/100` and `95:name`.

    Returns the first numbers by row, the second ones, and so on; and the bytes that they take in
    each label.
    """
    supports: list[Array] = []
    sizes, counts = np.empty(len(labels), np.int32), [1]

    def read_part(lo: int, hi: int) -> None:
        where = labels.data, labels.starts[lo:hi], rows[lo:hi], is_tip, len(supports) - 1
        most = newick_annotations.read_supports(*where, powers_of_ten(), supports[-1], sizes[lo:hi])
        counts.append(most)

    while len(supports) < max(counts):
        supports.append(np.full(len(is_tip), np.nan))
        spread(read_part, len(labels))
    return supports[: max(counts[1:], default=0)], sizes


class _Values(NamedTuple):
    """The values of all annotations."""

    text: Text
    numbers: Array
    is_word: Array  # it is not written in digits
    is_quoted: Array

    @classmethod
    def read(cls, data: Bytes, spans: Spans) -> "_Values":
        text = all_unquoted(data, spans)
        numbers, ends = floats_at(text.data, text.starts[:-1])
        is_word = np.isnan(numbers) | (ends != text.starts[1:] - 1)
        return cls(text, numbers, is_word, _IS_QUOTE[data[spans.start]])

    def column(self, group: Array, rows: Array, count: int) -> Cells | Text:
        """So many cells, with the values of a group in these rows."""
        numbers = self._as_numbers(group)
        if numbers is None:
            return spaced(self.text.take(group), rows, count)
        present = ~np.isnan(numbers)
        if ((numbers == np.floor(numbers)) == present).all():
            integers = self.text.take(group[present]).printed_integers()
            if integers is not None:
                whole, missing = np.zeros(count, np.int64), np.ones(count, bool)
                whole[rows[present]], missing[rows[present]] = integers, False
                return Cells(whole, missing if missing.any() else None)
        floats = np.full(count, np.nan)
        floats[rows] = numbers
        return Cells(floats)

    def _as_numbers(self, group: Array) -> Array | None:
        """If at least one is a number, and the others are missing."""
        numbers, is_word = self.numbers[group], self.is_word[group]
        if self.is_quoted[group].any():
            return None
        if is_word.any():
            words = group[is_word]
            if self.text.item(words[0]).lower() not in _NUMBER_WORDS:
                return None  # the usual case for text, found without looking at every cell
            meanings = [_NUMBER_WORDS.get(word.lower()) for word in self.text.take(words).to_list()]
            if None in meanings:
                return None
            numbers[is_word] = meanings
        return None if np.isnan(numbers).all() else numbers


def annotation_columns(text: Statement, starts: Int64s) -> dict[str, Column]:
    """A column for each key, in order of first use. `starts` has each row's own text."""
    if b"[" not in text.content:
        return {}
    data = text.data
    room = int(np.count_nonzero(data == ord("=")))
    found = Annotations(np.empty(room, np.int32), new_spans(room), new_spans(room))
    count = newick_annotations.find_annotations(data, starts, found)
    if not count:
        return {}
    keys = all_unquoted(data, part_of(found.key, 0, count))
    values = _Values.read(data, part_of(found.value, 0, count))
    rows = found.row[:count]
    key = first_rows(keys).astype(np.int64)
    earlier_uses = _earlier_equals(rows.astype(np.int64) * count + key)  # of that key on that node
    groups = _groups(key * count + earlier_uses)
    require_memory(9 * len(starts) * len(groups), f"a tree with {len(groups):,} annotation keys")
    columns = {}
    for group in groups:
        name, uses = keys.item(group[0]), earlier_uses[group[0]]
        if not name:
            continue
        if uses:
            name += f"_{uses + 1}"
        while name in columns:
            name += "_annotation"
        columns[name] = Column(values.column(group, rows[group], len(starts)))
    return columns


def _groups(numbers: Array) -> list[Array]:
    """For each distinct number, from the least, the indexes that hold it."""
    order = np.argsort(numbers, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(numbers[order])) + 1)


def _earlier_equals(numbers: Array) -> Array:
    """For each number, how many before it are equal to it."""
    order = np.argsort(numbers, kind="stable")
    counts = np.empty(len(numbers), np.int64)
    counts[order] = np.arange(len(numbers)) - np.searchsorted(numbers[order], numbers[order])
    return counts
