"""Add up the lengths of edges that a selection merges into one."""

from typing import NamedTuple

import numpy as np

from treequery.errors import RangeError
from treequery.inputs.cells import INT64, Cells, first_true
from treequery.kernels import cuts
from treequery.kernels.gather import take
from treequery.kernels.types import Numbers, Positions
from treequery.model.model import Model
from treequery.runtime.lazy import kept
from treequery.runtime.types import Bools, Int64s


class _Lengths(NamedTuple):
    """By position. Unlike in `Values`, integers with gaps stay integers, and roots keep theirs."""

    data: Numbers  # 0 where missing
    missing: Bools
    gaps: Int64s | None  # `missing` as numbers to add; None if only roots lack a length
    largest: float  # in size


@kept
def _lengths_by_position(model: Model) -> _Lengths:
    forest, is_root = model.forest, model.forest.depth <= 0
    if model.lengths is None:
        return _Lengths(np.ones(len(is_root), np.int64), is_root, None, 1)
    data, missing = take(model.lengths.data, forest.edge_row), np.zeros(len(is_root), bool)
    if model.lengths.missing is not None:
        missing = model.lengths.missing[forest.edge_row]
        data[missing] = 0
    gaps = missing.astype(np.int64) if (missing & ~is_root).any() else None
    largest = max(float(np.fmax.reduce(data)), -float(np.fmin.reduce(data)))
    return _Lengths(data, missing, gaps, largest)


def merged_lengths(model: Model, layout: cuts.Layout, between: Positions) -> Cells:
    """By new position, the sum of the old lengths up to the new parent; missing if one is."""
    forest, chosen, lengths = model.forest, layout.source, _lengths_by_position(model)
    depths = take(forest.depth, chosen[1:])
    top, levels = int(depths.min()), int(np.ptp(depths)) + 1
    roots = np.flatnonzero(layout.depth <= 0)

    def added(values: Numbers) -> Numbers:
        tallies = np.zeros(levels + 1, cuts.TALLY.of(values.dtype))
        sums = np.empty(len(chosen), values.dtype)
        cuts.add_between(forest.depth, values, between, chosen, top, tallies, sums)
        sums[roots] = values[chosen[roots]]
        return sums

    sums = added(lengths.data)
    missing = lengths.missing[chosen] if lengths.gaps is None else added(lengths.gaps) > 0
    if lengths.largest * levels < INT64.max / 2:
        return Cells(sums, missing)
    if sums.dtype.kind == "f":
        overflowed = np.isinf(sums) & (added(np.isinf(lengths.data).astype(np.int64)) == 0)
    else:  # a sum that has wrapped around is 2^64 from the truth
        overflowed = abs(added(lengths.data.astype(np.float64)) - sums) > INT64.max
    if (x := first_true(overflowed & ~missing)) is not None:
        upper, lower = forest.id_at(chosen[layout.parent[x]]), forest.id_at(chosen[x])
        raise RangeError(
            f"the lengths from {upper!r} down to {lower!r} add up to more than {sums.dtype} holds:"
            " scale them down with with_lengths"
        )
    return Cells(sums, missing)
