"""A file that we write appears whole or not at all."""

import contextlib
import io
import os
import resource
import signal
import stat
import sys

import pytest

from processes import TOWNS, TRIPS, command, finish, script
from treequery.io import files, output

ROWS = "a,b\n" + "Highfold,Saltby\n" * 600_000


@pytest.fixture(params=["csv", "parquet", "xlsx"])
def earlier(request, tmp_path):
    """A file to be written over, in a folder of its own."""
    (tmp_path / "out").mkdir()
    path = tmp_path / "out" / f"answers.{request.param}"
    path.write_text("earlier")
    return path


def assert_untouched(earlier):
    assert earlier.read_text() == "earlier" and list(earlier.parent.iterdir()) == [earlier]


def test_an_error_in_a_late_row(cli, write, earlier, monkeypatch):
    monkeypatch.setattr(files, "BLOCK", 1000)
    pairs = write("p.csv", ROWS[:16_004] + "Highfold,Atlantis\n")
    assert "row 1001" in cli("pairs", *TOWNS, pairs, "--get=hops", "-o", earlier).refusal
    assert_untouched(earlier)


@contextlib.contextmanager
def full_disk():
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.mark.parametrize("job", ["convert", "nodes"])
def test_a_full_disk(cli, write, earlier, job):
    tree = write("t.nwk", f"({','.join(f'{i**5}:{i}' for i in range(30_000))});")
    assert cli(job, tree).status == 0  # anything that is compiled and cached is so by now
    with full_disk():
        refusal = cli(job, tree, "-o", earlier).refusal
    assert earlier.name in refusal
    assert_untouched(earlier)


def test_a_full_disk_under_unbuffered_standard_output(tmp_path, monkeypatch):
    with (tmp_path / "log").open("wb", buffering=0) as raw:
        monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(raw, write_through=True))
        with full_disk(), pytest.raises(OSError, match="too large"), output.replacing("-") as out:
            out.write(bytes(60_000))


@pytest.mark.parametrize("name", ["-", "/dev/stdout", "/dev/fd/1", "link"])
def test_standard_output_is_appended_to(write, name, monkeypatch):
    log = write("log.txt", "earlier\n")
    log.with_name("link").symlink_to("/dev/stdout")
    monkeypatch.chdir(log.parent)
    code = f"""
        from treequery.io.output import replacing
        with replacing({name!r}) as file:
            file.write(b"later")
    """
    with log.open("a") as appended:
        assert finish(script(code, stdout=appended))[0] == 0
    assert log.read_text() == "earlier\nlater"


def test_a_link_and_a_pipe_stay_what_they_are(write, tmp_path):
    target, link, pipe = write("target", "earlier"), tmp_path / "link", tmp_path / "pipe"
    link.symlink_to(target)
    os.mkfifo(pipe)
    with open(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:  # noqa: PTH123
        for path in (link, pipe):
            with output.replacing(path) as file:
                file.write(b"later")
        assert reader.read() == target.read_bytes() == b"later"
    assert link.is_symlink() and pipe.is_fifo()


@pytest.mark.parametrize(
    ("earlier", "stop"),
    [("csv", "SIGINT"), ("parquet", "SIGTERM"), ("csv", "SIGHUP"), ("parquet", "SIGKILL")],
    indirect=["earlier"],
)
def test_a_signal_midway(earlier, stop):
    process = command("pairs", *TOWNS, "-", "--get=hops", "-o", earlier)
    process.stdin.write(ROWS)  # returns once most of it has been read
    assert len(list(earlier.parent.iterdir())) > 1
    process.send_signal(getattr(signal, stop))
    status, _, err = finish(process)
    assert status != 0 and "Traceback" not in err and earlier.read_text() == "earlier"
    if stop != "SIGKILL":
        assert_untouched(earlier)


def test_an_input_is_never_written_over(cli, write, tmp_path):
    tree, pairs = write("t.csv", TOWNS[0].read_text()), write("p.csv", TRIPS.read_text())
    (tmp_path / "link.csv").symlink_to(pairs)
    for path in (tree, pairs, tmp_path / "link.csv"):
        before = path.read_text()
        refusal = cli("pairs", tree, *TOWNS[1:], pairs, "--get=hops", "-o", path).refusal
        assert "is an input" in refusal and path.read_text() == before
    assert "is an input" in cli("nearest", *TOWNS, f"{pairs}:to", "-o", pairs).refusal


def test_a_replaced_file_keeps_its_permissions(cli, earlier):
    earlier.chmod(0o600)
    assert cli("nodes", *TOWNS, "-o", earlier).status == 0
    assert stat.S_IMODE(earlier.stat().st_mode) == 0o600 and earlier.read_bytes() != b"earlier"
