"""`check` finds exactly the faults that are there."""

import io

import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pytest
import xlsxwriter

import treequery as tq

SPELLINGS = {"dense": lambda i: i + 1, "sparse": lambda i: 2**60 + 977 * i, "text": "n{}".format}


def faults(report):
    assert report.columns == ["kind", "id", "row", "detail"] and report["row"].is_sorted()
    assert not report["detail"].null_count()
    return sorted(report.select("row", "kind", "id").rows())


def forms(rows, names, tmp_path):
    """One table as frames and as files."""
    frame = pl.DataFrame(rows, names, orient="row", infer_schema_length=None)
    frame.write_csv(tmp_path / "t.csv")
    frame.write_parquet(tmp_path / "t.parquet")
    arrow = frame.to_arrow()
    in_memory = [frame, arrow, arrow.to_pandas(types_mapper=pd.ArrowDtype), arrow.to_pydict()]
    return [*in_memory, tmp_path / "t.csv", tmp_path / "t.parquet"]


def dirty_node_table(rng, name):
    """Rows of id, parent and length, each with the faults that were planted in it."""
    size = int(rng.integers(1, 40))
    fresh, rows, cycles = iter(range(size, 10**6)), [], []

    def add(node, parent, *kinds, has_edge=True):
        length, kind = [(1.5, None), (0.0, None), (None, "missing"), (-2.0, "negative")][
            rng.choice(4, p=[0.7, 0.1, 0.1, 0.1])
        ]
        rows.append(
            [(node, parent, length), [*kinds, *[f"{kind} length"] * (has_edge and bool(kind))]]
        )

    for node in range(size):
        if node == 0 or rng.random() < 0.1:
            add(name(node), [None, name(node)][rng.integers(2)], has_edge=False)
        else:
            add(name(node), name(int(rng.integers(node))))
    for _ in range(rng.integers(4)):
        add(name(next(fresh)), name(10**6 + int(rng.integers(2))), "missing parent")
    for _ in range(rng.integers(3)):
        add(None, name(0), "empty id")
    for _ in range(rng.integers(4)):
        cycles.append([name(next(fresh)) for _ in range(rng.integers(2, 6))])
        for at, node in enumerate(cycles[-1]):
            add(node, cycles[-1][at - 1])
        add(name(next(fresh)), cycles[-1][0])
    rows = [rows[at] for at in rng.permutation(len(rows))]
    for cycle in cycles:
        next(row for row in reversed(rows) if row[0][0] in cycle)[1].append("cycle")
    for _ in range(rng.integers(4)):  # with a parent and a length that would be faults of their own
        at = int(rng.integers(len(rows)))
        if (node := rows[at][0][0]) is not None:
            repeat = [(node, name(int(rng.choice([size - 1, 10**6]))), -1.0), ["repeated id"]]
            rows.insert(rng.integers(at + 1, len(rows) + 1), repeat)
    planted = [(at, kind, cells[0]) for at, (cells, kinds) in enumerate(rows) for kind in kinds]
    return [cells for cells, _ in rows], sorted(planted)


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_the_faults_planted_in_a_node_table(tmp_path, spelling):
    for seed in range(12):
        rows, planted = dirty_node_table(np.random.default_rng(seed), SPELLINGS[spelling])
        for data in forms(rows, ["id", "up", "km"], tmp_path):
            assert faults(tq.check(data, "id", "up", "km")) == planted, (seed, data)


def faults_of_edges(rows):
    graph, found = nx.Graph(), []
    for at, (a, b, length) in enumerate(rows):
        if a is None or b is None:
            found.append((at, "empty id", a))
        elif graph.has_edge(a, b):
            found.append((at, "repeated edge", a))
        else:
            graph.add_nodes_from([a, b])
            found += [(at, "cycle", a)] * nx.has_path(graph, a, b)
            graph.add_edge(a, b)
        if length is None or length < 0:
            found.append((at, "missing length" if length is None else "negative length", a))
    assert sum(kind == "cycle" for _, kind, _ in found) == len(nx.cycle_basis(graph))
    return sorted(found)


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_the_faults_of_random_edge_lists(tmp_path, spelling):
    for seed in range(12):
        rng = np.random.default_rng(seed)
        ends = [None, *map(SPELLINGS[spelling], range(rng.integers(3, 40)))]
        rows = [(ends[1], ends[2], 1)]
        for a, b, at in rng.integers([len(ends), len(ends), 5], size=(rng.integers(30), 3)):
            if a or b:  # an empty line is no row
                rows.append((ends[a], ends[b], [1, 0, 2, -1, None][at]))
        for data in forms(rows, ["a", "b", "km"], tmp_path):
            report = tq.check(data, source="a", target="b", length="km")
            assert faults(report) == faults_of_edges(rows), (seed, data)


