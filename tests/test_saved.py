import datetime
import json
from pathlib import Path

import numpy as np
import polars as pl
import pyarrow.parquet as pq
import pytest

import treequery as tq
from parsers import parse

SAVED = Path(__file__).parent / "saved"

NODES = {
    "id": ["b", "007", "a", "NA"],
    "up": ["a", None, "007", None],
    "km": [0.1, None, None, 4.0],
    "count": [2**60 + 1, None, -3, 0],
    "note": ["=1+1", "", None, "é"],
    "open": [True, False, None, True],
    "day": [datetime.date(2020, 1, d) for d in (1, 2, 3, 4)],
}
EDGES = {"a": [9, 2**62, 5], "b": [5, 5, -4], "km": [3, 0, -2]}

TREES = {
    "nodes": lambda: tq.Tree.from_table(pl.DataFrame(NODES), "id", "up", "km"),
    "edges": lambda: tq.Tree.from_table(EDGES, source="a", target="b", length="km", root=[9, 77]),
    "rootless": lambda: tq.Tree.from_edges(["y", "p"], ["x", "q"], [1.5, 2]),
    "arrays": lambda: tq.Tree.from_parents([2, -1, 1, -1]),
    "mended": lambda: TREES["nodes"]().with_lengths([1, 2, 3, 4]),
    "one node": lambda: tq.Tree.from_edges([], [], root=0),
    "newick": lambda: parse(bytearray(b"((A:1,B)90:2,A:3);")),
}


def contents(tree):
    """All that a user can see of a tree."""
    seen = {"repr": repr(tree), "nodes": tree.nodes, "lengths": tree.lengths}
    seen |= {f"column {name}": tree[name] for name in tree.columns}
    seen["distances"] = tree.distance_matrix(tree.nodes, default=np.inf)
    rows = tree.along(2 ** np.arange(len(tree.lengths)), on="edges")
    seen["edges"] = rows.sum(tree.nodes[:, None], tree.nodes, default=-1)
    if "no roots" not in repr(tree):
        seen["parents"] = tree.parent(tree.nodes, default=None)
    return [(name, np.asarray(x).dtype, repr(np.asarray(x).tolist())) for name, x in seen.items()]


@pytest.mark.parametrize("name", TREES)
def test_all_is_kept(tmp_path, name):
    tree = TREES[name]()
    for path in (tmp_path / "first.parquet", tmp_path / "again.parquet"):
        tree.save(path)
        tree = tq.read(path)
        assert contents(tree) == contents(TREES[name]())


@pytest.mark.parametrize("name", ["nodes", "edges", "rootless"])
def test_version_1_opens(name):
    assert contents(tq.read(SAVED / f"v1_{name}.parquet")) == contents(TREES[name]())


def test_any_tool_opens_it(tmp_path):
    TREES["nodes"]().save(tmp_path / "t.parquet")
    assert pq.read_table(tmp_path / "t.parquet").to_pydict() == NODES
    notes = pq.read_metadata(tmp_path / "t.parquet").metadata[b"treequery"]
    assert json.loads(notes)["version"] == 1


@pytest.mark.parametrize(
    ("columns", "notes", "message"),
    [
        ({}, {"version": 2}, "version 2.*upgrade"),
        ({}, {"kind": "rings"}, "damaged"),
        ({}, {"ids": [1, 2]}, "no column 1"),
        ({"up": ["a", "b", "007", None]}, {}, "cycle"),
        ({"up": ["a", None, "gone", None]}, {}, "row 3.*'gone'"),
        ({"id": ["a", "007", "a", "NA"]}, {}, "repeated"),
        ({}, {"length": "miles"}, "no column 'miles'"),
    ],
)
def test_an_edited_file_is_refused(tmp_path, columns, notes, message):
    original = json.loads(pl.read_parquet_metadata(SAVED / "v1_nodes.parquet")["treequery"])
    metadata = {"treequery": json.dumps(original | notes)}
    pl.DataFrame(NODES | columns).write_parquet(tmp_path / "t.parquet", metadata=metadata)
    with pytest.raises(tq.InputError, match=message):
        tq.read(tmp_path / "t.parquet")


@pytest.mark.parametrize("kept", [0, 3, 500, -1])
def test_a_truncated_file_is_refused(write, kept):
    with pytest.raises(tq.InputError, match="truncated"):
        tq.read(write("t.parquet", (SAVED / "v1_nodes.parquet").read_bytes()[:kept]))
