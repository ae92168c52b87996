"""The sites with the least weighted sum of distances from the targets, exactly.

A pass of `kernels.medians` is fast if few subtrees can hold sites of their own. So each pass
assumes a *price*: that every further site, up to the k-th, lowers the least sum by at least that
much. Then a subtree whose targets could save at most s has no use for more than s / price sites
(`savings` finds s).

The pass finds a sum for every count of sites, and so checks its own assumption. Say that the sums
for fewer than j sites are exact, and that each sum up to the j-th is lower than the last by the
price. Then taking i sites from the best j costs at least i prices, so the pass did not rule those
out, and its j-th sum is exact too. If the check fails, the next pass assumes a lower price.
"""

import math

import numpy as np

from treequery.errors import InputError, RangeError, TooLargeError
from treequery.kernels import medians
from treequery.kernels.types import Positions
from treequery.model.model import Model
from treequery.queries.batch import RAISE
from treequery.queries.coverage import coverage_of
from treequery.queries.median_pass import run_pass
from treequery.queries.placement import Siting
from treequery.queries.radii import eccentricity_query
from treequery.queries.results import LeastSum
from treequery.queries.savings import savings_of
from treequery.queries.structure import ids_in_row_order
from treequery.queries.totals import plain_lengths
from treequery.queries.weights import target_weights
from treequery.runtime.types import Array

MAX_SITES = 2_000
MAX_NODES_TIMES_SITES = 10**8
MAX_WHOLE_TOTAL = 2**51  # the pass works in floats, which add such integers exactly

_HEADROOM = 2.0**18  # a float may be added to one this much larger, and keeps ten digits


def _power_of_two_near(number: float) -> float:
    return math.ldexp(0.5, math.frexp(number)[1])


def _problem(siting: Siting, lengths: Array, weights: Array, to_site: Array) -> medians.Problem:
    forest, mask = siting.forest, siting.coverage.mask
    largest_child, free = np.zeros((2, len(weights)), np.int32)
    order = np.empty(len(forest), np.int32)
    medians.largest_first(forest.parent, forest.end, largest_child, free, order)
    is_existing = mask(siting.existing)
    has_no_target = np.add.reduceat(weights, forest.roots) == 0
    is_existing[forest.roots[has_no_target]] = True  # so that such a tree needs no site
    is_candidate = mask(siting.candidates) & ~is_existing
    return medians.Problem(
        order, forest.parent, largest_child, lengths, weights, to_site, is_candidate, is_existing
    )