def test_a_clean_table_has_typed_columns_and_no_rows():
    report = tq.check({"id": [1, 2], "up": [0, 1]}, "id", "up")
    assert report.is_empty() and report.dtypes == [pl.String, pl.Int64, pl.Int64, pl.String]


def test_no_id_at_all():
    columns = {"a": [None, None], "b": [None, None]}
    expected = [(0, "empty id", None), (1, "empty id", None)]
    assert faults(tq.check(columns, "a", "b")) == expected
    assert faults(tq.check(columns, source="a", target="b")) == expected


def test_one_long_cycle():
    ids = np.arange(300_000)
    assert faults(tq.check({"id": ids, "up": np.roll(ids, 1)}, "id", "up")) == [
        (299_999, "cycle", 299_999)
    ]


@pytest.mark.parametrize(
    ("choice", "kinds"),
    [(None, ["missing length", "missing parent"]), ("add", ["missing length"]), ("ignore", [])],
)
def test_missing_parents(write, choice, kinds):
    path = write("t.csv", "id,up,km\na,NA,\nb,top,\nc,-1,\n")
    report = tq.check(path, "id", "up", "km", missing_parents=choice)
    assert faults(report) == [(1, kind, "b") for kind in kinds]


def test_lengths_as_people_type_them(write):
    rows = "id;up;km\n1;;?\n2;1;1.250,5\n3;1;tbd\n4;1;-0,5\n5;1;n/a\n6;1;1.2.3\n"
    report = tq.check(write("t.csv", rows), "id", "up", "km")
    assert report["detail"].to_list() == [
        "the length 'tbd' is no number",
        "the length is -0.5",
        "the length 'n/a' is no number",
        "the length '1.2.3' is no number",
    ]
    mixed = {"id": [1, 2, 3], "up": [0, 1, 1], "km": [1, "tbd", -1.5]}
    expected = [(1, "missing length", 2), (2, "negative length", 3)]
    assert faults(tq.check(mixed, "id", "up", "km")) == expected


def test_no_fault_means_that_it_can_be_read(write):
    with pytest.raises(tq.InputError, match="footer"):
        tq.check(write("t.csv", "id,up,km\na,,\nb,a,1\nTotal,,1\n"), "id", "up", "km")


def test_an_error_cell_is_a_missing_length(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        sheet = book.add_worksheet()
        for at, cells in enumerate([["id", "up", "km"], [1, None, 0], [2, 1], [3, 1, -1]]):
            sheet.write_row(at, 0, cells)
        sheet.write_formula(2, 2, "=1/0", None, "#DIV/0!")
    expected = [(1, "missing length", 2), (2, "negative length", 3)]
    assert faults(tq.check(tmp_path / "t.xlsx", "id", "up", "km")) == expected


def test_other_formats(write, tmp_path):
    newick = "((a:1,b):-2,c:1);"
    expected = [(1, "negative length", "#1"), (3, "missing length", "b")]
    assert faults(tq.check(io.StringIO(newick), format="nwk")) == expected
    tq.read(write("t.nwk", newick)).save(tmp_path / "t.parquet")
    assert faults(tq.check(tmp_path / "t.parquet")) == expected
    swc = write("t.swc", "1 1 0 0 0 1 -1\n2 1 0 0 1 1 9\n1 1 0 0 2 1 2\n")
    assert faults(tq.check(swc)) == [(1, "missing parent", 2), (2, "repeated id", 1)]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"source": "a", "target": "b", "root": [1, 2]}, "already has a root"),
        ({"source": "a", "target": "b", "sheet": 1}, "sheet applies to a file"),
        ({"source": "a", "target": "b", "missing_parents": "add"}, "for a node table"),
        ({"node": "a", "parent": "b", "missing_parents": "guess"}, "must be"),
        ({"node": "a", "parent": "b", "length": "km"}, "no column 'km'"),
        ({}, "name the columns"),
    ],
)
def test_no_option_is_passed_over(options, message):
    with pytest.raises(tq.InputError, match=message):
        tq.check({"a": [1], "b": [2]}, **options)


def test_real_files(data):
    def counts(name, *names, **options):
        return dict(tq.check(data / name, *names, **options)["kind"].value_counts().rows())

    assert counts("diversions.csv", source="fromnode", target="tonode") == {"cycle": 15}
    assert counts("nj.nwk") == {"negative length": 893}
    assert counts("rivers.csv", "COMID", "tocomid") == {"missing parent": 6}
    assert counts("nodes.dmp") == counts("neuron.swc") == {}
