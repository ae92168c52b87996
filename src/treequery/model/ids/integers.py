"""Integer ids, which are found by offset where they are dense, and else by hashing."""

import copy
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from treequery.inputs.cells import cells, integers
from treequery.kernels import lookup
from treequery.kernels.gather import take
from treequery.kernels.types import Positions
from treequery.model.ids import near
from treequery.model.ids.base import VERTICES, Ids
from treequery.model.ids.hashing import hash_table, refuse_repeats, renumber_slots
from treequery.runtime.arrays import empty, plain, strided, zeros
from treequery.runtime.lazy import lazy
from treequery.runtime.threads import CHUNK, LONG_CHUNK, spread
from treequery.runtime.types import Array, Int64s

DIRECT_SPAN = 6  # a direct table may be this many times as long as the ids; a hash table is larger
_MOST_REPLACEMENTS = 64  # of one id in a row; the limit ends a circle of them


class Retired(NamedTuple):
    """Ids that are no longer in use, and the id that replaced each."""

    old: Int64s
    new: Int64s


def span_of(*columns: Array) -> tuple[int, int]:
    """The least key, and the count of integers from it to the largest."""
    bounds: list[int] = []

    def measure(lo: int, hi: int) -> None:
        for keys in columns:
            if lo < len(keys):
                bounds.extend(lookup.bounds(strided(keys[lo:hi], np.int64)))

    spread(measure, max(map(len, columns)), LONG_CHUNK)
    return (min(bounds), max(bounds) - min(bounds) + 1) if bounds else (0, 0)


class IntegerIds(Ids):
    scalar_types = (int, np.int64, np.int32)
    retired: Retired | None = None

    def __init__(self, table: lookup.Direct | lookup.Hashed, keys: Array | None = None) -> None:
        """Without `keys`, the ids count up through the span of a direct table."""
        self.table, self._keys = table, keys

    @classmethod
    def counting(cls, first: int, count: int) -> "IntegerIds":
        return cls(lookup.Direct(first, count, VERTICES))

    @classmethod
    def of(cls, keys: Array) -> "IntegerIds":
        """Index distinct keys. Takes the array over."""
        first, span = span_of(keys)
        if span == len(keys) and (keys[1:] > keys[:-1]).all():
            return cls.counting(first, span)
        if span > DIRECT_SPAN * len(keys):
            table, seen = hash_table(keys)
            refuse_repeats(keys, seen)
            return cls(table, keys)
        vertices = zeros(span + 1, np.int32)
        direct = lookup.Direct(first, span, vertices)
        lookup.insert_direct(direct, plain(keys))
        ids = cls(direct, keys)
        if np.count_nonzero(vertices) < len(keys):
            refuse_repeats(keys, ids.find(keys))
        return ids

    def __len__(self) -> int:
        return len(self._keys) if self._keys is not None else self._counted.span

    @property
    def _counted(self) -> lookup.Direct:
        assert isinstance(self.table, lookup.Direct)
        return self.table

    @lazy
    def values(self) -> Array:
        if self._keys is not None:
            return self._keys
        return np.arange(len(self), dtype=np.int64) + self._counted.first

    def with_retired(self, retired: Retired) -> "IntegerIds":
        ids = copy.copy(self)
        ids.retired = retired
        return ids

    @lazy
    def _retired_in_order(self) -> Retired:
        assert self.retired is not None
        order = np.argsort(self.retired.old)
        return Retired(self.retired.old[order], self.retired.new[order])

    def _find_replacements(self, keys: Array, found: Array) -> None:
        """Fill the misses that are retired ids. A replacement may be retired in its turn."""
        misses = np.flatnonzero(found == 0)
        keys = keys[misses]
        for _ in range(_MOST_REPLACEMENTS):
            if not len(misses):
                return
            old, new = self._retired_in_order
            at = np.searchsorted(old, keys).clip(max=len(old) - 1)
            is_retired = old[at] == keys
            misses, keys = misses[is_retired], new[at[is_retired]]
            found[misses] = self._find_current(keys)
            still_missed = found[misses] == 0
            misses, keys = misses[still_missed], keys[still_missed]

    def find(self, keys: Array, out: Array | None = None) -> Array:
        found = self._find_current(keys, out)
        if self.retired is not None and not found.all():
            self._find_replacements(keys, found)
        return found

    def _find_current(self, keys: Array, out: Array | None = None) -> Array:
        found = empty(len(keys), np.int32) if out is None else out
        direct = isinstance(self.table, lookup.Direct)
        find: Any = lookup.find_direct if direct else lookup.find_hashed
        spread(
            lambda lo, hi: find(self.table, strided(keys[lo:hi], np.int64), found[lo:hi]),
            len(keys),
            LONG_CHUNK if direct else CHUNK,
        )
        return found

    def search(self, nodes: Any) -> tuple[Array, Callable[[int], Any]]:
        source = cells(nodes)
        keys, bad = integers(source)
        return self._find_in_shape(keys, bad), source.item

    def near(self, node: object) -> list[Any]:
        slips = np.array(near.one_slip_from(str(node)), np.int64)
        known = slips[self._find_current(slips) > 0].tolist()
        return known if len(known) <= near.SUGGESTED else []  # so many would be chance

    def renumber(self, numbers: Positions) -> None:
        if isinstance(self.table, lookup.Hashed):
            renumber_slots(self.table.slots, numbers)
        else:
            old = self.table.numbers
            self.table = self.table._replace(numbers=take(numbers, old) if len(old) else numbers)
