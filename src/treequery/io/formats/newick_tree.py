"""Make a model of the text of one Newick tree. Its rows are the nodes in preorder."""

import math
import re
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from treequery.errors import InputError, TooLargeError
from treequery.inputs.cells import Cells
from treequery.inputs.packed_text import Text
from treequery.io.formats.newick_columns import annotation_columns, read_supports, support_name
from treequery.io.formats.newick_ids import NewickIds
from treequery.io.formats.newick_text import Statement, unquoted
from treequery.kernels import newick
from treequery.kernels.decimals import floats_at, powers_of_ten
from treequery.kernels.newick_words import Spans
from treequery.kernels.rooting import Preorder
from treequery.limits import MAX_ID_BYTES, require_nodes
from treequery.model.columns import Column, Columns
from treequery.model.forest import Forest
from treequery.model.model import Model, Origin
from treequery.runtime.arrays import allocate
from treequery.runtime.threads import CHUNK, spread
from treequery.runtime.types import Array

_BYTES_PER_CALL = 1 << 30  # so that a count fits int32

# The mark of a hybrid node in extended Newick, at the end of a label that has no quotes.
_HYBRID = re.compile(rb"#(H|LGT|R|)\d+(?=\s*[,:;)\[])")


class FoundTree(NamedTuple):
    """A tree of a file, before it is parsed."""

    statement: Statement
    start: int = 0  # of the Newick in it
    name: str | None = None
    translate: Callable[[Text, Array], Text] | None = None  # takes labels, and which are on tips


def build(tree: FoundTree) -> Model:
    text = tree.statement.after(tree.start) if tree.start else tree.statement
    nodes, annotations = _parse(text)
    is_tip = np.append(nodes.depth[2:] <= nodes.depth[1:-1], True)
    _refuse_network(text, nodes, is_tip)

    labels, rows = unquoted(text.data, Spans(nodes.start[1:], nodes.label_size[1:]))
    if tree.translate is not None:
        labels = tree.translate(labels, is_tip[rows])
    ids = NewickIds(labels, rows, is_tip)
    counting = np.arange(-1, len(nodes.parent), dtype=np.int32)
    counting[0] = 0
    forest = Forest(ids, Preorder(nodes.parent, nodes.depth, counting[:-1], counting[1:]))

    columns, lengths = {"label": Column(ids.labels)}, None
    if _any_number(nodes.length[2:]):
        lengths = Cells(nodes.length[1:])
        columns["length"] = Column(lengths, on_edges=True)
    if np.any((nodes.label_size[1:] > 0) & ~is_tip):
        for index, supports in enumerate(read_supports(labels, rows, is_tip)[0]):
            columns[support_name(index)] = Column(Cells(supports), on_edges=True)
    for name, column in annotations.items():
        while name in columns or name in ("length", "support"):
            name += "_annotation"
        columns[name] = column
    length_column = None if lengths is None else "length"
    return Model(forest, Columns(columns), lengths, length_column, Origin("newick"))


def _any_number(values: Array) -> bool:
    """Mostly, the first few tell."""
    return not (np.isnan(values[:CHUNK]).all() and np.isnan(values).all())


def _parse(text: Statement) -> tuple[newick.Nodes, dict[str, Column]]:
    data = text.data
    starts = range(0, len(data), _BYTES_PER_CALL)
    room = 1 + sum(newick.most_children(data[at : at + _BYTES_PER_CALL]) for at in starts)
    require_nodes(room)
    nodes = newick.Nodes(
        parent=allocate(room + 2, np.int32),
        depth=allocate(room + 2, np.int32),
        start=allocate(room + 2, np.int64),
        label_size=allocate(room + 2, np.int32),
        length=allocate(room + 2, np.float64),
    )
    outcome, at, count = newick.find_shape(data, nodes)
    if outcome != newick.DONE:
        raise _refusal(text, outcome, at)
    nodes = newick.Nodes._make(field[: count + 1] for field in nodes)
    if 2 * count < room:  # most of the commas were in comments
        nodes = newick.Nodes._make(field.copy() for field in nodes)
    annotations = annotation_columns(text, nodes.start[1:])
    spread(lambda lo, hi: _read_nodes(text, nodes, lo + 1, hi + 1), count)
    return nodes, annotations


def _read_nodes(text: Statement, nodes: newick.Nodes, lo: int, hi: int) -> None:
    data, powers = text.data, powers_of_ten()
    while lo < hi:
        outcome, at, position = newick.read_nodes(data, lo, hi, powers, MAX_ID_BYTES, nodes)
        if outcome == newick.DOUBTFUL_LENGTH:
            nodes.length[position] = floats_at(data, np.array([at]))[0][0]
            outcome = newick.BAD_LENGTH if math.isinf(nodes.length[position]) else newick.DONE
        if outcome != newick.DONE:
            raise _refusal(text, outcome, at)
        lo = position + 1


def _refusal(text: Statement, outcome: int, at: int) -> InputError:
    if outcome == newick.UNEXPECTED:
        return text.unexpected(at)
    if outcome == newick.LONG_LABEL:
        problem = f"a label is past the limit of {MAX_ID_BYTES:,} bytes"
        return text.refusal(problem, at, TooLargeError)
    if outcome == newick.SECOND_COLON:
        hybrids = (mark for mark in _HYBRID.finditer(text.content) if mark[1])
        if mark := next(hybrids, None):  # a network's edges have a length, a support and a share
            return _network(text, mark)
    problem = {
        newick.STILL_OPEN: "the tree ends with a '(' still open; the file may be truncated",
        newick.BAD_LENGTH: f"expected a length, not {text.near(at)!r}",
        newick.SECOND_COLON: f"a node has a second colon, at {text.near(at)!r}, and programs"
        " differ on which number is the length. Write it as (...)support:length, and put a label"
        " that holds a colon in quotes",
    }[outcome]
    return text.refusal(problem, at)


def _network(text: Statement, mark: re.Match[bytes]) -> InputError:
    return text.refusal(
        f"this is a network in extended Newick, not a tree: {mark[0].decode()} marks a node with"
        " more than one parent. Export one of its trees or, if that is only a name, put the label"
        " in quotes",
        mark.start(),
    )


def _refuse_network(text: Statement, nodes: newick.Nodes, is_tip: Array) -> None:
    """A hybrid node is written once for each parent, with one mark, and with one name or none.

    A mark with no letter may also be a branch's class for PAML. It is a hybrid's only if it is on
    an inner node and a tip.
    """
    if b"#" not in text.content or not (marks := list(_HYBRID.finditer(text.content))):
        return
    ends = (nodes.start[1:] + nodes.label_size[1:]).tolist()
    position_at = dict(zip(ends, range(1, len(ends) + 1), strict=True))
    names: dict[bytes, set[bytes]] = {}  # by mark, for those with a letter
    carriers: set[tuple[bytes, bool]] = set()  # for the others: a label, and whether on a tip
    for mark in marks:
        if (x := position_at.get(mark.end())) is None:
            continue
        name = bytes(text.content[nodes.start[x] : mark.start()])
        if mark[1]:
            earlier = names.setdefault(mark[0], set())
            is_hybrid = name in earlier or b"" in earlier or bool(earlier and not name)
            earlier.add(name)
        else:
            is_hybrid = (name + mark[0], not is_tip[x - 1]) in carriers
            carriers.add((name + mark[0], bool(is_tip[x - 1])))
        if is_hybrid:
            raise _network(text, mark)
