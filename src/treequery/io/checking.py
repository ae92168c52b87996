"""Take the ids and lengths from a file or a frame that need not be a tree, and list its faults.

Where there is none, the tree is built too. So an empty list means that it can be read, and what is
no kind of fault but stops reading, such as a line of totals or a wrong root, is the reader's error.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import polars as pl

from treequery.errors import InputError, placed
from treequery.inputs import number_text
from treequery.inputs.cells import cells, gaps, numeric
from treequery.inputs.id_columns import IdColumn, id_column
from treequery.inputs.libraries import is_pandas_series, is_polars_text
from treequery.io import files, frames, registry
from treequery.io.faults import Faults, Lengths, as_frame, edge_faults, length_faults, node_faults
from treequery.io.formats import table
from treequery.io.options import ReadOptions, Roles
from treequery.limits import require_nodes, require_polars
from treequery.model.columns import find_column, id_series
from treequery.model.keys import have_equal_indexes, without_keys
from treequery.model.model import Model
from treequery.runtime.threads import together
from treequery.runtime.types import Bools

# Digits with any marks that people put among them. Which mark is which is the reader's to say.
_NUMBER_LIKE = (
    r"(?i)^\s*[-+\u2212]?(inf|infinity|"
    r"((\d+|\d{1,3}([.,\s]\d{3})+)([.,]\d*)?|[.,]\d+)(e[-+]?\d+)?)\s*$"
)


def _check_columns(
    first: IdColumn, second: IdColumn, read_lengths: Callable[[], Lengths | None], roles: Roles
) -> pl.DataFrame:
    def id_faults() -> tuple[list[Faults], Bools]:
        if roles.node is None:
            return edge_faults(first, second)
        return node_faults(first, second, roles.missing_parents)

    require_nodes(len(first.keys))
    (faults, has_edge), lengths = together(len(first.keys), id_faults, read_lengths)
    return as_frame(faults + length_faults(lengths, has_edge), first)


def _lengths_in(column: Any, marks: number_text.Marks = number_text.UNKNOWN_MARKS) -> Lengths:
    """A cell that looks like no number becomes a gap."""
    if not is_polars_text(column):
        source = cells(column)
        if source.data.dtype.kind not in "OUT" or not any(isinstance(x, str) for x in source.data):
            return Lengths(numeric(source, "the lengths"))
        spelt = [None if gap else str(x) for x, gap in zip(source.data, gaps(source), strict=True)]
        column = pl.Series("length", spelt, pl.String)
    unread = column.cast(pl.Float64, strict=False).is_null() & column.is_not_null()
    suspects = unread.arg_true()
    words = suspects.filter(~column.gather(suspects).str.contains(_NUMBER_LIKE))
    numbers = number_text.parse(
        column.clone().scatter(words, None) if len(words) else column, marks
    )
    return Lengths(numeric(cells(numbers), "the lengths"), column)


def _check_model(model: Model) -> pl.DataFrame:
    """What is a tree already can be at fault only in its lengths."""
    forest = model.forest
    has_edge = np.ones(forest.rows, bool)
    if forest.edges is None:
        has_edge[forest.row[forest.roots]] = False
    lengths = None if model.lengths is None else Lengths(model.lengths)
    report = as_frame(length_faults(lengths, has_edge), IdColumn(forest.end_rows()[0]))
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
    rows, name = listing.rows, listing.roles.length

    def read_lengths() -> Lengths | None:
        if name is None:
            return None
        column = rows.frame[find_column(name, rows.frame.columns)]
        is_text = column.dtype == pl.String  # in which a sheet's error cell is a missing length
        return _lengths_in(column if is_text else rows.column(column.name), rows.marks)

    with placed(files.name_of(source), rows.name_row):
        faults = _check_columns(listing.first, listing.second, read_lengths, listing.roles)
        if faults.is_empty():
            table.from_listing(listing)
    return faults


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

    def read_lengths() -> Lengths | None:
        if roles.length is None:
            return None
        return _lengths_in(beside_the_ids(find_column(roles.length, columns)))

    what = f"the cells of {second_name!r}"
    second = id_column(beside_the_ids(second_name), what, mixed=roles.node is not None)
    faults = _check_columns(first, second, read_lengths, roles)
    if faults.is_empty():
        frames.from_frame(columns, roles)
    return faults
