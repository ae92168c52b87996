"""Answers for each row of a table of pairs, a chunk at a time."""

from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from treequery.errors import InputError, placed
from treequery.inputs.cells import Cells
from treequery.io.tables.table import Table
from treequery.model.columns import find_column, matches
from treequery.model.forest import Found
from treequery.reports.asking import Questions
from treequery.reports.columns import AsNumbers, blanked, numbers_of
from treequery.reports.ends import Ends
from treequery.reports.id_files import IdFile, Matched, match
from treequery.reports.pipeline import overlapped


class Pairs:
    """Answers the same questions for any chunk of a table: a block of a file, or a partition."""

    def __init__(
        self, questions: Questions, start: str | None, end: str | None, skip_unknown: bool
    ) -> None:
        self.questions, self._skip_unknown = questions, skip_unknown
        self.ends = Ends(start, end, questions.need_second_end)
        if end is not None and not self.ends.both:
            raise InputError("with steps (--steps), these routes have no second end: name none")
        # An error about the tree comes now, before it could be blamed on a row of the table.
        nobody = Found(np.empty(0, np.int32))
        questions.answer(nobody, nobody, lambda name: Cells(nobody.found))

    def reads(self, columns: Sequence[str]) -> list[str]:
        """The columns that `answer` looks at."""
        counts = [column for name in self.questions.counted_by for column in matches(name, columns)]
        return list(dict.fromkeys([*self.ends.among(columns), *self.ends.rivals(columns), *counts]))

    def answer(
        self, frame: pl.DataFrame, columns: Sequence[str], read: AsNumbers
    ) -> tuple[list[pl.Series], Matched]:
        """`columns` names all of the table's, of which `frame` holds at least those it `reads`."""
        self.ends.require_one_reading(self.questions.tree, frame, columns)
        ids = [frame[name] for name in self.ends.among(columns)]
        advice = "--skip-unknown leaves such rows without answers"
        matched = match(self.questions.tree, ids, self._skip_unknown, advice)
        u, *v = matched.nodes

        def numbers(name: str) -> Cells:
            return numbers_of(frame, find_column(name, columns), read, matched.skipped)

        answers = self.questions.answer(u, v[0] if v else None, numbers)
        if taken := [answer.name for answer in answers if answer.name in columns]:
            raise InputError(f"the table of pairs has a column {taken[0]!r} already: rename it")
        if matched.skipped is not None:
            answers = [blanked(answer, matched.skipped) for answer in answers]
        return answers, matched


def pair_chunks(pairs: Pairs, file: IdFile) -> Iterator[pl.DataFrame]:
    """Each chunk of the file, as it was written, with its answers."""

    def answered(rows: Table) -> pl.DataFrame:
        with placed(file.name, rows.name_row):
            for fault in rows.faults.values():  # every cell is written out again
                fault()
            answers, matched = pairs.answer(rows.frame, rows.frame.columns, rows.numbers)
        file.count_skipped(matched)
        file.tally.add_answers(pairs.questions.answers_among(answers))
        return rows.frame.hstack(answers)

    return overlapped(answered, pairs.ends.chunks(pairs.questions.tree, file))
