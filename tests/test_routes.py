import functools
import itertools
import math

import numpy as np
import pytest

import treequery as tq
from naive import Naive, aggregate, near
from shapes import SHAPES, all_forests, near_and_far_pairs, twins

NAMES = ("max_rise", "max_fall", "min", "max", "sum", "mean")
P = 998_244_353


def then(f, g):
    return g[0] * f[0] % P, (g[0] * f[1] + g[1]) % P


AFFINE = tq.Monoid(then, identity=(1, 0))


def make_values(kind, n, rng):
    few = rng.integers(-3, 4, n)  # many ties
    return {
        "narrow": few,
        "wide": few * 2**40 + 1,
        "float": few / 4,
        "gaps": np.where(rng.random(n) < 0.03 + 1 / n, np.nan, few / 4),
        "mostly gaps": np.where(rng.random(n) < 0.9, np.nan, few / 4),
    }[kind]


def same(found, expected):
    pairs = zip(found, expected, strict=True)
    return all(a == near(b) for a, b in pairs)


def check(along, name, places, values, skip, *route, **options):
    expected = [p is not None and aggregate(name, p, values.tolist(), skip) for p in places]
    ask = getattr(along, name)
    assert same(ask(*route, **options, default=None), [e[0] if e else None for e in expected])
    if name not in ("sum", "mean", "product"):
        located = zip(*ask(*route, **options, locate=True, default=None), strict=True)
        for found, wanted in zip(located, expected, strict=True):
            assert same(found, wanted if wanted and wanted[1] is not None else [None] * len(found))


@pytest.mark.parametrize("on", ["nodes", "edges"])
@pytest.mark.parametrize(
    ("kind", "skip"),
    [("narrow", False), ("wide", False), ("float", False), ("gaps", False), ("mostly gaps", True)],
)
def test_aggregates(kind, skip, on):
    for shape, n in zip(SHAPES * 2, itertools.cycle([3, 65, 129, 700]), strict=False):
        tree, naive, rng = twins(shape, n)
        values = make_values(kind, n, rng)
        along = tree.along(values, on=on, skip_missing=skip)
        u, v = near_and_far_pairs(naive, 40, rng)
        k = rng.integers(0, tree.depth(u) + 3)
        for paths, route, options in (
            (list(map(naive.path, u, v)), (u, v), {}),
            ([naive.to_root(a)[: i + 1] for a, i in zip(u, k, strict=True)], (u,), {"steps": k}),
            (list(map(naive.to_root, u)), (u,), {}),
        ):
            places = [p and (p if on == "nodes" else naive.edges(p)) for p in paths]
            for name in NAMES + ("product",) * (kind != "wide"):
                check(along, name, places, values, skip, *route, **options)


@pytest.mark.parametrize("kind", ["narrow", "gaps"])
def test_one_query_equals_a_batch_of_one(kind):
    tree, naive, rng = twins("deep", 500)
    along = tree.along(make_values(kind, 500, rng))
    u, v = near_and_far_pairs(naive, 60, rng)
    for name in NAMES:
        singles = list(map(getattr(along, name), u.tolist(), v))
        np.testing.assert_array_equal(singles, getattr(along, name)(u, v))
        assert {type(one) for one in singles} == {
            int if kind == "narrow" and name != "mean" else float
        }


def check_affine(tree, naive, u, v, rng):
    a, b = rng.integers(1, P, (2, naive.n))
    for on in ("nodes", "edges"):
        found = zip(*tree.along(a, b, on=on).fold(AFFINE, u, v, default=None), strict=True)
        for path, result in zip(map(naive.path, u, v), found, strict=True):
            places = path and (path if on == "nodes" else naive.edges(path))
            maps = [(int(a[x]), int(b[x])) for x in places or ()]
            assert result == (functools.reduce(then, maps, (1, 0)) if path else (None, None))


def test_a_monoid_on_every_pair_of_every_small_forest():
    rng = np.random.default_rng(0)
    for parents in all_forests(6):
        u, v = np.indices((len(parents),) * 2).reshape(2, -1)
        check_affine(tq.Tree.from_parents(parents), Naive(parents), u, v, rng)


