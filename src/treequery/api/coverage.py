"""The methods of `Tree` about how far the worst-served node is."""

from typing import Any

from treequery.api.base import TreeBase
from treequery.queries.batch import RAISE
from treequery.queries.radii import radii_of
from treequery.queries.results import Span


class Coverage(TreeBase):
    def covering_radius(
        self, sites: Any, targets: Any = None, *, locate: bool = False, default: Any = RAISE
    ) -> Any:
        """The largest distance from a target (by default, any node) to its nearest site.

        The last axis of `sites` is one set. None if a target's tree has no site; 0 for no targets.
        `locate=True` gives `(value, node)`. A set of one or two sites takes O(1), or O(log n) at
        worst with lengths; a larger set takes O(n).
        """
        return radii_of(self._model).covering_radius(sites, targets, bool(locate), default)

    def eccentricity(self, u: Any, *, default: Any = RAISE) -> Any:
        """The distance from `u` to the farthest node of its tree. O(1)."""
        return radii_of(self._model).eccentricity(u, default)

    def diameter(self) -> Span:
        """`(length, start, end)` of the longest route in the forest."""
        return radii_of(self._model).diameter()

    def center(self) -> Any:
        """A node of least eccentricity, in the tree that holds the diameter."""
        return radii_of(self._model).center()
