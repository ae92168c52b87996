"""`read`: pick the reader for a file, and make its errors name the file."""

from typing import Any

from treequery.errors import InputError, placed
from treequery.formats import files, frames, newick
from treequery.tree import Tree


def read(
    path: files.FilePath,
    node: Any = None,
    parent: Any = None,
    length: Any = None,
    *,
    source: Any = None,
    target: Any = None,
    root: Any = None,
    format: str | None = None,
    tree: int | None = None,
) -> Tree:
    """Read a table, Newick, SWC, nodes.dmp or a saved tree. Text may be gzipped.

    The suffix picks the format unless `format` is given. A table needs the columns named, as
    `Tree.from_table` does. `tree` picks one of several Newick trees, counting from 0.
    """
    roles = frames.Roles(node, parent, length, source, target, root)
    with placed(files.name_of(path)):
        format = files.format_of(path, format)
        if tree is not None and format != "newick":
            raise InputError("tree picks one tree of a Newick file, and this is not one")
        if format not in ("newick", "swc", "dmp"):
            return _read_table(path, format, roles)
        if roles.names_ids or root is not None:
            raise InputError(f"a {format} file has its own ids and roots: name no columns for them")
        whole = newick.read(path, tree) if format == "newick" else _read_fixed(path, format)
        return whole if length is None else whole.with_lengths(str(length))


def _read_fixed(path: files.FilePath, format: str) -> Tree:
    from treequery.formats import fixed

    layout, needed, build = {
        "swc": (fixed.SWC, 7, fixed.skeleton),
        "dmp": (fixed.DMP, 3, fixed.taxonomy),
    }[format]
    rows = fixed.read_rows(path, layout, needed)
    with placed(files.name_of(path), rows.name_row):
        return build(rows)


def _read_table(path: files.FilePath, format: str, roles: frames.Roles) -> Tree:
    from treequery.formats import saved, tables
    from treequery.formats.rows import holding

    if format == "parquet" and (notes := saved.notes_of(path)) and not roles.names_ids:
        return saved.open_saved(path, notes, roles)

    def header(rows: list[list[str]]) -> int | None:
        ends = roles.ends([cell for cell in max(rows, key=len, default=[]) if cell])
        return holding(*ends, *[roles.length] * (roles.length is not None))(rows)

    rows = tables.read(path, header, format)
    with placed(files.name_of(path), rows.name_row):
        return frames.from_rows(rows, roles)
