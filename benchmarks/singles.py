"""One query and a batch of ten, in units of one `mrca` call of tskit on the same tree."""

import numpy as np
import tskit

import treequery as tq
from benchmarks import inputs
from benchmarks.harness import best, row, table

N = 10**6
CALLS = 20_000


def build_tskit(parent, lengths):
    age, child = -inputs.sum_to_root(parent, lengths), np.flatnonzero(parent >= 0)
    child = child[np.lexsort((child, parent[child], age[parent[child]]))].astype(np.int32)
    tables, above = tskit.TableCollection(1), parent[child].astype(np.int32)
    tables.nodes.set_columns(flags=np.ones(N, np.uint32), time=age)
    tables.edges.set_columns(left=np.zeros(N - 1), right=np.ones(N - 1), parent=above, child=child)
    return tables.tree_sequence().first()


def each(ask, u, v):
    """Seconds a call, and the answers. Every side pays for one lambda."""
    seconds, answers = best(lambda: list(map(ask, u, v)), 5)
    return seconds / len(u), answers


def calls_on(tree, values):
    prices, below = tree.along(values), tree.subtrees(values)
    return {
        "depth": lambda u, v: tree.depth(u),
        "size": lambda u, v: tree.size(u),
        "parent, default": lambda u, v: tree.parent(u, default=None),
        "eccentricity": lambda u, v: tree.eccentricity(u),
        "is_ancestor": lambda u, v: tree.is_ancestor(u, v),
        "lca": lambda u, v: tree.lca(u, v),
        "distance, default": lambda u, v: tree.distance(u, v, default=np.nan),
        "jump, default": lambda u, v: tree.jump(u, v, 2, default=None),
        "max_rise": lambda u, v: prices.max_rise(u, v),
        "max_rise, steps": lambda u, v: prices.max_rise(u, steps=5),
        "max_rise, locate": lambda u, v: prices.max_rise(u, v, locate=True),
        "max_rise, all three": lambda u, v: prices.max_rise(u, steps=5, locate=True, default=None),
        "subtrees max, locate": lambda u, v: below.max(u, locate=True),
    }


def run(options):
    rng = np.random.default_rng(1)
    parent = inputs.parents(N, "random", rng)
    lengths, (u, v) = inputs.lengths(parent, rng), rng.integers(0, N, (2, CALLS))
    peer, values, cells, units = build_tskit(parent, lengths), rng.integers(0, N, N), {}, []
    for kind in ("dense", "sparse", "text"):
        ids = inputs.ids(kind, N, rng)
        tree = tq.Tree.from_parents(ids[np.where(parent < 0, np.arange(N), parent)], lengths, ids)
        for name, ask in calls_on(tree, values).items():
            unit, tops = each(lambda a, b: peer.mrca(a, b), u.tolist(), v.tolist())
            one, singles = each(ask, ids[u].tolist(), ids[v].tolist())
            ten, batches = each(ask, list(ids[u].reshape(-1, 10)), list(ids[v].reshape(-1, 10)))
            whole = np.array(ask(ids[u], ids[v]), object)
            assert np.array_equal(np.array(singles, object).T, whole)
            assert np.array_equal(np.hstack([np.array(part, object) for part in batches]), whole)
            assert name != "lca" or np.array_equal(whole, ids[tops])
            cells.setdefault(name, []).append(f"{one / unit:.1f} / {ten / unit:.1f}")
            units.append(unit)
    title = f"One query / ten, on 10^6 nodes; the unit is {np.median(units) * 1e6:.2f} microseconds"
    table(title, "call", "dense ids", "sparse ids", "text ids")
    for name, figures in cells.items():
        row(name, *figures)
