"""Find the number of an integer key in O(1): by offset where keys are dense, else by hashing.

A key's number is its vertex while a tree is built, and its position afterwards. 0 means absent.
A search in a hash table starts at the first slot of a cache line, and seldom needs the next line.
It never leaves its half of the table, so two threads can fill one.
"""

from typing import Annotated, Any, NamedTuple, TypeAlias

import numpy as np

from treequery.kernels.gather import ahead
from treequery.runtime.intrinsics import choose, larger, on_stack, prefetch, smaller, unsigned
from treequery.runtime.jit import inline, kernel
from treequery.runtime.types import STRIDED, Array, Int32s, Int64s

SLOT = np.dtype([("key", "i8"), ("unused", "u4"), ("number", "u4")])
LINE = 4  # slots in a cache line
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
def stir(state: int, multiplier: int) -> int:
    """A step of hashing, which can be undone."""
    state *= multiplier
    return state ^ ((state >> 32) & 0xFFFFFFFF)


@inline
def home_of(table: Any, key: int) -> int:
    """The slot at which a search starts."""
    mixed = np.uint64(stir(key, table.multiplier) * table.multiplier) >> np.uint64(32)
    line = mixed * np.uint64(len(table.slots) // LINE) >> np.uint64(32)
    return int(np.int64(line) * LINE)


@inline
def _slot(slots: Array, key: int, at: int) -> Any:
    """From `at` on, the slot that holds the key, or the empty one where it belongs."""
    while (slots[unsigned(at)]["key"] != key) & (slots[unsigned(at)]["number"] != 0):
        at = next_slot(slots, at)
    return slots[unsigned(at)]


@inline
def _place_in_line(slots: Array, key: int, home: int, otherwise: int) -> int:
    """Where a search for the key can start, found with no branch."""
    line, step = np.uint64(home), otherwise
    for earlier in range(LINE - 2, -1, -1):
        step = choose(slots[line + np.uint64(earlier)]["key"] == key, earlier, step)
    return int(np.int64(line) + step)


@inline
def filled_in_line(slots: Array, home: int) -> int:
    """Among all but its last slot, while the table is being filled."""
    filled = 0
    for step in range(LINE - 1):
        filled += slots[np.uint64(home) + np.uint64(step)]["number"] != 0
    return filled


@kernel
def insert(table: Hashed, keys: Int64s, halves: Halves, first: Int32s) -> None:
    """Give each new key the vertex of its row. `first` gets the vertex of its first row."""
    rows, homes = _new_indexes(), _new_indexes()
    for block in range(0, len(keys), BLOCK):
        count = 0
        for row in range(block, smaller(block + BLOCK, len(keys))):
            home = home_of(table, keys[unsigned(row)])
            is_own = is_among(halves, table.slots, home)
            prefetch(table.slots, choose(is_own, home, 0))
            rows[unsigned(count)], homes[unsigned(count)] = row, home  # kept only if it is counted
            count += is_own
        for i in range(count):
            row, filled = rows[i], filled_in_line(table.slots, homes[i])
            at = _place_in_line(table.slots, keys[row], homes[i], filled)
            slot = _slot(table.slots, keys[row], at)
            slot["number"] = first[row] = choose(slot["number"] == 0, row + 1, slot["number"])
            slot["key"] = keys[row]


@kernel
def find_hashed(table: Hashed, keys: _Keys, out: Numbers) -> None:
    """Each loop asks for the memory that the next one reads."""
    homes, unsure, slots = _new_indexes(), _new_indexes(), table.slots
    for block in range(0, len(keys), BLOCK):
        own, numbers, count = keys[block : block + BLOCK], out[block:], 0
        for i in range(len(own)):
            homes[i] = home_of(table, own[i])
            prefetch(slots, homes[i])
        for i in range(len(own)):
            slot = slots[unsigned(_place_in_line(slots, own[i], homes[i], LINE - 1))]
            numbers[i] = slot["number"]
            if slot["key"] != own[i]:
                prefetch(slots, homes[i] + LINE)
                unsure[unsigned(count)] = i
                count += 1
        for i in unsure[:count]:
            numbers[i] = _slot(slots, own[i], homes[i] + LINE - 1)["number"]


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
