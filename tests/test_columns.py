"""Columns stand on nodes or edges, keep their cells, and are added from other tables."""

import datetime
import io
import zoneinfo

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import treequery as tq
from processes import output_of, script
from treequery.inputs.cells import Cells
from treequery.inputs.packed_text import Text
from treequery.model.columns import Column, to_series

TABLE = {"id": [*"rabc"], "up": [None, *"rra"], "km": [None, 1, 2, 4], "v": [1, 10, 100, 1000]}
TOKYO = datetime.datetime(2020, 1, 1, tzinfo=zoneinfo.ZoneInfo("Asia/Tokyo"))


@pytest.fixture
def tree():
    return tq.Tree.from_table(TABLE, "id", "up", "km")


@pytest.fixture
def edges():
    table = {"a": [*"ba"], "b": [*"cb"], "km": [1, 2]}
    return tq.Tree.from_table(table, source="a", target="b", length="km", root="a")


def with_column(cells):
    return tq.Tree.from_table({"id": [1, 2], "up": [0, 1], "x": cells}, "id", "up")


def test_the_column_of_lengths_is_on_edges(tree):
    newick = tq.Tree.from_newick("((b:1,c:2):100,d:1);")
    assert newick.along("length").max("b", "c") == 2
    assert newick.along("length", on="nodes").max("b", "c") == 100
    assert tree.along("v").sum("c", "a") == 1010
    assert tree.with_lengths("v").along("v").sum("c", "a") == 1000
    for other in ("v", [1, 2, 3, 4]):
        with pytest.raises(tq.InputError, match="'km' is on edges, and other values are on nodes"):
            tree.along("km", other)


def test_an_edge_list_may_have_columns_on_nodes(edges):
    tree = edges.with_columns({"load": [1, 10, 100]}).with_columns({"w": [5, 7]}, on="edges")
    assert (tree.along("load").sum("b"), tree.along("w").sum("b")) == (11, 7)
    assert tree.to_frame().rows()[1] == ("b", "a", 2, 10, 7)
    assert edges.with_columns({"n": ["b"], "w": [7]}, "n", "edges").along("w").sum("b") == 7
    for name, on in (("load", "edges"), ("w", "nodes")):
        with pytest.raises(tq.InputError, match=f"has no cells for {on}"):
            tree.along(name, on=on)
    with pytest.raises(tq.InputError, match="on nodes"):
        tree.with_lengths("load")
    with pytest.raises(tq.InputError, match="row 1: the root 'a' has no edge"):
        edges.with_columns({"n": ["b", "a"], "w": [7, 8]}, "n", "edges")


def test_new_lengths_replace_their_column(tree):
    longer = tree.with_lengths(10 * tree.lengths)
    assert longer["km"].tolist() == [0, 10, 20, 40] and longer.along("km").sum("c") == 50
    assert tree.with_lengths("v")["km"][1:].tolist() == tree["km"][1:].tolist() == [1, 2, 4]
    assert tree.with_columns({"km": [0, 5, 5, 5]}, on="edges").distance("c", "b") == 15
    with pytest.raises(tq.InputError, match="holds the tree's lengths"):
        tree.with_columns({"km": [0, 5, 5, 5]})


@pytest.mark.parametrize(("fill", "dtype"), [(3, np.int64), (3.0, np.int64), (0.5, np.float64)])
def test_mending_lengths(tree, fill, dtype):
    broken = tree.with_lengths([None, None, -2, 4])
    mended = broken.with_lengths(fill_missing=fill, clip_negative=True)
    assert mended["km"][1:].tolist() == [fill, 0, 4] and np.isnan(mended["km"][0])
    assert mended.distance(["c"], "b").dtype == dtype and mended.distance("c", "b") == fill + 4
    assert np.isnan(broken.with_lengths(clip_negative=True).distance("a", "r"))
    with pytest.raises(tq.InputError, match="finite number"):
        broken.with_lengths(fill_missing=np.inf)


