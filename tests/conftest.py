import os
from pathlib import Path

import pytest

os.environ.setdefault("MPLBACKEND", "agg")

DATA = Path(__file__).parents[2] / "shared" / "data"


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
