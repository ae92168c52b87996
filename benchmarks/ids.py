"""Sparse and text ids against dense ones, and `distance_matrix` against scikit-bio."""

import functools

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa

import treequery as tq
from benchmarks import inputs
from benchmarks.harness import best, both, figure, ms, row, table, times

N = 10**6
REPEATS = 15  # fresh pages make the first few runs slow

# The kind of id, and the form in which a column of them is given.
FORMS = {
    "dense ids": ("dense", np.asarray),
    "sparse ids": ("sparse", np.asarray),
    "text, object array": ("text", np.asarray),
    "text, list": ("text", np.ndarray.tolist),
    "text, Polars": ("text", lambda ids: pl.Series(ids.tolist())),
    "text, pyarrow": ("text", pa.array),
    "text, pandas": ("text", pd.Series),
    "text of 23 to 28 bytes, Polars": ("long", lambda ids: pl.Series(ids.tolist())),
}


def ready(build, *arguments):
    """A tree that has found an id, so that no index of ids is left to be built later."""
    tree = build(*arguments)
    assert tree.contains(arguments[0][:1]).all()
    return tree


def time_form(ids, form, parent, lengths, u, v):
    """The seconds of each job, and some answers that do not depend on the ids."""
    above, child = ids[np.where(parent < 0, np.arange(N), parent)], parent >= 0
    ends, asked = (form(ids[child]), form(above[child])), (form(ids[u]), form(ids[v]))
    tree = tq.Tree.from_parents(above, lengths, ids)
    jobs = {
        "from_parents": functools.partial(tq.Tree.from_parents, form(above), lengths, form(ids)),
        "from_edges": functools.partial(tq.Tree.from_edges, *ends),
        "from_edges and a lookup": functools.partial(ready, tq.Tree.from_edges, *ends),
        "distance": functools.partial(tree.distance, *asked),
        "lca": functools.partial(tree.lca, *asked),
        "depth of nodes": lambda: tree.depth(tree.nodes),
        "parent of nodes": lambda: tree.parent(tree.nodes, default=ids[0]),
    }
    seconds, found = {}, {}
    for name, job in jobs.items():
        is_slow = ids.dtype == object and name.startswith("from")
        seconds[name], found[name] = best(job, REPEATS // 3 if is_slow else REPEATS)
    assert np.array_equal(found["parent of nodes"][child], above[child])
    hops = found["from_edges"].hops(*asked)
    return seconds, (found["distance"], found["depth of nodes"], tree.depth(found["lca"]), hops)


def kinds_of_id(rng):
    parent = inputs.parents(N, "random", rng)
    lengths, (u, v) = inputs.lengths(parent, rng), rng.integers(0, N, (2, N))
    ids = {kind: inputs.ids(kind, N, rng) for kind in ("dense", "sparse", "text")}
    ids["long"] = "Escherichia_coli_" + ids["text"]
    timed = {
        name: time_form(ids[kind], form, parent, lengths, u, v)
        for name, (kind, form) in FORMS.items()
    }
    # The first runs of a process wait for fresh pages, which would flatter the other kinds.
    again, expected = time_form(ids["dense"], np.asarray, parent, lengths, u, v)
    dense = timed["dense ids"][0]
    dense.update({job: min(seconds, dense[job]) for job, seconds in again.items()})
    table("Kinds of id, n = q = 10^6: ms (against dense)", "", *dense)
    for name, (seconds, answers) in timed.items():
        assert all(map(np.array_equal, answers, expected))
        row(name, *(f"{ms(own)} ({figure(own / dense[job])})" for job, own in seconds.items()))
    print("\nTargets: from_edges 3 (sparse) and 10 (text); distance 4 (Python's strs) and 2.5")
    print("(Arrow's); depth 1.5 (text).")


def matrix(path, rng):
    import skbio

    theirs, tree = skbio.TreeNode.read(str(path), convert_underscores=False), tq.read(path)
    peer, expected = best(theirs.cophenet, 3)
    headings = "tips", "scikit-bio ms", "treequery ms", "speed-up", "one thread"
    table(f"distance_matrix of the tips of {path.name} (target 2.5x)", *headings)
    tips = np.array(expected.ids, object)
    for name, order in ("in order", np.arange(len(tips))), ("shuffled", rng.permutation(len(tips))):
        *ours, found = both(functools.partial(tree.distance_matrix, tips[order]), 4)
        assert np.allclose(found[::10], expected.data[order[::10]][:, order], rtol=1e-9, atol=0)
        row(name, ms(peer), ms(ours[0]), *(times(peer / own) for own in ours))


def run(options):
    rng = np.random.default_rng(1)
    if options.data:
        matrix(options.data / "microbes.nwk", rng)
    kinds_of_id(rng)
