"""Trees of some of a tree's nodes. Each call says which it keeps; `_restricted` does the rest."""

import numpy as np

from treequery.errors import InputError
from treequery.inputs.cells import Cells
from treequery.kernels import cuts
from treequery.kernels.gather import take
from treequery.kernels.rooting import Preorder
from treequery.model.derived import (
    NewLengths,
    derived_ids,
    derived_model,
    edge_rows_of,
    in_row_order,
)
from treequery.model.forest import Forest
from treequery.model.ids import Ids
from treequery.model.model import Model
from treequery.queries.merging import merged_lengths
from treequery.queries.rollups import child_counts
from treequery.runtime.arrays import empty
from treequery.runtime.threads import together
from treequery.runtime.types import Array

_NONE = np.empty(0, np.int32)


def in_preorder(*parts: Array) -> Array:
    """0, then the distinct positions in order: a selection, as the kernels take it."""
    positions = np.concatenate([np.zeros(1, np.int32), *(part.reshape(-1) for part in parts)])
    positions.sort()
    return np.compress(np.diff(positions, prepend=-1) != 0, positions)


def hung(forest: Forest, chosen: Array) -> cuts.Layout:
    """The selection as a forest, in which each node hangs from its nearest chosen ancestor."""
    layout = cuts.Layout(chosen, empty(len(chosen), np.int32), empty(len(chosen), np.int32))
    cuts.hang(forest.end, layout)
    return layout


def filled(forest: Forest, chosen: Array) -> Array:
    """The selection, with every node that has a chosen one both above it and below it."""
    count = cuts.fill_between(forest.parent, forest.end, chosen, _NONE)
    between = np.zeros(count, np.int32)
    cuts.fill_between(forest.parent, forest.end, chosen, between)
    return between


def _chosen(forest: Forest, nodes: object) -> Array:
    chosen = in_preorder(forest.locate_set(nodes))
    if len(chosen) == 1:
        raise InputError("a tree needs at least one node, and none was given")
    return chosen


def subtree(model: Model, u: object) -> Model:
    forest = model.forest
    starts = _chosen(forest, u)[1:]
    stops = np.maximum.accumulate(take(forest.end, starts))
    starts[1:] = np.maximum(starts[1:], stops[:-1])  # nothing is left of one that is inside another
    sizes = stops - starts
    left_out = np.repeat(stops - np.cumsum(sizes, dtype=np.int32) - 1, sizes)
    chosen = np.arange(len(left_out) + 1, dtype=np.int32)
    chosen[1:] += left_out
    return _restricted(model, hung(forest, chosen))


def select(model: Model, nodes: object) -> Model:
    chosen = _chosen(model.forest, nodes)
    return _merged(model, chosen, filled(model.forest, chosen))


def prune(model: Model, nodes: object, simplify: bool) -> Model:
    """The LCAs of neighbours in preorder are the LCAs of all pairs."""
    forest = model.forest
    given = _chosen(forest, nodes)
    chosen = in_preorder(given, forest.lca(given[1:-1], given[2:]))
    between = filled(forest, chosen)
    return _merged(model, chosen if simplify else between, between)


def _merged(model: Model, chosen: Array, between: Array) -> Model:
    merging = between[1:] if len(between) > len(chosen) else _NONE
    return _restricted(model, hung(model.forest, chosen), merging)


def simplify(model: Model, keep: object) -> Model:
    forest = model.forest
    stays = (child_counts(forest) != 1) | (forest.depth <= 0)
    if keep is not None:
        stays[forest.locate_set(keep)] = True
    count = int(np.count_nonzero(stays))
    if count == len(stays) and forest.edges is None:
        return model
    layout = cuts.Layout._make(empty(count, np.int32) for _ in cuts.Layout._fields)
    nearest, between = (empty(len(stays), np.int32) for _ in range(2))
    merging = cuts.hang_marked(forest.parent, stays, nearest, layout, between)
    return _restricted(model, layout, between[:merging])


def _restricted(model: Model, layout: cuts.Layout, between: Array = _NONE) -> Model:
    """The tree of a selection. `between` is as `merged_lengths` takes it, or empty."""
    forest, chosen = model.forest, layout.source

    def find_lengths() -> tuple[Array, Cells] | None:
        return merged_lengths(model, chosen, between) if len(between) else None

    def find_nodes() -> tuple[Array, Array, Array, Ids]:
        row, position, old_rows = in_row_order(forest, chosen)
        return row, position, old_rows, derived_ids(forest, old_rows)

    merged, (row, position, old_rows, ids) = together(len(chosen), find_lengths, find_nodes)
    new = Forest(ids, Preorder(layout.parent, layout.depth, row, position))
    edge_rows = edge_rows_of(forest, old_rows)
    cut_off = new.roots[forest.depth[chosen[new.roots]] > 0]
    edge_rows[row[cut_off]] = cuts.NO_EDGE
    changed = None if merged is None else NewLengths(take(row, merged[0]), merged[1])
    return derived_model(model, new, old_rows, edge_rows, changed)
