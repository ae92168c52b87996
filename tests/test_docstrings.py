"""Every public call has a numpydoc docstring whose example gives the output that it shows."""

import doctest
import inspect
import shutil

import numpy as np
import pytest

import treequery as tq
from processes import ROOT


def public_calls():
    for name in tq.__all__:
        thing = getattr(tq, name)
        if inspect.isfunction(thing):
            yield name, thing
        elif not issubclass(thing, Exception):
            yield name, thing
            if not issubclass(thing, tuple):
                members = inspect.getmembers(thing)
                yield from ((f"{name}.{key}", member) for key, member in members if key[0] != "_")


CALLS = dict(public_calls())


@pytest.mark.parametrize("name", CALLS)
def test_the_example_runs(name, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    names = {"tq": tq, "np": np}
    text = inspect.getdoc(CALLS[name])
    examples = doctest.DocTestParser().get_doctest(text, names, name, None, 0)
    outcome = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE).run(examples)
    assert outcome.attempted and not outcome.failed


@pytest.mark.parametrize("name", [name for name in CALLS if inspect.isroutine(CALLS[name])])
def test_every_parameter_is_described_and_typed(name):
    call = CALLS[name]
    signature, text = inspect.signature(call), inspect.getdoc(call)
    parameters = [one for one in signature.parameters.values() if one.name != "self"]
    entries = [line.partition(" : ")[0] for line in text.splitlines() if " : " in line]
    described = {word.strip("*") for entry in entries for word in entry.split(", ")}
    assert {one.name for one in parameters} <= described
    annotations = [signature.return_annotation, *(one.annotation for one in parameters)]
    assert not [one for one in annotations if str(one) in ("Any", "typing.Any")]
    assert "Returns\n-------" in text or signature.return_annotation in (None, "None")
