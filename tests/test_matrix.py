"""`distance_matrix` at the sizes where it no longer asks `distance` for each cell."""

import numpy as np
import pytest

import treequery as tq
from shapes import SHAPES, parents_of, shuffled

N = 700


def tree_with(shape, lengths_of, seed=0):
    rng = np.random.default_rng(seed)
    return tq.Tree.from_parents(shuffled(parents_of(shape, N, rng), rng), lengths_of(rng)), rng


def by_cell(tree, rows, columns, **default):
    return tree.distance(rows[:, None], columns, **default)


LENGTHS = {
    "unit": lambda rng: None,
    "signed": lambda rng: rng.integers(-1000, 1000, N),
    "past floats": lambda rng: rng.integers(2**50, 2**51, N),
    "gaps": lambda rng: np.where(rng.random(N) < 0.01, np.nan, rng.integers(-9, 99, N) / 8),
}


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("lengths", LENGTHS)
def test_repeated_and_unsorted_nodes(shape, lengths):
    tree, rng = tree_with(shape, LENGTHS[lengths])
    rows, columns = rng.integers(0, N, 400), rng.integers(0, N, 1100)
    for given in ((rows, columns), (columns,)):
        expected = by_cell(tree, given[0], columns, default=-1)
        found = tree.distance_matrix(*given, default=-1)
        np.testing.assert_array_equal(found, expected, strict=True)


@pytest.mark.parametrize("shape", SHAPES)
def test_each_cell_is_accurate_and_the_matrix_is_symmetric(shape):
    tree, _ = tree_with(shape, lambda rng: 10.0 ** rng.uniform(-150, 150, N))
    found = tree.distance_matrix(tree.nodes, default=np.inf)
    expected = by_cell(tree, tree.nodes, tree.nodes, default=np.inf)
    np.testing.assert_allclose(found, expected, rtol=1e-14)
    assert np.array_equal(found, found.T) and not found.diagonal().any()


@pytest.mark.parametrize("default", [2**62 + 1, np.nan, 0.5, None, "apart", np.ma.masked])
def test_defaults(default):
    tree, _ = tree_with("forest", LENGTHS["signed"])
    nodes = tree.nodes[:300]
    found = tree.distance_matrix(nodes, default=default)
    expected = by_cell(tree, nodes, nodes, default=default)
    np.testing.assert_array_equal(found, expected, strict=True)
    assert np.array_equal(np.ma.getmask(found), np.ma.getmask(expected))


def test_a_forest_needs_a_default_only_where_nodes_are_apart():
    tree = tq.Tree.from_parents([-1, *range(N - 1), -1])
    assert tree.distance_matrix(range(N))[0].tolist() == list(range(N))
    with pytest.raises(tq.NoAnswerError, match=f"0 and {N} are in different trees"):
        tree.distance_matrix(tree.nodes)
