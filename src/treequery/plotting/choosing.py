"""Which nodes a picture of a tree names."""

import re
from typing import NamedTuple

import numpy as np

from treequery.api.types import Node, Nodes, Values
from treequery.model.model import Model
from treequery.plotting.layouts import Layout, is_tip, tip_counts
from treequery.plotting.naming import names_of
from treequery.runtime.types import Array

_FEW_NODES = 60  # are all named
_FEW_TIPS = {"rectangular": 100, "radial": 200, "xy": 0}  # likewise
_MOST_BRANCHES = 40
_SMALLEST_BRANCH = 1 / 60  # of all tips
_MOST_NAMES = 1000  # more than fit in a picture
_SUPPORT = re.compile(r"[-+\d.eE/]*")  # a Newick label that rates a branch, as in 0.95 or 88/100


class Named(NamedTuple):
    names: dict[int, str]  # by position, with the most wanted first
    asked: int = 0  # how many names the user asked for


def asked_for(model: Model, nodes: Node | Nodes, label_by: Values | None) -> Named:
    """These nodes. Of more than could fit, an even sample is tried."""
    positions = np.array(list(dict.fromkeys(model.forest.locate_set(nodes).ravel().tolist())), int)
    names = list(with_names(model, positions, label_by).items())
    return Named(dict(names[:: len(names) // (_MOST_NAMES + 1) + 1]), len(names))


def by_default(model: Model, layout: Layout, label_by: Values | None = None) -> Named:
    """All of a small tree. Of a larger one, the tips if they are few, and the large branches."""
    forest = model.forest
    tip, counts = is_tip(forest), tip_counts(forest)
    tips, is_small = np.flatnonzero(tip), len(forest) <= _FEW_NODES
    is_wanted = ~tip & (counts > 0)
    if not is_small:
        is_wanted &= _heads_a_branch(
            model, layout, counts, forest.has_text_ids or label_by is not None
        )
    inner = np.flatnonzero(is_wanted)
    inner = inner[np.argsort(-counts[inner], kind="stable")][:_MOST_NAMES]
    branches = list(with_names(model, inner, label_by).items())
    if model.origin.format == "newick" and label_by is None and not is_small:
        branches = [(at, name) for at, name in branches if not _SUPPORT.fullmatch(name)]
    has_few_tips = is_small or len(tips) <= _FEW_TIPS[layout.kind]
    names = with_names(model, tips, label_by) if has_few_tips else {}
    return Named(names | dict(branches if is_small else branches[:_MOST_BRANCHES]))


def _heads_a_branch(model: Model, layout: Layout, counts: Array, has_words: bool) -> Array:
    """By position. Bare numbers say little about a branch, so then only roots are named."""
    forest = model.forest
    is_large = counts >= _SMALLEST_BRANCH * counts[forest.roots].sum()
    is_root = (forest.depth == 0) & forest.rooted
    has_siblings = (forest.depth > 0) & (counts < counts[forest.parent])
    if layout.kind == "xy":
        return np.zeros_like(is_root)
    heads: Array = is_large & (is_root | (has_siblings & has_words))
    return heads


def with_names(model: Model, positions: Array, label_by: Values | None = None) -> dict[int, str]:
    names = zip(positions.tolist(), names_of(model, positions, label_by), strict=True)
    return {position: name for position, name in names if name.strip()}
