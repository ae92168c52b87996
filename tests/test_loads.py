"""`loads`, `spanned_length` and `total_distance`, against twins written from their definitions."""

import math

import numpy as np
import pytest

import treequery as tq
import treequery.queries.totals as totals
from shapes import SHAPES, near_and_far_pairs, twins

SIZES = (1, 2, 9, 200)


def same(found, expected, exact):
    return found == (
        expected if exact or not expected else pytest.approx(expected, rel=1e-13, abs=0)
    )


def naive_loads(naive, u, v, weights, on):
    carried = [[] for _ in range(naive.n)]
    for start, end, weight in zip(u, v, weights.tolist(), strict=True):
        path = naive.path(start, end)
        for x in naive.edges(path) if on == "edges" else path:
            carried[x].append(weight)
    return list(map(math.fsum if weights.dtype.kind == "f" else sum, carried))


@pytest.mark.parametrize("on", ["edges", "nodes"])
@pytest.mark.parametrize("shape", SHAPES)
def test_loads(shape, on):
    for n in SIZES:
        tree, naive, rng = twins(shape, n)
        u, v = near_and_far_pairs(naive, 40, rng)
        joined = tree.root(u) == tree.root(v)
        u, v = u[joined], v[joined]
        ones = np.ones(len(u), int)
        assert tree.loads(u, v, on=on).tolist() == naive_loads(naive, u, v, ones, on)
        assert tree.loads(u, on=on).tolist() == naive_loads(naive, u, tree.root(u), ones, on)
        for weights in (
            rng.integers(-(2**57), 2**57, len(u)),
            rng.random(len(u)),
            -rng.random(len(u)) * 10.0 ** rng.integers(-320, 300, len(u)),
        ):
            found = tree.loads(u, v, weights, on)
            assert found.dtype == weights.dtype
            assert same(found.tolist(), naive_loads(naive, u, v, weights, on), found.dtype == int)


def test_loads_of_an_edge_list_go_by_row_and_arguments_broadcast():
    tree = tq.Tree.from_edges(["c", "d", "a", "d"], ["b", "b", "b", "e"])
    assert tree.loads("a", ["c", "e"], 2).tolist() == [2, 2, 4, 2]
    assert tree.loads([["a"], ["c"]], ["d", "b"], [1, 10]).tolist() == [11, 2, 11, 0]
    assert tree.loads("a", "c").tolist() == [1, 0, 1, 0]
    assert tree.loads([], []).tolist() == [0] * 4
    with pytest.raises(tq.InputError, match="root"):
        tree.loads("a")


def test_a_light_route_keeps_its_digits_beside_a_heavy_one():
    tree = tq.Tree.from_parents([-1, 0, 1, 2, 2])
    assert tree.loads([3, 3], [4, 1], [1e30, 0.1]).tolist() == [0, 0, 0.1, 1e30, 1e30]


@pytest.mark.parametrize(
    ("arguments", "error", "words"),
    [
        (([0, 1], [1, 2]), tq.NoAnswerError, "query 1.*different trees"),
        (([0, 1], 0, [1, None]), tq.InputError, "query 1.*finite"),
        (([0, 1], 0, [math.inf, 1]), tq.InputError, "query 0.*finite"),
        (([0, 1], 0, [1, 2, 3]), tq.InputError, "one weight for each route"),
        (([0, 1], 0, "trips"), tq.InputError, "by position"),
        (([0, 1], 0, {0: 5, 1: 6}), tq.InputError, "weight"),
        (([1, 1], 0, [2**62, 2**62]), tq.RangeError, "overflow"),
        (([1, 1], 0, [1e308, 1e308]), tq.RangeError, "overflow"),
        ((0, 1, None, "rows"), tq.InputError, "on must be"),
    ],
)
def test_loads_refuses(arguments, error, words):
    with pytest.raises(error, match=words):
        tq.Tree.from_parents([-1, 0, -1]).loads(*arguments)


def naive_spanned(naive, members, to_root):
    paths = [naive.to_root(x) if to_root else naive.path(members[0], x) for x in members]
    if None in paths:
        return None
    return sum(naive.lengths[x] for x in {x for path in paths for x in naive.edges(path)})


