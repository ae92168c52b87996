"""Which nodes a picture of a tree names."""

import re
from typing import NamedTuple

import numpy as np

from treequery.api.types import Node, Nodes, Values
from treequery.model.model import Model
from treequery.plotting.layouts import Layout, Radial, Rectangular
from treequery.plotting.naming import names_of
from treequery.runtime.types import Array

_FEW_NODES = 60  # are all named
_MOST_BRANCHES = 40
_MOST_ABOVE = 5  # names above the brackets; of more, only those of roots are kept
_SMALLEST_BRANCH, _LARGEST_BRACKET = 1 / 60, 1 / 3  # of all tips
_MOST_NAMES = 1000  # more than fit in a picture
# Newick labels that only rate or number a branch, such as 0.95, 88/100, N12 or NODE_0042
_MERE_NUMBER = re.compile(r"(n|node|inner)?[-+\d.e/_ ]*", re.IGNORECASE)


class Named(NamedTuple):
    """Names by position, with the most wanted first."""

    at_nodes: dict[int, str]
    at_brackets: dict[int, str]  # which stand beyond the tips of a branch
    asked: int = 0  # how many names the user asked for


def with_names(model: Model, positions: Array, label_by: Values | None = None) -> dict[int, str]:
    names = zip(positions.tolist(), names_of(model, positions, label_by), strict=True)
    return {position: name for position, name in names if name.strip()}


def asked_for(model: Model, nodes: Node | Nodes, label_by: Values | None) -> Named:
    """These nodes. Of more than could fit, an even sample is tried."""
    names = list(with_names(model, model.forest.locate_set(nodes).ravel(), label_by).items())
    return Named(dict(names[:: len(names) // (_MOST_NAMES + 1) + 1]), {}, len(names))


def by_default(model: Model, layout: Layout, label_by: Values | None = None) -> Named:
    """All of a small tree. Of a larger one, the tips if they are few, and the large branches."""
    tips = np.flatnonzero(layout.is_tip)
    if len(model.forest) <= _FEW_NODES:
        others = np.flatnonzero(~layout.is_tip)[1:]
        return Named(with_names(model, np.concatenate([tips, others]), label_by), {})
    if not isinstance(layout, Rectangular):
        return Named({}, {})
    branches = _large_branches(model, layout, label_by)
    if len(tips) <= layout.most_named_tips:
        return Named(with_names(model, tips, label_by) | _top_levels(layout, branches), {})
    if layout.in_edges and not isinstance(layout, Radial):  # there is room on the edges
        return Named(_top_levels(layout, branches), {})
    return _with_brackets(layout, branches)


def _large_branches(model: Model, layout: Rectangular, label_by: Values | None) -> dict[int, str]:
    """The nodes at which they start, in preorder, where those have names that say something."""
    forest, tips = model.forest, layout.tips
    is_start = (forest.depth == 0) & forest.rooted
    if forest.has_text_ids or label_by is not None or layout.in_edges:  # not a network's numbers
        is_start |= (forest.depth > 0) & (tips < tips[forest.parent])
    starts = np.flatnonzero(is_start & ~layout.is_tip & (tips >= _SMALLEST_BRANCH * layout.rows))
    names = with_names(model, starts, label_by)
    if model.origin.format == "newick" and label_by is None:
        return {start: name for start, name in names.items() if not _MERE_NUMBER.fullmatch(name)}
    return names


def _top_levels(layout: Layout, branches: dict[int, str]) -> dict[int, str]:
    """As many whole levels as stay readable."""
    depth = layout.forest.depth
    starts = sorted(branches, key=lambda start: depth[start])
    too_deep = depth[starts[_MOST_BRANCHES]] if len(starts) > _MOST_BRANCHES else np.inf
    return {start: branches[start] for start in starts if depth[start] < too_deep}


def _with_brackets(layout: Layout, branches: dict[int, str]) -> Named:
    """Brackets for branches that do not overlap. The few above those are named at their nodes."""
    above, bracketed, first_outside = {}, {}, 0
    for start, name in branches.items():
        if layout.tips[start] > _LARGEST_BRACKET * layout.rows:
            above[start] = name
        elif start >= first_outside:
            bracketed[start] = name
            first_outside = layout.forest.end[start]
    if len(above) > _MOST_ABOVE:
        above = {start: name for start, name in above.items() if not layout.forest.depth[start]}
    return Named(above, bracketed)
