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
WITH_DECIMAL_COMMA = "^[^a-zA-Z]*(,[0-9]|[.][0-9]{3}[.])"  # finds every such number, and some text

_GROUPING = " '\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{RIGHT SINGLE QUOTATION MARK}"
_CODE = "^[-+]?0[0-9]"  # 007 is a code, whose zeros a number would lose
_LONG_INTEGER = "^[-+]?[0-9]{16,}$"
_ODD = "^[-+]?(0[0-9]|[0-9]{16,}$|[nN])"  # a code, a long integer or NaN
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
    likely: str | None = "."  # a comma in a file with semicolons; None if the signs disagree


UNKNOWN_MARKS = Marks()


class _Reading(NamedTuple):
    """One column as numbers."""

    numbers: pl.Series | InputError
    may_be_codes: bool = False  # some cell is as `007` or `12 345`
    needs_marks: bool = False  # without `Marks`, it might be read as other numbers
    proves: str | None = None  # the decimal mark, if its cells show it


def _any(mask: Array) -> Array:
    """For each column of a stack, whether the mask holds for any of its cells."""
    return np.asarray(mask.any(axis=1))


def _all(mask: Array) -> Array:
    return np.asarray(mask.all(axis=1))


class _Stack:
    """Columns of one length, end to end. Its masks have a row for each column."""

    def __init__(self, columns: Sequence[pl.Series]) -> None:
        self.shape = len(columns), len(columns[0])
        self.cells = (pl.concat(columns, rechunk=True) if columns[1:] else columns[0]).alias("")

    def mask(self, flags: pl.Series, where_empty: bool = False) -> Array:
        return flags.fill_null(where_empty).to_numpy().reshape(self.shape)

    def matching(self, pattern: str, where_empty: bool = False) -> Array:
        return self.mask(self.cells.str.contains(pattern), where_empty)

    def tidy(self) -> None:
        """Strip the cells, write minus signs as hyphens, and empty the cells that say `NA`."""
        cells = self.cells.str.strip_chars().str.replace_all(_MINUS, "-", literal=True)
        self.cells = cells.set(cells.str.contains(f"^{_GAP}$").fill_null(False), None)

    def change(self, chosen: Array, pattern: str, replacement: str) -> None:
        """Replace a pattern in the chosen columns."""
        if chosen.any():
            changed = self.cells.str.replace_all(pattern, replacement)
            self.cells = changed.zip_with(pl.Series(chosen.repeat(self.shape[1])), self.cells)

    def column(self, cells: pl.Series, number: int) -> pl.Series:
        """One column's part of a Series that is laid out as the stack is."""
        return cells.slice(number * self.shape[1], self.shape[1])

    def cast(self, wanted: Array) -> list[pl.Series | None]:
        """Each wanted column as numbers, if every cell of it is one as a program writes it."""
        found: list[pl.Series | None] = [None] * self.shape[0]
        for kind in (pl.Int64, pl.Float64):
            if wanted.any():
                numbers = self.cells.cast(kind, strict=False)
                failed = np.zeros_like(wanted)
                if numbers.null_count() > self.cells.null_count():
                    failed = _any(self.mask(numbers.is_null() & self.cells.is_not_null()))
                for at in np.flatnonzero(wanted & ~failed).tolist():
                    found[at] = self.column(numbers, at)
                wanted = wanted & failed
        return found

    def may_hold_numbers(self) -> Array:
        """For each column, by its first cells."""
        count, length = self.shape
        firsts = length * np.arange(count)[:, None] + np.arange(min(length, _FIRST_CELLS))
        cells = self.cells.gather(firsts.ravel().tolist())  # for an array, Polars imports numpy.ma
        maybe = cells.str.contains(_MAYBE_NUMBER).fill_null(True)
        return _all(maybe.to_numpy().reshape(firsts.shape))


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
        by_likely_mark = {".": self.has_comma, ",": self.has_point}
        doubtful = by_likely_mark[marks.likely] if marks.likely else self.has_point | self.has_comma
        if not doubtful.any():
            return marks.likely or "."
        problem = f"holds {{}}, whose mark could mean decimals or thousands: {_ADVICE}"
        return _refusal(text, doubtful, problem)


