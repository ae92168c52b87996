"""A user's own associative function, checked and compiled into the fold engine.

This is the one use of Numba at run time.
"""

import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from treequery.errors import InputError
from treequery.kernels.fold import Engine, engine
from treequery.kernels.operations import Operation, both_ways, record_of
from treequery.queries.values import Values
from treequery.runtime.intrinsics import convert
from treequery.runtime.jit import inline
from treequery.runtime.lazy import Rebuilds, once
from treequery.runtime.types import Array

_TRIALS = 64  # of associativity


class Combiner(Rebuilds):
    """A function and its identity, with an engine for each choice of integer and float fields."""

    def __init__(self, combine: Callable[[Any, Any], Any], identity: tuple[float, ...]) -> None:
        self.combine, self.identity = combine, identity

    def prepare(self, columns: Sequence[Values], gaps: Array | None) -> tuple[Engine, Array]:
        """The engine, and the columns as records, with the identity in the rows with gaps."""
        if len(columns) != len(self.identity):
            raise InputError(
                f"the identity has {len(self.identity)} fields, but along() was given"
                f" {len(columns)} columns of values"
            )
        fields = self.fields([values.given_as_integers for values in columns])
        rows = np.empty(len(columns[0].data), record_of(fields))
        for name, values in zip(rows.dtype.names or (), columns, strict=True):
            rows[name] = values.data if gaps is None else np.where(gaps, 0, values.data)
        if gaps is not None:
            rows[gaps] = self.identity
        compiled, kernels = once(self.kept, fields, lambda: self._compile(fields))
        self._require_associative(compiled, rows, fields)
        return kernels, rows

    def fields(self, given_as_integers: Sequence[bool]) -> tuple[str, ...]:
        return tuple(
            "int64" if isinstance(neutral, int) and are_integers else "float64"
            for neutral, are_integers in zip(self.identity, given_as_integers, strict=False)
        )

    def failure(self) -> InputError:
        return InputError(
            f"{self.combine.__name__} failed: division by zero, or an index out of range"
        )

    def _compile(self, fields: tuple[str, ...]) -> tuple[Any, Engine]:
        import numba

        from treequery.runtime.compiler import jit

        name = self.combine.__name__
        summary = numba.types.Tuple([numba.from_dtype(np.dtype(field)) for field in fields])
        combine = jit(
            self.combine, error_model="python", boundscheck=True, no_cpython_wrapper=False
        )
        try:
            combine.compile((summary, summary))
        except Exception as error:  # Numba has no one type for all that it cannot compile
            raise InputError(f"cannot compile {name}: {_cause(error)}") from None
        result = combine.nopython_signatures[0].return_type
        if not _fits(result, fields, numba.types):
            raise InputError(
                f"{name} returns {result}, which does not match its identity {self.identity}:"
                " return a tuple of that length, and write the identity's float fields as floats"
            )
        identity = np.array(self.identity, record_of(fields)).item()
        lift = inline(lambda row, position: row)
        join = inline(lambda first, second: convert(combine(first, second), first))
        one_way = Operation(None, record_of(fields), fields, fields, identity, lift, join)
        return combine, engine(both_ways(one_way))

    def _require_associative(self, compiled: Any, rows: Array, fields: tuple[str, ...]) -> None:
        """Try a few triples of the user's own values. Floats round, so only integers can tell."""
        whole = [index for index, field in enumerate(fields) if field == "int64"]

        def combine(first: tuple[Any, ...], second: tuple[Any, ...]) -> tuple[Any, ...]:
            cells = zip(compiled(first, second), fields, strict=True)
            return tuple(np.asarray(cell).astype(field).item() for cell, field in cells)

        triples = np.random.default_rng(0).integers(1, len(rows), (_TRIALS if whole else 0, 3))
        for a, b, c in rows[triples].tolist():
            try:
                left, right = combine(combine(a, b), c), combine(a, combine(b, c))
            except (ZeroDivisionError, IndexError):
                raise self.failure() from None
            floats_agree = all(
                x == y for x, y in zip(left, right, strict=True) if isinstance(x, float)
            )
            if floats_agree and any(left[index] != right[index] for index in whole):
                raise InputError(
                    f"{self.combine.__name__} is not associative: with a = {a}, b = {b} and"
                    f" c = {c}, (a, b) then c gives {left}, but a then (b, c) gives {right}"
                )


def _fits(result: Any, fields: tuple[str, ...], types: Any) -> bool:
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
