"""A tree from the columns that a user passes one by one, each of which may have keys."""

import copy
from typing import Any

import numpy as np

from treequery.errors import InputError
from treequery.inputs.cells import Cells, column, is_mapping, numeric
from treequery.inputs.libraries import is_pandas_series
from treequery.model import building, keys
from treequery.model.forest import Forest
from treequery.model.matching import by_row, placed_in
from treequery.model.model import Model
from treequery.model.row_labels import RowLabels, counts_rows, labels_of


def from_parents(parents: Any, lengths: Any, ids: Any, missing_parents: str | None) -> Model:
    leading = _leading_series(ids, parents)
    labels = labels_of(leading)
    if ids is None and keys.has_keys(parents):
        if is_mapping(parents) or not counts_rows(parents.index):
            ids, parents = keys.keys_of(parents), keys.without_keys(parents)
    elif keys.has_keys(parents) and not keys.have_equal_indexes(ids, parents):
        parents = parents_of(ids, labels, parents)
    forest = building.from_parents(parents, ids, missing_parents)
    forest.labels = labels
    return Model(forest, lengths=_own_lengths(forest, lengths, leading))


def _leading_series(ids: Any, parents: Any) -> Any:
    """The Series, if there is one, that is in the order of the rows and so labels them."""
    if is_pandas_series(ids):
        return ids
    if is_pandas_series(parents) and not keys.is_by_id(parents):
        return parents
    return None


def parents_of(ids: Any, labels: RowLabels, parents: Any) -> Cells:
    """Parents that have keys, in the order of the ids. An id that they lack is a root."""
    count = len(column(ids, "ids").data)
    lone_nodes = building.from_parents(Cells(np.zeros(count, int), np.ones(count, bool)), ids)
    lone_nodes.labels = labels
    rows = keys.node_rows(lone_nodes, parents, "parents")
    expected = None if keys.is_by_id(parents) else count
    return placed_in(rows, count, column(keys.without_keys(parents), "parents", expected))


def from_edges(a: Any, b: Any, lengths: Any, root: Any) -> Model:
    leading = a if is_pandas_series(a) else b
    if is_pandas_series(a) and is_pandas_series(b):
        b = in_order_of(a, b, "the second ends")
    forest = building.from_edges(a, b, root)
    forest.labels = labels_of(leading)
    return Model(forest, lengths=_own_lengths(forest, lengths, leading))


def in_order_of(first: Any, other: Any, what: str) -> Any:
    """A column whose keys label the rows of another, in the order of that one."""
    if not keys.has_keys(other) or keys.have_equal_indexes(first, other):
        return other
    labels = list(other) if is_mapping(other) else other.index
    rows = labels_of(first).rows_of(labels, len(first))
    if rows is None or (len(rows) < len(first) and not is_mapping(other)):
        raise InputError(
            f"the keys of {what} are not the row labels of the column beside them: give both as"
            " arrays, or give them one index"
        )
    return placed_in(rows, len(first), column(keys.without_keys(other), what))


def _own_lengths(forest: Forest, lengths: Any, leading: Any) -> Cells | None:
    """A copy of the lengths. Those that go by position have none for a root that was added."""
    if lengths is None:
        return None
    if keys.has_keys(lengths) and not keys.have_equal_indexes(leading, lengths):
        return by_row(forest, lengths, True, "lengths")
    given = forest.rows - forest.added
    numbers = numeric(column(lengths, "lengths (one for each row)", given), "lengths")
    if forest.added:
        return placed_in(np.arange(given), forest.rows, numbers)
    return copy.deepcopy(numbers)
