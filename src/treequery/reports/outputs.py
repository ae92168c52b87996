"""The table that each command writes, as a stream of chunks."""

import collections
import warnings
from collections.abc import Iterable, Iterator

import numpy as np
import polars as pl

from treequery.api.base import model_of
from treequery.errors import InputError, placed
from treequery.inputs.cells import Cells
from treequery.io import files
from treequery.io.tables import reading
from treequery.io.tables.table import first_wide_row, holding, unused_name
from treequery.kernels.gather import take
from treequery.model.columns import find_column, matches, numbers_in
from treequery.model.forest import Found
from treequery.queries import structure
from treequery.queries.batch import UNNAMED
from treequery.queries.values import lengths_of
from treequery.reports.dataset import Dataset
from treequery.reports.questions import Batch, Questions
from treequery.runtime import progress


class Tally:
    """Counts the answers that are empty or NaN, as chunks go by."""

    def __init__(self) -> None:
        self._counts: collections.Counter[tuple[str, str]] = collections.Counter()

    def add(self, columns: Iterable[pl.Series]) -> None:
        for column in columns:
            self._counts[column.name, "no answer (empty)"] += column.null_count()
            if column.dtype.is_float():
                self._counts[column.name, "a missing value (NaN)"] += int(column.is_nan().sum())

    def lines(self) -> list[str]:
        return [
            f"{name}: {count} row{'s' * (count > 1)} with {kind}"
            for (name, kind), count in self._counts.items()
            if count
        ]


class Pairs:
    """Answers questions for any chunk of a table of pairs. `ends` names its two columns of ids."""

    def __init__(
        self, questions: Questions, ends: tuple[str | None, str | None], skip_unknown: bool
    ) -> None:
        self.questions, self._ends, self._skip_unknown = questions, ends, skip_unknown

    def ends(self, columns: list[str]) -> list[str]:
        """Those named, or else the first columns that have a heading."""
        named = [name and find_column(name, columns) for name in self._ends]
        rest = (c for c in columns if c not in named and not c.startswith("column ("))
        ends = [name or next(rest, "") for name in named][: 1 + self.questions.need_second_end]
        if not all(ends):
            raise InputError(f"a table of pairs needs two columns of ids, and has only {columns}")
        return ends

    def reads(self, columns: Iterable[str]) -> list[str]:
        """The columns that `answer` may look at or clash with."""
        columns, questions = list(columns), self.questions
        named = [questions.options.steps, *(t.partition(":")[2] or t for t in questions.typed)]
        wanted = {*self.ends(columns), *(c for name in named for c in matches(name, columns))}
        return [name for name in columns if name in wanted]

    def header(self, rows: list[list[str]]) -> int | None:
        if any(self._ends):
            return holding(*filter(None, self._ends))(rows)
        at = first_wide_row(rows)
        if rows[at][1:] and self.questions.data.are_nodes(rows[at][:2]).all():
            raise InputError(
                f"the first row, {rows[at][:2]}, holds nodes and not a header: add one, or name"
                " these columns with --from and --to"
            )
        if [cell.lower() for cell in rows[at][:2]] in (["to", "from"], ["target", "source"]):
            first, second = rows[at][:2]
            advice = f"--from {second} --to {first} turns them around"
            warnings.warn(f"routes start at the first column, {first!r}; {advice}", stacklevel=1)
        return at

    def answer(self, frame: pl.DataFrame) -> list[pl.Series]:
        data, ends = self.questions.data, [frame[name] for name in self.ends(frame.columns)]
        found = [data.search(ids) for ids in ends]
        if not all(positions.all() for positions in found):
            known = np.logical_and.reduce(found)
            if self._skip_unknown:  # answer the other rows, and spread them out again
                spot = pl.Series(np.cumsum(known) - 1).set(pl.Series(~known), None)
                return [column.gather(spot) for column in self.answer(frame.filter(known))]
            for ids, positions in zip(ends, found, strict=True):
                advice = " (--skip-unknown leaves such rows without answers)"
                data.require_known(ids, positions[: known.argmin() + 1], advice)

        def counts(name: str) -> Cells:
            return numbers_in(frame[find_column(name, frame.columns)], name)

        u, *v = map(Found, found)
        columns = self.questions.answer(Batch(u, v[0] if v else None, counts))
        if taken := [column.name for column in columns if column.name in frame.columns]:
            raise InputError(f"the table of pairs has a column {taken[0]!r} already: rename it")
        return columns


