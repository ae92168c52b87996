"""Single linear passes and walks over positions."""

from treequery.kernels.gather import ahead, gather
from treequery.kernels.hubs import walk_to_lca
from treequery.kernels.steps import Batch
from treequery.kernels.types import Numbers, Positions, Rows
from treequery.runtime.intrinsics import larger, prefetch, smaller, unsigned
from treequery.runtime.jit import inline, kernel
from treequery.runtime.types import Array, Int32s


@kernel
def subtree_ends(parent: Positions, end: Positions) -> None:
    """Raise `end[x]` from x + 1 to the first position after the subtree of x."""
    for x in range(len(parent) - 1, 0, -1):
        above = unsigned(parent[x])
        end[above] = larger(end[above], end[x])


@kernel
def number_edges(ends: Positions, start: int, stop: int, rows: Rows) -> None:
    """Write the row of each of these edges at its lower end. `ends` has two positions an edge."""
    for edge in range(unsigned(start), unsigned(stop)):
        rows[unsigned(larger(ends[2 * edge], ends[2 * edge + 1]))] = edge


@inline
def trace(parent: Array, depth: Array, u: int, v: int, out: Array) -> int:
    """Write the route from u to v at the start of `out`, and return its count of nodes."""
    top = walk_to_lca(parent, u, v)
    rising, falling = depth[u] - depth[top], depth[v] - depth[top]
    for i in range(rising + 1):
        out[i], u = u, parent[unsigned(u)]
    for i in range(rising + falling, rising, -1):
        out[i], v = v, parent[unsigned(v)]
    return int(rising + falling + 1)


@kernel
def route(parent: Positions, depth: Int32s, u: int, v: int, out: Positions) -> None:
    trace(parent, depth, u, v, out)


@kernel
def children(end: Positions, x: int, out: Positions) -> int:
    """Count the children of x, and write as many as `out` has room for."""
    count, child = 0, x + 1
    while child < end[x]:
        if count < len(out):
            out[count] = child
        count, child = count + 1, end[child]
    return count


@kernel
def group_extremes(groups: Int32s, members: Positions, first: Positions, last: Positions) -> None:
    """The first and last position in each group, numbered from 1. Their LCA is the group's."""
    for i in range(len(groups)):
        prefetch(first, groups[ahead(groups, i)])
        prefetch(last, groups[ahead(groups, i)])
        group = unsigned(groups[i] - 1)
        first[group] = smaller(first[group], members[i])
        last[group] = larger(last[group], members[i])


@kernel
def is_ancestor(end: Positions, batch: Batch) -> None:
    """A step that says whether `v` is in the subtree of `u`."""
    after = batch.work[0]
    gather(end, batch.u, after)
    for i in range(len(after)):
        batch.values[i] = (batch.u[i] <= batch.v[i]) & (batch.v[i] < after[i])


@kernel
def sum_from_root(parent: Positions, lengths: Numbers, out: Numbers) -> None:
    for x in range(len(parent)):
        out[x] = out[unsigned(parent[x])] + lengths[x] if parent[x] else 0
