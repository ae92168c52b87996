"""Trees in SQLite databases and GeoPackages."""

import contextlib
import io
import sqlite3

import pytest

import treequery as tq

NAMES = {"node": "id", "parent": "parent"}


@pytest.fixture
def database(tmp_path):
    def database(script, name="t.sqlite"):
        with contextlib.closing(sqlite3.connect(tmp_path / name)) as connection:
            connection.executescript(script)
        return tmp_path / name

    return database


def test_the_table_that_has_the_columns_is_read_in_its_order(database):
    path = database(
        """CREATE TABLE notes (id); CREATE TABLE reaches (id, parent, km, geom POINT, picture);
        CREATE INDEX everything ON reaches (id, parent, km, picture);
        INSERT INTO reaches VALUES (5, '', 1, x'00', x'00'), (2, 5.0, 2.5, x'00', NULL);""",
        "what?#%20.gpkg",
    )
    before = path.read_bytes()
    for source in (path, io.BytesIO(before)):
        tree = tq.read(source, **NAMES, length="km", format="gpkg")
        assert (tree.nodes.tolist(), tree.columns, tree.distance(2, 5)) == ([5, 2], ["km"], 2.5)
    assert path.read_bytes() == before and list(path.parent.iterdir()) == [path]


def test_layer_chooses_among_tables_and_views(database):
    path = database(
        """CREATE TABLE a (id, parent); INSERT INTO a VALUES (1, NULL), (2, 1);
        CREATE VIEW b AS SELECT * FROM a WHERE id = 1;"""
    )
    with pytest.raises(tq.InputError, match=r"several.*'a', 'b'.*layer="):
        tq.read(path, **NAMES)
    assert [len(tq.read(path, **NAMES, layer=layer)) for layer in "ab"] == [2, 1]
    with pytest.raises(tq.InputError, match="no table 'a; --'; the tables are: 'a', 'b'"):
        tq.read(path, **NAMES, layer="a; --")
    with pytest.raises(tq.InputError, match=r"no table fits.*'a'.*no column 'up'"):
        tq.read(path, "id", "up")


def test_a_view_keeps_its_untyped_and_computed_columns(database):
    path = database(
        """CREATE TABLE a (id, parent, km, picture BLOB);
        INSERT INTO a VALUES (1, NULL, 1, x'00'), (2, 1, 4, NULL);
        CREATE VIEW b AS SELECT *, km * 1000 AS metres FROM a;"""
    )
    tree = tq.read(path, **NAMES, layer="b")
    assert (tree.columns, tree["metres"].tolist()) == (["km", "metres"], [1000, 4000])


def test_names_are_quoted(database):
    path = database(
        """CREATE TABLE "my ""best""; table" ("order", "a""b", "*");
        INSERT INTO "my ""best""; table" VALUES ('007', NULL, 3), ('7', '007', 4);"""
    )
    tree = tq.read(path, "order", 'a"b', layer='my "best"; table')
    assert (tree.parent("7"), tree["*"].tolist()) == ("007", [3, 4])


def test_cells_of_mixed_types_are_not_rounded(database):
    path = database(
        f"""CREATE TABLE a (id, parent, x, y);
        INSERT INTO a VALUES ({2**60 + 1}, NULL, {2**60 + 1}, 'many'), (2, {2**60 + 1}, 0.5, 3);"""
    )
    tree = tq.read(path, **NAMES)
    assert tree.parent(2) == 2**60 + 1
    assert (tree["x"].tolist(), tree["y"].tolist()) == ([str(2**60 + 1), "0.5"], ["many", "3"])


def test_a_true_number_is_never_taken_for_thousands(database):
    path = database("CREATE TABLE a (id, parent, x); INSERT INTO a VALUES (1,0,1.125), (2,1,'0,5')")
    assert tq.read(path, **NAMES, decimal=",")["x"].tolist() == [1.125, 0.5]
    with pytest.raises(tq.InputError, match="decimals or thousands"):
        tq.read(path, **NAMES).along("x")


def test_faults_are_placed(database, write, tmp_path):
    path = database("CREATE TABLE a (id, parent); INSERT INTO a VALUES (1, NULL), (1, NULL);")
    with pytest.raises(tq.InputError, match=r"row 2 of the table 'a'.*repeated"):
        tq.read(path, **NAMES)
    assert len(tq.read(path, **NAMES, drop_duplicates=True)) == 1
    with pytest.raises(tq.InputError, match=r"t\.db.*SQLite"):
        tq.read(write("t.db", "id,parent\n1,"), **NAMES)
    with pytest.raises(FileNotFoundError):
        tq.read(tmp_path / "absent.db", **NAMES)
    assert not (tmp_path / "absent.db").exists()


def test_only_geometries_are_left_out_for_their_type(database):
    path = database(
        """CREATE TABLE t (id, parent, km FLOATING POINT, seen APPOINTMENT, at MULTIPOINT);
        INSERT INTO t VALUES (1, NULL, 2.5, 3, NULL);""",
        "known-by-its-opening.sqlite3",
    )
    assert tq.read(path, **NAMES).columns == ["km", "seen"]