@pytest.mark.parametrize("form", [dict, pd.DataFrame, pl.DataFrame, pa.table, "csv", "xlsx"])
def test_with_columns(tree, form, tmp_path):
    def table(**columns):
        if callable(form):
            return form(columns)
        frame, path = pl.DataFrame(columns), tmp_path / f"values.{form}"
        (frame.write_csv if form == "csv" else frame.write_excel)(path)
        return path

    joined = tree.with_columns(table(who=["c", "r"], n=[3, 5], word=["x", "y"]), id="who")
    assert joined.columns == ["km", "v", "n", "word"] and tree.columns == ["km", "v"]
    assert joined["word"].tolist() == ["y", None, None, "x"]
    assert joined.subtrees("n", skip_missing=True).sum(["r", "a"]).tolist() == [8, 3]
    assert tree.with_columns(table(v=[4, 3, 2, 1]))["v"].tolist() == [4, 3, 2, 1]
    strangers = table(who=["zz", "c", None], n=[1, 2, 3])
    with pytest.raises(tq.UnknownNodeError, match=r"'zz'.*skip_unknown"):
        tree.with_columns(strangers, "who")
    with pytest.warns(UserWarning, match="skipped 2 of 3 rows.*'zz'"):
        assert tree.with_columns(strangers, "who", skip_unknown=True)["n"][3] == 2
    with pytest.raises(
        tq.InputError, match=r"(row 2|line 4|row 4).*: the id 'c' is in the table more than once"
    ):
        tree.with_columns(table(who=["zz", "c", "c"], n=[1, 2, 3]), "who", skip_unknown=True)
    with pytest.raises(tq.InputError, match=r"4 (nodes|cells)"):
        tree.with_columns(table(n=[1, 2], m=[1, 2]))


def test_with_columns_that_have_keys(tree):
    frame = pd.DataFrame({"n": [4, 3, 2, 1]}, index=pd.Index([*"cbar"], name="who"))
    for table in (frame, frame.to_dict(), {"n": frame["n"]}, frame.set_axis([3, 2, 1, 0])):
        assert tree.with_columns(table)["n"].tolist() == [1, 2, 3, 4]
    assert tree.with_columns(frame, id="who")["n"].tolist() == [1, 2, 3, 4]
    assert tree.with_columns(frame.set_axis([9, 7, 8, 6]))["n"].tolist() == [4, 3, 2, 1]
    with pytest.warns(UserWarning, match="skipped 1 of 2"):
        assert tree.with_columns({"n": {"zz": 1, "a": 2}}, skip_unknown=True)["n"][1] == 2
    backward = tq.Tree.from_table(pd.DataFrame(TABLE)[::-1], "id", "up")
    with pytest.raises(tq.InputError, match="by position or by their labels"):
        backward.with_columns(pd.DataFrame({"n": [1, 2, 3, 4]}))


def test_a_file_of_values_needs_a_header(tree, write):
    numbered = tq.Tree.from_parents([None, 1], ids=[1, 2])
    for target, content, name in ((tree, "a,5\nb,6\n", "a"), (numbered, "9,5\n2,6\n", "9")):
        with pytest.raises(tq.InputError, match="no header"):
            target.with_columns(write("values.csv", content), id=name, skip_unknown=True)
    with pytest.raises(tq.InputError, match="3 rows under its header"):
        tree.with_columns(write("values.csv", "1,5\n2,6\n3,7\n4,8\n"))
    opened = io.StringIO("n;id\n1,5;2.0\n")
    assert numbered.with_columns(opened, "id", format="csv", decimal=",")["n"][1] == 1.5


def test_a_column_that_cannot_be_read_fails_only_when_it_is_asked_for(write):
    path = write("t.csv", "id;up;people\na;top;52.000\nb;a;860\n")
    tree = tq.read(path, "id", "up", missing_parents="add").subtree("a")
    for holder in (tree, tq.Tree.from_paths(["a", "b"]).with_columns(path, "id")):
        with pytest.raises(tq.InputError, match="decimal"):
            holder.along("people")


KEPT = [
    [TOKYO, None],
    pd.Series([TOKYO, None]),
    pl.Series([TOKYO, None]),
    pa.array([TOKYO, None]),
    np.array([3, 40], "m8[D]"),
    np.array(["2020-01", "1999-12"], "M8[M]"),
    np.array([1, 2], ">i4"),
    [1, 2**70],
    pl.Series([2**70, None], dtype=pl.Int128),
    [True, None],
    [[1, 2], [3, 4]],
    pl.Series([{"a": 1}, {"a": 2}]),
    pd.Series(["x", None], dtype="category"),
    pd.Series(["x", None], dtype="string"),
]


