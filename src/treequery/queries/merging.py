"""Add up the lengths of edges that a selection merges into one."""

import numpy as np

from treequery.errors import RangeError
from treequery.inputs.cells import INT64, Cells, first_true
from treequery.kernels import cuts
from treequery.kernels.gather import take
from treequery.kernels.types import Numbers, Positions
from treequery.model.model import Model
from treequery.runtime.types import Bools


def merged_lengths(model: Model, chosen: Positions, between: Positions) -> tuple[Positions, Cells]:
    """The new positions below the merged edges, and their lengths: missing if a part is.

    `between` holds, in order, at least the lower ends of all the edges that merge.
    """
    forest = model.forest
    old = cuts.Layout(between, take(forest.parent, between), take(forest.depth, between))
    top, levels = int(old.depth.min()), int(np.ptp(old.depth)) + 1
    lower = np.empty(len(between), np.int32)

    def added(values: Numbers) -> Numbers:
        tallies, sums = np.zeros(levels + 1, cuts.TALLY.of(values.dtype)), np.empty_like(values)
        return sums[: cuts.add_between(old, values, chosen, top, tallies, lower, sums)]

    def any_of(flags: Bools) -> Bools:
        return added(flags.astype(np.int64)) > 0

    gaps = None
    if model.lengths is None:
        parts = np.ones(len(between), np.int64)
    else:
        rows = take(forest.edge_row, between)
        parts = take(model.lengths.data, rows)
        if model.lengths.missing is not None:
            gaps = take(model.lengths.missing, rows)
    sums = added(parts)
    missing = np.zeros(len(sums), bool) if gaps is None or not gaps.any() else any_of(gaps)

    largest = max(float(np.fmax.reduce(parts)), -float(np.fmin.reduce(parts)))
    if largest * levels > INT64.max / 2:
        if sums.dtype.kind == "f":
            overflowed = np.isinf(sums) & ~any_of(np.isinf(parts))
        else:  # a sum that has wrapped around is 2^64 from the truth
            overflowed = abs(added(parts.astype(np.float64)) - sums) > INT64.max
        if (at := first_true(overflowed & ~missing)) is not None:
            raise RangeError(
                f"the lengths that merge above {forest.id_at(chosen[lower[at]])!r} add up to more"
                f" than {sums.dtype} holds: scale them down with with_lengths"
            )
    return lower[: len(sums)], Cells(sums, missing)
