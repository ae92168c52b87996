"""Every fault of a node table or an edge list, found in a few passes over its rows."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from treequery.errors import InputError, placed
from treequery.inputs import number_text
from treequery.inputs.cells import Cells, cells, gaps, numeric
from treequery.inputs.id_columns import IdColumn, Keys, id_column
from treequery.inputs.libraries import is_pandas_series
from treequery.inputs.packed_text import Text
from treequery.io import files, frames, registry
from treequery.io.options import ReadOptions, Roles
from treequery.kernels.cycles import mark_closing_edges
from treequery.kernels.types import Vertices
from treequery.limits import require_nodes, require_polars
from treequery.model import building
from treequery.model.columns import find_column, id_series, to_series
from treequery.model.ids import distinct, first_rows, index_of
from treequery.model.ids.hashing import hash_table
from treequery.model.keys import have_equal_indexes, without_keys
from treequery.model.model import Model
from treequery.model.parents import find_parents, orphan_rows
from treequery.runtime.threads import LONG_CHUNK
from treequery.runtime.types import Array, Bools

# Digits with any marks that people put among them. Which mark is which is the reader's to say.
_NUMBER_LIKE = (
    r"(?i)^\s*[-+\u2212]?(inf|infinity|"
    r"((\d+|\d{1,3}([.,\s]\d{3})+)([.,]\d*)?|[.,]\d+)(e[-+]?\d+)?)\s*$"
)


class _Lengths(NamedTuple):
    numbers: Cells  # with a gap where a cell is no number
    typed: pl.Series | None = None  # the cells, if they are text


class _Faults(NamedTuple):
    """The faults of one kind."""

    kind: str
    rows: Array
    detail: pl.Series | str


def _cells_at(ids: IdColumn, rows: Array) -> pl.Series:
    keys = ids.keys.take(rows)
    if isinstance(keys, Text):
        return to_series("", keys) if len(rows) else pl.Series(dtype=pl.String)
    missing = None if ids.missing is None else ids.missing[rows]
    return to_series("", Cells(keys.astype(np.int64), missing))


def _shown(values: pl.Series) -> pl.Series:
    """Cells for a sentence, with text in quotes."""
    return "'" + values + "'" if values.dtype == pl.String else values.cast(pl.String)


def _filled(ids: IdColumn) -> Bools:
    return np.ones(len(ids.keys), bool) if ids.missing is None else ~ids.missing


def _keys_at(keys: Keys, rows: Array) -> Keys:
    return keys if len(rows) == len(keys) else keys.take(rows)


def _first_holders(keys: Keys) -> Array:
    """For each key, the index of the first that equals it."""
    return first_rows(keys) if isinstance(keys, Text) else hash_table(keys)[1] - 1


def _closing_edges(first: Vertices, second: Vertices, vertices: int) -> Bools:
    leaders, closes = np.arange(vertices + 1, dtype=np.int32), np.empty(len(first), bool)
    for start in range(0, len(first), LONG_CHUNK):
        part = slice(start, start + LONG_CHUNK)
        mark_closing_edges(first[part], second[part], leaders, closes[part])
    return closes


def _length_faults(lengths: _Lengths | None, has_edge: Bools) -> list[_Faults]:
    if lengths is None:
        return []
    missing = gaps(lengths.numbers)
    absent = np.flatnonzero(missing & has_edge)
    negative = np.flatnonzero((lengths.numbers.data < 0) & ~missing & has_edge)
    why: pl.Series | str = "the edge has no length"
    if lengths.typed is not None:
        why = ("the length " + _shown(lengths.typed.gather(absent)) + " is no number").fill_null(
            why
        )
    values = _shown(pl.Series(lengths.numbers.data[negative]))
    return [
        _Faults("missing length", absent, why),
        _Faults("negative length", negative, "the length is " + values),
    ]


def _node_faults(
    ids: IdColumn, parents: IdColumn, lengths: _Lengths | None, missing_parents: str | None
) -> list[_Faults]:
    """The first row with an id is the node. Later ones take no further part."""
    count, has_id = len(ids.keys), _filled(ids)
    with_id = np.flatnonzero(has_id)
    holders = with_id[_first_holders(_keys_at(ids.keys, with_id))]
    is_first = holders == with_id
    nodes, repeated = with_id[is_first], with_id[~is_first]
    takes_part = np.ones(count, bool)
    takes_part[repeated] = False

    own, above = np.zeros(count, np.int32), np.zeros(count, np.int32)
    own[nodes] = np.arange(1, len(nodes) + 1)
    if len(nodes):
        find_parents(index_of(_keys_at(ids.keys, nodes)), parents, out=above)
    orphans = orphan_rows(parents, above, missing_parents)
    orphans = orphans[takes_part[orphans]]
    above[above == own] = 0  # a root may be its own parent
    has_edge = (above != 0) & takes_part
    has_edge[orphans] = missing_parents != "ignore"
    if missing_parents is not None:
        orphans = orphans[:0]
    closing, empty = np.flatnonzero(_closing_edges(own, above, len(nodes))), np.flatnonzero(~has_id)

    def parent_of(rows: Array) -> pl.Series:
        return "its parent " + _shown(_cells_at(parents, rows))

    first_use = _shown(pl.Series(holders[~is_first]))
    no_id = ("the row has no id, only " + parent_of(empty)).fill_null("the row has no id")
    return [
        _Faults("repeated id", repeated, "the id is first in row " + first_use),
        _Faults("cycle", closing, parent_of(closing) + " also lies below it"),
        _Faults("missing parent", orphans, parent_of(orphans) + " has no row"),
        _Faults("empty id", empty, no_id),
        *_length_faults(lengths, has_edge),
    ]


def _edge_faults(first: IdColumn, second: IdColumn, lengths: _Lengths | None) -> list[_Faults]:
    """An edge that repeats another, in either direction, does not count as a cycle too."""
    is_complete = _filled(first) & _filled(second)
    edges, empty = np.flatnonzero(is_complete), np.flatnonzero(~is_complete)
    closing = repeated = holders = edges[:0]
    if len(edges):
        keys = [_keys_at(ends.keys, edges) for ends in (first, second)]
        if isinstance(keys[0], Text) != isinstance(keys[1], Text):
            examples = f"{keys[0].item(0)!r} and {keys[1].item(0)!r}"
            raise InputError(f"the ends must be all integers or all text, not {examples}")
        index = distinct(keys)
        a, b = map(index.find, keys)
        closes = _closing_edges(a, b, len(index))
        if closes.any():
            both_ends = np.minimum(a, b).astype(np.int64) << 32 | np.maximum(a, b)
            holders = edges[_first_holders(both_ends)]
            repeats = holders != edges
            closing, repeated, holders = edges[closes & ~repeats], edges[repeats], holders[repeats]

    def edge_in(rows: Array) -> pl.Series:
        return "the edge to " + _shown(_cells_at(second, rows))

    first_use = _shown(pl.Series(holders))
    no_start = (edge_in(empty) + " has no first end").fill_null("the edge has no second end")
    return [
        _Faults("repeated edge", repeated, edge_in(repeated) + " is first in row " + first_use),
        _Faults("cycle", closing, edge_in(closing) + " closes a cycle"),
        _Faults("empty id", empty, no_start),
        *_length_faults(lengths, np.ones(len(is_complete), bool)),
    ]


def _report(faults: list[_Faults], ids: IdColumn) -> pl.DataFrame:
    """In the order of the rows."""
    found = [kind for kind in faults if len(kind.rows)]
    rows = np.concatenate([np.empty(0, np.int64), *(kind.rows for kind in found)])
    kinds, details = pl.Series(dtype=pl.String), pl.Series(dtype=pl.String)
    for kind, its_rows, detail in found:
        kinds.append(pl.repeat(kind, len(its_rows), eager=True))
        same_for_all = isinstance(detail, str)
        details.append(pl.repeat(detail, len(its_rows), eager=True) if same_for_all else detail)
    report = pl.DataFrame(
        {"kind": kinds, "id": _cells_at(ids, rows), "row": rows, "detail": details}
    )
    return report[np.argsort(rows, kind="stable")]


def _check_columns(
    first: IdColumn, second: IdColumn, lengths: _Lengths | None, roles: Roles
) -> pl.DataFrame:
    require_nodes(len(first.keys))
    if roles.node is not None:
        faults = _node_faults(first, second, lengths, roles.missing_parents)
    else:
        faults = _edge_faults(first, second, lengths)
    is_forest = not any(len(kind.rows) for kind in faults if not kind.kind.endswith("length"))
    if is_forest and roles.root is not None:  # roots that do not fit it are an error
        roots = building.roots_in_kind(roles.root, isinstance(first.keys, Text))
        building.from_edges(first, second, roots)
    return _report(faults, first)


def _lengths_in(column: Any, parse: Callable[[pl.Series], pl.Series]) -> _Lengths:
    """`parse` reads text as numbers. A cell that looks like no number becomes a gap."""
    if not isinstance(column, pl.Series):
        source = cells(column)
        if source.data.dtype.kind not in "OUT" or not any(isinstance(x, str) for x in source.data):
            return _Lengths(numeric(source, "the lengths"))
        spelt = [None if gap else str(x) for x, gap in zip(source.data, gaps(source), strict=True)]
        column = pl.Series("length", spelt, pl.String)
    if column.dtype != pl.String:
        return _Lengths(numeric(cells(column), "the lengths"))
    unread = column.cast(pl.Float64, strict=False).is_null() & column.is_not_null()
    suspects = unread.arg_true()
    words = suspects.filter(~column.gather(suspects).str.contains(_NUMBER_LIKE))
    numbers = parse(column.clone().scatter(words, None) if len(words) else column)
    return _Lengths(numeric(cells(numbers), "the lengths"), column)


def _check_model(model: Model) -> pl.DataFrame:
    """What is a tree already can be at fault only in its lengths."""
    forest = model.forest
    has_edge = np.ones(forest.rows, bool)
    if forest.edges is None:
        has_edge[forest.row[forest.roots]] = False
    lengths = None if model.lengths is None else _Lengths(model.lengths)
    report = _report(_length_faults(lengths, has_edge), IdColumn(forest.end_rows()[0]))
    return report.with_columns(id=id_series(forest.ids).gather(report["id"]))


def _require_fitting(roles: Roles) -> None:
    if roles.missing_parents not in (None, "add", "ignore"):
        raise InputError(
            f'missing_parents must be "add" or "ignore", not {roles.missing_parents!r}'
        )
    if roles.missing_parents is not None and roles.source is not None:
        raise InputError("missing_parents is for a node table; an edge list has no parents")


def check_file(source: files.Source, roles: Roles, options: ReadOptions) -> pl.DataFrame:
    require_polars()
    _require_fitting(roles)
    listing = registry.listing(source, roles, options)
    if isinstance(listing, Model):
        return _check_model(listing)
    rows, lengths = listing.rows, None
    with placed(files.name_of(source), rows.name_row):
        if listing.roles.length is not None:
            column = rows.frame[find_column(listing.roles.length, rows.frame.columns)]
            lengths = _lengths_in(column, rows.numbers)
        return _check_columns(listing.first, listing.second, lengths, listing.roles)


def check_frame(frame: Any, roles: Roles) -> pl.DataFrame:
    require_polars()
    _require_fitting(roles)
    columns = frames.columns_of(frame, (roles.node, roles.parent, roles.source, roles.target))
    first_name, second_name = frames.id_columns(roles, columns)
    leading = columns[first_name]
    first = id_column(without_keys(leading), f"the cells of {first_name!r}")

    def beside_the_ids(name: object) -> Any:
        values = columns[name]
        if is_pandas_series(values) and not have_equal_indexes(leading, values):
            raise InputError(
                f"the column {name!r} has an index of its own, which rows with faults cannot be"
                " matched on: put the columns in one frame"
            )
        return frames.column_beside(leading, values, str(name), on_edges=False).load()

    second = id_column(
        beside_the_ids(second_name), f"the cells of {second_name!r}", mixed=roles.node is not None
    )
    lengths = None
    if roles.length is not None:
        lengths = _lengths_in(beside_the_ids(find_column(roles.length, columns)), number_text.parse)
    return _check_columns(first, second, lengths, roles)
