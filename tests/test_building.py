import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest

import treequery as tq
from shapes import twins

ID_KINDS = {
    "offset": lambda rows: rows + 10**12,
    "gaps": lambda rows: rows * 3 + 5,
    "sparse": lambda rows: rows * 0x1E3779B97F4A7C15,
    "text": lambda rows: np.array([f"né {i}" * (1 + i % 4) for i in rows.tolist()], object),
}


@pytest.mark.parametrize("kind", ID_KINDS)
@pytest.mark.parametrize("n", [3, 70, 40_000])
def test_every_kind_of_id_gives_the_same_answers(kind, n):
    plain, naive, rng = twins("forest", n)
    ids, parents = ID_KINDS[kind](rng.permutation(n)), np.array(naive.parents)
    child, lengths = np.flatnonzero(parents >= 0), plain.lengths
    above = ids[np.where(parents < 0, np.arange(n), parents)]
    by_rows = tq.Tree.from_parents(above, lengths, ids)
    by_edges = tq.Tree.from_edges(above[child], ids[child], lengths[child], ids[parents < 0])
    assert by_rows.nodes.tolist() == ids.tolist()
    assert by_edges.nodes.tolist() == sorted(ids.tolist())
    u, v = rng.integers(0, n, (2, 2 * n))
    tops = plain.lca(u, v, default=-1)
    u, v, tops = u[tops >= 0], v[tops >= 0], tops[tops >= 0]
    for tree in (by_rows, by_edges):
        assert np.array_equal(tree.lca(ids[u], ids[v]), ids[tops])
        assert np.array_equal(tree.distance(ids[u], ids[v]), plain.distance(u, v))
        for a, b, top in zip(*(ids[x[:200]].tolist() for x in (u, v, tops)), strict=True):
            assert tree.lca(a, b) == top and type(tree.lca(a, b)) is type(top)
            assert tree.distance(a, b) == tree.distance([a], [b])[0]
        assert not any(stranger in tree for stranger in ID_KINDS[kind](n + np.arange(50)))


def test_text_that_differs_in_one_byte_or_in_length():
    stems = ["x" * size for size in range(1, 35)]
    ids = stems + [f"{stem[:at]}é{stem[at + 1 :]}" for stem in stems for at in range(len(stem))]
    tree = tq.Tree.from_edges(ids[1:], ids[:-1], root=ids[0])
    assert tree.nodes.tolist() == sorted(ids)
    assert tree.depth(ids).tolist() == [tree.hops(node, "x") for node in ids] == [*range(len(ids))]
    for stranger in [node + end for node in ids for end in ("\0", "y")]:
        assert stranger not in tree
        with pytest.raises(tq.UnknownNodeError):
            tree.lca("x", stranger)


def test_single_answers_keep_their_objects_alive():
    tree = tq.Tree.from_parents([None, "top", "top"], ids=["top", "a", "b"])
    top = tree.lca("a", "b")
    count = sys.getrefcount(top)
    assert {tree.lca("a", np.str_("b")) for _ in range(100)} == {"top"}
    assert sys.getrefcount(top) == count


def test_ids_at_the_ends_of_int64():
    ids = [-(2**63), 2**63 - 1, 0]
    tree = tq.Tree.from_parents([None, ids[0], ids[1]], ids=ids)
    assert tree.path(0, ids[0]).tolist() == ids[::-1]
    assert tree.lca(0, ids[1]) == ids[1]
    for stranger in (2**63, -(2**63) - 1, 2**64, np.uint64(2**63)):
        with pytest.raises(tq.UnknownNodeError):
            tree.lca(stranger, 0)


@pytest.mark.parametrize("marker", [None, np.nan, 0, -1, 5])
def test_a_root_is_marked_in_several_ways_without_a_warning(marker):
    tree = tq.Tree.from_parents([marker, 5, 5], ids=[5, 6, 7])
    assert (tree.roots.tolist(), tree.leaves.tolist(), len(tree)) == ([5], [6, 7], 3)


def test_an_absent_parent_gets_one_warning():
    with pytest.warns(UserWarning, match="'z'.*edge list") as caught:
        tree = tq.Tree.from_parents(["z", "z", "a"], ids=["a", "b", "c"])
    assert len(caught) == 1 and caught[0].filename == __file__
    assert tree.roots.tolist() == ["a", "b"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([],), "at least one node"),
        (([-1, 2],), "parent of node 1 is 2"),
        (([-1, -2],), "parent of node 1 is -2"),
        (([-1, 0.5],), "0.5"),
        (([1, 2, 0, -1],), "cycle: .*0 -> 1"),
        (([[-1, 0]],), "one dimension"),
        ((["a", "b"],), "need ids"),
        (([-1, 0], [1]), "expected 2 lengths"),
        (([-1, 0], ["x", "y"]), "must be numbers"),
        (([0, 1, 1], None, [1, 2, 2]), "2 is repeated"),
        (([0, 1, 1], None, [1, 2**60, 2**60]), f"{2**60} is repeated"),
        (([None, "a", "a"], None, ["a", "b", "b"]), "'b' is repeated"),
        (([None, "a"], None, ["a", 2]), "mix text"),
        (([None, 1], None, [1, None]), "row 1: the id is empty"),
        (([None, 1], None, [1, 2.0**60]), "2\\^53"),
        (([None, "a"], None, ["a", "b\0"]), "NUL"),
    ],
)
def test_bad_parents_are_named(arguments, message):
    with pytest.raises(tq.InputError, match=message):
        tq.Tree.from_parents(*arguments)


