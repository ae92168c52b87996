"""The least sum, and sites that serve only what is below them, against exhaustive search."""

import itertools
import math

import numpy as np
import pytest

import treequery as tq
from naive import Naive
from shapes import SHAPES, parents_of, shuffled, twins
from treequery.kernels import medians
from treequery.runtime import progress


def matrix(naive):
    return np.array([naive.distances_from(u) for u in range(naive.n)], float)


def sum_of(distances, sites, weights):
    nearest = distances[list(sites)].min(axis=0, initial=math.inf)
    return float(nearest[weights > 0] @ weights[weights > 0])


def choices(candidates, k):
    return itertools.combinations(candidates, min(k, len(candidates)))


def some(rng, n, share):
    return np.flatnonzero(rng.random(n) < share).tolist()


def random_roles(rng, n):
    shares = rng.choice([0.5, 1]), rng.choice([0.5, 1]), rng.choice([0, 0.15])
    return [some(rng, n, share) for share in shares]


def check_least_sum(tree, naive, k, candidates, targets, existing, weights):
    distances, counted = matrix(naive), np.where(np.isin(range(naive.n), targets), weights, 0)
    least = min(sum_of(distances, [*new, *existing], counted) for new in choices(candidates, k))
    arguments = (k, None, candidates, targets, existing)
    if least == math.inf:
        with pytest.raises(tq.NoAnswerError):
            tree.place_sites(*arguments, objective="sum", weights=weights)
        return
    sites, total = tree.place_sites(*arguments, objective="sum", weights=weights)
    assert len(sites) <= k and set(sites) <= set(candidates) - set(existing)
    reached = sum_of(distances, [*sites, *existing], counted)
    if isinstance(total, int):
        assert total == reached == least
    else:
        assert [total, reached] == pytest.approx([least, least], rel=1e-9, abs=0)


@pytest.mark.parametrize("lengths", ["unit", "integer", "wide", "float"])
@pytest.mark.parametrize("shape", SHAPES)
def test_least_sum_against_exhaustive_search(shape, lengths):
    for seed in range(26):
        tree, naive, rng = twins(shape, 1 + seed % 13, seed, lengths)
        weights = rng.integers(0, 5, naive.n) if seed % 3 else rng.random(naive.n)
        check_least_sum(tree, naive, int(rng.integers(0, 5)), *random_roles(rng, naive.n), weights)


@pytest.mark.parametrize("shape", SHAPES)
def test_least_sum_with_lengths_and_weights_of_every_scale(shape):
    for seed in range(30):
        rng = np.random.default_rng(seed)
        parents = shuffled(parents_of(shape, 12, rng), rng)
        lengths, weights = rng.random((2, 12)) * 10.0 ** rng.choice([-15, 0, 0, 0, 15], (2, 12))
        tree, naive = tq.Tree.from_parents(parents, lengths), Naive(parents, lengths)
        check_least_sum(tree, naive, int(rng.integers(1, 8)), *random_roles(rng, 12), weights)


def plain_least_sums(parents, distances, weights, candidates, k):
    """The textbook recurrence, for 1 to k sites, on one tree whose parents come first.

    `cost[x][j, c]`: the subtree of x, which the candidate c serves, with j more sites inside.
    """
    cost = [np.tile(w * row[candidates], (k, 1)) for w, row in zip(weights, distances, strict=True)]
    for x in range(len(parents) - 1, 0, -1):
        own, above = cost[x], cost[parents[x]]
        own[1:] = np.minimum(own[1:], own[:-1].min(axis=1, keepdims=True))
        above[:] = [(above[: j + 1] + own[j::-1]).min(axis=0) for j in range(k)]
    return cost[0].min(axis=1)


@pytest.mark.parametrize("shape", [shape for shape in SHAPES if shape != "forest"])
def test_least_sum_of_larger_trees_against_the_plain_recurrence(shape):
    for seed, n in enumerate([60, 150, 300]):
        rng = np.random.default_rng(seed)
        parents, weights = parents_of(shape, n, rng), rng.integers(0, 3 + 9 * seed, n) ** 2
        tree = tq.Tree.from_parents(parents, rng.integers(0, 30, n))
        candidates, existing = some(rng, n, 0.7), some(rng, n, 0.03 * (seed % 2))
        distances = tree.distance_matrix(tree.nodes).astype(float)
        served = distances[:, existing].min(axis=1, initial=math.inf, keepdims=True)
        sums = plain_least_sums(parents, np.minimum(distances, served), weights, candidates, 21)
        for k in (1, 2, 3, 5, 8, 13, 21):
            found = tree.place_sites(
                k, None, candidates, None, existing, objective="sum", weights=weights
            )
            assert found.total == sums[k - 1] and len(found.sites) <= k


def test_least_sum_of_a_long_path_reports_progress_and_can_be_stopped(monkeypatch):
    n, shares = 21 * 2001, []
    tree = tq.Tree.from_parents(np.arange(n) - 1)
    monkeypatch.setattr(progress, "listeners", [lambda work, share: shares.append(share)])
    sites, total = tree.place_sites(21, objective="sum")
    assert sites.tolist() == list(range(1000, n, 2001)) and total == 21 * 1000 * 1001
    assert len(shares) > 21 * n // medians.EFFORT_PER_CALL and max(shares) <= 1

    def interrupt(work, share):
        raise KeyboardInterrupt

    monkeypatch.setattr(progress, "listeners", [interrupt])
    with pytest.raises(KeyboardInterrupt):
        tree.place_sites(21, objective="sum")


