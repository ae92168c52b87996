"""What `--get` can ask. Each question is one call of the library, on a batch of nodes or pairs."""

import contextlib
from collections.abc import Callable
from typing import Literal, NamedTuple, TypeVar

import numpy as np
import polars as pl

from treequery.api.base import model_of
from treequery.api.tree import Tree
from treequery.api.types import Nodes, Place
from treequery.errors import InputError
from treequery.inputs.cells import Cells
from treequery.model.columns import to_series
from treequery.model.forest import Found
from treequery.queries import path_text
from treequery.queries.batch import UNNAMED
from treequery.reports import choosing, groups
from treequery.reports.columns import cells_by_node, rows_of
from treequery.runtime.lazy import once

T = TypeVar("T")

_BYTES_A_PART = 1 << 23


class Options(NamedTuple):
    """Keywords of the library's calls. Each question takes some of them."""

    locate: bool = False
    on: Place | None = None
    skip_missing: bool = False
    steps: int | str | None = None  # a count of edges, or a column of them
    targets: Nodes | Found | None = None
    sites: Found | None = None
    weights: str | None = None
    label: str | None = None
    levels: list[str] | None = None
    method: Literal["diameter", "single"] | None = None


class Batch(NamedTuple):
    tree: Tree
    options: Options
    u: Found
    v: Found | None
    numbers: Callable[[str], Cells]  # a column that goes with these queries, by its name
    indexes: dict[object, object]  # which last from batch to batch

    @property
    def ends(self) -> list[Found]:
        return [self.u] if self.v is None else [self.u, self.v]

    def number_or_column(self, argument: int | str) -> float | Cells:
        if isinstance(argument, str):
            with contextlib.suppress(InputError):
                return _number(argument)
            return self.numbers(argument)
        return argument

    def steps(self, argument: int | str) -> float | Cells:
        count = self.number_or_column(argument)
        if not isinstance(count, Cells) and (count < 0 or count % 1):
            raise InputError(f"a count of steps must be whole and not negative, not {count}")
        return count

    def keep(self, key: object, build: Callable[[], T]) -> T:
        return once(self.indexes, key, build)  # type: ignore[return-value]


class Question(NamedTuple):
    ask: Callable[[Batch, str], object]
    argument: str = ""  # what follows the colon; in brackets if it may be left out
    takes: tuple[str, ...] = ()  # fields of `Options`
    uses_lengths: bool = False


def _number(text: str) -> float:
    """An integer stays one, since a float might round it."""
    try:
        return int(text) if text.strip().lstrip("+-").isdecimal() else float(text)
    except ValueError:
        raise InputError(f"expected a number after the colon, not {text!r}") from None


def _of_ends(method: str, argument: str = "", uses_lengths: bool = False) -> Question:
    """A method of `Tree` that takes the batch's one or two nodes, and perhaps a count."""

    def ask(batch: Batch, count: str) -> object:
        counts = [batch.steps(count)] if count else []
        return getattr(batch.tree, method)(*batch.ends, *counts, default=UNNAMED)

    return Question(ask, argument, uses_lengths=uses_lengths)


_LOCATED = ("max_rise", "max_fall", "min", "max")


def _options_of(aggregate: str) -> tuple[str, ...]:
    return ("on", "skip_missing", "locate") if aggregate in _LOCATED else ("on", "skip_missing")


def _locating(aggregate: str, options: Options) -> dict[str, bool]:
    return {"locate": options.locate} if aggregate in _LOCATED else {}


def _along_route(aggregate: str) -> Question:
    def ask(batch: Batch, column: str) -> object:
        options = batch.options
        along = batch.keep(
            ("along", column),
            lambda: batch.tree.along(column, on=options.on, skip_missing=options.skip_missing),
        )
        method, locate = getattr(along, aggregate), _locating(aggregate, options)
        if options.steps is None:
            return method(*batch.ends, default=UNNAMED, **locate)
        return method(batch.u, steps=batch.steps(options.steps), default=UNNAMED, **locate)

    return Question(ask, "COLUMN", (*_options_of(aggregate), "steps"))


def _over_subtree(aggregate: str) -> Question:
    def ask(batch: Batch, column: str) -> object:
        options = batch.options
        subtrees = batch.tree.subtrees(column, on=options.on, skip_missing=options.skip_missing)
        locate = _locating(aggregate, options)
        return getattr(subtrees, aggregate)(batch.u, default=UNNAMED, **locate)

    return Question(ask, "COLUMN", _options_of(aggregate))