def of_pairs(pairs: Pairs, path: str, tally: Tally) -> Iterator[pl.DataFrame]:
    nobody = Found(np.empty(0, np.int32))  # so that errors about the tree do not blame the file
    pairs.questions.answer(Batch(nobody, nobody, lambda name: Cells(nobody.found)))
    with placed(files.name_of(path)):
        for rows in reading.chunks(path, pairs.header):
            with placed(files.name_of(path), rows.name_row):
                columns = pairs.answer(rows.frame)
            tally.add(column for column in columns if column.name in pairs.questions.typed)
            ends = rows.frame[pairs.ends(rows.frame.columns)]
            yield rows.as_written.with_columns(ends).hstack(columns)


def _chunks_of(data: Dataset, nodes: Found) -> Iterator[tuple[Found, pl.Series]]:
    for start in range(0, max(len(nodes.found), 1), reading.ROWS_PER_CHUNK):
        progress.report("answering", start / max(len(nodes.found), 1))
        found = nodes.found[start : start + reading.ROWS_PER_CHUNK]
        yield Found(found), data.ids.gather(take(data.forest.row, found))


def _beside(ids: pl.Series, columns: list[pl.Series]) -> pl.DataFrame:
    return pl.DataFrame([ids.alias(unused_name(ids.name, [c.name for c in columns])), *columns])


def of_nodes(questions: Questions, nodes: Found, tally: Tally) -> Iterator[pl.DataFrame]:
    data = questions.data
    for part, ids in _chunks_of(data, nodes):

        def counts(name: str, part: Found = part) -> Cells:
            whole = questions.keep(("counts", name), lambda: data.counts(name))
            return Cells(*(None if a is None else a[data.forest.row[part.found]] for a in whole))  # type: ignore[arg-type]

        columns = questions.answer(Batch(part, None, counts))
        tally.add(column for column in columns if column.name in questions.typed)
        yield _beside(ids, columns)


def nearest(
    data: Dataset, sites: Found, nodes: Found, among: str, tally: Tally
) -> Iterator[pl.DataFrame]:
    data.require_lengths("nearest")
    found = data.tree.nearest_site(sites, nodes, among, default=UNNAMED)
    columns = [data.series(name, answers) for name, answers in found._asdict().items()]
    tally.add(columns)
    yield _beside(data.ids.gather(take(data.forest.row, nodes.found)), columns)


def summary(data: Dataset) -> pl.DataFrame:
    """What a tree holds and what it lacks, as two columns."""
    tree, forest = data.tree, data.forest
    facts: dict[str, object] = {"nodes": len(tree), "trees": forest.trees}
    facts["leaves"] = len(structure.leaves(model_of(tree).forest))
    if forest.rooted:
        shown = data.ids.gather(np.sort(forest.row[forest.roots])[:10]).cast(pl.String)
        facts["roots"] = " ".join(shown) + " ..." * (forest.trees > len(shown))
        facts["height in edges"] = forest.height
    else:
        facts["roots"] = "none given (--root)"
    facts |= _of_lengths(data) if data.lengths_chosen else {"lengths": "none given (--length)"}
    for name in tree.columns:
        cells = data.series(name, model_of(tree).columns[name].load())
        gaps = cells.null_count() + (int(cells.is_nan().sum()) if cells.dtype.is_float() else 0)
        kinds = {"integers": cells.dtype.is_integer(), "numbers": cells.dtype.is_numeric()}
        other = "text" if cells.dtype == pl.String else str(cells.dtype)
        kind = next((kind for kind, holds in kinds.items() if holds), other)
        facts[f"column {name}"] = f"{kind}; {gaps} missing" if gaps else kind
    return pl.DataFrame({"property": list(facts), "value": list(map(str, facts.values()))})


def _of_lengths(data: Dataset) -> dict[str, object]:
    tree = data.tree
    lengths = lengths_of(model_of(tree)).data[data.forest.depth > 0]
    missing, negative = np.count_nonzero(lengths != lengths), np.count_nonzero(lengths < 0)
    total = f"{np.nansum(lengths):.12g}" if lengths.dtype.kind == "f" else lengths.sum(dtype=object)
    facts = {"total length": total, "missing lengths": missing, "negative lengths": negative}
    if model_of(tree).lengths is None:
        facts = {"lengths": "every edge counts as 1", "total length": total}
    if not (missing or negative) and np.abs(lengths).sum(dtype=float) < 2**60:
        length, start, end = tree.diameter()
        facts |= {"diameter": f"{length:.12g}" if isinstance(length, float) else length}
        facts |= {"diameter from": start, "diameter to": end, "center": tree.center()}
    return facts
