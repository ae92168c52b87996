"""Print any model as Newick: one line for each of its trees."""

import itertools
import string
from typing import NamedTuple

import numpy as np

from treequery.errors import InputError
from treequery.inputs.cells import first_true, floats, numeric
from treequery.inputs.packed_text import Text
from treequery.io.formats.newick_columns import read_supports, support_name
from treequery.io.formats.newick_ids import NewickIds
from treequery.io.formats.newick_text import replaced
from treequery.kernels import integers, newick_writing, strings
from treequery.kernels.decimals import powers_of_ten
from treequery.kernels.gather import take
from treequery.kernels.newick_annotations import MOST_SUPPORTS
from treequery.kernels.newick_writing import Strings
from treequery.model.forest import Forest
from treequery.model.ids import TextIds
from treequery.model.invented import invented_ids, labels_of
from treequery.model.model import Model
from treequery.runtime.threads import CHUNK, spread, together
from treequery.runtime.types import Array

_NO_COMMENTS = Strings(np.empty(0, np.uint8), np.empty(0, np.int64))
_NODES_PER_TASK = CHUNK // 4
_LISTED = 10  # names of columns


def plain_bytes(marks: str) -> Array:
    """Which bytes need no quotes. `_` does, or else programs would read it as a space."""
    plain = (string.ascii_letters + string.digits + marks).encode()
    return np.array([byte > 127 or byte in plain for byte in range(256)])


class Layout(NamedTuple):
    """The nodes in postorder, which is the order of their labels."""

    depth: Array  # with a 0 before the first and after the last
    row: Array
    edge_row: Array  # of the edge above
    has_edge_cells: Array  # false for the roots of an edge list

    @property
    def is_tip(self) -> Array:
        is_tip: Array = self.depth[1:-1] >= self.depth[:-2]
        return is_tip

    @property
    def tops(self) -> Array:
        """The places of the roots, each of which is the last of its tree."""
        return np.flatnonzero(self.depth[1:-1] == 0)

    def edge_numbers(self, numbers: Array) -> Array:
        """Floats that are on edges, in this order."""
        if not len(numbers):
            return np.full(len(self.row), np.nan)
        return np.where(self.has_edge_cells, take(numbers, self.edge_row), np.nan)


class Outline(NamedTuple):
    """What Newick holds of a model."""

    layout: Layout
    labels: Text  # like the lengths, in postorder
    lengths: Array
    columns_left: list[str]
    losses: list[str]  # of anything but columns, as they are named in the warning


def _layout(forest: Forest) -> Layout:
    count = len(forest)
    position = np.empty(count, np.int32)
    position[forest.end[1:] - forest.depth[1:] - 2] = np.arange(1, count + 1, dtype=np.int32)
    depth, row = np.zeros(count + 2, np.int32), take(forest.row, position)
    own_depth = take(forest.depth, position, depth[1:-1])
    has_edge_cells = (own_depth > 0) | (forest.edges is None)
    if not forest.rooted:
        # Programs take only tips as taxa. So a top that is a leaf changes places with its child.
        tops = np.flatnonzero(own_depth == 0)
        sizes = np.diff(tops, prepend=-1)
        is_leaf = (sizes > 2) & (position[tops - 1] == position[tops] + 1)
        own_depth -= np.repeat(is_leaf, sizes) & (own_depth > 1)
        tops = tops[is_leaf]
        row[tops], row[tops - 1] = row[tops - 1], row[tops]
    return Layout(depth, row, take(forest.edge_row, position), has_edge_cells)


def _printed(numbers: Array) -> Text:
    lines = np.empty(integers.WIDEST * len(numbers), np.uint8)
    lines = lines[: integers.print_lines(numbers, lines)]
    return Text.from_buffer(lines * (lines != ord("\n")))


def _names(model: Model) -> tuple[Text, bool]:
    """By row, the id, or the label if the id was invented; and whether that is every label."""
    ids, labels = model.forest.ids, labels_of(model)
    if isinstance(ids, NewickIds) and labels is ids.labels():
        return labels, True
    names = ids.text if isinstance(ids, TextIds) else _printed(ids.values)
    rows = np.flatnonzero(invented_ids(model))
    if labels is None:
        return replaced(names, rows, Text.from_buffer(np.zeros(len(rows), np.uint8))), False
    names = replaced(names, rows, labels.take(rows))
    return names, names.joined() == labels.joined()


def _lengths(model: Model, layout: Layout) -> Array:
    if model.lengths is None:
        return np.full(len(layout.row), np.nan)
    lengths = layout.edge_numbers(floats(model.lengths, "lengths in Newick"))
    if (at := first_true(np.isinf(lengths))) is not None:
        node = model.forest.ids.item(layout.row[at])
        raise InputError(f"Newick has no infinite lengths, and {node!r} has one")
    return lengths


def _supports(model: Model, layout: Layout) -> list[Array]:
    """The columns `support`, `support_2`, ... of a tree from Newick, as far as they are numbers."""
    supports = []
    for name in map(support_name, range(MOST_SUPPORTS)):
        if model.origin.format != "newick" or name not in model.columns.names:
            break
        try:
            numbers = floats(numeric(model.columns.numbers(name), name), name)
        except InputError:
            break
        supports.append(layout.edge_numbers(numbers))
    return supports


