"""Every fault of a node table or an edge list, found in a few passes over its rows."""

from typing import NamedTuple

import numpy as np
import polars as pl

from treequery.errors import InputError
from treequery.inputs.cells import Cells, gaps
from treequery.inputs.id_columns import IdColumn, Keys
from treequery.inputs.packed_text import Text
from treequery.kernels.cycles import mark_closing_edges
from treequery.kernels.types import Vertices
from treequery.model.columns import to_series
from treequery.model.ids import distinct, first_rows, index_of
from treequery.model.parents import find_parents, orphan_rows
from treequery.runtime.threads import LONG_CHUNK
from treequery.runtime.types import Array, Bools


class Lengths(NamedTuple):
    numbers: Cells  # with a gap where a cell is no number
    typed: pl.Series | None = None  # the cells, if they are text


class Faults(NamedTuple):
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


def _closing_edges(first: Vertices, second: Vertices, vertices: int) -> Bools:
    leaders, closes = np.arange(vertices + 1, dtype=np.int32), np.empty(len(first), bool)
    for start in range(0, len(first), LONG_CHUNK):
        part = slice(start, start + LONG_CHUNK)
        mark_closing_edges(first[part], second[part], leaders, closes[part])
    return closes


def length_faults(lengths: Lengths | None, has_edge: Bools) -> list[Faults]:
    if lengths is None:
        return []
    missing = gaps(lengths.numbers)
    absent = np.flatnonzero(missing & has_edge)
    negative = np.flatnonzero((lengths.numbers.data < 0) & ~missing & has_edge)
    why: pl.Series | str = "the edge has no length"
    if lengths.typed is not None:
        why = (
            "the length " + _shown(lengths.typed.gather(to_series("", absent))) + " is no number"
        ).fill_null(why)
    values = _shown(to_series("", lengths.numbers.data[negative]))
    return [
        Faults("missing length", absent, why),
        Faults("negative length", negative, "the length is " + values),
    ]


def node_faults(
    ids: IdColumn, parents: IdColumn, missing_parents: str | None
) -> tuple[list[Faults], Bools]:
    """The faults of a node table's ids, and which rows need a length.

    The first row with an id is the node. Later ones take no further part.
    """
    count, has_id = len(ids.keys), _filled(ids)
    with_id = np.flatnonzero(has_id)
    holders = with_id[first_rows(_keys_at(ids.keys, with_id))]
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

    first_use = _shown(to_series("", holders[~is_first]))
    no_id = ("the row has no id, only " + parent_of(empty)).fill_null("the row has no id")
    faults = [
        Faults("repeated id", repeated, "the id is first in row " + first_use),
        Faults("cycle", closing, parent_of(closing) + " also lies below it"),
        Faults("missing parent", orphans, parent_of(orphans) + " has no row"),
        Faults("empty id", empty, no_id),
    ]
    return faults, has_edge


def edge_faults(first: IdColumn, second: IdColumn) -> tuple[list[Faults], Bools]:
    """The faults of an edge list's ends, and which rows need a length: all do.

    An edge that repeats another, in either direction, does not count as a cycle too.
    """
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
            holders = edges[first_rows(both_ends)]
            repeats = holders != edges
            closing, repeated, holders = edges[closes & ~repeats], edges[repeats], holders[repeats]

    def edge_in(rows: Array) -> pl.Series:
        return "the edge to " + _shown(_cells_at(second, rows))

    first_use = _shown(to_series("", holders))
    no_start = (edge_in(empty) + " has no first end").fill_null("the edge has no second end")
    faults = [
        Faults("repeated edge", repeated, edge_in(repeated) + " is first in row " + first_use),
        Faults("cycle", closing, edge_in(closing) + " closes a cycle"),
        Faults("empty id", empty, no_start),
    ]
    return faults, np.ones(len(is_complete), bool)


def as_frame(faults: list[Faults], ids: IdColumn) -> pl.DataFrame:
    """In the order of the rows."""
    found = [kind for kind in faults if len(kind.rows)]
    rows = np.concatenate([np.empty(0, np.int64), *(kind.rows for kind in found)])
    kinds, details = pl.Series(dtype=pl.String), pl.Series(dtype=pl.String)
    for kind, its_rows, detail in found:
        kinds.append(pl.repeat(kind, len(its_rows), eager=True))
        if isinstance(detail, str):  # the same for all
            detail = pl.repeat(detail, len(its_rows), eager=True)
        details.append(detail)
    report = pl.DataFrame(
        {"kind": kinds, "id": _cells_at(ids, rows), "row": to_series("", rows), "detail": details}
    )
    return report[to_series("", np.argsort(rows, kind="stable"))]
