"""Newick files. The rows are the nodes in preorder, and their ids are made on first use."""

import functools
import numbers
import re
from typing import Any

import numpy as np

from treequery.errors import InputError, TooLargeError
from treequery.inputs.cells import Cells
from treequery.inputs.packed_text import Text
from treequery.io import files
from treequery.io.options import ReadOptions, Roles
from treequery.kernels import newick
from treequery.kernels.decimals import powers_of_ten
from treequery.kernels.rooting import Preorder
from treequery.limits import MAX_ID_BYTES, require_nodes
from treequery.model.columns import Column, Columns
from treequery.model.forest import Forest
from treequery.model.ids import TextIds, first_rows
from treequery.model.model import Model, Origin
from treequery.runtime.lazy import lazy
from treequery.runtime.types import Array

_NUMBERED_BYTES = 11  # `#`, nine digits and a zero
_LISTED = 10

_powers = functools.cache(powers_of_ten)


class NewickIds(TextIds):
    """A label that one node alone carries, or one tip alone, is its id. Others are `#row`."""

    def __init__(self, data: Array, label: Array, depth: Array) -> None:
        self._data, self._label, self._depth = data, label, depth

    def __len__(self) -> int:
        return len(self._label)

    def _written(self, label: Array, numbered: bool) -> Text:
        out = np.empty(len(self._data) + _NUMBERED_BYTES * len(label), np.uint8)
        return Text.from_buffer(out[: newick.write_labels(self._data, label, numbered, out)])

    def labels(self) -> Text:
        return self._written(self._label, False)

    @lazy
    def text(self) -> Text:
        labels = self.labels()
        rows = np.flatnonzero(labels.sizes())
        group = first_rows(labels.take(rows))
        is_tip = np.diff(self._depth, append=0)[rows] <= 0
        carriers, tips = np.bincount(group), np.bincount(group[is_tip], minlength=len(group))
        named = np.zeros(len(self), bool)
        named[rows] = (carriers[group] == 1) | (is_tip & (tips[group] == 1))
        self._yield_to_numbers(labels, named)
        return self._written(np.where(named, self._label, -1), True)

    def _yield_to_numbers(self, labels: Text, named: Array) -> None:
        """A label such as `#3` is no id if node 3 needs it."""
        rows = np.flatnonzero(named & (labels.data[labels.starts[:-1]] == ord("#")))
        claims = {
            int(label[1:]): row
            for row, label in zip(rows.tolist(), labels.take(rows).to_list(), strict=True)
            if re.fullmatch("#(0|[1-9][0-9]{0,9})", label) and int(label[1:]) < len(self)
        }
        for number in [number for number in claims if not named[number]]:
            while number in claims:
                number = claims.pop(number)
                named[number] = False

    def why_unknown(self, node: Any, typed: bool = True) -> str:
        rows = np.flatnonzero(self.labels().to_objects() == node) if isinstance(node, str) else ()
        if not (len(rows) and node):
            return super().why_unknown(node, typed)
        ids = ", ".join(repr(self.item(row)) for row in rows[:_LISTED])
        more = ", ..." * (len(rows) > _LISTED)
        return f"{len(rows):,} nodes have the label {node!r}; ask for one by its id: {ids}{more}"


def _refusal(content: bytearray, outcome: int, at: int) -> InputError:
    near = content[at : min(at + 20, len(content) - 1)].decode(errors="ignore")
    line = content.count(b"\n", 0, at) + 1
    place = f"byte {at} (line {line})"
    if content[:100].lstrip().upper().startswith(b"#NEXUS"):
        return InputError("this is a NEXUS file: export the tree as Newick")
    if outcome == newick.LONG_LABEL:
        return TooLargeError(f"a label is past the limit of {MAX_ID_BYTES:,} bytes", place=place)
    if outcome == newick.UNEXPECTED and near[:1] == "[":
        return InputError(f"the comment {near!r} is never closed", place=place)
    problem = {
        newick.UNCLOSED: "the tree ends with a '(' still open; the file may be truncated",
        newick.NO_END: "the file ends in text that is no tree",
        newick.BAD_LENGTH: f"expected a length, not {near!r}",
        newick.UNEXPECTED: f"{near!r} cannot stand here. Look for a title, a stray bracket or"
        " quote, or a label that needs quotes",
    }[outcome]
    return InputError(problem, place=place)


def parse(content: bytearray, tree: int | str | None = None) -> Model:
    """`content` is UTF-8. The tree takes it over."""
    content.append(0)
    if tree is not None and (not isinstance(tree, numbers.Integral) or tree < 0):
        raise InputError(f"tree must be a whole number, from 0, not {tree!r}")
    data = np.frombuffer(content, np.uint8)
    room = newick.most_nodes(data)
    require_nodes(room)
    parsed = newick.Parsed(*(np.empty(room + 1, kind) for kind in ("i4", "i4", "i8", "f8")))
    at = trees = size = 0
    while tree is None or trees <= tree:
        outcome, at, count = newick.parse(data, at, _powers(), MAX_ID_BYTES, parsed)
        if outcome == newick.NO_TREE:
            break
        if outcome != newick.DONE:
            raise _refusal(content, outcome, at)
        trees, size = trees + 1, count
    if not trees:
        raise InputError("the file holds no tree")
    if trees != (tree or 0) + 1:
        raise InputError(
            f"the file holds {trees:,} tree{'s' * (trees > 1)}: pick one with tree= (--tree), from"
            f" 0 to {trees - 1}"
        )
    return _tree(data, newick.Parsed(*(field[: size + 1] for field in parsed)))


def _tree(data: Array, parsed: newick.Parsed) -> Model:
    counting = np.arange(-1, len(parsed.parent), dtype=np.int32)
    counting[0] = 0
    order = Preorder(parsed.parent, parsed.depth, counting[:-1], counting[1:])
    ids, lengths = NewickIds(data, parsed.label[1:], parsed.depth[1:]), Cells(parsed.length[1:])
    if np.isnan(np.fmax.reduce(parsed.length[2:], initial=np.nan)):  # no edge has a length
        return Model(
            Forest(ids, order), Columns({"label": Column(ids.labels)}), origin=Origin("newick")
        )
    columns = Columns({"label": Column(ids.labels), "length": Column(lengths, on_edges=True)})
    return Model(Forest(ids, order), columns, lengths, "length", Origin("newick"))


def read(path: files.FilePath, roles: Roles, options: ReadOptions) -> Model:
    return parse(files.whole_text(path), options.tree)
