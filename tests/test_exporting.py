"""Trees and answers written as tables read back the same."""

import datetime
import io
import warnings

import numpy as np
import openpyxl
import polars as pl
import pytest

import treequery as tq
from treequery.api.base import model_of
from treequery.io import exporting
from treequery.io.tables import writing

AWKWARD = [
    *("a", "a ", " a", "\N{NO-BREAK SPACE}a", "a,b", "a;b", "a\tb", "a|b", '"', '5" core', '"a"'),
    *("=1+1", "+1", "@a", "{=1}", "http://a", "007", "1e5", "1.0", "0", "NA", "null", "#3", "# a"),
    *("é", "🌳", "<r>&</r>", "_x0041_", "\\", "'", "TRUE", "2020-01-01", "123456789012345678"),
]
LENGTHS = [0.1 + 0.2, 1 / 3, 5e-324, 1.7976931348623157e308, -2.5, 0, 1e22, 1.25, np.nan]


def frame_of(tree):
    return exporting.to_frame(model_of(tree))


def random_forest(rng, ids, labels):
    ids = rng.permutation(np.array(ids, object)).tolist()
    parents = [
        ids[rng.integers(at)] if at and rng.random() < 0.9 else None for at in range(len(ids))
    ]
    lengths = np.where(
        rng.random(len(ids)) < 0.5, rng.choice(LENGTHS, len(ids)), rng.random(len(ids))
    )
    columns = {"id": ids, "up": parents, "km": lengths}
    columns |= {'a, "b"': rng.choice(labels, len(ids)), "n": rng.integers(2**63, size=len(ids))}
    return tq.Tree.from_table(columns, "id", "up", "km")


@pytest.mark.parametrize("suffix", ["csv", "tsv", "txt", "csv.gz", "xlsx", "parquet"])
@pytest.mark.parametrize("ids", [None, range(-3, 30), [2**63 - 1 - i for i in range(30)]])
def test_a_round_trip(tmp_path, suffix, ids):
    labels = AWKWARD if suffix in ("tsv", "txt") else [*AWKWARD, "two\nlines"]
    if suffix == "xlsx":
        labels = [label for label in labels if label == label.strip()]
    for seed in range(3):
        tree = random_forest(np.random.default_rng(seed), list(ids or labels), labels)
        tree.save(tmp_path / f"t.{suffix}")
        back = tq.read(tmp_path / f"t.{suffix}", "id", "up", "km")
        assert back.nodes.tolist() == tree.nodes.tolist() and back.columns == tree.columns
        assert (
            back.parent(back.nodes, default=None).tolist()
            == tree.parent(tree.nodes, default=None).tolist()
        )
        assert np.array_equal(back.lengths, tree.lengths, equal_nan=True)
        for name in tree.columns[1:]:
            assert back[name].tolist() == tree[name].tolist()


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_a_million_levels(tmp_path, suffix):
    lengths = np.random.default_rng(0).random(10**6)
    tq.Tree.from_parents(np.arange(10**6) - 1, lengths=lengths).save(tmp_path / f"t.{suffix}")
    back = tq.read(tmp_path / f"t.{suffix}", "node", "parent", "length")
    assert back.depth(10**6 - 1) == 10**6 - 1 and np.array_equal(back.lengths[1:], lengths[1:])


EDGES = {"a": ["x", "y", "q"], "b": ["y", "w", "x"], "km": [1.5, np.nan, 3], "toll": [1, 2, 3]}


def test_the_columns_of_a_rooted_edge_list_go_to_the_lower_node():
    tree = tq.Tree.from_table(EDGES, source="a", target="b", length="km", root=["y", "z"])
    frame = frame_of(tree.with_columns({"parent": [5, 6, 7, 8, 9]}))
    assert frame.columns == ["node", "parent_", "km", "toll", "parent"]
    assert frame.rows() == [
        ("q", "x", 3, 3, 5),
        ("w", "y", None, 2, 6),
        ("x", "y", 1.5, 1, 7),
        ("y", None, None, None, 8),
        ("z", None, None, None, 9),
    ]
    assert frame_of(tq.Tree.from_edges([], [], [], root=4)).rows() == [(4, None, None)]


def test_a_tree_without_roots_gives_its_edges():
    tree = tq.Tree.from_table(EDGES, source="a", target="b", length="km")
    assert frame_of(tree).to_dict(as_series=False) == EDGES | {"km": [1.5, None, 3]}
    with pytest.warns(UserWarning, match="columns on nodes.*'people'"):
        assert frame_of(tree.with_columns({"people": [1, 2, 3, 4]})).equals(frame_of(tree))


