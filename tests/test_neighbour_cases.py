"""Known values, hard shapes, precision, reuse and bad input, for the calls about neighbours."""

import gc
import math
import pickle
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

import treequery as tq
import treequery.queries.within as within
from shapes import parents_of, twins
from treequery import limits
from treequery.api.base import model_of
from treequery.model.forest import Found
from treequery.queries import site_index
from treequery.queries.batch import UNNAMED


@pytest.fixture
def tree():
    return tq.Tree.from_parents([None, "a", "a", "b", None], [0, 2, 5, 1, 0], ids=list("abcde"))


def test_flu(data):
    flu = tq.read(data / "flu.tre")
    tips = flu.leaves
    assert flu.count_within(tips, 0.001005, tips).sum() == 137_732
    assert len(flu.within(tips, 0.001005, tips).node) == 137_732
    assert flu.clusters(0.001005, method="single").max() + 1 == 6_374
    assert flu.clusters(0.010005).tolist() == flu.clusters(0.010005, tips).tolist()
    assert flu.clusters(0.010005).max() + 1 == 260
    first = flu.nearest_site(tips, tips, exclude_self=True)
    for k in (10, 50):
        site, distance = flu.nearest_site(tips, tips, k=k, exclude_self=True)
        assert site[:, 0].tolist() == first.site.tolist()
        np.testing.assert_allclose(distance[::50], flu.distance(tips[::50, None], site[::50]))


@pytest.mark.parametrize("shape", ["path", "star", "caterpillar", "broom"])
def test_large_trees_where_all_distances_tie(shape):
    n, u = 100_000, np.arange(0, 100_000, 50)
    flat = tq.Tree.from_parents(parents_of(shape, n, np.random.default_rng(0)), np.zeros(n, int))
    assert (flat.count_within(None, 0) == n).all()
    assert flat.within(None, 0, [n - 1, 7]).node.tolist() == [7, n - 1] * n
    assert flat.within(5, 0).node.tolist() == list(range(n))
    for k in (3, 40):
        site, distance = flat.nearest_site(flat.nodes, u, k=k, exclude_self=True)
        assert (site != u[:, None]).all() and not distance.any()
    for method in ("diameter", "single"):
        assert not flat.clusters(0, flat.nodes, method).any()


def test_answers_depend_on_no_batch_and_no_thread_count():
    large, _, rng = twins("random", 20_000)
    sites = rng.integers(0, len(large), 3000)
    jobs = [
        lambda tree, u: tree.nearest_site(sites, u, k=4).site,
        lambda tree, u: tree.nearest_site(sites, u, k=34).site,
        lambda tree, u: tree.within(u, 6, sites).node,
        lambda tree, u: tree.count_within(u, 20, sites, np.sqrt(tree.nodes)),
    ]
    for job in jobs:
        tq.set_threads(1)
        try:
            alone = job(pickle.loads(pickle.dumps(large)), None)
        finally:
            tq.set_threads(None)
        np.testing.assert_array_equal(job(large, None), alone)
        few = job(large, [0, 1, 2])
        np.testing.assert_array_equal(few, alone[: len(few)])


def test_distances_keep_their_precision_below_a_long_trunk():
    trunk = tq.Tree.from_parents([-1, 0, 1, 1, 2], [0, 1e18, 0.1, 0.4, 0.2])
    expected = pytest.approx([0, 0.2, 0.3, 0.7], rel=1e-15)
    assert trunk.within(4, 1).distance == expected
    assert trunk.nearest_site(trunk.nodes, 4, k=4).distance == expected
    assert trunk.count_within(4, [0.29, 0.3, 0.69, 0.7]).tolist() == [2, 3, 3, 4]
    assert trunk.clusters(0.3, [4, 1, 3, 0], "single").tolist() == [0, 0, 1, 2]


def test_integers_are_exact():
    wide = tq.Tree.from_parents([-1, 0, 0], [0, 2**59, 2**59 + 1])
    assert wide.within(1, [2**60, 2**60 + 1]).distance.tolist() == [0, 2**59] * 2 + [2**60 + 1]
    assert wide.count_within(1, [2**60, 2**60 + 1, 2**70]).tolist() == [2, 3, 3]
    assert wide.nearest_site([2, 1], 1, k=2).distance.tolist() == [0, 2**60 + 1]


def test_a_float_on_the_radius_is_inside():
    line = tq.Tree.from_parents([-1, 0, 1, 1], [0, 0.1, 0.2, -0.0])
    for radius, count in ((0.3, 4), (0.3 - 1e-8, 3)):
        assert line.within(0, radius).node.tolist() == [0, 1, 3, 2][:count]
        assert line.count_within(0, radius) == count
        for method in ("diameter", "single"):
            assert line.clusters(radius, [0, 2], method).max() == 4 - count


