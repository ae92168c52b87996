"""A tree's ids in row order, with a lasting index from each id to its number, or to 0 if absent.

The number is the vertex (row + 1) until a forest takes the ids over and makes it the position.
"""

import abc
import random
from collections.abc import Callable
from typing import Any

import numba
import numpy as np

from treequery.errors import InputError, TooLargeError
from treequery.inputs.cells import Cells, cells, first_true, integers
from treequery.inputs.id_columns import Keys, is_polars_text
from treequery.inputs.packed_text import Text
from treequery.kernels import lookup, strings
from treequery.kernels.gather import take
from treequery.kernels.singles import Finder
from treequery.limits import MAX_ID_BYTES, require_memory
from treequery.runtime.arrays import allocate, plain, strided, zeros
from treequery.runtime.lazy import Rebuilds, lazy
from treequery.runtime.objects import BORROWED
from treequery.runtime.threads import CHUNK, LONG_CHUNK, spread, together
from treequery.runtime.types import Array

_VERTICES = np.empty(0, np.int32)  # as a table of numbers: they are the vertices themselves
_DIRECT_SPAN = 6  # a direct table may be this many times as long as the ids; a hash table is larger
_RANDOM = random.SystemRandom()


class Ids(Rebuilds, abc.ABC):
    scalar_types: tuple[type, ...]
    values: lazy[Array]  # int64 or objects, by row

    @abc.abstractmethod
    def __len__(self) -> int: ...

    @abc.abstractmethod
    def find(self, keys: Any, out: Array | None = None) -> Array:
        """The number of each of the keys, which are flat and of these ids' kind."""

    @abc.abstractmethod
    def search(self, nodes: Any) -> tuple[Array, Callable[[int], Any]]:
        """`find` for anything that a user passes. Also returns how to read item i of it."""

    @abc.abstractmethod
    def finder(self) -> Finder:
        """`find` for two ids of a scalar type, inside a kernel."""

    @abc.abstractmethod
    def renumber(self, numbers: Array) -> None:
        """From now on, find `numbers[vertex]`."""

    def _find_in_shape(self, keys: Array, absent: Array | None) -> Array:
        require_memory(4 * keys.size, f"a batch of {keys.size:,} nodes")
        found = self.find(keys.reshape(-1)).reshape(keys.shape)
        if absent is not None:
            found[absent] = 0
        return found

    def item(self, row: int) -> Any:
        return self.values.item(row)

    def why_unknown(self, node: Any, typed: bool = True) -> str:
        """`typed` is False for a file's cell, which had no choice of type."""
        hint = ""
        if typed and isinstance(node, int | str) and (type(node) not in self.scalar_types):
            hint = f"; its ids are {'text' if str in self.scalar_types else 'integers'}"
        return f"the tree has no node {node!r:.200}{hint}"


def _span(*columns: Array) -> tuple[int, int]:
    """The least key, and the count of integers from it to the largest."""
    bounds: list[int] = []

    def measure(lo: int, hi: int) -> None:
        for keys in columns:
            if lo < len(keys):
                bounds.extend(lookup.bounds(strided(keys[lo:hi], np.int64)))

    spread(measure, max(map(len, columns)), LONG_CHUNK)
    return (min(bounds), max(bounds) - min(bounds) + 1) if bounds else (0, 0)


def _hash_table(keys: Array) -> tuple[lookup.Hashed, Array]:
    """A table of the keys, and the vertex of each one's first row."""
    slots = zeros(lookup.SLOTS_PER_KEY * len(keys) + 2, lookup.SLOT)
    table = lookup.Hashed(slots, _RANDOM.getrandbits(63) | 1)
    first = np.empty(len(keys), np.int32)
    lookup.insert(table, plain(keys), first)
    return table, first


def _repeats(first: Array) -> Array:
    repeats: Array = first != np.arange(1, len(first) + 1, dtype=np.int32)
    return repeats


def _refuse_repeats(keys: Keys, first: Array) -> None:
    if (row := first_true(_repeats(first))) is not None:
        raise InputError(f"the id {keys.item(row)!r} is repeated", max(row, int(first[row]) - 1))


