"""The sites with the least weighted sum of distances from the targets, exactly.

A pass of `kernels.medians` is fast if few subtrees can hold sites of their own. So each pass
assumes a *price*: that every further site, up to the k-th, lowers the least sum by at least that
much. Then a subtree whose targets could save at most s has no use for more than s / price sites.

The pass finds a sum for every count of sites, and so checks its own assumption. Say that the sums
for fewer than j sites are exact, and that each sum up to the j-th is lower than the last by the
price. Then taking i sites from the best j costs at least i prices, so the pass did not rule those
out, and its j-th sum is exact too. If the check fails, the next pass assumes a lower price.
"""

import math
from typing import NamedTuple

import numpy as np

from treequery.errors import InputError, RangeError, TooLargeError
from treequery.kernels import envelopes, medians, site_plans, site_tables
from treequery.kernels.types import Positions
from treequery.limits import require_memory
from treequery.model.forest import Found
from treequery.model.model import Model
from treequery.queries.batch import RAISE
from treequery.queries.coverage import coverage_of
from treequery.queries.placement import Siting
from treequery.queries.radii import radii_of
from treequery.queries.structure import ids_in_row_order
from treequery.queries.totals import masses_below, plain_lengths, target_weights
from treequery.runtime import progress
from treequery.runtime.types import Array

MAX_SITES = 2_000
MAX_NODES_TIMES_SITES = 10**8
MAX_WHOLE_TOTAL = 2**51  # the pass works in floats, which add such integers exactly

_HEADROOM = 2.0**18  # a float may be added to one this much larger, and keeps ten digits
_FIRST_LINES = 1 << 12


class LeastSum(NamedTuple):
    """What `Tree.place_sites` gives for ``objective="sum"``.

    Attributes
    ----------
    sites : ndarray
        The new sites, in the order of `Tree.nodes`.
    total : int or float
        The weighted sum of the distances from the targets to their nearest site, new or existing.

    Examples
    --------
    >>> tq.Tree.from_parents([-1, 0, 1, 2, 3]).place_sites(1, objective="sum")
    LeastSum(sites=array([2]), total=6)
    """

    sites: Array
    total: int | float


def _with_lines(stack: site_tables.Stack, count: int) -> site_tables.Stack:
    """The stack, with room for so many lines."""
    require_memory(4 * count * envelopes.LINE.itemsize, "the search for the least sum")
    lines = np.zeros(count, envelopes.LINE)
    lines[: len(stack.lines)] = stack.lines
    draft, offers, spare = np.empty((3, count), envelopes.LINE)
    return stack._replace(lines=lines, draft=draft, offers=offers, spare=spare)


def _with_free_pairs(stack: site_tables.Stack) -> site_tables.Stack:
    site_plans.drop_unused(stack.pairs, stack.lines, np.zeros(len(stack.pairs), np.int32))
    used = int(stack.pairs[0]["plan"]) + 1
    if (count := 2 * (used + len(stack.lines))) <= len(stack.pairs):
        return stack
    require_memory(2 * count * site_plans.PAIR.itemsize, "the search for the least sum")
    pairs = np.empty(2 * count, site_plans.PAIR)
    pairs[:used] = stack.pairs[:used]
    return stack._replace(pairs=pairs)


def _run_pass(problem: medians.Problem, bounds: medians.Bounds, k: int) -> tuple[Array, Positions]:
    """The least sum that the bounds allow for each count of sites, and the best sites of all."""
    levels = len(problem.order).bit_length() + 4
    no_lines = np.zeros(0, envelopes.LINE)
    stack = site_tables.Stack(
        k=k,
        tables=np.zeros(levels, site_tables.TABLE),
        frames=np.zeros(2 * levels, envelopes.FRAME),
        envelopes=np.zeros(2 * levels * (k + 1), envelopes.ENVELOPE),
        lines=no_lines,
        pairs=np.zeros(_FIRST_LINES, site_plans.PAIR),
        draft=no_lines,
        offers=no_lines,
        spare=no_lines,
    )
    cursor = np.zeros(1, medians.CURSOR)
    while (state := medians.advance(problem, bounds, stack, cursor)) != medians.FINISHED:
        if state == medians.NEEDS_LINES:
            stack = _with_lines(stack, max(2 * len(stack.lines), _FIRST_LINES))
        elif state == medians.NEEDS_PAIRS:
            stack = _with_free_pairs(stack)
        progress.report("placing sites", cursor["step"][0] / (medians.STEPS * len(problem.order)))
    sums, lines = np.empty(k + 1), np.zeros(k + 1, envelopes.LINE)
    medians.read_sums(stack, sums, lines)
    return sums, site_plans.sites_of(stack.pairs, lines[sums.argmin()])


