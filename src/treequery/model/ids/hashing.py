"""Hash tables of integer keys, and the repeats that building one finds."""

import os

import numpy as np

from treequery.errors import InputError
from treequery.inputs.cells import first_true
from treequery.inputs.id_columns import Keys
from treequery.kernels import lookup
from treequery.kernels.types import Vertices
from treequery.runtime.arrays import plain, zeros
from treequery.runtime.types import Array, Bools

SEE_CHECK = "tq.check (treequery check) lists every fault"


def random_multiplier() -> int:
    """An odd number for hashing, new each time, so that no set of keys is always slow."""
    return int.from_bytes(os.urandom(8), "little") >> 1 | 1


def hash_table(keys: Array) -> tuple[lookup.Hashed, Vertices]:
    """A table of the keys, and the vertex of each one's first row."""
    slots = zeros(lookup.SLOTS_PER_KEY * len(keys) + 2, lookup.SLOT)
    table = lookup.Hashed(slots, random_multiplier())
    first = np.empty(len(keys), np.int32)
    lookup.insert(table, plain(keys), first)
    return table, first


def repeats(first: Vertices) -> Bools:
    """Which rows are not the first with their key."""
    repeated: Bools = first != np.arange(1, len(first) + 1, dtype=np.int32)
    return repeated


def refuse_repeats(keys: Keys, holder: Vertices) -> None:
    """`holder` has, for each row, the one vertex that an index keeps for its key."""
    if (row := first_true(repeats(holder))) is not None:
        later = max(row, int(holder[row]) - 1)
        raise InputError(f"the id {keys.item(row)!r} is repeated; {SEE_CHECK}", later)