def _read_closely(columns: Sequence[pl.Series], marks: Marks) -> Iterator[_Reading]:
    """Find the notation of each column, respell its cells as a program would, and cast them."""
    stack = _Stack(columns)
    stack.tidy()
    fits_point, fits_comma = (stack.matching(_NOTATIONS[mark], where_empty=True) for mark in ".,")
    has_point, has_comma = stack.matching("[.]"), stack.matching(",")
    evidence = map(_Evidence, fits_point, fits_comma, has_point, has_comma)
    decimals = [each.decimal(text, marks) for each, text in zip(evidence, columns, strict=True)]
    by_point, by_comma = (np.array([decimal == mark for decimal in decimals]) for mark in ".,")

    points, commas = _any(has_point), _any(has_comma)
    grouped = _any(stack.matching(f"[{_GROUPING}]")) | (by_point & commas) | (by_comma & points)
    has_zeros = _any(stack.matching(_CODE))
    has_fractions = (by_point & points) | (by_comma & commas)
    may_be_codes = has_zeros | (grouped & ~has_fractions)
    stack.change(by_point & grouped, f"[,{_GROUPING}]", "")
    stack.change(by_comma & grouped, f"[.{_GROUPING}]", "")
    stack.change(by_comma & commas, ",", ".")
    long_integers = stack.matching(_LONG_INTEGER)
    casts = stack.cast(by_point | by_comma)

    fits_either = _all(fits_point) | _all(fits_comma)
    is_proven = _all(fits_point) ^ _all(fits_comma)
    heeds_marks = (marks.decimal is not None) | ((marks.likely != ".") & ~is_proven)
    needs_marks = heeds_marks & fits_either & (points | commas)
    for at, (text, decimal, numbers) in enumerate(zip(columns, decimals, casts, strict=True)):
        if isinstance(decimal, InputError):
            yield _Reading(decimal, needs_marks=needs_marks[at])
        else:
            assert numbers is not None  # every cell fits the notation
            proves = decimal if is_proven[at] and not has_zeros[at] else None
            exact = _exact(text, numbers, long_integers[at])
            yield _Reading(exact, may_be_codes[at], needs_marks[at], proves)


def _exact(text: pl.Series, numbers: pl.Series, long_integers: Array) -> pl.Series | InputError:
    """The numbers, unless floats have rounded an integer among them."""
    if long_integers.any() and numbers.dtype == pl.Float64:
        rounded = long_integers & (np.abs(numbers.to_numpy()) >= EXACT_IN_FLOAT)
        if rounded.any():
            return _refusal(text, rounded, "cannot hold the integer {} without rounding it")
    return numbers


def _read_batch(columns: Sequence[pl.Series], marks: Marks) -> dict[int, _Reading]:
    """By their indexes, the columns that may be numbers.

    Most need only a cast, and one search for the cells that a cast would misread.
    """
    stack = _Stack(columns)
    maybe = stack.may_hold_numbers()
    if not maybe.any():
        return {}
    casts = stack.cast(maybe)
    points_are_sure = (marks.decimal or marks.likely) == "."
    is_odd = _any(stack.matching(_ODD if points_are_sure else f"{_ODD}|[.]"))
    readings, rest = {}, []
    for at in np.flatnonzero(maybe).tolist():
        if (numbers := casts[at]) is None or is_odd[at]:
            rest.append(at)
        else:
            readings[at] = _Reading(numbers)
    if rest:
        readings.update(zip(rest, _read_closely([columns[at] for at in rest], marks), strict=True))
    return readings


def _read(columns: Sequence[pl.Series], marks: Marks) -> dict[str, _Reading]:
    """By their names, the columns that may be numbers."""
    count = max(1, _CELLS_AT_ONCE // max(1, len(columns[0]))) if columns else 1
    return {
        columns[start + at].name: reading
        for start in range(0, len(columns), count)
        for at, reading in _read_batch(columns[start : start + count], marks).items()
    }


def parse(text: pl.Series, marks: Marks = UNKNOWN_MARKS) -> pl.Series:
    """Int64 or Float64, with nulls for gaps. A cell that is no number is an error."""
    reading = _read_batch([text], marks).get(0) or next(_read_closely([text], marks))
    if isinstance(reading.numbers, InputError):
        raise reading.numbers
    return reading.numbers.alias(text.name)


def in_one_notation(cells: pl.Series, is_number: pl.Series, decimal: str | None) -> pl.Series:
    """Respell the cells that were true numbers, so that `1.125` cannot be taken for thousands.

    For a column of a sheet or a database in which other cells were typed as text.
    """
    text = cells.alias("")
    if decimal == ",":
        respelt = text.str.replace(".", ",", literal=True)
    elif text.str.contains(WITH_DECIMAL_COMMA).any():
        respelt = text.str.replace("([.][0-9]{3})$", "${1}0")
    else:
        return cells
    return respelt.zip_with(is_number, text).alias(cells.name)


def _proven(readings: dict[str, _Reading]) -> set[str]:
    return {reading.proves for reading in readings.values() if reading.proves}


def numbers_among(columns: Sequence[pl.Series], marks: Marks) -> dict[str, pl.Series | InputError]:
    """Those of a table's text columns that are numbers, by name.

    A column of what may be codes stays text, which `parse` can read where it is used as numbers.
    A column that `parse` would then misread, for want of the marks, is numbers or a refusal.
    """
    readings = _read(columns, marks)
    if marks.decimal is None and _proven(readings) - {marks.likely}:
        readings = _read(columns, Marks(likely=None))
        if _proven(readings) == {"."}:
            readings = _read(columns, Marks(likely="."))
    return {
        name: reading.numbers
        for name, reading in readings.items()
        if reading.needs_marks
        or (isinstance(reading.numbers, pl.Series) and not reading.may_be_codes)
    }
