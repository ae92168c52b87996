"""A tree as one plain table: a Polars frame, a text table or a sheet."""

from collections.abc import Iterable, Sequence

import numpy as np
import polars as pl

from treequery import errors
from treequery.inputs.cells import Cells
from treequery.io import files
from treequery.io.tables import writing
from treequery.io.tables.table import unused_name
from treequery.limits import require_polars
from treequery.model.columns import Column, id_series, to_series
from treequery.model.forest import Forest
from treequery.model.model import Model
from treequery.runtime.types import Array

_LISTED = 8  # names in a warning


def id_columns(model: Model, as_edges: bool, taken: Iterable[str]) -> list[pl.Series]:
    """Node and parent, or source and target, under the names that the tree's own table had."""
    forest, ids = model.forest, id_series(model.forest.ids)
    names: tuple[str, ...] = ("source", "target") if as_edges else ("node", "parent")
    if model.origin.id_columns and as_edges == (forest.edges is not None):
        names = model.origin.id_columns
    if as_edges:
        first, second = (ids.gather(to_series("", rows)) for rows in forest.end_rows())
    else:
        above = forest.parent_rows()
        first, second = ids, ids.gather(_blank_at_roots(forest, above))
    first = first.alias(unused_name(names[0], taken := list(taken)))
    return [first, second.alias(unused_name(names[1], [*taken, first.name]))]


def _blank_at_roots(forest: Forest, by_node: Array) -> pl.Series:
    is_root = np.zeros(len(by_node), bool)
    is_root[forest.row[forest.roots]] = True
    return to_series("", Cells(by_node, is_root))


def columns_with_lengths(model: Model) -> tuple[dict[str, Column], str | None]:
    """The columns, with one more if none holds the lengths; and the name of the one that does."""
    columns = dict(model.columns.items())
    if model.lengths is None or model.length_column is not None:
        return columns, model.length_column
    name = unused_name("length", [*columns, *model.origin.id_columns])
    return columns | {name: Column(model.lengths, on_edges=True)}, name


def with_nulls(name: str, values: object) -> pl.Series:
    """A Series whose gaps are null, though NumPy and pandas mark them with NaN."""
    series = to_series(name, values)
    marks_with_nan = series.dtype.is_float() and not isinstance(values, pl.Series)
    return series.fill_nan(None) if marks_with_nan else series


def _laid_out(model: Model, columns: list[tuple[pl.Series, bool]]) -> pl.DataFrame:
    """The ids, then the columns, each of which comes with whether it is on edges."""
    forest = model.forest
    if not forest.rooted:
        cells = [series for series, on_edges in columns if on_edges]
    elif forest.edges is None:
        cells = [series for series, _ in columns]
    else:
        edge_above = _blank_at_roots(forest, forest.edge_row[forest.position[1:]])
        cells = [series.gather(edge_above) if on_edges else series for series, on_edges in columns]
    ids = id_columns(model, not forest.rooted, (series.name for series in cells))
    return pl.DataFrame([*ids, *cells])


def _listed(what: str, names: Sequence[object]) -> list[str]:
    """One item of a warning, or none if there are no names."""
    more = f" and {len(names) - _LISTED:,} more" if len(names) > _LISTED else ""
    return [f"{what} ({', '.join(map(repr, names[:_LISTED]))}{more})"] if names else []


def lone_nodes(forest: Forest) -> Array:
    """The rows of the nodes that have no edge."""
    tree_sizes = np.diff(forest.roots, append=len(forest) + 1)
    rows: Array = forest.row[forest.roots[tree_sizes == 1]]
    return rows


def _lost_without_roots(model: Model) -> list[str]:
    """What an edge list has no row for."""
    if model.forest.rooted:
        return []
    on_nodes = [name for name, column in model.columns.items() if not column.on_edges]
    lone = [model.forest.ids.item(row) for row in lone_nodes(model.forest).tolist()]
    return _listed("the columns on nodes", on_nodes) + _listed("the nodes with no edge", lone)


def to_frame(model: Model) -> pl.DataFrame:
    """A row for each node: id, parent, then the columns. A tree without roots gives its edges."""
    require_polars()
    columns, _ = columns_with_lengths(model)
    cells = [(with_nulls(name, column.load()), column.on_edges) for name, column in columns.items()]
    if lost := _lost_without_roots(model):
        errors.warn(
            f"a tree without roots gives its edge list, which leaves out {' and '.join(lost)}:"
            " reroot it to get a row for each node"
        )
    return _laid_out(model, cells)


def _as_typed(series: pl.Series, typed: pl.Series | None) -> pl.Series:
    """Numbers as they were typed, `1.50` too, unless it takes their file's marks to read them."""
    if typed is None or not series.dtype.is_numeric():
        return series
    read_back = typed.cast(series.dtype, strict=False)
    agrees = read_back.eq_missing(series) | series.is_null()
    return typed.alias(series.name) if agrees.all() else series


def _lost_in_any_table(model: Model, table: pl.DataFrame, length: str | None) -> list[str]:
    lost = _lost_without_roots(model)
    if model.forest.rooted:
        on_edges = [name for name, column in model.columns.items() if column.on_edges]
        moved = [name for name in on_edges if name != length and name in table.columns]
        lost += _listed("which columns are on edges", moved)
    ids = table.to_series(0)
    if ids.dtype == pl.String and _are_integers(ids.head(1)):
        ends = ids if model.forest.rooted else ids.clone().append(table.to_series(1))
        lost += ["that the ids are text, though they look like integers"] * _are_integers(ends)
    return lost + ["the retired ids"] * (model.forest.retired is not None)


def _are_integers(text: pl.Series) -> bool:
    return text.cast(pl.Int64, strict=False).cast(pl.String).equals(text)


def write_table(model: Model, path: files.FilePath | None) -> None:
    """Write `to_frame` as a text table or a sheet. One warning names all that it cannot hold."""
    require_polars()
    columns, length = columns_with_lengths(model)
    is_sheet = path is not None and files.suffix(path) == "xlsx"
    cells, unfit = [], []
    for name, column in columns.items():
        stored = model.lengths if name == length else column.load()
        try:
            series = with_nulls(name, stored)
        except errors.InputError:  # its cells have no one type
            series = None
        if series is None or not writing.fits_a_cell(series.dtype):
            unfit.append(name)
        else:
            typed = None if is_sheet else column.as_written
            cells.append((_as_typed(series, typed), column.on_edges))
    table = _laid_out(model, cells)
    writing.write([table], path)
    lost = _listed("the columns whose cells are not plain values", unfit)
    lost += _lost_in_any_table(model, table, length)
    texts = [column for column in table if column.dtype == pl.String]
    if is_sheet:
        padded = [text.name for text in texts if writing.has_outer_spaces(text)]
        lost += _listed("the spaces around text, once it is read from a sheet", padded)
    else:
        broken = [text.name for text in texts if text.str.contains("\r", literal=True).any()]
        lost += _listed("carriage returns, which are read as line feeds", broken)
    if lost:
        errors.warn(f"a plain table does not keep {'; '.join(lost)}. A .parquet file keeps more")