def test_shapes_of_answers(tree):
    assert tree.nearest_site({"c", "d"}, "a") == ("d", 3)
    assert tree.nearest_site(["b", "d"], "b", exclude_self=True) == ("d", 1)
    assert tree.nearest_site(["c", "d"], [["a"], ["b"]], k=2).site.shape == (2, 1, 2)
    assert tree.nearest_site(["c", "d"], [], k=2).site.shape == (0, 2)
    assert type(tree.count_within("a", math.inf)) is int
    assert tree.count_within([["a"], ["e"]], [0, 2.5]).tolist() == [[1, 2], [1, 1]]
    assert tree.within([["a"], ["e"]], [0, 2.5]).query.tolist() == [0, 1, 1, 2, 3]
    assert [len(column) for column in tree.within([], 1)] == [0, 0, 0]


def test_radii_with_keys_go_by_id(tree):
    radii = {"e": 0, "d": 1, "c": 0, "b": 2, "a": 5}
    for given in (radii, pd.Series(radii)):
        assert tree.count_within(None, given).tolist() == [4, 3, 1, 2, 1]
        assert tree.within(["d", "c"], given).node.tolist() == ["d", "b", "c"]


@pytest.mark.parametrize("default", [None, -1, "none", math.nan])
def test_one_node_gets_what_it_gets_in_a_batch(default):
    pairs = tq.Tree.from_parents([-1, 0, -1], [0, 4, 0])
    batch = pairs.nearest_site([0], default=default)
    alone = [tuple(pairs.nearest_site([0], u, default=default)) for u in range(3)]
    assert repr(alone) == repr(list(zip(batch.site.tolist(), batch.distance.tolist(), strict=True)))


def test_too_few_sites(tree):
    with pytest.raises(tq.NoAnswerError, match="k is 3, and 'a' has only 2"):
        tree.nearest_site(["c", "d", "d", "e"], "a", k=3)
    with pytest.raises(tq.NoAnswerError, match="no other site is in reach of 'e'"):
        tree.nearest_site(tree.nodes, exclude_self=True)
    site, distance = tree.nearest_site(["c"], "a", k=2, default=None)
    assert (site.tolist(), distance.tolist()) == (["c", None], [5, math.inf])


def test_ancestors_come_in_order_whatever_the_lengths():
    line = tq.Tree.from_parents([-1, 0, 1, 2], [0, math.nan, -4, 1])
    site, distance = line.nearest_site(line.nodes, 3, "ancestors", k=3, exclude_self=True)
    np.testing.assert_array_equal((site, distance), ([2, 1, 0], [1, -3, math.nan]))


def test_what_the_command_uses(tree, monkeypatch):
    model = model_of(tree)
    found = Found(model.forest.locate(["c", "d"]))
    site, distance = tree.nearest_site(found, found, k=3, default=UNNAMED)
    assert np.where(distance.missing, None, distance.data).tolist() == [[0, 8, None]] * 2
    assert site.names.of(site.positions.data[~site.positions.missing]).tolist() == list("cddc")

    monkeypatch.setattr(within, "_PIECE", 100)
    large = model_of(twins("random", 3000)[0])
    pieces = list(within.pieces(large, np.arange(30), np.arange(30) * 2))
    query, positions, distance = map(np.concatenate, zip(*pieces, strict=True))
    whole = within.within(large, np.arange(30), np.arange(30) * 2, None, "all")
    assert len(pieces) > 1
    np.testing.assert_array_equal((query, large.forest.names.of(positions), distance), whole)


@pytest.mark.parametrize("form", [list, np.array, lambda ids: np.array(ids, object), pd.Series])
def test_sites_keep_their_index_until_they_change(tree, form):
    model, sites = model_of(tree), form(["c", "e"])
    index = site_index.index_of(model, sites, "all")
    assert tree.nearest_site(["b"], "a").site == "b"
    assert site_index.index_of(model, sites, "all") is index
    assert site_index.index_of(model, ("c", "e"), "all") is index
    assert tree.nearest_site(sites, "a").site == "c"
    sites[1] = "d"
    assert tree.nearest_site(sites, "a").site == "d"
    with pytest.raises(tq.TreeQueryError):
        tree.nearest_site(None, "a")


def test_weights(tree):
    weights = np.arange(1, 6)
    assert tree.count_within("a", 3, weights=weights) == 7
    weights[0] = 11
    assert tree.count_within("a", 3, weights=weights) == 17
    assert repr(tree.count_within("a", 3, weights=weights.astype(float))) == "17.0"
    assert repr(tree.count_within("a", 9, ["c", "d"], {"d": 2, "c": 1})) == "3"
    with pytest.raises(tq.InputError, match=r"each site needs.*node 'c' has none"):
        tree.count_within("a", 9, ["c", "d"], {"d": 2})
    for huge in (2**62, 1e308):
        with pytest.raises(tq.RangeError, match="overflow"):
            tree.count_within("a", 9, weights=[huge] * 5)


def test_columns_as_weights():
    columns = {"id": [0, 1], "up": [-1, 0], "p": [1, 2], "q": [10, 20]}
    pair = tq.Tree.from_table(columns, node="id", parent="up")
    assert [pair.count_within(0, 1, weights=name) for name in "ppqp"] == [3, 3, 30, 3]


