"""Rows under a header that are not data: units, a remark, a footer, or the header once more."""

import math
import re
from collections.abc import Sequence

import polars as pl

from treequery import errors
from treequery.errors import InputError
from treequery.inputs.number_text import GAPS, numbers_among
from treequery.io.tables.table import Table

_NO_UNIT = (None, "(-)", "[-]", "()", "[]")
_NUMBER = re.compile("[-+]?[0-9.,]+")
_TOTAL = r"(?i)((grand |sub)?totals?|sum|average|mean):?|```"
_REMARK = r"^# |: |^\(?[0-9]+ (rows?|records?)\b|([^ ]+ ){3}"  # at last, any four words
_IN_A_RULE = "-=:+| "
_INNER_REMARK = r"^(# |(?i:sub-? ?total))"
_SAMPLE = 20  # rows that show a column to be numbers
_MOST_FOOTER_ROWS = 10


def _without_rule(rows: Table, id_names: Sequence[str]) -> Table:
    """Pass over the dashes that Markdown and SQL shells draw under a header."""
    if rows.has_types or len(rows.frame) < 2:
        return rows
    first_row = [cell for cell in rows.frame.row(0) if cell is not None]
    if not all(len(str(cell)) > 2 and not str(cell).strip(_IN_A_RULE) for cell in first_row):
        return rows
    is_named_below = any(rows.frame[name][1:].is_in(first_row).any() for name in id_names)
    return rows if is_named_below else _without_first(rows)


def _without_first(rows: Table) -> Table:
    return rows.take(pl.int_range(1, len(rows.frame), eager=True))


def without_units(rows: Table, id_names: Sequence[str]) -> Table:
    """Pass over a first row that has no ids, and has words above numbers, such as `,,km`."""
    rows = _without_rule(rows, id_names)
    frame = rows.frame
    if rows.has_types or len(frame) < 2 or frame[id_names[0]][0] not in _NO_UNIT:
        return rows
    first_row = frame.row(0, named=True)
    units = {name: cell for name, cell in first_row.items() if cell not in _NO_UNIT}
    if not all(isinstance(unit, str) and not _NUMBER.fullmatch(unit) for unit in units.values()):
        return rows
    below = [frame[name].slice(1, _SAMPLE) for name in units if units[name].lower() not in GAPS]
    numbers = numbers_among([cells for cells in below if cells.count()], rows.marks)
    if not numbers or any(name in units and name not in numbers for name in id_names):
        return rows
    errors.warn(f"{rows.name_row(0)} is passed over as a row of units: {', '.join(units.values())}")
    return _without_first(rows)


def _are_integers(ids: pl.Series) -> bool:
    return bool(ids.cast(pl.Int64, strict=False).null_count() == ids.null_count())


def refuse_repeated_header(rows: Table, id_names: Sequence[str]) -> None:
    """Files that are joined end to end leave their headers among the rows."""
    first, second = (rows.frame[name].alias("") for name in id_names)
    if not (may_be_header := first == id_names[0]).any():
        return
    for row in (may_be_header & (second == id_names[1])).arg_true().head(1):
        is_whole_header = list(rows.frame.row(row)) == rows.frame.columns
        if is_whole_header and (rows.frame.width > 2 or (row and _are_integers(first[:row]))):
            raise InputError("this row repeats the header: remove it", row)


def refuse_remarks(rows: Table, id_names: Sequence[str]) -> None:
    """A comment or a subtotal among the rows would pass for a tree of one node."""
    ids, others = (rows.frame[name].alias("") for name in id_names)
    if not others.has_nulls():
        return
    is_suspect = others.is_null() & ids.str.contains(_INNER_REMARK)
    if not is_suspect.any():
        return
    for row in (is_suspect & ~ids.is_in(others.implode())).arg_true().head(1):
        advice = "remove it, or name it as its own parent if it is a node"
        raise InputError(f"the row {ids[row]!r:.60} looks like a remark: {advice}", row)


def _sums_a_column(rows: Table, row: int, skipped: Sequence[str]) -> bool:
    """Whether the row has numbers in the other columns, each the sum of two or more above."""
    columns = [
        cells[: row + 1]
        for cells in rows.frame
        if cells.name not in skipped and cells.dtype == pl.String and cells[row] is not None
    ]
    numbers = [c for c in numbers_among(columns, rows.marks).values() if isinstance(c, pl.Series)]
    sums = [(cells[row], cells[:row].alias("").cast(pl.Float64)) for cells in numbers if cells[row]]
    return bool(sums) and all(
        (above != 0).sum() > 1 and math.isclose(total, above.sum()) for total, above in sums
    )


def _is_footer(rows: Table, row: int, id_names: Sequence[str]) -> bool:
    """For a row whose first id no other row has."""
    ids, others = (rows.frame[name].alias("") for name in id_names)
    name, stands_alone = ids[row], others[row] is None
    is_the_only_word = not _are_integers(ids[row : row + 1]) and _are_integers(ids[:row])
    if re.fullmatch(_TOTAL, name):
        return stands_alone or is_the_only_word
    if not stands_alone:  # a line of totals may sum the second column of ids too
        return is_the_only_word and _sums_a_column(rows, row, id_names[:1])
    is_the_only_remark = re.search(_REMARK, name) and not ids[:row].str.contains(_REMARK).any()
    is_bare = sum(cell is not None for cell in rows.frame.row(row)) == 1
    return (
        (is_the_only_word and row > 1)
        or bool(is_the_only_remark and is_bare)
        or _sums_a_column(rows, row, id_names)
    )


def refuse_footer(rows: Table, id_names: Sequence[str]) -> None:
    """A line of totals or a remark under a table of text ids would pass for a node."""
    ids, others = (rows.frame[name] for name in id_names)
    for row in range(len(ids) - 1, max(len(ids) - 1 - _MOST_FOOTER_ROWS, 0), -1):
        name = ids[row]
        if name is None:
            return
        is_suspect = others[row] is None or re.fullmatch(_TOTAL, name) or _are_integers(ids[:1])
        if not is_suspect:
            return
        if (others == name).any() or (ids == name).sum() > 1:
            return
        if _is_footer(rows, row, id_names):
            advice = "remove it, or move it up if it is a node"
            raise InputError(f"the row {name!r:.60} looks like a footer: {advice}", row)
