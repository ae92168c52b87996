"""Find the vertex of an integer key in O(1): by offset where keys are dense, else by hashing.

Vertex 0 means that the key is absent. Each lookup ends by reading `through[vertex]`, so the same
loops give vertices while a tree is built and positions afterwards.
"""

from typing import NamedTuple

import numpy as np

from treequery.kernels.gather import ahead
from treequery.runtime.arrays import Array
from treequery.runtime.intrinsics import choose, larger, prefetch, smaller, unsigned
from treequery.runtime.jit import inline, kernel

SLOT = np.dtype([("key", "i8"), ("vertex", "u4")])


class Direct(NamedTuple):
    first: int
    span: int
    vertices: Array  # by key - first + 1; empty where that is the vertex itself


class Hashed(NamedTuple):
    slots: Array  # open addressing; a power of two of them
    multiplier: int  # odd and random, so that no set of keys is slow every time
    shift: int


@kernel
def bounds(keys: Array) -> tuple[int, int]:
    least = most = keys[0]
    for i in range(len(keys)):
        least, most = smaller(least, keys[i]), larger(most, keys[i])
    return least, most


@inline
def _direct_vertex(table: Direct, key: int) -> int:
    offset = np.uint64(key - table.first)
    vertex = unsigned(choose(offset < np.uint64(table.span), np.int64(offset) + 1, 0))
    return int(unsigned(table.vertices[vertex]) if len(table.vertices) else vertex)


@kernel
def find_direct(table: Direct, keys: Array, through: Array, out: Array) -> None:
    for i in range(len(keys)):
        vertex = unsigned(_direct_vertex(table, keys[i]))
        out[i] = through[vertex] if len(through) else vertex


@inline
def _home(table: Hashed, key: int) -> int:
    mixed = np.uint64(key * table.multiplier)
    mixed = (mixed ^ (mixed >> np.uint64(32))) * np.uint64(table.multiplier)
    return int(unsigned(mixed >> np.uint64(table.shift)))


@inline
def _slot(table: Hashed, key: int) -> int:
    """The slot that holds the key, or the empty one where it belongs."""
    slots, at = table.slots, _home(table, key)
    mask = len(slots) - 1
    at += (slots[at]["key"] != key) & (slots[at]["vertex"] != 0)  # most collisions, no branch
    at &= mask
    while (slots[unsigned(at)]["key"] != key) & (slots[unsigned(at)]["vertex"] != 0):
        at = (at + 1) & mask
    return int(at)


@kernel
def insert(table: Hashed, keys: Array, out: Array) -> None:
    """Give each new key the vertex of its row. `out` gets the vertex of each key's first row."""
    for i in range(len(keys)):
        prefetch(table.slots, _home(table, keys[ahead(keys, i)]))
        slot = table.slots[unsigned(_slot(table, keys[i]))]
        slot["key"], slot["vertex"] = keys[i], choose(slot["vertex"] == 0, i + 1, slot["vertex"])
        out[i] = slot["vertex"]


@kernel
def find_hashed(table: Hashed, keys: Array, through: Array, out: Array) -> None:
    for i in range(len(keys)):
        prefetch(table.slots, _home(table, keys[ahead(keys, i)]))
        out[i] = table.slots[unsigned(_slot(table, keys[i]))]["vertex"]
    if len(through):
        for i in range(len(keys)):
            out[i] = through[unsigned(out[i])]


def _find_one(table: Hashed, through: Array, key: int) -> int:
    return int(through[table.slots[_slot(table, key)]["vertex"]])


find_one = kernel(_find_one, brief=True)
