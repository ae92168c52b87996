"""Saving and opening trees, writing tables, and `check`, each beside its nearest neighbour."""

import numpy as np
import polars as pl

import treequery as tq
from benchmarks import inputs
from benchmarks.harness import best, ms, row, table, times
from treequery.io.tables import checksum

N = 10**6
SHEET_ROWS = 20_000
REPEATS = 3


def timed(job):
    return best(job, REPEATS)


def node_table(kind, rng, shape="random"):
    parents = inputs.parents(N, shape, rng)
    ids = pl.Series(np.arange(1, N + 1))
    if kind != "dense":
        ids = ids * 1_000_003 + (2**60 if kind == "above 2^53" else 0)
    ids = "n" + ids.cast(pl.String) if kind == "text" else ids
    above = ids.gather(pl.Series(parents).scatter(np.flatnonzero(parents < 0), None))
    return pl.DataFrame({"id": ids, "up": above, "km": rng.random(N).round(3)})


def verified(path):
    with path.open("rb") as file:
        return checksum.verify(file)


def saved_trees(folder, rng):
    table(
        "A saved tree of 10^6 nodes, in ms",
        *("Ids", "Save", "Open", "Its checksum", "Against opening without (at most 1.3x)"),
    )
    path, opening = folder / "tree.parquet", {}
    for kind in ("dense", "sparse", "above 2^53", "text"):
        frame = node_table(kind, rng)
        tree = tq.Tree.from_table(frame, "id", "up", "km")
        saving = timed(lambda tree=tree: tree.save(path))[0]
        opening[kind], back = timed(lambda: tq.read(path))
        checking, state = timed(lambda: verified(path))
        assert state == "intact" and back.to_frame().equals(frame)
        ratio = opening[kind] / (opening[kind] - checking)
        row(kind, ms(saving), ms(opening[kind]), ms(checking), times(ratio))
    ratio = opening["above 2^53"] / opening["sparse"]
    print(f"\nIds above 2^53 against other sparse ids (at most 2x): {times(ratio)}")


def dirtied(frame, share, rng):
    """A share of the rows, in equal parts, get a fault of each kind that is cheap to plant."""
    parts = np.array_split(rng.choice(np.arange(1, N), int(share * N), replace=False), 5)
    ids, above, lengths = (column.clone() for column in frame)
    stranger = "nobody" if ids.dtype == pl.String else -7
    ids = ids.scatter(parts[0], ids[0]).scatter(parts[1], None)
    above = above.scatter(parts[2], stranger)
    lengths = lengths.scatter(parts[3], None).scatter(parts[4], -1)
    return pl.DataFrame([ids, above, lengths]), parts


def checks(folder, rng):
    table(
        "`check` of a CSV of 10^6 rows, in ms",
        *("Table", "Ids", "Faults", "`check`", "Reading the clean file", "Ratio (at most 2x)"),
    )
    clean, dirty = folder / "clean.csv", folder / "dirty.csv"
    roles = {"nodes": {"node": "id", "parent": "up"}, "edges": {"source": "id", "target": "up"}}
    for layout, kind, shape, share in [
        ("nodes", "dense", "random", 0.01),
        ("nodes", "dense", "path", 0.3),
        ("nodes", "sparse", "deep", 0.01),
        ("nodes", "text", "random", 0.01),
        ("edges", "dense", "random", 0.01),
        ("edges", "text", "deep", 0.01),
    ]:
        frame = node_table(kind, rng, shape)
        faulty, parts = dirtied(frame, share, rng)
        (frame if layout == "nodes" else frame.drop_nulls()).write_csv(clean)
        faulty.write_csv(dirty)
        names = roles[layout] | {"length": "km"}
        reading = timed(lambda names=names: tq.read(clean, **names))[0]
        checking, report = timed(lambda names=names: tq.check(dirty, **names))
        assert set(parts[1]) <= set(report.filter(kind="empty id")["row"])
        assert set(report.filter(kind="negative length")["row"]) <= set(parts[4])
        row(layout, kind, f"{len(report):,}", ms(checking), ms(reading), times(checking / reading))


def plain_tables(folder, rng):
    table("A tree as a plain table, in ms", "Format", "Rows", "`save`", "Polars, from a frame")
    frame = node_table("text", rng)
    sheet = pl.DataFrame({"id": range(SHEET_ROWS), "up": range(-1, SHEET_ROWS - 1)})
    sheet = sheet.with_columns(km=frame["km"].head(SHEET_ROWS))
    for suffix, rows, peer in [("csv", frame, frame.write_csv), ("xlsx", sheet, sheet.write_excel)]:
        tree, path = tq.Tree.from_table(rows, "id", "up", "km"), folder / f"table.{suffix}"
        theirs = timed(lambda peer=peer, path=path: peer(path))[0]
        ours = timed(lambda tree=tree, path=path: tree.save(path))[0]
        assert tq.read(path, "id", "up", "km").to_frame().equals(tree.to_frame())
        row(suffix, f"{len(rows):,}", ms(ours), ms(theirs))


def run(options):
    rng = np.random.default_rng(0)
    for part in (saved_trees, checks, plain_tables):
        part(options.folder, rng)
