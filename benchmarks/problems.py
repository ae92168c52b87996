"""The three problems, from arrays to answers, against expert C++."""

import functools
import gc
import tracemalloc

import numpy as np
import polars as pl

import treequery as tq
from benchmarks import inputs
from benchmarks.harness import ROOT, both, geometric_mean, ms, process, row, table, times
from treequery.problems import PROBLEMS

N = 10**6
ROUNDS = 4  # the two sides take turns, since a noisy spell can outlast one of them


def compile_tuned(folder):
    flags = ["-O3", "-march=native", "-std=c++17"]
    process(["g++", *flags, "-o", folder / "tuned", ROOT / "benchmarks" / "tuned.cpp"])
    return folder / "tuned"


def read_answers(path):
    return pl.read_csv(path, has_header=False).to_numpy()[:, 0]


def against_tuned(folder):
    tuned, source, output = compile_tuned(folder), folder / "input", folder / "output"
    headings = "C++ ms", "treequery ms", "speed-up", "one thread"
    table("Build and queries against tuned.cpp, n = q = 10^6", "problem", "shape", *headings)
    for name, solve in PROBLEMS.items():
        ratios = {}
        for shape in inputs.SHAPES + inputs.OTHER_SHAPES:
            case = inputs.problem(name, N, shape)
            inputs.write_problem(source, *case)
            rounds = []
            for _ in range(ROUNDS):
                *ours, answers = both(functools.partial(solve, *case), repeats=3)
                rounds.append([float(process([tuned, name], source, output)), *ours])
            peer, ours, alone = np.min(rounds, axis=0)
            assert np.array_equal(answers, read_answers(output))
            ratios[shape] = peer / ours, peer / alone
            row(name, shape, ms(peer), ms(ours), *map(times, ratios[shape]))
        means = map(geometric_mean, zip(*map(ratios.get, inputs.SHAPES), strict=True))
        row(f"**{name}**", "mean of the first six", "", "", *(f"**{times(m)}**" for m in means))


def kept_bytes(parent, values):
    gc.collect()
    tracemalloc.start()
    tree = tq.Tree.from_parents(parent)
    prices = tree.along(values)
    prices.max_rise([0], [1]), prices.max_rise([0], steps=[5])
    gc.collect()
    kept = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    return kept


def run(options):
    against_tuned(options.folder)
    table("Bytes a node kept by a tree and one max_rise index", "values", *inputs.SHAPES)
    rng = np.random.default_rng(0)
    trees = [inputs.parents(N, shape, rng) for shape in inputs.SHAPES]
    kinds = {"32-bit": rng.integers(0, 2**31, N), "64-bit": rng.integers(0, 2**60, N)}
    for kind, values in (kinds | {"float": rng.random(N)}).items():
        kept_bytes(trees[0], values)  # compiles
        row(kind, *(round(kept_bytes(parent, values) / N) for parent in trees))
