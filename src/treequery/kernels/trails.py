"""Write whole routes out, one after another. O(1) a node."""

from treequery.kernels.gather import ahead
from treequery.kernels.types import Positions
from treequery.runtime.intrinsics import prefetch, unsigned
from treequery.runtime.jit import kernel
from treequery.runtime.types import Int32s, Int64s


@kernel
def write_routes(
    parent: Positions,
    u: Positions,
    v: Positions,
    falling: Int32s,
    starts: Int64s,
    first_query: int,
    query: Int64s,
    node: Positions,
) -> None:
    """Route i fills the rows from `starts[i]` to the next start; its last `falling[i]` go down."""
    for i in range(len(u)):
        prefetch(parent, u[ahead(u, i)])
        bend = starts[i + 1] - falling[i]
        x = u[i]
        for row in range(unsigned(starts[i]), unsigned(bend)):
            query[row], node[row] = first_query + i, x
            x = parent[unsigned(x)]
        x = v[i]
        for row in range(starts[i + 1] - 1, bend - 1, -1):
            query[unsigned(row)], node[unsigned(row)] = first_query + i, x
            x = parent[unsigned(x)]
