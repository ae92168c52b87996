"""Tables as people save them, and the formats whose columns are fixed."""

import gzip

import numpy as np
import polars as pl
import pytest
import xlsxwriter

import treequery as tq
from treequery.io import files

CLEAN = "id,parent,km,name\n1,,,top\n2,1,1.5,left\n3,2,0.25,tip\n"
NAMES = {"node": "id", "parent": "parent"}


def summary(path, **options):
    tree = tq.read(path, **NAMES, length="km", **options)
    return tree.nodes.tolist(), tree.distance(3, 1), tree["name"].tolist()


EXPECTED = [1, 2, 3], 1.75, ["top", "left", "tip"]

SAVED = {
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "quoted decimal commas": CLEAN.replace("1.5", '"1,5"').replace("0.25", '"0,25"'),
    "BOM and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "empty rows": "\n" + CLEAN.replace("\n", "\n\n,,,\n"),
    "title": "Survey of 2020, draft\n\n" + CLEAN,
    "capitals": CLEAN.replace("id,parent", "ID,Parent"),
    "spaces": CLEAN.replace(",", " , "),
    "spaces and quotes": CLEAN.replace("left", ' "left" '),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "no last line end": CLEAN.strip(),
    "float parents": CLEAN.replace("2,1,", "2,1.0,"),
}


@pytest.mark.parametrize("way", SAVED)
def test_ways_of_saving(write, way):
    assert summary(write("t.csv", SAVED[way])) == EXPECTED


@pytest.mark.parametrize(
    "cells", ["1,000.5;2,125;0.125", "1.000,5;2.125;0,125", "1 000,5;2\xa0125;0,125"]
)
def test_thousands_marks_that_a_cell_proves(write, cells):
    rows = "".join(f"{i + 1}\t{i}\t{cell}\n" for i, cell in enumerate(cells.split(";")))
    tree = tq.read(write("t.tsv", f"id\tparent\tkm\n{rows}"), **NAMES, length="km")
    assert tree.lengths.tolist() == [1000.5, 2125, 0.125]


def test_suffixes(write, tmp_path):
    pl.read_csv(CLEAN.encode()).write_parquet(tmp_path / "t.parquet")
    assert summary(tmp_path / "t.parquet") == EXPECTED
    assert summary(write("T.TSV.GZ", gzip.compress(SAVED["tabs"].encode()))) == EXPECTED
    assert summary(write("t.dat", CLEAN), format="csv") == EXPECTED
    with pytest.raises(tq.InputError, match="format"):
        summary(tmp_path / "t.dat")
    with pytest.raises(FileNotFoundError, match=r"absent\.csv"):
        summary(tmp_path / "absent.csv")


def test_xlsx(tmp_path):
    rows = [["id", "parent", "km", "name"], [1, None, None, "top"], [], [2, 1, 1.5, "left"]]
    rows += [[3, 2, 0.25, "tip"]]
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        book.add_worksheet("notes").write(0, 0, "About")
        sheet = book.add_worksheet("tree")
        for number, row in enumerate([["A title"], [], *rows]):
            sheet.write_row(number, 1, row)
    assert summary(tmp_path / "t.xlsx") == EXPECTED


