"""The nearest sites to a node."""

import math
from typing import Any, NamedTuple

import numpy as np

from treequery.kernels import nearest
from treequery.kernels.gather import take
from treequery.model.forest import Forest
from treequery.queries.batch import Omitted, answer
from treequery.queries.values import Values
from treequery.runtime.types import Array


class NearestSite(NamedTuple):
    site: Any
    distance: Any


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