def _power_of_two_near(number: float) -> float:
    return math.ldexp(0.5, math.frexp(number)[1])


class _Search:
    """The passes for one problem. They see lengths and weights scaled to about 1."""

    def __init__(self, model: Model, siting: Siting, weights: Array, k: int) -> None:
        self.siting, self.weights, self.k = siting, weights, k
        coverage, forest = siting.coverage, model.forest
        self.is_whole = coverage.number == "int64" and weights.dtype.kind == "i"
        lengths = plain_lengths(coverage, np.dtype(np.float64))
        length_unit, weight_unit = map(_power_of_two_near, (lengths.max(), weights.max()))
        self.unit = length_unit * weight_unit
        lengths /= length_unit
        scaled = np.where(siting.served > 0, weights / weight_unit, 0.0)

        # No node is farther than its `reach` from the site that serves it.
        everyone = Found(np.arange(1, len(weights), dtype=np.int32))
        reach = np.concatenate([[0.0], radii_of(model).eccentricity(everyone, RAISE)])
        reach = np.minimum(reach, siting.served) / length_unit
        below = masses_below(forest, lengths, scaled)[0]
        self.most_saved = below["total"] + below["weight"] * reach
        to_candidate = np.where(below["weight"] > 0, siting.candidate.distance, 0) / length_unit
        self.left_to_save = below["total"] + below["weight"] * np.minimum(to_candidate, reach)
        self.longest = float(reach.max()) or 1.0
        self.total_weight, self.least_weight = float(scaled.sum()), float(scaled[scaled > 0].min())

        is_existing = coverage.mask(siting.existing)
        is_existing[forest.roots] |= below["weight"][forest.roots] == 0  # such a tree needs no site
        is_candidate = coverage.mask(siting.candidates) & ~is_existing
        largest, free = np.zeros((2, len(weights)), np.int32)
        order = np.empty(len(forest), np.int32)
        medians.largest_first(forest.parent, forest.end, largest, free, order)
        self.problem = medians.Problem(
            order, forest.parent, largest, lengths, scaled, is_candidate, is_existing
        )

    def _bounds(self, price: float, most_cost: float) -> medians.Bounds:
        saved = np.minimum(self.most_saved, price + self.left_to_save) * (1 + 1e-6)
        most_sites = np.minimum(saved, price * (self.k + 1)) / price
        most_sites[0] = self.k
        most_weight = max(most_cost / self.longest, 4 * _HEADROOM * self.least_weight)
        return medians.Bounds(
            most_sites.astype(np.int32), self.total_weight, most_weight, most_cost
        )

    def best_sites(self) -> Positions:
        siting, k = self.siting, self.k
        floor = _total(siting.least_distances(), self.weights)
        price = float(self.most_saved[siting.forest.roots].sum()) / (8 * k * k)
        harmless_price = self.most_saved.min(where=self.most_saved > 0, initial=1) / k
        most_cost = (
            MAX_WHOLE_TOTAL / self.unit if self.is_whole else 4 * self.total_weight * self.longest
        )
        fewest = len(siting.unserved_targets())
        while True:
            price = max(price, harmless_price)  # which rules nothing out
            sums, sites = _run_pass(self.problem, self._bounds(price, most_cost), k)
            total = _total(siting.distances(sites), self.weights)
            if total <= floor:
                return sites
            scale = total / self.unit
            if not self.is_whole and most_cost > _HEADROOM * scale:  # its rounding may have told
                most_cost = _HEADROOM * scale / 4
            else:
                least_saving = _least_saving(sums[fewest:])
                if least_saving >= price or price <= harmless_price:
                    return sites
                price = min(max(least_saving / 2, price / 8), price / 2)
            price = min(price, scale / k)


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
