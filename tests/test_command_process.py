"""The command as a process: its start, its streams and its terminal."""

import os
import select

import pytest

from processes import PATIENCE, TOWNS, command, finish, output_of, script
from treequery.cli.commands import treequery

ROW = "Highfold,Saltby\n"


@pytest.mark.parametrize("name", treequery.commands)
def test_each_help_has_an_example(cli, name):
    assert f"treequery {name}" in cli(name, "--help").out.partition("Example")[2]


def test_help_and_version_are_light():
    code = """
        import sys
        from treequery.cli import main
        statuses = main(["--help"]), main(["pairs", "--help"]), main(["--version"])
        print(statuses, {"numba", "polars", "numpy"} & set(sys.modules))
    """
    assert output_of(script(code)).endswith("(0, 0, 0) set()")


def test_a_closed_pipe_ends_quietly(write):
    pairs = write("p.csv", "a,b\n" + ROW * 100_000)
    with command("pairs", *TOWNS, pairs, "--get=hops") as process:
        assert process.stdout.readline() == "a,b,hops\n"
        process.stdout.close()
        assert (process.stderr.read(), process.wait(PATIENCE)) == ("", 0)


def test_pairs_answers_before_its_input_ends(tmp_path):
    with (tmp_path / "out").open("w") as out:
        process = command("pairs", *TOWNS, "-", "--get=hops", stdout=out)
    process.stdin.write("a,b\n" + ROW * 2_000_000)
    assert (tmp_path / "out").stat().st_size > 0
    assert finish(process)[0] == 0
    assert (tmp_path / "out").read_text() == "a,b,hops\n" + "Highfold,Saltby,5\n" * 2_000_000


def test_signs_of_life_show_only_on_a_terminal(write, tmp_path):
    pairs = write("p.csv", "a,b\n" + ROW * 600_000)
    words = "pairs", *TOWNS, pairs, "--get=hops", "-o", tmp_path / "out.csv"
    screen, terminal = os.openpty()
    shown = command(*words, stderr=terminal, env={"NUMBA_CACHE_DIR": tmp_path / "one"})
    unseen = command(*words, env={"NUMBA_CACHE_DIR": tmp_path / "two"})
    assert finish(unseen) == (0, "", "") and finish(shown)[0] == 0
    assert select.select([screen], [], [], 0)[0]
    text = os.read(screen, 1 << 16).decode()
    assert text.count("Compiling") == 1 and "reading p.csv  [" in text
    os.close(screen), os.close(terminal)
