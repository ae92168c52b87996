"""What routes put on each edge or node, in O(1) a route and one O(n) pass ("tree differences").

A route adds its amount at both ends and takes it away twice at its top. The sum over a subtree is
then what crosses the edge above it. That is exact in integers only, so floats are first cut into
*digits*: whole multiples of a power of two, small enough that their sums fit int64.
"""

import numpy as np

from treequery.kernels.gather import ahead
from treequery.kernels.types import Positions
from treequery.runtime.intrinsics import prefetch, unsigned
from treequery.runtime.jit import kernel
from treequery.runtime.types import Float64s, Int64s


@kernel
def add_amounts(places: Positions, amounts: Int64s, factor: int, table: Int64s) -> None:
    """`table[places] += factor * amounts`, where places may repeat."""
    for i in range(len(places)):
        prefetch(table, places[ahead(places, i)])
        table[unsigned(places[i])] += factor * amounts[i]


@kernel
def sum_subtrees(parent: Positions, table: Int64s) -> None:
    for x in range(len(parent) - 1, 0, -1):
        table[unsigned(parent[x])] += table[x]


@kernel
def cut_digits(rest: Float64s, unit: float, digits: Int64s) -> None:
    """Move the whole units of each of `rest` to `digits`. `unit` is a power of two."""
    for i in range(len(rest)):
        digits[i] = np.int64(rest[i] / unit)
        rest[i] -= digits[i] * unit
