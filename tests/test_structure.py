import itertools

import numpy as np
import pytest

import treequery as tq
from naive import Naive, near
from shapes import SHAPES, all_forests, near_and_far_pairs, parents_of, shuffled, twins

# Around the blocks of hubs (64), the clusters (128) and the cuts of the Euler tour (256, 512).
SIZES = (1, 2, 63, 64, 65, 66, 127, 128, 129, 130, 255, 256, 257, 513, 1500)


def check_pairs(tree, naive, u, v, k):
    paths = [naive.path(a, b) for a, b in zip(u, v, strict=True)]
    ups = [naive.to_root(a) for a in u]
    assert tree.lca(u, v, default=None).tolist() == list(map(naive.lca, u, v))
    assert tree.hops(u, v, default=None).tolist() == [p and len(p) - 1 for p in paths]
    assert tree.distance(u, v, default=None).tolist() == list(map(naive.distance, u, v))
    assert tree.is_ancestor(v, u).tolist() == [b in up for b, up in zip(v, ups, strict=True)]
    assert tree.depth(u).tolist() == [len(up) - 1 for up in ups]
    assert tree.root(u).tolist() == [up[-1] for up in ups]
    assert tree.parent(u, default=-1).tolist() == [naive.parents[a] for a in u]
    for routes, found in (
        (ups, tree.ancestor(u, k, default=None)),
        (paths, tree.jump(u, v, k, default=None)),
    ):
        assert found.tolist() == [
            route[i] if route and i < len(route) else None
            for route, i in zip(routes, k, strict=True)
        ]


def test_every_small_forest():
    for parents in all_forests(5):
        n, lengths = len(parents), 3 ** np.arange(len(parents)) - 2
        u, v, k = np.array(list(itertools.product(range(n), range(n), range(n + 1)))).T
        check_pairs(tq.Tree.from_parents(parents, lengths), Naive(parents, lengths), u, v, k)


@pytest.mark.parametrize("shape", SHAPES)
def test_shapes_across_boundaries(shape):
    for n in SIZES:
        tree, naive, rng = twins(shape, n)
        u, v = near_and_far_pairs(naive, 200, rng)
        check_pairs(tree, naive, u, v, rng.integers(0, tree.depth(u) + 2))
        for a, b in zip(u[90:110].tolist(), v[90:110].tolist(), strict=True):
            if path := naive.path(a, b):
                assert tree.path(a, b).tolist() == path
                assert tree.lca(a, b) == naive.lca(a, b)
                assert tree.distance(a, b) == naive.distance(a, b)
                assert tree.hops(a, b) == len(path) - 1


@pytest.mark.parametrize("shape", SHAPES)
def test_families(shape):
    tree, naive, rng = twins(shape, 150)
    assert tree.roots.tolist() == [x for x in range(150) if naive.parents[x] < 0]
    assert tree.leaves.tolist() == [x for x in range(150) if x not in naive.parents]
    for u in rng.integers(0, 150, 10).tolist() + tree.roots.tolist():
        assert tree.children(u).tolist() == [x for x in range(150) if naive.parents[x] == u]
        below = tree.descendants(u).tolist()
        assert below[0] == u
        assert sorted(below) == naive.descendants(u)


@pytest.mark.parametrize("name", [int, lambda key: key * 10**15 - 7, lambda key: f"read {key}"])
@pytest.mark.parametrize("shape", ["random", "deep", "forest"])
def test_lca_of(shape, name):
    tree, naive, rng = twins(shape, 400)
    nodes, groups = (
        rng.integers(0, 400, 300),
        [name(key) for key in rng.integers(0, 120, 300).tolist()],
    )
    keys, lcas = tree.lca_of(nodes, groups, default=None)
    assert keys.tolist() == sorted(set(groups))
    for key, found in zip(keys, lcas, strict=True):
        members = [x for x, group in zip(nodes, groups, strict=True) if group == key]
        assert found == naive.lca(*members) == tree.lca_of(members, default=None)


