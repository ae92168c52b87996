"""Read numbers from text cells, as people type them."""

import polars as pl

from treequery.errors import InputError

_GAPS = ["", "na", "n/a", "#n/a", "null", "none", "nan"]
_SPACES = "[ \N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}]"
_CODE = r"^[-+]?0\d"  # 007 is a code, whose zeros a number would lose
_COMMA_FOR_THOUSANDS = r"^[-+]?[1-9]\d{0,2},\d{3}$"


def _without_thousands(text: pl.Series, decimal_comma: bool) -> tuple[pl.Series, bool]:
    """Take out thousands marks, if some cell proves which mark it is and all cells agree."""
    for mark, point in ((",", r"\."), (r"\.", ","), (_SPACES, "[.,]")):
        proof = mark if mark == _SPACES else rf"{mark}\d{{3}}({mark}|{point})"
        grouped = rf"^[-+]?[1-9]\d{{0,2}}({mark}\d{{3}})+({point}\d+)?$"
        marked = text.filter(text.str.contains(mark))
        if marked.str.contains(proof).any() and marked.str.contains(grouped).all():
            return text.str.replace_all(mark, ""), decimal_comma or mark != ","
    return text, decimal_comma


def _decimal_points(text: pl.Series, decimal_comma: bool, what: str) -> pl.Series:
    """Turn decimal commas into points, or refuse where they might mark thousands."""
    commas = text.str.contains(r"^[-+]?\d*,\d+([eE][-+]?\d+)?$")
    if not commas.any():
        return text
    undecided = not decimal_comma and text.filter(commas).str.contains(_COMMA_FOR_THOUSANDS).all()
    if undecided or text.str.contains(".", literal=True).any():
        row = commas.arg_true()[0]
        raise InputError(
            f"in {what}, the comma of {text[row]!r} could mark decimals or thousands: write the"
            " column with decimal points and no thousands marks",
            row,
        )
    return text.str.replace(",", ".", literal=True)


def parse(text: pl.Series, decimal_comma: bool = False, thousands: bool = True) -> pl.Series:
    """Int64 or Float64, with nulls for gaps. A cell that is no number is an error."""
    what = f"the column {text.name!r}"
    whole = text.cast(pl.Int64, strict=False)
    if whole.null_count() == text.null_count():
        return whole
    numbers = text.cast(pl.Float64, strict=False)
    if numbers.null_count() > text.null_count() or numbers.is_nan().any():
        cleaned = text.str.strip_chars().str.replace("\N{MINUS SIGN}", "-", literal=True)
        cleaned = cleaned.set(cleaned.str.to_lowercase().is_in(_GAPS).fill_null(False), None)
        if thousands:
            cleaned, decimal_comma = _without_thousands(cleaned, decimal_comma)
        cleaned = _decimal_points(cleaned, decimal_comma, what)
        if not cleaned.equals(text):
            return parse(cleaned, thousands=False)
        row = (numbers.is_null() & text.is_not_null()).arg_true()[0]
        raise InputError(f"{what} must hold numbers, not {text[row]!r:.60}", row)
    if (text.str.contains(r"^[-+]?\d+$") & (numbers.abs() > 2**53)).any():
        row = (text.str.contains(r"^[-+]?\d+$") & (numbers.abs() > 2**53)).arg_true()[0]
        raise InputError(f"{what} cannot hold the integer {text[row]} without rounding it", row)
    return numbers


def as_numbers_or_text(text: pl.Series, decimal_comma: bool) -> pl.Series:
    """A text table's column: numbers if that loses nothing, else the text as it is.

    `12 345` may be a code, so it is read as a number only where the column is used as numbers.
    """
    if text.dtype != pl.String:
        return text
    try:
        parse(text.head(100), True, thousands=False)  # most text is told from numbers at once
        return text if text.str.contains(_CODE).any() else parse(text, decimal_comma, False)
    except InputError:
        return text