def test_a_tree_is_freed_with_its_indexes():
    small = tq.Tree.from_parents([-1, 0])
    small.nearest_site([0], k=1), small.count_within(0, 1, weights=[1, 1])
    alive = weakref.ref(model_of(small))
    gc.disable()
    try:
        del small
        assert alive() is None
    finally:
        gc.enable()


@pytest.mark.parametrize("among", ["all", "ancestors", "descendants"])
def test_a_table_that_cannot_fit_is_refused_with_its_size(among, monkeypatch):
    n = 20_000
    line = tq.Tree.from_parents(np.arange(n) - 1)
    monkeypatch.setattr(limits, "free_memory", lambda: 10**9)
    rows = n * n if among == "all" else n * (n + 1) // 2
    with pytest.raises(tq.TooLargeError, match=f"{rows:,} rows"):
        line.within(None, math.inf, among=among)
    with pytest.raises(tq.TooLargeError):
        line.nearest_site([0], among=among, k=n, default=-1)


def test_one_crowded_query_does_not_get_the_table_refused(monkeypatch):
    line = tq.Tree.from_parents(np.arange(200_000) - 1)
    monkeypatch.setattr(limits, "free_memory", lambda: 10**8)
    radius = np.where(line.nodes < 3, math.inf, 0)
    assert len(line.within(None, radius).node) == 4 * len(line) - 3


@pytest.mark.parametrize("radius", [-1, math.nan, None, "1", True, [1, -1], [1, None], [1, "a"]])
def test_bad_radii(tree, radius):
    for ask in (tree.within, tree.count_within, lambda _, radius: tree.clusters(radius)):
        with pytest.raises(tq.InputError, match=r"(radius|max_distance) must be"):
            ask("a", radius)


def test_other_bad_arguments(tree):
    rootless = tq.Tree.from_edges([0], [1])
    negative = tq.Tree.from_parents([-1, 0], [0, -1])
    for ask, message in [
        (lambda: tree.nearest_site(["a"], k=0), "k must"),
        (lambda: tree.nearest_site(["a"], k=1.5), "k must"),
        (lambda: tree.nearest_site(["a"], k=[1, 2]), "k must"),
        (lambda: tree.within("a", 1, among="up"), "among must"),
        (lambda: tree.within(["a", "b"], [1, 2, 3]), "broadcast"),
        (lambda: tree.clusters(1, method="average"), "method must"),
        (lambda: tree.clusters([1, 2]), "single number"),
        (lambda: rootless.within(0, 1, among="ancestors"), "root="),
        (lambda: negative.within(0, 1, among="ancestors"), "negative length"),
        (lambda: negative.nearest_site([0], k=2), "negative length"),
        (lambda: negative.clusters(1), "negative length"),
    ]:
        with pytest.raises(tq.InputError, match=message):
            ask()


@pytest.mark.parametrize("lengths", ["unit", "integer", "float"])
def test_a_few_queries_get_the_answers_of_a_large_batch(lengths):
    tree, _, rng = twins("random", 80, 0, lengths)
    sites, weights = rng.choice(80, 50, replace=False).tolist(), rng.random(80)
    few = list(range(70))
    for radius in (0, -0.0, 2, 2.5, tree.distance(3, 4), 10**30, math.inf):
        for given in (None, weights):
            whole = tree.count_within(None, [radius], sites, given).tolist()
            assert tree.count_within(few, radius, sites, given).tolist() == whole[:70]
            assert repr(tree.count_within(3, radius, sites, given)) == repr(whole[3])
    for k, exclude_self in [(1, False), (3, True), (40, False)]:
        site, distance = tree.nearest_site(sites, k=k, exclude_self=exclude_self)
        for u in (3, [3], few):
            found = tree.nearest_site(sites, u, k=k, exclude_self=exclude_self)
            np.testing.assert_array_equal(found.site, site[u], strict=True)
            np.testing.assert_array_equal(found.distance, distance[u], strict=True)


def test_threads_count_one_query_at_a_time():
    tree = twins("random", 300, 0, "float")[0]
    expected = tree.count_within(None, 1.5).tolist()
    with ThreadPoolExecutor(4) as pool:
        runs = pool.map(lambda _: [tree.count_within(u, 1.5) for u in range(300)], range(20))
        assert list(runs) == [expected] * 20


@pytest.mark.parametrize("default", [None, -1, 0.5, "none"])
def test_a_default_gives_a_few_nodes_the_dtypes_of_a_large_batch(default):
    forest = tq.Tree.from_parents([-1, 0, -1], [0, 3, 0])
    whole = forest.nearest_site([0], default=default)
    for found, expected in zip(
        forest.nearest_site(0, [0, 1, 2], default=default), whole, strict=True
    ):
        np.testing.assert_array_equal(found, expected, strict=True)
    assert repr(forest.nearest_site(0, 1, default=default).distance) == "3.0"
    assert forest.nearest_site(0, 2, default=default) == (default, math.inf)
    with pytest.raises(tq.RangeError):
        forest.with_lengths([0, 2**53 + 1, 0]).nearest_site(0, 1, default=default)
