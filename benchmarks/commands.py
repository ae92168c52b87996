"""Whole processes, from a wheel that is built and installed outside the checkout."""

import sys
import time

import numpy as np

from benchmarks import inputs
from benchmarks.harness import ROOT, ms, process, row, table, times
from benchmarks.problems import compile_tuned, read_answers
from treequery.problems import PROBLEMS

TOWNS = [ROOT / "examples/towns.csv", "--node", "town", "--parent", "toward", "--length", "km"]
TRIPS = ROOT / "examples/trips.csv"
OWN_SIZES = {"climb": 200_000, "merchant": 50_000, "hotels": 100_000}
ROUNDS = 9


def seconds(command, *files, **environment):
    start = time.perf_counter()
    process(command, *files, PYTHONPATH="", **environment)
    return time.perf_counter() - start


def install(folder):
    """Returns the new environment's folder of programs."""
    pip = ["-m", "pip", "--quiet", "--disable-pip-version-check"]
    building = seconds([sys.executable, *pip, "wheel", "--no-deps", "-w", folder, ROOT])
    (wheel,) = folder.glob("*.whl")
    seconds([sys.executable, "-m", "venv", folder / "venv"])
    seconds([folder / "venv/bin/python", *pip, "install", wheel])
    table("The wheel", "seconds to build, with its build tools' install", "MB")
    row(f"{building:.0f}", f"{wheel.stat().st_size / 1e6:.1f}")
    return folder / "venv/bin"


def against_bare(programs, imports, *job):
    """The first run, the best run, and the bare process's best. The two take turns."""
    bare = [programs / "python", "-c", f"import {imports}, os; os._exit(0)"]
    rounds = [(seconds(bare, OPENBLAS_NUM_THREADS=1), seconds(*job)) for _ in range(ROUNDS)]
    floor, own = np.min(rounds, axis=0)
    return ms(rounds[0][1]), ms(own), ms(floor), f"{own / floor:.2f}"


def start_up(programs, folder):
    command, source, output = programs / "treequery", folder / "input", folder / "output"
    table("Start-up", "command", "first run ms", "best ms", "bare ms", "ratio")
    for name, n in OWN_SIZES.items():
        inputs.write_problem(source, *(case := inputs.problem(name, n, "random")))
        figures = against_bare(programs, "numpy", [command, "solve", name], source, output)
        assert np.array_equal(read_answers(output), PROBLEMS[name](*case))
        row(f"solve {name}, n = {n:,}", *figures)
    for name, *words in (
        ["info"],
        ["check"],
        ["convert", "-o", folder / "towns.parquet"],
        ["pairs", TRIPS, "--get=distance", "--get=max_rise:price", "--locate"],
        ["nodes", "--get=depth", "--get=subtree_sum:people"],
        ["groups", TOWNS[0], "--by=kind", "--get=lca"],
        ["nearest", "kind=port"],
        ["loads", TRIPS],
        ["place", "-k", "3"],
    ):
        row(name, *against_bare(programs, "numpy, polars", [command, name, *TOWNS, *words]))


def large_inputs(programs, options):
    folder, tuned = options.folder, compile_tuned(options.folder)
    source, theirs, ours = folder / "input", folder / "theirs", folder / "ours"
    headings = "treequery ms", "against tuned.cpp", "against the textbook"
    table("treequery solve, whole process, n = q = 2x10^6", "problem", "shape", *headings)
    for name in PROBLEMS:
        for shape in ("random", "deep"):
            inputs.write_problem(source, *inputs.problem(name, 2 * 10**6, shape))
            jobs = ([programs / "treequery", "solve", name], ours), ([tuned, name], theirs)
            rounds = [[seconds(job, source, output) for job, output in jobs] for _ in range(4)]
            (own, expert), textbook = np.min(rounds, axis=0), ""
            assert np.array_equal(read_answers(ours), read_answers(theirs))
            if options.textbook:
                deep_stack = ["sh", "-c", 'ulimit -s unlimited; exec "$0"', options.textbook / name]
                textbook = times(seconds(deep_stack, source, theirs) / own)
                assert np.array_equal(read_answers(ours), read_answers(theirs))
            row(name, shape, ms(own), times(expert / own), textbook)


def run(options):
    programs = install(options.folder)
    start_up(programs, options.folder)
    large_inputs(programs, options)
