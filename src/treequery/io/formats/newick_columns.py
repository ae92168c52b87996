"""The columns in a Newick tree's text: support values in its labels, and its annotations."""

import math

import numpy as np

from treequery.inputs.cells import Cells
from treequery.inputs.packed_text import Text
from treequery.io.formats.newick_text import Statement, all_unquoted, new_spans, part_of, spaced
from treequery.kernels.decimals import floats_at
from treequery.kernels.newick_annotations import Annotations, find_annotations
from treequery.limits import require_memory
from treequery.model.columns import Column
from treequery.model.ids import first_rows
from treequery.runtime.types import Array, Bytes, Int64s

MOST_SUPPORTS = 8  # in one label

_AFTER_SUPPORT = list(b"\0/:")
_QUOTES = list(b"'\"")
_NUMBER_WORDS = {
    **dict.fromkeys(("", "na", "nan", "null", "none", "?"), math.nan),
    **dict.fromkeys(("inf", "infinity"), math.inf),
    **dict.fromkeys(("-inf", "-infinity"), -math.inf),
}


def support_name(index: int) -> str:
    """The column of the first, the second, ... number of labels such as `95/100`."""
    return f"support_{index + 1}" if index else "support"


def read_supports(data: Bytes, starts: Int64s) -> tuple[list[Array], Int64s]:
    """The numbers that labels start with, as in `95`, `95/100` and `95:name`, and where they end.

    The first array has each label's first number, or NaN, and so on.
    """
    supports: list[Array] = []
    ends, going = starts.copy(), np.arange(len(starts))
    while len(supports) < MOST_SUPPORTS:
        numbers, after = floats_at(data, ends[going] + bool(supports))
        is_support = np.isfinite(numbers) & np.isin(data[after], _AFTER_SUPPORT)
        going = going[is_support]
        if not len(going):
            break
        supports.append(np.full(len(starts), np.nan))
        supports[-1][going], ends[going] = numbers[is_support], after[is_support]
        going = going[data[ends[going]] == ord("/")]
    return supports, ends


def annotation_columns(text: Statement, starts: Int64s) -> dict[str, Column]:
    """A column for each key, in order of first use. `starts` has each row's own text."""
    if b"[" not in text.content:
        return {}
    data = text.data
    room = int(np.count_nonzero(data == ord("=")))
    found = Annotations(np.empty(room, np.int32), new_spans(room), new_spans(room))
    count = find_annotations(data, starts, found)
    if not count:
        return {}
    keys = all_unquoted(data, part_of(found.key, 0, count))
    values = all_unquoted(data, part_of(found.value, 0, count))
    is_quoted = np.isin(data[found.value.start[:count]], _QUOTES)
    groups = _by_column(first_rows(keys), found.row[:count])
    require_memory(9 * len(starts) * len(groups), f"a tree with {len(groups):,} annotation keys")
    columns = {}
    for group in groups:
        if key := keys.item(group[0]):
            name, repeats = key, 1
            while name in columns:
                repeats += 1
                name = f"{key}_{repeats}"
            cells, rows = values.take(group), found.row[group]
            numbers = None if is_quoted[group].any() else _numbers(cells, rows, len(starts))
            columns[name] = Column(numbers or spaced(cells, rows, len(starts)))
    return columns


def _by_column(key: Array, row: Array) -> list[Array]:
    """The indexes of each column's annotations. A key that a node has twice makes two columns."""
    order = np.argsort(key, kind="stable")
    groups = []
    for group in np.split(order, np.flatnonzero(np.diff(key[order])) + 1):
        rows = row[group]
        if (rows[1:] > rows[:-1]).all():
            groups.append(group)
        else:
            earlier_uses = np.arange(len(rows)) - np.searchsorted(rows, rows)
            groups += [group[earlier_uses == uses] for uses in range(earlier_uses.max() + 1)]
    return groups


def _numbers(cells: Text, rows: Array, count: int) -> Cells | None:
    """A column of so many rows, if all the cells are numbers or missing."""
    numbers, ends = floats_at(cells.data, cells.starts[:-1])
    is_word = np.isnan(numbers) | (ends != cells.starts[1:] - 1)
    if is_word[0] and cells.item(0).lower() not in _NUMBER_WORDS:
        return None  # the usual case for text, found without looking at every cell
    words = [word.lower() for word in cells.take(np.flatnonzero(is_word)).to_list()]
    if not _NUMBER_WORDS.keys() >= set(words):
        return None
    numbers[is_word] = [_NUMBER_WORDS[word] for word in words]
    present = np.flatnonzero(~np.isnan(numbers))
    if not len(present):
        return None
    integers = cells.take(present).printed_integers()
    if integers is None:
        floats = np.full(count, np.nan)
        floats[rows] = numbers
        return Cells(floats)
    whole, missing = np.zeros(count, np.int64), np.ones(count, bool)
    whole[rows[present]], missing[rows[present]] = integers, False
    return Cells(whole, missing if missing.any() else None)
