"""Compile every variant of every kernel, on all cores, and link them into the wheel's library.

    python -m treequery.runtime.build [LIBRARY]

With no library named, it only fills the cache.
"""

import collections
import gc
import importlib
import multiprocessing
import os
import pkgutil
import platform
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from treequery.limits import usable_cores
from treequery.runtime import entry
from treequery.runtime.jit import KERNELS
from treequery.runtime.machine_code import Function, cached_code


def families() -> dict[str, list[tuple[Function, int]]]:
    """Each kernel with each variant. Those of one family share their inline functions."""
    package = importlib.import_module("treequery.kernels")
    for module in pkgutil.walk_packages(package.__path__, "treequery.kernels."):
        importlib.import_module(module.name)
    found = collections.defaultdict[str, list[tuple[Function, int]]](list, entry=[(entry.ENTER, 0)])
    for kernel in KERNELS:
        variants = range(len(kernel.variants))
        found[kernel.label or kernel.function.__module__] += [(kernel, one) for one in variants]
    return found


def _compile(family: str) -> list[bytes]:
    gc.disable()  # Numba makes many objects and frees few
    codes = []
    for function, variant in families()[family]:
        if (code := cached_code(function, variant)) is None:
            raise RuntimeError(f"{function.name} needs Numba to run: does it print?")
        codes.append(code)
    return codes


def compile_all() -> list[bytes]:
    os.environ["NUMBA_OPT"] = "0"  # so that each kernel is optimised once, and not at every level
    sizes = {family: len(members) for family, members in families().items()}
    workers = min(usable_cores(), 8)
    with ProcessPoolExecutor(workers, multiprocessing.get_context("spawn")) as pool:
        largest_first = sorted(sizes, key=sizes.__getitem__, reverse=True)
        return [code for codes in pool.map(_compile, largest_first) for code in codes]


def link(library: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        os.environ |= {
            "NUMBA_CACHE_DIR": folder,
            "NUMBA_CPU_FEATURES": "",
            "NUMBA_BOUNDSCHECK": "0",
        }
        os.environ["NUMBA_CPU_NAME"] = "x86-64-v3" if platform.machine() == "x86_64" else "generic"
        files = []
        for number, code in enumerate(compile_all()):
            files.append(Path(folder, f"{number}.o"))
            files[-1].write_bytes(code)
        linker = os.environ.get("CC", "cc").split()
        subprocess.run([*linker, "-shared", "-s", "-o", library, *files, "-lm"], check=True)


if __name__ == "__main__":
    link(Path(sys.argv[1])) if sys.argv[1:] else compile_all()
