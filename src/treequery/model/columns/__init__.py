"""The named columns that stay with a tree."""

from treequery.model.columns.column import Column, Columns
from treequery.model.columns.naming import find_column, matches
from treequery.model.columns.series import id_series, to_series
from treequery.model.columns.snapshots import snapshot
from treequery.model.columns.stored import numbers_in

__all__ = [
    "Column",
    "Columns",
    "find_column",
    "id_series",
    "matches",
    "numbers_in",
    "snapshot",
    "to_series",
]
