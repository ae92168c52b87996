"""A row of answers for each group of a long table, such as the hits of each read."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from treequery.api.tree import Tree
from treequery.errors import InputError, placed
from treequery.inputs.cells import Cells
from treequery.io.tables.table import holding
from treequery.model.columns import find_column, to_series
from treequery.model.forest import Found
from treequery.queries.batch import UNNAMED
from treequery.reports.columns import answer_column, side_by_side
from treequery.reports.id_files import IdFile, id_column_among, match
from treequery.runtime.types import Array, Bools

QUESTIONS = ("lca", "spanned_length", "count")


class Members(NamedTuple):
    """Nodes in groups. Groups are numbered from 0, in the order in which their keys first come."""

    keys: pl.Series  # of each group
    group_of_row: Array  # of every row, the skipped ones too
    nodes: Found  # of the rows that are not skipped
    groups: Array  # of each of `nodes`

    @classmethod
    def of(cls, nodes: Found, keys: pl.Series, skipped: Bools) -> "Members":
        rows = keys.to_frame("key").with_row_index("row")
        first_row = rows.select(pl.col("row").min().over("key")).to_series().to_numpy()
        is_first = first_row == np.arange(len(keys))
        group = (np.cumsum(is_first) - 1)[first_row]
        return cls(
            keys.filter(to_series("", is_first)),
            group,
            Found(nodes.found[~skipped]),
            group[~skipped],
        )

    def _for_every_group(self, groups: Array, answers: pl.Series) -> pl.Series:
        """A group whose rows are all skipped has no answer."""
        place = np.full(len(self.keys), -1)
        place[groups] = np.arange(len(groups))
        return answers.gather(to_series("", Cells(place, place < 0)))

    def lca(self, tree: Tree, label: str | None = None) -> pl.Series:
        groups, lcas = tree.lca_of(self.nodes, self.groups, default=UNNAMED)
        return self._for_every_group(groups, answer_column(tree, "lca", lcas, label))

    def spanned_length(self, tree: Tree, to_root: bool) -> pl.Series:
        groups, lengths = tree.spanned_length(self.nodes, self.groups, to_root, default=UNNAMED)
        return self._for_every_group(groups, answer_column(tree, "spanned_length", lengths))

    def sizes(self) -> pl.Series:
        return to_series("count", np.bincount(self.groups, minlength=len(self.keys)))


def parse_group_questions(typed: Sequence[str]) -> dict[str, str]:
    """Each question, by its text."""
    asked = {text: text.strip().lower() for text in typed}
    for text, question in asked.items():
        if question not in QUESTIONS:
            raise InputError(f"cannot get {text!r}; choose from {', '.join(QUESTIONS)}")
    return asked


def read_members(tree: Tree, file: IdFile, by: str) -> Members:
    """Only the keys and the nodes are kept, so the file may have any other columns."""
    named = [by] if file.column is None else [by, file.column]
    advice = (
        "--skip-unknown passes over such rows; if the ids are in another column, name it as"
        f" {file.path}:COLUMN"
    )

    def key_and_ids(columns: list[str]) -> list[str]:
        key = find_column(by, columns)
        others = [name for name in columns if name != key or file.column]
        return [key, id_column_among(tree, others, file.column)]

    keys, nodes, skipped = [], [], []
    for number, rows in enumerate(file.chunks(holding(*named), key_and_ids)):
        with placed(file.name, rows.name_row):
            key, ids = map(rows.column, key_and_ids(rows.frame.columns))
            if number == 0:
                others = [cells for cells in rows.frame if cells.name != key.name]
                file.require_one_id_column(tree, pl.DataFrame(others))
            if key.has_nulls():
                raise InputError(f"the cell of {key.name!r} is empty", key.is_null().arg_max())
            matched = match(tree, [ids], file.skip_unknown, advice)
        file.count_skipped(matched)
        keys.append(key)
        nodes.append(matched.nodes[0].found)
        skipped.append(np.zeros(len(key), bool) if matched.skipped is None else matched.skipped)
    return Members.of(Found(np.concatenate(nodes)), pl.concat(keys), np.concatenate(skipped))


def group_table(
    tree: Tree, file: IdFile, by: str, asked: dict[str, str], to_root: bool, label: str | None
) -> pl.DataFrame:
    members = read_members(tree, file, by)
    ask = {
        "lca": lambda: members.lca(tree, label),
        "spanned_length": lambda: members.spanned_length(tree, to_root),
        "count": members.sizes,
    }
    columns = [ask[question]().alias(text) for text, question in asked.items()]
    file.tally.add_answers(columns)
    return side_by_side(members.keys, columns)