def test_least_sum_with_more_sites_than_can_help():
    tree = tq.Tree.from_parents([-1, 0, 1, 1], [0, 5, 0, 0])
    sites, total = tree.place_sites(3, objective="sum")
    assert (len(sites), total) == (2, 0)
    assert tree.place_sites(10**9, targets=[0, 3], objective="sum").sites.tolist() == [0, 3]


def test_least_sum_refuses_what_is_past_its_limits():
    with pytest.raises(tq.TooLargeError, match="k = 2,000"):
        tq.Tree.from_parents(np.arange(3000) - 1).place_sites(2001, objective="sum")
    with pytest.raises(tq.TooLargeError, match="k = 1,000"):
        tq.Tree.from_parents(np.arange(10**5) - 1).place_sites(1001, objective="sum")
    wide = tq.Tree.from_parents([-1, 0, 1, 2], [0, 3, 2**58, 4])
    assert wide.place_sites(2, objective="sum").total == 7
    with pytest.raises(tq.RangeError, match="floats"):
        wide.place_sites(1, objective="sum")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"k": 1, "objective": "mean"}, "objective must be"),
        ({"k": 1, "among": "descendants"}, "among must be"),
        ({"radius": 1, "objective": "sum"}, "needs k"),
        ({"k": 1, "objective": "sum", "among": "ancestors"}, "only with"),
        ({"k": 1, "weights": [1, 1, 1]}, "objective"),
        ({"k": 1, "objective": "sum", "weights": [1, -2, 1]}, "node 1 is -2"),
        ({"k": 1, "objective": "sum", "weights": {0: 1, 1: 1}}, "node 2 has none"),
    ],
)
def test_refusals(arguments, words):
    with pytest.raises(tq.InputError, match=words):
        tq.Tree.from_parents([-1, 0, 1]).place_sites(**arguments)


@pytest.mark.parametrize("lengths", ["unit", "integer", "wide", "float"])
@pytest.mark.parametrize("shape", SHAPES)
def test_sites_among_ancestors_against_exhaustive_search(shape, lengths):
    for seed in range(20):
        tree, naive, rng = twins(shape, 1 + seed % 10, seed, lengths)
        candidates, targets, existing = roles = random_roles(rng, naive.n)
        is_above = [[s in naive.to_root(t) for t in range(naive.n)] for s in range(naive.n)]
        distances = np.where(is_above, matrix(naive), math.inf)[:, targets]

        def radius_of(new, distances=distances, existing=existing):
            return distances[[*new, *existing]].min(axis=0, initial=math.inf).max(initial=0)

        radii = [min(map(radius_of, choices(candidates, k))) for k in range(4)]
        for k, least in enumerate(radii):
            if least == math.inf:
                with pytest.raises(tq.NoAnswerError):
                    tree.place_sites(k, None, *roles, among="ancestors")
                continue
            expected = pytest.approx(least, rel=1e-12) if lengths == "float" else least
            sites, radius = tree.place_sites(k, None, *roles, among="ancestors")
            assert len(sites) <= k and set(sites) <= set(candidates)
            assert radius == expected and radius_of(sites) == expected
            fewest = tree.place_sites(None, least, *roles, among="ancestors")
            assert len(fewest.sites) == radii.index(least) and fewest.radius == expected


def test_sites_among_ancestors_need_a_root():
    with pytest.raises(tq.InputError, match="root"):
        tq.Tree.from_edges([0], [1]).place_sites(1, among="ancestors")


def test_the_least_sums_of_flu(data):
    tree = tq.read(data / "flu.tre")
    tips = {"candidates": tree.leaves, "targets": tree.leaves}
    totals = [tree.place_sites(k, objective="sum", **tips).total for k in range(1, 6)]
    assert totals == pytest.approx([294.41921, 234.06101, 187.85967, 161.43185, 147.47255], 1e-9)


def test_the_least_sums_of_the_feeder(data):
    tree = tq.read(data / "feeder.csv", source="Bus1", target="Bus2", length="Length")
    sites, total = tree.place_sites(1, objective="sum")
    assert sites.tolist() == [280] and total == pytest.approx(67158.930061, abs=1e-6)
    assert tree.total_distance(280) == pytest.approx(total) == tree.total_distance().min()
    assert tree.place_sites(2, objective="sum").total == pytest.approx(50627.487426, abs=1e-6)


@pytest.mark.parametrize("bits", [0, 24, 47])
def test_least_sums_near_the_limit_are_exact(bits):
    """The lengths take some of the bits and the weights the rest, so choices differ in the last."""
    rng = np.random.default_rng(bits)
    for _ in range(20):
        parents = [-1, *(max(x - rng.integers(1, 4), 0) for x in range(1, 8))]
        lengths = (1 << bits) + rng.integers(0, 3, 8) * (bits > 0)
        weights = (1 << 47 - bits) + rng.integers(0, 3, 8) * (bits < 47)
        tree = tq.Tree.from_parents(parents, lengths)
        distances = tree.distance_matrix(tree.nodes)
        least = min(distances[list(new)].min(axis=0) @ weights for new in choices(range(8), 2))
        assert tree.place_sites(2, objective="sum", weights=weights).total == least > 2**49
