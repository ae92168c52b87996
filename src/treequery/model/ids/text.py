"""Text ids, which are found by hashing."""

from collections.abc import Callable
from typing import Any

import numpy as np

from treequery.errors import TooLargeError
from treequery.inputs.cells import Cells, cells, first_true
from treequery.inputs.libraries import is_polars_text
from treequery.inputs.packed_text import Text
from treequery.kernels import lookup, strings
from treequery.kernels.gather import take
from treequery.kernels.types import Positions, Rows, Vertices
from treequery.limits import MAX_ID_BYTES
from treequery.model.ids import near
from treequery.model.ids.base import VERTICES, Ids
from treequery.model.ids.hashing import hash_table, random_multiplier, refuse_repeats, repeats
from treequery.runtime.arrays import allocate
from treequery.runtime.lazy import lazy
from treequery.runtime.threads import spread
from treequery.runtime.types import Array, Bools


class _TextIndex:
    """A hash table over strings. Each hit is confirmed, so a collision is never an answer."""

    def __init__(self, text: Text) -> None:
        while not self._try(text, random_multiplier()):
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
        table, self.first = hash_table(hashes)
        self.known = strings.Known(text.data, text.starts, tails, multiplier, table)
        spread(confirm, len(text))
        return bool(self.first.all())

    def find(self, text: Text) -> Vertices:
        hashes, vertices = np.empty(len(text), np.int64), np.empty(len(text), np.int32)
        strings.hash_strings(text.data, text.starts, self.known.multiplier, hashes, hashes[:0])
        lookup.find_hashed(self.known.table, hashes, vertices)
        strings.drop_mismatches(text.data, text.starts, self.known, vertices)
        return vertices


def first_rows(text: Text) -> Rows:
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
    numbers = VERTICES

    def __init__(self, text: Text) -> None:
        """A string that is repeated is found in its first row. `of` refuses such text."""
        self.text = text

    @classmethod
    def of(cls, text: Text) -> "TextIds":
        require_short(text)
        ids = cls(text)
        refuse_repeats(text, ids._index.first)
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

    @property
    def repeated(self) -> Bools:
        """Which rows repeat an earlier one, in text that `of` has not checked."""
        return repeats(self._index.first)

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

    def near(self, node: object) -> list[Any]:
        return near.spelt_like(node, self.text) if isinstance(node, str) else []

    def renumber(self, numbers: Positions) -> None:
        self.numbers = numbers
