"""The ways to name some nodes: a word, a cell's value, typed ids, or a file that lists them."""

import re

import polars as pl

from treequery.api.base import model_of
from treequery.api.tree import Tree
from treequery.errors import InputError, UnknownNodeError, placed, warn
from treequery.io import files, registry
from treequery.io.options import ReadOptions
from treequery.io.tables import reading, writing
from treequery.io.tables.layouts import SEPARATORS
from treequery.io.tables.table import HEADER_WITHIN, Header, Table, holding
from treequery.model.columns import matches
from treequery.model.forest import Found
from treequery.queries import structure
from treequery.reports.columns import cells_by_node, id_name, ids_of
from treequery.reports.id_files import ID_HEADING, IdFile, are_nodes, id_column_among, match

_EXAMPLES = 8  # cells in a message


def everyone(tree: Tree) -> Found:
    """In the order of `tree.nodes`."""
    return Found(model_of(tree).forest.position[1:])


def tips(tree: Tree) -> Found:
    return Found(structure.leaves(model_of(tree).forest))


BY_WORD = {"all": everyone, "tips": tips, "leaves": tips}


def typed(tree: Tree, ids: list[str]) -> Found:
    """Ids that a user typed, read in the tree's kind."""
    forest = model_of(tree).forest
    found = forest.search_cells(ids)
    if not found.all():
        raise UnknownNodeError(forest.ids.why_unknown(ids[int(found.argmin())]))
    return Found(found)


def described(tree: Tree, text: str) -> Found:
    """`ID`, `COLUMN=VALUE` or `ID,ID,...`."""
    name, equals, value = (part.strip() for part in text.partition("="))
    is_node = are_nodes(tree, [text])[0]
    if equals and (matches(name, [*tree.columns, id_name(tree)]) or not is_node):
        return _with_value(tree, name, value)
    try:
        return typed(tree, [text] if is_node else [part.strip() for part in text.split(",")])
    except UnknownNodeError as error:
        raise InputError(
            f"{text!r} is no file, and is not tips, all or COLUMN=VALUE; as ids, {error}"
        ) from None


def _with_value(tree: Tree, name: str, value: str) -> Found:
    """The nodes whose cell is this text or, where no text tells them apart, this number."""
    is_id_column = matches(name, [id_name(tree)]) and not matches(name, tree.columns)
    cells = ids_of(tree, everyone(tree)) if is_id_column else cells_by_node(tree, name)
    if not writing.fits_a_cell(cells.dtype):
        raise InputError(f"the column {name!r} holds {cells.dtype}, which no typed value can equal")
    text = cells.dt.to_string("iso") if cells.dtype == pl.Duration else cells.cast(pl.String)
    chosen = text == (value.lower() if cells.dtype == pl.Boolean else value)
    if cells.dtype.is_numeric() or not chosen.any():
        number = pl.Series([value]).cast(pl.Float64, strict=False)
        is_exact = number.abs() < 2**53
        chosen |= (text.cast(pl.Float64, strict=False) == number) & is_exact
    if not chosen.any():
        examples = text.drop_nulls().unique(maintain_order=True).head(_EXAMPLES).to_list()
        raise InputError(f"no row has {name}={value}; some cells of that column are {examples}")
    return Found(everyone(tree).found[chosen.fill_null(False).to_numpy()])


def _is_heading(tree: Tree, cell: str) -> bool:
    names = [*model_of(tree).origin.id_columns, id_name(tree)]
    if matches(cell, names):
        return True
    other_cases = [cell.lower(), cell.title(), cell.upper()]  # an id may be mistyped so
    return bool(re.fullmatch(ID_HEADING, cell)) and not are_nodes(tree, other_cases).any()


def _header_of_list(tree: Tree) -> Header:
    """A row that starts with an id is never a header, and neither is any row below it."""

    def find(rows: list[list[str]]) -> int | None:
        firsts = [row[0] if row else "" for row in rows]
        known = are_nodes(tree, firsts)
        above = range(int(known.argmax()) if known.any() else len(rows))
        headed = [at for at in above if any(_is_heading(tree, cell) for cell in rows[at])]
        if headed:
            return headed[-1]
        is_text = model_of(tree).forest.has_text_ids
        words = [at for at in above if not is_text and firsts[at][:1].isalpha()]
        return words[-1] if words else None

    return find


def _has_an_id_a_line(tree: Tree, opening: str) -> bool:
    """Whether whole lines are ids, such as `New York`, with no table's header above them."""
    lines = [line.strip() for line in opening.split("\n")]
    known = are_nodes(tree, lines)
    above = "".join(lines[: known.argmax()])
    return bool(known.any()) and not any(separator in above for separator in SEPARATORS)


def _read_list(tree: Tree, file: IdFile) -> tuple[Table, int]:
    """The table, and how many of its rows are a title or a header."""
    header = _header_of_list(tree)
    with file.reading(), files.on_disk(file.path) as path:
        is_text = registry.applicable(path, ReadOptions(encoding="utf-8")).encoding is not None
        if not (is_text and _has_an_id_a_line(tree, files.opening(path, file.options.encoding))):
            return reading.read(path, header, file.options), 0
        lines = reading.read(path, lambda rows: None, file.options)
    first_lines = lines.frame.to_series().head(HEADER_WITHIN).cast(pl.String).fill_null("")
    at = header([[line] for line in first_lines])
    return lines, 0 if at is None else at + 1


def listed(tree: Tree, file: IdFile) -> Found:
    """The nodes that a file lists: one a line, or in a column of a table."""
    advice = "--skip-unknown passes over such rows"
    if file.column is None:
        rows, first = _read_list(tree, file)
        advice += f"; if the ids are in another column, name it as {file.path}:COLUMN"
    else:
        rows, first = file.read(holding(file.column)), 0
    with placed(file.name, lambda row: rows.name_row(first + row)):
        file.require_one_id_column(tree, rows.frame)
        ids = rows.column(id_column_among(tree, rows.frame.columns, file.column))[first:]
        matched = match(tree, [ids], file.skip_unknown, advice)
        if ids.is_empty():
            warn(f"{file.name} lists no ids")
        if matched.skipped is None:
            return matched.nodes[0]
        if matched.skipped.all():
            raise InputError(f"none of its ids, which start with {ids[0]!r}, is in the tree")
    file.count_skipped(matched)
    return Found(matched.nodes[0].found[~matched.skipped])
