"""Between columns of `Values`, which never change, and a `Store` of cells, which does."""

import functools
from collections.abc import Sequence

import numpy as np

from treequery.inputs.cells import require_exact_in_float
from treequery.kernels.changes import CENSUS, FLOAT, GAP, STATE, UNUSED, Change, Store, scatter
from treequery.queries.values import Values
from treequery.runtime.arrays import allocate
from treequery.runtime.threads import together
from treequery.runtime.types import Array


def _by_column(store: Store) -> list[tuple[Array, Array, Array]]:
    shape = len(store.census), -1
    return list(
        zip(store.words.reshape(shape), store.marks.reshape(shape), store.census, strict=True)
    )


def marks_of(floats: Array, mark: int) -> Array:
    """This mark for each, and that of a gap too for each NaN."""
    return np.asarray(np.isnan(floats).view(np.uint8) * np.uint8(GAP) | np.uint8(mark))


def _take_census(marks: Array, counts: Array) -> None:
    counts["floats"] = np.count_nonzero(marks & FLOAT)
    counts["gaps"] = np.count_nonzero(marks & GAP)


def store_of(columns: Sequence[Values]) -> Store:
    size = len(columns) * len(columns[0].data)
    census, state = np.zeros(len(columns), CENSUS), np.zeros(1, STATE)
    store = Store(allocate(size, np.int64), np.zeros(size, np.uint8), census, state)
    for values, (words, marks, counts) in zip(columns, _by_column(store), strict=True):
        words[:] = values.data.view(np.int64)
        if values.marks is not None:
            marks[:] = values.marks
        elif values.is_float:
            marks[:] = marks_of(values.data, 0 if values.given_as_integers else FLOAT)
        marks[values.unused] = UNUSED
        if values.is_float:
            np.copyto(words, values.data, "unsafe", where=marks == 0)
            _take_census(marks, counts)
    return store


def overwrite(store: Store, change: Change) -> None:
    """Make any change to a store that no index follows and no other thread knows."""
    positions, count = change.positions, len(change.positions)
    for column, (words, marks, counts) in enumerate(_by_column(store)):
        own = slice(column * count, (column + 1) * count)
        together(
            count,
            functools.partial(scatter, words, positions, change.words[own]),
            functools.partial(scatter, marks, positions, change.marks[own]),
        )
        _take_census(marks, counts)


def copy_of(store: Store) -> Store:
    words = allocate(len(store.words), np.int64)
    words[:] = store.words
    return Store(words, store.marks.copy(), store.census.copy(), store.state.copy())


def columns_of(store: Store, like: Values) -> list[Values]:
    """The cells as `Tree.along` would take them. It takes over the store's arrays."""
    columns = []
    for words, marks, counts in _by_column(store):
        if not (counts["floats"] or counts["gaps"]):
            columns.append(like.replaced(words, True, None))
            continue
        data, are_integers = words.view(np.float64), np.flatnonzero(marks == 0)
        require_exact_in_float(words[are_integers], f"with gaps or floats, the {like.what}")
        data[are_integers] = words[are_integers]
        columns.append(like.replaced(data, not counts["floats"], marks))
    return columns
