"""Whole processes: `solve` against the textbook programs, start-up, and the first run."""

import functools
import sys
import time

import numpy as np

from benchmarks import inputs
from benchmarks.harness import COMMAND, ROOT, best, ms, process, row, table, times
from benchmarks.problems import compile_tuned, read_answers
from treequery.problems import PROBLEMS
from treequery.queries.aggregates import AGGREGATES

BARE = """
import gc, os
gc.disable()
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
import numba

@numba.njit(cache=True)
def add(a, b):
    return a + b

add(1, 2)
os._exit(0)
"""

TOWNS = [ROOT / "examples/towns.csv", "--node", "town", "--parent", "toward", "--length", "km"]
TRIPS = ROOT / "examples/trips.csv"
DEMO = [
    ["pairs", *TOWNS, TRIPS, "--get", "distance", "--get", "max_rise:price", "--locate"],
    ["place", *TOWNS, "-k", "3"],
]


def timed(command, *files, **environment):
    return best(functools.partial(process, command, *files, **environment), 5)[0]


def solve(options):
    folder, tuned = options.folder, compile_tuned(options.folder)
    source, theirs, ours = folder / "input", folder / "theirs", folder / "ours"
    headings = "treequery ms", "textbook ms", "speed-up", "one thread", "tuned.cpp ms"
    table("treequery solve, whole process, n = q = 2x10^6", "problem", "shape", *headings)
    for name in PROBLEMS:
        for shape in ("random", "deep"):
            inputs.write_problem(source, *inputs.problem(name, 2 * 10**6, shape))
            alone = timed([*COMMAND, "solve", name], source, ours, TREEQUERY_THREADS=1)
            own = timed([*COMMAND, "solve", name], source, ours)
            expert, against = timed([tuned, name], source, theirs), ["no --textbook", "", ""]
            assert np.array_equal(read_answers(ours), read_answers(theirs))
            if options.textbook:
                deep_stack = ["sh", "-c", 'ulimit -s unlimited; exec "$0"', options.textbook / name]
                peer = timed(deep_stack, source, theirs)
                assert np.array_equal(read_answers(ours), read_answers(theirs))
                against = [ms(peer), times(peer / own), times(peer / alone)]
            row(name, shape, ms(own), *against, ms(expert))


def start_up(folder):
    (folder / "bare.py").write_text(BARE)
    table("treequery solve at n = q = 2x10^5", "problem", "ms", "bare Numba process ms", "ratio")
    for name, answer in PROBLEMS.items():
        inputs.write_problem(folder / "input", *(case := inputs.problem(name, 200_000, "random")))
        own = timed([*COMMAND, "solve", name], folder / "input", folder / "ours")
        assert np.array_equal(read_answers(folder / "ours"), answer(*case))
        bare = timed([sys.executable, folder / "bare.py"])
        row(name, ms(own), ms(bare), f"{own / bare:.2f}")


def first_runs(folder):
    (folder / "tree.nwk").write_text("((a:1,b:2):1,c:3);")
    jobs = {"make demo": DEMO, "pairs": DEMO[:1], "place": DEMO[1:]}
    gets = ["--get=depth", "--get=max_rise:price", "--get=subtree_sum:people"]
    jobs["nodes"] = [["nodes", *TOWNS, *gets]]
    gets = ["--get=distance", *(f"--get={name}:price" for name in AGGREGATES)]
    jobs["pairs, distance and all six aggregates"] = [["pairs", *TOWNS, TRIPS, *gets]]
    jobs["nearest"] = [["nearest", *TOWNS, "kind=port"]]
    jobs["info, Newick"] = [["info", folder / "tree.nwk"]]
    jobs["convert"] = [["convert", *TOWNS, "-o", folder / "towns.parquet"]]
    jobs["plot"] = [["plot", *TOWNS, "--sites", "kind=port", "-o", folder / "towns.png"]]
    for name in PROBLEMS:
        inputs.write_problem(folder / name, *inputs.problem(name, 200_000, "random"))
        jobs[f"solve {name}"] = [["solve", name, folder / name]]
    table("From an empty kernel cache", "command", "first run s", "second run s", "compiled again")
    for number, (name, commands) in enumerate(jobs.items()):
        cache, seconds, files = folder / f"cache{number}", [], []
        for _ in range(2):
            start = time.perf_counter()
            for command in commands:
                process([*COMMAND, *command], NUMBA_CACHE_DIR=cache)
            seconds.append(f"{time.perf_counter() - start:.2f}")
            files.append({(file, file.stat().st_mtime_ns) for file in cache.rglob("*.nbc")})
        row(name, *seconds, len(files[1] - files[0]))


def run(options):
    solve(options)
    start_up(options.folder)
    first_runs(options.folder)
