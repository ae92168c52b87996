"""The ids of a Newick tree, which are worked out from its labels on first use."""

import re
from typing import Any

import numpy as np

from treequery.inputs.packed_text import Text
from treequery.io.formats.newick_text import spaced
from treequery.kernels import newick, strings, text_index
from treequery.model.ids import TextIds
from treequery.runtime.lazy import lazy
from treequery.runtime.types import Array

_INVENTED = re.compile("#(0|[1-9][0-9]{0,9})")
_INVENTED_BYTES = 11  # `#`, nine digits and a zero
_LISTED = 10


class NewickIds(TextIds):
    """A label that one node alone carries, or one tip alone, is its id. Others are `#row`.

    Most questions name labels, so these have an index of their own, which also shows those that
    repeat. The ids of all rows are made and indexed only when they are needed.
    """

    def __init__(self, labels: Text, rows: Array, is_tip: Array) -> None:
        """`labels` are those that are not empty, and `rows` theirs. `is_tip` is by row."""
        self._labels, self._rows, self._is_tip = labels, rows, is_tip

    def __len__(self) -> int:
        return len(self._is_tip)

    @lazy
    def _labels_by_row(self) -> Text:
        return spaced(self._labels, self._rows, len(self))

    def labels(self) -> Text:
        """By row. It is always the same object."""
        return self._labels_by_row

    @lazy
    def _by_label(self) -> TextIds:
        """Finds the position of the node that has a label as its id, or 0."""
        index = TextIds(self._labels)
        positions, on_tip = np.zeros(len(index) + 1, np.int32), np.zeros(len(index) + 1, bool)
        newick.find_owners(index.first_vertices, self._rows, self._is_tip, on_tip, positions)
        if (self._labels.data == ord("#")).any():
            self._yield_to_invented(positions[1:])
        index.renumber(positions)
        return index

    def _yield_to_invented(self, positions: Array) -> None:
        """A label such as `#3` is no id if row 3 needs it. Then its own row needs one too."""
        labels = self._labels
        suspects = np.flatnonzero((positions > 0) & (labels.data[labels.starts[:-1]] == ord("#")))
        claims = {
            int(label[1:]): index
            for index, label in zip(suspects.tolist(), labels.take(suspects).to_list(), strict=True)
            if _INVENTED.fullmatch(label) and int(label[1:]) < len(self)
        }
        is_named = np.zeros(len(self) + 1, bool)
        is_named[positions] = True
        for row in [row for row in claims if not is_named[row + 1]]:
            while row in claims:
                index = claims.pop(row)
                row, positions[index] = int(positions[index]) - 1, 0

    @lazy
    def text(self) -> Text:
        sources = np.full(len(self) + 1, -1, np.int64)  # by position
        sources[self._by_label.numbers[1:]] = self._labels.starts[:-1]
        invented = np.count_nonzero(sources[1:] < 0)
        data = np.zeros(len(self._labels.data) + _INVENTED_BYTES * invented, np.uint8)
        starts = np.empty(len(self) + 1, np.int64)
        newick.write_ids(self._labels.data, sources[1:], data, starts)
        data.resize(starts[-1] + strings.PADDING, refcheck=False)
        return Text(data, starts)

    @lazy
    def _by_id(self) -> TextIds:
        index = TextIds(self.text)
        index.renumber(self.numbers)
        return index

    def _look_up(self, keys: Any, out: Array) -> None:
        if "_by_id" in vars(self) or not self._by_label.find(keys, out).all():
            self._by_id.find(keys, out)

    @lazy
    def _for_single_queries(self) -> TextIds:
        """What it does not find goes the way of a batch. Invented ids are rare until shown."""
        return self._by_id if "text" in vars(self) else self._by_label

    @property
    def table(self) -> text_index.Table:
        return self._for_single_queries.table

    def why_unknown(self, node: Any) -> str:
        rows = self._rows[self._labels.to_objects() == node] if isinstance(node, str) else ()
        if not len(rows):
            return super().why_unknown(node)
        ids = ", ".join(repr(self.item(row)) for row in rows[:_LISTED])
        more = ", ..." * (len(rows) > _LISTED)
        return f"{len(rows):,} nodes have the label {node!r}; ask for one by its id: {ids}{more}"
