"""Find the number of an integer key in O(1): by offset where keys are dense, else by hashing.

A key's number is its vertex while a tree is built, and its position afterwards. 0 means absent.
A search never leaves the half of a hash table in which it starts, so two threads can fill one.
"""

from typing import Annotated, Any, NamedTuple, TypeAlias

import numpy as np

from treequery.kernels.gather import ahead
from treequery.runtime.intrinsics import choose, larger, on_stack, prefetch, smaller, unsigned
from treequery.runtime.jit import inline, kernel
from treequery.runtime.types import STRIDED, Array, Int32s, Int64s

SLOT = np.dtype([("key", "i8"), ("number", "u4")])
SLOTS_PER_KEY = 3
BLOCK = 256  # keys whose slots are asked for before any is read

Halves: TypeAlias = int  # of a hash table, as bits
LOWER, UPPER = 1, 2

Slots = Annotated[Array, SLOT]
_Keys = Annotated[Array, "int64", STRIDED]
Numbers: TypeAlias = Annotated[Array, "int32", STRIDED]

_new_indexes = on_stack(np.uint32, BLOCK)


class Direct(NamedTuple):
    first: int
    span: int
    numbers: Int32s  # by key - first + 1; empty where that is the number itself


class Hashed(NamedTuple):
    slots: Slots  # open addressing
    multiplier: int  # odd and random, so that no set of keys is slow every time


@kernel
def bounds(keys: _Keys) -> tuple[int, int]:
    least = most = keys[0]
    for i in range(len(keys)):
        least, most = smaller(least, keys[i]), larger(most, keys[i])
    return least, most


@inline
def _offset(table: Direct, key: int) -> int:
    """From 1; or 0 for a key outside the span."""
    offset = np.uint64(key - table.first)
    return int(unsigned(choose(offset < np.uint64(table.span), np.int64(offset) + 1, 0)))


@kernel
def find_direct(table: Direct, keys: _Keys, out: Numbers) -> None:
    if not len(table.numbers):
        for i in range(len(keys)):
            out[i] = _offset(table, keys[i])
        return
    for i in range(len(keys)):
        prefetch(table.numbers, keys[ahead(keys, i)] - table.first + 1)
        out[i] = table.numbers[unsigned(_offset(table, keys[i]))]


@inline
def is_among(halves: Halves, slots: Array, at: int) -> bool:
    return bool(halves & choose(at < len(slots) >> 1, LOWER, UPPER))


@inline
def next_slot(slots: Array, at: int) -> int:
    half = len(slots) >> 1
    return at + 1 - half if at + 1 == half or at + 1 == len(slots) else at + 1


@inline
def _home(table: Hashed, key: int) -> int:
    """The first slot to try, which is never the last of its half."""
    mixed, half = np.uint64(key * table.multiplier), np.uint64(32)
    mixed = (mixed ^ (mixed >> half)) * np.uint64(table.multiplier)
    home = unsigned((mixed >> half) * np.uint64(len(table.slots) - 2) >> half)
    return int(home + (home >= (len(table.slots) >> 1) - 1))


@inline
def _slot(slots: Array, key: int, home: int) -> Any:
    """The slot that holds the key, or the empty one where it belongs."""
    slot = slots[unsigned(home)]
    at = home + ((slot["key"] != key) & (slot["number"] != 0))  # most collisions, with no branch
    while (slots[unsigned(at)]["key"] != key) & (slots[unsigned(at)]["number"] != 0):
        at = next_slot(slots, at)
    return slots[unsigned(at)]


@inline
def _prefetch_slots(slots: Array, home: int) -> None:
    prefetch(slots, home)
    prefetch(slots, home + 2)


@kernel
def insert(table: Hashed, keys: Int64s, halves: Halves, first: Int32s) -> None:
    """Give each new key the vertex of its row. `first` gets the vertex of its first row."""
    rows, homes = _new_indexes(), _new_indexes()
    for block in range(0, len(keys), BLOCK):
        count = 0
        for row in range(block, smaller(block + BLOCK, len(keys))):
            home = _home(table, keys[unsigned(row)])
            is_own = is_among(halves, table.slots, home)
            _prefetch_slots(table.slots, choose(is_own, home, 0))
            rows[unsigned(count)], homes[unsigned(count)] = row, home  # kept only if it is counted
            count += is_own
        for i in range(count):
            row = rows[i]
            slot = _slot(table.slots, keys[row], homes[i])
            slot["number"] = first[row] = choose(slot["number"] == 0, row + 1, slot["number"])
            slot["key"] = keys[row]


@kernel
def find_hashed(table: Hashed, keys: _Keys, out: Numbers) -> None:
    homes = out  # each gives way to its answer
    for i in range(len(keys)):
        homes[i] = _home(table, keys[i])
    for i in range(len(keys)):
        _prefetch_slots(table.slots, unsigned(homes[ahead(homes, i)]))
        out[i] = _slot(table.slots, keys[i], unsigned(homes[i]))["number"]


@kernel
def insert_direct(table: Direct, keys: Int64s) -> None:
    """Give each key the vertex of its last row."""
    for i in range(len(keys)):
        prefetch(table.numbers, keys[ahead(keys, i)] - table.first + 1)
        table.numbers[unsigned(keys[i] - table.first + 1)] = i + 1


@kernel
def renumber(vertices: Numbers, numbers: Int32s) -> None:
    for i in range(len(vertices)):
        vertices[i] = numbers[unsigned(vertices[i])]


@kernel
def merge_distinct(left: Int64s, right: Int64s, out: Int64s) -> int:
    """Merge two sorted arrays, without repeats. Returns the size of the result."""
    i = j = count = last = 0
    for _ in range(len(left) + len(right)):
        if i < len(left) and j < len(right):
            key = smaller(left[unsigned(i)], right[unsigned(j)])
            from_left = left[unsigned(i)] == key
        else:
            from_left = i < len(left)
            key = left[i] if from_left else right[j]
        out[unsigned(count)] = key
        count += (key != last) | (count == 0)
        i, j, last = i + from_left, j + 1 - from_left, key
    return count