@pytest.mark.parametrize("shape", SHAPES)
def test_a_monoid_across_hubs(shape):
    for n in (64, 65, 129, 200, 4000):
        tree, naive, rng = twins(shape, n)
        check_affine(tree, naive, *near_and_far_pairs(naive, 150, rng), rng)


def test_a_monoid_of_mixed_fields_with_gaps():
    def last_and_count(a, b):
        return (b[0] if b[1] else a[0]), a[1] + b[1]

    monoid = tq.Monoid(last_and_count, (0.0, 0))
    tree = tq.Tree.from_parents([-1, 0, 1, 2])
    columns = [0.5, 1.5, None, 3.5], [1, 1, 1, 1]
    assert tree.along(*columns, skip_missing=True).fold(monoid, 0, 2) == (1.5, 2)
    last, count = tree.along(*columns).fold(monoid, 0, [1, 3])
    np.testing.assert_array_equal([last, count], [[1.5, np.nan], [2, np.nan]])
    assert tree.along(*columns).fold(monoid, 1, steps=5) == (0.5, 2)


def test_a_monoid_wraps_at_64_bits():
    add = tq.Monoid(lambda a, b: (a[0] + b[0],), (0,))
    assert tq.Tree.from_parents([-1, 0]).along([2**62, 2**62]).fold(add, 0, 1) == (-(2**63),)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda a, b: (then(a, b)[0], 0), "cannot compile.*then"),
        (lambda a, b: (a[0] + "x", 0), "cannot compile"),
        (lambda a: a, "cannot compile"),
        (lambda a, b: (a[0] + b[0],), "does not match its identity"),
        (lambda a, b: (a[0] / 2, b[1]), "does not match its identity"),
        (lambda a, b: a[0], "does not match its identity"),
        (lambda a, b: (a[0] // b[1], 0), "failed: .*division"),
    ],
)
def test_a_bad_monoid_gets_a_short_message(function, message):
    along = tq.Tree.from_parents([-1, 0]).along([1, 2], [3, 4])
    with pytest.raises(tq.InputError, match=message) as caught:
        along.fold(tq.Monoid(function, (1, 0)), 0, 1)
    assert len(str(caught.value)) < 300
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize("on", ["nodes", "edges"])
@pytest.mark.parametrize(
    ("kind", "skip"), [("wide", False), ("gaps", False), ("mostly gaps", True)]
)
def test_subtrees(kind, skip, on):
    for shape in SHAPES:
        tree, naive, rng = twins(shape, 70)
        values, preorder = make_values(kind, 70, rng), list(map(tree.descendants, range(70)))
        assert list(map(sorted, preorder)) == list(map(naive.descendants, range(70)))
        places = [nodes.tolist()[on == "edges" :] for nodes in preorder]
        for name in ("sum", "min", "max", "mean"):
            expected = [aggregate(name, nodes, values.tolist(), skip) for nodes in places]
            ask = getattr(tree.subtrees(values, skip, on=on), name)
            assert same(ask(default=None), [one[0] for one in expected])
            if name in ("min", "max"):
                located = zip(*ask(locate=True, default=None), strict=True)
                assert all(map(same, located, expected))


def test_the_comparison_of_answers_is_exact_for_integers():
    assert not same([2**40 + 1], [2**40]) and not same([1.0], [1.0 + 1e-9])
    assert same([0.1 + 0.2, math.nan], [0.3, math.nan])


def test_a_gap_changes_no_answer_of_a_monoid():
    least = tq.Monoid(lambda a, b: (min(a[0], b[0]),), (2**63 - 1,))
    tree = tq.Tree.from_parents([-1, 0, 1])
    assert tree.along([5, None, 7], skip_missing=True).fold(least, 0, 2) == (5,)
    times = tq.Monoid(lambda a, b: (a[0] * b[0],), (1,))
    for last in (1.0, math.nan):
        assert tree.along([2.0**40, 2.0**40, last]).fold(times, 0, 1) == (2.0**80,)


