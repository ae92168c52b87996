"""Turn positions back into the ids that users know."""

from treequery.inputs.cells import exact_in_float
from treequery.kernels.gather import take
from treequery.kernels.types import Positions, Rows
from treequery.model.ids import Ids
from treequery.runtime.lazy import lazy
from treequery.runtime.types import Array


class Names:
    """What users call each position: the id in its row."""

    def __init__(self, ids: Ids, rows: Rows) -> None:
        self._ids, self.rows = ids, rows

    @lazy
    def values(self) -> Array:
        return take(self._ids.values, self.rows)

    @lazy
    def fit_float(self) -> bool:
        return exact_in_float(self.values)

    def of(self, positions: Positions) -> Array:
        return take(self.values, positions)
