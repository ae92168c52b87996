"""Change values in place, and have every index follow, in one call that keeps the GIL.

A `Store` keeps each cell as it was given: an integer, a float or a gap. Its census says what dtype
a fresh object would have, and a question's first step checks that its index still fits that.
"""

import math
from typing import Annotated, NamedTuple

import numpy as np

from treequery.kernels.coding import Coding, encode
from treequery.kernels.gather import ahead
from treequery.kernels.heavy_paths import PLACE, TILE
from treequery.kernels.small_batches import EXACT_IN_FLOAT
from treequery.kernels.steps import Batch, invoke
from treequery.kernels.types import Positions
from treequery.runtime.intrinsics import (
    address_of,
    array_at,
    bits,
    float_of,
    int32s_at,
    on_stack,
    prefetch,
    smaller,
    unsigned,
)
from treequery.runtime.jit import brief_kernel, inline, kernel
from treequery.runtime.objects import list_item, list_size, start_count_step, tuple_item
from treequery.runtime.types import Array, Bools, Bytes, Int64s, Object, OneOf

# The marks of a cell. An integer has none, and NaN has the first two.
FLOAT, GAP, UNUSED = 1, 2, 4

_MOST_WORDS = 4096  # of the codes of one tile
_FEW = 16  # changes; the later loops look ahead by themselves in a longer batch

# How many cells of a column have each mark, and whether an integer may be too large for a float.
CENSUS = np.dtype([("floats", "i8"), ("gaps", "i8"), ("may_round", "?")], align=True)
STATE = np.dtype(
    [
        ("growth", "f8"),  # of the sum of the values' sizes, in the last update
        ("peak", "f8"),  # the most that it had grown on the way
        ("asked", "i8"),  # queries since then, but for those in small batches
        ("places", "i8"),  # the address of the indexes' `HeavyPaths.place`, only to prefetch
        ("is_open", "?"),  # to updates that take no lock
    ],
    align=True,
)
# `room` is how much the sum of the values' sizes may still grow.
HEALTH = np.dtype([("room", "f8"), ("is_broken", "?")], align=True)

_Census = Annotated[Array, CENSUS]
_Health = Annotated[Array, HEALTH]
_Items = Annotated[Array, OneOf("uint8", "int64")]

_new_codes = on_stack(np.int64, _MOST_WORDS)
_places_at = array_at(PLACE)


class Store(NamedTuple):
    """Columns of cells by position, one after the other."""

    words: Int64s  # a cell that has a mark is a float, as its bits
    marks: Bytes
    census: _Census  # by column
    state: Annotated[Array, STATE]  # one record


class Change(NamedTuple):
    """New cells for some positions, one column after the other."""

    positions: Positions
    words: Int64s
    marks: Bytes


@inline
def _number(word: int, mark: int) -> float:
    return float(float_of(word)) if mark else float(word)


@inline
def _size(word: int, mark: int) -> float:
    return 0.0 if mark & GAP else abs(_number(word, mark))


@kernel
def scatter(target: _Items, positions: Positions, items: _Items) -> None:
    """`target[positions] = items`, in order, for a change too large to be worth following."""
    for i in range(len(positions)):
        prefetch(target, positions[ahead(positions, i)])
        target[unsigned(positions[i])] = items[i]


@inline
def _write_cells(store: Store, change: Change) -> None:
    positions, size = change.positions, len(store.words) // len(store.census)
    growth = peak = 0.0
    for column in range(len(store.census)):
        floats = gaps = 0
        for i in range(len(positions)):
            soon = column * size + positions[ahead(positions, i)]
            prefetch(store.words, soon)
            prefetch(store.marks, soon)
            at, given = np.uint64(column * size + positions[i]), column * len(positions) + i
            word, mark = change.words[np.uint64(given)], change.marks[np.uint64(given)]
            old_word, old_mark = store.words[at], store.marks[at]
            floats += (mark & FLOAT) - (old_mark & FLOAT)
            gaps += (mark & GAP) - (old_mark & GAP)
            growth += _size(word, mark) - _size(old_word, old_mark)
            peak = growth if growth > peak else peak
            store.words[at], store.marks[at] = word, mark
        store.census[column]["floats"] += floats
        store.census[column]["gaps"] += gaps // GAP
    state = store.state[0]
    state["growth"], state["peak"], state["asked"] = growth, peak, 0