class IntegerIds(Ids):
    scalar_types = (int, np.int64, np.int32)

    def __init__(self, table: lookup.Direct | lookup.Hashed, keys: Array | None = None) -> None:
        self.table, self._keys = table, keys

    @classmethod
    def counting(cls, first: int, count: int) -> "IntegerIds":
        return cls(lookup.Direct(first, count, _VERTICES))

    @classmethod
    def of(cls, keys: Array) -> "IntegerIds":
        """Index distinct keys. Takes the array over."""
        first, span = _span(keys)
        if span == len(keys) and (keys[1:] > keys[:-1]).all():
            return cls.counting(first, span)
        if span > _DIRECT_SPAN * len(keys):
            table, seen = _hash_table(keys)
            _refuse_repeats(keys, seen)
            return cls(table, keys)
        vertices = np.zeros(span + 1, np.int32)
        vertices[keys - first + 1] = np.arange(1, len(keys) + 1, dtype=np.int32)
        ids = cls(lookup.Direct(first, span, vertices), keys)
        if np.count_nonzero(vertices) < len(keys):
            _refuse_repeats(keys, ids.find(keys))
        return ids

    def __len__(self) -> int:
        return len(self._keys) if self._keys is not None else self.table.span  # type: ignore[union-attr]

    @lazy
    def values(self) -> Array:
        if self._keys is not None:
            return self._keys
        return np.arange(len(self), dtype=np.int64) + self.table.first  # type: ignore[union-attr]

    def find(self, keys: Array, out: Array | None = None) -> Array:
        found = np.empty(len(keys), np.int32) if out is None else out
        direct = isinstance(self.table, lookup.Direct)
        find: Any = lookup.find_direct if direct else lookup.find_hashed
        spread(
            lambda lo, hi: find(self.table, strided(keys[lo:hi], np.int64), found[lo:hi]),
            len(keys),
            LONG_CHUNK if direct else CHUNK,
        )
        return found

    def search(self, nodes: Any) -> tuple[Array, Callable[[int], Any]]:
        if isinstance(nodes, Text):  # cells of a file, which are read in the tree's id type
            source, (keys, bad) = nodes, nodes.integers()
        else:
            source = cells(nodes)  # type: ignore[assignment]
            keys, bad = integers(source)  # type: ignore[arg-type]
        return self._find_in_shape(keys, bad), source.item

    def finder(self) -> Finder:
        direct = isinstance(self.table, lookup.Direct)
        find = lookup.find_two_direct if direct else lookup.find_two_hashed
        return Finder(find, self.table, numba.int64)

    def renumber(self, numbers: Array) -> None:
        if isinstance(self.table, lookup.Hashed):
            slots = self.table.slots
            spread(lambda lo, hi: lookup.renumber(slots[lo:hi], numbers), len(slots), LONG_CHUNK)
        else:
            old = self.table.numbers
            self.table = self.table._replace(numbers=take(numbers, old) if len(old) else numbers)


class _TextIndex:
    """A hash table over strings. Each hit is confirmed, so a collision is never an answer."""

    def __init__(self, text: Text) -> None:
        while not self._try(text, _RANDOM.getrandbits(63) | 1):
            pass

    def _try(self, text: Text, multiplier: int) -> bool:
        """Build the table. It fails if two different strings share a hash."""
        hashes, tails = np.empty(len(text), np.int64), allocate(len(text), np.int64)

        def hash_part(lo: int, hi: int) -> None:
            strings.hash_strings(
                text.data, text[lo:hi].starts, multiplier, hashes[lo:hi], tails[lo:hi]
            )

        def confirm(lo: int, hi: int) -> None:
            strings.drop_mismatches(text.data, text[lo:hi].starts, self.known, self.first[lo:hi])

        spread(hash_part, len(text))
        table, self.first = _hash_table(hashes)
        self.known = strings.Known(text.data, text.starts, tails, multiplier, table)
        spread(confirm, len(text))
        return bool(self.first.all())

    def find(self, text: Text) -> Array:
        hashes, vertices = np.empty(len(text), np.int64), np.empty(len(text), np.int32)
        strings.hash_strings(text.data, text.starts, self.known.multiplier, hashes, hashes[:0])
        lookup.find_hashed(self.known.table, hashes, vertices)
        strings.drop_mismatches(text.data, text.starts, self.known, vertices)
        return vertices


