"""Input past a limit is refused, in a process with little memory and little time."""

import gzip
import re
import zipfile

import numpy as np
import pytest

import treequery as tq
from processes import TOWNS, command, finish

CAPS = {"limits": "ulimit -v 4000000; ulimit -t 60", "env": {"TREEQUERY_THREADS": 2}}
NAMES = ["--node=id", "--parent=up"]


def refusal(*words):
    status, _, err = finish(command(*words, **CAPS))
    assert status == 2 and "Traceback" not in err, err
    return err


def bomb(start, unit):
    """A few megabytes that inflate to 8 GB."""
    return gzip.compress(start) + gzip.compress(unit * ((8 << 20) // len(unit))) * 1000


@pytest.mark.parametrize(
    ("name", "start", "unit"),
    [
        ("t.nwk.gz", b"(", b"a,"),
        ("t.csv.gz", b"id,up\n", b"1,2\n"),
        ("t.csv.gz", b"id,up\n", b"x"),
        ("t.swc.gz", b"1 1 0 0 0 1 -1\n", b"\n"),
    ],
)
def test_a_gzip_bomb_as_the_tree(write, name, start, unit):
    path = write(name, bomb(start, unit))
    assert re.search("past the limit|of memory", refusal("info", path, *NAMES * ("csv" in name)))


def test_a_gzip_bomb_as_other_input(write):
    path = write("in.gz", bomb(b"a,b\n", b"1"))
    assert "past the limit" in refusal("solve", "hotels", path)
    assert "past the limit" in refusal("pairs", *TOWNS, path, "--get=hops")


def test_a_workbook_bomb(tmp_path):
    with zipfile.ZipFile(tmp_path / "t.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", bytes(100 << 20))
    assert "past the limit" in refusal("info", tmp_path / "t.xlsx", *NAMES)


def test_a_file_larger_than_memory(tmp_path):
    with (tmp_path / "t.nwk").open("wb") as file:
        file.truncate(10**10)
    assert "GB of memory" in refusal("info", tmp_path / "t.nwk")


def test_too_many_nodes():
    parents = np.broadcast_to(0, 10**9)
    with pytest.raises(tq.TooLargeError, match="500,000,000"):
        tq.Tree.from_parents(parents)
    with pytest.raises(tq.TooLargeError, match="500,000,000"):
        tq.Tree.from_edges(parents, parents)


def test_a_long_id():
    assert len(tq.Tree.from_edges(["a"], ["b" * 4096])) == 2
    with pytest.raises(tq.TooLargeError, match="4,096 bytes"):
        tq.Tree.from_edges(["a"], ["b" * 4097])


def test_a_result_larger_than_memory():
    tree, many = tq.Tree.from_parents([-1]), np.zeros(10**6, int)
    with pytest.raises(MemoryError, match=r"8,000\.0 GB"):
        tree.lca(many[:, None], many)
    with pytest.raises(tq.TooLargeError):
        tree.depth(np.broadcast_to(0, 10**12))
