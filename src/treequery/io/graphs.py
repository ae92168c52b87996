"""A tree from a networkx graph, read through its own methods so that networkx is not imported."""

from typing import Any

from treequery.errors import InputError
from treequery.io.frames import assemble
from treequery.model import building
from treequery.model.columns import Column, Columns, snapshot
from treequery.model.model import Model, Origin


def _implied_roots(graph: Any) -> list[Any] | None:
    """The nodes that all arrows point away from, or else toward. On a path, both hold."""
    for degrees in (graph.in_degree, graph.out_degree):
        if all(degree <= 1 for _, degree in degrees):
            return [node for node, degree in degrees if degree == 0] or None
    return None


def from_networkx(graph: Any, length: Any, root: Any) -> Model:
    if not hasattr(graph, "is_directed"):
        raise InputError(f"expected a networkx graph, not {type(graph).__name__}")
    if root is None and graph.is_directed():
        root = _implied_roots(graph)
    edges = list(graph.edges(data=True))
    sources, targets = [edge[0] for edge in edges], [edge[1] for edge in edges]
    lone = [node for node, degree in graph.degree if not degree]
    forest = building.from_edges(sources, targets, root, lone)
    names = dict.fromkeys(name for *_, attributes in edges for name in attributes)
    columns = {
        str(name): Column(
            snapshot([attributes.get(name) for *_, attributes in edges], name, len(edges)),
            on_edges=True,
        )
        for name in names
    }
    return assemble(forest, Columns(columns), Origin("table"), length if edges else None)
