"""Timing, fresh processes and Markdown tables."""

import contextlib
import json
import math
import os
import subprocess
import sys
import time
from pathlib import Path

import treequery as tq

ROOT = Path(__file__).parents[1]
COMMAND = [sys.executable, "-m", "treequery"]
REPEATS = 7
BUDGET = 4  # seconds; a slow job is repeated less

# An installed package has its bytecode, and a process without it starts several times slower.
ENVIRONMENT = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}


def best(job, repeats=REPEATS):
    """The least time of several runs, and the result. The first run may compile."""
    times = []
    while len(times) < 2 or (len(times) < repeats and sum(times[1:]) < BUDGET):
        result = None
        start = time.perf_counter()
        result = job()
        times.append(time.perf_counter() - start)
    return min(times), result


@contextlib.contextmanager
def one_thread():
    tq.set_threads(1)
    try:
        yield
    finally:
        tq.set_threads(None)


def both(job, repeats=REPEATS):
    """`best` with all threads and with one: two times, and the result."""
    with one_thread():
        alone = best(job, repeats)[0]
    together, result = best(job, repeats)
    return together, alone, result


def process(command, source=None, output=None, **environment):
    """Run a command to its end; return its standard error."""
    with Path(source or os.devnull).open("rb") as i, Path(output or os.devnull).open("wb") as o:
        environment = ENVIRONMENT | {k: str(v) for k, v in environment.items()}
        streams = {"stdin": i, "stdout": o, "stderr": subprocess.PIPE}
        done = subprocess.run(list(map(str, command)), env=environment, check=False, **streams)
    assert done.returncode == 0, done.stderr.decode()
    return done.stderr.decode()


def isolated(function, *arguments):
    """Call a benchmark's function in a new process, so that its peak memory is its own."""
    call = f"{function.__name__}(*{arguments!r})"
    code = f"import json; from {function.__module__} import *; print(json.dumps({call}))"
    output = subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, env=ENVIRONMENT)
    return json.loads(output)


def memory(field="VmHWM"):
    """This process's peak (or, for VmRSS, present) resident bytes. Linux only."""
    return int(Path("/proc/self/status").read_text().split(f"{field}:")[1].split()[0]) * 1024


def reset_peak():
    """Returns the present resident bytes, from which the peak starts again."""
    Path("/proc/self/clear_refs").write_text("5")
    return memory("VmRSS")


def geometric_mean(ratios):
    return math.prod(ratios) ** (1 / len(ratios))


def table(title, *headings):
    print(f"\n### {title}\n")
    row(*headings)
    row(*["---"] * len(headings))


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def figure(number):
    return f"{number:,.0f}" if number >= 10 else f"{number:.2g}" if number < 1 else f"{number:.1f}"


def ms(seconds):
    return figure(seconds * 1e3)


def times(ratio):
    return f"{figure(ratio)}x"
