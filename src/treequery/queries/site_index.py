"""The indexes of a set of sites. Each is built on first use, and the latest sets keep theirs."""

import weakref
from typing import Any

import numpy as np

from treequery.errors import InputError
from treequery.kernels import nearest, rankings, searches
from treequery.limits import require_memory
from treequery.model.forest import Forest, Found
from treequery.model.model import Model
from treequery.queries.coverage import Coverage, coverage_of
from treequery.queries.hierarchy import hierarchy_of
from treequery.queries.values import lengths_of
from treequery.runtime.lazy import Rebuilds, kept, lazy
from treequery.runtime.types import Array

_SETS_KEPT = 4
_AMONG = ("all", "ancestors", "descendants")
_ID_TYPES = {int, str, np.int64, np.int32, np.str_}


def _require_among(forest: Forest, among: str) -> None:
    if not isinstance(among, str) or among not in _AMONG:
        raise InputError(f'among must be "all", "ancestors" or "descendants", not {among!r}')
    if among != "all":
        forest.require_roots(f"a site among {among}")


class SiteIndex(Rebuilds):
    """`sites` are positions, perhaps repeated; None means all nodes."""

    def __init__(self, model: Model, sites: Array | None, among: str) -> None:
        self.model: Model = weakref.proxy(model)  # which keeps this index: no cycle delays freeing
        self.forest, self.sites, self.among = model.forest, sites, among
        self._rankings: rankings.Rankings | None = None

    def has_sites(self, sites: Array) -> bool:
        return self.sites is not None and np.array_equal(self.sites, sites)

    @lazy
    def coverage(self) -> Coverage:
        return coverage_of(self.model)

    @lazy
    def is_site(self) -> Array:
        return self.coverage.mask(self.sites)

    @lazy
    def count(self) -> int:
        return int(np.count_nonzero(self.is_site))

    @lazy
    def nearest(self) -> nearest.Nearest:
        assert self.sites is not None
        if self.among != "ancestors":
            return self.coverage.nearest(self.sites, also_above=self.among == "all")
        lengths = lengths_of(self.model)
        lengths.require_summable(self.forest.height)
        found = nearest.seeded(self.sites, lengths.data, 0)
        nearest.first_above(self.forest.parent, lengths.data, found)
        return found

    def rankings(self, width: int) -> rankings.Rankings:
        """Lists of at least `width` sites. The widest so far is kept."""
        found, forest = self._rankings, self.forest
        if found is None or found.width < width:
            require_memory(12 * width * len(forest), f"an index of the {width} nearest sites")
            lengths, also_above = hierarchy_of(self.coverage).lengths, self.among == "all"
            found = self._rankings = rankings.rank_sites(
                forest.parent, forest.end, lengths, self.is_site, width, also_above
            )
        return found

    @lazy
    def searchable(self) -> searches.Sites:
        hierarchy = hierarchy_of(self.coverage)
        parts = hierarchy.parts
        hierarchy.require_room()
        return searches.index_sites(parts, self.is_site, self.forest.row, self.among)


class _Known:
    """An index, with a copy of the ids that it was last asked for by, which saves a lookup."""

    def __init__(self, index: SiteIndex, given: Any) -> None:
        self.index, self._bytes = index, b""
        self._given: Any = None
        if type(given) in (Found, range, *_ID_TYPES):  # these cannot change
            self._given = given
        elif type(given) is np.ndarray:
            self._given = given.copy()  # it keeps objects alive, whose addresses are the bytes
            self._bytes = self._given.tobytes()
        elif type(given) in (list, tuple, set, frozenset) and set(map(type, given)) <= _ID_TYPES:
            self._given = type(given)(given)

    def was_given(self, given: Any) -> bool:
        own, kind = self._given, type(given)
        if own is None or kind is not type(own):
            return False
        if kind is np.ndarray:
            return bool(given.dtype == own.dtype and given.tobytes() == self._bytes)
        if given is own or kind is Found:
            return given is own
        try:
            return bool(given == own)
        except (ValueError, TypeError):  # it holds arrays, or pandas' NA
            return False


@kept
def _latest_sets(model: Model) -> dict[str, list[_Known]]:
    """For each `among`, the latest first. A list is replaced whole, so threads need no lock."""
    return {}


@kept
def _all_nodes(model: Model) -> dict[str, SiteIndex]:
    return {among: SiteIndex(model, None, among) for among in _AMONG}


def index_of_any(model: Model, sites: Any, among: str) -> SiteIndex:
    """`index_of`, where None means all nodes."""
    if sites is not None:
        return index_of(model, sites, among)
    _require_among(model.forest, among)
    return _all_nodes(model)[among]


def index_of(model: Model, sites: Any, among: str) -> SiteIndex:
    """The index of the sites that a user gave: one of the latest few, if they were given before."""
    latest = _latest_sets(model).get(among, ()) if isinstance(among, str) else ()
    if latest and latest[0].was_given(sites):
        return latest[0].index
    _require_among(model.forest, among)
    known = next((known for known in latest[1:] if known.was_given(sites)), None)
    if known is None:
        positions = model.forest.locate_set(sites).reshape(-1)
        same = (known.index for known in latest if known.index.has_sites(positions))
        known = _Known(next(same, None) or SiteIndex(model, positions, among), sites)
    others = [other for other in latest if other.index is not known.index]
    _latest_sets(model)[among] = [known, *others[: _SETS_KEPT - 1]]
    return known.index
