"""The command as a process: its start, its streams and its terminal."""

import io
import os
import signal
import sys
from pathlib import Path

import polars as pl
import pytest

from processes import PATIENCE, TOWNS, TRIPS, command, finish, output_of, script
from treequery.cli import solving, terminal
from treequery.cli.commands import treequery
from treequery.io import files
from treequery.problems import PROBLEMS
from treequery.runtime import progress

MERCHANT = "2  3 8  1 2  1  1 2"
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
    process.stdin.write("a,b\n" + ROW * 600_000)
    assert (tmp_path / "out").stat().st_size > 0
    assert finish(process)[0] == 0
    assert (tmp_path / "out").read_text() == "a,b,hops\n" + "Highfold,Saltby,5\n" * 600_000


def test_a_plain_solve_needs_neither_click_nor_polars(write):
    code = """
        import sys
        from treequery.cli import main
        print(main(["solve", "merchant", sys.argv[1]]), {"click", "polars"} & set(sys.modules))
    """
    assert output_of(script(code, write("in", MERCHANT))) == "5\n0 set()"


def test_solve_knows_the_problems(cli):
    assert tuple(PROBLEMS) == solving.PROBLEMS
    assert "'merchant'" in cli("solve", "trader").refusal


def test_solve_reads_a_named_pipe(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    process = command("solve", "merchant", pipe)
    pipe.write_text(MERCHANT)
    assert finish(process) == (0, "5\n", "")


def as_parquet(path):
    pl.read_csv(path).write_parquet(buffer := io.BytesIO())
    return buffer.getvalue()


@pytest.mark.parametrize("content", [Path.read_bytes, as_parquet])
def test_any_one_input_may_be_standard_input(cli, write, monkeypatch, content):
    def piped(path, *words):
        with write("stdin", content(path)).open() as stream:
            monkeypatch.setattr(sys, "stdin", stream)
            return cli(*words)

    hops = cli("pairs", *TOWNS, TRIPS, "--get=hops")
    assert piped(TRIPS, "pairs", *TOWNS, "-", "--get=hops") == hops
    format = [] if content is as_parquet else ["--format=csv"]
    assert piped(TOWNS[0], "pairs", "-", *TOWNS[1:], *format, TRIPS, "--get=hops") == hops
    assert piped(TRIPS, "nodes", *TOWNS, "--only=-:to").column("town") == hops.column("to")
    assert (
        "only one"
        in piped(
            TRIPS, "nodes", *TOWNS, "--only=-:to", "--targets=-:to", "--get=total_distance"
        ).refusal
    )


def test_dev_stdout_is_appended_to(write):
    log = write("log.txt", "earlier\n")
    with log.open("a") as out:
        finish(command("nodes", *TOWNS, "--only=Saltby", "-o", "/dev/stdout", stdout=out))
    assert log.read_text() == "earlier\ntown\nSaltby\n"


@pytest.mark.parametrize("job", ["pairs", "solve"])
def test_a_full_disk_under_unbuffered_output(write, tmp_path, job):
    if job == "pairs":
        words = *TOWNS, write("p.csv", "a,b\n" + ROW * 50_000), "--get=hops"
    else:
        words = "merchant", write("in", "2 3 8 1 2 400000" + " 1 2" * 400_000)
    with (tmp_path / "out").open("w") as out:
        options = {"env": {"PYTHONUNBUFFERED": 1}, "limits": "ulimit -f 1000", "stdout": out}
        status, _, err = finish(command(job, *words, **options))
    assert status == 2 and "Traceback" not in err


@pytest.mark.parametrize("as_under_nohup", [False, True])
def test_a_hangup_leaves_no_draft(tmp_path, as_under_nohup):
    words = "pairs", *TOWNS, "-", "--get=hops", "-o", tmp_path / "out.csv"
    process = command(*words, limits="trap '' HUP" if as_under_nohup else None)
    process.stdin.write("a,b\n" + ROW * 20_000)  # returns once most of it has been read
    process.send_signal(signal.SIGHUP)
    outcome = finish(process)[0], [path.name for path in tmp_path.iterdir()]
    assert outcome == ((0, ["out.csv"]) if as_under_nohup else (130, []))


@pytest.mark.parametrize("on_a_terminal", [False, True])
def test_signs_of_life_show_only_on_a_terminal(cli, write, tmp_path, monkeypatch, on_a_terminal):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: on_a_terminal)
    monkeypatch.setattr(terminal, "PATIENCE", 0)
    monkeypatch.setattr(files, "BLOCK", 2000)
    with terminal.attended(prints_answers=False):
        progress.report(progress.COMPILING, 0)
        progress.report(progress.COMPILING, 0)
    pairs = write("p.csv", "a,b\n" + ROW * 2000)
    err = cli("pairs", *TOWNS, pairs, "--get=hops", "-o", tmp_path / "out.csv").err
    if on_a_terminal:
        assert err.startswith("Compiling") and "reading p.csv  [" in err
    else:
        assert err == ""
