"""How well given sites serve a tree: covering radius, eccentricity and the nearest site."""

import math
from typing import Any, NamedTuple

import numpy as np

from treequery.errors import InputError
from treequery.gate.answers import Kind, Omitted, answer
from treequery.gate.forest import Forest
from treequery.gate.values import Values
from treequery.kernels import diameters, nearest
from treequery.kernels.gather import take
from treequery.queries.routes import Located, Span
from treequery.runtime.arrays import Array, plain
from treequery.runtime.lazy import lazy

_NODES_PER_CHUNK = 1 << 20  # where each query is a pass over the tree
_NOWHERE = np.empty(0, np.int32)


class NearestSite(NamedTuple):
    site: Any
    distance: Any


def _checked(lengths: Values) -> Array:
    """The lengths, in the narrowest type in which three routes can be added."""
    if lengths.has_gaps:
        raise InputError(
            f"coverage needs every length, and {lengths.describe(np.isnan(lengths.data))} has"
            " none: fill it in with with_lengths (--fill-length on the command line)"
        )
    if lengths.bounds[0] < 0:
        raise InputError(
            f"coverage needs lengths that are not negative, and that of"
            f" {lengths.describe(lengths.data < 0)} is: mend it with with_lengths"
            " (--clip-negative on the command line)"
        )
    terms = 2 * lengths.forest.height + 1
    lengths.require_summable(terms, limit=2**61 - 1)
    longest = lengths.largest_sum(terms, 2**29 - 1)
    if lengths.is_float and math.isinf(4 * longest):
        raise InputError(f"lengths up to {lengths.bounds[1]} could overflow a float when added")
    return lengths.data.astype(
        np.int32 if longest < 2**29 and not lengths.is_float else lengths.data.dtype
    )


def _far(dtype: np.dtype[Any]) -> float:
    """A distance that no route reaches."""
    return math.inf if dtype.kind == "f" else 2 ** (8 * dtype.itemsize - 3)