def test_xlsx_keeps_every_digit(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        sheet = book.add_worksheet()
        rows = [["id", "parent", "km"], ["007", None, 0], [123456789012345, "007", 1.23456789e-11]]
        for number, row in enumerate(rows):
            sheet.write_row(number, 0, row)
    tree = tq.read(tmp_path / "t.xlsx", **NAMES, length="km")
    assert tree.distance("123456789012345", "007") == 1.23456789e-11


@pytest.mark.parametrize(
    ("rows", "nodes", "roots"),
    [
        ("007,/7,007", ["007", "7"], ["007"]),
        ("1,/2,1.0", [1, 2], [1]),
        ("a,/Total,a", ["a", "Total"], ["a"]),
        ("a,Total/Total,", ["a", "Total"], ["Total"]),
        ("1,0/2,0", [1, 2], [1, 2]),
        ("1,-1/2,-1", [1, 2], [1, 2]),
        ("NA,/null,NA", ["NA", "null"], ["NA"]),
        ("1e3,/1000,1e3", ["1e3", "1000"], ["1e3"]),
        (f"{2**63},/1,{2**63}", [str(2**63), "1"], [str(2**63)]),
        (f"{2**60 + 1},/1,{2**60 + 1}", [2**60 + 1, 1], [2**60 + 1]),
    ],
)
def test_ids_stay_as_written(write, rows, nodes, roots):
    tree = tq.read(write("t.csv", "id,parent\n" + rows.replace("/", "\n")), **NAMES)
    assert (tree.nodes.tolist(), tree.roots.tolist()) == (nodes, roots)


def test_an_absent_parent_is_named(write):
    with pytest.warns(UserWarning, match="parent '3'"):
        assert len(tq.read(write("t.csv", "id,parent\n1,\n2,1\n4,3"), **NAMES).roots) == 2


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id,parent,km\n1,2,1\n2,3,1\n3,1,1", "cycle: 3 -> 1 -> 2 -> 3"),
        (f"id,parent,km\n{2**53 + 1},,1\n2,{2**53 + 1}.0,1", "2\\^53"),
        ("id,up,km\n1,,1", "no column 'parent'; the columns are: 'id', 'up', 'km'"),
        ("id,parent,km\n1,,1\n\n2,1,far", "line 4.*'far'"),
        ('id,parent,km\n1,,1\n2,1,"1,250"', "decimals or thousands"),
        ("id,parent,km\n1,,1\n2,1,1,5", "line 3.*4 cells"),
        ('id,parent,km\n1,,1\n"2,1,1\n3,1,1', "line 3.*quote"),
        ("id,parent,km\n1,,1\n1,,1", "line 3.*repeated"),
        ("id,parent,km\n", "no rows"),
        ("id,parent,km\n1,,1\n2,1,1\nTotal,,2", "line 4.*footer"),
        ("id,parent,km\n1,,1\n2,1,1\nTotal,1,2", "line 4.*footer"),
        ('id,parent,km\n1,,"1,000.5"\n2,1,"2,5"', "decimals or thousands"),
        ("", "no column"),
        ("id,parent,km\nZürich,,1".encode("latin-1"), "UTF-8"),
    ],
)
def test_what_is_wrong_is_named(write, content, message):
    with pytest.raises(tq.InputError, match=f"t.csv.*{message}"):
        tq.read(write("t.csv", content), **NAMES, length="km")


@pytest.mark.parametrize("name", ["t.csv.gz", "t.parquet", "t.xlsx"])
def test_a_file_that_is_not_what_its_suffix_says(write, name):
    with pytest.raises(tq.InputError, match=name):
        summary(write(name, CLEAN))


def test_quoted_line_breaks_across_blocks(write, monkeypatch):
    names = [f'say "{i}",\nthen' for i in range(300)]
    table = pl.DataFrame({"id": range(1, 301), "parent": range(300), "name": names})
    monkeypatch.setattr(files, "BLOCK", 97)
    assert tq.read(write("t.csv", table.write_csv()), **NAMES)["name"].tolist() == names


def test_an_edge_list(write):
    path = write("e.csv", "a,b,km,flow\nx,y,2,5\nz,y,3,1\n")
    tree = tq.read(path, source="a", target="b", length="km", root="z")
    assert tree.columns == ["km", "flow"] and tree.parent("x") == "y"
    assert tree.along("flow").min("x", "z", locate=True) == (1, 1)
    with pytest.raises(tq.InputError, match="edge"):
        tree.along("flow", on="nodes")


def test_the_nearest_site_among_ancestors(write):
    tree = tq.read(write("t.csv", "id,parent,km\na,c,2\nb,c,3\nc,,"), **NAMES, length="km")
    assert tree.nearest_site(["b"], "a") == ("b", 5)
    with pytest.raises(tq.NoAnswerError):
        tree.nearest_site(["b"], "a", among="ancestors")


def test_swc_in_any_order(write):
    text = "# a cell\n3 3 3 4 12 1 2\n\n  1\t1 0 0 0 1 -1\n2  3 3 4 0 1 1 # bend\n"
    tree = tq.read(write("n.swc", text))
    assert tree.nodes.tolist() == [3, 1, 2] and tree.distance(1, [2, 3]).tolist() == [5, 17]
    with pytest.raises(tq.InputError, match="line 2"):
        tq.read(write("n.swc", "1 1 0 0 0 1 -1\n2 3 3 4\n"))


def test_a_genus_is_found_at_any_depth(write):
    rows = [
        (1, 1, "no rank"),
        (2, 1, "genus"),
        (3, 2, "group"),
        (4, 3, "species"),
        (5, 4, "strain"),
    ]
    tree = tq.read(write("nodes.dmp", "".join("{}\t|\t{}\t|\t{}\t|\n".format(*r) for r in rows)))
    genera = tree.nodes[tree["rank"] == "genus"]
    found = tree.nearest_site(genera, among="ancestors", default=0)
    assert found.site.tolist() == [0, 2, 2, 2, 2]
    assert found.distance.tolist() == [np.inf, 0, 1, 2, 3]