@pytest.mark.parametrize("cells", KEPT, ids=lambda cells: type(cells).__name__)
def test_cells_reach_a_frame_as_they_are(cells):
    tree = with_column(cells)
    expected = cells.to_pylist() if isinstance(cells, pa.Array) else cells
    expected = expected.tolist() if isinstance(cells, np.ndarray) else list(expected)
    expected = [
        None if cell is pd.NaT or cell is pd.NA or cell != cell else cell for cell in expected
    ]
    for got in (tree["x"].tolist(), tree.to_frame()["x"].to_list()):
        assert got == expected
        assert not isinstance(got[0], datetime.datetime) or got[0].utcoffset() == TOKYO.utcoffset()


UNFIT = [
    [1, "a"],
    [2**70, 0.5],
    [2**200, 1],
    [TOKYO, TOKYO.astimezone(datetime.UTC)],
    pd.Series(pd.to_datetime(["2020-01-01T00:00+05:30"] * 2)),
    np.array([1, 2], "m8[Y]"),
    np.array([2**62, 1], "m8[D]"),
    np.array([1j, 2]),
    [object(), {1}],
    pl.Series([range(1), range(2)], dtype=pl.Object),
    pd.Series(pd.interval_range(0, 2)),
    pa.UnionArray.from_sparse(pa.array([0, 1], pa.int8()), [pa.array([1, 2]), pa.array([*"ab"])]),
]


@pytest.mark.parametrize("cells", UNFIT, ids=lambda cells: type(cells).__name__)
def test_a_column_that_polars_cannot_hold_fails_only_when_it_is_written(cells):
    tree = with_column(cells)
    assert tree.depth(2) == 1 and len(tree["x"]) == 2
    with pytest.raises(tq.InputError, match="'x' cannot be written"):
        tree.to_frame()


@pytest.mark.parametrize("form", [pa.array, pl.from_arrow, pd.arrays.ArrowExtensionArray])
@pytest.mark.parametrize("kind", [pa.int64(), pa.float64(), pa.timestamp("us")])
def test_changes_to_an_arrow_buffer_do_not_reach_the_tree(form, kind):
    data = np.array([7, 8]).astype(kind.to_pandas_dtype())
    array = pa.Array.from_buffers(kind, 2, [pa.py_buffer(b"\1"), pa.py_buffer(data.view("i8"))])
    tree, before = with_column(form(array)), to_series("", data.copy())[0]
    data[:] = 0
    assert tree.to_frame()["x"][0] == before


WORDS = [f"a word too long to be inline {row}" for row in range(50)]


@pytest.mark.parametrize(
    "stored",
    [Cells(np.array(WORDS, object)), Text.pack(WORDS), pl.Series(WORDS), lambda: pl.Series(WORDS)],
)
def test_take(stored):
    column = Column(stored, True, pl.Series(WORDS))
    taken = column.take(np.array([-1, 7, 99, 3, 7]), empty=np.array([1, 0, 1, 0, 0], bool))
    expected = [None, WORDS[7], None, WORDS[3], WORDS[7]]
    assert to_series("", taken.load()).to_list() == taken.as_written.to_list() == expected
    buffers = taken.as_written.to_arrow(compat_level=pl.CompatLevel.newest())
    assert taken.on_edges and buffers.get_total_buffer_size() < 300


def test_a_forked_process_pickles_and_answers_or_raises_at_once():
    code = """
        import os, pickle, signal, warnings, numpy as np, polars as pl, treequery as tq
        warnings.simplefilter("ignore")
        rows = pl.DataFrame({"id": np.arange(400_000)}).with_columns(
            up=pl.col("id") // 2,
            word=pl.format("word {}", "id"),
            n=pl.when(pl.col("id") > 0).then(1),
        )
        rows = pl.concat(rows.sort("id").iter_slices(20_000), rechunk=False)
        tree = tq.Tree.from_table(rows, "id", "up")
        if not os.fork():
            signal.alarm(60)
            copy = pickle.loads(pickle.dumps(tree))
            print(copy["word"][5], tree.along("n", skip_missing=True).sum(5), end=" ")
            print(len(tq.Tree.from_parents(rows["word"], ids=rows["word"])), end=" ")
            try:
                tree.to_frame()
            except tq.TreeQueryError as error:
                print("spawn" in str(error), flush=True)
            os._exit(0)
        os.wait()
    """
    assert output_of(script(code)) == "word 5 3.0 400000 True"
