import datetime
import decimal
import io
import json
import sys
from pathlib import Path
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import polars as pl
import pyarrow.parquet as pq
import pytest

import treequery as tq
from treequery.api.base import model_of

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


def with_retired_ids():
    model = model_of(tq.Tree.from_parents([2, -1, 1, -1]))
    forest = model.forest.with_retired(np.array([70, 80]), np.array([2, 0]))
    return tq.Tree(type(model)(forest))


TREES = {
    "nodes": lambda: tq.Tree.from_table(pl.DataFrame(NODES), "id", "up", "km"),
    "edges": lambda: tq.Tree.from_table(EDGES, source="a", target="b", length="km", root=[9, 77]),
    "rootless": lambda: tq.Tree.from_edges(["y", "p"], ["x", "q"], [1.5, 2]),
    "arrays": lambda: tq.Tree.from_parents([2, -1, 1, -1]),
    "own_lengths": lambda: tq.Tree.from_parents([2, -1, 1, -1], lengths=[1.5, 0, 2.5, 0]),
    "mended": lambda: TREES["nodes"]().with_lengths([1, 2, 3, 4]),
    "one_node": lambda: tq.Tree.from_edges([], [], root=0),
    "newick": lambda: tq.read(io.StringIO("((A:1,B)90:2,A:3);"), format="nwk"),
    "nodes_and_tolls": lambda: TREES["nodes"]().with_columns({"toll": [1, 2, 3, 4]}, on="edges"),
    "edges_and_nodes": lambda: TREES["edges"]().with_columns({"node": list("vwxyz")}),
    "retired": with_retired_ids,
}


def places(tree):
    return {name: column.on_edges for name, column in model_of(tree).columns.items()}


def contents(tree):
    """All that a user can see of a tree."""
    seen = {"repr": repr(tree), "nodes": tree.nodes, "lengths": tree.lengths}
    seen |= {f"column {name}": tree[name] for name in tree.columns}
    seen["places"] = list(places(tree).values())
    seen["format"] = model_of(tree).origin.format
    seen["retired"] = [node in tree for node in (70, 80)]
    seen["distances"] = tree.distance_matrix(tree.nodes, default=np.inf)
    rows = tree.along(2 ** np.arange(len(tree.lengths)), on="edges")
    seen["edges"] = rows.sum(tree.nodes[:, None], tree.nodes, default=-1)
    if "no roots" not in repr(tree):
        seen["parents"] = tree.parent(tree.nodes, default=None)
    return [(name, np.asarray(x).dtype, repr(np.asarray(x).tolist())) for name, x in seen.items()]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "t.parquet"


@pytest.mark.parametrize("name", TREES)
def test_all_is_kept(path, name):
    tree = TREES[name]()
    for _ in range(2):
        tree.save(path)
        tree = tq.read(path)
        assert contents(tree) == contents(TREES[name]())


@pytest.mark.parametrize(
    "name",
    [
        *("v1_nodes", "v1_edges", "v1_rootless", "v1_own_lengths"),
        *("v2_nodes_and_tolls", "v2_edges_and_nodes", "v2_rootless", "v2_retired"),
    ],
)
def test_a_file_of_each_version_opens(name):
    assert contents(tq.read(SAVED / f"{name}.parquet")) == contents(TREES[name[3:]]())


@pytest.mark.parametrize(
    ("name", "ends", "distance", "others"),
    [
        ("newick", ("b", "c"), 3, ["label"]),
        ("mended_newick", ("b", "c"), 13, ["label"]),
        ("swc", (3, 4), 3, ["type", "x", "y", "z", "radius"]),
    ],
)
def test_the_lengths_of_version_1_are_on_edges(name, ends, distance, others):
    tree = tq.read(SAVED / f"v1_{name}.parquet")
    assert places(tree) == dict.fromkeys(others, False) | {"length": True}
    assert tree.along("length").max(*ends) == 2 and tree.distance(*ends) == distance


def test_retired_ids_stand_for_the_same_nodes():
    assert tq.read(SAVED / "v2_retired.parquet").parent([70, 80]).tolist() == [1, 2]


def test_other_lengths_and_roots(path):
    TREES["edges_and_nodes"]().with_columns({"toll": [10, 20, 30]}, on="edges").save(path)
    tree = tq.read(path, length="toll", root=[-4, 77])
    assert (tree.distance(9, -4), tree.parent(5), tree["node"].tolist()) == (40, -4, list("vwxyz"))
    with pytest.raises(tq.InputError, match="no node"):
        tq.read(path, root=[-4, 77, 78])


def test_any_tool_opens_it(path):
    TREES["nodes"]().save(path)
    assert pq.read_table(path).to_pydict() == NODES
    assert json.loads(pq.read_metadata(path).metadata[b"treequery"])["version"] == 2


def test_from_a_stream_or_any_name(path, monkeypatch):
    expected = contents(TREES["nodes"]())
    for name in ("no suffix", "\udcff.parquet", "[a]*.parquet", path.name):
        TREES["nodes"]().save(path.with_name(name))
        assert contents(tq.read(path.with_name(name))) == expected
    with path.open("rb") as file:
        assert contents(tq.read(file, format="parquet")) == expected
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(path.read_bytes())))
    assert contents(tq.read("-", format="parquet")) == expected


