"""The files beside the tree, whose cells name its nodes: pairs, sites, members and values."""

import contextlib
import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from treequery.api.base import model_of
from treequery.api.tree import Tree
from treequery.errors import InputError, UnknownNodeError, placed
from treequery.io import files
from treequery.io.options import ReadOptions
from treequery.io.tables import reading, writing
from treequery.io.tables.stray_rows import without_units
from treequery.io.tables.table import NO_HEADING, Header, Table, first_wide_row
from treequery.model.columns import find_column, matches
from treequery.model.forest import Found
from treequery.reports.columns import id_name
from treequery.reports.tally import Tally
from treequery.runtime.types import Bools

_STAND_IN = 1  # the position that takes the place of an unknown id
_SAMPLE = 20  # rows that show a column to hold ids

# Words that head a column of ids.
ID_HEADING = (
    r"(?i)([\W_]*(id|node|site|name|label|tip|leaf|leaves|candidate|target|existing|new|tax|taxon|taxa"
    r"|strain|sample|gauge|depot|station|bus|code|key)s?)+"
)


class Matched(NamedTuple):
    """Columns of ids, looked up. A skipped row holds some other node, so rows keep their place."""

    nodes: list[Found]
    skipped: Bools | None  # None if no row is


def match(tree: Tree, columns: Sequence[pl.Series], skip_unknown: bool, advice: str) -> Matched:
    """Unless they are to be skipped, the first row with an unknown id is an error."""
    forest = model_of(tree).forest
    found = [forest.search_cells(ids) for ids in columns]
    if all(positions.all() for positions in found):
        return Matched([Found(positions) for positions in found], None)
    unknown = ~np.logical_and.reduce(found)
    if not skip_unknown:
        row = int(unknown.argmax())
        ids = next(ids for ids, positions in zip(columns, found, strict=True) if not positions[row])
        is_empty = ids[row] is None
        why = f"the cell of {ids.name!r} is empty" if is_empty else forest.ids.why_unknown(ids[row])
        raise UnknownNodeError(f"{why} ({advice})", row)
    for positions in found:
        positions[unknown] = _STAND_IN
    return Matched([Found(positions) for positions in found], unknown)


def are_nodes(tree: Tree, cells: Sequence[str]) -> Bools:
    return model_of(tree).forest.search_cells(pl.Series(cells, dtype=pl.String)).astype(bool)


def holds_nodes(tree: Tree, cells: pl.Series) -> bool:
    """Whether most of a column's first cells are nodes."""
    if not writing.fits_a_cell(cells.dtype):
        return False
    known = are_nodes(tree, cells.head(_SAMPLE).drop_nulls().cast(pl.String).to_list())
    return 2 * int(known.sum()) > len(known)


def look_like_ids(tree: Tree, cells: Sequence[str]) -> bool:
    """Whether any of these is a node or, among integer ids, might be meant as one."""
    if not model_of(tree).forest.has_text_ids and any(cell.isdecimal() for cell in cells):
        return True
    return bool(are_nodes(tree, cells).any())


def likely_header(tree: Tree, rows: list[list[str]], names: Sequence[str]) -> int:
    """The row above all ids that has these names, or else the first that is wider than a title."""
    first = first_wide_row(rows)
    for at, row in enumerate(rows[first:], first):
        if all(matches(name, row) for name in names):
            return at
        if look_like_ids(tree, row):
            break
    return first


def id_column_among(tree: Tree, columns: Sequence[str], name: str | None) -> str:
    """The one named, or else the one named as the tree's ids are, or else the first."""
    if name is not None:
        return str(find_column(name, columns))
    if not columns:
        raise InputError("the file has no column of ids")
    return str((matches(id_name(tree), columns) or columns)[0])


def _numbers_the_rows(cells: pl.Series) -> bool:
    """Whether a column is as the index that pandas and R write, or counts 0, 1, ... or 1, 2, ..."""
    if re.fullmatch(ID_HEADING, cells.name) or not writing.fits_a_cell(cells.dtype):
        return False
    top = cells.head(_SAMPLE).cast(pl.String).to_list()
    counts = ([str(first + row) for row in range(len(top))] for first in (0, 1))
    return cells.name.startswith(NO_HEADING) or top in counts


class IdFile(NamedTuple):
    path: str
    column: str | None  # of ids, if the user named it
    options: ReadOptions
    skip_unknown: bool
    tally: Tally

    @property
    def name(self) -> str:
        return files.name_of(self.path)

    @contextlib.contextmanager
    def reading(self) -> Iterator[None]:
        """Make a reader's errors name this file, and the way to choose one of its sheets."""
        try:
            with placed(self.name):
                yield
        except InputError as error:
            for option in ("--sheet", "--layer"):  # which are for the tree's own file
                error.args = (error.args[0].replace(option, f"{self.path}#SHEET"),)
            raise

    def read(self, header: Header) -> Table:
        with self.reading():
            return reading.read(self.path, header, self.options)

    def chunks(self, header: Header, id_names: Callable[[list[str]], list[str]]) -> Iterator[Table]:
        """`id_names` picks the columns of ids, which are empty in a row of units."""
        with self.reading():
            chunks = reading.chunks(self.path, header, self.options)
            first = next(chunks)
            yield without_units(first, id_names(first.frame.columns))
            yield from chunks

    def require_one_id_column(self, tree: Tree, frame: pl.DataFrame) -> None:
        """Among integer ids, a first column that numbers the rows would pass for nodes."""
        if (
            self.column
            or model_of(tree).forest.has_text_ids
            or matches(id_name(tree), frame.columns)
        ):
            return
        if frame.width < 2 or not _numbers_the_rows(frame.to_series()):
            return
        first, *rest = frame.columns
        rivals = [name for name in rest if re.fullmatch(ID_HEADING, name)]
        for rival in [*rivals, rest[0]] if first.startswith(NO_HEADING) else rivals:
            if holds_nodes(tree, frame[rival]):
                raise InputError(
                    f"the ids could be in the first column or in {rival!r}: say which, as in"
                    f" '{self.path}:{first}' or '{self.path}:{rival}'"
                )

    def count_skipped(self, matched: Matched) -> None:
        if matched.skipped is not None:
            self.tally.add_skipped(self.name, int(np.count_nonzero(matched.skipped)))
