"""`read`: a tree from a file."""

from typing import IO, Literal

from treequery.api.tree import Tree
from treequery.api.types import FilePath, Node, Nodes
from treequery.io import registry
from treequery.io.options import ReadOptions, Roles


def read(
    path: FilePath | IO[bytes] | IO[str],
    node: str | None = None,
    parent: str | None = None,
    length: str | None = None,
    *,
    source: str | None = None,
    target: str | None = None,
    root: Node | Nodes | None = None,
    paths: str | None = None,
    missing_parents: Literal["add", "ignore"] | None = None,
    format: str | None = None,
    tree: int | str | None = None,
    sheet: str | int | None = None,
    layer: str | None = None,
    encoding: str | None = None,
    decimal: Literal[".", ","] | None = None,
    drop_duplicates: bool = False,
) -> Tree:
    """Read a tree from a table, a database, Newick, NEXUS, SWC, a taxdump or a saved tree.

    Parameters
    ----------
    path : path or open file
        A file, a folder of Parquet parts, a taxdump folder, or ``"-"`` for standard input. Text may
        be gzipped.
    node, parent : str, optional
        The two columns of ids in a node table.
    length : str, optional
        The column of lengths. Newick and SWC have their own.
    source, target : str, optional
        The two columns of ids in an edge list.
    root : id or array of ids, optional
        For an edge list, one root for each tree.
    paths : str, optional
        A column of paths such as ``a/b/c``, in place of two columns of ids.
    missing_parents : {"add", "ignore"}, optional
        For a parent that has no row: add it as a root, or make roots of the rows below it.
    format : str, optional
        A suffix, such as ``"csv"``, that overrides the name's. If neither says, text that opens
        with ``(`` or ``#NEXUS`` is read as Newick.
    tree : int or str, optional
        One tree of a Newick or NEXUS file, by its number from 0 or its name.
    sheet : str or int, optional
        A workbook's sheet, by its name or its number from 0. By default, the one visible sheet that
        has the columns.
    layer : str, optional
        A database's table. By default, the one that has the columns.
    encoding : str, optional
        Of text, as Python names it. UTF-8 by default.
    decimal : {".", ","}, optional
        The decimal mark of numbers that are written as text, for where ``1.250`` has two readings.
    drop_duplicates : bool
        Whether to drop the rows that repeat an earlier one in every cell.

    Returns
    -------
    Tree

    Raises
    ------
    InputError
        If the file holds no tree, if it can be read in two ways, or if an option does not apply to
        its format. The message names the place. `check` lists every fault of a table.
    MissingFileError
        If there is no such file.
    TooLargeError
        If it would not fit in memory.

    Notes
    -----
    O(size of the file). An open file or a pipe is first copied to a temporary file.

    Examples
    --------
    >>> import io
    >>> text = io.StringIO("reach;below;km\\nsea;;\\nmain;sea;2,5\\nbrook;main;0,75\\n")
    >>> river = tq.read(text, "reach", "below", "km", format="csv")
    >>> river.distance("brook", "sea")
    3.25
    """
    roles = Roles(node, parent, length, source, target, root, missing_parents, paths)
    options = ReadOptions(format, tree, sheet, layer, encoding, decimal, drop_duplicates)
    return Tree(registry.read(path, roles, options))
