"""A tree from named columns: a frame in memory, or the rows of a file."""

import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from treequery.errors import InputError
from treequery.gate import building
from treequery.gate.cells import library_of
from treequery.gate.columns import Columns, find_column, snapshot
from treequery.gate.forest import Forest
from treequery.gate.labels import Labels, labels
from treequery.gate.text import Text
from treequery.tree import Origin, Tree

if TYPE_CHECKING:
    from treequery.formats.rows import Rows


_FOOTER = re.compile(r"(grand |sub)?totals?:?|sum:?|```", re.IGNORECASE)


class Roles(NamedTuple):
    """Which column is what."""

    node: Any = None
    parent: Any = None
    length: Any = None
    source: Any = None
    target: Any = None
    root: Any = None  # ids, not a column

    @property
    def names_ids(self) -> bool:
        return any(name is not None for name in (self.node, self.parent, self.source, self.target))

    def ends(self, columns: Any = ()) -> tuple[Any, Any]:
        """The two columns of ids."""
        pairs = (self.node, self.parent), (self.source, self.target)
        if sorted(pair.count(None) for pair in pairs) != [0, 2]:
            listed = f"; the columns are: {', '.join(map(repr, columns))}" if columns else ""
            raise InputError(
                "name the columns node and parent (--node, --parent) of a node table, or source"
                f" and target (--source, --target) of an edge list{listed}"
            )
        if self.node is not None and self.root is not None:
            raise InputError("root is for an edge list; a node table's roots have no parent")
        return pairs[self.node is None]


def _columns_of(frame: Any) -> dict[Any, Any]:
    library = library_of(frame)
    if library == "pyarrow" and hasattr(frame, "column_names"):
        pairs = list(zip(frame.column_names, frame.columns, strict=True))
    elif library == "polars" and hasattr(frame, "lazy"):
        pairs = [(series.name, series) for series in frame.lazy().collect()]
    elif isinstance(frame, Mapping) or (library == "pandas" and hasattr(frame, "columns")):
        pairs = list(frame.items())
    else:
        raise InputError(
            f"expected a pandas, Polars or Arrow frame or a dict, not {type(frame).__name__}"
        )
    columns = dict(pairs)
    if len(set(map(str, columns))) < len(pairs):
        raise InputError(f"two columns have one name: {[name for name, _ in pairs]}")
    return columns


def _id_columns(roles: Roles, columns: Mapping[Any, Any]) -> tuple[Any, Any]:
    first, second = (find_column(name, columns) for name in roles.ends(list(columns)))
    if first == second:
        raise InputError(f"the column {first!r} is named for both ends")
    return first, second


def _forest(roles: Roles, first: Any, second: Any, root: Any) -> Forest:
    if roles.node is not None:
        return building.from_parents(second, first)
    return building.from_edges(first, second, root)


def assemble(forest: Forest, columns: Columns, origin: Origin, length: Any) -> Tree:
    tree = Tree(forest, None, columns, origin)
    return tree if length is None else tree.with_lengths(str(length))


def from_frame(frame: Any, roles: Roles) -> Tree:
    columns = _columns_of(frame)
    ends = _id_columns(roles, columns)
    if roles.length is not None:
        find_column(roles.length, columns)
    forest = _forest(roles, columns.pop(ends[0]), columns.pop(ends[1]), roles.root)
    kept = {str(name): snapshot(cells, str(name), forest.rows) for name, cells in columns.items()}
    return assemble(forest, Columns(kept), Origin("table", tuple(map(str, ends))), roles.length)


def _printed(ids: Labels) -> Labels | None:
    """Text ids as integers, if every one prints back as it was typed."""
    keys = ids.keys.printed_integers() if isinstance(ids.keys, Text) else ids.keys
    return None if keys is None else Labels(keys, ids.missing)


def _typed_ends(a: Labels, b: Labels) -> tuple[Labels, Labels]:
    """The ends of a text table's edges. Beside integers, a column of whole floats is integers."""
    first, second = _printed(a), _printed(b)
    if first or second:
        both = first or Labels(*a.as_integers()), second or Labels(*b.as_integers())
        if both[0].missing is None and both[1].missing is None:
            return both
    return a, b


def roots_like(root: Any, ends_are_text: bool) -> Labels | None:
    """Roots in the id type of a file's tree: the caller cannot always know that type."""
    if root is None:
        return None
    roots = building.root_labels(root, mixed=True)
    roots.complete("the root")
    if ends_are_text:
        return Labels(roots.as_text())
    if (whole := Labels(*roots.as_integers())).missing is not None:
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


def from_rows(rows: "Rows", roles: Roles, format: str = "table") -> Tree:
    from treequery.gate import numerals

    columns = {series.name: series for series in rows.frame}
    ends = _id_columns(roles, columns)
    if not len(rows.frame):
        raise InputError("the table has a header but no rows")
    first = labels(columns.pop(ends[0]), f"the cells of {ends[0]!r}")
    second = labels(columns.pop(ends[1]), f"the cells of {ends[1]!r}")
    if not rows.typed and roles.node is not None:
        first = _printed(first) or first
    elif not rows.typed:
        first, second = _typed_ends(first, second)
    forest = _forest(roles, first, second, roots_like(roles.root, isinstance(first.keys, Text)))
    if rows.typed:
        return assemble(forest, Columns(columns), Origin(format, ends), roles.length)
    if roles.node is not None and isinstance(first.keys, Text):
        _refuse_footer(forest, first.keys)
    typed = {name: numerals.typed(cells, rows.decimal_comma) for name, cells in columns.items()}
    return assemble(forest, Columns(typed, columns), Origin(format, ends), roles.length)
