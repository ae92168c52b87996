"""Data flows one way, so imports do too."""

import ast
from pathlib import Path

import pytest

import treequery as tq

PACKAGE = Path(tq.__file__).parent
LAYERS = [
    *("errors", "limits", "runtime", "kernels", "inputs", "model", "queries", "io", "api"),
    *("problems", "plotting", "reports", "distributed", "cli"),
]


def syntax(layer):
    for path in [*PACKAGE.glob(f"{layer}.py"), *PACKAGE.glob(f"{layer}/**/*.py")]:
        yield from ast.walk(ast.parse(path.read_text()))


def imported(layer):
    for node in syntax(layer):
        if isinstance(node, ast.ImportFrom) and node.module == "treequery":
            yield from (alias.name for alias in node.names if alias.name != "__version__")
        elif isinstance(node, ast.ImportFrom) and node.module.startswith("treequery."):
            yield node.module.split(".")[1]


def test_every_part_of_the_package_is_a_layer():
    parts = {path.stem for path in [*PACKAGE.glob("*.py"), *PACKAGE.glob("*/")]}
    assert {part for part in parts if not part.startswith("_")} == set(LAYERS)


@pytest.mark.parametrize("layer", LAYERS)
def test_a_layer_imports_only_those_below(layer):
    assert set(imported(layer)) <= set(LAYERS[: LAYERS.index(layer) + 1])


def test_compiled_code_comes_only_from_the_folders_that_stamp_the_cache():
    assert set(imported("kernels")) == {"kernels", "runtime"}


@pytest.mark.parametrize("layer", LAYERS[LAYERS.index("api") + 1 :])
def test_what_stands_on_the_library_touches_no_private_attribute(layer):
    theirs = [
        ast.unparse(node)
        for node in syntax(layer)
        if isinstance(node, ast.Attribute) and ast.unparse(node.value) not in ("self", "cls")
        if node.attr.startswith("_") and not node.attr.startswith("__")
        if node.attr not in ("_asdict", "_fields", "_make", "_replace", "_exit", "_meta")
    ]
    assert theirs == []
