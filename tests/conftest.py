import csv
import importlib
import io
import os
import pkgutil
import signal
from pathlib import Path
from typing import NamedTuple

import pytest

import treequery

# Load what the package would load later, so that a test which patches a module has the real one.
for module in pkgutil.walk_packages(treequery.__path__, "treequery."):
    if not module.name.endswith("__main__"):
        importlib.import_module(module.name)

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
    return lambda *words: Outcome(treequery.cli.main(list(map(str, words))), *capsys.readouterr())