def _are_former_tips(layout: Layout, supports: list[Array]) -> Array:
    """Roots with one child and no support. A tip that is made the root keeps its whole label."""
    tops, are_former_tips = layout.tops, np.zeros(len(layout.row), bool)
    children = np.add.reduceat(layout.depth[1:-1] == 1, np.append(0, tops[:-1] + 1), dtype=int)
    are_former_tips[tops] = (children == 1) & np.isnan(supports[0][tops])
    return are_former_tips


def _with_supports(labels: Text, supports: list[Array], is_tip: Array) -> Text:
    """Put the supports in place of the numbers that inner labels start with, where they differ."""
    own, sizes = read_supports(labels, np.arange(len(labels), dtype=np.int32), is_tip)
    differs = np.zeros(len(labels), bool)
    for old, new in itertools.zip_longest(own[: len(supports)], supports, fillvalue=np.nan):
        differs |= (old != new) & ~(np.isnan(old) & np.isnan(new))
    rows = np.flatnonzero(differs & ~is_tip)
    old_sizes = sizes[rows].tolist()
    numbers_by_row = np.transpose([numbers[rows] for numbers in supports]).tolist()
    changed = map(_relabelled, labels.take(rows).to_list(), old_sizes, numbers_by_row)
    return replaced(labels, rows, Text.pack(list(changed)))


def _relabelled(label: str, old_size: int, numbers: list[float]) -> str:
    """`old_size` characters of the label are its old numbers."""
    printed = []
    for number in numbers:
        if not np.isfinite(number):
            break
        printed.append(repr(number).removesuffix(".0"))
    separator, name = (label[old_size:][:1], label[old_size + 1 :]) if old_size else (":", label)
    return "/".join(printed) + (separator if printed and name else "") + name


def outline(model: Model) -> Outline:
    forest = model.forest
    layout, (names, are_labels) = together(
        len(forest), lambda: _layout(forest), lambda: _names(model)
    )
    labels, lengths = together(
        len(forest), lambda: names.take(layout.row), lambda: _lengths(model, layout)
    )
    held, losses = [model.length_column, "label" if are_labels else None], []
    if supports := _supports(model, layout):
        labels = _with_supports(
            labels, supports, layout.is_tip | _are_former_tips(layout, supports)
        )
        held += map(support_name, range(len(supports)))
        if not np.isnan(supports[0][layout.is_tip]).all():
            losses.append("the support of an edge above a tip")
    is_edge = layout.depth[1:-1] > 0
    if model.lengths is not None and is_edge.any() and not (is_edge & ~np.isnan(lengths)).any():
        losses.append("lengths that are all missing, which are read back as 1")
    if not forest.rooted:
        losses.append("a tree without a root, so it is written from an arbitrary node")
    if forest.retired is not None:
        losses.append("retired ids")
    if (labels.data == ord("\r")).any():
        losses.append("a carriage return in a label, which is read back as a line end")
    left = [name for name in model.columns.names if name not in held]
    return Outline(layout, labels, lengths, left, losses)


def losses_of(tree: Outline, columns: list[str]) -> list[str]:
    """All that is not written, when these columns are not."""
    if not columns:
        return tree.losses
    listed = ", ".join(map(repr, columns[:_LISTED]))
    more = f" and {len(columns) - _LISTED:,} more" if len(columns) > _LISTED else ""
    return [f"the column{'s' * (len(columns) > 1)} {listed}{more}", *tree.losses]


def print_nodes(
    tree: Outline, first: int, last: int, is_plain: Array, comments: Text | None = None
) -> list[memoryview]:
    """The text of the nodes from `first` up to `last`, in parts."""
    parts = {}

    def print_part(lo: int, hi: int) -> None:
        lo, hi = first + lo, first + hi
        depth, labels = tree.layout.depth[lo : hi + 2], tree.labels[lo:hi]
        room = 2 * (labels.starts[-1] - labels.starts[0]) + newick_writing.MOST_MARKS * (hi - lo)
        room += depth[-2] - depth[0] + hi - lo  # for `(`, since no node closes more than one
        notes = _NO_COMMENTS
        if comments is not None:
            notes = Strings(comments.data, comments.starts[lo : hi + 1])
            room += notes.starts[-1] - notes.starts[0]
        out = np.empty(room + strings.PADDING, np.uint8)
        names = Strings(labels.data, labels.starts)
        size = newick_writing.print_nodes(
            depth, names, notes, tree.lengths[lo:hi], is_plain, powers_of_ten(), out
        )
        parts[lo] = out[:size].data

    spread(print_part, last - first, _NODES_PER_TASK)
    return [parts[lo] for lo in sorted(parts)]


def printed(model: Model) -> tuple[list[bytes | memoryview], list[str]]:
    """The file's content in parts, and what it does not hold."""
    tree = outline(model)
    parts = print_nodes(tree, 0, len(tree.labels), plain_bytes(".-+/|"))
    return [*parts], losses_of(tree, tree.columns_left)
