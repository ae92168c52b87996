"""Read numbers from text cells, as people type them.

A column is tried in two notations: with a decimal point (`1,234.5`) and with a decimal comma
(`1.234,5`). Where its cells fit only one, that is the one. Where they fit both and the numbers
differ, as for `1.250`, the file or the user must settle it. Many columns are read as one Series,
since each call of Polars costs as much as thousands of cells.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from treequery.errors import InputError
from treequery.inputs.cells import EXACT_IN_FLOAT
from treequery.runtime.types import Array

GAPS = ("", "na", "n/a", "#n/a", "null", "none", "nan")

_GROUPING = " '\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{RIGHT SINGLE QUOTATION MARK}"
_CODE = "^[-+]?0[0-9]"  # 007 is a code, whose zeros a number would lose
_LONG_INTEGER = "^[-+]?[0-9]{16,}$"
_MINUS = "\N{MINUS SIGN}"
_GAP = f"(?i:{'|'.join(GAPS)})"
_MAYBE_NUMBER = f"^ *([-+{_MINUS}]?([0-9.,]|(?i:inf))|{_GAP} *$)"
_CELLS_AT_ONCE = 1 << 16
_FIRST_CELLS = 8  # tell most text from numbers

_ADVICE = 'say which with decimal="." or decimal="," (--decimal)'


def _notation(decimal: str, thousands: str) -> str:
    fraction = f"[{decimal}][0-9]+"
    plain = f"([0-9]+[{decimal}]?|[0-9]*{fraction})([eE][-+]?[0-9]+)?"
    groups = f"([{thousands}][0-9]{{3}})+|([{_GROUPING}][0-9]{{3}})+"
    return f"^[-+]?({plain}|[1-9][0-9]{{0,2}}({groups})({fraction})?|(?i:inf|infinity))$"


_NOTATIONS = {".": _notation(".", ","), ",": _notation(",", ".")}


class Marks(NamedTuple):
    """What is known of a file's decimal mark."""

    decimal: str | None = None  # as the user says
    semicolons: bool = False  # between its cells, as where a comma is the decimal mark


UNKNOWN_MARKS = Marks()


class _Reading(NamedTuple):
    """One column as numbers."""

    numbers: pl.Series | InputError
    may_be_codes: bool = False  # some cell is as `007` or `12 345`
    needs_marks: bool = False  # without `Marks`, it might be read as other numbers
    proves: str | None = None  # the decimal mark, if its cells show it


class _Stack:
    """Columns of one length, end to end. Its masks have a row for each column."""

    def __init__(self, columns: Sequence[pl.Series]) -> None:
        self.shape = len(columns), len(columns[0])
        self.cells = (pl.concat(columns, rechunk=True) if columns[1:] else columns[0]).alias("")

    def mask(self, flags: pl.Series, where_empty: bool = False) -> Array:
        return flags.fill_null(where_empty).to_numpy().reshape(self.shape)

    def matching(self, pattern: str, where_empty: bool = False) -> Array:
        return self.mask(self.cells.str.contains(pattern), where_empty)

    def change(self, chosen: Array, pattern: str, replacement: str) -> None:
        """Replace a pattern in the chosen columns."""
        if chosen.any():
            changed = self.cells.str.replace_all(pattern, replacement)
            self.cells = changed.zip_with(pl.Series(chosen.repeat(self.shape[1])), self.cells)

    def column(self, number: int) -> pl.Series:
        return self.cells.slice(number * self.shape[1], self.shape[1])


