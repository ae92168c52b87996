"""Optimal placement of sites: one greedy pass for a radius, and a search over radii for a count."""

import math
import numbers
import sys
from typing import Any, NamedTuple

import numpy as np

from treequery.errors import InputError, NoAnswerError
from treequery.inputs.cells import is_bool, step_counts
from treequery.kernels import greedy
from treequery.kernels.gather import take
from treequery.queries.coverage import Coverage
from treequery.queries.structure import ids_in_row_order
from treequery.runtime.types import Array

TOLERANCE = 1e-9  # a float distance this close to the radius, relatively, is within it


class Placement(NamedTuple):
    sites: Array
    radius: Any


class _Problem:
    def __init__(self, coverage: Coverage, candidates: Any, targets: Any, existing: Any) -> None:
        self.coverage, self.forest = coverage, (forest := coverage.forest)
        lengths, self.is_float = coverage.lengths, coverage.number == "float64"
        self.existing = forest.locate([] if existing is None else existing).reshape(-1)
        self.is_target = coverage.mask(None if targets is None else forest.locate(targets))
        self.candidate = coverage.nearest(
            forest.position[1:] if candidates is None else forest.locate(candidates).reshape(-1)
        )
        served = coverage.nearest(self.existing).distance if len(self.existing) else coverage.far
        self.demand = greedy.Demand(
            forest.depth,
            lengths,
            np.where(self.is_target, served, -1).astype(lengths.dtype, copy=False),
            lengths + take(self.candidate.distance, forest.parent),
        )
        self.pending = np.empty(forest.height + 2, greedy.PENDING.of(lengths.dtype))
        self.widest = sys.float_info.max if self.is_float else coverage.far - 1

    def least_radius(self, limit: float) -> Any:
        """The radius with a site on every candidate. Past `limit`, that is an error."""
        best = np.minimum(self.demand.served, self.candidate.distance)
        target = int(best.argmax())
        if best[target] > limit:
            reason = f"its nearest is {best[target]} away"
            raise NoAnswerError(
                f"no candidate or existing site can serve the target {self.forest.id_at(target)!r}:"
                f" {'its tree has none' if best[target] > self.widest else reason}"
            )
        return max(best[target].item(), self.demand.lengths.dtype.type(0).item())

    def cover(self, radius: float, most: int) -> tuple[Array | None, Any, Any]:
        """The fewest sites within the radius (None if over `most`), and the bracket around it."""
        tops = np.empty(min(most, len(self.forest)), np.int32)
        count, below, above = greedy.cover(
            self.demand, self.candidate.distance, radius, self.pending, tops
        )
        return (self.candidate.site[tops[:count]] if count <= most else None), below, above

    def within(self, radius: Any) -> Array:
        is_number = isinstance(radius, numbers.Real) and not is_bool(radius)
        if not (is_number and radius >= 0):
            raise InputError(f"radius must be a number of at least 0, not {radius!r}")
        limit = min(radius.item() if isinstance(radius, np.generic) else radius, self.widest)
        limit = min(float(limit) * (1 + TOLERANCE), self.widest) if self.is_float else int(limit)
        self.least_radius(limit)
        sites = self.cover(limit, len(self.forest))[0]
        assert sites is not None
        return sites

    def with_at_most(self, k: int) -> Array:
        low = self.least_radius(self.widest)
        best, high, _ = self.cover(self.widest, k)
        if best is None:
            raise NoAnswerError(self._too_few(k))
        while low < high:  # no radius under `low` will do, and `high` does
            sites, below, above = self.cover(self._between(low, high), k)
            if sites is None:
                low = above
            else:
                best, high = sites, below
        return best

    def _between(self, low: Any, high: Any) -> Any:
        """A radius from `low` to just under `high` that halves the search, in scale or in size."""
        middle = math.sqrt(low) * math.sqrt(high) if 0 < 4 * low < high else None
        if not self.is_float:
            return (low + high) // 2 if middle is None else int(middle)
        return min(middle or low + (high - low) / 2, math.nextafter(high, 0))

    def _too_few(self, k: int) -> str:
        unserved = np.flatnonzero(self.demand.served > self.widest)
        firsts = np.unique(self.forest.root[unserved], return_index=True)[1]
        return (
            f"{len(firsts):,} of the trees need a site and k is {k}, so none is left for the"
            f" target {self.forest.id_at(unserved[firsts[k]])!r}"
        )

    def radius_of(self, sites: Array) -> Any:
        distance = self.coverage.nearest(np.concatenate([sites, self.existing])).distance
        return distance.max(where=self.is_target, initial=0).item()


def place_sites(
    coverage: Coverage, k: Any, radius: Any, candidates: Any, targets: Any, existing: Any
) -> Placement:
    if (k is None) == (radius is None):
        raise InputError("give either k or radius")
    if k is not None and (k := step_counts(k, "k")).ndim:
        raise InputError("k must be a single number")
    problem = _Problem(coverage, candidates, targets, existing)
    sites = np.unique(problem.within(radius) if k is None else problem.with_at_most(int(k)))
    return Placement(ids_in_row_order(coverage.forest, sites), problem.radius_of(sites))
