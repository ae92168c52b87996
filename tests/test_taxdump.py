"""NCBI's taxonomy dump."""

import gzip

import numpy as np
import pytest

import treequery as tq

NODES = [(1, 1, "no rank"), (2, 1, "genus"), (3, 2, "group"), (4, 3, "species"), (5, 4, "strain")]
NAMES = [
    (4, "Old name", "", "synonym"),
    (4, '"Exemplum" fictum | 5" long', "", "scientific name"),
    (1, "1234", "", "scientific name"),
    (99, "Not in the excerpt", "", "scientific name"),
]
FLAGS = ("XX", 0, 1, 11, 1, 0, 1, 1, 0, "")


def dmp(rows):
    return "".join("\t|\t".join(map(str, row)) + "\t|\n" for row in rows)


SAVED = {
    "as published": lambda text: text,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "BOM": lambda text: "\ufeff" + text,
    "empty lines": lambda text: text.replace("\n", "\n\n"),
    "no closing bar": lambda text: text.replace("\t|\n", "\n"),
}


@pytest.mark.parametrize("way", [*SAVED, "gzipped"])
def test_a_folder(write, tmp_path, way):
    for name, rows in (("nodes", NODES), ("names", NAMES), ("merged", [(40, 4), (41, 77)])):
        if way == "gzipped":
            write(f"{name}.dmp.gz", gzip.compress(dmp(rows).encode()))
        else:
            write(f"{name}.dmp", SAVED[way](dmp(rows)))
    tq.read(tmp_path).save(saved := tmp_path / "saved.parquet")
    for tree in (tq.read(tmp_path), tq.read(saved)):
        assert (tree.nodes.tolist(), tree.columns) == ([1, 2, 3, 4, 5], ["rank", "name"])
        assert tree["name"].tolist() == ["1234", None, None, NAMES[1][1], None]
        assert (tree.lca(40, 5), tree.parent([40]).tolist()) == (4, [3])
        with pytest.raises(tq.UnknownNodeError):
            tree.parent(41)


def test_a_folder_needs_only_nodes(write, tmp_path):
    write("nodes.dmp", dmp(NODES).replace("\t", ""))
    write("merged.dmp", "")
    assert tq.read(tmp_path).columns == ["rank"]


def test_a_genus_is_found_at_any_depth(write):
    tree = tq.read(write("nodes.dmp", dmp(NODES)))
    genera = tree.nodes[tree["rank"] == "genus"]
    found = tree.nearest_site(genera, among="ancestors", default=0)
    assert found.site.tolist() == [0, 2, 2, 2, 2]
    assert found.distance.tolist() == [np.inf, 0, 1, 2, 3]


@pytest.mark.parametrize("way", ["as published", "empty lines"])
def test_rows_of_any_width(write, way):
    rows = [NODES[0], (*NODES[1], *FLAGS, 11, 1, 0, 4, 1), (*NODES[2], *FLAGS)]
    for order in (rows, rows[::-1]):
        tree = tq.read(write("nodes.dmp", SAVED[way](dmp(order))))
        assert tree.depth(3) == 2 and tree.columns[-1] == "inherited_hgc_flag"
        assert tree["hydrogenosome_genetic_code_id"][1] == 4 and tree["embl_code"][1] == "XX"


@pytest.mark.parametrize(
    ("name", "rows", "message"),
    [
        ("nodes.dmp", [*NODES, (6, 1)], "line 6.*3 cells"),
        ("nodes.dmp", [*NODES, (6, 7, "x")], "line 6.*missing_parents"),
        ("nodes.dmp", [*NODES, (6, 1, *[0] * 20)], "line 6.*22 cells"),
        ("names.dmp", [*NAMES, (1, "b", "", "scientific name")], "two scientific names"),
        ("merged.dmp", [(40, 4), ("x", 4)], "line 2.*old_tax_id"),
    ],
)
def test_what_is_wrong_is_named(write, tmp_path, name, rows, message):
    write("nodes.dmp", dmp(NODES))
    write(name, dmp(rows))
    with pytest.raises(tq.InputError, match=f"{name}.*{message}"):
        tq.read(tmp_path)
