"""A tree in a table: a node table or an edge list, whose columns the user names."""

import re
from typing import Any, NamedTuple

from treequery.errors import InputError, placed
from treequery.inputs import number_text
from treequery.inputs.id_columns import IdColumn, id_column
from treequery.inputs.packed_text import Text
from treequery.io import files
from treequery.io.frames import assemble, forest_of, id_columns
from treequery.io.options import ReadOptions, Roles
from treequery.io.tables import reading
from treequery.io.tables.table import Table, holding
from treequery.model import building
from treequery.model.columns import Column, Columns
from treequery.model.forest import Forest
from treequery.model.model import Model, Origin

_FOOTER = re.compile(r"(grand |sub)?totals?:?|sum:?|```", re.IGNORECASE)


def _printed(ids: IdColumn) -> IdColumn | None:
    """Text ids as integers, if every one prints back as it was typed."""
    keys = ids.keys.printed_integers() if isinstance(ids.keys, Text) else ids.keys
    return None if keys is None else IdColumn(keys, ids.missing)


def _ends_in_one_kind(a: IdColumn, b: IdColumn) -> tuple[IdColumn, IdColumn]:
    """The ends of a text table's edges. Beside integers, a column of whole floats is integers."""
    first, second = _printed(a), _printed(b)
    if first or second:
        both = first or IdColumn(*a.as_integers()), second or IdColumn(*b.as_integers())
        if both[0].missing is None and both[1].missing is None:
            return both
    return a, b


def roots_like(root: Any, ends_are_text: bool) -> IdColumn | None:
    """Roots in the id type of a file's tree: the caller cannot always know that type."""
    if root is None:
        return None
    roots = building.root_column(root, mixed=True)
    roots.complete("the root")
    if ends_are_text:
        return IdColumn(roots.as_text())
    if (whole := IdColumn(*roots.as_integers())).missing is not None:
        stranger = roots.item(int(whole.missing.argmax()))
        raise InputError(f"the root {stranger!r} is no node: the ids are integers")
    return whole


def _refuse_footer(forest: Forest, ids: Text) -> None:
    """A line of totals under a node table would pass for a node.

    It has no child. It has no parent either, unless the ids are numbers and were summed too.
    """
    last, x = len(forest) - 1, forest.position[-1]
    if not (last and _FOOTER.fullmatch(ids.item(last)) and forest.end[x] == x + 1):
        return
    if not forest.parent[x] or ids[0:last].printed_integers() is not None:
        raise InputError(
            f"the last row, {ids.item(last)!r}, looks like a footer: remove it, or move it up if it"
            " is a node",
            last,
        )


class Listing(NamedTuple):
    """The rows of a node table or an edge list, before anything says that they make a tree."""

    rows: Table
    roles: Roles
    names: tuple[str, str]  # of the two columns of ids
    first: IdColumn
    second: IdColumn


def listed(rows: Table, roles: Roles) -> Listing:
    names = id_columns(roles, dict.fromkeys(rows.frame.columns))
    if not len(rows.frame):
        raise InputError("the table has a header but no rows")
    first, second = (id_column(rows.frame[name], f"the cells of {name!r}") for name in names)
    if not rows.has_types and roles.node is not None:
        first = _printed(first) or first
    elif not rows.has_types:
        first, second = _ends_in_one_kind(first, second)
    return Listing(rows, roles, names, first, second)


def columns_of(rows: Table, names: list[str], on_edges: bool) -> dict[str, Column]:
    """These columns as a tree keeps them: numbers where that loses nothing."""
    if rows.has_types:
        return {name: Column(rows.frame[name], on_edges) for name in names}
    return {
        cells.name: Column(
            number_text.as_numbers_or_text(cells, rows.decimal_comma), on_edges, cells
        )
        for cells in map(rows.frame.get_column, names)
    }


def from_listing(listing: Listing, format: str = "table") -> Model:
    rows, roles, names, first, second = listing
    forest = forest_of(roles, first, second, roots_like(roles.root, isinstance(first.keys, Text)))
    if not rows.has_types and roles.node is not None and isinstance(first.keys, Text):
        _refuse_footer(forest, first.keys)
    others = [name for name in rows.frame.columns if name not in names]
    kept = columns_of(rows, others, forest.edges is not None)
    return assemble(forest, Columns(kept), Origin(format, names), roles.length)


def from_rows(rows: Table, roles: Roles, format: str = "table") -> Model:
    return from_listing(listed(rows, roles), format)


def listing(path: files.FilePath, roles: Roles, options: ReadOptions) -> Listing:
    def header(rows: list[list[str]]) -> int | None:
        ends = roles.ends([cell for cell in max(rows, key=len, default=[]) if cell])
        return holding(*ends, *[roles.length] * (roles.length is not None))(rows)

    rows = reading.read(path, header, options)
    with placed(files.name_of(path), rows.name_row):
        return listed(rows, roles)


def read(path: files.FilePath, roles: Roles, options: ReadOptions) -> Model:
    found = listing(path, roles, options)
    with placed(files.name_of(path), found.rows.name_row):
        return from_listing(found)


def write(model: Model, path: files.FilePath) -> None:
    from treequery.io import exporting

    exporting.write_table(model, path)
