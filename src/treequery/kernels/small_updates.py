"""One update or a few, from Python objects to changed indexes in a single compiled call.

As in `small_batches`, it takes only plain cases. For anything else, and for every error, it changes
nothing and says so, and the caller goes the long way.
"""

import math
from typing import NamedTuple

import numpy as np

from treequery.kernels import small_batches
from treequery.kernels.changes import FLOAT, GAP, Change, Store, apply
from treequery.kernels.small_batches import MOST, MOST_NUMBERS, SCALAR, Python, read_keys, size_of
from treequery.kernels.steps import invoke
from treequery.runtime.intrinsics import (
    address_of,
    bits,
    bytes_at,
    float_of,
    int32s_at,
    int64s_at,
    on_stack,
    peek,
)
from treequery.runtime.jit import brief_kernel, inline
from treequery.runtime.objects import (
    as_float,
    dtype_and_flags,
    list_item,
    start_count_step,
    tuple_item,
    tuple_size,
    type_of,
)
from treequery.runtime.types import Array, Int64s, Object

_new_keys, _new_positions = on_stack(np.int64, MOST), on_stack(np.int32, MOST)
_new_words = on_stack(np.int64, MOST_NUMBERS * MOST)
_new_marks = on_stack(np.uint8, MOST_NUMBERS * MOST)


class Target(NamedTuple):
    store: Store
    followers: Object  # see `apply`
    find: Int64s  # a held kernel, from ids to positions
    has_text_ids: bool
    numpy_float_type: Object
    python: Python


@inline
def _read_floats(given: Object, target: Target, words: Array) -> bool:
    """Fill `words` from a float64 array or a list of floats of that size, or from one float."""
    python, kind = target.python, type_of(given)
    if kind == python.array_type:
        if dtype_and_flags(given)[0] != tuple_item(python.dtypes, small_batches.FLOAT):
            return False
        start, _, step = start_count_step(given)
        for i in range(len(words)):
            words[i] = peek(start + i * step)
        return True
    for i in range(len(words)):
        item = list_item(given, i) if kind == python.list_type else given
        if type_of(item) != python.float_type and type_of(item) != target.numpy_float_type:
            return False
        words[i] = bits(as_float(item))
    return True


@inline
def _read_cells(given: Object, target: Target, words: Array, marks: Array) -> bool:
    """The new cells of one column: all integers, all floats, or None for a gap in each."""
    if read_keys(given, False, target.python, words):
        for i in range(len(words)):
            marks[i] = 0
    elif _read_floats(given, target, words):
        for i in range(len(words)):
            marks[i] = FLOAT | GAP * math.isnan(float_of(words[i]))
    elif given == target.python.none:
        for i in range(len(words)):
            words[i], marks[i] = bits(math.nan), GAP
    else:
        return False
    return True


@brief_kernel
def update(target: Target, arguments: Object) -> bool:
    """`arguments` is the nodes, and a tuple with the values of each column. True if it is done."""
    nodes, values, python = tuple_item(arguments, 0), tuple_item(arguments, 1), target.python
    size, columns = size_of(nodes, python), len(target.store.census)
    count = abs(size)
    fits = (size == SCALAR or 0 < size <= MOST) and columns * count <= MOST_NUMBERS * MOST
    if not (fits and target.store.state[0]["is_open"] and tuple_size(values) == columns):
        return False
    keys = int64s_at(address_of(_new_keys()), count)
    positions = int32s_at(address_of(_new_positions()), count)
    is_plain = read_keys(nodes, target.has_text_ids, python, keys)
    if not (is_plain and invoke(address_of(target.find), (keys, positions))):
        return False
    words = int64s_at(address_of(_new_words()), columns * count)
    marks = bytes_at(address_of(_new_marks()), columns * count)
    for column in range(columns):
        given, start = tuple_item(values, column), column * count
        own_words = int64s_at(address_of(words) + 8 * start, count)
        own_marks = bytes_at(address_of(marks) + start, count)
        own_size = size_of(given, python)
        is_plain = own_size in (SCALAR, size) and _read_cells(given, target, own_words, own_marks)
        if not is_plain:
            return False
    return apply(target.store, target.followers, Change(positions, words, marks))