def _is_ancestor(batch: Batch, _: str) -> object:
    return batch.tree.is_ancestor(*batch.ends)


def _covering_radius(batch: Batch, _: str) -> object:
    sites = Found(np.stack([end.found for end in batch.ends], axis=1))
    targets, locate = batch.options.targets, batch.options.locate
    return batch.tree.covering_radius(sites, targets, locate=locate, default=UNNAMED)


def _lineage(batch: Batch, by: str) -> pl.DataFrame:
    named = batch.options.levels
    levels = named if by or named is None else [_number(depth) for depth in named]
    return batch.tree.lineage(batch.u, by or None, levels, batch.options.label)


def _path_text(batch: Batch, _: str) -> pl.Series:
    """Polars takes the text in parts, since it may be gigabytes and is copied on the way."""
    text = path_text.packed_path_text(model_of(batch.tree), batch.u, batch.options.label, "/")
    longest = int(text.sizes().max(initial=0)) + 1
    step = max(_BYTES_A_PART // longest, 1)
    parts = [to_series("", text[at : at + step]) for at in range(0, max(len(text), 1), step)]
    return pl.concat(parts, rechunk=False)


def _total_distance(batch: Batch, _: str) -> object:
    return batch.tree.total_distance(batch.u, batch.options.targets, batch.options.weights)


def _count_within(batch: Batch, radius: str) -> object:
    sites, weights = batch.options.sites, batch.options.weights
    return batch.tree.count_within(batch.u, batch.number_or_column(radius), sites, weights)


def _cluster(batch: Batch, width: str) -> pl.Series:
    """The nodes of the batch are clustered; but of a whole tree, only the tips are."""
    tree, nodes = batch.tree, batch.u.found
    is_member = np.ones(len(nodes), bool)
    if len(nodes) == len(tree):
        is_member = np.isin(nodes, choosing.tips(tree).found)
    numbers = np.zeros(len(nodes), np.int64)
    method = batch.options.method or "diameter"
    numbers[is_member] = tree.clusters(_number(width), Found(nodes[is_member]), method)
    return to_series("", Cells(numbers, ~is_member))


def _lca_of(batch: Batch, column: str) -> pl.Series:
    """The common ancestor of all the nodes that have the same cell as this one."""
    cells = cells_by_node(batch.tree, column)
    members = groups.Members.of(choosing.everyone(batch.tree), cells, cells.is_null().to_numpy())
    by_node = members.lca(batch.tree).gather(members.group_of_row)
    return by_node.gather(rows_of(batch.tree, batch.u))


def _column(batch: Batch, name: str) -> pl.Series:
    return cells_by_node(batch.tree, name).gather(rows_of(batch.tree, batch.u))


_ALONG_ROUTES = {name: _along_route(name) for name in (*_LOCATED, "sum", "mean", "product")}

OF_PAIRS = {
    "distance": _of_ends("distance", uses_lengths=True),
    "hops": _of_ends("hops"),
    "lca": _of_ends("lca"),
    "is_ancestor": Question(_is_ancestor),
    "jump": _of_ends("jump", "K"),
    "covering_radius": Question(_covering_radius, "", ("targets", "locate"), uses_lengths=True),
    **_ALONG_ROUTES,
}

OF_NODES = {
    **{name: _of_ends(name) for name in ("parent", "root", "depth")},
    "ancestor": _of_ends("ancestor", "K"),
    **{name: _of_ends(name, uses_lengths=True) for name in ("root_distance", "eccentricity")},
    **{
        name: _of_ends(name) for name in ("size", "leaf_count", "child_count", "height", "strahler")
    },
    **_ALONG_ROUTES,
    **{f"subtree_{name}": _over_subtree(name) for name in ("sum", "min", "max", "mean")},
    "lineage": Question(_lineage, "[COLUMN]", ("label", "levels")),
    "path_text": Question(_path_text, "", ("label",)),
    "total_distance": Question(_total_distance, "", ("targets", "weights"), uses_lengths=True),
    "count_within": Question(_count_within, "R", ("sites", "weights"), uses_lengths=True),
    "cluster": Question(_cluster, "D", ("method",), uses_lengths=True),
    "lca_of": Question(_lca_of, "COLUMN"),
    "column": Question(_column, "COLUMN"),
}
