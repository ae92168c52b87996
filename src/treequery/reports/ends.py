"""Which columns of a table hold the ends of its routes, and which row is its header."""

import functools
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import polars as pl

from treequery.api.tree import Tree
from treequery.errors import InputError
from treequery.io.tables.table import NO_HEADING, Table, holding
from treequery.model.columns import find_column, matches
from treequery.reports.id_files import IdFile, holds_nodes, likely_header, look_like_ids

_START_WORDS = ("from", "source", "start", "origin")
_END_WORDS = ("to", "target", "end", "destination")


class Ends(NamedTuple):
    start: str | None  # a column, if the user named it
    end: str | None
    both: bool  # or else each route is known by its start

    def among(self, columns: Sequence[str]) -> list[str]:
        """Those named; else those called `from` and `to`; else the first that have a heading."""
        start = None if self.start is None else find_column(self.start, columns)
        end = None if self.end is None else find_column(self.end, columns)
        rest = [c for c in columns if c not in (start, end) and not c.startswith(NO_HEADING)]
        if matches("from", columns) and matches("to", columns):
            rest.sort(key=lambda column: not matches(column, ("from", "to")))
        if start is None and end is None and _run_backward(rest[:2]):
            rest[:2] = rest[1::-1]
        ends = [start, end] if self.both else [start]
        if ends.count(None) > len(rest):
            needed = "two columns" if self.both else "a column"
            raise InputError(f"a table of routes needs {needed} of ids, and has only {columns}")
        return [rest.pop(0) if column is None else column for column in ends]

    def rivals(self, columns: Sequence[str]) -> list[str]:
        """A start and an end by their names, such as `from_node`, where they are not the ends."""
        if self.start is not None or self.end is not None or not self.both:
            return []
        chosen = self.among(columns)
        if _named_as(_START_WORDS, chosen[:1]) and _named_as(_END_WORDS, chosen[1:]):
            return []
        named = _named_as(_START_WORDS, columns)[:1] + _named_as(_END_WORDS, columns)[:1]
        return named if len(named) == 2 else []

    def require_one_reading(self, tree: Tree, frame: pl.DataFrame, columns: Sequence[str]) -> None:
        """The first two columns of `trip,source,target` may well hold ids, and are not meant."""
        rivals = self.rivals(columns)
        if rivals and all(holds_nodes(tree, frame[name]) for name in rivals):
            (first, second), (start, end) = self.among(columns), rivals
            raise InputError(
                f"routes could go from {first!r} to {second!r}, the first two columns, or from"
                f" {start!r} to {end!r}: say which with --from and --to (ends=)"
            )

    def chunks(self, tree: Tree, file: IdFile) -> Iterator[Table]:
        return file.chunks(functools.partial(self._header, tree), self.among)

    def _header(self, tree: Tree, rows: list[list[str]]) -> int | None:
        if named := [name for name in (self.start, self.end) if name is not None]:
            return holding(*named)(rows)
        at = likely_header(tree, rows, ["from", "to"])
        cells = self.among([cell for cell in rows[at] if cell])
        if look_like_ids(tree, [c for c in cells if c.lower() not in _START_WORDS + _END_WORDS]):
            raise InputError(
                f"the first row, {cells}, holds ids and not a header: add one, or if it is one,"
                " name these columns with --from and --to"
            )
        return at


def _named_as(words: Sequence[str], columns: Sequence[str]) -> list[str]:
    """The columns whose names have one of the words, as `from_node`, `FromNode` and `idFrom` do."""

    def words_of(name: str) -> set[str]:
        parts = re.findall("[A-Z]?[a-z]+|[A-Z]+", name)
        return {re.sub("(node|id)$", "", part.lower()) for part in parts}

    return [name for name in columns if words_of(name).intersection(words)]


def _run_backward(names: list[str]) -> bool:
    if len(names) < 2:
        return False
    return names[0].strip().lower() in _END_WORDS or names[1].strip().lower() in _START_WORDS
