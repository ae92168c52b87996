"""The disk cache of kernels, tried on a copy of the package."""

import shutil
from pathlib import Path

import pytest

import treequery as tq
from processes import output_of, script

JOB = """
    import numpy as np
    from treequery.kernels import newick
    from treequery.runtime import progress
    compiled = []
    progress.listeners.append(lambda *_: compiled.append(1))
    out = np.zeros(9, np.uint8)
    size = newick.write_labels(out, np.array([-1]), True, out)
    print(out[: size - 1].tobytes().decode(), "compiled" if compiled else "cached")
"""


@pytest.fixture
def package(tmp_path):
    skipped = shutil.ignore_patterns("__pycache__")
    return shutil.copytree(Path(tq.__file__).parent, tmp_path / "treequery", ignore=skipped)


def job(package, **env):
    return script(JOB, env={"PYTHONPATH": package.parent, "NUMBA_CACHE_DIR": ""} | env)


def test_several_cold_processes_at_once(package):
    racers = [job(package) for _ in range(4)]
    assert all(output_of(racer).startswith("#0") for racer in racers)
    assert output_of(job(package)) == "#0 cached"


def test_a_damaged_file(package):
    assert output_of(job(package)) == "#0 compiled"
    (file,) = package.rglob("*.nbc")
    good = file.read_bytes()
    for damaged in (b"", good[:-9], good[:2000] + bytes(50) + good[2050:]):
        file.write_bytes(damaged)
        assert output_of(job(package)) == "#0 compiled"
    assert output_of(job(package)) == "#0 cached"


def test_a_change_to_a_callee_in_another_file(package):
    assert output_of(job(package)) == "#0 compiled"
    callee = package / "kernels" / "integers.py"
    callee.write_text(callee.read_text().replace("np.uint64(_ZERO) +", "np.uint64(_ZERO + 1) +"))
    assert output_of(job(package)) == "#1 compiled"


def test_nowhere_to_write(package):
    """Permissions do not stop root, so files stand where the folders would be made."""
    for folder in [package, *filter(Path.is_dir, package.iterdir())]:
        (folder / "__pycache__").touch()
    home = package / "__pycache__"
    assert output_of(job(package, HOME=home, XDG_CACHE_HOME=home)) == "#0 compiled"
    assert not list(package.parent.rglob("*.nbc"))


def test_the_second_run_of_every_command_compiles_nothing(write, tmp_path):
    code = """
        import sys
        from treequery.cli import main
        from numba.core import event
        tree, pairs, numbers, out = sys.argv[1:]
        with event.install_recorder("numba:compile") as compiled:
            for words in (
                ["info", tree],
                ["pairs", tree, pairs, "--get=distance", "--get=max_rise:length", "--locate"],
                ["nodes", tree, "--get=subtree_sum:length", "--get=ancestor:1"],
                ["nearest", tree, "tips"],
                ["place", tree, "-k1"],
                ["convert", tree, "-o", out + ".parquet"],
                ["plot", tree, "--sites=tips", "-o", out + ".png"],
                ["solve", "climb", numbers],
            ):
                assert main(words) == 0
        print("compiled", len(compiled.buffer))
    """
    given = write("t.nwk", "(A:1,B:2);"), write("p.csv", "a,b\nA,B"), write("n", "2 1 2 2 1 1 2 2")
    runs = [output_of(script(code, *given, tmp_path / "out")) for _ in range(2)]
    assert runs[1].endswith("compiled 0")
