"""Write whole routes out, one after another: as nodes, or as text. O(1) a node."""

from treequery.kernels.gather import ahead
from treequery.kernels.types import Positions
from treequery.runtime.intrinsics import prefetch, unsigned
from treequery.runtime.jit import kernel
from treequery.runtime.types import Bytes, Int32s, Int64s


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


@kernel
def write_texts(
    parent: Positions,
    data: Bytes,
    pieces: Int64s,
    sep: Bytes,
    u: Positions,
    ends: Int64s,
    out: Bytes,
) -> None:
    for i in range(len(u)):
        x, at = u[i], ends[i] - 1
        while x:
            size = pieces[x + 1] - pieces[x] - 1
            at -= size
            for k in range(size):
                out[at + k] = data[pieces[x] + k]
            x = parent[x]
            if x:
                at -= len(sep)
                for k in range(len(sep)):
                    out[at + k] = sep[k]
