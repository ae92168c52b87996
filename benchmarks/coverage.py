"""Placement against one Dijkstra run, and the least sum against its plain recurrence."""

import time
from functools import partial

import numpy as np
from scipy.sparse import csgraph, csr_array

import treequery as tq
from benchmarks import inputs
from benchmarks.harness import best, figure, isolated, memory, ms, row, table, times
from benchmarks.references import plain_median

N = 10**6


def dijkstra(parent, lengths, rng):
    """Its time from 1,000 sites, on a graph that is built already."""
    child = np.flatnonzero(parent >= 0)
    graph = csr_array((lengths[child], (child, parent[child])), shape=(N, N))
    sites = rng.choice(N, 1000, replace=False)
    return best(partial(csgraph.dijkstra, graph + graph.T, indices=sites, min_only=True), 2)[0]


def placements(tree):
    timed = [best(partial(tree.place_sites, k), 3) for k in (2, 100, 10_000)]
    timed.append(best(partial(tree.place_sites, radius=timed[1][1].radius), 3))
    for k, (_, (sites, radius)) in zip((2, 100, 10_000, 100), timed, strict=True):
        assert len(sites) <= k and np.isclose(tree.covering_radius(sites), radius)
        assert len(tree.place_sites(radius=radius * (1 - 1e-6)).sites) > len(sites)
    above, (sites, radius) = best(partial(tree.place_sites, 100, among="ancestors"), 3)
    assert np.isclose(tree.nearest_site(sites, among="ancestors").distance.max(), radius)
    return [*(seconds for seconds, _ in timed), above]


def least_sum(shape):
    """The times for 20 sites on 10^4 and 10^5 nodes, and the peak memory of the process."""
    rng, seconds = np.random.default_rng(4), []
    for n in (10**4, 10**5):
        parent = inputs.parents(n, shape, rng)
        tree = tq.Tree.from_parents(parent, inputs.lengths(parent, rng))
        own, (sites, total) = best(partial(tree.place_sites, 20, objective="sum"), 3)
        assert np.isclose(tree.nearest_site(sites).distance.sum(), total)
        moved = tree.place_sites(1, existing=sites[1:], objective="sum")  # no swap may help
        assert len(sites) == 20 and np.isclose(moved.total, total, rtol=1e-9)
        seconds.append(own)
    return *seconds, memory()


def flu(path):
    tree = tq.read(path)
    tips = {"candidates": tree.leaves, "targets": tree.leaves}
    table("flu.tre, once loaded", "job", "ms", "tips", "radius")
    for job in ({"radius": 0.005}, {"k": 5}):
        seconds, (sites, radius) = best(partial(tree.place_sites, **job, **tips))
        row(*(f"{k} = {v}" for k, v in job.items()), ms(seconds), len(sites), f"{radius:.5f}")

    start = time.perf_counter()
    expected = plain_median.least_sums(tree, tree.leaves.tolist(), 5)[-1]
    peer = time.perf_counter() - start
    own, (_, total) = best(partial(tree.place_sites, 5, objective="sum", **tips))
    assert np.isclose(total, expected, rtol=1e-9)
    title = "The 5 tips of flu.tre with the least sum (target: 20x)"
    table(title, "plain recurrence ms", "treequery ms", "speed-up")
    row(ms(peer), ms(own), times(peer / own))


def run(options):
    rng = np.random.default_rng(3)
    jobs = "k = 2", "k = 100", "k = 10,000", "a radius", "k = 100, ancestors"
    table("place_sites on 10^6 nodes: ms (against one SciPy Dijkstra run)", "shape", *jobs)
    for shape in inputs.SHAPES:
        parent = inputs.parents(N, shape, rng)
        lengths = inputs.lengths(parent, rng)
        peer, seconds = (
            dijkstra(parent, lengths, rng),
            placements(tq.Tree.from_parents(parent, lengths)),
        )
        row(shape, *(f"{ms(own)} ({own / peer:.2f})" for own in seconds))
    table(
        "The least sum for k = 20 (targets: at most 30x the time for 10x the nodes, and 2 GB)",
        *("shape", "10^4 nodes, ms", "10^5 nodes, ms", "growth", "peak GB"),
    )
    for shape in inputs.SHAPES + inputs.OTHER_SHAPES:
        small, large, peak = isolated(least_sum, shape)
        row(shape, ms(small), ms(large), times(large / small), figure(peak / 1e9))
    if options.data:
        flu(options.data / "flu.tre")
