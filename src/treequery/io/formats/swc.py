"""SWC, the skeletons of neurons."""

import polars as pl

from treequery.errors import placed
from treequery.inputs import number_text
from treequery.io import files
from treequery.io.formats.table import from_rows
from treequery.io.frames import assemble
from treequery.io.options import ReadOptions, Roles
from treequery.io.tables import reading
from treequery.io.tables.delimited import SPACES, Layout
from treequery.io.tables.table import Table
from treequery.model.columns import Column
from treequery.model.model import Model

SWC = Layout(SPACES, ("id", "type", "x", "y", "z", "radius", "parent"), quoted=False, comments=True)


def skeleton(rows: Table) -> Model:
    """An edge's length is the straight line between its ends."""
    ids = [number_text.parse(rows.frame[name]) for name in ("id", "parent")]
    frame = rows.frame.with_columns(ids)
    tree = from_rows(rows._replace(frame=frame), Roles("id", "parent"), "swc")
    above = tree.forest.parent_rows()
    axes = [number_text.parse(frame[axis]).cast(pl.Float64).to_numpy() for axis in "xyz"]
    lengths = sum((axis - axis[above]) ** 2 for axis in axes) ** 0.5
    columns = tree.columns.extended({"length": Column(pl.Series(lengths))})
    return assemble(tree.forest, columns, tree.origin, "length")


def read(path: files.FilePath, roles: Roles, options: ReadOptions) -> Model:
    rows = reading.read_fixed(path, SWC, 7)
    with placed(files.name_of(path), rows.name_row):
        return skeleton(rows)