@pytest.mark.parametrize("lengths", ["unit", "wide", "float"])
@pytest.mark.parametrize("shape", SHAPES)
def test_spanned_length(shape, lengths):
    for n in SIZES:
        tree, naive, rng = twins(shape, n, lengths=lengths)
        nodes, groups = rng.integers(0, n, 30), rng.integers(-3, 6, 30) ** 3
        for to_root in (False, True):
            keys, found = tree.spanned_length(nodes, groups, to_root, default=None)
            assert keys.tolist() == sorted(set(groups))
            for key, length in zip(keys, found, strict=True):
                members = nodes[groups == key].tolist()
                assert same(length, naive_spanned(naive, members, to_root), lengths != "float")
                assert tree.spanned_length(set(members), None, to_root, default=None) == (
                    length and pytest.approx(length, rel=1e-13)
                )


def test_spanned_length_of_nothing_and_across_trees():
    tree = tq.Tree.from_parents([-1, 0, -1, 2], [0, 5, 0, 7])
    assert tree.spanned_length([]) == tree.spanned_length(1) == 0
    assert [part.tolist() for part in tree.spanned_length([], [])] == [[], []]
    assert tree.spanned_length([1, 3], to_root=True) == 12
    with pytest.raises(tq.NoAnswerError, match=r"group 'b'.*1 and 3 are in different trees"):
        tree.spanned_length([0, 1, 3], ["a", "b", "b"])
    with pytest.raises(tq.InputError, match="root"):
        tq.Tree.from_edges([0], [1]).spanned_length([0], to_root=True)


def test_sums_keep_their_digits_below_a_long_trunk():
    tree = tq.Tree.from_parents([-1, 0, 1, 1], [0, 1e18, 0.1, 0.2])
    assert tree.spanned_length([2, 3]) == 0.1 + 0.2
    assert tree.total_distance([2, 1], targets=[2, 3]).tolist() == [0.1 + 0.2] * 2


def test_faiths_diversity_of_the_microbes(data):
    tree = tq.read(data / "microbes.nwk")
    found = tree.spanned_length(sorted(tree.leaves)[::100], to_root=True)
    assert found == pytest.approx(49.9653659174, abs=1e-10)


@pytest.mark.parametrize("lengths", ["unit", "wide", "float"])
@pytest.mark.parametrize("shape", SHAPES)
def test_total_distance(shape, lengths):
    for n in (1, 2, 9, 40):
        tree, naive, rng = twins(shape, n, lengths=lengths)
        rows = [naive.distances_from(u) for u in range(n)]
        for targets in (None, rng.integers(0, n, n // 2).tolist()):
            for weights in (None, rng.integers(0, 99, n).tolist(), rng.random(n).tolist()):
                counts = [1] * n if weights is None else weights
                chosen = range(n) if targets is None else set(targets)
                expected = [
                    sum(counts[t] * row[t] for t in chosen if row[t] < math.inf) for row in rows
                ]
                found = tree.total_distance(None, targets, weights)
                exact = lengths != "float" and isinstance(counts[0], int)
                assert found.dtype == (int if exact else float)
                assert same(found.tolist(), expected, exact)
                assert tree.total_distance(n - 1, targets, weights) == found[-1]


def test_total_distance_reuses_its_table_until_the_question_changes(monkeypatch):
    tree, weights, built = tq.Tree.from_parents([-1, 0, 1]), np.array([1, 2, 3]), []
    build = totals.masses_below
    monkeypatch.setattr(totals, "masses_below", lambda *given: built.append(1) or build(*given))
    assert [tree.total_distance(u, [1, 2], weights) for u in range(3)] == [8, 3, 2]
    assert len(built) == 1
    weights[2] = -3
    assert tree.total_distance(0, [1, 2], weights) == -4
    assert tree.total_distance(0, [1], weights) == 2


def test_total_distance_is_exact_or_refused():
    tree = tq.Tree.from_parents([-1, 0, 1], [0, 2**58 + 1, 1])
    assert tree.total_distance(0, weights=[0, 7, 8]) == 15 * 2**58 + 23
    with pytest.raises(tq.RangeError, match="floats"):
        tree.total_distance(0, weights=[0, 20, 20])
    with pytest.raises(tq.InputError, match="node 0 has none"):
        tree.total_distance(weights={1: 1, 2: 1})
