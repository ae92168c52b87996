"""Sort many stretches of pairs (key, row), most of them short. A merge sort: O(n log n)."""

from typing import NamedTuple

from treequery.kernels.types import Rows
from treequery.runtime.intrinsics import choose, unsigned
from treequery.runtime.jit import inline, kernel
from treequery.runtime.types import Int64s

_RUN = 32  # so many are sorted by insertion


class Pairs(NamedTuple):
    key: Int64s  # the bits of floats that are not negative sort as the floats do
    row: Rows


@inline
def _is_before(key: int, row: int, other_key: int, other_row: int) -> bool:
    return key < other_key + (row < other_row)  # at equal keys, the lesser row


@inline
def _insertion_sort(pairs: Pairs, start: int, stop: int) -> None:
    keys, rows = pairs
    for i in range(start + 1, stop):
        key, row, at = keys[unsigned(i)], rows[unsigned(i)], i
        while at > start and _is_before(key, row, keys[unsigned(at - 1)], rows[unsigned(at - 1)]):
            keys[unsigned(at)], rows[unsigned(at)] = keys[unsigned(at - 1)], rows[unsigned(at - 1)]
            at -= 1
        keys[unsigned(at)], rows[unsigned(at)] = key, row


@inline
def _merge(pairs: Pairs, spare: Pairs, start: int, middle: int, stop: int) -> None:
    keys, rows = pairs
    for i in range(middle - start):
        spare.key[i], spare.row[i] = keys[unsigned(start + i)], rows[unsigned(start + i)]
    left, right, at = 0, middle, start
    while at < right:
        key, row = spare.key[unsigned(left)], spare.row[unsigned(left)]
        other = unsigned(min(right, stop - 1))
        from_right = (right < stop) & _is_before(keys[other], rows[other], key, row)
        keys[unsigned(at)] = choose(from_right, keys[other], key)
        rows[unsigned(at)] = choose(from_right, rows[other], row)
        left, right, at = left + 1 - from_right, right + from_right, at + 1


@kernel
def sort_stretches(pairs: Pairs, ends: Int64s, spare: Pairs) -> None:
    """Sort from each of `ends` to the next. `spare` is as long as the longest stretch."""
    start = 0
    for stop in ends:
        for first in range(start, stop, _RUN):
            _insertion_sort(pairs, first, min(first + _RUN, stop))
        run = _RUN
        while run < stop - start:
            for first in range(start, stop - run, 2 * run):
                _merge(pairs, spare, first, first + run, min(first + 2 * run, stop))
            run *= 2
        start = stop
