"""A taxdump folder against taxopy, a wide CSV against a tall one, and a tiny CSV."""

import functools
import time

import numpy as np
import polars as pl

import treequery as tq
from benchmarks.harness import ROOT, best, isolated, memory, ms, row, table, times

TAXA = 2_700_000
RANKS = ("superkingdom", "phylum", "class", "order", "family", "genus", "species")


def _write_dmp(path, *fields):
    """Each field is a Series, or a constant."""
    cells = [pl.lit(field) for field in fields]
    line = pl.concat_str(cells, separator="\t|\t") + "\t|"
    pl.select(line).write_csv(path, include_header=False, quote_style="never")


def write_taxdump(folder, taxa=TAXA, seed=0):
    """A made-up nodes.dmp, names.dmp and merged.dmp, shaped as NCBI's. Returns the ids.

    The root is 1. Below it are the seven `RANKS`, with clades above genera and strains below
    species. Half of the taxa have a synonym too, and one id is retired for every 30 taxa.
    """
    rng, retired = np.random.default_rng(seed), taxa // 30
    levels = ["no rank", *RANKS[:5], "clade", *RANKS[5:], "strain"]
    shares = [0, 2e-6, 1e-4, 3e-4, 1e-3, 4e-3, 0.01, 0.04, 0.8]
    sizes = [max(1, int(share * taxa)) for share in shares]
    sizes.append(taxa - sum(sizes))
    starts = np.cumsum([0, *sizes])
    parent = np.zeros(taxa, np.int64)
    for level in range(1, len(levels)):
        skewed = rng.random(sizes[level]) ** 3 * sizes[level - 1]
        parent[starts[level] : starts[level + 1]] = starts[level - 1] + skewed.astype(np.int64)
    numbers = 2 + rng.permutation(taxa + retired)
    ids = np.r_[1, numbers[: taxa - 1]]
    order = np.argsort(ids)
    own, above = pl.Series(ids[order]), pl.Series(ids[parent][order])
    rank = pl.Series(levels).gather(np.repeat(np.arange(len(levels)), sizes)[order])
    division = pl.Series(rng.integers(0, 12, taxa))
    flags = (division, 1, 11, 1, 0, 1, 1, 0)
    _write_dmp(folder / "nodes.dmp", own, above, rank, "XX", *flags, "")

    named = np.sort(np.r_[0:taxa, 0:taxa:2])
    is_first = pl.Series(np.diff(named, prepend=-1) > 0).cast(pl.UInt32)
    name = pl.Series(["Olim nominatum ", "Exemplum fictum "]).gather(is_first)
    kind = pl.Series(["synonym", "scientific name"]).gather(is_first)
    _write_dmp(folder / "names.dmp", own[named], name + own[named].cast(pl.String), "", kind)

    old, new = np.sort(numbers[taxa : taxa + retired]), rng.choice(ids, retired)
    _write_dmp(folder / "merged.dmp", pl.Series(old), pl.Series(new))
    return own.to_numpy()


def first_lca(reader, folder, u, v):
    """From the files to the name of one LCA, in a process that has only imported the reader."""
    if reader == "taxopy":
        import taxopy

        start = time.perf_counter()
        taxa = taxopy.TaxDb(taxdb_dir=folder, keep_files=True)
        name = taxopy.find_lca([taxopy.Taxon(u, taxa), taxopy.Taxon(v, taxa)], taxa).name
        return time.perf_counter() - start, memory(), name
    start = time.perf_counter()
    tree = tq.read(folder)
    lca = tree.lca(u, v)
    seconds, peak = time.perf_counter() - start, memory()
    return seconds, peak, tree["name"][tree.nodes == lca][0]


def taxdump(folder):
    ids = write_taxdump(folder)
    arguments = str(folder), int(ids[1000]), int(ids[-1000])
    own, own_peak, name = min(isolated(first_lca, "treequery", *arguments) for _ in range(3))
    peer, peer_peak, expected = isolated(first_lca, "taxopy", *arguments)
    assert name == expected
    headings = "taxopy ms", "treequery ms", "ratio", "target", "taxopy MiB", "treequery MiB"
    table(f"A taxdump of {TAXA:,} taxa with names, to a first lca", *headings)
    row(ms(peer), ms(own), times(peer / own), "5x", peer_peak >> 20, own_peak >> 20)


def _cells(kind, count, rng):
    """A column as it is written, and as it should be read."""
    numbers = pl.Series(rng.integers(1, 10**5, count))
    if kind == "integers":
        return numbers, numbers
    if kind == "text":
        return ("x" + numbers.cast(pl.String),) * 2
    floats = numbers / 16
    if kind == "floats":
        return floats, floats
    floats = floats.set(numbers % 10 == 0, None)
    return floats.cast(pl.String).fill_null("NA"), floats


def _seconds_to_read(path, rows, written, expected):
    columns = {"id": range(1, rows + 1), "parent": range(rows)}
    columns |= {f"c{at}": written.slice(at, rows) for at in range(0, len(written), rows)}
    pl.DataFrame(columns).write_csv(path)
    seconds, tree = best(functools.partial(tq.read, path, "id", "parent"), 3)
    assert np.array_equal(tree["c0"], expected[:rows].to_numpy(), expected.dtype.is_float())
    return seconds


def wide(folder):
    headings = "100,000 x 10 ms", "200 x 5,000 ms", "ratio (target 2x at most)"
    headings += ("Polars' read_csv of the wide one, ms",)
    table("A CSV of 10^6 cells, tall and wide", "cells", *headings)
    for kind in ("integers", "floats", "floats and NA", "text"):
        cells = _cells(kind, 10**6, np.random.default_rng(1))
        tall, broad = (_seconds_to_read(folder / "t.csv", rows, *cells) for rows in (10**5, 200))
        peer = best(functools.partial(pl.read_csv, folder / "t.csv", null_values="NA"), 3)[0]
        row(kind, ms(tall), ms(broad), times(broad / tall), ms(peer))


def tiny():
    path = ROOT / "examples" / "towns.csv"
    node, parent = pl.read_csv(path).columns[:2]
    own, tree = best(functools.partial(tq.read, path, node, parent))
    peer, frame = best(functools.partial(pl.read_csv, path))
    assert len(tree) == len(frame)
    table(f"A CSV of {len(frame)} rows", "Polars' read_csv ms", "tq.read ms")
    row(ms(peer), ms(own))


def run(options):
    taxdump(options.folder)
    wide(options.folder)
    tiny()
