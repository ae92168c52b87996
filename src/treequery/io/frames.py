"""A tree from named columns in memory."""

from collections.abc import Mapping
from typing import Any

from treequery.errors import InputError
from treequery.inputs.cells import library_of
from treequery.io.options import Roles
from treequery.model import building
from treequery.model.columns import Column, Columns, find_column, snapshot
from treequery.model.forest import Forest
from treequery.model.model import Model, Origin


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


def id_columns(roles: Roles, columns: Mapping[Any, Any]) -> tuple[Any, Any]:
    first, second = (find_column(name, columns) for name in roles.ends(list(columns)))
    if first == second:
        raise InputError(f"the column {first!r} is named for both ends")
    return first, second


def forest_of(roles: Roles, first: Any, second: Any, root: Any) -> Forest:
    if roles.node is not None:
        return building.from_parents(second, first, roles.missing_parents)
    if roles.missing_parents is not None:
        raise InputError("missing_parents is for a node table; an edge list has no parents")
    return building.from_edges(first, second, root)


def assemble(forest: Forest, columns: Columns, origin: Origin, length: Any) -> Model:
    """Columns get empty cells for any roots that were added to the rows."""
    if forest.edges is None:
        columns = Columns({name: column.padded(len(forest)) for name, column in columns.items()})
    model = Model(forest, columns, origin=origin)
    return model if length is None else model.with_length_column(str(length))


def from_frame(frame: Any, roles: Roles) -> Model:
    columns = _columns_of(frame)
    ends = id_columns(roles, columns)
    if roles.length is not None:
        find_column(roles.length, columns)
    first, second = columns.pop(ends[0]), columns.pop(ends[1])
    forest = forest_of(roles, first, second, roles.root)
    kept = {
        str(name): Column(snapshot(cells, str(name), len(first)), forest.edges is not None)
        for name, cells in columns.items()
    }
    return assemble(forest, Columns(kept), Origin("table", tuple(map(str, ends))), roles.length)
