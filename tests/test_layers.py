"""Data flows one way, so imports do too."""

import re
from pathlib import Path

import pytest

import treequery as tq

BELOW = ["errors", "limits", "runtime", "kernels", "gate", "queries"]


def imported(folder):
    sources = (path.read_text() for path in (Path(tq.__file__).parent / folder).glob("*.py"))
    return set(re.findall(r"from treequery\.(\w+)", "".join(sources)))


def test_compiled_code_comes_only_from_the_folders_that_stamp_the_cache():
    assert imported("kernels") == {"kernels", "runtime"}


@pytest.mark.parametrize("folder", BELOW[2:])
def test_a_layer_imports_only_those_below(folder):
    assert imported(folder) <= set(BELOW[: BELOW.index(folder) + 1])
