"""Run one pass of `kernels.medians`: find it memory when it asks, and report its progress."""

import numpy as np

from treequery.kernels import envelopes, medians, site_plans, site_tables
from treequery.kernels.types import Positions
from treequery.limits import require_memory
from treequery.runtime import progress
from treequery.runtime.types import Array

_FIRST_LINES = 1 << 12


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


def run_pass(problem: medians.Problem, bounds: medians.Bounds, k: int) -> tuple[Array, Positions]:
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
