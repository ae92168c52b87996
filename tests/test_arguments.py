"""The rules for every call: no argument reads out of bounds, or gives a wrong answer quietly."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import treequery as tq

PARENTS = np.array([-1, 0, 0, 1, 1, 4])
VALUES = [3, 1, 4, 1, 5, 9]
NODES = [5, 2, 3]


def read_only(values):
    return np.frombuffer(np.array(values).tobytes(), np.int64)


FORMS = [list, tuple, read_only, np.ma.array, pd.Series, pl.Series, pa.array]
FORMS += [lambda x, t=t: np.array(x, t) for t in ("i1", "u2", "i4", "u8", ">i8", "f4", "f8", "O")]
FORMS += [
    lambda x: np.repeat(x, 2)[::2],
    lambda x: np.array(x[::-1])[::-1],
    lambda x: np.frombuffer(b"\0" + np.array(x).tobytes(), np.int64, offset=1),
    lambda x: pd.array(x, "Int64"),
]


def calls(tree):
    """Every call that takes nodes, as a function of one batch of them."""
    prices, other = tree.along(VALUES), tree.nodes[3]
    return [
        *(tree.root, tree.depth, tree.eccentricity, tree.lca_of, tree.distance_matrix),
        *(tree.covering_radius, prices.max_rise, tree.subtrees(VALUES).sum),
        *(lambda u, f=f: f(u, other) for f in (tree.lca, tree.distance, tree.hops, prices.min)),
        lambda u: tree.parent(u, default=other),
        lambda u: tree.is_ancestor(other, u),
        lambda u: tree.ancestor(u, 1, default=other),
        lambda u: tree.jump(other, u, 1, default=other),
        lambda u: prices.sum(u, steps=1),
        lambda u: tree.covering_radius([other], targets=u),
        lambda u: tree.nearest_site(u).distance,
        lambda u: tree.nearest_site([other], u).distance,
        lambda u: tree.place_sites(1, candidates=u).radius,
        lambda u: tree.place_sites(1, targets=u).radius,
        lambda u: tree.place_sites(1, existing=u).radius,
    ]


@pytest.fixture(params=["dense", "direct", "hashed"])
def tree(request):
    ids = {"dense": None, "direct": [1, 0, 2, 3, 9, 5], "hashed": [10**15, 0, 2, 3, 4, 5]}
    if (ids := ids[request.param]) is None:
        return tq.Tree.from_parents(PARENTS)
    return tq.Tree.from_parents(np.take(ids, np.maximum(PARENTS, 0)), ids=ids)


def test_nodes_in_any_form(tree):
    for call in calls(tree):
        expected = call(np.array(NODES))
        for form in FORMS:
            assert np.array_equal(call(form(NODES)), expected)


@pytest.mark.parametrize("form", FORMS)
def test_parents_values_lengths_and_steps_in_any_form(form):
    tree = tq.Tree.from_parents(form([0, 0, 0, 1, 1, 4]), form(VALUES))
    assert tree.distance(5, 2) == 19
    assert tree.along(form(VALUES)).sum(NODES, steps=form([1, 9, 0])).tolist() == [14, 7, 1]
    assert tq.Tree.from_edges(form([1, 2]), form([2, 7]), form([4, 5])).distance(1, 7) == 9


STRANGERS = [-1, 6, -(2**63), 2**32 + 2, 2**63, 10**30, 1.5, np.nan, np.inf, "2", True]
STRANGERS += [[2, -1], [2, None], [2, np.nan], np.array([2, 2**64 - 1], "u8"), np.array([True])]
STRANGERS += [np.ma.array([2, 3], mask=[0, 1]), pd.Series([2, None], dtype="Int64")]
STRANGERS += [pl.Series([2, None]), np.array([2, 1j]), np.array(["2"]), np.array([2], "m8[s]")]


@pytest.mark.parametrize("stranger", STRANGERS, ids=repr)
def test_unknown_nodes(tree, stranger):
    for call in [*calls(tree), tree.children, tree.descendants, lambda u: tree.path(u, 2)]:
        with pytest.raises(tq.UnknownNodeError):
            call(stranger)


@pytest.mark.parametrize("size", [0, 200])
@pytest.mark.parametrize(
    ("last", "expected"),
    [(-1, -1), (0.5, 0.5), (True, 1), (np.int8(3), 3), (None, np.nan), (np.nan, np.nan)],
)
def test_python_numbers_are_read_exactly(size, last, expected):
    tree = tq.Tree.from_parents([-1] * (size + 2))
    for form in (list, lambda items: np.array(items, object)):
        found = tree.along(form([2**53] + [7] * size + [last])).max([0, size + 1])
        assert np.array_equal(found, [2**53, expected], equal_nan=True)
        assert found.dtype.kind == ("f" if isinstance(expected, float) else "i")
        for inexact in ([2**53 + 1, 0.5], [1, 2**63], [1, -(2**63) - 1]):
            with pytest.raises(tq.RangeError):
                tree.along(form([7] * size + inexact))


def test_none_is_no_node(tree):
    for call in (tree.lca, tree.distance, tree.along(VALUES).max_rise):
        with pytest.raises(tq.UnknownNodeError):
            call(2, None)


@pytest.mark.parametrize("stranger", ["", "c", "a\0", "\ud800", 0, None, np.nan, b"a"])
def test_unknown_text(stranger):
    tree = tq.Tree.from_parents([None, "a"], ids=["a", "b"])
    for nodes in (stranger, ["a", stranger], np.array([stranger] * 2000, object)):
        with pytest.raises(tq.UnknownNodeError):
            tree.lca(nodes, "b")


def test_an_unknown_node_is_named_with_its_place(tree):
    nodes = np.full(200_000, 2)
    nodes[[150_000, 190_000]] = 77, 78
    with pytest.raises(KeyError, match=r"150000.* 77"):
        tree.lca(nodes, 3)


@pytest.mark.parametrize("steps", [-1, [1, -(2**63)], 0.5, np.nan, np.inf, None, "1", True])
def test_bad_steps(tree, steps):
    with pytest.raises(tq.InputError):
        tree.ancestor(5, steps)
    with pytest.raises(tq.InputError):
        tree.jump(5, 2, steps)


@pytest.mark.parametrize("steps", [2**31, 2**32 + 1, 2**63 - 1, np.uint64(2**64 - 1), 10**30, 1e18])
def test_huge_steps(tree, steps):
    assert tree.ancestor(5, steps, default=-1) == tree.jump(5, 2, steps, default=-1) == -1
    assert tree.along(VALUES).sum(5, steps=steps) == 18


@pytest.mark.parametrize("values", [[], [1] * 5, [1] * 7, np.ones((6, 1)), 1, ["a"] * 6, [1j] * 6])
def test_bad_values(tree, values):
    for call in (tree.along, tree.subtrees, tree.with_lengths):
        with pytest.raises(tq.InputError):
            call(values)


def test_masked_and_boolean_values(tree):
    masked = np.ma.array(VALUES, mask=[0, 0, 1, 0, 0, 0])
    assert np.array_equal(tree.along(masked).sum([2, 3]), [np.nan, 5], equal_nan=True)
    assert tree.along(np.array(VALUES) > 2).sum(5) == 3


def test_broadcasting_and_empty_batches(tree):
    rows, columns = np.array(NODES)[:, None], tree.nodes
    assert tree.hops(rows, columns).tolist() == [[tree.hops(u, v) for v in tree] for u in NODES]
    assert tree.lca(np.empty((0, 1)), NODES).shape == (0, 3)
    assert tree.along(VALUES).max_rise([], [], locate=True).start.dtype == np.int64
    assert tree.covering_radius(np.empty((0, 2))).shape == (0,)
    assert type(tree.hops(np.int8(2), np.array(3))) is int
    with pytest.raises(tq.InputError, match="broadcast"):
        tree.lca([2, 3], NODES)


def test_defaults():
    forest = tq.Tree.from_parents([-1, 0, -1])
    with pytest.raises(tq.NoAnswerError, match=r"query 1: .*1 and 2"):
        forest.distance([0, 1, 0], [1, 2, 2])
    assert forest.distance([0, 1], [1, 2], default=-1).tolist() == [1, -1]
    assert forest.lca([1], [2], default=None).tolist() == [None]
    for default, dtype in ((-1, np.int64), (np.nan, np.float64), (None, object), ("-", object)):
        assert forest.lca([0], [1], default=default).dtype == dtype
    big = tq.Tree.from_parents([None, 2**60 + 1], ids=[2**60 + 1, 1])
    assert big.parent([1, 2**60 + 1], default=np.nan)[0] == 2**60 + 1
