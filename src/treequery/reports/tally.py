"""Count what a table of answers lacks, to be said once it is written."""

import collections
from collections.abc import Iterable

import polars as pl


class Tally:
    def __init__(self) -> None:
        self._rows: collections.Counter[tuple[str, str]] = collections.Counter()

    def add_answers(self, columns: Iterable[pl.Series]) -> None:
        for column in columns:
            self._rows[column.name, "no answer (empty)"] += column.null_count()
            if column.dtype.is_float():
                self._rows[column.name, "a missing value (NaN)"] += int(column.is_nan().sum())

    def add_skipped(self, file: str, rows: int) -> None:
        self._rows[file, "an unknown id (skipped)"] += rows

    def lines(self) -> list[str]:
        return [
            f"{name}: {count} row{'s' * (count > 1)} with {lack}"
            for (name, lack), count in self._rows.items()
            if count
        ]
