"""Loads against a batch of distances, and spanned lengths against scikit-bio."""

from functools import partial

import numpy as np
import skbio
from skbio.diversity import alpha_diversity

import treequery as tq
from benchmarks import inputs
from benchmarks.harness import best, figure, ms, row, table, times

N = 10**6
SETS, MEMBERS = 1000, 200


def on_shape(shape, rng):
    parent = inputs.parents(N, shape, rng)
    lengths = inputs.lengths(parent, rng)
    tree, (u, v) = tq.Tree.from_parents(parent, lengths), rng.integers(0, N, (2, N))
    batch, distances = best(partial(tree.distance, u, v), 4)
    cells = [figure(batch / N * 1e9)]
    for weights in (None, rng.integers(1, 1000, N), rng.random(N)):
        seconds, loads = best(partial(tree.loads, u, v, weights), 4)
        assert np.isclose(loads @ lengths, np.sum(distances * (1 if weights is None else weights)))
        cells.append(figure(seconds / batch))
    spanned, (_, found) = best(partial(tree.spanned_length, np.r_[u, v], np.r_[:N, :N]), 2)
    assert np.allclose(found, distances)
    changing = iter(rng.random((2, N)))  # or else the second call would reuse the table
    total = best(lambda: tree.total_distance(weights=next(changing)), 2)[0]
    assert np.isclose(tree.total_distance(0), tree.distance(0, tree.nodes).sum())
    row(shape, *cells, ms(spanned), ms(total))


def diversity(path, rng):
    tree, theirs = tq.read(path), skbio.TreeNode.read(str(path), convert_underscores=False)
    tips = tree.leaves
    present = rng.random((SETS, len(tips))) < MEMBERS / len(tips)
    options = {"taxa": tips.tolist(), "tree": theirs, "validate": False}
    peer, expected = best(partial(alpha_diversity, "faith_pd", present.astype(int), **options), 3)
    sets, members = np.nonzero(present)
    own, (_, found) = best(partial(tree.spanned_length, tips[members], sets, to_root=True))
    assert np.allclose(found, expected)
    title = f"Faith's diversity of {SETS:,} sets of about {MEMBERS} tips of microbes.nwk"
    table(f"{title} (target: 10x)", "scikit-bio ms", "treequery ms", "speed-up")
    row(ms(peer), ms(own), times(peer / own))


def run(options):
    rng = np.random.default_rng(5)
    table(
        "10^6 routes on 10^6 nodes: loads in d, the time of one distance (target: 4 d a route)",
        *("shape", "d, ns", "counts", "integer weights", "float weights"),
        *("spanned_length of 10^6 pairs, ms", "total_distance of all, ms"),
    )
    for shape in inputs.SHAPES + inputs.OTHER_SHAPES:
        on_shape(shape, rng)
    if options.data:
        diversity(options.data / "microbes.nwk", rng)