def first_rows(text: Text) -> Array:
    """For each string, the first row that holds it."""
    return _TextIndex(text).first - 1


def require_short(text: Text) -> None:
    if (row := first_true(text.sizes() > MAX_ID_BYTES)) is not None:
        raise TooLargeError(
            f"the id {text.item(row)[:20]!r}... is past the limit of {MAX_ID_BYTES:,} bytes",
            row,
        )


class TextIds(Ids):
    scalar_types = (str, np.str_)
    numbers = _VERTICES

    def __init__(self, text: Text) -> None:
        """`text` must be distinct; `of` checks that."""
        self.text = text

    @classmethod
    def of(cls, text: Text) -> "TextIds":
        require_short(text)
        ids = cls(text)
        _refuse_repeats(text, ids._index.first)
        return ids

    def __len__(self) -> int:
        return len(self.text)

    @lazy
    def values(self) -> Array:
        return self.text.to_objects()

    @lazy
    def _index(self) -> _TextIndex:
        return _TextIndex(self.text)

    @property
    def known(self) -> strings.Known:
        return self._index.known

    def item(self, row: int) -> str:
        return self.text.item(row)

    def find(self, keys: Any, out: Array | None = None) -> Array:
        """`keys` is `Text`, a Polars string Series, or an array of anything."""
        found, index = np.empty(len(keys), np.int32) if out is None else out, self._index

        def find_chunk(lo: int, hi: int) -> None:
            part = keys[lo:hi]  # what is no str becomes the empty string, which no node has
            vertices = index.find(part if isinstance(part, Text) else Text.unchecked(part))
            found[lo:hi] = take(self.numbers, vertices) if len(self.numbers) else vertices

        spread(find_chunk, len(keys))
        return found

    def search(self, nodes: Any) -> tuple[Array, Callable[[int], Any]]:
        if isinstance(nodes, Text) or is_polars_text(nodes):
            return self.find(nodes), nodes.item
        source: Cells = cells(nodes)
        return self._find_in_shape(*source), source.item

    def finder(self) -> Finder:
        return Finder(strings.find_two_strings, (self.known, self.numbers), BORROWED)

    def renumber(self, numbers: Array) -> None:
        self.numbers = numbers


def index_of(keys: Keys) -> Ids:
    """Index ids in the order given. A repeated one is an error."""
    return TextIds.of(keys) if isinstance(keys, Text) else IntegerIds.of(np.array(keys))


def distinct(columns: list[Any], at_least: int = 0) -> Ids:
    """Index the ids that occur in some `Keys` of one kind, in sorted order.

    If the caller will check that there are `at_least` so many, a range that short is not searched.
    """
    if isinstance(columns[0], Text):
        for text in columns:
            require_short(text)
        text = Text.join(columns)
        text = text.take(np.flatnonzero(~_repeats(_TextIndex(text).first)))
        return TextIds(text.take(text.argsort()))
    first, span = _span(*columns)
    if span == at_least:
        return IntegerIds.counting(first, span)
    if span <= _DIRECT_SPAN * sum(map(len, columns)):
        seen = np.zeros(span, bool)
        for keys in columns:
            seen[keys - first] = True
        return IntegerIds.of(np.flatnonzero(seen) + first)
    keys = np.concatenate(columns)
    keys.partition(len(keys) // 2)
    together(len(keys), keys[: len(keys) // 2].sort, keys[len(keys) // 2 :].sort)
    is_new = np.concatenate([[True], keys[1:] != keys[:-1]])
    return IntegerIds.of(keys.take(np.flatnonzero(is_new)))
