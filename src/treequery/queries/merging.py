"""Add up the lengths of edges that a selection merges into one."""

import numpy as np

from treequery.errors import RangeError
from treequery.inputs.cells import INT64, Cells, cells, first_true
from treequery.kernels import cuts
from treequery.kernels.gather import take
from treequery.kernels.types import Numbers, Positions
from treequery.model.columns.stored import take_cells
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

    parts, gaps = Cells(np.ones(len(between), np.int64))
    if model.lengths is not None:
        parts, gaps = cells(take_cells(model.lengths, take(forest.edge_row, between)))
    sums = added(parts)
    missing = np.zeros(len(sums), bool) if gaps is None else any_of(gaps)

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
