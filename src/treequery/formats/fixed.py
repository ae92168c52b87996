"""Text tables whose columns the format fixes: SWC skeletons and NCBI's nodes.dmp."""

import polars as pl

from treequery.errors import InputError
from treequery.formats import frames, tables
from treequery.formats.delimited import SPACES, Layout
from treequery.formats.files import FilePath
from treequery.formats.rows import Rows
from treequery.gate import numerals
from treequery.tree import Tree

SWC = Layout(SPACES, ("id", "type", "x", "y", "z", "radius", "parent"), quoted=False, comments=True)

DMP = Layout(
    "|",
    (
        *("tax_id", "parent", "rank", "embl_code", "division_id", "inherited_div_flag"),
        *("genetic_code_id", "inherited_gc_flag", "mito_code_id", "inherited_mgc_flag"),
        *("genbank_hidden_flag", "hidden_subtree_root_flag", "comments"),
    ),
    quoted=False,
)


def read_rows(path: FilePath, layout: Layout, needed: int) -> Rows:
    """The rows, each of which must have its first so many cells."""
    rows = tables.read(path, layout)
    names = layout.names[:needed]
    expected = f"a row needs {needed} cells ({', '.join(names)}) with {layout.separator!r} between"
    if rows.frame.width < needed:
        raise InputError(expected)
    if (last := rows.frame[names[-1]]).null_count():
        raise InputError(expected, place=rows.name_row(last.is_null().arg_true()[0]))
    return rows


def skeleton(rows: Rows) -> Tree:
    """An edge's length is the straight line between its ends."""
    ids = [numerals.parse(rows.frame[name]) for name in ("id", "parent")]
    frame = rows.frame.with_columns(ids)
    tree = frames.from_rows(rows._replace(frame=frame), frames.Roles("id", "parent"), "swc")
    above = tree._forest.parent_rows()
    axes = [numerals.parse(frame[axis]).cast(pl.Float64).to_numpy() for axis in "xyz"]
    lengths = sum((axis - axis[above]) ** 2 for axis in axes) ** 0.5
    columns = tree._columns.extended("length", pl.Series(lengths))
    return frames.assemble(tree._forest, columns, tree._origin, "length")


def taxonomy(rows: Rows) -> Tree:
    return frames.from_rows(rows, frames.Roles("tax_id", "parent"), "dmp")
