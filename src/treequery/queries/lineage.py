"""A column for each level above some nodes: the ranks of a taxon, or the depths of an org chart."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from treequery import errors
from treequery.errors import InputError, TooLargeError
from treequery.inputs.cells import Cells, cells, step_counts
from treequery.kernels import cuts, rollups
from treequery.kernels.gather import take
from treequery.kernels.types import Positions, Rows
from treequery.limits import require_memory
from treequery.model.columns import find_column, id_series, to_series
from treequery.model.forest import Forest
from treequery.model.model import Model
from treequery.queries.selections import filled, hung, in_preorder
from treequery.runtime.lazy import once
from treequery.runtime.threads import together
from treequery.runtime.types import Array, Bools

if TYPE_CHECKING:
    import polars as pl

MAX_FOUND_LEVELS = 1000  # that are put in order when none are given
_FEW = 64  # a batch that is this many times smaller than the tree works on its ancestors alone
_BYTES_A_CELL = 17
_BYTES_A_COLUMN = 2000
_LISTED = 50


def ancestry_of(forest: Forest, u: Array) -> tuple[cuts.Layout, Array]:
    """A forest that holds these positions and all above them, and their positions in it."""
    if len(u) * _FEW > len(forest):
        every = np.arange(len(forest.parent), dtype=np.int32)
        return cuts.Layout(every, forest.parent, forest.depth), u
    above = filled(forest, in_preorder(u, take(forest.root, u)))
    return hung(forest, above), np.searchsorted(above, u).astype(np.int32)


def _column_named(model: Model, name: object, what: str) -> str:
    if hasattr(name, "__len__") and not isinstance(name, str):
        raise InputError(f"{what} must be the name of a column: add its cells with with_columns")
    return str(find_column(name, model.columns.names))


def _cells(model: Model, name: str | None) -> "pl.Series":
    """By row, a column or the ids, in the form that is quickest to gather from."""

    def convert() -> "pl.Series":
        if name is None:
            return id_series(model.forest.ids)
        series = to_series(name, model.columns[name].load()).rechunk()
        return series.fill_nan(None) if series.dtype.is_float() else series

    series: pl.Series = once(model.kept, (_cells, name), convert)
    return series


def _rows(model: Model, name: str | None, positions: Positions) -> tuple[Rows, Bools]:
    """The rows of some nodes in `_cells`, and which have none, as a root in an edge list."""
    forest = model.forest
    if name is not None and forest.edges is not None and model.columns[name].on_edges:
        return take(forest.edge_row, positions), take(forest.depth, positions) <= 0
    return take(forest.row, positions), positions == 0


def labels_at(model: Model, label: str | None, positions: Positions) -> "pl.Series":
    """The ids at some positions, or the cells of a column; null at position 0."""
    name = None if label is None else _column_named(model, label, "label")
    rows, empty = _rows(model, name, positions)
    return _cells(model, name).gather(to_series("", Cells(rows.view(np.uint32), empty)))


def _spelling(level: object) -> str:
    """Levels are one if they differ only in letter case, in outer spaces, or as 1 and 1.0 do."""
    if isinstance(level, float) and level.is_integer():
        level = int(level)
    return str(level).strip().casefold()


class Levels(NamedTuple):
    """The levels that a column holds, numbered from 1. An empty cell has the level 0."""

    numbers: dict[str, int]  # by `_spelling`
    names: list[str]  # by number - 1, as first written
    level: Array  # by position


def _levels_in(model: Model, by: str) -> Levels:
    import polars as pl

    series = _cells(model, by)
    if series.dtype.is_nested() or series.dtype == pl.Object:
        raise InputError(f"the column {by!r} cannot give levels: its cells are not plain values")
    written = series.unique(maintain_order=True).drop_nulls()
    numbers, names, number_of_written = {"": 0}, [], []
    for cell in written.to_list():
        spelling = _spelling(cell)
        if spelling not in numbers:
            names.append(cell.strip() if isinstance(cell, str) else spelling)
            numbers[spelling] = len(names)
        number_of_written.append(numbers[spelling])
    level = series.replace_strict(written, number_of_written, default=0, return_dtype=pl.Int32)
    rows, empty = _rows(model, by, np.arange(len(model.forest.parent), dtype=np.int32))
    by_row = np.append(level.to_numpy(), np.int32(0))  # an edge list may have no row at all
    return Levels(numbers, names, np.where(empty, np.int32(0), take(by_row, rows)))


def _stands_above(forest: Forest, levels: Levels) -> Array:
    """A square of flags: whether a node of the row's level is above one of the column's."""
    count, rows = len(levels.names), []
    for first in range(1, count + 1, rollups.LEVELS_A_PASS):
        seen, above = np.zeros(len(forest.parent), np.int64), np.zeros(count + 1, np.int64)
        rollups.levels_above(forest.parent, levels.level, first, seen, above)
        rows += [above[1:] >> bit & 1 for bit in range(rollups.LEVELS_A_PASS)]
    flags = np.array(rows[:count], bool).reshape(count, count)
    np.fill_diagonal(flags, False)
    return flags


def _from_the_root_down(forest: Forest, levels: Levels) -> list[str]:
    """The names of the levels, each before those that stand below it; ties go by mean depth.

    A level with no fixed place, as `no rank` is both above and below `genus`, comes last.
    """
    if len(levels.names) > MAX_FOUND_LEVELS:
        raise TooLargeError(
            f"the column holds {len(levels.names):,} different levels, which is past the limit of"
            f" {MAX_FOUND_LEVELS:,}: name those that you want with levels="
        )
    above = _stands_above(forest, levels)
    mean_depth = np.bincount(levels.level, forest.depth)[1:] / np.bincount(levels.level)[1:]
    placed, floating = np.argsort(mean_depth, kind="stable").tolist(), []
    clashes = above & above.T
    while clashes.any():
        worst = int(clashes.sum(axis=0).argmax())
        clashes[worst] = clashes[:, worst] = above[worst] = False
        placed.remove(worst)
        floating.append(worst)
    order, waits_for = [], above.sum(axis=0)
    while placed:
        order.append(placed.pop(int(waits_for[placed].argmin())))
        waits_for -= above[order[-1]]
    return [levels.names[number] for number in order + floating]


Finders = dict[str, Callable[[], Array]]  # for each column of a lineage, what finds its positions


def _by_column(model: Model, u: Array, by: str, wanted: list[Any] | None) -> Finders:
    forest, by = model.forest, _column_named(model, by, "by")
    levels: Levels = once(model.kept, (_levels_in, by), lambda: _levels_in(model, by))
    if wanted is None:
        wanted = once(model.kept, (_by_column, by), lambda: _from_the_root_down(forest, levels))
    if absent := [name for name in wanted if not levels.numbers.get(_spelling(name))]:
        listed = ", ".join(map(repr, levels.names[:_LISTED]))
        if len(levels.names) > _LISTED:
            listed += ", ..."
        errors.warn(
            f"no node has the {by} {' or '.join(map(repr, absent))}, so that level is null in every"
            f" row; the column holds: {listed or 'nothing'}"
        )
    layout, found = ancestry_of(forest, u)
    level = take(levels.level, layout.source)

    def nearest(name: object) -> Array:
        table = np.empty_like(layout.parent)
        number = levels.numbers.get(_spelling(name)) or -1
        rollups.nearest_marked(layout.parent, level == number, table)
        return take(layout.source, take(table, found))

    return {str(name): partial(nearest, name) for name in wanted}


def _by_depth(forest: Forest, u: Array, wanted: list[Any] | None) -> Finders:
    depths = take(forest.depth, u).astype(np.int64)
    if wanted is None:
        count = int(depths.max(initial=0)) + 1
        _require_room(len(u), count)
        wanted = list(range(count))
    elif any(isinstance(name, str) for name in wanted):
        raise InputError(f"levels such as {wanted[0]!r} need by=, the column that holds them")

    def at_depth(depth: int) -> Array:
        return np.where(depths < depth, 0, forest.climb(u, np.maximum(depths - depth, 0), True))

    chosen = step_counts(wanted, "a depth in levels").tolist()
    return {str(depth): partial(at_depth, depth) for depth in chosen}


def _require_room(rows: int, levels: int) -> None:
    size = levels * (rows * _BYTES_A_CELL + _BYTES_A_COLUMN)
    require_memory(size, f"a lineage of {rows:,} rows and {levels:,} levels")


def lineage(
    model: Model, u: object, by: str | None, levels: object, label: str | None
) -> "pl.DataFrame":
    import polars as pl

    forest = model.forest
    found = forest.locate(u).reshape(-1)
    wanted = None if levels is None else cells(levels).data.reshape(-1).tolist()
    finders = (
        _by_depth(forest, found, wanted) if by is None else _by_column(model, found, by, wanted)
    )
    _require_room(len(found), len(finders))
    tasks = [lambda find=find: labels_at(model, label, find()) for find in finders.values()]
    return pl.DataFrame(dict(zip(finders, together(len(found), *tasks), strict=True)))
