"""Find the number of an integer key in O(1): by offset where keys are dense, else by hashing.

A key's number is its vertex while a tree is built, and its position afterwards. 0 means absent.
"""

from typing import Annotated, Any, NamedTuple

import numpy as np

from treequery.kernels.gather import ahead
from treequery.runtime.intrinsics import choose, larger, prefetch, smaller, unsigned
from treequery.runtime.jit import inline, kernel
from treequery.runtime.types import STRIDED, Array, Int32s, Int64s

SLOT = np.dtype([("key", "i8"), ("number", "u4")])
SLOTS_PER_KEY = 3

Slots = Annotated[Array, SLOT]
_Keys = Annotated[Array, "int64", STRIDED]
_Numbers = Annotated[Array, "int32", STRIDED]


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
def find_direct(table: Direct, keys: _Keys, out: _Numbers) -> None:
    if not len(table.numbers):
        for i in range(len(keys)):
            out[i] = _offset(table, keys[i])
        return
    for i in range(len(keys)):
        prefetch(table.numbers, keys[ahead(keys, i)] - table.first + 1)
        out[i] = table.numbers[unsigned(_offset(table, keys[i]))]


@inline
def _home(table: Hashed, key: int) -> int:
    """The first slot to try, which is never the last of the table."""
    mixed, half = np.uint64(key * table.multiplier), np.uint64(32)
    mixed = (mixed ^ (mixed >> half)) * np.uint64(table.multiplier)
    return int(unsigned((mixed >> half) * np.uint64(len(table.slots) - 1) >> half))


@inline
def _slot(slots: Array, key: int, home: int) -> Any:
    """The slot that holds the key, or the empty one where it belongs."""
    slot = slots[unsigned(home)]
    at = home + ((slot["key"] != key) & (slot["number"] != 0))  # most collisions, with no branch
    while (slots[unsigned(at)]["key"] != key) & (slots[unsigned(at)]["number"] != 0):
        at = at + 1 if at + 1 < len(slots) else 0
    return slots[unsigned(at)]


@inline
def _find_homes(table: Hashed, keys: Array, homes: Array) -> None:
    for i in range(len(keys)):
        homes[i] = _home(table, keys[i])


@inline
def _slot_in_turn(table: Hashed, keys: Array, homes: Array, i: int) -> Any:
    prefetch(table.slots, homes[ahead(homes, i)])
    prefetch(table.slots, homes[ahead(homes, i)] + 2)
    return _slot(table.slots, keys[i], unsigned(homes[i]))


@kernel
def insert(table: Hashed, keys: Int64s, out: Int32s) -> None:
    """Give each new key the vertex of its row. `out` gets the vertex of each key's first row."""
    _find_homes(table, keys, out)
    for i in range(len(keys)):
        slot = _slot_in_turn(table, keys, out, i)
        out[i] = choose(slot["number"] == 0, i + 1, slot["number"])
        slot["key"], slot["number"] = keys[i], out[i]


@kernel
def find_hashed(table: Hashed, keys: _Keys, out: _Numbers) -> None:
    _find_homes(table, keys, out)
    for i in range(len(keys)):
        out[i] = _slot_in_turn(table, keys, out, i)["number"]


@kernel
def renumber(slots: Slots, numbers: Int32s) -> None:
    for i in range(len(slots)):
        slots[i]["number"] = numbers[slots[i]["number"]]
