"""Build hash tables, and refuse the repeats that building one finds."""

import os
from collections.abc import Callable

import numpy as np

from treequery.errors import InputError
from treequery.inputs.cells import first_true
from treequery.inputs.id_columns import Keys
from treequery.inputs.packed_text import Text
from treequery.kernels import lookup, text_index
from treequery.kernels.types import Positions, Vertices
from treequery.runtime.arrays import empty, plain, zeros
from treequery.runtime.threads import CHUNK, LONG_CHUNK, spread, thread_count
from treequery.runtime.types import Array, Bools, Dtype

SEE_CHECK = "tq.check (treequery check) lists every fault"


def random_multiplier() -> int:
    """An odd number for hashing, new each time, so that no set of keys is always slow."""
    return int.from_bytes(os.urandom(8), "little") >> 1 | 1


def _insert(insert: Callable[..., None], table: object, keys: Array, count: int) -> Vertices:
    first, halves = empty(count, np.int32), [lookup.LOWER | lookup.UPPER]
    if count > CHUNK and thread_count() > 1:
        halves = [lookup.LOWER, lookup.UPPER]
    spread(lambda at, _: insert(table, keys, halves[at], first), len(halves), 1)
    return first


def _empty_slots(count: int, slot: Dtype) -> Array:
    """Each half has room for all keys, and one slot to spare, which ends every search."""
    return zeros(2 * (count // lookup.LINE + 1) * lookup.LINE, slot)


def hash_table(keys: Array) -> tuple[lookup.Hashed, Vertices]:
    """A table of the keys, and the vertex of each one's first row."""
    table = lookup.Hashed(_empty_slots(len(keys), lookup.SLOT), random_multiplier())
    return table, _insert(lookup.insert, table, plain(keys), len(keys))


def text_table(text: Text) -> tuple[text_index.Table, Vertices]:
    """`hash_table` for strings."""
    slots = _empty_slots(len(text), text_index.SLOT)
    table = text_index.Table(slots, random_multiplier(), text.data)
    return table, _insert(text_index.insert, table, text.starts, len(text))


def first_vertices(keys: Keys) -> Vertices:
    """For each key, the vertex of the first row that holds it."""
    return text_table(keys)[1] if isinstance(keys, Text) else hash_table(keys)[1]


def renumber_slots(slots: Array, numbers: Positions) -> None:
    vertices = slots["number"].view(np.int32)
    spread(lambda lo, hi: lookup.renumber(vertices[lo:hi], numbers), len(slots), LONG_CHUNK)


def repeats(first: Vertices) -> Bools:
    """Which rows are not the first with their key."""
    repeated: Bools = first != np.arange(1, len(first) + 1, dtype=np.int32)
    return repeated


def refuse_repeats(keys: Keys, holder: Vertices) -> None:
    """`holder` has, for each row, the one vertex that an index keeps for its key."""
    if (row := first_true(repeats(holder))) is not None:
        later = max(row, int(holder[row]) - 1)
        raise InputError(f"the id {keys.item(row)!r} is repeated; {SEE_CHECK}", later)
