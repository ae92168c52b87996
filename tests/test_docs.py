"""The manual's examples give the output that it shows, and its links lead somewhere."""

import contextlib
import doctest
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import treequery as tq
from processes import PATIENCE, ROOT
from treequery.cli import main

PAGES = [*ROOT.glob("*.md"), *sorted(ROOT.glob("docs/**/*.md"))]


def blocks(page, language):
    return "".join(re.findall(rf"(?ms)^```{language}\n(.*?)^```", page.read_text()))


def pages_with(language):
    pages = [page for page in PAGES if blocks(page, language)]
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


@pytest.fixture(autouse=True)
def beside_the_examples(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)


@pages_with("pycon")
def test_python_examples(page):
    examples = doctest.DocTestParser().get_doctest(blocks(page, "pycon"), {}, page.name, None, 0)
    runner = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE)
    assert runner.run(examples).failed == 0


def run(line, capsys):
    """The status, and both streams as one. Only a line that needs a shell gets a process."""
    if re.fullmatch(r"treequery [^|&;<>$*]*", line):
        with contextlib.redirect_stderr(sys.stdout):
            return main(shlex.split(line)[1:]), capsys.readouterr().out
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    done = subprocess.run(line, shell=True, text=True, timeout=PATIENCE, **streams)
    return done.returncode, done.stdout


@pages_with("console")
def test_commands(page, capsys):
    transcript = blocks(page, "console").replace("\\\n", "")
    for line, expected in re.findall(r"(?m)^\$ (.*)\n((?:[^$].*\n)*)", transcript):
        assert run(line, capsys) == (0, expected), line


def test_links():
    for page in PAGES:
        for name, anchor in re.findall(r"\]\(([\w./-]*)#?([\w-]*)\)", page.read_text()):
            target = page.parent / name if name else page
            assert target.exists(), (page.name, name)
            heading = rf"(?im)^#+ {anchor.replace('-', '.')}$"
            assert not anchor or re.search(heading, target.read_text()), (page.name, anchor)


def test_the_reference_has_every_public_name():
    text = (ROOT / "docs/api.md").read_text()
    listed = set(re.findall(r"`((?:\w+\.)?\w+)[(`]", text))
    expected = set(tq.__all__) - {"Tree", "Along", "Subtrees"}
    for kind in (tq.Tree, tq.Along, tq.Subtrees):
        for name in filter(lambda name: name[0] != "_", dir(kind)):
            owner = "Tree" if name.startswith("from_") else kind.__name__.lower()
            expected.add(f"{owner}.{name}")
    assert expected - listed == set()
