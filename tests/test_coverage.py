import itertools
import math

import numpy as np
import pytest

import treequery as tq
from naive import Naive, near
from shapes import SHAPES, all_forests, near_and_far_pairs, twins

LENGTHS = ("unit", "integer", "wide", "float")


def some(rng, n, most=None):
    return rng.choice(n, rng.integers(0, min(n, most or n) + 1), replace=False)


def check_radius(tree, naive, sets, targets):
    plain = tree.covering_radius(sets, targets, default=math.inf)
    values, nodes = tree.covering_radius(sets, targets, locate=True, default=None)
    for sites, unlocated, value, node in zip(sets, plain, values, nodes, strict=True):
        expected = naive.radius(sites, targets)
        assert unlocated == near(expected)
        if expected == math.inf or (targets is not None and not len(targets)):
            assert (value, node) == (None, None)
        else:
            assert value == unlocated
            assert naive.radius(sites, [node]) == near(expected)
            assert targets is None or node in targets


def test_every_pair_of_every_small_forest():
    rng = np.random.default_rng(0)
    for parents in all_forests(6):
        n = len(parents)
        pairs = np.array(list(itertools.combinations_with_replacement(range(n), 2)))
        check_radius(tq.Tree.from_parents(parents), Naive(parents), pairs, None)
        lengths = rng.integers(0, 4, n)
        check_radius(
            tq.Tree.from_parents(parents, lengths), Naive(parents, lengths), pairs, some(rng, n)
        )


@pytest.mark.parametrize("lengths", LENGTHS)
@pytest.mark.parametrize("shape", SHAPES)
def test_covering_radius(shape, lengths):
    for n in (9, 40, 140):
        tree, naive, rng = twins(shape, n, lengths=lengths)
        for targets in (None, some(rng, n), some(rng, n, 3)):
            check_radius(tree, naive, np.column_stack(near_and_far_pairs(naive, 20, rng)), targets)
            for size in (0, 1, 3, 7):
                check_radius(tree, naive, rng.integers(0, n, (3, size)), targets)


@pytest.mark.parametrize("lengths", LENGTHS)
def test_eccentricity_diameter_center(lengths):
    for shape, n in itertools.product(SHAPES, (1, 2, 60)):
        tree, naive, _ = twins(shape, n, lengths=lengths)
        reach = [max(d for d in naive.distances_from(u) if d < math.inf) for u in range(n)]
        assert tree.eccentricity().tolist() == list(map(near, reach))
        length, start, end = tree.diameter()
        assert length == near(max(reach)) and naive.distance(start, end) == near(max(reach))
        own = [u for u in range(n) if naive.path(u, start)]
        assert tree.center() in own
        assert reach[tree.center()] == near(min(reach[u] for u in own))


@pytest.mark.parametrize("lengths", LENGTHS)
def test_nearest_site(lengths):
    for shape in SHAPES:
        tree, naive, rng = twins(shape, 80, lengths=lengths)
        sites = some(rng, 80, 9).tolist()
        for among in ("all", "ancestors", "descendants"):
            found = tree.nearest_site(sites, among=among, default=-1)
            np.testing.assert_array_equal(
                found, tree.nearest_site(sites[::-1], among=among, default=-1)
            )
            for u, site, distance in zip(range(80), *found, strict=True):
                eligible = {
                    "all": [s for s in sites if naive.path(u, s)],
                    "ancestors": [s for s in naive.to_root(u) if s in sites][:1],
                    "descendants": [s for s in sites if u in naive.to_root(s)],
                }[among]
                assert site in ([u] if u in sites else eligible or [-1])
                assert distance == near(naive.radius(eligible, [u]))
                assert site < 0 or distance == near(naive.distance(u, site))


def test_the_first_site_above_needs_no_lengths():
    tree = tq.Tree.from_parents([-1, 0, 1, 0], [0, math.nan, 1, -2])
    site, distance = tree.nearest_site([0], among="ancestors")
    assert site.tolist() == [0] * 4
    np.testing.assert_array_equal(distance, [0, math.nan, math.nan, -2])


