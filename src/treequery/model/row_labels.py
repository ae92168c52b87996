"""The labels that a tree's rows had in the frame that built it."""

from typing import Any

import numpy as np

from treequery.errors import InputError
from treequery.inputs.cells import cells, integers, is_mapping
from treequery.inputs.libraries import as_objects, is_pandas_series, library_of
from treequery.runtime.types import Array

SAY_WHICH = (
    'Say which: values.rename_axis("id") goes by id, and values.to_numpy() by position'
    " (for row labels, take values.loc[frame.index] first)"
)
_TWO_FRAMES = (
    "an unnamed index could count this tree's rows, or hold the labels of the frame that it first"
    f" came from, which had an index of its own. {SAY_WHICH}"
)


def names_ids(index: Any) -> bool:
    """Whether a pandas index says that it holds ids: it does if it is named, or is text."""
    values = getattr(index, "categories", index)
    return index.name is not None or values.inferred_type == "string"


def counts_rows(index: Any) -> bool:
    """Whether a pandas index is the default one: 0, 1, 2 and so on, with no name."""
    import pandas as pd

    return index.name is None and bool(index.equals(pd.RangeIndex(len(index))))


class RowLabels:
    """The labels 0, 1, 2 and so on, which rows have unless a frame gave them others."""

    def rows_of(self, keys: Any, count: int) -> Array | None:
        """The row of each key among so many; None unless each is the label of a row of its own.

        `keys` is a pandas index or a list.
        """
        rows = self._find(keys, count)
        if rows is None or not len(rows):
            return rows
        if rows.min() < 0 or rows.max() >= count:
            return None
        used = np.zeros(count, bool)
        used[rows] = True
        return rows if np.count_nonzero(used) == len(rows) else None

    def _find(self, keys: Any, count: int) -> Array | None:
        whole = integers(cells(as_objects(keys) if isinstance(keys, list) else keys))
        return whole.data.astype(np.int64) if whole.missing is None else None

    def are_named_like(self, index: Any) -> bool:
        """Whether an index that names ids may as well be the frame's own."""
        return False

    def inherited(self, count: int, new_count: int) -> "RowLabels":
        """The labels of a tree that is derived from this one, and has other rows."""
        return self if new_count >= count else LOST

    @property
    def are_own_numbers(self) -> bool:
        """Whether a frame gave labels that a Series could show as an unnamed index."""
        return False


class FrameLabels(RowLabels):
    """The index of a pandas frame, or the inner keys of a dict of dicts."""

    def __init__(self, labels: Any) -> None:
        self._labels = labels
        self._are_index = library_of(labels) == "pandas"

    def _find(self, keys: Any, count: int) -> Array | None:
        labels = self._labels
        if labels.equals(keys) if self._are_index else labels == list(keys):
            return np.arange(len(labels))
        if self._are_index and library_of(keys) == "pandas":
            comparable = labels.is_unique and labels.nlevels == keys.nlevels
            return labels.get_indexer(keys) if comparable else None
        row_of = {label: row for row, label in enumerate(labels)}
        if len(row_of) < len(labels):
            return None
        return np.array([row_of.get(key, -1) for key in keys], np.int64)

    def are_named_like(self, index: Any) -> bool:
        return self._are_index and names_ids(self._labels) and self._labels.name == index.name

    def inherited(self, count: int, new_count: int) -> RowLabels:
        return InheritedLabels(self._labels) if new_count >= count else LOST

    @property
    def are_own_numbers(self) -> bool:
        return not (self._are_index and names_ids(self._labels))


class InheritedLabels(FrameLabels):
    """Of a derived tree that has all its source's rows. 0, 1, 2 and so on may also be its own."""

    def _find(self, keys: Any, count: int) -> Array | None:
        theirs, own = super()._find(keys, count), LOST.rows_of(keys, count)
        if theirs is None or (theirs < 0).any():
            return own
        if own is not None and not np.array_equal(theirs, own):
            raise InputError(_TWO_FRAMES)
        return theirs


class UnsavedLabels(RowLabels):
    """Of a tree that was opened from a file, and had labels of its own before it was saved."""

    def _find(self, keys: Any, count: int) -> Array | None:
        raise InputError(_TWO_FRAMES)

    @property
    def are_own_numbers(self) -> bool:
        return True


class LostLabels(RowLabels):
    """Of a part of a tree. A label could be of its own rows or of its source's.

    So only the labels of all its own rows, in order, are taken as such.
    """

    def _find(self, keys: Any, count: int) -> Array | None:
        rows = super()._find(keys, count)
        return rows if rows is not None and np.array_equal(rows, np.arange(count)) else None


COUNTING, LOST = RowLabels(), LostLabels()


def labels_of(column: Any) -> RowLabels:
    """The labels that a column gives to its rows, if it is a pandas Series or a mapping."""
    if is_mapping(column):
        return FrameLabels(list(column))
    if is_pandas_series(column) and not counts_rows(column.index):
        return FrameLabels(column.index.copy(deep=True))
    return COUNTING
