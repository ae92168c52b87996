"""Find the row that each key of a mapping or a pandas Series stands for.

A mapping goes by id, and so does a Series whose index is named or is text. Any other index has two
readings, as ids and as row labels. The one that fits is used; two that fit and differ are an error.
"""

from typing import Any, NamedTuple

import numpy as np

from treequery.errors import InputError
from treequery.inputs.cells import column, is_mapping
from treequery.inputs.libraries import as_objects, is_pandas_series
from treequery.kernels.gather import take
from treequery.kernels.types import Positions, Rows
from treequery.model.forest import Forest
from treequery.model.row_labels import COUNTING, SAY_WHICH, names_ids
from treequery.runtime.types import Array


class Readings(NamedTuple):
    """The rows that an index stands for in each of its readings; None for one that does not fit."""

    as_ids: Array | None
    as_labels: Array | None

    @property
    def fitting(self) -> list[Array]:
        return [rows for rows in self if rows is not None]


def has_keys(values: object) -> bool:
    return is_mapping(values) or is_pandas_series(values)


def keys_of(values: Any) -> Any:
    return as_objects(values) if is_mapping(values) else values.index


def without_keys(values: Any) -> Any:
    return as_objects(values.values()) if is_mapping(values) else values


def have_equal_indexes(first: Any, second: Any) -> bool:
    """Whether both are Series, and pair by position."""
    return is_pandas_series(first) and is_pandas_series(second) and first.index.equals(second.index)


def is_by_id(values: Any) -> bool:
    return is_mapping(values) or names_ids(values.index)


def _first_repeated(rows: Array, count: int) -> int | None:
    """The index of the first of the rows that has come before."""
    used = np.zeros(count, bool)
    used[rows] = True
    if np.count_nonzero(used) == len(rows):
        return None
    is_first = np.zeros(len(rows), bool)
    is_first[np.unique(rows, return_index=True)[1]] = True
    return int(is_first.argmin())


def distinct_rows(forest: Forest, found: Positions, what: str) -> Rows:
    """The rows of some nodes, of which none may come twice."""
    rows = take(forest.row, found)
    if (at := _first_repeated(rows, len(forest))) is not None:
        problem = f"the id {forest.id_at(found[at])!r} is in {what} more than once"
        if forest.retired is not None:
            problem += ", perhaps as a retired id. To add up such rows, use loads"
        raise InputError(problem, at)
    return rows


def _as_ids(forest: Forest, index: Any) -> Array | None:
    if forest.has_text_ids and index.dtype.kind != "O":
        return None
    found = forest.search(index)
    if not found.all():
        return None
    rows = take(forest.row, found)
    return rows if _first_repeated(rows, len(forest)) is None else None


def readings_of(forest: Forest, index: Any) -> Readings:
    """Of the index of per-node values. An edge list's frame has no labels for nodes."""
    labels = forest.labels if forest.edges is None else COUNTING
    may_be_labels = not names_ids(index) or labels.are_named_like(index)
    as_labels = labels.rows_of(index, len(forest)) if may_be_labels else None
    return Readings(_as_ids(forest, index), as_labels)


def node_rows(forest: Forest, values: Any, what: str) -> Array:
    """For each of some values that have keys, the row of its node."""
    keys = keys_of(values)
    if not is_mapping(values):
        _refuse_edge_values(forest, keys, what)
        fitting = readings_of(forest, keys).fitting
        if len(fitting) == 2 and not np.array_equal(fitting[0], fitting[1]):
            raise InputError(
                f"the index of {what} fits both as ids and as row labels, which stand for different"
                f" nodes. {SAY_WHICH}"
            )
        if fitting:
            return fitting[0]
        if not names_ids(keys):
            raise InputError(
                f"the index of {what} is neither all ids nor all row labels of the table that"
                f" built the tree, each once. {SAY_WHICH}"
            )
    return distinct_rows(forest, column(forest.locate(keys), f"the keys of {what}").data, what)


def _refuse_edge_values(forest: Forest, index: Any, what: str) -> None:
    """A column of an edge list's own frame would pass for the values of all nodes but the last."""
    if forest.edges is None or names_ids(index) or len(index) != forest.rows:
        return
    if forest.labels.rows_of(index, forest.rows) is not None:
        raise InputError(
            f"the index of {what} has the row labels of the edges, and not a key for each node:"
            ' give on="edges", or values.rename_axis("id") if it holds ids'
        )


def edge_rows(forest: Forest, values: Any, what: str) -> Array:
    """The same for the edges of an edge list, which have row labels and no ids."""
    rows = None
    if not is_by_id(values) or (
        not is_mapping(values) and forest.labels.are_named_like(values.index)
    ):
        rows = forest.labels.rows_of(values.index, forest.rows)
    if rows is None:
        raise InputError(
            f"{what} of an edge list go by row, and these have keys that are not its row labels:"
            " give an array, such as values.to_numpy()"
        )
    return rows