def test_cells_are_copied_as_typed(write, capsys):
    text = "id,up,km,code,v\n1,,,007,1e3\n2,1,1.50,010,NA\n"
    exporting.write_table(model_of(tq.read(write("t.csv", text), "id", "up", "km")), None)
    assert capsys.readouterr().out == text


def test_numbers_with_other_marks_are_written_plainly(write, tmp_path):
    path = write("t.csv", "id;up;km;people\n1;;;52.000\n2;1;1,250;860\n")
    tq.read(path, "id", "up", "km", decimal=",").save(tmp_path / "out.csv")
    back = tq.read(tmp_path / "out.csv", "id", "up", "km")
    assert (back.distance(1, 2), back.along("people").sum(1, 2)) == (1.25, 52_860)


def test_short_floats_as_lengths(tmp_path):
    columns = {"id": [1, 2], "up": [0, 1], "km": np.array([0, 0.1], np.float32)}
    tree = tq.Tree.from_table(columns, "id", "up", "km")
    tree.save(tmp_path / "t.csv")
    assert tq.read(tmp_path / "t.csv", "id", "up", "km").distance(1, 2) == tree.distance(1, 2)


def test_one_warning_names_all_that_is_lost(tmp_path):
    frame = pl.DataFrame({"a": ["1"], "b": ["2"], "km": [1], "toll": [2], "tags": [[1, 2]]})
    tree = tq.Tree.from_table(frame, source="a", target="b", length="km", root="1")
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        tree.save(tmp_path / "t.csv")
    (message,) = (str(warning.message) for warning in caught)
    assert "('tags')" in message and "on edges ('toll')" in message and "ids are text" in message
    assert (tmp_path / "t.csv").read_text() == "node,parent,km,toll\n1,,,\n2,1,1,2\n"


def test_a_sheet_warns_of_outer_spaces(tmp_path):
    with pytest.warns(UserWarning, match="spaces around text.*'source'"):
        tq.Tree.from_edges(["a "], ["b"]).save(tmp_path / "t.xlsx")


def test_tabs_cannot_hold_a_line_break(tmp_path):
    with pytest.raises(tq.InputError, match="line break"):
        tq.Tree.from_edges(["a\nb"], ["c"]).save(tmp_path / "t.tsv")
    assert not list(tmp_path.iterdir())


def test_only_the_cells_that_need_quotes_get_them(capsys):
    chunks = [{"s ": ["a", "", None], "n": [1, 2, 3]}, {"s ": ["a ", "b", 'c"'], "n": [4, 5, None]}]
    writing.write(map(pl.DataFrame, chunks), "-")
    assert capsys.readouterr().out == '"s ",n\na,1\n"",2\n,3\n"a ",4\nb,5\n"c""",\n'


def test_a_sheet_keeps_the_type_of_each_cell(tmp_path):
    noon = datetime.datetime(2020, 1, 2, 12)
    table = pl.DataFrame(
        {
            "=text": ["=1+1", "{=A1}", "http://a", "007"],
            "id": [2**63 - 1, 1, None, -(10**15)],
            "count": [10**15 - 1, 1, None, -1],
            "float": [0.1 + 0.2, np.nan, np.inf, -np.inf],
            "flag": [True, False, None, None],
            "day": [noon.date(), None, None, None],
            "time": [noon, None, None, None],
            "zoned": [noon.replace(tzinfo=datetime.UTC), None, None, None],
            "early": [datetime.date(1850, 1, 1), None, None, None],
        }
    )
    writing.write([table[:1], table[1:]], tmp_path / "t.xlsx")
    sheet = openpyxl.load_workbook(io.BytesIO((tmp_path / "t.xlsx").read_bytes())).active
    assert not [cell for row in sheet for cell in row if cell.data_type == "f" or cell.hyperlink]
    assert {name: cells for name, *cells in zip(*sheet.values, strict=True)} == {
        "=text": table["=text"].to_list(),
        "id": ["9223372036854775807", "1", None, "-1000000000000000"],
        "count": table["count"].to_list(),
        "float": [0.1 + 0.2, None, "inf", "-inf"],
        "flag": table["flag"].to_list(),
        "day": [noon.replace(hour=0), None, None, None],
        "time": [noon, None, None, None],
        "zoned": ["2020-01-02 12:00:00.000000+00:00", None, None, None],
        "early": ["1850-01-01", None, None, None],
    }


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"a": np.zeros(1 << 19)}, "1,048,575 rows"),
        ({str(number): [1] for number in range(16_385)}, "16,384 columns"),
        ({"a": ["🌳" * 16_384]}, "32,767 characters"),
    ],
)
def test_past_the_limits_of_a_sheet(tmp_path, columns, message):
    with pytest.raises(tq.TooLargeError, match=message):
        writing.write([pl.DataFrame(columns)] * 2, tmp_path / "t.xlsx")
    assert not list(tmp_path.iterdir())
