"""Check an update, and make it in the cheaper way: in place, or as new values with no index."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from treequery.errors import InputError, UnknownNodeError
from treequery.inputs.cells import Cells, cells, first_true, integers, numeric
from treequery.kernels.changes import FLOAT, GAP, Change
from treequery.kernels.gather import take
from treequery.kernels.small_batches import MOST
from treequery.model import keys
from treequery.model.forest import Forest
from treequery.model.matching import for_each_node
from treequery.queries.live import Live, edge_finder, goes_by_row
from treequery.queries.live_questions import LiveRoutes, LiveSubtrees
from treequery.queries.routes import RouteValues
from treequery.queries.store import columns_of, marks_of, overwrite, store_of
from treequery.queries.values import Settled
from treequery.runtime.arrays import plain
from treequery.runtime.types import Array

_NODES_A_CHANGE = 32  # a change in place costs about as much as indexing this many nodes anew
_LONGEST_IN_PLACE = 1 << 20  # changes; all other threads wait meanwhile


def _edges_in_rows(forest: Forest, given: object) -> Array:
    source = cells(given)
    rows, is_bad = integers(source)
    is_outside = (rows < 0) | (rows >= forest.rows)
    if (at := first_true(is_outside if is_bad is None else is_outside | is_bad)) is not None:
        raise UnknownNodeError(
            f"there is no edge {source.item(at)!r}: the edges of an edge list are named by their"
            f" rows, from 0, and this one has {forest.rows:,}",
            *((at, f"item {at}") if rows.ndim else ()),
        )
    return np.asarray(edge_finder(forest).numbers[1:][rows])


def _positions(values: Settled | Live, nodes: object) -> Array:
    forest = values.forest
    if goes_by_row(values):
        return _edges_in_rows(forest, nodes)
    found = forest.locate(nodes)
    if values.on_edges and (at := first_true(take(forest.parent, found.ravel()) == 0)) is not None:
        raise InputError(
            f"these values are on edges, each named by the node below it, and the root"
            f" {forest.id_at(int(found.flat[at]))!r} has no edge above it",
            *((at, f"item {at}") if found.ndim else ()),
        )
    return found


def _in_order(values: Settled | Live, nodes: object, found: Array, given: object) -> object:
    """Values that have keys, put in the order of the nodes."""
    if not goes_by_row(values):
        return for_each_node(values.forest, nodes, found, given, "the values")
    if keys.has_keys(given) and not keys.have_equal_indexes(nodes, given):
        raise InputError(
            "new values for an edge list go with its rows by position, and these have keys:"
            " give an array, such as values.to_numpy()"
        )
    return given


def _words_and_marks(given: object, shape: tuple[int, ...]) -> tuple[Array, Array]:
    data, missing = cells(given)
    flat = numeric(Cells(data.ravel(), None if missing is None else missing.ravel()), "the values")
    words: Array = flat.data.view(np.int64)
    is_float = flat.data.dtype.kind == "f"
    marks = marks_of(flat.data, FLOAT) if is_float else np.zeros(len(words), np.uint8)
    if flat.missing is not None:
        words = np.where(flat.missing, np.float64(math.nan).view(np.int64), words)
        marks[flat.missing] = GAP
    try:
        if data.shape != shape:
            words, marks = (
                np.broadcast_to(one.reshape(data.shape), shape).flatten() for one in (words, marks)
            )
    except ValueError:
        raise InputError(
            f"give one value, or one for each node: the nodes have the shape {shape}, and the"
            f" values {data.shape}"
        ) from None
    return plain(words), marks


def read_change(values: Settled | Live, nodes: object, given: Sequence[Any]) -> Change:
    width = len(values.store.census if isinstance(values, Live) else values.columns)
    if len(given) != width:
        raise InputError(
            f"update takes the nodes and then values for each column: {width}, not {len(given)}"
        )
    found = _positions(values, nodes)
    columns = [_words_and_marks(_in_order(values, nodes, found, one), found.shape) for one in given]
    words, marks = columns[0] if width == 1 else map(np.concatenate, zip(*columns, strict=True))
    return Change(plain(found.ravel(), np.int32), words, marks)


def changed(values: Settled | Live, change: Change) -> Settled | Live:
    """The values after the change: the same object if it could be made in place."""
    count = len(change.positions)
    if not count:
        return values
    if count <= max(MOST, min(len(values.forest) // _NODES_A_CHANGE, _LONGEST_IN_PLACE)):
        kind = LiveRoutes if isinstance(values, RouteValues) else LiveSubtrees
        live = values if isinstance(values, Live) else kind(values)
        if live.apply(change):
            return live
    if isinstance(values, Live):
        store = values.retire()
        overwrite(store, change)
        return values.settle(store)
    store = store_of(values.columns)
    overwrite(store, change)
    return type(values)(columns_of(store, values.columns[0]), values.skip_missing)
