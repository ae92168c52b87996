"""`covering_radius` of three sites and more, by the search that small sets get on a large tree."""

import math

import numpy as np
import pytest

import treequery as tq
import treequery.queries.site_sets as site_sets
from naive import Naive
from shapes import SHAPES, all_forests, twins


def check(tree, distances, sets, targets, is_float=False):
    served = distances[sets].min(axis=1)
    expected = served[:, slice(None) if targets is None else targets].max(axis=1)
    radius, worst = tree.covering_radius(sets, targets, locate=True, default=-1)
    np.testing.assert_array_equal(radius, tree.covering_radius(sets[:, ::-1], targets, default=-1))
    answered = radius >= 0
    for found in (radius, served[np.arange(len(sets)), worst]):
        found = np.where(answered, found, math.inf)
        np.testing.assert_allclose(found, expected, rtol=1e-13 * is_float)
    assert targets is None or np.isin(worst[answered], targets).all()


def all_distances(naive):
    return np.array([naive.distances_from(u) for u in range(naive.n)], float)


@pytest.fixture(params=["searches", "passes"])
def method(request, monkeypatch):
    nodes_per_site = 1e-9 if request.param == "searches" else 1e9
    monkeypatch.setattr(site_sets, "NODES_PER_SITE", nodes_per_site)


@pytest.mark.usefixtures("method")
def test_every_small_forest():
    rng = np.random.default_rng(0)
    for parents in list(all_forests(5))[1:]:
        n = len(parents)
        lengths = rng.integers(0, 4, n)
        tree, naive = tq.Tree.from_parents(parents, lengths), Naive(parents, lengths)
        for targets in (None, rng.integers(0, n, 2)):
            check(tree, all_distances(naive), rng.integers(0, n, (30, 3)), targets)


@pytest.mark.usefixtures("method")
@pytest.mark.parametrize("lengths", ["unit", "integer", "wide", "float"])
def test_shapes(lengths):
    for shape in SHAPES:
        tree, naive, rng = twins(shape, 100, lengths=lengths)
        distances = all_distances(naive)
        for targets in (None, rng.integers(0, 100, 3), rng.integers(0, 100, 50)):
            for size in (3, 10, 200):
                sets = rng.integers(0, 100, (40, size))
                check(tree, distances, sets, targets, lengths == "float")


@pytest.mark.parametrize("shape", SHAPES[:-1])
def test_a_large_tree_agrees_with_nearest_site(shape):
    tree, _, rng = twins(shape, 20_000)
    sets = rng.integers(0, len(tree), (1000, 10))
    expected = [tree.nearest_site(sites).distance.max() for sites in sets[::100]]
    assert tree.covering_radius(sets)[::100].tolist() == expected


@pytest.mark.usefixtures("method")
def test_a_huge_edge_between_sites_costs_no_precision():
    tree = tq.Tree.from_parents([-1, 0, 1, 1, 3], [0, 3.0, 2.0, 1e18, 1.0])
    assert tree.covering_radius([0, 3, 4], locate=True) == (5, 2)
