"""A file that we write appears whole or not at all."""

import signal
import stat

import pytest

from processes import TOWNS, TRIPS, command, finish
from treequery.io import files

ROWS = "a,b\n" + "Highfold,Saltby\n" * 1_500_000


@pytest.fixture(params=["csv", "parquet"])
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


@pytest.mark.parametrize("job", ["convert", "nodes"])
def test_a_full_disk(write, earlier, job):
    tree = write("t.nwk", f"({','.join(f'{i**5}:{i}' for i in range(30_000))});")
    status, _, err = finish(command(job, tree, "-o", earlier, limits="ulimit -f 100"))
    assert status == 2 and earlier.name in err and "Traceback" not in err
    assert_untouched(earlier)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_signal_midway(earlier, stop):
    process = command("pairs", *TOWNS, "-", "--get=hops", "-o", earlier)
    process.stdin.write(ROWS)  # returns once most of it has been read
    assert len(list(earlier.parent.iterdir())) > 1
    process.send_signal(stop)
    status, _, err = finish(process)
    assert status != 0 and "Traceback" not in err and earlier.read_text() == "earlier"
    if stop != signal.SIGKILL:
        assert_untouched(earlier)


def test_an_input_is_never_written_over(cli, write, tmp_path):
    tree, pairs = write("t.csv", TOWNS[0].read_text()), write("p.csv", TRIPS.read_text())
    (tmp_path / "link.csv").symlink_to(pairs)
    for output in (tree, pairs, tmp_path / "link.csv"):
        before = output.read_text()
        refusal = cli("pairs", tree, *TOWNS[1:], pairs, "--get=hops", "-o", output).refusal
        assert "is an input" in refusal and output.read_text() == before
    assert "is an input" in cli("nearest", *TOWNS, f"{pairs}:to", "-o", pairs).refusal


def test_a_replaced_file_keeps_its_permissions(cli, earlier):
    earlier.chmod(0o600)
    assert cli("nodes", *TOWNS, "-o", earlier).status == 0
    assert stat.S_IMODE(earlier.stat().st_mode) == 0o600 and earlier.read_bytes() != b"earlier"
