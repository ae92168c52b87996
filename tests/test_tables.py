"""Tables as people save them, as text, and the ways to reach a file."""

import csv
import gzip
import io
import os
import pickle
import random
import threading

import numpy as np
import polars as pl
import pytest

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
    "tab, bar, tab": CLEAN.replace(",", "\t|\t").replace("\n", "\t|\t\n"),
    "tab, bar at the end": CLEAN.replace(",", "\t|\t").replace("\n", "\t|\n"),
    "bars": CLEAN.replace(",", "|"),
    "all in quotes": '"' + CLEAN.strip().replace(",", '","').replace("\n", '"\n"') + '"',
    "a title with a quote": 'Cores of 5" width\n' + CLEAN,
    "a separator hint": "sep=;\n" + CLEAN.replace(",", ";"),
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


def test_a_parent_with_no_row(write):
    path = write("t.csv", "id,parent,km\n1,,\n2,1,5\n4,3,7")
    with pytest.raises(tq.InputError, match=r"line 4.*no row: '3'.*missing_parents"):
        tq.read(path, **NAMES)
    assert tq.read(path, **NAMES, missing_parents="ignore").roots.tolist() == [1, 4]
    added = tq.read(path, **NAMES, length="km", missing_parents="add")
    assert (added.nodes.tolist(), added.distance(4, 3)) == ([1, 2, 4, 3], 7)


@pytest.mark.parametrize("mark", ["", "0", "-1", "NA", "n/a", "NULL", "None", "NaN"])
@pytest.mark.parametrize("top", ["1", "a"])
def test_root_marks(write, mark, top):
    tree = tq.read(write("t.csv", f"id,parent\n{top},{mark}\n2,{top}"), **NAMES)
    assert list(map(str, tree.roots)) == [top]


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
        ("id,parent,km\n1,,1\n2,1,1\nGesamt,,", "line 4.*footer"),
        ("id,parent,km\na,,\nb,a,1.5\nc,a,2\nAlle,,3.5", "line 5.*footer"),
        ("id,parent,km\nNew York,,1\nb,New York,1\n\nSource: a survey,,", "line 5.*footer"),
        ("id,parent,km\na,,1\nb,a,1\n(2 rows)\nlone", "line 4.*footer"),
        ("id,parent,km\n1,,1\nid,parent,km\n2,1,1", "line 3.*repeats the header"),
        ("id,parent,km\n1,,1\n#REF!,1,1", "line 3.*#REF!"),
        ("id,parent,km\n1,,1\n2,#N/A,1", "line 3.*no row: '#N/A'"),
        ('id,parent,km,note\n1,,1,"\n2,1,1,x\n3,1,1,"', "line 2.*lone quote"),
        ('id\tparent\tkm\tnote\n1\t\t1\t"one\ntwo"\n', "line 2.*only a header cell"),
        ('id,parent,km,note\n1,,1,"a\nb"\n2,1,far,', "line 4.*'far'"),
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


def column_of(write, cells, separator=";", **options):
    rows = [["id", "parent", "x"], *([f"n{i}", "n0", cell] for i, cell in enumerate(cells))]
    path = write("t.csv", "\n".join(map(separator.join, rows)))
    return tq.read(path, **NAMES, **options)


@pytest.mark.parametrize(
    ("cells", "separator", "by_point", "by_comma"),
    [
        (["52.000", "860"], ";", [52, 860], [52000, 860]),
        (["52.000", "060"], ";", [52, 60], [52000, 60]),
        (["1,250", "3"], "\t", [1250, 3], [1.25, 3]),
        (["1,250", "2.500"], ";", [1250, 2.5], [1.25, 2500]),
        (["1,250", "2.500"], "\t", [1250, 2.5], [1.25, 2500]),
    ],
)
def test_decimal_settles_a_mark_with_two_readings(write, cells, separator, by_point, by_comma):
    tree = pickle.loads(pickle.dumps(column_of(write, cells, separator)))
    assert tree.parent("n1") == "n0"
    with pytest.raises(tq.InputError, match=r"decimals or thousands.*decimal="):
        tree.along("x")
    assert column_of(write, cells, separator, decimal=".")["x"].tolist() == by_point
    assert column_of(write, cells, separator, decimal=",")["x"].tolist() == by_comma


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["52.000", "0.5"], [52, 0.5]),
        (["52.000", "0,5"], [52000, 0.5]),
        (["52.000", "1.000.000"], [52000, 10**6]),
        (["1,250", "3"], [1.25, 3]),
        (["1'250", "\N{MINUS SIGN}3"], [1250, -3]),
        (["1,5e3", "inf"], [1500, np.inf]),
    ],
)
def test_marks_that_a_column_proves(write, cells, numbers):
    nodes = ["n0", "n1"]
    assert column_of(write, cells).along("x").max(nodes, nodes).tolist() == numbers


def test_another_column_can_prove_the_point(write):
    assert tq.read(write("t.csv", "id;parent;x;y\na;;52.000;0.5"), **NAMES)["x"].tolist() == [52]
    with pytest.raises(tq.InputError, match="decimal="):
        tq.read(write("t.csv", "id;parent;x;y\n1.5;;52.000;0,5"), **NAMES)["x"]


