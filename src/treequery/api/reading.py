"""`read`: a tree from a file."""

from typing import Any

from treequery.api.tree import Tree
from treequery.io import files, registry
from treequery.io.options import ReadOptions, Roles


def read(
    path: files.Source,
    node: Any = None,
    parent: Any = None,
    length: Any = None,
    *,
    source: Any = None,
    target: Any = None,
    root: Any = None,
    paths: Any = None,
    missing_parents: str | None = None,
    format: str | None = None,
    tree: int | str | None = None,
    sheet: str | int | None = None,
    layer: str | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    drop_duplicates: bool = False,
) -> Tree:
    """Read a table, Newick, SWC, nodes.dmp or a saved tree. Text may be gzipped.

    The suffix picks the format unless `format` is given. A table needs the columns named, as
    `Tree.from_table` does. `tree` picks one of several Newick trees, counting from 0.
    """
    roles = Roles(node, parent, length, source, target, root, missing_parents, paths)
    options = ReadOptions(format, tree, sheet, layer, encoding, decimal, drop_duplicates)
    return Tree(registry.read(path, roles, options))
