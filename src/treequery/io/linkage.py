"""A tree from a linkage matrix, in which SciPy records a hierarchical clustering.

With n leaves, row i merges the clusters in its first two cells into cluster n + i, at the height
in its third.
"""

from typing import Any

import numpy as np

from treequery.errors import InputError, RangeError
from treequery.inputs.cells import INT64, Cells, cells, first_true, unboxed
from treequery.inputs.id_columns import IdColumn, id_column
from treequery.inputs.packed_text import Text
from treequery.io.frames import assemble
from treequery.model import building
from treequery.model.columns import Column, Columns
from treequery.model.model import Model, Origin
from treequery.runtime.types import Array


def _checked(matrix: Any) -> tuple[Array, Array]:
    """The two clusters and the height of each merge."""
    data, missing = unboxed(cells(matrix))
    if data.ndim != 2 or data.shape[1] != 4 or data.dtype.kind not in "iuf" or missing is not None:
        raise InputError(
            "a linkage matrix has four numbers in each row, as scipy.cluster.hierarchy.linkage"
            f" gives; this is {data.dtype} of shape {data.shape}"
        )
    merged, heights = data[:, :2], data[:, 2].astype(np.float64)
    formed = np.arange(len(data))[:, None] + len(data) + 1  # the clusters before each merge
    is_cluster = (merged >= 0) & (merged < formed) & (merged == np.floor(merged))
    if (row := first_true(~is_cluster.all(axis=1))) is not None:
        raise InputError(f"{merged[row].tolist()} are not both clusters that exist by then", row)
    if (row := first_true(~np.isfinite(heights))) is not None:
        raise InputError(f"the height of a merge must be finite, not {heights[row]}", row)
    merged = merged.astype(np.int64)
    if (cluster := first_true(np.bincount(merged.reshape(-1)) > 1)) is not None:
        row = int(np.flatnonzero(merged.reshape(-1) == cluster)[1]) // 2
        raise InputError(f"the cluster {cluster} is merged twice", row)
    return merged, heights


def _ids(labels: Any, leaves: int) -> Array | Text:
    """The labels, then ids for the merges that no leaf has."""
    if labels is None:
        return np.arange(2 * leaves - 1)
    own = id_column(labels, "labels (one for each leaf)", leaves).complete("the label")
    if isinstance(own, Text):
        invented = Text.pack([f"#{number}" for number in range(leaves, 2 * leaves - 1)])
        return Text.join([own, invented])
    first = max(int(own.max()) + 1, leaves)
    if first + leaves > INT64.max:
        raise RangeError("these labels leave no larger ids for the merges: give them as text")
    return np.concatenate([own, first + np.arange(leaves - 1)])


def from_linkage(matrix: Any, labels: Any) -> Model:
    merged, merge_heights = _checked(matrix)
    leaves, count = len(merged) + 1, 2 * len(merged) + 1
    above = np.arange(count)  # the last cluster stays its own parent
    above[merged] = np.arange(leaves, count)[:, None]
    ids = _ids(labels, leaves)
    forest = building.from_parents(IdColumn(ids.take(above)), IdColumn(ids))
    heights = np.concatenate([np.zeros(leaves), merge_heights])
    lengths = (heights[above] - heights) / 2
    lengths[-1] = np.nan
    columns = {"length": Column(Cells(lengths)), "merge_height": Column(Cells(heights))}
    if not isinstance(ids, Text):
        return assemble(forest, Columns(columns), Origin(invented=ids[leaves:]), "length")
    # As in a tree from Newick, the labels tell writers and pictures which ids are invented.
    columns = {"label": Column(ids[0:leaves]).padded(count), **columns}
    return assemble(forest, Columns(columns), Origin("newick"), "length")
