"""Time and peak memory as trees grow, each figure from a process of its own."""

import contextlib
import os
import signal
import threading
import time

import numpy as np

import treequery as tq
from benchmarks import inputs
from benchmarks.harness import isolated, memory, ms, reset_peak, row, table

SIZES = (10**5, 10**6, 10**7)

FAMILIES = {
    "lca": lambda tree, values, u, v: tree.lca(u, v),
    "distance": lambda tree, values, u, v: tree.distance(u, v),
    "jump": lambda tree, values, u, v: tree.jump(u, v, 3, default=-1),
    "max_rise": lambda tree, values, u, v: tree.along(values).max_rise(u, v),
    "subtrees": lambda tree, values, u, v: tree.subtrees(values).sum(u),
    "covering_radius": lambda tree, values, u, v: tree.covering_radius(np.column_stack([u, v])),
    "nearest_site": lambda tree, values, u, v: tree.nearest_site(u[:100]),
    "place_sites": lambda tree, values, u, v: tree.place_sites(100),
}


def measure(family, n):
    for size in (5000, n):  # the first loads the kernels
        rng = np.random.default_rng(8)
        parent = inputs.parents(size, "random", rng)
        lengths, (values, u, v) = inputs.lengths(parent, rng), rng.integers(0, size, (3, size))
        before, start = reset_peak(), time.perf_counter()
        FAMILIES[family](tq.Tree.from_parents(parent, lengths), values, u, v)
    return time.perf_counter() - start, memory() - before


def climb_to_lca(parent, lengths, u, v):
    """The LCA and the distance, from the definition."""
    above, total = {}, 0.0
    while u >= 0:
        above[u], total, u = total, total + lengths[u], int(parent[u])
    total = 0.0
    while v not in above:
        total, v = total + lengths[v], int(parent[v])
    return v, total + above[v]


def huge(n, q):
    rng = np.random.default_rng(9)
    parent = inputs.parents(n, "random", rng)
    lengths, (u, v) = rng.random(n), rng.integers(0, n, (2, q))
    marks = [time.perf_counter()]
    tree = tq.Tree.from_parents(parent, lengths)
    marks.append(time.perf_counter())
    tops = tree.lca(u, v)
    marks.append(time.perf_counter())
    distances = tree.distance(u, v)
    marks.append(time.perf_counter())
    for i in range(1000):
        top, distance = climb_to_lca(parent, lengths, int(u[i]), int(v[i]))
        assert top == tops[i] and np.isclose(distance, distances[i])
    return np.diff(marks).tolist(), memory()


def interrupt(n):
    """The seconds from Ctrl-C to KeyboardInterrupt, in two batches that would take far longer."""
    rng, delays = np.random.default_rng(10), []
    tree = tq.Tree.from_parents(inputs.parents(n, "random", rng), rng.random(n))
    side, sets = rng.integers(0, n, 30_000), rng.integers(0, n, (10**4, 3000))
    for batch in (
        lambda k: tree.distance_matrix(side[:k]),
        lambda k: tree.covering_radius(sets[:k]),
    ):
        batch(3)
        threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT)).start()
        start = time.perf_counter() + 0.5
        with contextlib.suppress(KeyboardInterrupt):
            batch(None)
            raise AssertionError("the batch ended first")
        delays.append(time.perf_counter() - start)
    return delays


def run(options):
    title = "Build and n queries on a random tree: ms (peak bytes a node, answers included)"
    table(title, "family", *(f"{n:,}" for n in SIZES))
    for family in FAMILIES:
        results = [(n, *isolated(measure, family, n)) for n in SIZES]
        row(family, *(f"{ms(seconds)} ({peak // n})" for n, seconds, peak in results))
    table("From Ctrl-C to the exception on 10^7 nodes, in ms", "distance_matrix", "covering_radius")
    row(*map(ms, isolated(interrupt, 10**7)))
    if options.huge:
        steps, peak = isolated(huge, 10**8, 10**7)
        headings = "build s", "lca s", "distance s", "peak GB, inputs included"
        table("10^8 nodes and 10^7 queries, indexes included", *headings)
        row(*(f"{seconds:.1f}" for seconds in steps), f"{peak / 1e9:.1f}")
