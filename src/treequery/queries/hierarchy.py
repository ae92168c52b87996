"""The hierarchy of parts, which all searches by distance share, whatever their sites."""

import numpy as np

from treequery.kernels import farthest
from treequery.kernels.parts import Parts, build_parts
from treequery.limits import require_memory
from treequery.queries.coverage import Coverage
from treequery.queries.latest import latest
from treequery.runtime.lazy import Rebuilds, kept, lazy
from treequery.runtime.types import Array

_INDEX_BYTES = 80  # for each node: the parts, or the forks of one set of sites or targets


class Hierarchy(Rebuilds):
    def __init__(self, coverage: Coverage) -> None:
        self._parent, self._far = coverage.forest.parent, coverage.far
        # As int64 or float64, and without -0.0, whose bits would not sort as its value does.
        self.lengths: Array = np.abs(coverage.lengths, dtype=coverage.number)

    def require_room(self) -> None:
        count = len(self._parent) - 1
        require_memory(_INDEX_BYTES * count, f"an index of {count:,} nodes")

    @lazy
    def parts(self) -> Parts:
        self.require_room()
        return build_parts(self._parent, self.lengths, self._far)

    def targets(self, coverage: Coverage, positions: Array | None) -> farthest.Targets:
        def build() -> farthest.Targets:
            parts = self.parts
            self.require_room()
            return farthest.index_targets(parts, coverage.mask(positions))

        return latest(self, "targets", [positions], build)


@kept
def hierarchy_of(coverage: Coverage) -> Hierarchy:
    return Hierarchy(coverage)
