"""The same tree with other roots: at given nodes, or halfway along the longest route."""

from dataclasses import replace

import numpy as np

from treequery.errors import InputError
from treequery.inputs.cells import Cells, first_true, require_exact_in_float
from treequery.kernels import cuts
from treequery.kernels.gather import take
from treequery.kernels.rooting import Preorder
from treequery.model.derived import NewLengths, derived_ids, derived_model, edge_rows_of, unused_ids
from treequery.model.forest import Forest
from treequery.model.model import Model
from treequery.queries.coverage import coverage_of
from treequery.queries.selections import in_preorder
from treequery.queries.values import lengths_of
from treequery.runtime.arrays import allocate
from treequery.runtime.threads import together
from treequery.runtime.types import Array

_ROUNDING = 1e-12  # of the longest route: a middle that is so near a node is at that node


def reroot(model: Model, u: object) -> Model:
    forest = model.forest
    roots = in_preorder(forest.locate_set(u))[1:]
    trees = take(forest.root, roots) if forest.trees > 1 else np.ones_like(roots)
    if (at := first_true(trees[1:] == trees[:-1])) is not None:
        first, second = map(forest.id_at, roots[at : at + 2])
        raise InputError(f"{first!r} and {second!r} are in one tree: give one root for each tree")
    if not forest.rooted and len(roots) < forest.trees:
        node = forest.id_at(np.setdiff1d(forest.roots, trees)[0])
        raise InputError(f"the tree that holds {node!r} has no root: give one root for each tree")
    return _turned(model, roots)


def _turned(model: Model, roots: Array) -> Model:
    """`roots` are positions in order, one for each tree at most."""
    forest = model.forest
    roots = roots[take(forest.depth, roots) > 0]
    row, parent, depth, moved = (allocate(len(forest.parent), np.int32) for _ in range(4))
    old, new = cuts.Layout(forest.row, forest.parent, forest.depth), cuts.Layout(row, parent, depth)

    def turn() -> tuple[Preorder, Array]:
        edge_rows = edge_rows_of(forest)
        cuts.turn(old, forest.end, roots, new, moved, edge_rows)
        return Preorder(parent, depth, row, take(moved, forest.position)), edge_rows

    (order, edge_rows), ids = together(len(forest), turn, lambda: derived_ids(forest))
    return derived_model(model, Forest(ids, order), None, edge_rows)


def reroot_at_midpoint(model: Model) -> Model:
    forest = model.forest
    coverage_of(model)  # it refuses lengths that are missing, negative or too large to add
    lengths = lengths_of(model).data
    roots = np.empty(forest.trees, np.int32)
    twice_above, longest = np.empty((2, forest.trees), lengths.dtype)
    drops = np.zeros(len(lengths), cuts.DROPS.of(lengths.dtype))
    cuts.find_midpoints(forest.parent, lengths, drops, roots, twice_above, longest)

    twice_below = 2 * lengths[roots] - twice_above
    slack = longest * _ROUNDING if lengths.dtype.kind == "f" else 0
    at_lower = twice_above <= slack
    at_upper = ~at_lower & (twice_below <= slack)
    inside = ~at_lower & ~at_upper
    roots[at_upper] = forest.parent[roots[at_upper]]
    if inside.any():
        model = _split(model, roots[inside], twice_above[inside], twice_below[inside])
        roots += np.cumsum(inside) - inside
    return _turned(model, roots)


def _split(model: Model, lower: Array, twice_lower: Array, twice_upper: Array) -> Model:
    """The tree with a new node on the edge above each of `lower`, which takes that one's position.

    Both parts of an edge keep its cells, but for the length. No two of the edges share a tree.
    """
    forest = model.forest
    added = unused_ids(forest, len(lower))
    new = Forest(derived_ids(forest, added=added), _with_nodes_above(forest, lower))
    edge_rows = np.concatenate([edge_rows_of(forest), forest.edge_row[lower]])
    parts = np.concatenate([forest.row[lower], np.arange(len(forest), len(new), dtype=np.int32)])
    lengths = _halved(model, np.concatenate([twice_lower, twice_upper]))
    split = derived_model(model, new, None, edge_rows, NewLengths(parts, Cells(lengths)))
    return replace(split, origin=split.origin.with_invented(added))


def _halved(model: Model, twice: Array) -> Array:
    """Integers stay integers, unless one of these is odd."""
    if twice.dtype.kind == "i":
        if not (twice % 2).any():
            return twice // 2
        require_exact_in_float(np.append(twice, lengths_of(model).bounds), "the lengths")
    return twice / 2


def _with_nodes_above(forest: Forest, lower: Array) -> Preorder:
    size = len(forest.parent)
    new = lower + np.arange(len(lower), dtype=np.int32)
    moved = np.delete(np.arange(size + len(new), dtype=np.int32), new)
    parent = np.insert(take(moved, forest.parent), lower, moved[forest.parent[lower]])
    parent[new + 1] = new
    steps = np.zeros(size + 1, np.int32)  # down into the subtree of each of `lower`, and out again
    steps[lower] += 1
    steps[forest.end[lower]] -= 1
    depth = forest.depth + np.cumsum(steps[:-1], dtype=np.int32)
    return Preorder(
        parent,
        np.insert(depth, lower, forest.depth[lower]),
        np.insert(forest.row, lower, np.arange(len(new)) + len(forest)),
        np.concatenate([take(moved, forest.position), new]),
    )
