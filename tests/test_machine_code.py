"""Where machine code comes from: the wheel's library, the cache, or Numba."""

import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

import treequery as tq
from processes import TOWNS, TRIPS, output_of, script
from treequery.kernels import integers, nearest
from treequery.runtime.build import families

JOB = """
    import sys, numpy as np
    from treequery.kernels import integers
    out = np.zeros(30, np.uint8)
    size = integers.print_lines(np.array([40]), out)
    source = "cache" if "llvmlite" in sys.modules else "library"
    print(out[: size - 1].tobytes().decode(), "numba" if "numba" in sys.modules else source)
"""


@pytest.fixture
def package(tmp_path):
    skipped = shutil.ignore_patterns("__pycache__", "*.so")
    return shutil.copytree(Path(tq.__file__).parent, tmp_path / "treequery", ignore=skipped)


def job(package, **env):
    own = {"PYTHONPATH": package.parent, "NUMBA_CACHE_DIR": "", "NUMBA_BOUNDSCHECK": 0}
    return script(JOB, env=own | env)


def change(package, file, old, new):
    source = (package / file).read_text()
    assert old in source
    (package / file).write_text(source.replace(old, new))


def test_the_cache_and_the_library(package):
    racers = [job(package) for _ in range(2)]
    assert [output_of(racer)[:2] for racer in racers] == ["40", "40"]
    assert output_of(job(package)) == "40 cache"

    (file,) = package.rglob("*print_lines*.o")
    good = file.read_bytes()
    file.write_bytes(good[:500] + bytes(50) + good[550:])
    assert output_of(job(package)) == "40 numba"

    if linker := shutil.which("cc"):
        library = package / "runtime" / "kernels.built.so"
        subprocess.run([linker, "-shared", "-o", library, *package.rglob("*.o")], check=True)
        assert output_of(job(package)) == "40 library"
        if "X86_V3" in np.show_config("dicts")["SIMD Extensions"].get("found", ()):
            older = job(package, NPY_DISABLE_CPU_FEATURES="X86_V3")
            assert output_of(older) == "40 cache"

    # A change in another file, to something that the kernel calls.
    change(package, "runtime/intrinsics.py", "number.bitwidth - 1", "number.bitwidth + 3")
    assert output_of(job(package)) == "040 numba"


def test_nowhere_to_write_and_a_kernel_that_prints(package):
    """Permissions do not stop root, so files stand where the folders would be made."""
    for folder in [package, *filter(Path.is_dir, package.iterdir())]:
        (folder / "__pycache__").touch()
    change(package, "kernels/integers.py", "    at = 0\n", "    at = 0\n    print(len(out))\n")
    home = package / "__pycache__"
    assert output_of(job(package, HOME=home, XDG_CACHE_HOME=home)) == "30\n40 numba"
    assert not list(package.parent.rglob("*.o"))


def test_the_second_run_of_the_commands_needs_no_numba(write):
    code = """
        import sys
        from treequery.cli import main
        numbers, pairs, *tree = sys.argv[1:]
        assert main(["solve", "climb", numbers]) == 0
        print("polars" in sys.modules)
        assert main(["pairs", tree[0], pairs, *tree[1:], "--get=max_rise:price", "--locate"]) == 0
        assert main(["place", *tree, "-k2"]) == 0
        print("numba" in sys.modules)
    """
    given = write("numbers", "2 1 2 2 1 1 2 2"), TRIPS, *TOWNS
    lines = [output_of(script(code, *given)).splitlines() for _ in range(2)][1]
    assert (lines[1], lines[-1]) == ("False", "False")


def test_every_kernel_has_a_symbol_of_its_own():
    symbols = [
        kernel.symbol(variant) for family in families().values() for kernel, variant in family
    ]
    assert len(set(symbols)) == len(symbols) > 100


def test_an_undeclared_type_is_an_error():
    numbers, out = np.arange(4), np.zeros(200, np.uint8)
    assert integers.print_lines(numbers, out) == 8
    unaligned = np.zeros(33, np.uint8)[1:].view(np.int64)
    for wrong in (
        *(numbers.astype(dtype) for dtype in ("int32", "uint64", "float64", ">i8", object)),
        *(numbers[::2], numbers.reshape(2, 2), numbers[0, ...], unaligned, [1, 2], 3, None),
    ):
        with pytest.raises(TypeError, match="print_lines is not declared for"):
            integers.print_lines(wrong, out)
    with pytest.raises(TypeError, match="not declared"):
        integers.print_lines(numbers)
    parent, lengths = np.zeros(2, np.int32), np.zeros(2)
    for found in ((parent, numbers), (parent,), parent):
        with pytest.raises(TypeError, match="not declared"):
            nearest.from_below(parent, lengths, found)
