"""`nearest_site`, `within`, `count_within` and `clusters`, against a matrix of all distances."""

import functools
import itertools
import math

import numpy as np
import pytest

import treequery as tq
from naive import Naive
from shapes import SHAPES, all_forests, twins

LENGTHS = ("unit", "integer", "wide", "float")
AMONG = ("all", "ancestors", "descendants")


class Brute:
    """Distances by `among`, with `inf` for what is out of sight. All are exact as floats."""

    def __init__(self, tree, naive):
        self.tree, self.n = tree, naive.n
        every = np.array([naive.distances_from(u) for u in range(naive.n)], float)
        above = np.zeros(every.shape, bool)
        for u in range(naive.n):
            above[u, naive.to_root(u)] = True
        self.distances = {
            "all": every,
            "ancestors": np.where(above, every, math.inf),
            "descendants": np.where(above.T, every, math.inf),
        }
        self.is_float = isinstance(naive.lengths[0], float)

    def to(self, sites, among="all"):
        if sites is None:
            return self.distances[among].copy()
        return np.where(np.isin(np.arange(self.n), sites), self.distances[among], math.inf)

    def assert_same(self, found, expected):
        np.testing.assert_allclose(found, expected, rtol=1e-13 * self.is_float)

    def radii(self, rng):
        """One for each node, most of them exactly on a distance."""
        radius = np.sort(self.distances["all"])[np.arange(self.n), rng.integers(0, self.n, self.n)]
        return np.where(rng.random(self.n) < 0.1, 0, radius)

    def inside(self, distances, radius):
        return (distances <= radius * (1 + 1e-9 * self.is_float)) & (distances < math.inf)


@functools.cache
def brute(shape, n, lengths):
    return Brute(*twins(shape, n, lengths=lengths)[:2])


def cases(lengths, sizes=(1, 2, 90)):
    rng = np.random.default_rng(LENGTHS.index(lengths))
    for shape, n in itertools.product(SHAPES, sizes):
        yield brute(shape, n, lengths), rng


def site_sets(n, rng):
    """All, none, a few and most; with repeats."""
    return [np.arange(n), [], rng.integers(0, n, 4), rng.integers(0, n, n)]


def check_nearest(twin, sites, among, k, exclude_self):
    distances = twin.to(sites, among)
    if exclude_self:
        np.fill_diagonal(distances, math.inf)
    expected = np.sort(np.pad(distances, ((0, 0), (0, k)), constant_values=math.inf))[:, :k]
    options = {"among": among, "exclude_self": exclude_self, "default": -1}
    site, distance = twin.tree.nearest_site(sites, k=k, **options)
    twin.assert_same(distance, expected)
    assert (distance[:, 1:] >= distance[:, :-1]).all()
    twin.assert_same(np.where(site < 0, math.inf, np.take_along_axis(distances, site, 1)), expected)
    ordered = np.sort(site)
    assert ((ordered[:, 1:] != ordered[:, :-1]) | (ordered[:, 1:] < 0)).all()
    first = twin.tree.nearest_site(sites, **options)
    np.testing.assert_array_equal(first, (site[:, 0], distance[:, 0]))


@pytest.mark.parametrize("lengths", LENGTHS)
def test_k_nearest(lengths):
    for twin, rng in cases(lengths):
        for sites, among in itertools.product(site_sets(twin.n, rng), AMONG):
            for k, exclude_self in itertools.product((3, 40), (False, True)):
                check_nearest(twin, sites, among, k, exclude_self)


def check_within(twin, radius, sites, among):
    distances = twin.to(sites, among)
    query, node, distance = twin.tree.within(None, radius, sites, among)
    expected = np.nonzero(twin.inside(distances, np.reshape(radius, (-1, 1))))
    by_node = np.lexsort((node, query))
    np.testing.assert_array_equal((query[by_node], node[by_node]), expected)
    twin.assert_same(distance, distances[query, node])
    assert distance.dtype == (np.float64 if twin.is_float else np.int64)
    np.testing.assert_array_equal(np.lexsort((node, distance, query)), np.arange(len(query)))


def check_count(twin, radius, sites, rng):
    inside = twin.inside(twin.to(sites), np.reshape(radius, (-1, 1)))
    count = functools.partial(twin.tree.count_within, None, radius, sites)
    assert count().tolist() == inside.sum(1).tolist()
    weights = rng.integers(-(2**55), 2**55, twin.n)
    assert count(weights).tolist() == (inside @ weights).tolist()
    weights = 10.0 ** rng.integers(-30, 30, twin.n)
    np.testing.assert_allclose(count(weights), inside @ weights, rtol=1e-13)


@pytest.mark.parametrize("lengths", LENGTHS)
def test_within_and_its_count(lengths):
    for twin, rng in cases(lengths):
        for sites in [None, *site_sets(twin.n, rng)[1:]]:
            radius = twin.radii(rng)
            check_count(twin, radius, sites, rng)
            for among in AMONG:
                check_within(twin, radius, sites, among)


def test_every_small_forest():
    rng = np.random.default_rng(0)
    for parents in all_forests(5):
        n = len(parents)
        lengths, sites = rng.integers(0, 3, n), rng.integers(0, n, n)
        twin = Brute(tq.Tree.from_parents(parents, lengths), Naive(parents, lengths))
        check_count(twin, twin.radii(rng), sites, rng)
        for among in AMONG:
            check_within(twin, twin.radii(rng), sites, among)
            check_nearest(twin, sites, among, 2, n % 2 == 0)


def components(linked):
    """A number for each row of a symmetric matrix of links, in order of first use."""
    numbers = np.full(len(linked), -1)
    for start in range(len(linked)):
        todo, number = [start], numbers.max() + 1
        while todo:
            if numbers[x := todo.pop()] < 0:
                numbers[x] = number
                todo += np.flatnonzero(linked[x]).tolist()
    return numbers


def fewest_groups(close):
    """Try every way to put each in a group with all of which it is close."""
    ways = [[]]
    for x in range(len(close)):
        ways = [
            [*groups[:i], [*group, x], *groups[i + 1 :]]
            for groups in ways
            for i, group in enumerate([*groups, []])
            if close[x, group].all()
        ]
    return min(map(len, ways))


@pytest.mark.parametrize("lengths", LENGTHS)
def test_clusters(lengths):
    for twin, rng in cases(lengths, (1, 7, 12, 90)):
        for size in (0, 5, 7, 7, 60):
            nodes, limit = rng.integers(0, twin.n, size), rng.choice(twin.radii(rng))
            close = twin.inside(twin.to(None)[np.ix_(nodes, nodes)], limit)
            single = twin.tree.clusters(limit, nodes, "single")
            assert single.tolist() == components(close).tolist()
            numbers = twin.tree.clusters(limit, nodes)
            together = numbers[:, None] == numbers
            assert close[together].all()
            assert numbers.tolist() == components(together).tolist()
            if size < 10:
                assert len(set(numbers)) == fewest_groups(close)
