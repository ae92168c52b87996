"""The methods of `Tree` that choose sites, and add up what routes carry."""

from typing import Any

from treequery.api.base import TreeBase
from treequery.queries import coverage, placement


class Placing(TreeBase):
    def place_sites(
        self,
        k: int | None = None,
        radius: float | None = None,
        candidates: Any = None,
        targets: Any = None,
        existing: Any = None,
    ) -> placement.Placement:
        """`(sites, radius)`: the least radius with at most `k` new sites, or the fewest within
        `radius`. Exactly optimal. `candidates` and `targets` are all nodes by default.

        `sites` holds the new sites only, and `radius` is the one reached. O(n) for a radius, and
        a few dozen such passes for `k`.
        """
        return placement.place_sites(
            coverage.coverage_of(self._model), k, radius, candidates, targets, existing
        )