class Coverage:
    """A forest with lengths that are checked for coverage. None means that every edge is 1."""

    def __init__(self, forest: Forest, lengths: Values | None) -> None:
        self.forest, self._unit = forest, lengths is None
        self.lengths = (
            np.ones(len(forest.parent), np.int32) if lengths is None else _checked(lengths)
        )
        self.far = _far(self.lengths.dtype)
        self.lengths[0] = self.lengths[forest.roots] = self.far
        self.number = "float64" if self.lengths.dtype.kind == "f" else "int64"
        self._latest: tuple[Array, diameters.Spines] | None = None

    def mask(self, positions: Array | None) -> Array:
        """By position, whether it is one of these; None means all."""
        mask = np.full(len(self.lengths), positions is None)
        mask[0 if positions is None else positions] = positions is not None
        return mask

    def nearest(self, sites: Array, also_above: bool = True) -> nearest.Nearest:
        found = nearest.seeded(sites, self.lengths, self.far)
        nearest.from_below(self.forest.parent, self.lengths, found)
        if also_above:
            nearest.from_above(self.forest.parent, self.lengths, found)
        return found

    def _build_spines(self, targets: Array | None) -> diameters.Spines:
        forest, mask = self.forest, self.mask(targets)
        return diameters.build_spines(
            forest.parent, forest.depth, self.lengths, mask, forest.trees, self._unit
        )

    @lazy
    def _all_spines(self) -> diameters.Spines:
        return self._build_spines(None)

    def _spines(self, targets: Array | None) -> diameters.Spines:
        """The index for these targets. The latest is kept, for a loop that asks again."""
        if targets is None:
            return self._all_spines
        latest = self._latest
        if latest is None or not np.array_equal(latest[0], targets):
            latest = self._latest = targets, self._build_spines(targets)
        return latest[1]

    def eccentricity(self, u: Any, default: Any) -> Any:
        spines = self._all_spines

        def solve(u: Array, out: Array) -> None:
            diameters.radius_of_one(spines, u, out, _NOWHERE)

        return answer(solve, [self.forest.locate(u)], [self.number], default)[0]

    def _longest_spine(self) -> slice:
        ends, marks = self._all_spines.ends[::-1], self._all_spines.marks  # the first tree first
        a, b = ends[np.argmax(marks["from_a"][ends["b"]])].item()
        return slice(a, b + 1)

    def diameter(self) -> Span:
        spine, spines = self._longest_spine(), self._all_spines
        ends = sorted(spines.node[spine][[0, -1]], key=self.forest.row.__getitem__)
        return Span(spines.marks["from_a"][spine][-1].item(), *map(self.forest.id_at, ends))

    def center(self) -> Any:
        spine, spines = self._longest_spine(), self._all_spines
        reach = np.maximum(spines.marks["from_a"][spine], spines.marks["from_b"][spine])
        best = spines.node[spine][reach == reach.min()]
        return self.forest.ids.item(int(self.forest.row[best].min()))

    def _score_pairs(
        self, spines: diameters.Spines, u: Array, v: Array, radius: Array, worst: Array
    ) -> Array | None:
        served, reached = len(spines.ends), None
        if self.forest.trees > 1:  # a site in a tree with no target is no use: repeat the other
            useful_u, useful_v = (spines.place["index"][site] != 0 for site in (u, v))
            u, v = np.where(useful_u, u, v), np.where(useful_v, v, u)
            reached = (useful_u | useful_v) * (1 + np.asarray(self.forest.apart(u, v)))
        if served == 1:
            places = np.empty(2 * len(u), spines.place.dtype)
            diameters.radius_of_two(spines, u, v, places, radius, worst)
        else:  # only two trees, with a site in each, can have an answer
            other, other_worst = np.empty_like(radius), np.empty_like(worst)
            diameters.radius_of_one(spines, u, radius, worst)
            diameters.radius_of_one(spines, v, other, other_worst)
            np.copyto(worst, other_worst, where=(other > radius)[: len(worst)])
            np.maximum(radius, other, out=radius)
        return None if reached is None else reached < served

    def covering_radius(self, sites: Any, targets: Any, locate: bool, default: Any) -> Any:
        forest = self.forest
        found = np.atleast_1d(forest.locate(sites))
        shape = found.shape[:-1]
        sets = found.reshape(math.prod(shape), found.shape[-1])
        wanted = None if targets is None else forest.locate(targets).reshape(-1)
        no_targets = wanted is not None and not len(wanted)
        kinds: list[Kind] = [self.number, forest.names] if locate else [self.number]

        def explain(*query: int) -> str:
            if no_targets:
                return "there is no target to locate"
            chosen = np.array(query) if quick else sets[query[0]]
            unserved = self.mask(wanted) & ~np.isin(forest.root, forest.root[chosen])
            return f"the target {forest.id_at(int(unserved.argmax()))!r} is in a tree with no site"

        if quick := sets.shape[1] in (1, 2) and not no_targets:
            spines = self._spines(wanted)

            def score(u: Array, v: Array, radius: Array, worst: Array = _NOWHERE) -> Array | None:
                return self._score_pairs(spines, u, v, radius, worst)

            results = answer(score, [found[..., 0], found[..., -1]], kinds, default, explain)
        else:
            is_target = self.mask(wanted)

            def scan(rows: Array, radius: Array, worst: Array | None = None) -> Array:
                worst = np.empty(len(rows), np.int32) if worst is None else worst
                scratch = nearest.seeded(_NOWHERE, self.lengths, self.far)
                arguments = (is_target, plain(sets[rows]), scratch, radius, worst)
                nearest.worst_served(forest.parent, self.lengths, *arguments)
                return np.logical_or(radius >= self.far, locate and no_targets)

            queries, chunk = np.arange(len(sets)).reshape(shape), _NODES_PER_CHUNK // len(forest)
            results = answer(scan, [queries], kinds, default, explain, max(chunk, 1))
        return Located(*results) if locate else results[0]


def first_site_above(lengths: Values, sites: Array) -> nearest.Nearest:
    lengths.require_summable(lengths.forest.height)
    found = nearest.seeded(sites, lengths.data, 0)
    nearest.first_above(lengths.forest.parent, lengths.data, found)
    return found


def report_nearest(forest: Forest, found: nearest.Nearest, u: Any, default: Any) -> NearestSite:
    def solve(u: Array, site: Array, distance: Array) -> Array:
        take(found.site, u, site)
        distance[:] = take(found.distance, u)
        return np.equal(site, 0)

    def explain(u: int) -> str:
        return f"no site is in reach of {forest.id_at(u)!r}"

    nodes = forest.position[1:] if u is None else forest.locate(u)
    number = "float64" if found.distance.dtype.kind == "f" else "int64"
    fills = None if default is np.ma.masked or isinstance(default, Omitted) else [default, math.inf]
    return NearestSite(
        *answer(solve, [nodes], [forest.names, number], default, explain, fills=fills)
    )
