"""A tree from named columns in memory."""

import importlib.util
from collections.abc import Iterable, Mapping, Sized
from typing import Any

from treequery.errors import InputError
from treequery.inputs.libraries import is_pandas_series, library_of
from treequery.io.arrays import in_order_of, parents_of
from treequery.io.options import Roles
from treequery.limits import require_polars
from treequery.model import building, keys
from treequery.model.columns import Column, Columns, find_column, matches, snapshot
from treequery.model.forest import Forest
from treequery.model.matching import rows_of
from treequery.model.model import Model, Origin
from treequery.model.row_labels import labels_of
from treequery.runtime.types import Array


def _named_columns(frame: Any) -> Iterable[tuple[Any, Any]]:
    library = library_of(frame)
    if isinstance(frame, Mapping) or (library == "pandas" and hasattr(frame, "columns")):
        return frame.items()  # type: ignore[no-any-return]
    if library == "pyarrow" and hasattr(frame, "column_names"):
        return zip(frame.column_names, frame.columns, strict=True)
    if library == "polars" and hasattr(frame, "get_columns"):
        return ((series.name, series) for series in frame.get_columns())
    if library == "polars" and hasattr(frame, "collect"):
        require_polars()
        return _named_columns(frame.collect())
    if hasattr(frame, "__arrow_c_stream__") and library != "pandas":
        return _named_columns(_from_stream(frame))
    raise InputError(
        f"expected a pandas, Polars or Arrow frame or a dict of columns, not {type(frame).__name__}"
    )


def _from_stream(source: Any) -> Any:
    """The table of an Arrow stream. pyarrow is preferred, since it holds columns of every type."""
    import polars as pl

    require_polars()
    has_pyarrow = importlib.util.find_spec("pyarrow") is not None
    try:
        return (importlib.import_module("pyarrow").table if has_pyarrow else pl.DataFrame)(source)
    except InputError:
        raise
    except (ValueError, TypeError, pl.exceptions.PolarsError) as error:
        raise InputError(f"this {type(source).__name__} is no table: {error}") from None


def columns_of(frame: Any, id_names: Iterable[Any] = ()) -> dict[Any, Any]:
    """The columns of any frame, by name. A pandas index is one if it is named among `id_names`."""
    pairs = list(_named_columns(frame))
    columns = dict(pairs)
    if len(set(map(str, columns))) < len(pairs):
        raise InputError(f"two columns have one name: {[name for name, _ in pairs]}")
    index_name = frame.index.name if library_of(frame) == "pandas" else None
    if (
        index_name is not None
        and matches(index_name, id_names)
        and not matches(index_name, columns)
    ):
        columns[index_name] = frame.index.to_series()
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
    """Columns get empty cells for any nodes that were added to the rows."""
    if forest.added:
        columns = Columns({name: column.padded(len(forest)) for name, column in columns.items()})
    model = Model(forest, columns, origin=origin)
    return model if length is None else model.with_length_column(str(length))


def placed_column(values: Any, name: str, rows: Array | None, count: int, on_edges: bool) -> Column:
    """A copy of a user's column. It has so many cells, or its cells are for these rows."""
    size = count if rows is None else len(rows)
    column = Column(snapshot(keys.without_keys(values), name, size), on_edges)
    return column if rows is None else column.placed_in(rows, count)


def column_beside(ids: Any, values: Any, name: str, on_edges: bool) -> Column:
    """A copy of a table's column, in the order of its column of ids. Keys label the rows."""
    return placed_column(
        in_order_of(ids, values, f"the column {name!r}"), name, None, len(ids), on_edges
    )


def from_frame(frame: Any, roles: Roles) -> Model:
    columns = columns_of(frame, (roles.node, roles.parent, roles.source, roles.target))
    ends = id_columns(roles, columns)
    if roles.length is not None:
        find_column(roles.length, columns)
    first, second = columns.pop(ends[0]), columns.pop(ends[1])
    if not isinstance(first, Sized):
        raise InputError(f"the column {ends[0]!r} must be an array, not {type(first).__name__}")
    labels = labels_of(first)
    if roles.node is not None and _has_own_index(first, second):
        second = parents_of(keys.without_keys(first), labels, second)
    else:
        second = in_order_of(first, second, f"the column {ends[1]!r}")
    forest = forest_of(roles, keys.without_keys(first), second, roles.root)
    forest.labels = labels
    on_edges, kept = forest.edges is not None, {}
    for name, values in columns.items():
        if _has_own_index(first, values):
            rows, count = rows_of(forest, values, on_edges, f"the column {name!r}")
            kept[str(name)] = placed_column(values, str(name), rows, count, on_edges)
        else:
            kept[str(name)] = column_beside(first, values, str(name), on_edges)
    return assemble(forest, Columns(kept), Origin("table", tuple(map(str, ends))), roles.length)


def _has_own_index(ids: Any, values: Any) -> bool:
    """Whether a column is a Series that does not pair with the ids by position, as in a dict."""
    return is_pandas_series(values) and not keys.have_equal_indexes(ids, values)
