"""One edge of each independent cycle of a graph, by union-find, in O(log n) an edge at worst.

The edges are joined in order, as in Kruskal's algorithm. One whose ends are joined already closes a
cycle, and without those edges the graph is a forest.
"""

from treequery.kernels.rooting import _leader
from treequery.kernels.types import Vertices
from treequery.runtime.jit import kernel
from treequery.runtime.types import Bools


@kernel
def mark_closing_edges(first: Vertices, second: Vertices, leaders: Vertices, closes: Bools) -> None:
    """An edge with the end 0 is no edge. Each vertex starts as its own leader."""
    for edge in range(len(first)):
        closes[edge] = False
        if first[edge] != 0 and second[edge] != 0:
            a, b = _leader(leaders, first[edge]), _leader(leaders, second[edge])
            closes[edge] = a == b
            leaders[max(a, b)] = min(a, b)