@pytest.mark.parametrize(("cell", "number"), [("0,5", 0.5), ("1.300,75", 1300.75)])
def test_decimal_commas_in_another_column_put_the_point_in_doubt(write, cell, number):
    tree = tq.read(write("t.tsv", f"id\tparent\tx\ty\na\t\t52.000\t{cell}"), **NAMES)
    assert tree["y"].tolist() == [number]
    with pytest.raises(tq.InputError, match="decimal="):
        tree["x"]


def test_a_cell_that_contradicts_decimal_is_refused(write):
    with pytest.raises(tq.InputError, match=r"line 3.*'1.5'.*decimal=','"):
        column_of(write, ["52.000", "1.5"], decimal=",")["x"]
    with pytest.raises(tq.InputError, match="decimal must be"):
        column_of(write, ["1"], decimal=";")


@pytest.mark.parametrize("cells", [["007", "1"], ["12 345", "1"], ["1", "2x"], [str(2**70), "1"]])
def test_what_numbers_would_garble_stays_text(write, cells):
    assert column_of(write, cells)["x"].tolist() == cells


@pytest.mark.parametrize("block", [7, 1000])
@pytest.mark.parametrize(
    ("separator", "cells"),
    [
        ("\t", ['"', "x", '"']),
        ("\t", ['"big', "x", '5"']),
        ("\t", ['5" core', "x", '6" core']),
        (",", ['5" core', "x", '6" core']),
        (",", ['"5" core', 'a "b" c', '"a" and "b"']),
    ],
)
def test_a_quote_that_wraps_no_cell_is_a_character(write, monkeypatch, block, separator, cells):
    monkeypatch.setattr(files, "BLOCK", block)
    assert column_of(write, cells, separator)["x"].tolist() == cells


def test_two_lone_quotes_in_a_row_with_tabs(write):
    tree = tq.read(write("t.tsv", 'id\tx\ty\tparent\n1\t"a\tb"\t\t\n2\t"\t"\t1\n'), **NAMES)
    assert (tree["x"].tolist(), tree["y"][1], tree.parent(2)) == (["a\tb", '"'], '"', 1)


def test_spaces_inside_quotes_are_kept(write):
    tree = tq.read(write("t.csv", 'id,parent\n a ,\n"a ",a\n " a" ,"a "\n'), **NAMES)
    assert (tree.nodes.tolist(), tree.parent(" a")) == (["a", "a ", " a"], "a ")


@pytest.mark.parametrize("separator", [",", ";", "\t"])
def test_whatever_csv_writes_in_quotes_reads_back(write, monkeypatch, separator):
    rng = random.Random(1)
    letters = ' ",;\t|é' + "\n" * (separator != "\t")
    cells = ["".join(rng.choices(letters, k=rng.randrange(5))) for _ in range(200)]
    cells = [rng.choice([f"x{cell}", f"{cell}x"]) for cell in cells]
    text = io.StringIO()
    rows = [("id", "x", "parent"), *((i + 1, cell, i) for i, cell in enumerate(cells))]
    csv.writer(text, delimiter=separator, quoting=csv.QUOTE_NONNUMERIC).writerows(rows)
    monkeypatch.setattr(files, "BLOCK", 211)
    assert tq.read(write("t.csv", text.getvalue()), **NAMES)["x"].tolist() == cells


@pytest.mark.parametrize("separator", [",", "\t"])
@pytest.mark.parametrize("name", ["Flow\n(m3/s)", "depth (m; est)", "a|b", "*", "^a$"])
def test_awkward_names_in_a_header(write, separator, name):
    written = f'"{name}"' if "\n" in name else name
    text = f"id,parent,{written}\na,, 0\nb,a,NA\nc,a,2.5\n".replace(",", separator)
    tree = tq.read(write("t.csv", text), **NAMES, length=name)
    assert (tree.columns, tree.distance("a", "c")) == ([name], 2.5)
    text = f"{written},parent\na,\nb,a\n".replace(",", separator)
    assert tq.read(write("t.csv", text), name, "parent").parent("b") == "a"


def test_a_row_of_units_is_passed_over(write):
    path = write("t.csv", "From,To,Length\n,,m\n1,2,30\n")
    with pytest.warns(UserWarning, match=r"line 2.*units: m"):
        assert tq.read(path, source="From", target="To", length="Length").distance(1, 2) == 30
    for lost_ids in (",,5\n1,2,30", ",,Ann\n1,2,Bob"):
        with pytest.raises(tq.InputError, match=r"line 2.*empty"):
            tq.read(write("t.csv", f"From,To,x\n{lost_ids}"), source="From", target="To")


def test_a_lone_last_node_is_no_footer(write):
    tree = tq.read(write("t.csv", "id,parent,x\na,,1\nb,a,2\nan island,,4"), **NAMES)
    assert tree.roots.tolist() == ["a", "an island"]


