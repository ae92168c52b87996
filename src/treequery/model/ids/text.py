"""Text ids, which are found by hashing."""

from collections.abc import Callable
from typing import Any

import numpy as np

from treequery.errors import TooLargeError
from treequery.inputs.arrow_text import ArrowText
from treequery.inputs.cells import Cells, cells, first_true
from treequery.inputs.id_columns import Keys, is_text_list
from treequery.inputs.packed_text import Text
from treequery.kernels import text_index
from treequery.kernels.types import Positions, Rows, Vertices
from treequery.limits import MAX_ID_BYTES
from treequery.model.ids import near
from treequery.model.ids.base import VERTICES, Ids
from treequery.model.ids.hashing import (
    first_vertices,
    refuse_repeats,
    renumber_slots,
    repeats,
    text_table,
)
from treequery.runtime.arrays import empty
from treequery.runtime.lazy import lazy
from treequery.runtime.threads import CHUNK, spread
from treequery.runtime.types import Array, Bools


def first_rows(keys: Keys) -> Rows:
    """For each key, the first row that holds it."""
    return first_vertices(keys) - 1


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
        refuse_repeats(text, ids.first_vertices)
        return ids

    def __len__(self) -> int:
        return len(self.text)

    @lazy
    def values(self) -> Array:
        """Read-only, so that no view of it can be made writable: `find` trusts those."""
        values = self.text.to_objects()
        values.flags.writeable = False
        return values

    @lazy
    def _index(self) -> tuple[text_index.Table, Vertices]:
        table, first = text_table(self.text)
        if len(self.numbers):
            renumber_slots(table.slots, self.numbers)
        return table, first

    @property
    def table(self) -> text_index.Table:
        return self._index[0]

    @property
    def first_vertices(self) -> Vertices:
        """By row, the vertex of the first row with the same string."""
        return self._index[1]

    @property
    def repeated(self) -> Bools:
        """Which rows repeat an earlier one, in text that `of` has not checked."""
        return repeats(self.first_vertices)

    def item(self, row: int) -> str:
        return self.text.item(row)

    def find(self, keys: Any, out: Array | None = None) -> Array:
        """`keys` is `Text`, strings in Arrow's memory, or a list or an array of anything."""
        found = empty(len(keys), np.int32) if out is None else out
        if (rows := self._own_rows(keys)) is not None:
            found[:] = self.numbers[1:][rows]
        else:
            self._look_up(ArrowText.of(keys) or keys, found)
        return found

    def _own_rows(self, keys: Any) -> slice | None:
        """If the keys are a view of `values`, as `tree.nodes` and its slices are: which rows."""
        if "values" not in vars(self) or type(keys) is not np.ndarray:
            return None
        values = self.values
        is_trusted = keys.base is values and not values.flags.writeable
        if not (is_trusted and len(self.numbers) and keys.strides[0]):
            return None
        start = (keys.ctypes.data - values.ctypes.data) // values.itemsize
        step = keys.strides[0] // values.itemsize
        stop = start + step * len(keys)
        return slice(start, stop if stop >= 0 else None, step)

    def _look_up(self, keys: Any, out: Array) -> None:
        table = self.table

        def find_chunk(lo: int, hi: int) -> None:
            part = Text.of_rows(keys, lo, hi)  # what is no str is empty, which no id is
            text_index.find(table, part.data, part.starts, out[lo:hi])

        spread(find_chunk, len(keys), 2 * CHUNK)  # passing the GIL on takes a while

    def search(self, nodes: Any) -> tuple[Array, Callable[[int], Any]]:
        if isinstance(nodes, Text):
            return self.find(nodes), nodes.item
        if column := nodes if is_text_list(nodes) else ArrowText.of(nodes):
            return self.find(column), lambda index: cells(nodes).item(index)
        source: Cells = cells(nodes)
        return self._find_in_shape(*source), source.item

    def near(self, node: object) -> list[Any]:
        return near.spelt_like(node, self.text) if isinstance(node, str) else []

    def renumber(self, numbers: Positions) -> None:
        self.numbers = numbers
        if "_index" in vars(self):
            renumber_slots(self.table.slots, numbers)
