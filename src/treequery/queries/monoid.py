"""A user's own associative operation, compiled into the fold engine."""

import inspect
import numbers
import re
from collections.abc import Callable, Sequence
from typing import Any

import numba
import numpy as np
from numba import types

from treequery.errors import InputError
from treequery.inputs.cells import INT64
from treequery.kernels import operations
from treequery.kernels.fold import record_of
from treequery.queries.values import Values
from treequery.runtime.intrinsics import convert
from treequery.runtime.jit import inline
from treequery.runtime.lazy import Rebuilds, lazy, once
from treequery.runtime.types import Array


class Monoid(Rebuilds):
    """An associative operation on tuples of integers and floats, for `Along.fold`.

    `combine(first, second)` gets two neighbouring stretches in route order and returns their
    combination; `identity` stands for no values. Numba compiles it on first use, so it may use
    arithmetic, `if`, loops, `math` and global constants. Integers wrap at 64 bits.
    """

    def __init__(self, combine: Callable[[Any, Any], Any], identity: Sequence[float]) -> None:
        self.combine = getattr(combine, "py_func", combine)
        if not inspect.isfunction(self.combine):
            raise InputError(f"a Monoid needs a plain Python function, not {combine!r}")
        if not (isinstance(identity, tuple | list) and identity and all(map(_is_field, identity))):
            raise InputError(f"the identity must be a tuple of int64s and floats, not {identity!r}")
        self.identity = tuple(
            int(field) if isinstance(field, numbers.Integral) else float(field)
            for field in identity
        )

    @lazy
    def _operations(self) -> dict[tuple[str, ...], operations.Operation]:
        return {}

    def prepare(self, columns: Sequence[Values], gaps: Array | None) -> tuple[Any, Array]:
        """The operation, and the columns as records, with the identity in the rows with gaps."""
        if len(columns) != len(self.identity):
            raise InputError(
                f"the identity has {len(self.identity)} fields, but along() was given"
                f" {len(columns)} columns of values"
            )
        fields = tuple(map(_field_type, self.identity, columns))
        rows = np.empty(len(columns[0].data), record_of(fields))
        for name, neutral, values in zip(
            rows.dtype.names or (), self.identity, columns, strict=True
        ):
            rows[name] = values.data if gaps is None else np.where(gaps, neutral, values.data)
        operation = once(self._operations, fields, lambda: self._compile(fields))
        return operation, rows

    def _compile(self, fields: tuple[str, ...]) -> operations.Operation:
        name = self.combine.__name__
        summary = types.Tuple([numba.from_dtype(np.dtype(field)) for field in fields])
        combine: Any = inline(self.combine, error_model="python", boundscheck=True)
        try:
            combine.compile((summary, summary))
        except Exception as error:  # Numba has no one type for all that it cannot compile
            raise InputError(f"cannot compile {name}: {_cause(error)}") from None
        result = combine.nopython_signatures[0].return_type
        if not _fits(result, fields):
            raise InputError(
                f"{name} returns {result}, which does not match its identity {self.identity}:"
                " return a tuple of that length, and write the identity's float fields as floats"
            )
        identity = tuple(
            np.dtype(f).type(v).item() for f, v in zip(fields, self.identity, strict=True)
        )
        lift = inline(lambda row, position: row)
        join = inline(lambda first, second: convert(combine(first, second), first))
        return operations.both_ways(
            operations.Operation(None, fields, fields, identity, lift, join)
        )


def _is_field(value: object) -> bool:
    if isinstance(value, numbers.Integral):
        return INT64.min <= int(value) <= INT64.max
    return isinstance(value, numbers.Real)


def _field_type(neutral: float, values: Values) -> str:
    """A field is an integer if its identity and its column are, gaps aside."""
    if isinstance(neutral, float):
        return "float64"
    if values.has_gaps and not values.given_as_integers:  # as pandas holds integers with gaps
        present = values.data[~np.isnan(values.data)]
        whole = ((present == np.floor(present)) & (abs(present) < 2**53)).all()
        return "int64" if whole else "float64"
    return "int64" if values.given_as_integers else "float64"


def _fits(result: Any, fields: tuple[str, ...]) -> bool:
    if not isinstance(result, types.BaseTuple) or len(result) != len(fields):
        return False
    whole = (types.Integer, types.Boolean)
    return all(
        isinstance(kind, (*whole, types.Float) if field == "float64" else whole)
        for kind, field in zip(result, fields, strict=True)
    )


def _cause(error: Exception) -> str:
    """The line of Numba's report that says what is wrong, and where."""
    report = re.sub(r"\x1b\[[0-9;]*m", "", str(error))
    lines = [line.strip() for line in report.splitlines() if line.strip()]
    lines = [line for line in lines if not line.startswith("Failed in ")] or [type(error).__name__]
    cause = " ".join(lines[:2]) if lines[0].endswith(":") else lines[0]
    place = re.search(r'File ".*", line (\d+)', report)
    return cause[:200] + (f" (line {place[1]})" if place else "")
