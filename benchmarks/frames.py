"""Building from data in memory: awkward columns beside their plain neighbours, and the rest."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa

import treequery as tq
from benchmarks import inputs
from benchmarks.harness import best, figure, ms, row, table, times

N = 10**6
REPEATS = 3


def _timed(build, depths):
    seconds, tree = best(build, REPEATS)
    assert np.array_equal(tree.depth(tree.nodes), depths)
    return seconds


def neighbours(rng):
    parents = inputs.parents(N, "random", rng)
    depths, ids = inputs.depths(parents), np.arange(N)
    listed = parents.tolist()
    gappy = [None if parent < 0 else parent for parent in listed]
    frame = pd.DataFrame({"id": ids, "up": parents})
    words = [f"name of node {i}" for i in range(N)]
    zoned = pd.date_range("2020", periods=N, freq="s", tz="Europe/Paris")

    def from_list(values):
        return lambda: tq.Tree.from_parents(values)

    def from_ids(kind):
        series = frame["id"].astype(kind)
        return lambda: tq.Tree.from_parents(frame["up"], ids=series)

    def from_table(convert=lambda frame: frame, **unused):
        wide = convert(frame.assign(**unused))
        return lambda: tq.Tree.from_table(wide, "id", "up")

    numbers = from_table(x=rng.random(N))
    cases = [
        ("a list of parents with None", from_list(gappy), "with -1", from_list(listed)),
        ("categorical ids", from_ids("category"), "int64", from_ids("int64")),
        ("object ids", from_ids(object), "int64", from_ids("int64")),
        ("unused text", from_table(x=words), "floats", numbers),
        (
            "unused text, as objects",
            from_table(x=pd.Series(words, dtype=object)),
            "floats",
            numbers,
        ),
        ("unused text, in Polars", from_table(pl.from_pandas, x=words), "floats", numbers),
        ("unused text, in Arrow", from_table(pa.table, x=words), "floats", numbers),
        ("unused zoned times", from_table(x=zoned), "floats", numbers),
    ]
    table("Awkward input, 10^6 rows (target: 2x)", "Input", "ms", "Neighbour", "ms", "Ratio")
    for name, build, other, plain in cases:
        own, theirs = _timed(build, depths), _timed(plain, depths)
        row(name, ms(own), other, ms(theirs), times(own / theirs))


def _prefixes_in_python(paths):
    parent_of = {}
    for path in paths:
        while path and path not in parent_of:
            parent_of[path] = above = path.rpartition("/")[0]
            path = above
    return parent_of


def paths(rng):
    table("10^6 paths", "Shape", "Nodes", "from_paths, ms", "A dict in Python, ms", "Ratio")
    for shape, levels, names in (("5 levels, shared", 4, 12), ("4 levels, few shared", 3, 1000)):
        parts = [pl.Series(rng.integers(0, names, N)).cast(pl.String) for _ in range(levels)]
        parts.append(pl.Series(np.arange(N)).cast(pl.String) + ".txt")
        listed = pl.select(pl.concat_str(parts, separator="/dir_")).to_series().to_list()
        own, tree = best(lambda listed=listed: tq.Tree.from_paths(listed), 2)
        theirs, expected = best(lambda listed=listed: _prefixes_in_python(listed), 2)
        assert len(tree) == len(expected)
        assert tree.parent(listed[:1000]).tolist() == [expected[path] for path in listed[:1000]]
        row(shape, figure(len(tree)), ms(own), ms(theirs), times(theirs / own))


def _suggestion(tree, name):
    try:
        tree.depth(name)
    except tq.UnknownNodeError as error:
        return str(error)
    return ""


def others(rng):
    ids = pl.Series([f"sample_{i:07}" for i in range(N)])
    tree = tq.Tree.from_parents(ids.gather(np.arange(N) // 2), ids=ids)
    order = rng.permutation(N)
    values = pl.DataFrame({"id": ids.gather(order), "x": order})
    table("Other calls", "Call", "ms")
    seconds, joined = best(lambda: tree.with_columns(values, id="id"), REPEATS)
    assert np.array_equal(joined["x"], np.arange(N))
    row("with_columns, 10^6 shuffled text ids", ms(seconds))
    seconds, message = best(lambda: _suggestion(tree, "Sampel_0123456"), REPEATS)
    assert "sample_0123456" in message
    row("near ids among 10^6", ms(seconds))
    small = inputs.parents(10, "random", rng)
    child = np.flatnonzero(small >= 0)
    for name, build in {
        "from_parents": lambda: tq.Tree.from_parents(small),
        "from_edges": lambda: tq.Tree.from_edges(small[child], child),
    }.items():
        row(f"{name}, 10 nodes", ms(best(build, 1000)[0]))


def run(options):
    rng = np.random.default_rng(11)
    neighbours(rng)
    paths(rng)
    others(rng)
