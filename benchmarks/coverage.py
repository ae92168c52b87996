"""Nearest sites against navis-fastcore and SciPy, and placement against one Dijkstra run."""

from functools import partial

import navis_fastcore
import numpy as np
from scipy.sparse import csgraph, csr_array

import treequery as tq
from benchmarks import inputs
from benchmarks.harness import best, both, ms, row, table, times

N = 10**6
SITES = 1000


def nearest(parent, lengths, sites):
    """The time of Dijkstra on a graph that is built already, and the row of the table."""
    child = np.flatnonzero(parent >= 0)
    graph = csr_array((lengths[child], (child, parent[child])), shape=(N, N))
    graph = graph + graph.T
    scipy, expected = best(partial(csgraph.dijkstra, graph, indices=sites, min_only=True))
    options = {"targets": sites, "weights": lengths.astype(np.float32)}
    fastcore, theirs = best(
        partial(navis_fastcore.geodesic_nearest, np.arange(N), parent, **options)
    )
    own, alone, found = both(partial(tq.Tree.from_parents(parent, lengths).nearest_site, sites))
    whole = best(lambda: tq.Tree.from_parents(parent, lengths).nearest_site(sites))[0]
    assert np.allclose(found.distance, expected)
    assert np.allclose(theirs[0][expected > 0], expected[expected > 0], rtol=1e-3)
    peer = min(scipy, fastcore)
    return scipy, [
        ms(fastcore),
        ms(scipy),
        ms(own),
        *(times(peer / t) for t in (own, alone, whole)),
    ]


def placements(tree):
    timed = [best(partial(tree.place_sites, k)) for k in (2, 100, 10_000)]
    timed.append(best(partial(tree.place_sites, radius=timed[1][1].radius)))
    for k, (_, (sites, radius)) in zip((2, 100, 10_000, 100), timed, strict=True):
        assert len(sites) <= k and np.isclose(tree.covering_radius(sites), radius)
        assert len(tree.place_sites(radius=radius * (1 - 1e-6)).sites) > len(sites)
    return [seconds for seconds, _ in timed]


def flu(path):
    tree = tq.read(path)
    tips = {"candidates": tree.leaves, "targets": tree.leaves}
    table("flu.tre, once loaded", "job", "ms", "tips", "radius")
    for job in ({"radius": 0.005}, {"k": 5}):
        seconds, (sites, radius) = best(partial(tree.place_sites, **job, **tips))
        row(*(f"{k} = {v}" for k, v in job.items()), ms(seconds), len(sites), f"{radius:.5f}")


def run(options):
    rng, placed = np.random.default_rng(3), {}
    headings = "fastcore ms", "SciPy ms", "treequery ms", "speed-up", "one thread", "with our build"
    table("The nearest of 1,000 sites for 10^6 nodes, against the faster peer", "shape", *headings)
    for shape in inputs.SHAPES:
        parent = inputs.parents(N, shape, rng)
        lengths = inputs.lengths(parent, rng)
        dijkstra, cells = nearest(parent, lengths, rng.choice(N, SITES, replace=False))
        row(shape, *cells)
        seconds = placements(tq.Tree.from_parents(parent, lengths))
        placed[shape] = [f"{ms(own)} ({own / dijkstra:.2f})" for own in seconds]
    jobs = "k = 2", "k = 100", "k = 10,000", "a radius"
    table("place_sites on 10^6 nodes: ms (against one SciPy Dijkstra run)", "shape", *jobs)
    for shape, cells in placed.items():
        row(shape, *cells)
    if options.data:
        flu(options.data / "flu.tre")
