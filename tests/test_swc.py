"""Reading and writing SWC."""

import numpy as np
import pytest

import treequery as tq

CLEAN = "3 3 3 4 12 1 2\n1 1 0 0 0 1.5 -1\n2 3 3 4 0 1 1\n"
SAVED = {
    "comments, tabs and padding": "# a cell\n\n  "
    + CLEAN.replace(" ", " \t").replace("\n", " #\n"),
    "commas": CLEAN.replace(" ", ","),
    "commas and spaces": CLEAN.replace(" ", ", "),
    "semicolons and decimal commas": CLEAN.replace(" ", ";").replace(".", ","),
    "decimal commas": CLEAN.replace(".", ","),
    "a header": "# a cell\nn type x y z radius parent\n" + CLEAN,
    "a header with commas": ('"n" "T" "X" "Y" "Z" "R" "P"\n' + CLEAN).replace(" ", ","),
    "Latin-1 in a comment": ("# in µm\n" + CLEAN).encode("latin-1"),
    "float ids": CLEAN.replace("2", "2.0").replace("12.0", "12"),
}


@pytest.mark.parametrize("way", SAVED)
def test_ways_of_saving(write, way):
    tree = tq.read(write("n.swc", SAVED[way]))
    assert tree.nodes.tolist() == [3, 1, 2] and tree.distance(1, [2, 3]).tolist() == [5, 17]
    assert tree["radius"].tolist() == [1, 1.5, 1]
    assert tree.along("length").max(3, 2) == 12 and tree.along("length").max(1, 2) == 5
    assert tree.along("length").min(3, 2) == 12  # it is on edges


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("1 1 0 0 0 1 -1\n2 3 3 4\n", "line 2.*7 cells"),
        ("1 1 0 0 0 1 -1\n2 3 3 4 0 0 1 1\n", "line 2.*8 cells"),
        ("1 1 0 0 0 1 -1\n2 3 3 far 0 1 1\n", "line 2.*'far'"),
        ("1 1 0 0 0 1 -1\n2 3 3 4 0 1 9\n", "line 2.*missing_parents"),
        ("id parent x y z r type\n1 -1 0 0 0 1 1\n", "'parent' out of SWC's order"),
        ("# nothing\n", "no rows"),
    ],
)
def test_what_is_wrong_is_named(write, content, message):
    with pytest.raises(tq.InputError, match=f"n.swc.*{message}"):
        tq.read(write("n.swc", content))


def test_missing_parents(write):
    path = write("n.swc", CLEAN.replace("-1", "9"))
    assert tq.read(path, missing_parents="ignore").roots.tolist() == [1]
    added = tq.read(path, missing_parents="add")
    assert added.distance(3, 1) == 17 and np.isnan(added.distance(1, 9))


def points(parents, rng):
    """With shuffled, sparse ids, and floats of every size."""
    count = len(parents)
    ids = rng.permutation(3 * count)[:count]
    table = {"id": ids, "parent": np.where(parents < 0, -1, ids[parents])}
    table["type"] = rng.integers(0, 8, count)
    for name in ("x", "y", "z", "radius"):
        table[name] = rng.normal(size=count) * 10.0 ** rng.integers(-20, 20, count)
    return table


@pytest.mark.parametrize(("count", "name"), [(1, "n.swc"), (300, "n.swc.gz"), (10**6, "n.swc")])
def test_round_trips(tmp_path, count, name):
    rng = np.random.default_rng(count)
    parents = (
        np.arange(count) - 1 if count == 10**6 else rng.integers(-9, np.arange(count)).clip(-1)
    )
    table = points(parents, rng)
    tq.Tree.from_table(table, "id", "parent").save(tmp_path / name)
    tree = tq.read(tmp_path / name)
    assert np.array_equal(tree.nodes, table["id"])
    assert np.array_equal(tree.parent(tree.nodes, default=-1), table["parent"])
    for column in ("type", "x", "y", "z", "radius"):
        assert np.array_equal(tree[column], table[column])


def test_a_skeleton_is_written_without_a_warning(write, tmp_path):
    tree = tq.read(write("n.swc", CLEAN)).reroot(3)
    tree.save(tmp_path / "out.swc")
    again = tq.read(tmp_path / "out.swc")
    assert (again.roots.tolist(), again.distance(1, 3)) == ([3], 17)


def test_one_warning_names_all_that_is_lost(tmp_path):
    table = {"id": ["a", "b"], "up": [None, "a"], "km": [0, 9], "note": ["p", "q"]}
    table |= {"X": [0, 3], "Y": [0, 4], "Z": [0, 0], "type": [1, 3]}
    with pytest.warns(UserWarning, match=r"ids.*lengths.*'note'.*'radius'") as warnings:
        tq.Tree.from_table(table, "id", "up", "km").save(tmp_path / "n.swc")
    assert len(warnings) == 1 and tq.read(tmp_path / "n.swc").distance(1, 2) == 5


def test_a_tree_that_swc_cannot_hold_leaves_no_file(tmp_path):
    table = {"id": [1, 2], "up": [-1, 1], "x": [0, 0], "y": [0, None], "z": [0, 0]}
    with pytest.raises(tq.InputError, match="node 2 has no y"):
        tq.Tree.from_table(table, "id", "up").save(tmp_path / "n.swc")
    with pytest.raises(tq.InputError, match="x, y and z"):
        tq.Tree.from_parents([-1, 0]).save(tmp_path / "n.swc")
    with pytest.raises(tq.InputError, match="root"):
        tq.Tree.from_edges([0], [1]).save(tmp_path / "n.swc")
    assert not list(tmp_path.iterdir())
