"""Values that change: against a rebuild, a C++ heavy-light decomposition, and a fresh object."""

import ctypes
import time
import tracemalloc

import numpy as np

import treequery as tq
from benchmarks import inputs
from benchmarks.harness import ROOT, figure, geometric_mean, ms, process, row, table, times

N = 10**6
STEPS = 50_000  # updates, and as many queries, in one run
ROUND = 1000
RUNS = 5
WORST = "tree of paths"
SHAPES = (*inputs.SHAPES, *inputs.OTHER_SHAPES, WORST)


def tree_of_paths(n):
    """The worst case: a binary tree of long paths, so a route crosses many, each at length."""
    node, length = np.arange(n), 254
    link = node // length
    return np.where(node % length, node - 1, (link + 1) // 2 * length - 1)


def parents(shape, rng):
    if shape != WORST:
        return inputs.parents(N, shape, rng)
    name, above, result = rng.permutation(N), tree_of_paths(N), np.full(N, -1)
    result[name[1:]] = name[above[1:]]
    return result


class Peer:
    def __init__(self, folder):
        flags = "-O3", "-march=native", "-std=c++17", "-shared", "-fPIC"
        library = folder / "heavy_light.so"
        process(["g++", *flags, "-o", library, ROOT / "benchmarks" / "heavy_light.cpp"])
        self.library = ctypes.CDLL(str(library))

    def build(self, tree, parent, values):
        order = tree.descendants(tree.root(0))
        self.library.build(N, parent.ctypes, order.ctypes, values.ctypes)

    def play(self, size, script):
        answers = np.empty(STEPS, np.int64)
        self.library.play(STEPS, size, *(part.ctypes for part in script), answers.ctypes)
        return answers


def timed(job, *arguments):
    start = time.perf_counter()
    result = job(*arguments)
    return time.perf_counter() - start, result


def loop(along, steps):
    answers = []
    for node, value, u, v in steps:
        along.update(node, value)
        answers.append(along.max_rise(u, v))
    return answers


def race(along, peer, size, rng):
    """The least seconds for an update and a query: ours and the peer's. Each run has new ones."""
    ours, theirs = [], []
    for _ in range(RUNS):
        script = rng.integers(0, N, (4, STEPS))
        steps = zip(*(script.tolist() if size == 1 else script.reshape(4, -1, size)), strict=True)
        own, answers = timed(loop, along, steps)
        other, expected = timed(peer.play, size, script)
        assert np.array_equal(np.ravel(answers), expected)
        ours.append(own), theirs.append(other)
    return min(ours) / STEPS, min(theirs) / STEPS


def against_fresh(tree, values, count, rng):
    """The time to update so many values and answer N queries, over that with a fresh object."""
    along, values, (u, v) = tree.along(values), values.copy(), rng.integers(0, N, (2, N))
    ours, theirs = [], []
    for _ in range(RUNS):
        loop(along, [(0, int(values[0]), 0, 1)])  # so that it has an index to keep up, or to drop
        nodes, new = rng.integers(0, N, (2, count))
        values[nodes] = new
        own, (answers,) = timed(loop, along, [(nodes, new, u, v)])
        other, expected = timed(lambda: tree.along(values).max_rise(u, v))
        assert np.array_equal(answers, expected)
        ours.append(own), theirs.append(other)
    return min(ours) / min(theirs)


def extra_bytes(tree, values):
    """What the first update and query add to an object that has been asked, and its peak."""
    tracemalloc.start()
    along = tree.along(values)
    along.max_rise(0, 1)
    before = tracemalloc.get_traced_memory()[0]
    loop(along, [(0, 1, 0, 1)])
    held, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return held / N, (peak - before) / N


def run(options):
    rng, peer = np.random.default_rng(16), Peer(options.folder)
    loop(tq.Tree.from_parents([-1, 0]).along([1, 2]), [(0, 1, 0, 1)])
    counts, singles, rounds, others = (1, 1000, 30_000, 10**5, N), {}, {}, {}
    for shape in SHAPES:
        parent, values = parents(shape, rng), rng.integers(0, N, N)
        tree = tq.Tree.from_parents(parent)
        tree.along(values).max_rise(0, 1)
        memory = extra_bytes(tree, values)
        rebuild = min(
            timed(lambda t, x: t.along(x).max_rise(0, 1), tree, values)[0] for _ in range(3)
        )
        along = tree.along(values)
        peer.build(tree, parent, values)
        singles[shape] = rebuild, *race(along, peer, 1, rng)
        rounds[shape] = race(along, peer, ROUND, rng)
        others[shape] = [against_fresh(tree, values, count, rng) for count in counts], memory

    headings = "rebuild ms", "C++ ns", "treequery ns", "against a rebuild", "time over C++'s"
    table("A Python loop of one update and one max_rise, n = 10^6", "shape", *headings)
    for shape, (rebuild, own, other) in singles.items():
        row(
            shape,
            ms(rebuild),
            ms(other * 1e6),
            ms(own * 1e6),
            times(rebuild / own),
            times(own / other),
        )
    row("target", "", "", "", "3,000x", "3x on random and deep")

    table(
        "Rounds of 1,000 updates and 1,000 queries", "shape", "C++ µs", "treequery µs", "speed-up"
    )
    for shape, (own, other) in rounds.items():
        row(shape, ms(other * 1e6), ms(own * 1e6), times(other / own))
    mean = geometric_mean([other / own for own, other in rounds.values()])
    row("geometric mean (target 2x)", "", "", times(mean))

    title = "So many updates, then 10^6 queries: time over a fresh object's; and bytes a node"
    table(title, "shape", *(f"{count:,}" for count in counts), "all held", "extra at the peak")
    for shape, (ratios, memory) in others.items():
        row(shape, *(f"{ratio:.2f}" for ratio in ratios), *map(figure, memory))
    row("target", *["1.3"] * len(counts), "", 100)
