"""How far the farthest node is: eccentricity, diameter, center and covering radius."""

from typing import Any

import numpy as np

from treequery.kernels import diameters
from treequery.model.model import Model
from treequery.queries import site_sets
from treequery.queries.batch import Kind, answer
from treequery.queries.coverage import Coverage, coverage_of
from treequery.queries.results import Located, Span
from treequery.runtime.lazy import kept, lazy
from treequery.runtime.types import Array

_NOWHERE = np.empty(0, np.int32)


class Radii:
    def __init__(self, coverage: Coverage) -> None:
        self.coverage, self.forest = coverage, coverage.forest
        self._latest: tuple[Array, diameters.Backbones] | None = None

    def _build_backbones(self, targets: Array | None) -> diameters.Backbones:
        forest, mask = self.forest, self.coverage.mask(targets)
        return diameters.build_backbones(
            forest.parent,
            forest.depth,
            self.coverage.lengths,
            mask,
            forest.trees,
            self.coverage.is_unit,
        )

    @lazy
    def _all_backbones(self) -> diameters.Backbones:
        return self._build_backbones(None)

    def _backbones(self, targets: Array | None) -> diameters.Backbones:
        """The index for these targets. The latest is kept, for a loop that asks again."""
        if targets is None:
            return self._all_backbones
        latest = self._latest
        if latest is None or not np.array_equal(latest[0], targets):
            latest = self._latest = targets, self._build_backbones(targets)
        return latest[1]

    def eccentricity(self, u: Any, default: Any) -> Any:
        backbones = self._all_backbones

        def solve(u: Array, out: Array) -> None:
            diameters.radius_of_one(backbones, u, out, _NOWHERE)

        return answer(solve, [self.forest.locate(u)], [self.coverage.number], default)[0]

    def _longest_backbone(self) -> slice:
        ends, marks = (
            self._all_backbones.ends[::-1],
            self._all_backbones.marks,
        )  # the first tree first
        a, b = ends[np.argmax(marks["from_a"][ends["b"]])].item()
        return slice(a, b + 1)

    def diameter(self) -> Span:
        backbone, backbones = self._longest_backbone(), self._all_backbones
        ends = sorted(backbones.node[backbone][[0, -1]], key=self.forest.row.__getitem__)
        return Span(backbones.marks["from_a"][backbone][-1].item(), *map(self.forest.id_at, ends))

    def center(self) -> Any:
        backbone, backbones = self._longest_backbone(), self._all_backbones
        reach = np.maximum(backbones.marks["from_a"][backbone], backbones.marks["from_b"][backbone])
        best = backbones.node[backbone][reach == reach.min()]
        return self.forest.ids.item(int(self.forest.row[best].min()))

    def _score_pairs(
        self, backbones: diameters.Backbones, u: Array, v: Array, radius: Array, worst: Array
    ) -> Array | None:
        served, reached = len(backbones.ends), None
        if self.forest.trees > 1:  # a site in a tree with no target is no use: repeat the other
            useful_u, useful_v = (backbones.place["index"][site] != 0 for site in (u, v))
            u, v = np.where(useful_u, u, v), np.where(useful_v, v, u)
            reached = (useful_u | useful_v) * (1 + np.asarray(self.forest.apart(u, v)))
        if served == 1:
            places = np.empty(2 * len(u), backbones.place.dtype)
            diameters.radius_of_two(backbones, u, v, places, radius, worst)
        else:  # only two trees, with a site in each, can have an answer
            other, other_worst = np.empty_like(radius), np.empty_like(worst)
            diameters.radius_of_one(backbones, u, radius, worst)
            diameters.radius_of_one(backbones, v, other, other_worst)
            np.copyto(worst, other_worst, where=(other > radius)[: len(worst)])
            np.maximum(radius, other, out=radius)
        return None if reached is None else reached < served

    def covering_radius(self, sites: Any, targets: Any, locate: bool, default: Any) -> Any:
        coverage, forest = self.coverage, self.forest
        found = np.atleast_1d(forest.locate(sites))
        wanted = None if targets is None else forest.locate(targets).reshape(-1)
        if found.shape[-1] not in (1, 2) or (wanted is not None and not len(wanted)):
            results = site_sets.covering_radius(coverage, found, wanted, locate, default)
            return Located(*results) if locate else results[0]
        backbones = self._backbones(wanted)
        kinds: list[Kind] = [coverage.number, forest.names] if locate else [coverage.number]

        def score(u: Array, v: Array, radius: Array, worst: Array = _NOWHERE) -> Array | None:
            return self._score_pairs(backbones, u, v, radius, worst)

        def explain(*pair: int) -> str:
            return coverage.explain_unserved(np.array(pair), wanted)

        results = answer(score, [found[..., 0], found[..., -1]], kinds, default, explain)
        return Located(*results) if locate else results[0]


@kept
def radii_of(model: Model) -> Radii:
    return Radii(coverage_of(model))