@pytest.mark.parametrize(
    ("a", "b", "root", "message"),
    [
        ([1, 2, 3], [2, 3, 1], None, "3 and 1 closes a cycle"),
        ([1, 2, 3, 4], [2, 3, 1, 5], None, "closes a cycle"),
        ([1, 2], [2, 1], None, "2 and 1 is repeated"),
        ([1, 1], [2, 1], 1, "1 and 1"),
        ([1, 3], [2, 4], 1, "3 has no root"),
        ([1, 2], [2, 3], [1, 3], "already has a root"),
        ([1], [3], 2, "has no root"),
        ([1, 2], [2], None, "expected 2"),
        ([1], ["a"], None, "all integers or all text"),
        ([1, None], [2, 3], None, "row 1"),
    ],
)
def test_bad_edges_are_named(a, b, root, message):
    with pytest.raises(tq.InputError, match=message):
        tq.Tree.from_edges(a, b, root=root)


def test_a_root_is_never_guessed():
    tree = tq.Tree.from_edges(["a", "b", "x"], ["b", "c", "y"], [1, 2, 4])
    assert tree.distance("a", "c") == 3 and tree.jump("c", "a", 1) == "b"
    assert tree.diameter() == (4, "x", "y") and tree.covering_radius(["b", "x"]) == 4
    values = tree.along([1, 2, 3, 4, 5])
    asks = [tree.parent, tree.root, tree.depth, tree.children, tree.descendants, tree.lca_of]
    asks += [values.sum, lambda u: tree.lca(u, u), lambda u: tree.ancestor(u, 1)]
    asks += [lambda u: tree.roots, lambda u: tree.nearest_site(u, among="ancestors")]
    for ask in asks:
        with pytest.raises(tq.InputError, match="root="):
            ask("a")


def test_a_root_may_have_no_edge():
    tree = tq.Tree.from_edges([1], [2], [7], root=[2, 9])
    assert tree.nodes.tolist() == [1, 2, 9] and tree.distance(9, 9) == 0
    assert tq.Tree.from_edges([], [], root="a").eccentricity("a") == 0


def test_lengths():
    tree = tq.Tree.from_parents([-1, 0, 1, 0], [None, 2, -3, 0])
    assert tree.distance([2, 3], 0).dtype == np.int64 and tree.distance(2, 3) == -1
    gappy = tree.with_lengths([0, 2, None, 1])
    assert np.isnan(gappy.distance(2, 0)) and gappy.distance(1, 3) == 3
    assert gappy.with_lengths(np.nan_to_num(gappy.lengths)).distance(2, 3) == 3
    assert tree.with_lengths(None).distance(2, 3) == 3 and tree.distance(2, 3) == -1


def test_values_by_id_and_by_order():
    tree = tq.Tree.from_parents([None, "a", "b"], ids=["a", "b", "c"])
    keyed = {"c": 1, "a": 100, "b": 10}
    for values in (keyed, pd.Series(keyed), [100, 10, 1], pl.Series([100, 10, 1])):
        assert tree.along(values).sum(tree.nodes).tolist() == [100, 110, 111]
    assert np.isnan(tree.along({"a": 1, "c": 2}).sum("c"))
    with pytest.raises(tq.UnknownNodeError, match="'d'"):
        tree.along({"d": 1})


def test_inputs_are_neither_changed_nor_kept():
    given = [np.array(x) for x in ([0, 70, 80], [0, 2, 3], [70, 80, 9**9], [1, 5, 2])]
    before = [array.copy() for array in given]
    tree = tq.Tree.from_parents(*given[:3])
    prices, below = tree.along(given[3]), tree.subtrees(given[3])
    assert all(map(np.array_equal, given, before))
    for array in [*given, tree.lengths, tree.roots, tree.descendants(70)]:
        array[:] = 0
    assert (tree.distance(70, 9**9), prices.max_rise(9**9), below.sum(70)) == (5, 3, 8)
    with pytest.raises(ValueError, match="read-only"):
        tree.nodes[0] = 1
