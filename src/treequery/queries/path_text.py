"""Paths from the root down as text: as Python's strs, or packed for a writer of tables."""

import re
from typing import Any

import numpy as np

from treequery.errors import InputError, TooLargeError
from treequery.inputs.packed_text import Text
from treequery.kernels import path_text as kernels
from treequery.kernels.gather import take
from treequery.kernels.strings import PADDING
from treequery.limits import require_memory
from treequery.model.derived import sorted_with_index
from treequery.model.ids import TextIds
from treequery.model.model import Model
from treequery.queries.lineage import ancestry_of, labels_at
from treequery.queries.paths import starts_of
from treequery.runtime.objects import addresses
from treequery.runtime.threads import CHUNK, spread
from treequery.runtime.types import Array

_BYTES_AN_INTEGER = 21  # a sign, 19 digits and a zero
_BYTES_A_STR = 64  # besides its characters
_BYTES_A_TASK = 4 << 20


def _labels(model: Model, label: str | None, positions: Array) -> Text:
    forest = model.forest
    if label is not None:
        import polars as pl

        cells = labels_at(model, label, positions)
        try:
            return Text.pack(cells.cast(pl.String))
        except (pl.exceptions.PolarsError, InputError):
            raise InputError(
                f"the cells of the column {label!r} cannot be parts of a path"
            ) from None
    rows = take(forest.row, positions)
    if isinstance(forest.ids, TextIds):
        return forest.ids.text.take(rows)
    data = np.empty(_BYTES_AN_INTEGER * len(rows) + PADDING, np.uint8)
    starts = np.empty(len(rows) + 1, np.int64)
    kernels.print_integers(take(forest.ids.values, rows), data, starts)
    return Text(data, starts)


class PathTexts:
    """The paths of some positions (None for every node), measured and ready to be written."""

    def __init__(self, model: Model, u: Array | None, label: str | None, sep: str) -> None:
        if not isinstance(sep, str) or re.search("[\0\ud800-\udfff]", sep):
            raise InputError(f"sep must be text, with no NUL or lone surrogate, not {sep!r}")
        forest = model.forest
        layout, found = ancestry_of(forest, forest.position[1:] if u is None else u.reshape(-1))
        # `u` is now in preorder, and `places` says where each stands in the batch.
        self.places, self.u = (
            (forest.row[1:], layout.source[1:]) if u is None else sorted_with_index(found)
        )
        labels, mark = _labels(model, label, layout.source), sep.encode()
        padded = np.frombuffer(bytearray(mark + bytes(PADDING)), np.uint8)
        reach = np.empty(len(labels), np.int64)
        self.spelling = kernels.Spelling(
            layout.parent, labels.data, labels.starts, padded, len(mark), reach
        )
        kernels.measure(self.spelling)
        self.sizes = take(reach, self.u) - len(mark)
        self.size = int(self.sizes.sum(dtype=np.float64))
        self._longest, self._deepest = int(reach.max()), int(layout.depth.max())
        self.chunk = min(max(_BYTES_A_TASK // (self._longest + 1), 1), CHUNK)

    def _line(self) -> kernels.Line:
        text = np.empty(self._longest + PADDING, np.uint8)
        return kernels.Line(text, np.empty(self._deepest + 1, np.int32))

    def _require_room(self, bytes_a_path: int) -> None:
        count = len(self.u)
        require_memory(self.size + bytes_a_path * count, f"the text of {count:,} paths")

    def packed(self) -> Text:
        """With no Python object for each."""
        self._require_room(24)
        sizes = np.empty_like(self.sizes)
        sizes[self.places] = self.sizes + 1
        starts = starts_of(sizes)
        data = np.zeros(starts[-1] + PADDING, np.uint8)

        def write(lo: int, hi: int) -> None:
            targets = take(starts, self.places[lo:hi])
            kernels.write_packed(self.spelling, self._line(), self.u[lo:hi], targets, data)

        spread(write, len(self.u), self.chunk)
        return Text(data, starts)

    def strs(self) -> Array:
        self._require_room(_BYTES_A_STR)
        texts, line = np.empty(len(self.u), object), self._line()
        for lo in range(0, len(texts), self.chunk):  # on one thread: making a str needs the GIL
            part = self.u[lo : lo + self.chunk], self.places[lo : lo + self.chunk]
            if not kernels.write_strs(self.spelling, line, *part, addresses(texts)):
                raise TooLargeError(f"memory ran out in the text of {len(texts):,} paths")
        return texts


def packed_path_text(model: Model, u: object, label: str | None, sep: str) -> Text:
    return PathTexts(model, None if u is None else model.forest.locate(u), label, sep).packed()


def path_text(model: Model, u: object, label: str | None, sep: str) -> Any:
    found = None if u is None else model.forest.locate(u)
    texts = PathTexts(model, found, label, sep).strs()
    if found is None:
        return texts
    return texts.reshape(found.shape) if found.ndim else texts[0]
