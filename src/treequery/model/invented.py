"""Which ids were made up for nodes that had no name of their own."""

import numpy as np

from treequery.inputs.cells import cells
from treequery.inputs.packed_text import Text
from treequery.model.ids import TextIds
from treequery.model.model import Model
from treequery.runtime.types import Array


def labels_of(model: Model) -> Text | None:
    """By row, the labels of a tree that came from Newick or NEXUS; None for any other tree."""
    if model.origin.format != "newick" or "label" not in model.columns.names:
        return None
    labels = model.columns["label"].load()
    return labels if isinstance(labels, Text) else Text.from_objects(cells(labels).data)[0]


def invented_ids(model: Model) -> Array:
    """By row, whether the id is one such as `#3`, which a file or a picture should not show.

    These are the ids that the model's origin lists, and those that start with `#` and are not the
    node's label. So the answer stays with a node when its tree is saved, pruned or rerooted.
    """
    forest, labels = model.forest, labels_of(model)
    invented = np.zeros(len(forest), bool)
    if labels is not None and isinstance(forest.ids, TextIds):
        invented = _starts_with_hash(forest.ids.text)
        rows = np.flatnonzero(invented & _starts_with_hash(labels))
        invented[rows] = forest.ids.text.take(rows).to_objects() != labels.take(rows).to_objects()
    if model.origin.invented is not None:
        positions = forest.search(model.origin.invented)
        invented[forest.row[positions[positions > 0]]] = True
    return invented


def _starts_with_hash(text: Text) -> Array:
    starts_with_hash: Array = text.data[text.starts[:-1]] == ord("#")
    return starts_with_hash
