"""The `pairs` command against Polars alone."""

import functools
import sys

import numpy as np
import polars as pl

import treequery as tq
from benchmarks import inputs
from benchmarks.harness import (
    COMMAND,
    best,
    ms,
    process,
    row,
    table,
)

N = 10**6

POLARS_ALONE = """
import sys, polars as pl
ids = pl.read_parquet(sys.argv[1], columns=["node"]).with_row_index("position")
pairs = pl.scan_csv(sys.argv[2])
for end in ("u", "v"):
    positions = ids.lazy().rename({"node": end, "position": f"{end}_position"})
    pairs = pairs.join(positions, on=end, how="left", maintain_order="left")
pairs.sink_csv(sys.argv[3])
"""

PEAK = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, file=sys.stderr)
"""


def pairs(folder, tree, rng):
    saved, source, output = folder / "tree.parquet", folder / "pairs.csv", folder / "out.csv"
    headings = "Polars alone ms", "treequery ms", "ratio", "treequery peak MiB"
    table("pairs, with text ids, on a saved tree of 10^6 nodes", "rows", "--get", *headings)
    ids = pl.Series(tree.nodes.tolist())
    for count in (10**7, 3 * 10**7):
        u, v = rng.integers(0, N, (2, count))
        pl.DataFrame({"u": ids.gather(u), "v": ids.gather(v)}).write_csv(source)
        alone = [sys.executable, "-c", POLARS_ALONE, saved, source, output]
        peer = best(functools.partial(process, alone), 2)[0]
        for get in ("distance", "lca") if count == 10**7 else ("distance",):
            command = [*COMMAND, "pairs", saved, source, "--get", get, "-o", output]
            own, peak = best(functools.partial(process, [sys.executable, "-c", PEAK, *command]), 2)
            expected = getattr(tree, get)(tree.nodes[u[-N:]], tree.nodes[v[-N:]])
            assert pl.read_csv(output)[get].tail(N).to_list() == expected.tolist()
            row(f"{count:,}", get, ms(peer), ms(own), f"{own / peer:.2f}", int(peak) >> 10)


def run(options):
    rng = np.random.default_rng(4)
    parent, ids = inputs.parents(N, "random", rng), inputs.ids("text", N, rng)
    above = np.where(parent < 0, None, ids[parent])
    tree = tq.Tree.from_parents(above, inputs.lengths(parent, rng), ids)
    tree.save(options.folder / "tree.parquet")
    pairs(options.folder, tree, rng)
