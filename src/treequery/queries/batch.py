"""Run a batch of queries: broadcast, split into chunks, turn positions into ids, fill defaults."""

import math
import numbers
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from treequery.errors import InputError, NoAnswerError
from treequery.inputs.cells import (
    INT64,
    Cells,
    first_true,
    is_bool,
    require_exact_in_float,
)
from treequery.limits import require_memory
from treequery.model.names import Names
from treequery.runtime.arrays import empty, plain
from treequery.runtime.threads import CHUNK, spread
from treequery.runtime.types import Array


class Omitted:
    """Marks an argument that was left out, where None would be a value."""

    def __init__(self, meaning: str) -> None:
        self._meaning = meaning

    def __repr__(self) -> str:
        return f"<{self._meaning}>"


RAISE: Any = Omitted("raise")
ROOT: Any = Omitted("the root")
UNNAMED: Any = Omitted("unnamed")  # numbers come back as `Cells`, and nodes as `Unnamed`
_AS_CELLS: Any = Omitted("cells")  # as `np.ma.masked`, without that slow import


class Unnamed(NamedTuple):
    """Nodes for a writer of tables, which names them without making a Python object of each."""

    names: Names
    positions: Cells


Kind: TypeAlias = str | Names  # of one field of an answer: a dtype, or positions to be named


def _masks(default: object) -> bool:
    """Whether no answer is marked beside the result. It does not import `np.ma`, which is slow."""
    return default is _AS_CELLS or type(default).__name__ == "MaskedConstant"


def _dtype(kind: Kind, default: Any) -> np.dtype[Any]:
    """The dtype that holds both the answers and the default."""
    natural = kind.dtype if isinstance(kind, Names) else np.dtype(kind)
    if default is RAISE or _masks(default) or natural.hasobject:
        return natural
    if isinstance(default, numbers.Integral) and not is_bool(default):
        return natural if INT64.min <= int(default) <= INT64.max else np.dtype(object)
    if isinstance(default, float | np.floating) and (isinstance(kind, str) or kind.fit_float):
        return np.dtype(np.float64)
    return np.dtype(object)


def _reader(array: Array, shape: tuple[int, ...]) -> Callable[[int, int], Array]:
    """Read stretches of an argument as if it were broadcast and flattened."""
    if array.size == math.prod(shape):
        flat = array.reshape(-1)
        return lambda lo, hi: plain(flat[lo:hi])
    if array.size == 1:
        return lambda lo, hi: np.full(hi - lo, array.item(), array.dtype)
    view = np.broadcast_to(array, shape)

    def read(lo: int, hi: int) -> Array:
        flags: Any = ["external_loop", "buffered", "ranged"]
        pieces: Any = np.nditer(view, flags, order="C", buffersize=hi - lo)
        pieces.iterrange = (lo, hi)
        return np.concatenate([piece.copy() for piece in pieces])

    return read


def broadcast_shape(inputs: Sequence[Array]) -> tuple[int, ...]:
    shapes = {array.shape for array in inputs}
    try:
        return shapes.pop() if len(shapes) == 1 else np.broadcast_shapes(*shapes)
    except ValueError:
        listed = " and ".join(str(array.shape) for array in inputs)
        raise InputError(f"the arguments' shapes {listed} do not broadcast together") from None


def answer(
    solve: Callable[..., Array | None],
    inputs: Sequence[Array],
    kinds: Sequence[Kind],
    default: Any = RAISE,
    explain: Callable[..., str] = str,
    chunk: int = CHUNK,
    fills: Sequence[Any] | None = None,
) -> list[Any]:
    """One result for each of `kinds`: an array, or a Python scalar if all inputs are scalars.

    `solve(*inputs, *outputs)` fills flat chunks and returns the mask of those with no answer, or
    None. `explain(*inputs)` says why for one such query. `fills` gives each field its own default.
    """
    if default is UNNAMED:
        plain_kinds = ["int32" if isinstance(kind, Names) else kind for kind in kinds]
        found = answer(solve, inputs, plain_kinds, _AS_CELLS, explain, chunk)
        return [
            Unnamed(k, f) if isinstance(k, Names) else f for k, f in zip(kinds, found, strict=True)
        ]
    if default is not RAISE and not (default is None or np.ndim(default) == 0):
        raise InputError(f"default must be a single value, not {default!r}")
    shape = broadcast_shape(inputs)
    fills = fills or [default] * len(kinds)
    count, dtypes = math.prod(shape), list(map(_dtype, kinds, fills))
    require_memory(count * sum(dtype.itemsize for dtype in dtypes), f"a result of shape {shape}")
    results = [empty(count, dtype) for dtype in dtypes]
    masked = np.zeros(count, bool) if _masks(default) else None
    readers = [_reader(array, shape) for array in inputs]

    def work(lo: int, hi: int) -> None:
        given, targets = [read(lo, hi) for read in readers], [whole[lo:hi] for whole in results]
        found = [_scratch(kind, target) for kind, target in zip(kinds, targets, strict=True)]
        lacking = solve(*given, *found)
        if (at := first_true(lacking)) is not None and default is RAISE:
            index = ", ".join(map(str, np.unravel_index(lo + at, shape)))
            reason = explain(*(int(array[at]) for array in given))
            place = (lo + at, f"query {index}") if shape else ()
            raise NoAnswerError(f"no answer: {reason}", *place)
        for kind, values, target, fill in zip(kinds, found, targets, fills, strict=True):
            if at is not None:
                values[lacking] = 0
            _deliver(kind, values, target)
            if at is not None and masked is None:
                target[lacking] = fill
        if at is not None and masked is not None:
            masked[lo:hi] = lacking

    spread(work, count, chunk)
    if not shape:
        return [default if masked is not None and masked[0] else one.item() for one in results]
    if masked is not None and default is _AS_CELLS:
        return [Cells(whole.reshape(shape), masked.reshape(shape)) for whole in results]
    if masked is not None:
        return [np.ma.array(whole.reshape(shape), mask=masked.copy()) for whole in results]
    return [whole.reshape(shape) for whole in results]


def _scratch(kind: Kind, target: Array) -> Array:
    if isinstance(kind, Names):
        return np.empty(len(target), np.int32)
    return target if target.dtype == kind else np.empty(len(target), kind)


def _deliver(kind: Kind, values: Array, target: Array) -> None:
    if isinstance(kind, Names):
        if target.dtype == kind.dtype:
            kind.of(values, target)
        else:
            target[:] = kind.of(values)
    elif values is not target:
        if target.dtype.kind == "f" and values.dtype.kind == "i":
            require_exact_in_float(values, "with a float as the default, the answers")
        target[:] = values
