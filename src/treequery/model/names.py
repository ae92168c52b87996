"""Turn positions back into the ids that users know."""

import numpy as np

from treequery.inputs.cells import exact_in_float
from treequery.kernels import strs
from treequery.kernels.gather import take
from treequery.kernels.types import Positions, Rows
from treequery.model.ids import Ids, TextIds
from treequery.runtime.arrays import plain
from treequery.runtime.lazy import lazy
from treequery.runtime.objects import addresses
from treequery.runtime.types import Array

# So many strs could be made in the time that is lost without `values`.
_STRS_A_CALL, _STRS_AN_ANSWER = 1000, 8


def _pick(ids: Array, rows: Rows, out: Array | None = None) -> Array:
    """`take`, which is quicker for strs."""
    if ids.dtype != object:
        return take(ids, rows, out)
    picked = np.empty(len(rows), object) if out is None else out
    strs.share(addresses(ids), plain(rows, np.int32), addresses(picked))
    return picked


class Names:
    """What users call each position: the id in its row.

    Text ids become strs one answer at a time, until that has cost as much as making them all.
    """

    def __init__(self, ids: Ids, rows: Rows) -> None:
        self._ids, self.rows = ids, rows
        self.dtype = np.dtype(object if isinstance(ids, TextIds) else np.int64)
        self._strs_to_spend = len(ids) if isinstance(ids, TextIds) else 0

    @property
    def values_pay(self) -> bool:
        """Whether it is time to make `values`, if they are not made yet."""
        return self._strs_to_spend <= _STRS_A_CALL

    @lazy
    def values(self) -> Array:
        self._strs_to_spend = 0
        return _pick(self._ids.values, self.rows)

    @lazy
    def fit_float(self) -> bool:
        return exact_in_float(self.values)

    def of(self, positions: Positions, out: Array | None = None) -> Array:
        """`out` is a contiguous array of `dtype`."""
        self._strs_to_spend -= _STRS_A_CALL + _STRS_AN_ANSWER * len(positions)
        if self.values_pay or not isinstance(self._ids, TextIds):
            return _pick(self.values, positions, out)
        own = self._ids.text.take(self.rows[positions]).to_objects()
        if out is None:
            return own
        out[:] = own
        return out
