import csv
import io
import os
import signal
from pathlib import Path
from typing import NamedTuple

import pytest

from treequery.cli import main

os.environ.setdefault("MPLBACKEND", "agg")
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job would pass on "ignore"

DATA = Path(__file__).parents[2] / "shared" / "data"


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def rows(self):
        assert self.status == 0, self.err
        return list(csv.DictReader(io.StringIO(self.out)))

    def column(self, name):
        return [row[name] for row in self.rows]

    @property
    def refusal(self):
        assert (self.status, self.out) == (2, "") and "Traceback" not in self.err
        return self.err


@pytest.fixture
def data():
    if not DATA.is_dir():
        pytest.skip("the real trees in ../shared/data are not part of this repository")
    return DATA


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture
def cli(capsys):
    """Run a command in this process."""
    return lambda *words: Outcome(main(list(map(str, words))), *capsys.readouterr())
