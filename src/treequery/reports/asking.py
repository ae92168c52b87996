"""Read the questions that a user typed, and turn their answers into columns."""

from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

import polars as pl

from treequery.api.tree import Tree
from treequery.errors import InputError, warn
from treequery.inputs.cells import Cells
from treequery.model.forest import Found
from treequery.queries.results import Located, Span
from treequery.reports.columns import answer_column, id_name
from treequery.reports.questions import OF_NODES, OF_PAIRS, Batch, Options, Question
from treequery.runtime import progress
from treequery.runtime.lazy import Rebuilds, lazy

_HARMLESS = ("locate", "skip_missing")  # where no question takes one, no answer is misread


class Asked(NamedTuple):
    question: Question
    argument: str


def _parse(text: str, known: Mapping[str, Question]) -> Asked:
    name, _, argument = text.partition(":")
    question = known.get(name.strip().lower())
    if question is not None:
        is_optional = question.argument.startswith("[")
        if is_optional or bool(argument) == bool(question.argument):
            return Asked(question, argument)
    forms = (f"{name}:{question.argument}".rstrip(":") for name, question in known.items())
    raise InputError(f"cannot get {text!r}; choose from {', '.join(forms)}")


class Questions(Rebuilds):
    """Some questions of nodes or of pairs, by their text. Indexes last from batch to batch."""

    def __init__(self, tree: Tree, typed: Iterable[str], options: Options, of_pairs: bool) -> None:
        self.tree, self.options, self._of_pairs = tree, options, of_pairs
        self._typed = list(typed)
        self._require_options_taken()

    @property
    def _known(self) -> Mapping[str, Question]:
        return OF_PAIRS if self._of_pairs else OF_NODES

    @lazy
    def asked(self) -> dict[str, Asked]:
        return {text: _parse(text, self._known) for text in self._typed}

    def _require_options_taken(self) -> None:
        taken = {option for question, _ in self.asked.values() for option in question.takes}
        for option, given in self.options._asdict().items():
            if given is None or given is False or option in taken:
                continue
            takers = [name for name, one in self._known.items() if option in one.takes]
            problem = (
                f"{option} (--{option.replace('_', '-')}) changes none of these answers; it goes"
                f" with {', '.join(takers)}"
            )
            if option not in _HARMLESS:
                raise InputError(problem)
            warn(problem)

    @property
    def using_lengths(self) -> list[str]:
        return [text for text, (question, _) in self.asked.items() if question.uses_lengths]

    @property
    def need_second_end(self) -> bool:
        if self.options.steps is None:
            return True
        return any("steps" not in question.takes for question, _ in self.asked.values())

    @property
    def counted_by(self) -> list[str]:
        """The arguments that may name a column of numbers beside the queries."""
        counts = [
            argument for question, argument in self.asked.values() if question.argument == "K"
        ]
        return [name for name in (self.options.steps, *counts) if isinstance(name, str)]

    @lazy
    def _indexes(self) -> dict[object, object]:
        return {}

    def answer(self, u: Found, v: Found | None, numbers: Callable[[str], Cells]) -> list[pl.Series]:
        """A column for each question, and one more for each place that is located."""
        batch = Batch(self.tree, self.options, u, v, numbers, self._indexes)
        columns: list[pl.Series] = []
        for done, (text, (question, argument)) in enumerate(self.asked.items()):
            if not self._of_pairs:  # pairs come in chunks, whose reader reports
                progress.report("answering", done / len(self.asked))
            answers = question.ask(batch, argument)
            if isinstance(answers, pl.DataFrame):
                columns += self._levels(text, answers, [column.name for column in columns])
            elif isinstance(answers, Span | Located):
                names = [text, *(f"{text}:{place}" for place in answers._fields[1:])]
                fields = zip(names, answers, strict=True)
                columns += [answer_column(self.tree, name, field) for name, field in fields]
            else:
                columns.append(answer_column(self.tree, text, answers))
        return columns

    def _levels(self, text: str, lineage: pl.DataFrame, earlier: list[str]) -> list[pl.Series]:
        """A level's column has the level's name, unless another column has."""
        taken = {id_name(self.tree), *self.asked, *earlier}
        return [
            level.alias(f"{text}:{level.name}") if level.name in taken else level
            for level in lineage
        ]

    def answers_among(self, columns: list[pl.Series]) -> list[pl.Series]:
        """Without the columns of places and levels, where an empty cell says nothing new."""
        return [column for column in columns if column.name in self.asked]