def test_a_monoid_that_is_not_associative_is_refused():
    minus = tq.Monoid(lambda a, b: (a[0] - b[0],), (0,))
    with pytest.raises(tq.InputError, match=r"not associative: with a = \(\d,\), b = "):
        tq.Tree.from_parents([-1, 0, 1]).along([5, 2, 9]).fold(minus, 0, 2)


def test_floats_that_could_overflow_are_refused():
    tree = tq.Tree.from_parents([-1, 0, 1, 2])
    twice, cancelling = [1e308, 1e308, 0, 0], [1e308, 1e308, -1e308, -1e308]
    for refused in (
        lambda: tree.along(twice).mean(0, 1),
        lambda: tree.subtrees(twice).mean(0),
        lambda: tree.along(cancelling).sum(0, 3),
        lambda: tree.along(cancelling).max_fall(0, 3),
        lambda: tree.with_lengths(twice[::-1]).distance(0, 3),
        lambda: tree.with_lengths(twice[::-1]).root_distance(3),
    ):
        with pytest.raises(tq.RangeError):
            refused()
    assert tree.along([1e308, 0, -1e308, 0]).sum(0, 3) == 0


def test_a_product_never_overflows_on_its_way():
    along = tq.Tree.from_parents([-1, 0, 1, 2, 3]).along([2.0**900] * 2 + [2.0**-900] * 2 + [0])
    assert along.product(0, [1, 2, 3, 4]).tolist() == [math.inf, 2.0**900, 1, 0]


def test_edge_lists_locate_by_row():
    table = {"a": ["z", "x", "x"], "b": ["y", "y", "w"], "width": [4, 9, 2]}
    tree = tq.Tree.from_table(table, source="a", target="b")
    assert tree.along("width").min("z", "w", locate=True) == (2, 2)
    assert tree.along("width").max_rise("w", "z", locate=True) == (7, 2, 1)
    with pytest.raises(tq.InputError, match="on the edges"):
        tree.along("width", on="nodes")
    with pytest.raises(tq.NoAnswerError, match="no values"):
        tree.along("width").min("x", "x")


def test_integers_are_exact_or_refused():
    tree = tq.Tree.from_parents([-1, 0, 1])
    big = 2**62
    assert tree.along([big, 1, big + 3]).max_rise(0, 2) == big + 2
    assert tree.along([-big, big - 1, 0]).max_rise(0, 2, locate=True) == (2**63 - 1, 0, 1)
    assert tree.along([big, -big, big - 1]).sum(0, 2) == big - 1
    assert tree.along([-(2**31), 2**31 - 1, 0]).max_fall(2, 0) == 2**32 - 1
    assert tree.along([2**63 - 1] * 3).min(0, 2, locate=True) == (2**63 - 1, 0)
    for refused in (
        lambda: tree.along([-big, big, 0]).max_rise(0, 2),
        lambda: tree.along([big, big, 0]).sum(0, 2),
        lambda: tree.subtrees([big, big, 0]).sum(0),
        lambda: tree.with_lengths([0, big, big]).distance(0, 2),
        lambda: tree.along([big, 0, 0]).mean(0, 2),
        lambda: tree.along([2**53 + 1, None, 0]),
        lambda: tree.along([2**53 + 1, 0.5, 0]),
        lambda: tree.along([2**63, 0, 0]),
        lambda: tree.along([big, 0, 0]).max(0, 2, default=math.nan),
    ):
        with pytest.raises(tq.RangeError):
            refused()


def test_infinities():
    along = tq.Tree.from_parents([-1, 0, 1]).along([math.inf, math.nan, 1], skip_missing=True)
    assert along.min(0, [0, 1, 2]).tolist() == [math.inf, math.inf, 1]
    assert along.max(2, 0, locate=True) == (math.inf, 0)
    for ask in (along.sum, along.mean, along.max_rise):
        with pytest.raises(tq.InputError, match="node 0 is infinite"):
            ask(0, 2)
