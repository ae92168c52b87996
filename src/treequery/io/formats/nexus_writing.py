"""Print any model as NEXUS, with its other columns as annotations."""

import re

import numpy as np

from treequery.errors import TreeQueryError
from treequery.inputs.cells import cells, gaps
from treequery.inputs.packed_text import Text
from treequery.io.formats.newick_writing import (
    Layout,
    Outline,
    losses_of,
    outline,
    plain_bytes,
    print_nodes,
)
from treequery.kernels import newick_writing
from treequery.model.ids import first_rows
from treequery.model.model import Model
from treequery.runtime.types import Array

# What other programs can read back from inside a comment.
_KEY = re.compile(r"""[^\s&=,'"{}\[\]\0]([^=,'"{}\[\]\0]*[^\s=,'"{}\[\]\0])?""")
_SET = re.compile(r"""\{[^'"{}\[\]\0\r]*\}""")
_NOT_IN_TEXT = re.compile(r'["\[\]\0\r]')


def printed(model: Model) -> tuple[list[bytes | memoryview], list[str]]:
    """The file's content in parts, and what it does not hold."""
    tree, is_plain = outline(model), plain_bytes(".")
    annotations = {name: _annotations(model, name, tree.layout) for name in tree.columns_left}
    comments = _comments([column for column in annotations.values() if column is not None])
    parts: list[bytes | memoryview] = [b"#NEXUS\n\n", *_taxa(tree, is_plain), b"BEGIN TREES;\n"]
    rooting, first = b"[&R]" if model.forest.rooted else b"[&U]", 0
    for number, top in enumerate(tree.layout.tops.tolist()):
        parts.append(b"TREE tree_%d = %b " % (number, rooting))
        parts += print_nodes(tree, first, top + 1, is_plain, comments)
        first = top + 1
    parts.append(b"END;\n")
    return parts, losses_of(tree, [name for name, column in annotations.items() if column is None])


def _taxa(tree: Outline, is_plain: Array) -> list[bytes | memoryview]:
    """The TAXA block, without which programs take a label such as `2` for the second taxon."""
    labels = tree.labels.take(np.flatnonzero(tree.layout.is_tip & (tree.labels.sizes() > 0)))
    if not len(labels):
        return []
    labels = labels.take(np.flatnonzero(first_rows(labels) == np.arange(len(labels))))
    out = np.empty(2 * len(labels.data) + len(labels), np.uint8)
    names = newick_writing.Strings(labels.data, labels.starts)
    size = newick_writing.print_labels(names, is_plain, out)
    opening = b"BEGIN TAXA;\nDIMENSIONS NTAX=%d;\nTAXLABELS\n" % len(labels)
    return [opening, out[:size].data, b";\nEND;\n\n"]


def _annotations(model: Model, name: str, layout: Layout) -> Array | None:
    """`,name=value` for each node in postorder, or "" for an empty cell; None if it cannot be."""
    column = model.columns[name]
    try:
        stored = column.load()
        is_text = isinstance(stored, Text)
        source = cells(model.columns.array(name) if is_text else stored)
    except TreeQueryError:
        return None
    if not _KEY.fullmatch(name) or source.data.ndim != 1:
        return None
    places = np.flatnonzero(layout.has_edge_cells | (not column.on_edges))
    rows = (layout.edge_row if column.on_edges else layout.row)[places]
    is_filled = ~gaps(source)[rows]
    values = _values(source.data[rows[is_filled]])
    if values is None:
        return None
    annotations = np.full(len(layout.row), "", object)
    annotations[places[is_filled]] = [f",{name}={value}" for value in values]
    return annotations


def _values(data: Array) -> list[str] | None:
    """Numbers as they are, and text in quotes, so that it stays text."""
    values = data.tolist()
    if data.dtype.kind in "iuf":
        return list(map(repr, values))
    if set(map(type, values)) == {bool}:
        return [str(value).lower() for value in values]
    if not all(isinstance(value, str) for value in values) or _NOT_IN_TEXT.search("".join(values)):
        return None
    return [value if _SET.fullmatch(value) else f'"{value}"' for value in values]


def _comments(columns: list[Array]) -> Text | None:
    if not columns:
        return None
    joined = map("".join, zip(*columns, strict=True))
    return Text.pack([f"[&{text[1:]}]" if text else "" for text in joined])
