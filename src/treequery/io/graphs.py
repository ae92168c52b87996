"""A tree from a networkx graph, read through its own methods so that networkx is not imported."""

from typing import Any

from treequery.errors import InputError
from treequery.io.frames import assemble
from treequery.model import building
from treequery.model.columns import Column, Columns, snapshot
from treequery.model.model import Model, Origin


def _implied_roots(graph: Any) -> list[Any] | None:
    """The nodes that all arrows point away from, or else toward.

    None if neither holds, or if both do and name other nodes, as on a path.
    """
    readings = [
        [node for node, degree in degrees if degree == 0]
        for degrees in (graph.in_degree, graph.out_degree)
        if all(degree <= 1 for _, degree in degrees)
    ]
    if not readings or readings[0] != readings[-1]:
        return None
    return readings[0] or None


def _columns(attributes: list[dict[Any, Any]], on_edges: bool) -> dict[str, Column]:
    """A column for each attribute that some node, or some edge, has."""
    names = dict.fromkeys(name for own in attributes for name in own)
    return {
        str(name): Column(
            snapshot([own.get(name) for own in attributes], str(name), len(attributes)), on_edges
        )
        for name in names
    }


def from_networkx(graph: Any, length: Any, root: Any) -> Model:
    if not hasattr(graph, "is_directed"):
        raise InputError(f"expected a networkx graph, not {type(graph).__name__}")
    if odd := [node for node in graph if isinstance(node, tuple | frozenset)]:
        raise InputError(
            f"ids are integers or text, and the graph's nodes are {type(odd[0]).__name__}s such as"
            f" {odd[0]!r:.60}: give it networkx.relabel_nodes(graph, str)"
        )
    if root is None and graph.is_directed():
        root = _implied_roots(graph)
    edges = list(graph.edges(data=True))
    sources, targets = [edge[0] for edge in edges], [edge[1] for edge in edges]
    lone = [node for node, degree in graph.degree if not degree]
    forest = building.from_edges(sources, targets, root, lone)
    columns = _columns([attributes for *_, attributes in edges], on_edges=True)
    attributes_of = dict(graph.nodes(data=True))
    by_row = [attributes_of.get(node, {}) for node in forest.ids.values.tolist()]
    for name, column in _columns(by_row, on_edges=False).items():
        while name in columns:
            name = f"node_{name}"
        columns[name] = column
    return assemble(forest, Columns(columns), Origin("table"), length if edges else None)
