import importlib.util

import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import treequery as tq
from processes import output_of, script

FRAMES = [dict, pd.DataFrame, pl.DataFrame, pl.LazyFrame, pa.table]
FRAMES += [lambda columns: pd.DataFrame(columns, index=[7, 5, 3]).convert_dtypes()]
FRAMES += [lambda columns: pa.table(columns).to_pandas(types_mapper=pd.ArrowDtype)]


@pytest.mark.parametrize("frame", FRAMES)
@pytest.mark.parametrize("ids", [[10, 20, 30], ["a", "b", "c"]])
def test_frames(frame, ids):
    columns = {"id": ids, "up": [None, *ids[:2]], "km": [None, 2, 3], "kind": ["x", None, "z"]}
    tree = tq.Tree.from_table(frame(columns), node="id", parent="up", length="km")
    assert tree.nodes.tolist() == ids and tree.columns == ["km", "kind"]
    assert tree.distance(ids[2], ids[0]) == 5 and tree["kind"].tolist() == ["x", None, "z"]
    edges = {"a": ids, "b": [ids[1], ids[2], ids[2] * 2], "km": [1.5, 2, 3]}
    tree = tq.Tree.from_table(frame(edges), source="a", target="b", length="km", root=ids[1])
    assert tree.along("km").max(ids[0]) == 1.5


@pytest.mark.parametrize("frame", [dict, pl.DataFrame, pa.table])
def test_large_ids_beside_a_gap_are_not_rounded(frame):
    ids = [2**60 + 1, 2**60 + 2]
    tree = tq.Tree.from_table(frame({"id": ids, "up": [None, ids[0]]}), "id", "up")
    assert tree.parent(ids[1]) == ids[0]
    with pytest.raises(tq.RangeError, match="2\\^53"):
        tq.Tree.from_table(pd.DataFrame({"id": ids, "up": [None, ids[0]]}), "id", "up")


@pytest.mark.parametrize("frame", [dict, pl.DataFrame, lambda c: pd.DataFrame(c, copy=False)])
def test_later_changes_do_not_reach_the_tree(frame):
    columns = {"id": np.array([5, 900]), "up": np.array([0, 5]), "km": np.array([1.0, 2.0])}
    tree = tq.Tree.from_table(frame(columns), "id", "up", "km")
    for array in columns.values():
        array[:] = 7
    assert tree.distance(5, 900) == 2 and tree["km"].tolist() == [1, 2]


def test_categories():
    frame = pd.DataFrame({"id": ["a", "b"], "up": [None, "a"]}).astype("category")
    for table in (frame, pl.from_pandas(frame)):
        tree = tq.Tree.from_table(table, "id", "up")
        assert tree.depth(table["id"]).tolist() == [0, 1]


@pytest.mark.parametrize("kind", ["category", object, "Int64", "uint16[pyarrow]", pl.Int128])
def test_integer_ids_in_other_dtypes(kind):
    columns = {"id": [7, 300, 2], "up": [None, 7, 300]}
    if kind is pl.Int128:
        frame = pl.DataFrame(columns).cast(kind)
    else:
        frame = pd.DataFrame(columns, dtype=object).astype(kind)
    tree = tq.Tree.from_table(frame, "id", "up")
    assert tree.nodes.dtype == np.int64 and tree.depth(frame["id"]).tolist() == [0, 1, 2]


def test_ids_past_int64_are_refused():
    wide = pl.Series([1, 2**70], dtype=pl.Int128)
    with pytest.raises(tq.InputError, match=f"row 1: .*{2**70}"):
        tq.Tree.from_parents([0, 1], ids=wide)
    assert tq.Tree.from_parents([-1, 0]).contains(wide).tolist() == [True, False]


def test_the_index_may_hold_the_ids():
    frame = pd.DataFrame({"id": ["a", "b"], "up": [None, "a"]}).set_index("id")
    assert tq.Tree.from_table(frame, "id", "up").parent("b") == "a"


@pytest.mark.parametrize("has_pyarrow", [True, False])
def test_arrow_streams(has_pyarrow, monkeypatch):
    columns = {"id": ["a", "b"], "up": [None, "a"], "km": [None, 2.5]}
    tree = tq.Tree.from_table(pa.table(columns).to_reader(), "id", "up", "km")
    assert pa.table(tree).to_pydict() == tree.to_frame().to_dict(as_series=False) == columns
    if not has_pyarrow:
        monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    assert tq.Tree.from_table(tree, "id", "up", "km").distance("a", "b") == 2.5


@pytest.mark.parametrize("other", [[1, 2], "t.csv", pd.Series([1]), pa.chunked_array([[1]]), None])
def test_what_is_no_table(other):
    with pytest.raises(tq.InputError, match=r"expected a pandas|is no table"):
        tq.Tree.from_table(other, "id", "up")


def test_a_missing_column_lists_the_others():
    with pytest.raises(KeyError, match="'id', 'up'"):
        tq.Tree.from_table({"id": [1], "up": [0]}, "id", "parent")


def test_networkx():
    graph = nx.random_labeled_tree(60, seed=1)
    nx.set_edge_attributes(graph, {edge: sum(edge) for edge in graph.edges}, "km")
    tree = tq.Tree.from_networkx(graph, length="km")
    expected = nx.single_source_dijkstra_path_length(graph, 7, weight="km")
    assert tree.distance(7, list(expected)).tolist() == list(expected.values())
    away = nx.bfs_tree(graph, 7)
    away.add_node(99)
    for directed in (away, away.reverse()):
        assert tq.Tree.from_networkx(directed).roots.tolist() == [7, 99]
    mixed = nx.DiGraph([("a", "b"), ("c", "b"), ("c", "d")])
    with pytest.raises(tq.InputError, match="root"):
        tq.Tree.from_networkx(mixed).depth("a")
    assert tq.Tree.from_networkx(mixed, root="d").depth("a") == 3


def test_a_directed_path_has_no_root_until_it_is_given_one():
    path = nx.DiGraph([("a", "b"), ("b", "c")])
    with pytest.raises(tq.InputError, match="root="):
        tq.Tree.from_networkx(path).depth("a")
    assert tq.Tree.from_networkx(path, root="c").depth("a") == 2
    path.add_edge("tributary", "b")
    assert tq.Tree.from_networkx(path).roots.tolist() == ["c"]


def test_networkx_attributes_and_odd_nodes():
    graph = nx.Graph([("b", "a", {"line": [1, 2], "w": 3}), ("b", "c", {"line": [3, 4]})])
    graph.nodes["c"].update(load=5, w=1)
    tree = tq.Tree.from_networkx(graph)
    assert tree.columns == ["line", "w", "load", "node_w"]
    assert tree["line"].tolist() == [[1, 2], [3, 4]]
    assert tree.along("load", skip_missing=True).sum("a", graph.nodes).tolist() == [0, 0, 5]
    with pytest.raises(tq.InputError, match="must be numbers"):
        tree.along("line")
    with pytest.raises(tq.InputError, match=r"tuples such as \(0, 0\)"):
        tq.Tree.from_networkx(nx.grid_2d_graph(1, 3))


def test_arrays_need_no_other_library():
    code = """
        import sys, treequery as tq
        tq.Tree.from_parents([None, "a"], ids=["a", "b"]).lca(["a"], ["b"])
        print({"pandas", "pyarrow", "networkx", "polars", "matplotlib"} & set(sys.modules))
    """
    assert output_of(script(code)) == "set()"
