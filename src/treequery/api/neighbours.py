"""The methods of `Tree` about which nodes are near."""

from typing import Any

from treequery.api.base import TreeBase
from treequery.errors import InputError
from treequery.queries import coverage, neighbours
from treequery.queries.batch import RAISE
from treequery.queries.values import lengths_of


class Neighbours(TreeBase):
    def nearest_site(
        self, sites: Any, u: Any = None, among: str = "all", *, default: Any = RAISE
    ) -> neighbours.NearestSite:
        """`(site, distance)` for `u`, or for every node. O(n) a call.

        `among="ancestors"` takes the first site toward the root, whatever the lengths, and
        `"descendants"` the nearest below. `default` fills `site`, and `distance` is `inf` there.
        """
        if among not in ("all", "ancestors", "descendants"):
            raise InputError(f'among must be "all", "ancestors" or "descendants", not {among!r}')
        forest = self._model.forest if among == "all" else self._rooted(f"a site among {among}")
        positions = forest.locate(sites).reshape(-1)
        if among == "ancestors":
            found = neighbours.first_site_above(lengths_of(self._model), positions)
        else:
            found = coverage.coverage_of(self._model).nearest(positions, also_above=among == "all")
        return neighbours.report_nearest(forest, found, u, default)