def _batches(columns: Sequence[pl.Series]) -> Iterator[Sequence[pl.Series]]:
    count = max(1, _CELLS_AT_ONCE // max(1, len(columns[0]))) if columns else 1
    return (columns[start : start + count] for start in range(0, len(columns), count))


def _any_cell_matches(columns: Sequence[pl.Series], pattern: str) -> list[bool]:
    masks = (_Stack(batch).matching(pattern) for batch in _batches(columns))
    return [found for mask in masks for found in mask.any(axis=1).tolist()]


def _cast(text: pl.Series) -> pl.Series | None:
    """The numbers, if every cell is one as a program writes it."""
    for kind in (pl.Int64, pl.Float64):
        numbers = text.cast(kind, strict=False)
        if numbers.null_count() == text.null_count():
            return numbers
    return None


def _refusal(text: pl.Series, at_fault: Array, problem: str) -> InputError:
    """`problem` has a place for the first cell at fault."""
    row = int(at_fault.argmax())
    cell = f"{text[row]!r:.60}"
    return InputError(f"the column {text.name!r} {problem.replace('{}', cell)}", row)


class _Evidence(NamedTuple):
    """Masks over the cells of one column."""

    fits_point: Array  # it is a number with a decimal point, or a gap
    fits_comma: Array
    has_point: Array
    has_comma: Array

    def decimal(self, text: pl.Series, marks: Marks) -> str | InputError:
        """The column's decimal mark."""
        if (is_no_number := ~(self.fits_point | self.fits_comma)).any():
            return _refusal(text, is_no_number, "must hold numbers, not {}")
        if marks.decimal is not None:
            fits = self.fits_point if marks.decimal == "." else self.fits_comma
            problem = f"holds {{}}, which is no number with decimal={marks.decimal!r}"
            return marks.decimal if fits.all() else _refusal(text, ~fits, problem)
        point, comma = self.fits_point.all(), self.fits_comma.all()
        if point != comma:
            return "." if point else ","
        if not point:
            problem = "mixes notations, so the marks of {} could mean decimals or thousands"
            return _refusal(text, ~self.fits_point, f"{problem}: write all its cells in one way")
        doubtful = self.has_point if marks.semicolons else self.has_comma
        if not doubtful.any():
            return "," if marks.semicolons else "."
        problem = f"holds {{}}, whose mark could mean decimals or thousands: {_ADVICE}"
        return _refusal(text, doubtful, problem)


def _read_closely(columns: Sequence[pl.Series], marks: Marks) -> Iterator[_Reading]:
    stack = _Stack(columns)
    cells = stack.cells.str.strip_chars().str.replace_all(_MINUS, "-", literal=True)
    stack.cells = cells.set(cells.str.contains(f"^{_GAP}$").fill_null(False), None)
    fits_point, fits_comma = (stack.matching(_NOTATIONS[mark], where_empty=True) for mark in ".,")
    has_point, has_comma = stack.matching("[.]"), stack.matching(",")
    evidence = map(_Evidence, fits_point, fits_comma, has_point, has_comma)
    decimals = [each.decimal(text, marks) for each, text in zip(evidence, columns, strict=True)]
    by_point, by_comma = (np.array([decimal == mark for decimal in decimals]) for mark in ".,")

    points, commas = has_point.any(axis=1), has_comma.any(axis=1)
    spaced = stack.matching(f"[{_GROUPING}]").any(axis=1)
    grouped = spaced | (by_point & commas) | (by_comma & points)
    may_be_codes = grouped | stack.matching(_CODE).any(axis=1)
    stack.change(by_point & grouped, f"[,{_GROUPING}]", "")
    stack.change(by_comma & grouped, f"[.{_GROUPING}]", "")
    stack.change(by_comma & commas, ",", ".")
    long_integers = stack.matching(_LONG_INTEGER)

    all_point, all_comma = fits_point.all(axis=1), fits_comma.all(axis=1)
    for at, (text, decimal) in enumerate(zip(columns, decimals, strict=True)):
        is_proven = all_point[at] != all_comma[at]
        heeds_marks = marks.decimal is not None or (marks.semicolons and not is_proven)
        if isinstance(decimal, InputError):
            yield _Reading(decimal, needs_marks=heeds_marks and (all_point[at] or all_comma[at]))
        else:
            yield _Reading(
                _exact(text, stack.column(at), long_integers[at]),
                may_be_codes[at],
                needs_marks=heeds_marks and (points[at] or commas[at]),
                proves=decimal if is_proven and not may_be_codes[at] else None,
            )


def _exact(text: pl.Series, plain: pl.Series, long_integers: Array) -> pl.Series | InputError:
    """The numbers that `plain` spells, unless floats would round an integer among them."""
    numbers = _cast(plain)
    assert numbers is not None
    if numbers.dtype == pl.Float64 and long_integers.any():
        rounded = long_integers & (np.abs(numbers.to_numpy()) >= EXACT_IN_FLOAT)
        if rounded.any():
            return _refusal(text, rounded, "cannot hold the integer {} without rounding it")
    return numbers.alias(text.name)


def _read(columns: Sequence[pl.Series], marks: Marks) -> list[_Reading]:
    """Most columns need only a cast, and one search for cells that a cast would misread."""
    points_are_sure = marks.decimal == "." or marks == UNKNOWN_MARKS
    misread = {
        pl.Int64: _CODE,
        pl.Float64: f"{_CODE}|{_LONG_INTEGER}|[nN]" + ("" if points_are_sure else "|[.]"),
    }
    casts, readings = [_cast(text) for text in columns], {}
    for kind, pattern in misread.items():
        cast = {at: c for at, c in enumerate(casts) if c is not None and c.dtype == kind}
        doubts = _any_cell_matches([columns[at] for at in cast], pattern)
        for (at, numbers), doubt in zip(cast.items(), doubts, strict=True):
            if kind == pl.Int64 or not doubt:
                readings[at] = _Reading(numbers, may_be_codes=doubt)
    rest = [at for at in range(len(columns)) if at not in readings]
    batches = _batches([columns[at] for at in rest])
    closely = (reading for batch in batches for reading in _read_closely(batch, marks))
    readings.update(zip(rest, closely, strict=True))
    return [readings[at] for at in range(len(columns))]


def parse(text: pl.Series, marks: Marks = UNKNOWN_MARKS) -> pl.Series:
    """Int64 or Float64, with nulls for gaps. A cell that is no number is an error."""
    numbers = _read([text], marks)[0].numbers
    if isinstance(numbers, InputError):
        raise numbers
    return numbers


def _may_hold_numbers(columns: Sequence[pl.Series]) -> list[bool]:
    heads = [text.head(_FIRST_CELLS) for text in columns]
    masks = (_Stack(batch).matching(_MAYBE_NUMBER, where_empty=True) for batch in _batches(heads))
    return [maybe for mask in masks for maybe in mask.all(axis=1).tolist()]


def numbers_among(columns: Sequence[pl.Series], marks: Marks) -> dict[str, pl.Series | InputError]:
    """Those of a table's text columns that are numbers, by name.

    A column of what may be codes stays text, which `parse` can read where it is used as numbers.
    A column that `parse` would then misread, for want of the marks, is numbers or a refusal.
    """
    maybes = _may_hold_numbers(columns)
    columns = [text for text, maybe in zip(columns, maybes, strict=True) if maybe]
    readings = _read(columns, marks)
    if marks == Marks(semicolons=True) and {each.proves for each in readings} - {None} == {"."}:
        return numbers_among(columns, UNKNOWN_MARKS)  # the semicolons say nothing of this file
    return {
        text.name: reading.numbers
        for text, reading in zip(columns, readings, strict=True)
        if reading.needs_marks
        or (isinstance(reading.numbers, pl.Series) and not reading.may_be_codes)
    }
