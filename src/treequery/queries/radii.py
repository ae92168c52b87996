"""How far the farthest node is: eccentricity, diameter, center and covering radius."""

from typing import Any

import numpy as np

from treequery.kernels import diameters, radii
from treequery.kernels.diameters import Backbones
from treequery.kernels.small_batches import MOST
from treequery.kernels.steps import Step
from treequery.kernels.types import Positions
from treequery.model.forest import Forest, Found
from treequery.model.model import Model
from treequery.queries import site_sets
from treequery.queries.batch import Kind
from treequery.queries.coverage import Coverage, coverage_of
from treequery.queries.latest import latest
from treequery.queries.query import Query
from treequery.queries.results import Located, Span
from treequery.runtime.lazy import Rebuilds, kept, once
from treequery.runtime.threads import together

_IDS = {int, str, np.int64, np.int32, np.str_}


class _Targets(Rebuilds):
    """Some targets, or all nodes for None, with the index of their diameters."""

    def __init__(self, coverage: Coverage, positions: Positions | None) -> None:
        self.coverage, self.positions, forest = coverage, positions, coverage.forest
        is_target = coverage.mask(positions)
        self.backbones = diameters.build_backbones(
            forest.parent, forest.depth, coverage.lengths, is_target, forest.trees, coverage.is_unit
        )

    def pairs_query(self, locate: bool) -> Query:
        """The covering radius of the sites `u` and `v`."""
        query: Query = self.kept.get(locate) or once(self.kept, locate, lambda: self._query(locate))
        return query

    def _query(self, locate: bool) -> Query:
        coverage, targets = self.coverage, self.positions

        def explain(_: Forest, *pair: int) -> str:
            return coverage.explain_unserved(np.array(pair), targets)

        step: Step = radii.radius_of_two, (self.backbones, locate)
        if len(self.backbones.ends) > 1:
            step = radii.radius_in_several_trees, self.backbones
        kinds: list[Kind] = (
            [coverage.number, coverage.forest.names] if locate else [coverage.number]
        )
        return Query([step], "u v", kinds, explain, Located if locate else None)


@kept
def _all_nodes(model: Model) -> _Targets:
    return _Targets(coverage_of(model), None)


def _targets(model: Model, positions: Positions | None) -> _Targets:
    """The latest are kept, for a loop that asks again."""
    if positions is None:
        return _all_nodes(model)
    return latest(model, "targets", [positions], lambda: _Targets(coverage_of(model), positions))


@kept
def eccentricity_query(model: Model) -> Query:
    step = radii.eccentricity, _all_nodes(model).backbones
    return Query([step], "u or None", [coverage_of(model).number])


def _longest(backbones: Backbones) -> slice:
    """The indexes of the longest backbone; of several, that in the first tree."""
    ends = backbones.ends[::-1]
    a, b = ends[np.argmax(backbones.marks["from_a"][ends["b"]])].item()
    return slice(a, b + 1)


def diameter(model: Model) -> Span[Any, Any]:
    forest, backbones = model.forest, _all_nodes(model).backbones
    longest = _longest(backbones)
    start, end = sorted(backbones.node[longest][[0, -1]], key=forest.row.__getitem__)
    length = backbones.marks["from_a"][longest][-1].item()
    return Span(length, forest.id_at(start), forest.id_at(end))


def center(model: Model) -> Any:
    forest, backbones = model.forest, _all_nodes(model).backbones
    longest = _longest(backbones)
    reach = np.maximum(backbones.marks["from_a"][longest], backbones.marks["from_b"][longest])
    best = backbones.node[longest][reach == reach.min()]
    return forest.ids.item(int(forest.row[best].min()))


def _as_pair(sites: Any) -> tuple[Any, Any] | None:
    """The first and the last site of each set, for a small batch of sets of one or two."""
    if type(sites) is np.ndarray:
        is_small = sites.ndim in (1, 2) and len(sites) <= MOST and sites.shape[-1] in (1, 2)
        return (sites.T[0], sites.T[-1]) if is_small and sites.dtype.kind in "iO" else None
    if type(sites) not in (list, tuple) or not 0 < len(sites) <= MOST:
        return None
    if type(sites[0]) in _IDS:
        return (sites[0], sites[-1]) if len(sites) <= 2 and type(sites[-1]) in _IDS else None
    if set(map(type, sites)) <= {list, tuple} and set(map(len, sites)) == {2}:
        firsts, lasts = zip(*sites, strict=True)
        return (firsts, lasts) if set(map(type, firsts + lasts)) <= _IDS else None
    return None


def _locate_beside_index(model: Model, sites: Any) -> Positions:
    """The index for pairs is built on one thread, so let another look a large batch of them up."""
    if type(sites) is not np.ndarray or sites.shape[-1:] != (2,):
        return model.forest.locate_set(sites)
    found: Positions = together(
        len(sites), lambda: _all_nodes(model), lambda: model.forest.locate(sites)
    )[1]
    return found


def covering_radius(model: Model, sites: Any, targets: Any, locate: bool, default: object) -> Any:
    forest = model.forest
    if targets is None and (pair := _as_pair(sites)):
        return _all_nodes(model).pairs_query(locate).ask(forest, default, pair[0], pair[1])
    sets = np.atleast_1d(
        _locate_beside_index(model, sites) if targets is None else forest.locate_set(sites)
    )
    wanted = None if targets is None else forest.locate_set(targets).reshape(-1)
    if sets.shape[-1] in (1, 2) and (wanted is None or len(wanted)):
        query = _targets(model, wanted).pairs_query(locate)
        return query.in_chunks(forest, default, Found(sets[..., 0]), Found(sets[..., -1]))
    fields = site_sets.covering_radius(coverage_of(model), sets, wanted, locate, default)
    return Located(*fields) if locate else fields[0]