@pytest.mark.parametrize("options", list(itertools.product([False, True], repeat=3)))
def test_placement_against_exhaustive_search(options):
    for seed in range(400):
        n = 1 + seed % 8
        shape = ("random", "deep", "forest", "path", "star")[seed % 5]
        tree, naive, rng = twins(shape, n, seed, LENGTHS[seed // 40 % 4])
        chosen = some(rng, n), some(rng, n), some(rng, n, 2)
        candidates, targets, existing = (
            nodes.tolist() if given else None for nodes, given in zip(chosen, options, strict=True)
        )
        pool = range(n) if candidates is None else candidates
        rows = np.array([naive.distances_from(u) for u in range(n)], float)[
            :, targets if options[1] else ...
        ]

        def reach(sites, rows=rows, existing=existing):
            return rows[[*sites, *(existing or ())]].min(axis=0, initial=math.inf).max(initial=0)

        best = [min(map(reach, itertools.combinations(pool, k))) for k in range(len(pool) + 1)]
        limits = {"candidates": candidates, "targets": targets, "existing": existing}
        for k in range(4):
            expected = best[min(k, len(pool))]
            if expected == math.inf:
                with pytest.raises(tq.NoAnswerError, match="target"):
                    tree.place_sites(k, **limits)
                continue
            sites, radius = tree.place_sites(k, **limits)
            assert len(sites) <= k
            assert set(sites) <= set(pool)
            assert radius == near(expected) and reach(sites) == near(expected)
        for wanted in {0, math.inf, *best[1:3], best[-1] * 0.9, best[len(best) // 2] * 1.1}:
            enough = [k for k, r in enumerate(best) if r <= wanted * (1 + 1e-12) and r < math.inf]
            if not enough:
                with pytest.raises(tq.NoAnswerError, match="target"):
                    tree.place_sites(radius=wanted, **limits)
                continue
            sites, radius = tree.place_sites(radius=wanted, **limits)
            assert len(sites) == enough[0]
            assert set(sites) <= set(pool)
            assert reach(sites) == near(radius)
            assert radius <= wanted * (1 + 1e-9)


@pytest.mark.parametrize("shape", SHAPES[:-1])
def test_the_two_forms_of_placement_agree_on_larger_trees(shape):
    tree, _, _ = twins(shape, 5000, lengths="float")
    for k in (1, 2, 30):
        sites, radius = tree.place_sites(k)
        assert tree.covering_radius(sites) == near(radius)
        assert len(tree.place_sites(radius=radius).sites) <= k
        assert len(tree.place_sites(radius=radius * (1 - 1e-8)).sites) > k


@pytest.mark.parametrize(
    ("length", "message"),
    [
        (math.nan, "edge above 2 has none.*with_lengths.*--fill-length"),
        (-1, "above 2.*--clip-negative"),
    ],
)
def test_bad_lengths_are_named_and_can_be_mended(length, message):
    tree = tq.Tree.from_parents([-1, 0, 1], [length, 4, length])
    for ask in (tree.diameter, lambda: tree.nearest_site([0]), lambda: tree.place_sites(1)):
        with pytest.raises(tq.InputError, match=message):
            ask()
    assert tree.with_lengths(np.fmax(tree.lengths, 0)).diameter().value == 4


def test_a_target_without_a_site_is_named():
    tree = tq.Tree.from_parents([None, "a", None], ids=["a", "b", "c"])
    for sites in (["a"], ["a", "b"], ["a", "b", "a"]):
        with pytest.raises(tq.NoAnswerError, match="target 'c'"):
            tree.covering_radius(sites)
    with pytest.raises(tq.NoAnswerError, match="target 'c'"):
        tree.place_sites(1)


@pytest.mark.parametrize(
    "arguments",
    [
        {},
        {"k": 1, "radius": 1},
        {"k": -1},
        {"k": 1.5},
        {"k": [1]},
        {"radius": -1},
        {"radius": math.nan},
        {"radius": "1"},
    ],
)
def test_bad_placement_requests(arguments):
    with pytest.raises(tq.InputError):
        tq.Tree.from_parents([-1, 0]).place_sites(**arguments)


def test_short_branches_beside_a_huge_edge():
    tree = tq.Tree.from_parents([-1, 0, 1, 1], [0, 3.0, 2.0, 1e18])
    assert tree.covering_radius([0, 3]) == 5
    for seed in range(150):
        _, naive, rng = twins(SHAPES[seed % 8], 12, seed)
        lengths = rng.integers(1, 9, 12) * rng.choice([1, 1, 1, 1, 1e18, 1e40], 12)
        pairs = np.array(list(itertools.combinations(range(12), 2)))
        found = tq.Tree.from_parents(naive.parents, lengths).covering_radius(pairs)
        naive = Naive(naive.parents, lengths)
        rows = np.array(list(map(naive.distances_from, range(12))))
        np.testing.assert_allclose(found, rows[pairs].min(axis=1).max(axis=1), rtol=1e-12)
