"""Parquet as one file, as a stream, and as a folder of parts."""

import decimal
import io
import itertools

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import treequery as tq
from treequery.io.tables import parquet, writing


@pytest.fixture
def parts(tmp_path):
    def write_parts(columns_by_name):
        for name, columns in columns_by_name.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            with (tmp_path / name).open("wb") as file:
                pl.DataFrame(columns).write_parquet(file)
        return tmp_path

    return write_parts


def chunks(source):
    return parquet.chunks(source, lambda rows: 0, kept=False)


def test_parts_are_one_table_in_natural_order(parts):
    folder = parts(
        {
            "part.10.parquet": {"up": [2**40], "id": [3]},
            "part.2.parquet": {"id": [2**40], "up": pl.Series([1], dtype=pl.Int32)},
            "part.1": {"id": [1], "up": [None]},
            "part.3.parquet": pl.DataFrame(schema={"id": pl.Int64, "up": pl.Int64}),
            "_metadata": {"other": [1]},
            ".hidden/part.parquet": {"other": [1]},
        }
    )
    (folder / "README.md").write_text("An export")
    tree = tq.read(folder, "id", "up")
    assert tree.nodes.tolist() == [1, 2**40, 3] and tree.depth(3) == 2


def test_the_keys_of_folders_are_columns(parts):
    folder = parts(
        {
            "basin=007/0.parquet": {"id": [1], "up": [0]},
            "basin=Big%20Creek/0.parquet": {"id": [2], "up": [1]},
            "basin=__HIVE_DEFAULT_PARTITION__/0.parquet": {"id": [3], "up": [1]},
        }
    )
    assert tq.read(folder, "id", "up")["basin"].tolist() == ["007", "Big Creek", None]


@pytest.mark.parametrize(
    ("second", "message"),
    [
        ({"id": [2]}, "'up' is in only one of a.parquet and b.parquet"),
        ({"id": ["2"], "up": [1]}, "'id' is String in b.parquet"),
        ({"id": [2, 1], "up": [1, 1]}, "row 2 of b.parquet.*repeated"),
    ],
)
def test_an_error_names_the_part(parts, second, message):
    folder = parts({"a.parquet": {"id": [1], "up": [0]}, "b.parquet": second})
    with pytest.raises(tq.InputError, match=message):
        tq.read(folder, "id", "up")


def test_folders_that_are_no_table(tmp_path):
    with pytest.raises(tq.InputError, match="no Parquet file"):
        tq.read(tmp_path, "id", "up")
    (tmp_path / "cut.parquet").touch()
    with pytest.raises(tq.InputError, match=r"cut\.parquet.*truncated"):
        tq.read(tmp_path, "id", "up")
    (tmp_path / "_delta_log").mkdir()
    with pytest.raises(tq.InputError, match="Delta"):
        tq.read(tmp_path, "id", "up")


@pytest.mark.parametrize(
    "column",
    [
        pa.array([decimal.Decimal(10**50)] * 2, pa.decimal256(60, 0)),
        pa.array([0, 1], pa.timestamp("s", "+05:30")),
    ],
)
def test_a_column_that_polars_cannot_hold_fails_only_when_asked_for(tmp_path, column):
    pq.write_table(pa.table({"id": [1, 2], "up": [0, 1], "odd": column}), tmp_path / "t.parquet")
    tree = tq.read(tmp_path / "t.parquet", "id", "up")
    assert tree.depth(2) == 1
    with pytest.raises(tq.InputError, match=r"'odd'.*cannot hold"):
        tree["odd"]


def test_more_than_2_to_the_32_rows(parts, monkeypatch):
    folder = parts({"0.parquet": {"a": pl.repeat(True, 1 << 23, eager=True)}})
    for number in range(1, 513):
        (folder / f"{number}.parquet").hardlink_to(folder / "0.parquet")
    first, second = itertools.islice(chunks(folder), 2)
    assert second.name_row(0) == f"row {len(first.frame) + 1} of 0.parquet"
    monkeypatch.setattr("treequery.limits.free_memory", lambda: 0)
    with pytest.raises(tq.TooLargeError, match="4,303,355,904 rows"):
        next(parquet.chunks(folder, lambda rows: 0, kept=True))


def test_a_stream_and_a_name_that_is_not_utf_8(tmp_path):
    table, path = (
        pl.DataFrame({"a": [1, 2], "^b.*$": [3, 4]}),
        tmp_path / "\udcff" / "\udcfe.parquet",
    )
    path.parent.mkdir()
    writing.write([table[:1], table[1:]], path)
    for source in (path, path.parent, io.BytesIO(path.read_bytes())):
        assert pl.concat(chunk.frame for chunk in chunks(source)).equals(table)