class _Search:
    """The passes for one problem. They see lengths and weights scaled to about 1.

    A pass rounds in proportion to `most_cost`, the largest cost that it may add and take away
    again. If that turns out to be far above the total, the next pass gets a smaller one.
    """

    def __init__(self, model: Model, siting: Siting, weights: Array, k: int) -> None:
        self.siting, self.weights, self.k = siting, weights, k
        self.is_whole = not siting.is_float and weights.dtype.kind == "i"
        lengths = plain_lengths(siting.coverage, np.dtype(np.float64))
        length_unit, weight_unit = map(_power_of_two_near, (lengths.max(), weights.max()))
        self.unit = length_unit * weight_unit
        lengths /= length_unit
        scaled = np.where(siting.served > 0, weights / weight_unit, 0.0)

        eccentricity = np.zeros(len(weights))
        forest = model.forest
        eccentricity[forest.position[1:]] = eccentricity_query(model).in_chunks(forest, RAISE, None)
        # A node's site is no farther from it than `reach`, and no nearer than `to_site`.
        reach = np.minimum(eccentricity, siting.served) / length_unit
        to_site = np.minimum(siting.candidate.distance / length_unit, reach)
        self.problem = _problem(siting, lengths, scaled, to_site)
        self.savings = savings_of(forest, lengths, scaled, reach, to_site)
        self.longest = float(reach.max()) or 1.0
        self.total_weight = float(scaled.sum())
        self.least_weight = float(scaled.min(where=scaled > 0, initial=1))

    def _run(self, price: float, most_cost: float) -> tuple[Array, Positions]:
        most_sites = self.savings.most_sites(price, self.k)
        most_weight = max(most_cost / self.longest, _HEADROOM * self.least_weight)
        bounds = medians.Bounds(most_sites, self.total_weight, most_weight, most_cost)
        return run_pass(self.problem, bounds, self.k)

    def best_sites(self) -> Positions:
        siting, k = self.siting, self.k
        floor = _total(siting.least_distances(), self.weights)
        fewest = len(siting.unserved_targets())
        # On a path, the k-th site saves a little more than this. On most trees it saves far more.
        price = float(self.savings.by_all[siting.forest.roots].sum()) / (8 * k * k)
        harmless_price = self.savings.harmless_price(k)
        most_cost = 4 * self.total_weight * self.longest
        if self.is_whole:
            most_cost = MAX_WHOLE_TOTAL / self.unit
        while True:
            price = max(price, harmless_price)
            sums, sites = self._run(price, most_cost)
            total = _total(siting.distances(sites), self.weights)
            if total <= floor:
                return sites
            scaled_total = total / self.unit
            if not self.is_whole and most_cost > _HEADROOM * scaled_total:
                most_cost = _HEADROOM * scaled_total / 4  # that pass may have rounded too much
            else:
                least_saving = _least_saving(sums[fewest:])
                if least_saving >= price or price == harmless_price:
                    return sites
                price = min(max(least_saving / 2, price / 8), price / 2)
            price = min(price, scaled_total / k)


def _least_saving(sums: Array) -> float:
    """The least that one more site saves; 0 if some count of sites has no sum."""
    return float(np.min(sums[:-1] - sums[1:], initial=math.inf)) if sums.max() < math.inf else 0.0


def _total(distances: Array, weights: Array) -> int | float:
    counted = weights > 0
    distances, weights = distances[counted], weights[counted]
    with np.errstate(over="ignore"):
        total = float(np.multiply(distances, weights, dtype=np.float64).sum())
    if math.isinf(total):
        raise RangeError("a sum of these weighted distances overflows a float")
    is_whole = distances.dtype.kind == weights.dtype.kind == "i"
    return int(total) if is_whole else total


def _require_modest(nodes: int, k: int) -> None:
    most = min(MAX_SITES, MAX_NODES_TIMES_SITES // nodes)
    if k > most:
        raise TooLargeError(
            f"the least sum on {nodes:,} nodes is limited to k = {most:,} (k up to {MAX_SITES:,},"
            f" and nodes times k up to {MAX_NODES_TIMES_SITES:,}): ask for fewer sites, or first"
            " make the tree smaller with prune or simplify"
        )


def place_sites(
    model: Model, k: int, candidates: object, targets: object, existing: object, weights: object
) -> LeastSum:
    forest = model.forest
    counts = target_weights(model, None if targets is None else forest.locate_set(targets), weights)
    if counts.min() < 0:
        raise InputError(
            f"weights must not be negative, and that of node {forest.id_at(int(counts.argmin()))!r}"
            f" is {counts.min()}"
        )
    siting = Siting(coverage_of(model), candidates, counts > 0, existing)
    siting.least_radius(siting.widest)  # or an error, if some target cannot be served
    siting.require_a_site_for_each_tree(k)
    sites = np.unique(siting.candidate.site[siting.candidate.distance < siting.demand])
    if len(sites) > k:  # or else every target can have its nearest candidate
        _require_modest(len(forest), k)
        sites = _Search(model, siting, counts, k).best_sites() if k else sites[:0]
    total = _total(siting.distances(sites), counts)
    if isinstance(total, int) and total >= MAX_WHOLE_TOTAL:
        raise RangeError(
            f"the least sum is about {total:.3g}, and is exact in integers only below 2^51; give"
            " the lengths or the weights as floats"
        )
    return LeastSum(ids_in_row_order(forest, sites), total)
