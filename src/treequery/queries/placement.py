"""The sites with the least radius: one greedy pass for a radius, and a search for a count."""

import math
import sys
from typing import Any

import numpy as np

from treequery.errors import InputError, NoAnswerError
from treequery.kernels import greedy, nearest
from treequery.kernels.gather import take
from treequery.kernels.types import Positions
from treequery.queries.coverage import Coverage
from treequery.queries.cutoffs import limits
from treequery.queries.results import Placement
from treequery.queries.structure import ids_in_row_order
from treequery.runtime.types import Array


class Siting:
    """Who is to be served and from where, whatever the objective. The arrays go by position."""

    def __init__(
        self,
        coverage: Coverage,
        candidates: object,
        is_target: Array,
        existing: object,
        serves_upward: bool = True,
    ) -> None:
        self.coverage, self.forest = coverage, coverage.forest
        self.is_target, self.serves_upward = is_target, serves_upward
        self.is_float = coverage.number == "float64"
        self.widest = sys.float_info.max if self.is_float else coverage.far - 1  # of any radius
        self.existing = self._located([] if existing is None else existing)
        self.candidates = (
            self.forest.position[1:] if candidates is None else self._located(candidates)
        )
        self.candidate = self._nearest(self.candidates)
        self.served = (
            self._nearest(self.existing).distance
            if len(self.existing)
            else np.full_like(coverage.lengths, coverage.far)
        )
        self.demand = np.where(is_target, self.served, -1)

    def _located(self, nodes: object) -> Positions:
        return self.forest.locate_set(nodes).reshape(-1)

    def _nearest(self, sites: Positions) -> nearest.Nearest:
        if self.serves_upward:
            return self.coverage.nearest(sites)
        found = nearest.seeded(sites, self.coverage.lengths, self.coverage.far)
        nearest.from_above(self.forest.parent, self.coverage.lengths, found)
        return found

    def distances(self, sites: Positions) -> Array:
        """To the nearest of these and the existing sites."""
        return self._nearest(np.concatenate([sites, self.existing])).distance

    def least_distances(self) -> Array:
        """With a site on every candidate; -1 for a node that is no target."""
        return np.minimum(self.demand, self.candidate.distance)

    def least_radius(self, limit: float) -> Any:
        """The radius with a site on every candidate. Past `limit`, that is an error."""
        best = self.least_distances()
        target = int(best.argmax())
        if best[target] > limit:
            reason = f"its nearest is {best[target]} away"
            if best[target] > self.widest:
                reason = "its tree has none" if self.serves_upward else "there is none above it"
            raise NoAnswerError(
                f"no candidate or existing site can serve the target {self.forest.id_at(target)!r}:"
                f" {reason}"
            )
        return max(best[target], best.dtype.type(0)).item()

    def unserved_targets(self) -> Positions:
        """The first target of each tree in which no existing site serves it."""
        unserved = np.flatnonzero(self.demand > self.widest).astype(np.int32)
        return unserved[np.diff(take(self.forest.root, unserved), prepend=0) > 0]

    def require_a_site_for_each_tree(self, k: int) -> None:
        if len(unserved := self.unserved_targets()) > k:
            raise NoAnswerError(
                f"{len(unserved):,} of the trees need a site and k is {k}, so none is left for the"
                f" target {self.forest.id_at(unserved[k])!r}"
            )


class _Search:
    def __init__(self, siting: Siting) -> None:
        self.siting, self.forest = siting, siting.forest
        lengths = siting.coverage.lengths
        detour = lengths + take(siting.candidate.distance, self.forest.parent)
        self.demand = greedy.Demand(
            self.forest.depth, lengths, siting.demand, detour, siting.serves_upward
        )
        self.pending = np.empty(self.forest.height + 2, greedy.PENDING.of(lengths.dtype))

    def _cover(self, radius: float, most: int) -> tuple[Positions | None, Any, Any]:
        """The fewest sites within the radius (None if over `most`), and the bracket around it."""
        candidate, tops = self.siting.candidate, np.empty(min(most, len(self.forest)), np.int32)
        count, below, above = greedy.cover(
            self.demand, candidate.distance, radius, self.pending, tops
        )
        return (candidate.site[tops[:count]] if count <= most else None), below, above

    def _fewest(self, radius: float) -> Positions:
        sites = self._cover(radius, len(self.forest))[0]
        assert sites is not None
        return sites

    def within(self, radius: object) -> Positions:
        given = limits(self.siting.coverage, radius, "radius")
        if given.ndim:
            raise InputError("radius must be a single number")
        limit = given.item()
        self.siting.least_radius(limit)
        return self._fewest(limit)

    def with_at_most(self, k: int) -> Positions:
        widest = self.siting.widest
        low = self.siting.least_radius(widest)
        best, high, _ = self._cover(widest, k)
        if best is None:
            self.siting.require_a_site_for_each_tree(k)
            raise NoAnswerError(
                f"it takes {len(self._fewest(widest)):,} sites to have one above every target,"
                f" and k is {k}"
            )
        while low < high:  # no radius under `low` will do, and `high` does
            sites, below, above = self._cover(self._between(low, high), k)
            if sites is None:
                low = above
            else:
                best, high = sites, below
        return best

    def _between(self, low: Any, high: Any) -> Any:
        """A radius from `low` to just under `high` that halves the search, in scale or in size."""
        middle = math.sqrt(low) * math.sqrt(high) if 0 < 4 * low < high else None
        if not self.siting.is_float:
            return (low + high) // 2 if middle is None else int(middle)
        return min(middle or low + (high - low) / 2, math.nextafter(high, 0))


def place_sites(
    coverage: Coverage,
    k: int | None,
    radius: object,
    candidates: object,
    targets: object,
    existing: object,
    serves_upward: bool,
) -> Placement:
    forest = coverage.forest
    is_target = coverage.mask(None if targets is None else forest.locate_set(targets))
    siting = Siting(coverage, candidates, is_target, existing, serves_upward)
    search = _Search(siting)
    found = search.within(radius) if k is None else search.with_at_most(k)
    sites = np.flatnonzero(coverage.mask(found)).astype(found.dtype)  # np.unique imports numpy.ma
    reached = siting.distances(sites).max(where=is_target, initial=0).item()
    return Placement(ids_in_row_order(forest, sites), reached)
