"""Fuzz a parser with atheris, under bounds checks: `python tests/fuzz.py newick|integers ...`.

Further arguments go to libFuzzer, as in `-max_total_time=600`. Compiled code reports no coverage,
so each input also runs through the kernels' Python source, which does.
"""

import contextlib
import os
import sys

os.environ["NUMBA_BOUNDSCHECK"] = "1"

import atheris
import numpy as np

import parsers
from treequery.kernels import decimals, integers, newick

PYTHON_INTRINSICS = {
    "larger": max,
    "smaller": min,
    "unsigned": int,
    "fused_multiply_add": lambda a, b, c: a * b + c,
    "word": lambda data, at: int.from_bytes(bytes(data[at : at + 8]), "little"),
    "lowest_bit": lambda number: ((number & -number).bit_length() - 1) % 65,
}


def as_python(module, known):
    """A module's kernels as instrumented Python functions that call one another."""
    space = vars(module) | known
    for name, value in vars(module).items():
        if name not in known and hasattr(value, "py_func"):
            function = type(value.py_func)(value.py_func.__code__, space)
            space[name] = known[name] = atheris.instrument_func(function)


def main():
    python = dict(PYTHON_INTRINSICS)
    for module in (integers, decimals, newick):
        as_python(module, python)
    powers, name = decimals.powers_of_ten(), sys.argv.pop(1)

    def explore(content):
        room = len(content) + 2
        if name == "newick":
            parsed = newick.Parsed(*([0] * room for _ in newick.Parsed._fields))
            python["parse"](content + b"\0", 0, powers, 4096, parsed)
        else:
            python["parse_tokens"](content, [0] * len(content.split()))

    def try_one(content):
        getattr(parsers, f"check_{name}")(content)
        with np.errstate(all="ignore"), contextlib.suppress(OverflowError):  # kernels wrap
            explore(content)

    atheris.Setup(sys.argv, try_one)
    atheris.Fuzz()


if __name__ == "__main__":
    main()
