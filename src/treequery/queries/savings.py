"""How much the new sites in a subtree can save, in any placement with the least sum.

Each bound changes a best placement in some way, and adds up what that could cost its targets.
"""

import sys
from typing import NamedTuple

import numpy as np

from treequery.kernels.gather import take
from treequery.model.forest import Forest
from treequery.queries.totals import masses_below
from treequery.runtime.types import Array

_FADES = (0.75, 0.99)  # two sizes of neighbourhood; any number from 0 to 1 gives a true bound
_MARGIN = 1e-6  # for rounding


class Savings(NamedTuple):
    """By position, the most that the sum rises without some of the new sites in the subtree."""

    by_all: Array  # without them all, where a site outside serves the top
    by_all_but_one: Array  # with just one in their place, as near to the top as can be

    def most_sites(self, price: float, k: int) -> Array:
        """For `medians.Bounds`, if each site saves at least the price."""
        saved = np.clip(self.by_all, self.by_all_but_one, self.by_all_but_one + price)
        most = np.minimum(saved * (1 + _MARGIN), price * (k + 1)) / price
        most[0] = k
        return np.asarray(most, np.int32)

    def harmless_price(self, k: int) -> float:
        """One so low that it rules out no site that saves anything."""
        least = min(float(saved.min(where=saved > 0, initial=1)) for saved in self)
        return max(least / k, sys.float_info.min)


def savings_of(
    forest: Forest, lengths: Array, weights: Array, reach: Array, to_site: Array
) -> Savings:
    """`reach` is the farthest that a node's site can be, and `to_site` the nearest."""
    below = masses_below(forest, lengths, weights)[0]
    weight, total = below["weight"], below["total"]
    # A site that serves only this subtree could move to the candidate nearest to the parent. That
    # costs at most `loss`, and would pay if the targets around the parent had far to go. In a best
    # placement it does not pay, so the parent's site is not far.
    beside = take(to_site, forest.parent)
    loss = total + weight * (lengths + beside)
    for fade in _FADES:
        near = masses_below(forest, lengths, weights, fade)[0]
        around = near[forest.parent]
        others = around["weight"] * (1 - _MARGIN) - fade * near["weight"]
        with np.errstate(all="ignore"):
            farthest = lengths + beside + (loss + 2 * around["total"]) / others
        reach = np.where((others > 0) & (forest.parent > 0), np.minimum(reach, farthest), reach)
    return Savings(total + weight * reach, total + weight * to_site)
