"""Find the trees of a NEXUS file, and the names that their tips stand for."""

import functools
import re
from collections.abc import Iterable, Iterator

import numpy as np

from treequery.errors import InputError
from treequery.inputs.cells import first_true
from treequery.inputs.packed_text import Text
from treequery.io.formats.newick_text import Statement, all_unquoted, part_of, replaced
from treequery.io.formats.newick_tree import FoundTree
from treequery.kernels.newick_words import Spans
from treequery.model.ids import TextIds, require_short
from treequery.runtime.types import Array

_OPENING = re.compile(rb"(?:\s|\[[^]]*\])*+(#nexus|begin\s+\w+\s*;)", re.IGNORECASE)
_MOST_WORDS = 64  # before the `=` of a tree


def opens(text: bytes) -> bool:
    """Whether this is the start of a NEXUS file."""
    return bool(_OPENING.match(text))


def trees(statements: Iterable[Statement]) -> Iterator[FoundTree]:
    """The trees of every TREES block."""
    block, table = None, None
    taxa: list[Statement] = []
    for statement in statements:
        spans = statement.words(most=3, stop="=")[0]
        words = [word.lower() for word in statement.written(spans)]
        if words[:1] == ["#nexus"]:
            del words[0]
        command, argument, *_ = *words, "", ""
        if command == "begin":
            block, table = argument.strip("'"), None
        elif command in ("end", "endblock"):
            block = None
        elif command == "taxlabels":
            taxa.append(statement)
        elif block == "trees" and command == "translate":
            table = statement
        elif block == "trees" and command in ("tree", "utree", "tree*"):
            name, start = _heading(statement)
            yield FoundTree(statement, start, name, functools.partial(_translated, table, taxa[:2]))


def _heading(statement: Statement) -> tuple[str, int]:
    """The name in `TREE * name = ...`, and the byte after the `=`."""
    spans, at = statement.words(most=_MOST_WORDS, stop="=")
    if not (statement.stands_at(at, "=") and len(statement.words(at + 1, most=1)[0].start)):
        raise statement.refusal("expected TREE name = (...);", spans.start[0])
    words = statement.written(spans)
    if "'" in words[-1] or '"' in words[-1]:
        words = all_unquoted(statement.data, spans).to_list()
    return " ".join(words[1:]).removeprefix("*").strip(), at + 1


def _arguments(statement: Statement) -> Spans:
    spans, _ = statement.words()
    return part_of(spans, 1, len(spans.start))


def _translation(statement: Statement) -> tuple[TextIds, Text]:
    """The keys and the names in `TRANSLATE key name, key name`."""
    spans = _arguments(statement)
    count = len(spans.start)
    is_comma = statement.data[spans.start] == ord(",")
    wrong = first_true(is_comma != (np.arange(count) % 3 == 2))
    if wrong is not None or count % 3 == 1:
        at = spans.start[-1 if wrong is None else wrong]
        raise statement.refusal(
            f"{statement.near(at)!r} cannot stand here: each entry of TRANSLATE is a key, a name"
            " and a comma. Put a name that holds spaces in quotes",
            at,
        )
    words = all_unquoted(statement.data, spans)
    keys, names = (words.take(np.arange(first, count, 3)) for first in (0, 1))
    try:
        require_short(names)
        return TextIds.of(keys), names
    except InputError as error:
        at = spans.start[3 * (error.row or 0)]
        raise statement.refusal(f"in TRANSLATE, {error.args[0]}", at, type(error)) from None


def _numbered_taxa(statement: Statement, labels: Text) -> tuple[Array, Text]:
    """With no TRANSLATE, a label that is no taxon's name may be its number, from 1."""
    names = all_unquoted(statement.data, _arguments(statement))
    numbers, not_a_number = labels.integers()
    is_number = (numbers > 0) & (numbers <= len(names))
    if not_a_number is not None:
        is_number &= ~not_a_number
    if is_number.any():
        require_short(names)
        is_number &= TextIds(names).find(labels) == 0
    return np.where(is_number, numbers, 0), names


def _translated(
    table: Statement | None, taxa: list[Statement], labels: Text, on_tip: Array
) -> Text:
    """The labels of inner nodes stay, since a support of 1 is no key."""
    if table is not None:
        keys, names = _translation(table)
        vertices = keys.find(labels)
    elif len(taxa) == 1:
        vertices, names = _numbered_taxa(taxa[0], labels)
    else:
        return labels
    rows = np.flatnonzero(on_tip & (vertices > 0))
    rows = rows[names.sizes()[vertices[rows] - 1] > 0]
    return replaced(labels, rows, names.take(vertices[rows] - 1))
