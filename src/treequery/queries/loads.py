"""The count or total weight of the routes that use each edge or node."""

import math
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from treequery.errors import InputError, RangeError
from treequery.inputs.cells import INT64, Cells, cells, first_true, gaps, numeric
from treequery.kernels import loads as kernels
from treequery.kernels.gather import take
from treequery.kernels.types import Positions
from treequery.model.forest import Forest
from treequery.queries.batch import RAISE, ROOT, answer
from treequery.runtime.arrays import plain
from treequery.runtime.lazy import kept
from treequery.runtime.types import Array

_DIGIT_SUM_BITS = 61  # twice such a sum still fits int64
_LEAST_EXPONENT = -1074  # of a float


class _Routes(NamedTuple):
    starts: Positions
    ends: Positions
    tops: Positions


def _checked_weights(weights: object) -> Array:
    if isinstance(weights, Mapping | str):
        raise InputError(
            "weights go by position, one for each route: give an array, not a mapping or a name."
            " To add up per-node values toward the root, use subtrees"
        )
    given = cells(1 if weights is None else weights)
    missing = None if given.missing is None else given.missing.reshape(-1)
    flat = numeric(Cells(given.data.reshape(-1), missing), "weights")
    if (at := first_true(gaps(flat) | np.isinf(flat.data))) is not None:
        raise InputError(
            f"each route needs a finite weight, not {flat.item(at)}: give 0 to leave a route out",
            at,
            f"query {at}",
        )
    return flat.data.reshape(given.data.shape)


def _flattened(*arrays: Array) -> list[Array]:
    try:
        shape = np.broadcast_shapes(*(array.shape for array in arrays))
    except ValueError:
        listed = " and ".join(str(array.shape) for array in arrays if array.ndim)
        raise InputError(
            f"the arguments' shapes {listed} do not broadcast together: give one start, one end"
            " and one weight for each route"
        ) from None
    whole = (array if array.shape == shape else np.broadcast_to(array, shape) for array in arrays)
    return [plain(array).reshape(-1) for array in whole]


def _tops(forest: Forest, starts: Positions, ends: Positions) -> Positions:
    def solve(starts: Positions, ends: Positions, tops: Positions) -> Array:
        tops[:] = forest.lca(starts, ends)
        return np.equal(tops, 0)

    tops: Positions = answer(solve, [starts, ends], ["int32"], RAISE, forest.explain_apart)[0]
    return tops


@kept
def _lower_ends(forest: Forest) -> Positions:
    """By row, the position below each edge. In a node table, a root stands for its own row."""
    if forest.edges is None:
        return forest.position[1:]
    ends = take(forest.position, forest.edges.reshape(-1))
    return np.maximum(ends[::2], ends[1::2])


def _whole_loads(forest: Forest, routes: _Routes, amounts: Array, on_edges: bool) -> Array:
    """The loads by position, for integer amounts."""
    table = np.zeros(len(forest.parent), np.int64)
    kernels.add_amounts(routes.starts, amounts, 1, table)
    kernels.add_amounts(routes.ends, amounts, 1, table)
    kernels.add_amounts(routes.tops, amounts, -2 if on_edges else -1, table)
    if not on_edges:  # the top is on the route, and the node above it is not
        kernels.add_amounts(take(forest.parent, routes.tops), amounts, -1, table)
    kernels.sum_subtrees(forest.parent, table)
    return table


def _largest(numbers: Array) -> Any:
    return max(numbers.max(initial=0).item(), -numbers.min(initial=0).item())


def _require_summable(weights: Array) -> None:
    if _largest(weights) * len(weights) <= INT64.max:
        return
    if max(abs(sum(weights[side].tolist())) for side in (weights > 0, weights < 0)) > INT64.max:
        raise RangeError("a sum of these weights could overflow int64; give them as floats")


def _digits(weights: Array) -> Iterator[tuple[float, Array]]:
    """Float weights as a sum of `unit * digits`, exactly, the largest unit first."""
    rest, bits = weights.copy(), _DIGIT_SUM_BITS - len(weights).bit_length()
    while largest := _largest(rest):
        unit = math.ldexp(1.0, max(math.frexp(largest)[1] - bits, _LEAST_EXPONENT))
        digits = np.empty(len(rest), np.int64)
        kernels.cut_digits(rest, unit, digits)
        yield unit, digits


def loads(forest: Forest, u: object, v: object, weights: object, on: str) -> Array:
    if not isinstance(on, str) or on not in ("edges", "nodes"):
        raise InputError(f'on must be "edges" or "nodes", not {on!r}')
    if v is ROOT:
        forest.require_roots("a route with one end")
        starts, amounts = _flattened(forest.locate(u), _checked_weights(weights))
        roots = take(forest.root, starts)
        routes = _Routes(starts, roots, roots)
    else:
        starts, ends, amounts = _flattened(
            forest.locate(u), forest.locate(v), _checked_weights(weights)
        )
        routes = _Routes(starts, ends, _tops(forest, starts, ends))
    on_edges = on == "edges"
    if amounts.dtype.kind == "i":
        _require_summable(amounts)
        table = _whole_loads(forest, routes, amounts, on_edges)
    else:
        table = np.zeros(len(forest.parent))
        with np.errstate(over="ignore"):
            for unit, digits in _digits(amounts):
                table += unit * _whole_loads(forest, routes, digits, on_edges)
        if math.isinf(_largest(table)):
            raise RangeError("a sum of these weights overflows a float")
    return take(table, _lower_ends(forest) if on_edges else forest.position[1:])
