"""A tree's ids in row order, with a lasting index from id to vertex (row + 1, or 0 if absent)."""

import abc
import random
from collections.abc import Callable
from typing import Any

import numpy as np

from treequery.errors import InputError, TooLargeError
from treequery.gate.cells import INT64, Cells, cells, first_true, integers
from treequery.gate.labels import Keys, is_polars_text
from treequery.gate.text import Text
from treequery.kernels import lookup, strings
from treequery.limits import MAX_ID_BYTES, require_memory
from treequery.runtime.arrays import Array, plain, strided
from treequery.runtime.jit import bind
from treequery.runtime.lazy import Rebuilds, lazy
from treequery.runtime.threads import CHUNK, LONG_CHUNK, spread

VERTICES = np.empty(0, np.int32)  # as `through`: answer with the vertices themselves

_DIRECT_SPAN = 6  # a direct table may be this many times as long as the ids, as a hash table is
_RANDOM = random.SystemRandom()


class Ids(Rebuilds, abc.ABC):
    scalar_types: frozenset[type]
    values: lazy[Array]  # int64 or objects, by row

    @abc.abstractmethod
    def __len__(self) -> int: ...

    @abc.abstractmethod
    def find(self, keys: Any, through: Array = VERTICES, out: Array | None = None) -> Array:
        """`through[vertex]` for each of the keys, which are flat and of these ids' kind."""

    @abc.abstractmethod
    def search(self, nodes: Any, through: Array) -> tuple[Array, Callable[[int], Any]]:
        """`find` for anything that a user passes. Also returns how to read item i of it."""

    @abc.abstractmethod
    def finder(self, through: Array) -> Callable[[Any], int | None]:
        """The quickest `find` for one id of a scalar type; falsy if it is absent."""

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
    bits = max(2 * len(keys) - 1, 1).bit_length()
    table = lookup.Hashed(np.zeros(1 << bits, lookup.SLOT), _RANDOM.getrandbits(63) | 1, 64 - bits)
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
    scalar_types = frozenset({int, np.int64, np.int32})

    def __init__(self, table: lookup.Direct | lookup.Hashed, keys: Array | None = None) -> None:
        self._table, self._keys = table, keys

    @classmethod
    def counting(cls, first: int, count: int) -> "IntegerIds":
        return cls(lookup.Direct(first, count, VERTICES))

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
        return len(self._keys) if self._keys is not None else self._table.span  # type: ignore[union-attr]

    @lazy
    def values(self) -> Array:
        if self._keys is not None:
            return self._keys
        return np.arange(len(self), dtype=np.int64) + self._table.first  # type: ignore[union-attr]

    def find(self, keys: Array, through: Array = VERTICES, out: Array | None = None) -> Array:
        found = np.empty(len(keys), np.int32) if out is None else out
        direct = isinstance(self._table, lookup.Direct)
        find: Any = lookup.find_direct if direct else lookup.find_hashed
        spread(
            lambda lo, hi: find(self._table, strided(keys[lo:hi], np.int64), through, found[lo:hi]),
            len(keys),
            LONG_CHUNK if direct else CHUNK,
        )
        return found

    def search(self, nodes: Any, through: Array) -> tuple[Array, Callable[[int], Any]]:
        if isinstance(nodes, Text):  # cells of a file, which are read in the tree's id type
            source, (keys, bad) = nodes, nodes.integers()
        else:
            source = cells(nodes)  # type: ignore[assignment]
            keys, bad = integers(source)  # type: ignore[arg-type]
        require_memory(4 * keys.size, f"a batch of {keys.size:,} nodes")
        found = self.find(keys.reshape(-1), through).reshape(keys.shape)
        if bad is not None:
            found[bad] = 0
        return found, source.item

    def finder(self, through: Array) -> Callable[[Any], int | None]:
        if isinstance(self._table, lookup.Hashed):
            find, least, most = bind(lookup.find_one, self._table, through, integers=1), *_INT64
            return lambda key: find(key) if least <= key <= most else 0
        first, span, vertices = self._table
        table = (through[vertices] if len(vertices) else through)[1:].data
        if first == 0:
            return lambda key: table[key] if 0 <= key < span else 0
        return lambda key: table[int(key) - first] if first <= key < first + span else 0


_INT64 = (int(INT64.min), int(INT64.max))


class _TextIndex:
    """A hash table over strings. Hits are compared in full, so a collision is never an answer."""

    def __init__(self, text: Text) -> None:
        self._text = text
        while True:  # until no two different strings share a hash
            self._multiplier = _RANDOM.getrandbits(63) | 1
            hashes = np.empty(len(text), np.int64)
            spread(lambda lo, hi, out=hashes: self._hash(text[lo:hi], out[lo:hi]), len(text))  # type: ignore[misc]
            self._table, first = _hash_table(hashes)
            spread(lambda lo, hi, at=first: self._confirm(text[lo:hi], at[lo:hi]), len(text))  # type: ignore[misc]
            if first.all():
                self.first = first
                return

    def _hash(self, text: Text, out: Array) -> None:
        strings.hash_strings(text.data, text.starts, self._multiplier, out)

    def _confirm(self, text: Text, vertices: Array) -> None:
        known = self._text
        strings.drop_mismatches(text.data, text.starts, known.data, known.starts, vertices)

    def find(self, text: Text) -> Array:
        hashes, vertices = np.empty(len(text), np.int64), np.empty(len(text), np.int32)
        self._hash(text, hashes)
        lookup.find_hashed(self._table, hashes, VERTICES, vertices)
        self._confirm(text, vertices)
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
    scalar_types = frozenset({str, np.str_})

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

    def item(self, row: int) -> str:
        return self.text.item(row)

    def find(self, keys: Any, through: Array = VERTICES, out: Array | None = None) -> Array:
        """`keys` is `Text`, or an array of anything."""
        found, index = np.empty(len(keys), np.int32) if out is None else out, self._index

        def find_chunk(lo: int, hi: int) -> None:
            text = keys[lo:hi] if isinstance(keys, Text) else _pack_strings(keys[lo:hi])
            found[lo:hi] = through.take(index.find(text)) if len(through) else index.find(text)

        spread(find_chunk, len(keys))
        return found

    def search(self, nodes: Any, through: Array) -> tuple[Array, Callable[[int], Any]]:
        if isinstance(nodes, Text):
            return self.find(nodes, through), nodes.item
        if is_polars_text(nodes):
            return self.find(nodes, through), nodes.item
        source: Cells = cells(nodes)
        found = self.find(source.data.reshape(-1), through).reshape(source.data.shape)
        if source.missing is not None:
            found[source.missing] = 0
        return found, source.item

    def finder(self, through: Array) -> Callable[[Any], int | None]:
        return dict(zip(self.values.tolist(), through[1:].tolist(), strict=True)).get


def _pack_strings(values: Any) -> Text:
    """Pack queries. What cannot be an id becomes the empty string, which no node has."""
    items = values.tolist() if isinstance(values, np.ndarray) else values
    try:
        return Text.pack(items)
    except (TypeError, InputError):
        return Text.pack([v if isinstance(v, str) and "\0" not in v else "" for v in items])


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
    keys.sort()
    return IntegerIds.of(keys[np.concatenate([[True], keys[1:] != keys[:-1]])])
