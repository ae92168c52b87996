"""The questions of `--get`, each of which adds a column to a batch of nodes or of pairs."""

import functools
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from treequery.errors import InputError
from treequery.inputs.cells import Cells
from treequery.kernels.gather import take
from treequery.model.forest import Found
from treequery.queries import structure
from treequery.queries.aggregates import AGGREGATES
from treequery.queries.batch import UNNAMED
from treequery.queries.results import Located, Span
from treequery.reports.dataset import Dataset
from treequery.runtime.lazy import Rebuilds, lazy, once


class Options(NamedTuple):
    locate: bool = False
    on: str | None = None
    skip_missing: bool = False
    steps: int | str | None = None  # a count of edges, or a column of them
    targets: Any = None


class Batch(NamedTuple):
    u: Found
    v: Found | None
    counts: Callable[[str], Cells]  # a column of whole numbers that goes with these queries

    def count(self, argument: int | str) -> Any:
        is_number = isinstance(argument, int) or argument.lstrip("-").isdecimal()
        return int(argument) if is_number else self.counts(str(argument))


class Question(NamedTuple):
    ask: Callable[["Questions", Batch, str], Any]
    argument: str = ""  # what follows the colon
    uses_lengths: bool = False


def _of_tree(method: str, uses_lengths: bool = False, counted: bool = False) -> Question:
    """A method of `Tree` that takes the batch's one or two nodes, and perhaps a count."""

    def ask(questions: "Questions", batch: Batch, argument: str) -> Any:
        nodes = [batch.u] if batch.v is None else [batch.u, batch.v]
        counts = [batch.count(argument)] if counted else []
        return getattr(questions.data.tree, method)(*nodes, *counts, default=UNNAMED)

    return Question(ask, "K" * counted, uses_lengths)


def _along(name: str, questions: "Questions", batch: Batch, column: str) -> Any:
    data, options = questions.data, questions.options
    along = questions.keep(
        ("along", column),
        lambda: data.tree.along(
            data.values(column), on=options.on, skip_missing=options.skip_missing
        ),
    )
    steps = None if options.steps is None else batch.count(options.steps)
    ends = [batch.u] if batch.v is None or steps is not None else [batch.u, batch.v]
    locate = options.locate and AGGREGATES[name].has_a_place
    return getattr(along, name)(*ends, steps=steps, locate=locate, default=UNNAMED)


def _subtree(name: str, questions: "Questions", batch: Batch, column: str) -> Any:
    data, skip = questions.data, questions.options.skip_missing
    below = questions.keep(("below", column), lambda: data.tree.subtrees(data.values(column), skip))
    return getattr(below, name)(batch.u, default=UNNAMED)


def _covering_radius(questions: "Questions", batch: Batch, _: str) -> Any:
    assert batch.v is not None
    sites, options = Found(np.stack([batch.u.found, batch.v.found], 1)), questions.options
    tree = questions.data.tree
    return tree.covering_radius(sites, options.targets, locate=options.locate, default=UNNAMED)


def _root_distance(questions: "Questions", batch: Batch, _: str) -> Any:
    forest = questions.data.tree._rooted("root_distance")
    return questions.data.tree.distance(batch.u, Found(take(forest.root, batch.u.found)))


def _column(questions: "Questions", batch: Batch, name: str) -> pl.Series:
    data = questions.data
    cells: pl.Series = questions.keep(("column", name), lambda: data.by_node(name))
    return cells.gather(take(data.forest.row, batch.u.found))


def _lca_of(questions: "Questions", batch: Batch, name: str) -> Any:
    """The common ancestor of all the nodes that have the same cell as this one."""
    data = questions.data
    forest = data.tree._rooted("lca_of")

    def ends_of_groups() -> tuple[Any, Any]:
        table = pl.DataFrame({"key": data.by_node(name), "at": data.everyone.found})
        ends = (pl.col("at").min(), pl.col("at").max())
        known = pl.when(pl.col("key").is_not_null())
        first, last = (table.select(known.then(end.over("key")).otherwise(0)) for end in ends)
        return first.to_numpy()[:, 0], last.to_numpy()[:, 0]

    rows = take(forest.row, batch.u.found)
    first, last = (Found(take(end, rows)) for end in questions.keep(name, ends_of_groups))
    return structure.lca(forest, first, last, UNNAMED)


_ALONG = {name: Question(functools.partial(_along, name), "COLUMN") for name in AGGREGATES}

OF_PAIRS = {
    "distance": _of_tree("distance", uses_lengths=True),
    "hops": _of_tree("hops"),
    "lca": _of_tree("lca"),
    "is_ancestor": Question(lambda asked, batch, _: asked.data.tree.is_ancestor(batch.u, batch.v)),
    "jump": _of_tree("jump", counted=True),
    "covering_radius": Question(_covering_radius, uses_lengths=True),
    **_ALONG,
}

OF_NODES = {
    **{name: _of_tree(name) for name in ("parent", "root", "depth")},
    "ancestor": _of_tree("ancestor", counted=True),
    "root_distance": Question(_root_distance, uses_lengths=True),
    "eccentricity": _of_tree("eccentricity", uses_lengths=True),
    **_ALONG,
    **{
        f"subtree_{name}": Question(functools.partial(_subtree, name), "COLUMN")
        for name in ("sum", "min", "max", "mean")
    },
    "lca_of": Question(_lca_of, "COLUMN"),
    "column": Question(_column, "COLUMN"),
}


class Questions(Rebuilds):
    """Some questions as typed, checked against one tree. Indexes last from batch to batch."""

    def __init__(self, data: Dataset, typed: Iterable[str], of_pairs: bool, options: Options):
        self.data: Dataset = data
        self.options, self._of_pairs = options, of_pairs
        self.typed = list(dict.fromkeys(typed))
        for text in self.typed:
            if self._parse(text)[0].uses_lengths:
                data.require_lengths(text)

    def _parse(self, text: str) -> tuple[Question, str]:
        known = OF_PAIRS if self._of_pairs else OF_NODES
        name, _, argument = text.partition(":")
        question = known.get(name.strip().lower())
        if question is None or bool(argument) != bool(question.argument):
            forms = (f"{name}:{one.argument}".rstrip(":") for name, one in known.items())
            raise InputError(f"cannot get {text!r}; choose from {', '.join(forms)}")
        return question, argument

    @property
    def need_second_end(self) -> bool:
        by_steps = self.options.steps is not None
        return not (by_steps and all(self._parse(t)[0] in _ALONG.values() for t in self.typed))

    @lazy
    def _kept(self) -> dict[object, Any]:
        return {}

    def keep(self, key: object, build: Callable[[], Any]) -> Any:
        return once(self._kept, key, build)

    def answer(self, batch: Batch) -> list[pl.Series]:
        """A column for each question, and one more for each place that is located."""
        columns = []
        for text in self.typed:
            question, argument = self._parse(text)
            answers = question.ask(self, batch, argument)
            places = answers._fields[1:] if isinstance(answers, Span | Located) else ()
            columns.append(self.data.series(text, answers.value if places else answers))
            columns += [self.data.series(f"{text}:{at}", getattr(answers, at)) for at in places]
        return columns
