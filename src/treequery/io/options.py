"""What a user may say about a file or a frame that holds a tree."""

from typing import Any, NamedTuple

from treequery.errors import InputError


class Roles(NamedTuple):
    """Which column is what."""

    node: Any = None
    parent: Any = None
    length: Any = None
    source: Any = None
    target: Any = None
    root: Any = None  # ids, not a column
    missing_parents: str | None = None  # "add" or "ignore"
    paths: Any = None  # a column of paths, in place of two columns of ids

    @property
    def names_ids(self) -> bool:
        names = self.node, self.parent, self.source, self.target, self.paths
        return any(name is not None for name in names)

    def ends(self, columns: Any = ()) -> tuple[Any, Any]:
        """The two columns of ids."""
        pairs = (self.node, self.parent), (self.source, self.target)
        if sorted(pair.count(None) for pair in pairs) != [0, 2]:
            listed = f"; the columns are: {', '.join(map(repr, columns))}" if columns else ""
            raise InputError(
                "name the columns node and parent (--node, --parent) of a node table, source"
                " and target (--source, --target) of an edge list, or a column of paths (--path)"
                f"{listed}"
            )
        if self.node is not None and self.root is not None:
            raise InputError("root is for an edge list; a node table's roots have no parent")
        return pairs[self.node is None]


class ReadOptions(NamedTuple):
    """How to get at a file's content. The fields are the keywords of `treequery.read`."""

    format: str | None = None
    tree: int | str | None = None
    sheet: str | int | None = None
    layer: str | None = None
    encoding: str | None = None
    decimal: str | None = None
    drop_duplicates: bool = False

    def only(self, names: tuple[str, ...]) -> "ReadOptions":
        """With the format and these options, and no others."""
        return ReadOptions(self.format, **{name: getattr(self, name) for name in names})

    def require_only(self, names: tuple[str, ...], suffix: str) -> None:
        """Refuse an option that a file of this format would ignore, or that means nothing."""
        for name, given, kept in zip(self._fields, self, self.only(names), strict=True):
            if given != kept:
                option = f"{name} (--{name.replace('_', '-')})"
                raise InputError(f"{option} does not apply to a .{suffix} file: leave it out")
        if self.decimal not in (None, ".", ","):
            raise InputError(f'decimal must be "." or ",", not {self.decimal!r}')


NO_OPTIONS = ReadOptions()

# The options that apply to each kind of table.
PARQUET = ("decimal", "drop_duplicates")
TEXT_TABLE = (*PARQUET, "encoding")
WORKBOOK = (*PARQUET, "sheet")
DATABASE = (*PARQUET, "layer")

DATABASE_SUFFIXES = ("gpkg", "sqlite", "db")
TEXT_SUFFIXES = ("csv", "tsv", "txt")
