"""Input that could pass for something else, and errors that must name their true place."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest

import treequery as tq

PATH = "id,up,km\n1,,\n2,1,10\n3,2,20\n4,3,40\n"


@pytest.fixture
def path(write):
    return write("path.csv", PATH), "--node=id", "--parent=up", "--length=km"


@pytest.mark.parametrize(
    "names", ["source,target", "from_node,to_node", "FromNode,ToNode", "FROMNODE,TONODE"]
)
def test_a_number_for_each_trip_is_not_its_start(cli, path, write, names):
    trips = write("trips.csv", f"trip,{names}\n1,4,3\n2,3,2\n")
    assert "say which with --from" in cli("pairs", *path, trips, "--get=distance").refusal
    assert "say which with --from" in cli("loads", *path, trips).refusal
    start, end = names.split(",")
    named = cli("pairs", *path, trips, "--get=distance", "--from", start, "--to", end)
    assert named.column("distance") == ["40", "20"]


def test_ends_that_are_named_backward_are_not_run_backward(cli, path, write):
    trips = write("trips.csv", "to_node,from_node\n1,4\n")
    assert "from 'from_node' to 'to_node'" in cli("pairs", *path, trips, "--get=jump:1").refusal


def test_times_called_start_and_end_are_no_ends(cli, path, write):
    trips = write("trips.csv", "u,v,start,end\n4,3,0900,1100\n")
    assert cli("pairs", *path, trips, "--get=distance").column("distance") == ["40"]


def test_dask_does_not_guess_the_ends_either():
    trips = dd.from_dict({"trip": [0], "source": [2], "target": [1]}, npartitions=1)
    with pytest.raises(tq.InputError, match="say which"):
        tq.dask_pairs(tq.Tree.from_parents([-1, 0, 1]), trips, "hops").compute(scheduler="sync")


@pytest.mark.parametrize("header", [",site", "rank,site"])
def test_the_numbers_of_rows_are_not_sites(cli, path, write, header):
    sites = write("sites.csv", f"{header}\n1,4\n2,3\n")
    assert "could be in the first column" in cli("nearest", *path, sites).refusal
    named = f"{sites}:{header.split(',')[1]}"
    assert cli("nearest", *path, named).column("site") == ["3", "3", "3", "4"]


def test_the_numbers_of_rows_are_not_keys_or_members(cli, path, write):
    table = write("t.csv", ",van,stop\n1,a,4\n2,a,3\n")
    assert "'stop'" in cli("groups", *path, table, "--by=van", "--get=lca").refusal
    values = write("v.csv", ",site,flow\n1,4,0.5\n2,3,0.25\n")
    assert "'site'" in cli("info", *path, "--values", values).refusal


def test_ids_in_a_column_with_no_heading_are_read(cli, path, write):
    values = write("v.csv", ",flow\n1,0.5\n2,0.25\n")
    answers = cli("nodes", *path, "--values", values, "--get=column:flow")
    assert answers.column("column:flow") == ["0.5", "0.25", "", ""]


@pytest.mark.parametrize(
    "text", ["| id | up |\n|---|:---:|\n| 1 | |\n| 2 | 1 |\n", "id | up\n---+---\n1 |\n2 | 1\n"]
)
def test_a_rule_under_the_header_is_no_node(write, text):
    assert tq.read(write("t.txt", text), "id", "up").nodes.tolist() == [1, 2]


def test_dashes_that_have_a_child_are_a_node(write):
    assert tq.read(write("t.csv", "id,up\n---,\nb,---\n"), "id", "up").roots.tolist() == ["---"]


@pytest.mark.parametrize("kind", [dict, pl.DataFrame, pd.DataFrame, "file"])
def test_rows_that_name_other_nodes_do_not_go_by_position(path, write, kind):
    def table(ids):
        columns = {"id": ids, "v": [10 * one for one in ids]}
        return (
            write("v.csv", pl.DataFrame(columns).write_csv()) if kind == "file" else kind(columns)
        )

    tree = tq.read(path[0], "id", "up")
    with pytest.raises(tq.InputError, match="give id='id'"):
        tree.with_columns(table([4, 3, 2, 1]))
    assert tree.with_columns(table([4, 3, 2, 1]), "id")["v"].tolist() == [10, 20, 30, 40]
    assert tree.with_columns({"id": [0.5] * 4})["id"].tolist() == [0.5] * 4
    assert tree.with_columns(table([1, 2, 3, 4]))["v"].tolist() == [10, 20, 30, 40]


@pytest.mark.parametrize("remark", ["# checked in May", "Subtotal"])
def test_a_remark_among_the_rows_is_no_node(write, remark):
    with pytest.raises(tq.InputError, match=r"line 3.*looks like a remark"):
        tq.read(write("t.csv", f"id,up\na,\n{remark}\nb,a\n"), "id", "up")
    with_a_child = write("u.csv", f"id,up\n{remark},\nb,{remark}\n")
    assert tq.read(with_a_child, "id", "up").roots.tolist() == [remark]


@pytest.mark.parametrize("cell", ["oops", '"1,250"'])
def test_a_bad_column_names_its_file(write, cell):
    tree = tq.read(write("t.csv", f"id,up,v\n1,,5\n2,1,{cell}\n"), "id", "up")
    with pytest.raises(tq.InputError, match=r"t\.csv, row 2"):
        tree.along("v")


def test_a_bad_option_is_not_blamed_on_the_file(cli, path):
    assert cli("place", *path, "-k-1").refusal.startswith("Error: k must not be")


def test_a_carriage_return_is_named_among_what_csv_loses(tmp_path):
    tree = tq.Tree.from_parents([-1]).with_columns({"note": ["a\rb"]})
    with pytest.warns(UserWarning, match="carriage returns.*note"):
        tree.save(tmp_path / "t.csv")


@pytest.mark.parametrize(
    "call",
    [
        tq.Tree,
        tq.plot,
        lambda tree: tq.plot_coverage(tree, [1]),
        lambda tree: tq.plot_route(tree, "km", 1),
        lambda tree: tq.dask_pairs(tree, None, "lca"),
    ],
)
def test_a_path_is_no_tree(call):
    with pytest.raises(tq.InputError, match=r"treequery\.read"):
        call("t.csv")


@pytest.mark.parametrize("kind", [pl.DataFrame, pd.DataFrame, lambda _: np.arange(2)])
def test_a_frame_is_no_file(kind):
    with pytest.raises(tq.InputError, match="from_table"):
        tq.read(kind({"id": [1, 2], "read": [1, 1]}), "id", "read")