class Follower(NamedTuple):
    """How one index takes in the cells of a store."""

    store: Store
    set_codes: Int64s  # a held kernel of `segments`
    coding: Coding
    are_floats: Bools  # for each column that it reads: whether as floats
    blank: Int64s  # the code of a row that has a gap, or a float where it reads integers
    low: float  # it breaks at a value that is not between these two; NaN for no limit
    high: float
    health: _Health  # one record


@inline
def _encode_row(follower: Follower, x: int, codes: Array, start: int) -> bool:
    """Write the code of the cells at x. False if the index cannot take them."""
    store, are_floats, blank = follower.store, follower.are_floats, follower.blank
    size, is_blank, is_outside = len(store.words) // len(store.census), False, False
    codes[start] = 0  # for an index that reads no column
    for column in range(len(store.census)):
        word, mark = store.words[column * size + x], store.marks[column * size + x]
        is_blank |= mark & GAP != 0
        if column < len(are_floats):
            number = _number(word, mark)
            is_blank |= (mark != 0) & ~are_floats[column]
            is_outside |= (number <= follower.low) | (number >= follower.high)
            word = bits(number) if are_floats[column] else word
            codes[start + column] = encode(follower.coding, word)
    for field in range(len(blank) if is_blank else 0):
        codes[start + field] = blank[field]
    return is_blank or not is_outside


@kernel
def follow(follower: Follower, positions: Positions) -> None:
    """Bring an index up to date with the cells at these positions, or else mark it as broken."""
    health, width, codes = follower.health[0], len(follower.blank), _new_codes()
    state, is_sound, start = follower.store.state[0], not health["is_broken"], 0
    if health["room"] < math.inf:
        is_sound &= health["room"] >= state["peak"]
        health["room"] -= state["growth"]
    while is_sound and start < len(positions):
        count = smaller(len(positions) - start, TILE if width * TILE <= _MOST_WORDS else 1)
        tile = int32s_at(address_of(positions) + 4 * start, count)
        for i in range(count):
            is_sound &= _encode_row(follower, tile[i], codes, i * width)
        is_sound = is_sound and invoke(address_of(follower.set_codes), (tile, codes))
        start += count
    health["is_broken"] = not is_sound


@inline
def _is_plain(store: Store, change: Change) -> bool:
    """False if the change may have to be refused: for a root, or an integer that would round."""
    count, is_plain = len(change.positions), True
    for x in change.positions:
        is_plain &= store.marks[unsigned(x)] != UNUSED
    for column in range(len(store.census)):
        census = store.census[column]
        may_round, has_marks = census["may_round"], census["floats"] + census["gaps"] > 0
        for i in range(column * count, (column + 1) * count):
            word, mark = change.words[np.uint64(i)], change.marks[np.uint64(i)]
            may_round |= ((word > EXACT_IN_FLOAT) | (word < -EXACT_IN_FLOAT)) & (mark == 0)
            has_marks |= mark != 0
        census["may_round"] = may_round
        is_plain &= not (may_round and has_marks)
    return is_plain


@brief_kernel
def apply(store: Store, followers: Object, change: Change) -> bool:
    """Make a plain change, or else none. `followers` is a list of tuples: a held `follow` first."""
    for i in range(smaller(len(change.positions), _FEW)):  # to wait for all of these at once
        prefetch(store.words, change.positions[i])
        prefetch(_places_at(store.state[0]["places"], 0), change.positions[i])
    if not _is_plain(store, change):
        return False
    _write_cells(store, change)
    for i in range(list_size(followers)):
        invoke(start_count_step(tuple_item(list_item(followers, i), 0))[0], (change.positions,))
    return True


class Guard(NamedTuple):
    census: _Census
    expected: _Census  # only whether each count is 0 matters
    health: _Health


@kernel
def require_current(guard: Guard, batch: Batch) -> None:
    """A step that fails if the question was made for values of another kind, or its index broke."""
    is_current = not guard.health[0]["is_broken"]
    for column in range(len(guard.census)):
        now, then = guard.census[column], guard.expected[column]
        is_current &= (now["floats"] > 0) == (then["floats"] > 0)
        is_current &= (now["gaps"] > 0) == (then["gaps"] > 0)
    if not is_current:
        raise IndexError
