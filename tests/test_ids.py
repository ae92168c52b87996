"""Finding and sorting ids, against Python's dict and `sorted`."""

import gc
import pickle
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import treequery as tq
from treequery.inputs.packed_text import Text
from treequery.model.ids import hashing

MANY = 70_000  # enough for several chunks and both threads


def words(count, rng, letters="ab\u00e9", longest=20):
    """Distinct, of every size, and often each other's prefixes."""
    pool = "".join(rng.choice(list(letters), count + longest))
    sizes = rng.integers(1, longest + 1, count).tolist()
    return list(dict.fromkeys(pool[at : at + size] for at, size in enumerate(sizes)))


def path_of(ids):
    """A tree in which each id's depth is its index."""
    return tq.Tree.from_parents([None, *ids[:-1]], ids=ids)


def in_pieces(items, kind):
    whole = pa.array(["x", None, "y", *items], kind)[3:]
    return pa.chunked_array([whole[:7], whole[7:7], whole[7:]])


FORMS = {
    "list": list,
    "objects": lambda items: np.array(items, object),
    "polars": lambda items: pl.Series(items, dtype=pl.String),
    "polars in pieces": lambda items: pl.from_arrow(in_pieces(items, pa.string()), rechunk=False),
    "arrow": lambda items: pa.array(items, pa.string()),
    "large": lambda items: in_pieces(items, pa.large_string()),
    "views": lambda items: in_pieces(items, pa.string_view()),
    "pandas": lambda items: pd.Series(items, dtype="str"),
    "pandas index": lambda items: pd.Index(items, dtype=pd.ArrowDtype(pa.string())),
}


@pytest.fixture(scope="module")
def named():
    pool = words(2 * MANY, np.random.default_rng(0), longest=60)
    return path_of(pool[::2]), pool


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_text_is_found_in_any_form(form, named):
    tree, pool = named
    assert np.array_equal(tree.depth(form(pool[::2])), np.arange(len(tree)))
    asked, known = [*pool, None, "", *(word + "\0" for word in pool[:99])], set(pool[::2])
    assert tree.contains(form(asked)).tolist() == [word in known for word in asked]
    assert tree.depth(form([])).shape == (0,)
    with pytest.raises(tq.UnknownNodeError, match=f"item 1.*{pool[1]}"):
        tree.depth(form(pool))


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_a_tree_is_built_from_any_form(form):
    ids = words(300, np.random.default_rng(1), longest=90)
    tree = tq.Tree.from_parents(form([None, *ids[:-1]]), ids=form(ids))
    assert tree.nodes.tolist() == ids and tree.depth(ids[-1]) == len(ids) - 1
    with pytest.raises(tq.InputError, match="NUL"):
        tq.Tree.from_edges(form(["a", "b\0"]), form(["c", "a"]))


def test_what_lies_under_a_null_is_no_id_and_arrow_gets_its_memory_back():
    before, tree = pa.total_allocated_bytes(), path_of(["a", "b"])
    _, offsets, text = pa.array(["a", "b"]).buffers()
    hidden = pa.Array.from_buffers(pa.string(), 2, [pa.py_buffer(b"\2"), offsets, text])
    assert tree.contains(hidden).tolist() == [False, True]
    del offsets, text, hidden
    gc.collect()
    assert pa.total_allocated_bytes() <= before


@pytest.mark.parametrize("kind", ["text", "sparse"])
def test_a_hash_collision_is_never_an_answer(kind, monkeypatch):
    """With a multiplier of 0, all keys have one hash."""
    monkeypatch.setattr(hashing, "random_multiplier", lambda: 0)
    rng = np.random.default_rng(2)
    pool = words(900, rng) if kind == "text" else rng.integers(-(2**63), 2**63, 700).tolist()
    ids, others = pool[::2], pool[1::2]
    for tree in (path_of(ids), tq.Tree.from_edges(ids[1:], ids[:-1], root=ids[0])):
        assert tree.depth(ids).tolist() == list(range(len(ids)))
        assert tree.contains(ids).all() and not tree.contains(others).any()
        for other in others[:30]:
            with pytest.raises(tq.UnknownNodeError):
                tree.hops(ids[0], other)


@pytest.mark.parametrize("count", [3, 50, 2 * MANY])
@pytest.mark.parametrize("kind", ["words", "shared starts", "sparse"])
def test_an_edge_list_has_sorted_nodes(kind, count):
    rng = np.random.default_rng(count)
    ids = words(count, rng, "a\u00e9\U0001f332~")
    if kind == "shared starts":
        ids = [f"{'http://a.example/' * (len(word) % 3 + 1)}{word}" for word in ids]
    elif kind == "sparse":
        ids = [0, -(2**63), 2**63 - 1, *rng.integers(-(2**62), 2**62, count).tolist()]
    tree = tq.Tree.from_edges(ids[1:], ids[:-1], root=ids[0])
    assert tree.nodes.tolist() == sorted(ids)
    assert tree.depth(np.array(ids)).tolist() == list(range(len(ids)))


def test_views_of_the_nodes_are_answered_as_copies_are():
    ids = words(9000, np.random.default_rng(3))
    newick = tq.Tree.from_newick("(" * 2999 + "t," + ",".join(f"t{i})" for i in range(2999)) + ";")
    built = tq.Tree.from_edges(ids[1:], ids[:-1], root=ids[0])
    for tree in (built, pickle.loads(pickle.dumps(built)), newick):
        nodes = tree.nodes
        views = nodes, nodes[5:-3], nodes[::-1], nodes[-2:8:-3], nodes[1::2], nodes[9:9]
        for view in (*views, nodes[:2000].reshape(2, -1).T, np.broadcast_to(nodes[7:8], 2000)):
            assert np.array_equal(tree.depth(view), tree.depth(view.copy()))
        with pytest.raises(ValueError, match="WRITEABLE"):
            nodes.flags.writeable = True
    assert path_of(ids[::-1]).depth(built.nodes)[0] == ids[::-1].index(min(ids))


def test_ids_in_answers_are_the_same_before_and_after_all_are_made():
    ids = words(MANY, np.random.default_rng(4))
    tree = path_of(ids)
    for at in range(1, 200):
        assert tree.parent(ids[at]) == tree.path(ids[at], ids[0])[1] == ids[at - 1]
    counts = [sys.getrefcount(node) for node in tree.nodes[:9]]
    assert tree.parent(tree.nodes, default="").tolist() == ["", *ids[:-1]]
    assert counts == [sys.getrefcount(node) for node in tree.nodes[:9]]


def test_very_long_labels_are_compared_to_their_ends(monkeypatch):
    monkeypatch.setattr(hashing, "random_multiplier", lambda: 0)
    long = "x" * 70_000
    labels = Text.pack([long + "yz", long, long + "y", long, long + "z"])
    assert hashing.first_vertices(labels).tolist() == [1, 2, 3, 2, 5]
