"""Newick and NEXUS files: which of the two a file is, and which of its trees is meant."""

import itertools
import numbers
import re
from collections.abc import Iterable, Iterator

from treequery import errors
from treequery.errors import InputError
from treequery.io import files, output
from treequery.io.formats import nexus
from treequery.io.formats.newick_text import Statement, statements
from treequery.io.formats.newick_tree import FoundTree, build
from treequery.io.options import ReadOptions, Roles
from treequery.model.columns import matches
from treequery.model.model import Model

_NEXUS_SUFFIXES = ("nex", "nexus", "trees")
_END = re.compile(rb"end(block)?\s*;?\0*", re.IGNORECASE)
_LISTED = 5  # names of trees


def read(path: files.FilePath, roles: Roles, options: ReadOptions) -> Model:
    blocks = files.blocks(path, kept=options.tree is None, encoding=options.encoding)
    return _read(map(str.encode, blocks), options.tree)


def parse(content: bytearray, tree: int | str | None = None) -> Model:
    """`content` is UTF-8."""
    starts = range(0, len(content), files.BLOCK)
    return _read((bytes(content[start : start + files.BLOCK]) for start in starts), tree)


def _read(blocks: Iterator[bytes], choice: int | str | None) -> Model:
    """The first block must be long enough to tell NEXUS from Newick."""
    is_number = isinstance(choice, numbers.Integral) and not isinstance(choice, bool)
    if not (choice is None or isinstance(choice, str) or (is_number and choice >= 0)):
        raise InputError(f"tree must be a name or a whole number, from 0, not {choice!r}")
    first = next(blocks, b"")
    is_nexus = nexus.opens(first)
    found = statements(itertools.chain([first], blocks), is_nexus)
    return build(_choose(nexus.trees(found) if is_nexus else _newick_trees(found), choice))


def _newick_trees(found: Iterable[Statement]) -> Iterator[FoundTree]:
    for number, statement in enumerate(found):
        spans, _ = statement.words(most=1)
        if not len(spans.start):
            continue  # a spare `;`, or what follows the last one
        if number and _END.fullmatch(statement.content, spans.start[0]):
            continue  # left over from a NEXUS file
        if not statement.is_ended and b"(" not in statement.content:
            raise statement.refusal("the file ends in text that is no tree", spans.start[0])
        yield FoundTree(statement)


def _choose(trees: Iterable[FoundTree], choice: int | str | None) -> FoundTree:
    """It holds on to one tree at most. A name is looked for in all, since it may be repeated."""
    count, chosen = 0, None
    first_names: list[str] = []
    for count, tree in enumerate(trees, 1):
        if choice == count - 1:
            return tree
        if tree.name and count <= _LISTED:
            first_names.append(repr(tree.name))
        if choice is None:
            chosen = tree if count == 1 else None
        elif isinstance(choice, str) and tree.name and matches(choice, [tree.name]):
            if chosen is not None:
                raise InputError(
                    f"more than one tree is called {choice!r}: pick one by its number, such as"
                    f" tree={count - 1} (--tree) for the second of them"
                )
            chosen = tree
    if chosen is not None:
        return chosen
    if not count:
        raise InputError("the file holds no tree")
    problem = f"the file holds {count:,} tree{'s' * (count > 1)}"
    if isinstance(choice, str):
        problem += f", and none is called {choice!r}"
    advice = f"pick one with tree= (--tree), from 0 to {count - 1}"
    if first_names:
        advice += f", or by name: {', '.join(first_names)}{', ...' * (count > _LISTED)}"
    raise InputError(f"{problem}: {advice}")


def write(model: Model, path: files.FilePath) -> None:
    from treequery.io.formats import newick_writing, nexus_writing

    is_nexus = files.suffix(path) in _NEXUS_SUFFIXES
    parts, losses = (nexus_writing if is_nexus else newick_writing).printed(model)
    with output.replacing(path) as raw, files.packing(raw, path) as file:
        file.writelines(parts)
    if losses:
        errors.warn(
            f"{'NEXUS' if is_nexus else 'Newick'} cannot hold {'; '.join(losses)}."
            " A .parquet file keeps everything"
        )
