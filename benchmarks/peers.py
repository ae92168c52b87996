"""Batches of `lca` and `distance`, against higra."""

import functools

import higra
import numpy as np

import treequery as tq
from benchmarks import inputs
from benchmarks.harness import best, both, ms, row, table, times

N = 10**6


def higra_order(parent):
    """higra wants the leaves first, and each parent after its children."""
    key = -inputs.depths(parent)
    key[np.bincount(parent[parent >= 0], minlength=N) == 0] = -N
    old = np.argsort(key)
    new = np.argsort(old)
    return old, new, np.r_[new[parent[old[:-1]]], N - 1]


def build_higra(algorithm, old, new, ordered, lengths):
    """higra has no distance query, so that is composed from its LCA."""
    tree = higra.Tree(ordered)
    index = tree.lowest_common_ancestor_preprocess(algorithm)
    far = higra.propagate_sequential_and_accumulate(tree, lengths[old], higra.Accumulators.sum)

    def distance(u, v):
        a, b = new[u], new[v]
        return far[a] + far[b] - 2 * far[index.lca(a, b)]

    return lambda u, v: old[index.lca(new[u], new[v])], distance


def build_ours(parent, lengths, ids=None):
    tree = tq.Tree.from_parents(parent, lengths, ids)
    tree.lca(tree.nodes[:1], tree.nodes[:1]), tree.distance(tree.nodes[:1], tree.nodes[:1])
    return tree


def against_higra(rng):
    headings = "higra ms", "treequery ms", "speed-up", "one thread"
    table("Against the better of higra's two indexes, n = q = 10^6", "shape", "job", *headings)
    for shape in ("random", "deep"):
        parent = inputs.parents(N, shape, rng)
        lengths, (u, v) = inputs.lengths(parent, rng), rng.integers(0, N, (2, N))
        ordering, order = best(functools.partial(higra_order, parent))
        builds = [
            best(functools.partial(build_higra, algorithm, *order, lengths))
            for algorithm in ("sparse_table", "sparse_table_block")
        ]
        *ours, tree = both(functools.partial(build_ours, parent, lengths))
        build = min(seconds for seconds, _ in builds)
        jobs = {"build": (build + ordering, ours), "build, higra's order given": (build, ours)}
        for at, ask in enumerate((tree.lca, tree.distance)):
            theirs = [best(functools.partial(asks[at], u, v)) for _, asks in builds]
            *ours, answers = both(functools.partial(ask, u, v))
            assert np.allclose(answers, theirs[0][1], rtol=1e-9, atol=1e-7)
            jobs[ask.__name__] = min(seconds for seconds, _ in theirs), ours
        for job, (peer, ours) in jobs.items():
            row(shape, job, ms(peer), ms(ours[0]), *(times(peer / own) for own in ours))


def run(options):
    rng = np.random.default_rng(1)
    against_higra(rng)
