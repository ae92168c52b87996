"""Fuzz a parser with atheris, under bounds checks: `python tests/fuzz.py newick|integers ...`.

`newick` covers NEXUS and annotations too. Further arguments go to libFuzzer, as in
`-max_total_time=600`. Compiled code reports no coverage, so each input also runs through the
kernels' Python source, which does.
"""

import contextlib
import importlib
import inspect
import os
import re
import sys
import tempfile
from pathlib import Path

os.environ["NUMBA_BOUNDSCHECK"] = "1"

import atheris
import numpy as np

import parsers
from treequery.kernels import decimals, newick, newick_annotations, newick_words

MODULES = "integers", "decimals", "newick_words", "newick", "newick_annotations"
PYTHON_INTRINSICS = {
    "larger": max,
    "smaller": min,
    "unsigned": int,
    "choose": lambda condition, yes, no: yes if condition else no,
    "fused_multiply_add": lambda a, b, c: a * b + c,
    "word": lambda data, at: int.from_bytes(bytes(data[at : at + 8]), "little"),
    "lowest_bit": lambda number: ((number & -number).bit_length() - 1) % 65,
}


def as_python(name, known):
    """A module's kernels as instrumented Python functions that call one another."""
    module = importlib.import_module(f"treequery.kernels.{name}")
    space = {}
    exec(re.sub(r"(?m)^@(kernel|inline).*$", "", inspect.getsource(module)), space)
    space |= known
    for key, value in list(space.items()):
        if key not in known and inspect.isfunction(value) and value.__globals__ is space:
            known[key] = atheris.instrument_func(value)


def explore_newick(content, python):
    data = content + bytes(newick_words.PADDING)

    def places():
        return [0] * len(data)

    def spans():
        return newick_words.Spans(places(), places())

    python["statement_end"](data, 0, len(content), True)
    _, at = python["split_words"](data, 0, ord("="), spans())
    data = data[at + 1 :] if content.startswith(b"#") and at < len(content) else data
    nodes = newick.Nodes(*(places() for _ in newick.Nodes._fields))
    outcome, _, count = python["find_shape"](data, nodes)
    if outcome == newick.DONE:
        found = newick_annotations.Annotations(places(), spans(), spans())
        python["find_annotations"](data, nodes.start[1 : count + 1], found)
        python["read_nodes"](data, 1, count + 1, decimals.powers_of_ten(), 4096, nodes)


def explore_integers(content, python):
    python["parse_tokens"](content, [0] * len(content.split()))


def main():
    python, name = dict(PYTHON_INTRINSICS), sys.argv.pop(1)
    for module in MODULES:
        as_python(module, python)
    explore = {"newick": explore_newick, "integers": explore_integers}[name]

    def try_one(content):
        getattr(parsers, f"check_{name}")(content)
        with np.errstate(all="ignore"), contextlib.suppress(OverflowError):  # kernels wrap
            explore(content, python)

    with tempfile.TemporaryDirectory() as corpus:
        for number, seed in enumerate(parsers.TREES + parsers.NEXUS if name == "newick" else []):
            Path(corpus, str(number)).write_bytes(seed)
            try_one(seed)  # compiles, before libFuzzer starts its clock
        atheris.Setup([*sys.argv, corpus], try_one)
        atheris.Fuzz()


if __name__ == "__main__":
    main()