@pytest.mark.parametrize("word", ["Total", "Gesamt"])
def test_totals_under_an_edge_list_are_refused(write, word):
    with pytest.raises(tq.InputError, match=r"line 4.*footer"):
        tq.read(write("t.csv", f"a,b,km\n1,2,1\n2,3,1\n{word},5,2"), source="a", target="b")


def test_many_columns_keep_their_own_types(write):
    kinds = [("1", "2"), ("0.5", "NA"), ("x", "1"), ("007", "1"), ('"1,5"', "2")] * 60
    lines = [["id", "parent", *(f"c{i}" for i in range(300))]]
    lines += [[str(row + 1), str(row), *(kind[row] for kind in kinds)] for row in (0, 1)]
    tree = tq.read(write("t.csv", "\n".join(map(",".join, lines))), **NAMES)
    assert [tree[name][0] for name in tree.columns] == [1, 0.5, "x", "007", 1.5] * 60


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_encoding(write, encoding):
    path = write("t.csv", "id,parent\nZürich,".encode(encoding))
    assert tq.read(path, **NAMES, encoding=encoding).nodes.tolist() == ["Zürich"]
    with pytest.raises(tq.InputError, match="encoding="):
        tq.read(path, **NAMES)
    with pytest.raises(tq.InputError, match="no text encoding 'rot13'"):
        tq.read(path, **NAMES, encoding="rot13")


def test_drop_duplicates(write, tmp_path):
    text = CLEAN + "2,1,1.5,left\n"
    pl.read_csv(text.encode()).write_parquet(tmp_path / "t.parquet")
    for path in (write("t.csv", text), tmp_path / "t.parquet"):
        assert summary(path, drop_duplicates=True) == EXPECTED
    with pytest.raises(tq.InputError, match=r"line 6.*repeated"):
        summary(write("t.csv", text + "2,1,1.5,other\n"), drop_duplicates=True)


@pytest.mark.parametrize(
    ("name", "option"),
    [
        ("t.csv", {"sheet": 0}),
        ("t.csv", {"tree": 0}),
        ("t.xlsx", {"encoding": "cp1252"}),
        ("t.parquet", {"layer": "a"}),
        ("t.nwk", {"decimal": ","}),
        ("t.nwk", {"drop_duplicates": True}),
        ("t.nwk", {"missing_parents": "add"}),
    ],
)
def test_an_option_that_does_not_apply_is_refused(write, name, option):
    with pytest.raises(tq.InputError, match=f"{next(iter(option))}.*does not apply"):
        tq.read(write(name, CLEAN), **option)


def test_spaces_between_cells(write):
    text = 'id  parent km name\n 1 0 0 "top"\n2\t1  1,5 left \n3 2 0,25 "tip"\n'
    assert summary(write("t.txt", text)) == EXPECTED
    assert tq.read(write("t.txt", 'id  parent\n"a  b"  0\n'), **NAMES).nodes.tolist() == ["a  b"]


def test_a_column_of_paths(write):
    path = write("t.csv", "Disk use\nFile,bytes\nsrc/io/a.py,5\nsrc/b.py,7\n")
    tree = tq.read(path, paths="file")
    assert tree.parent("src/io/a.py") == "src/io"
    assert tree.subtrees("bytes", skip_missing=True).sum("src") == 12
    with pytest.raises(tq.InputError, match="paths"):
        tq.read(path, "File", paths="File")
    with pytest.raises(tq.InputError, match=r"line 3.*repeated"):
        tq.read(write("t.txt", "file\nmy files/a\nmy files/a\n"), paths="file")


def test_open_files(write):
    parquet = io.BytesIO()
    pl.read_csv(CLEAN.encode()).write_parquet(parquet)
    assert summary(io.BytesIO(parquet.getvalue())) == EXPECTED
    assert summary(io.StringIO(CLEAN), format="csv") == EXPECTED
    packed = write("t.csv.gz", gzip.compress(CLEAN.encode()))
    for opener in (open, gzip.open):
        with opener(packed, "rb") as file:
            assert summary(file) == EXPECTED and not file.closed
    with pytest.raises(tq.InputError, match="closed"):
        summary(file)
    with pytest.raises(tq.InputError, match=r"the open file.*format"):
        summary(io.StringIO(CLEAN))
    with pytest.raises(tq.InputError, match="a path or an open file"):
        summary(7)


def test_with_no_known_suffix_a_bracket_opens_newick(write):
    assert tq.read(write("RAxML_bestTree.run1", "\n(a:1,b:2);")).distance("a", "b") == 3


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_named_pipe_is_opened_once(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_text, args=["(a:1,b:2);"], daemon=True).start()
    assert tq.read(pipe).distance("a", "b") == 3


def test_a_folder_of_parts(tmp_path):
    for number, part in enumerate(pl.read_csv(CLEAN.encode()).iter_slices(2)):
        part.write_parquet(tmp_path / f"part.{number}.parquet")
    assert summary(tmp_path) == EXPECTED


def test_a_format_that_is_only_read_is_not_written(tmp_path):
    with pytest.raises(tq.InputError, match="only read"):
        tq.Tree.from_parents([-1]).save(tmp_path / "t.gpkg")
    assert not list(tmp_path.iterdir())