PARIS = datetime.datetime(2020, 6, 1, 12, tzinfo=ZoneInfo("Europe/Paris"))
KEPT_CELLS = {
    "zoned": [PARIS, None],
    "zoned in pandas": pd.Series([PARIS, PARIS]),
    "zoned in Polars": pl.Series([PARIS, None]),
    "days": np.array([3, "NaT"], "timedelta64[D]"),
    "seconds": np.array(["2020-01-01T01:02:03", "NaT"], "datetime64[s]"),
    "past int64": [2**70, None],
    "decimals": [decimal.Decimal("1.5"), decimal.Decimal("0.25")],
    "flags": [True, None],
    "small": np.array([1, 255], np.uint8),
}
RISKY_CELLS = {
    "two zones": [PARIS, PARIS.astimezone(ZoneInfo("Asia/Tokyo"))],
    "fixed offset": [PARIS.astimezone(datetime.timezone(datetime.timedelta(minutes=330))), None],
    "zoned and not": [PARIS, PARIS.replace(tzinfo=None)],
    "zoned time of day": [datetime.time(1, tzinfo=datetime.UTC), None],
    "day and instant": [PARIS.date(), PARIS.replace(tzinfo=None)],
    "nanoseconds": pd.Series([pd.Timestamp(1, tz="Europe/Paris")] * 2),
    "months": np.array([1, 2], "timedelta64[M]"),
    "years": np.array(["2020", "2021"], "datetime64[Y]"),
    "far seconds": np.array([2**62, 0], "timedelta64[s]"),
    "picoseconds": np.array([1, 2], "timedelta64[ps]"),
    "past int128": [2**200, 1],
    "integer and float": [2**70 + 1, 0.5],
    "text and number": ["a", 1],
    "complex": np.array([1j, 2]),
    "long floats": np.array([1, 2], np.longdouble) / 3,
    "bytes": [b"a", b"\xff"],
    "dicts": [{"a": 1}, {"b": 2}],
    "objects": [object(), object()],
}


@pytest.mark.parametrize("name", KEPT_CELLS | RISKY_CELLS)
def test_cells_come_back_the_same_or_are_refused(path, name):
    columns = {"id": [0, 1], "up": [-1, 0], "v": (KEPT_CELLS | RISKY_CELLS)[name]}
    tree = tq.Tree.from_table(columns, "id", "up")
    try:
        tree.save(path)
    except tq.InputError as refusal:
        assert name in RISKY_CELLS and "'v'" in str(refusal) and not path.exists()
        return

    def cells(column):
        zones = [x.utcoffset() for x in column if isinstance(x, datetime.datetime | datetime.time)]
        return column.dtype, column.tolist(), zones

    assert cells(tq.read(path)["v"]) == cells(tree["v"])


def flipped(content, bit):
    changed = bytearray(content)
    changed[bit // 8] ^= 1 << bit % 8
    return changed


def test_no_flipped_bit_opens(path):
    rng = np.random.default_rng(0)
    parents = rng.integers(0, np.arange(1, 1000))
    tq.Tree.from_parents([-1, *parents], lengths=rng.random(1000)).save(path)
    content = path.read_bytes()
    key, digits = content.index(b'{"version"') - 12, content.index(b"treequery-crc32")
    chosen = [*range(key, key + 25), *range(digits, digits + 42), *range(-8, 4)]
    bits = [8 * at + rng.integers(8) for at in chosen]
    for bit in [*bits, *rng.choice(8 * len(content), 600, replace=False)]:
        path.write_bytes(flipped(content, bit))
        with pytest.raises(tq.InputError):
            tq.read(path)
    path.write_bytes(flipped(content, 8 * len(content) // 2))
    with pytest.raises(tq.InputError, match="damaged"):
        tq.read(path, "node", "parent")


def test_a_rewritten_file_is_only_a_plain_table(path):
    TREES["nodes"]().save(path)
    metadata = {"treequery": pl.read_parquet_metadata(path)["treequery"]}
    pl.DataFrame(NODES | {"more": [1, 2, 3, 4]}).write_parquet(path, metadata=metadata)
    with pytest.raises(tq.InputError, match=r"rewritten.*node='id' and parent='up'"):
        tq.read(path)
    assert tq.read(path, "id", "up")["more"].tolist() == [1, 2, 3, 4]


@pytest.mark.parametrize(
    ("columns", "notes", "message"),
    [
        ({}, {"version": 3}, "version 3.*upgrade"),
        ({}, {"version": 2}, "damaged"),
        ({}, {"kind": "rings"}, "damaged"),
        ({}, {"ids": [1, 2]}, "no column 1"),
        ({"up": ["a", "b", "007", None]}, {}, "cycle"),
        ({"up": ["a", None, "gone", None]}, {}, "row 3.*'gone'"),
        ({"id": ["a", "007", "a", "NA"]}, {}, "repeated"),
        ({}, {"length": "miles"}, "no column 'miles'"),
    ],
)
def test_an_edited_file_of_version_1_is_refused(path, columns, notes, message):
    original = json.loads(pl.read_parquet_metadata(SAVED / "v1_nodes.parquet")["treequery"])
    metadata = {"treequery": json.dumps(original | notes)}
    pl.DataFrame(NODES | columns).write_parquet(path, metadata=metadata)
    with pytest.raises(tq.InputError, match=message):
        tq.read(path)


@pytest.mark.parametrize("kept", [0, 3, 500, -1])
@pytest.mark.parametrize("name", ["v1_nodes", "v2_nodes_and_tolls"])
def test_a_truncated_file_is_refused(write, name, kept):
    with pytest.raises(tq.InputError, match="truncated"):
        tq.read(write("t.parquet", (SAVED / f"{name}.parquet").read_bytes()[:kept]))
