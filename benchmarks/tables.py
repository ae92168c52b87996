"""A taxdump folder against taxopy, a wide CSV against a tall one, and a tiny CSV."""

import numpy as np
import polars as pl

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


def run(options):
    write_taxdump(options.folder)
