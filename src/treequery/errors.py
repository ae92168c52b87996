"""Every error that treequery raises on purpose, and the one way to warn."""

import contextlib
import sys
import warnings
from collections.abc import Callable, Iterator


class TreeQueryError(Exception):
    """Base of all treequery errors.

    `row` is the index, from 0, of the input row or the query at fault, where there is one.
    `place` says the same in words, and `source` names the file; both lead the message.
    """

    source: str | None = None

    def __init__(self, message: str, row: int | None = None, place: str | None = None) -> None:
        super().__init__(message)
        self.row, self.place = row, place or (None if row is None else f"row {row}")

    def __str__(self) -> str:
        where = ", ".join(filter(None, (self.source, self.place)))
        return f"{where}: {self.args[0]}" if where else str(self.args[0])


class InputError(TreeQueryError, ValueError):
    """An argument or a file cannot be used as it is."""


class UnknownNodeError(TreeQueryError, KeyError):
    """The tree has no node with this id."""


class UnknownColumnError(InputError, KeyError):
    """The table has no column of this name."""


class NoAnswerError(TreeQueryError, ValueError):
    """A query has no answer, and the call gave no `default`."""


class RangeError(InputError, OverflowError):
    """An answer might overflow int64, or an integer might be rounded to a float."""


class TooLargeError(InputError, MemoryError):
    """The input or the result is past a limit."""


class MissingFileError(TreeQueryError, FileNotFoundError):
    """There is no file of this name."""


class MissingExtraError(TreeQueryError, ImportError):
    """The call needs an optional dependency."""

    @classmethod
    def of(cls, extra: str, package: str) -> "MissingExtraError":
        return cls(f'this needs {package}: install it, or the extra with pip install ".[{extra}]"')


@contextlib.contextmanager
def placed(source: object, row_name: Callable[[int], str] = "row {}".format) -> Iterator[None]:
    """Make the errors of a block name the file that they come from, and the place in it."""
    try:
        yield
    except TreeQueryError as error:
        if error.source is None:
            error.source = str(source)
            error.place = error.place if error.row is None else row_name(error.row)
        raise


def warn(message: str) -> None:
    """Warn at the line of the user's code that called the package."""
    level, frame = 1, sys._getframe()
    while frame.f_back and frame.f_globals["__name__"].startswith("treequery."):
        level, frame = level + 1, frame.f_back
    warnings.warn(message, stacklevel=level)
