"""Match the values that a user gives to a tree's nodes or edges: by row, by id or by name."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from treequery.errors import InputError
from treequery.inputs.cells import Cells, cells, column, library_of, numeric
from treequery.model.forest import Forest
from treequery.model.model import Model


def stand_on_edges(model: Model, values: Sequence[object], on: str | None) -> bool:
    """Whether these values stand on edges: as `on` says, or else as their columns do."""
    if on not in (None, "nodes", "edges"):
        raise InputError(f'on must be "nodes" or "edges", not {on!r}')
    if on is not None:
        return on == "edges"
    return any(isinstance(name, str) and model.columns[name].on_edges for name in values)


def numbers_by_row(model: Model, given: Any, on_edges: bool, what: str) -> Cells:
    """Per-node or per-edge values in any form, a column's name too, as numbers in row order."""
    if not isinstance(given, str):
        return by_row(model.forest, given, on_edges, what)
    numbers = model.columns.numbers(given)
    if model.forest.edges is not None and not on_edges:
        raise InputError(f"{given!r} is a column of an edge list: its values are on the edges")
    return numeric(numbers, f"the cells of the column {given!r}")


def by_row(forest: Forest, given: Any, on_edges: bool, what: str) -> Cells:
    """Numbers in row order, from an array, or from a mapping or a pandas Series keyed by id."""
    by_edge = on_edges and forest.edges is not None
    if isinstance(given, Mapping):
        if by_edge:
            raise InputError(f"{what} of an edge list go by row: give an array, not a mapping")
        return by_id(forest, list(given), list(given.values()), what)
    if library_of(given) == "pandas" and hasattr(given, "index") and not by_edge:
        return by_id(forest, given.index, given, what)
    count, each = (forest.rows, "edge") if by_edge else (len(forest), "node")
    return numeric(column(given, f"{what}, one for each {each}", count), what)


def by_id(forest: Forest, nodes: Any, given: Any, what: str) -> Cells:
    rows = forest.row[column(forest.locate(nodes), f"the keys of {what}").data]
    data, gaps = numeric(column(cells(given), what, len(rows)), what)
    values, missing = np.zeros(len(forest), data.dtype), np.ones(len(forest), bool)
    missing[rows] = False
    if len(forest) - np.count_nonzero(missing) < len(rows):
        repeated = forest.ids.item(int(np.bincount(rows).argmax()))
        raise InputError(f"{what} has the id {repeated!r} more than once")
    values[rows], missing[rows] = data, False if gaps is None else gaps
    return Cells(values, missing if missing.any() else None)
