"""Match the values that a user gives to a tree's nodes or edges: by row, by key or by name."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from treequery.errors import InputError
from treequery.inputs.cells import Cells, cells, column, first_true, numeric
from treequery.inputs.libraries import is_pandas_series, mask_or_none
from treequery.kernels.types import Positions
from treequery.model import keys
from treequery.model.columns.stored import sources, take_from_array
from treequery.model.forest import Forest
from treequery.model.model import Model
from treequery.model.row_labels import SAY_WHICH, counts_rows
from treequery.runtime.types import Array


def is_edges(on: object) -> bool:
    if on not in ("nodes", "edges"):
        raise InputError(f'on must be "nodes" or "edges", not {on!r}')
    return on == "edges"


def stand_on_edges(model: Model, values: Sequence[object], on: str | None) -> bool:
    """Whether these values stand on edges: as `on` says, or else as their columns do.

    Only a column's name carries a place. All other values are on nodes unless told.
    """
    if on is not None:
        return is_edges(on)
    places = [isinstance(name, str) and model.columns[name].on_edges for name in values]
    if len(set(places)) > 1:
        raise InputError(
            f"the column {values[places.index(True)]!r} is on edges, and other values are on nodes:"
            ' say where all of them are with on="nodes" or on="edges" (--on)'
        )
    return any(places)


def numbers_by_row(model: Model, given: Any, on_edges: bool, what: str) -> Cells:
    """Per-node or per-edge values in any form, a column's name too, as numbers in row order.

    The result may share memory with what was given.
    """
    if not isinstance(given, str):
        return by_row(model.forest, given, on_edges, what)
    _require_place(model, given, on_edges)
    return numeric(model.columns.numbers(given), f"the cells of the column {given!r}")


def cells_by_row(model: Model, given: Any, on_edges: bool, what: str) -> Cells:
    """As `numbers_by_row`, for values of any type."""
    if isinstance(given, str):
        _require_place(model, given, on_edges)
        return cells(model.columns.array(given))
    values, rows, count = _with_rows(model.forest, given, on_edges, what)
    return values if rows is None else placed_in(rows, count, values)


def _require_place(model: Model, name: str, on_edges: bool) -> None:
    if model.forest.edges is not None and model.columns[name].on_edges != on_edges:
        own, asked = ("nodes", "edges") if on_edges else ("edges", "nodes")
        raise InputError(
            f"the column {name!r} of this edge list is on the {own}, and has no cells for {asked}"
        )


def rows_of(forest: Forest, given: Any, on_edges: bool, what: str) -> tuple[Array | None, int]:
    """The row of each value, or None if they go by position; and how many rows there are."""
    if on_edges and forest.edges is not None:
        return keys.edge_rows(forest, given, what) if keys.has_keys(given) else None, forest.rows
    return keys.node_rows(forest, given, what) if keys.has_keys(given) else None, len(forest)


def _with_rows(
    forest: Forest, given: Any, on_edges: bool, what: str
) -> tuple[Cells, Array | None, int]:
    """The values without their keys, and what `rows_of` says of them."""
    rows, count = rows_of(forest, given, on_edges, what)
    if rows is None:
        each = "edge" if on_edges and forest.edges is not None else "node"
        return column(given, f"{what}, one for each {each}", count), None, count
    return column(keys.without_keys(given), what), rows, count


def by_row(forest: Forest, given: Any, on_edges: bool, what: str) -> Cells:
    """Numbers in row order, from an array, a mapping or a pandas Series."""
    values, rows, count = _with_rows(forest, given, on_edges, what)
    numbers = numeric(values, what)
    return numbers if rows is None else placed_in(rows, count, numbers)


def placed_in(rows: Array, count: int, values: Cells) -> Cells:
    """So many cells, with the values in these rows and gaps in the others."""
    data, missing = np.zeros(count, values.data.dtype), np.ones(count, bool)
    data[rows] = values.data
    missing[rows] = False if values.missing is None else values.missing
    return Cells(data, mask_or_none(missing))


def for_each_node(forest: Forest, nodes: Any, found: Positions, given: Any, what: str) -> Any:
    """A value for each of some nodes, in their order. `found` has their positions.

    Values that have no keys are in that order already, and are returned as they are.
    """
    if not keys.has_keys(given) or keys.have_equal_indexes(nodes, given):
        return given
    own_rows = forest.row[found.reshape(-1)]
    if is_pandas_series(given) and len(given) == len(own_rows) and counts_rows(given.index):
        _require_one_reading(forest, own_rows, given, what)
        return given
    source = sources(keys.node_rows(forest, given, what), len(forest))[own_rows]
    if (at := first_true(source < 0)) is not None:
        node = forest.ids.item(int(own_rows[at]))
        raise InputError(f"{what} have no value for the node {node!r}", at, f"item {at}")
    return take_from_array(column(keys.without_keys(given), what), source)


def cells_if_named(model: Model, nodes: Any, given: Any) -> Any:
    """For a column's name, its cells for these nodes, in their order. Else what was given."""
    if not isinstance(given, str):
        return given
    forest = model.forest
    if forest.edges is not None and model.columns[given].on_edges:
        raise InputError(f"the column {given!r} is on an edge list's edges, and not on its nodes")
    return model.columns[given].take(forest.row[forest.locate(nodes).reshape(-1)]).load()


def _require_one_reading(forest: Forest, own_rows: Array, given: Any, what: str) -> None:
    """A Series with the default index goes by position, unless its keys are these very nodes."""
    for rows in keys.readings_of(forest, given.index).fitting:
        source = sources(rows, len(forest))[own_rows]
        if (source >= 0).all() and not np.array_equal(rows, own_rows):
            raise InputError(
                f"{what} could go with these nodes by position or by their index, and the two"
                f" differ. {SAY_WHICH}"
            )
