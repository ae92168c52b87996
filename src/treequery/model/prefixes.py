"""A forest from paths such as `a/b/c`, with a node for each prefix."""

import os
from collections.abc import Iterator
from typing import Any

import numpy as np

from treequery.errors import InputError
from treequery.inputs.id_columns import IdColumn, from_text, id_column
from treequery.inputs.packed_text import Text
from treequery.kernels import prefixes
from treequery.kernels.strings import PADDING
from treequery.limits import require_room_for_text
from treequery.model import building
from treequery.model.forest import Forest
from treequery.model.ids import TextIds, require_short, without_repeats
from treequery.runtime.types import Bytes


def _cut(paths: Text, separator: Bytes, to_parent: bool) -> Text:
    data = np.empty(paths.starts[-1] - paths.starts[0] + PADDING, np.uint8)
    starts = np.empty(len(paths) + 1, np.int64)
    prefixes.cut(paths.data, paths.starts, separator, to_parent, data, starts)
    return Text(data, starts)


def _as_text(paths: Any) -> Text:
    if isinstance(paths, set | frozenset):
        paths = sorted(paths, key=str)
    elif isinstance(paths, Iterator):
        paths = list(paths)
    if isinstance(paths, list | tuple) and paths and isinstance(paths[0], os.PathLike):
        paths = list(map(os.fspath, paths))
    given = id_column(paths, "paths", mixed=True)
    given.complete("the path")
    return given.as_text()


def _unlisted_prefixes(listed: TextIds, separator: Bytes) -> Text:
    """The prefixes of some paths that are not among them, found a level at a time."""
    levels, size = [], 0
    level = listed.text
    while len(level):
        parents = without_repeats(_cut(level, separator, to_parent=True))
        level = parents.take(np.flatnonzero((listed.find(parents) == 0) & (parents.sizes() > 0)))
        levels.append(level)
        size += len(level.data)
        require_room_for_text(size)
    return without_repeats(Text.join(levels))


def forest_of_paths(paths: Any, sep: str = "/", may_repeat: bool = False) -> Forest:
    """The paths are the first rows, and the prefixes that they do not list are `added`.

    So a table's other columns fit the rows, unless paths `may_repeat`: then each counts once.
    """
    if not isinstance(sep, str) or not sep or "\0" in sep:
        raise InputError(f"sep must be text of one character or more, not {sep!r}")
    separator = np.array(list(sep.encode()), np.uint8)
    own = _cut(_as_text(paths), separator, to_parent=False)
    if not len(own):
        raise InputError("a tree needs at least one node, and there are no paths")
    require_short(own)
    listed = TextIds(own)
    added = _unlisted_prefixes(listed, separator)
    if may_repeat and listed.repeated.any():
        own = own.take(np.flatnonzero(~listed.repeated))
    ids = Text.join([own, added])
    forest = building.from_parents(from_text(_cut(ids, separator, to_parent=True)), IdColumn(ids))
    forest.added = len(added)
    return forest