def test_lca_of_names_what_has_no_answer():
    tree = tq.Tree.from_parents([-1, -1, 0])
    with pytest.raises(tq.NoAnswerError, match="group 'b'"):
        tree.lca_of([0, 2, 1, 2], ["a", "a", "b", "b"])
    with pytest.raises(tq.NoAnswerError, match="empty"):
        tree.lca_of([])
    assert tree.lca_of([], default=-1) == -1
    assert tree.lca_of({0, 2}) == 0
    assert [len(part) for part in tree.lca_of([], [])] == [0, 0]


def test_distance_matrix():
    tree, naive, _ = twins("forest", 260)
    expected = np.array([naive.distances_from(u) for u in range(260)])
    np.testing.assert_array_equal(tree.distance_matrix(tree.nodes, default=np.inf), expected)
    np.testing.assert_array_equal(
        tree.distance_matrix([5], [7, 9], default=np.inf), expected[5:6, [7, 9]]
    )
    assert tree.distance_matrix([], [1]).shape == (0, 1)


def test_a_matrix_too_large_is_refused_with_its_size():
    tree = tq.Tree.from_parents([-1, 0])
    with pytest.raises(tq.TooLargeError, match=r"72,000\.0 GB"):
        tree.distance_matrix(np.zeros(3_000_000, int))


def test_a_path_of_a_million_nodes():
    n, rng = 10**6, np.random.default_rng(1)
    name = rng.permutation(n)
    tree = tq.Tree.from_edges(name[1:], name[:-1], np.full(n - 1, 2), root=name[0])
    u, v = rng.integers(0, n, (2, 200_000))
    np.testing.assert_array_equal(tree.lca(name[u], name[v]), name[np.minimum(u, v)])
    np.testing.assert_array_equal(tree.distance(name[u], name[v]), 2 * abs(u - v))
    np.testing.assert_array_equal(
        tree.ancestor(name[u], v, default=-1), np.where(v > u, -1, name[u - v])
    )
    rises = tree.along(np.argsort(name)).max_rise(name[u], name[v])
    np.testing.assert_array_equal(rises, np.maximum(v - u, 0))
    radius = np.maximum.reduce([np.minimum(u, v), n - 1 - np.maximum(u, v), abs(u - v) // 2])
    np.testing.assert_array_equal(tree.covering_radius(name[np.c_[u, v]]), 2 * radius)
    np.testing.assert_array_equal(tree.path(name[0], name[-1]), name)


@pytest.mark.parametrize("shape", SHAPES)
def test_large_trees_keep_their_parents(shape):
    """Past the sizes at which rooting is split between threads."""
    rng = np.random.default_rng(2)
    parents = shuffled(parents_of(shape, 300_000, rng), rng)
    child = rng.permutation(np.flatnonzero(parents >= 0))
    roots = np.flatnonzero(parents < 0)
    for tree in (
        tq.Tree.from_parents(parents),
        tq.Tree.from_edges(parents[child], child, root=roots),
    ):
        np.testing.assert_array_equal(tree.parent(tree.nodes, default=-1), parents)


def test_a_short_route_below_a_long_trunk_keeps_its_precision():
    for trunk in (1e12, 1e200):
        lengths = np.r_[0, trunk, np.full(300, 1e-7)]
        tree = tq.Tree.from_parents(np.arange(302) - 1, lengths)
        assert tree.distance(1, 4) == pytest.approx(3e-7, rel=1e-12)
        assert tree.distance([1], 301)[0] == pytest.approx(3e-5, rel=1e-12)
        assert tree.covering_radius([0, 151]) == pytest.approx(1.5e-5, rel=1e-12)
        assert tree.place_sites(k=2).radius == pytest.approx(1.5e-5, rel=1e-12)


@pytest.mark.parametrize("lengths", ["unit", "wide", "float"])
def test_every_node_by_default(lengths):
    tree, naive, _ = twins("forest", 90, lengths=lengths)
    ways = list(map(naive.to_root, range(90)))
    assert tree.parent(default=-1).tolist() == naive.parents
    assert tree.root().tolist() == [way[-1] for way in ways]
    assert tree.depth().tolist() == [len(way) - 1 for way in ways]
    assert tree.root_distance().tolist() == [near(naive.distance(way[0], way[-1])) for way in ways]
