"""`check`: every fault of a file or a frame that should hold a tree."""

from typing import IO, TYPE_CHECKING, Literal

from treequery.api.building import Frame
from treequery.api.types import FilePath, Node, Nodes
from treequery.errors import InputError
from treequery.io import files
from treequery.io.options import ReadOptions, Roles

if TYPE_CHECKING:
    import polars as pl


def check(
    data: Frame | FilePath | IO[bytes] | IO[str],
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
) -> "pl.DataFrame":
    """Every fault of a file or a frame that need not be a tree.

    Parameters
    ----------
    data : path, open file, frame or dict of columns
        Whatever `read` or `Tree.from_table` takes.
    node, parent, length, source, target, root : optional
        As in `read`.
    missing_parents : {"add", "ignore"}, optional
        With either, a parent that has no row is no fault.
    paths, format, tree, sheet, layer, encoding, decimal, drop_duplicates : optional
        As in `read`, for a file.

    Returns
    -------
    polars.DataFrame
        A row for each fault, in the order of the table. `id` is the row's node, or its first end.
        `row` counts the table's rows from 0, and `detail` is a sentence. `kind` is one of:

        - "repeated id": each occurrence after the first, which is reported as nothing else.
        - "repeated edge": in an edge list, in either direction. It is not a cycle too.
        - "cycle": the last row of each independent cycle.
        - "missing parent": each row whose parent has no row, and is not a root's mark.
        - "empty id".
        - "missing length", "negative length": of an edge, so never of a root. A cell that is no
          number is missing.

    Raises
    ------
    InputError
        If the rows cannot be read at all; or if they have no fault and still give no tree, as with
        a wrong `root`. So an empty answer means that the tree can be read.

    Notes
    -----
    Near O(n): it takes about as long as reading the tree.

    Examples
    --------
    >>> rows = {"id": ["a", "b", "c", "b"], "up": [None, "a", "x", "c"], "km": [0, -2, 1, 1]}
    >>> for fault in tq.check(rows, "id", "up", "km").rows():
    ...     print(fault)
    ('negative length', 'b', 1, 'the length is -2')
    ('missing parent', 'c', 2, "its parent 'x' has no row")
    ('repeated id', 'b', 3, 'the id is first in row 1')
    """
    from treequery.io import checking

    roles = Roles(node, parent, length, source, target, root, missing_parents, paths)
    options = ReadOptions(format, tree, sheet, layer, encoding, decimal, drop_duplicates)
    if files.is_source(data):
        return checking.check_file(data, roles, options)
    for name, given in (options._asdict() | {"paths": paths}).items():
        if given is not None and given is not False:
            raise InputError(f"{name} applies to a file, and this is a frame: leave it out")
    return checking.check_frame(data, roles)
