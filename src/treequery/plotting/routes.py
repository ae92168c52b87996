"""The picture of a route: its values by distance, with the largest rise marked."""

from typing import TYPE_CHECKING

import numpy as np

from treequery.api.base import model_of
from treequery.api.tree import Tree
from treequery.api.types import Node, Place, Values
from treequery.model.matching import stand_on_edges
from treequery.model.model import Model
from treequery.plotting.naming import name_in_a_sentence, names_of
from treequery.plotting.pictures import MARK, PLAIN, canvas, require_matplotlib, set_title, wrapped
from treequery.queries.batch import ROOT
from treequery.queries.values import lengths_of, values_of
from treequery.runtime.types import Array

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_NAMED = 15  # nodes; on a longer route, only its ends and those of the rise are named
_MOST_DOTS = 200
_DASH = "\N{EN DASH}"
_LINE = "#0072b2"


def _how_far(model: Model, edges: Array) -> tuple[Array, str]:
    """How far along each node is: by length where lengths allow, else by edges."""
    lengths = lengths_of(model).data[edges].astype(float)
    if model.lengths is None or not (np.isfinite(lengths) & (lengths >= 0)).all():
        return np.arange(len(edges) + 1), "edges"
    return np.concatenate([[0], np.cumsum(lengths)]), "distance"


def _mark_rise(ax: "Axes", start: Array, end: Array) -> None:
    ax.axvspan(start[0], end[0], color=MARK, alpha=0.06, linewidth=0)
    ax.plot(*np.transpose([start, (end[0], start[1]), end]), "--", color=MARK, linewidth=1)
    ax.plot(*np.transpose([start, end]), "o", color=MARK, markersize=6)


def _name_nodes(ax: "Axes", model: Model, route: Array, points: Array, marked: list[int]) -> None:
    """`points` has one for each node of the route, and `marked` some indexes into both."""
    from treequery.plotting.labels import Label, Names

    others = range(len(route)) if len(route) <= _MOST_NAMED else ()
    wanted = list(dict.fromkeys([*marked, 0, len(route) - 1, *others]))
    names = zip(names_of(model, route[wanted]), points[wanted], strict=True)
    labels = [Label(wrapped(name, 60), point, gap=6) for name, point in names if name]
    lines = [np.vstack([line.get_xydata(), [np.nan, np.nan]]) for line in ax.lines]
    Names(ax, labels, np.concatenate(lines))


def plot_route(
    tree: Tree,
    values: Values,
    u: Node,
    v: Node = ROOT,
    *,
    on: Place | None = None,
    skip_missing: bool = False,
    name: str | None = None,
    ax: "Axes | None" = None,
) -> "Figure":
    """Draw the values along one route, and mark the largest rise. It needs the `plot` extra.

    Parameters
    ----------
    tree : Tree
    values : values
        Those on edges are drawn as steps.
    u, v : id
        The ends of the route. By default `v` is the root of `u`.
    on, skip_missing : optional
        As for `Tree.along`.
    name : str, optional
        What the axis calls the values. By default, the name of their column.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, in a new figure.

    Returns
    -------
    matplotlib.figure.Figure

    Raises
    ------
    NoAnswerError
        If the ends are in different trees.

    Notes
    -----
    O(n).

    Examples
    --------
    >>> towns = tq.read("examples/towns.csv", "town", "toward", "km")
    >>> tq.plot_route(towns, "price", "Highfold", "Saltby").axes[0].get_title("left")
    'Highfold to Saltby: largest rise 22, from Millbrook to Saltby'
    """
    require_matplotlib()
    model, forest = model_of(tree), model_of(tree).forest
    along = tree.along(values, on=on, skip_missing=skip_missing)
    forest.locate_one(u, "plot_route")
    v = tree.root(u) if v is ROOT else v
    route = forest.locate(tree.path(u, v))
    edges = np.maximum(route[:-1], route[1:])  # each as the position of its lower end
    on_edges = stand_on_edges(model, [values], on)
    places = edges if on_edges else route
    heights = values_of(model, values, on_edges).data[places].astype(float)
    distances, unit = _how_far(model, edges)

    figure, ax = canvas(ax, 8, 4.2)
    marker = "o" if len(route) <= _MOST_DOTS else ""
    if on_edges:
        points = np.column_stack([(distances[:-1] + distances[1:]) / 2, heights])
        steps = np.repeat(distances, 2)[1:-1], np.repeat(heights, 2)
        at_nodes = [*range(0, 2 * len(edges), 2), -1] if len(edges) else []
        ax.plot(*steps, color=_LINE, marker=marker, markersize=3.5, markevery=at_nodes)
        node_heights = np.append(heights, heights[-1] if len(edges) else np.nan)
    else:
        points, node_heights = np.column_stack([distances, heights]), heights
        ax.plot(*points.T, color=_LINE, marker=marker, markersize=3.5)

    rise = along.max_rise(u, v, locate=True, default=None)
    marked = []
    if rise.value != rise.value:
        verdict = "no largest rise, as a value is missing"
    elif not rise.value:
        verdict = "no rise"
    else:
        ids = (forest.edge_names if on_edges else forest.names).of(places)
        marked = [int(np.argmax(ids == end)) for end in (rise.start, rise.end)]
        _mark_rise(ax, *points[marked])
        nodes = [range(at, at + 1 + on_edges) for at in marked]  # an edge has two
        start, end = (
            _DASH.join(name_in_a_sentence(model, route[at]) for at in one) for one in nodes
        )
        verdict = f"largest rise {rise.value:.6g}, from {start} to {end}"
        marked = [*nodes[0], *nodes[1]]

    first, last = (name_in_a_sentence(model, end) for end in route[[0, -1]])
    set_title(ax, f"{first} to {last}: {verdict}")
    ax.set_xlabel(wrapped(f"{unit} from {first}", 90), **PLAIN)
    ax.set_ylabel(wrapped(name or (values if isinstance(values, str) else "value"), 45), **PLAIN)
    ax.locator_params(axis="x", integer=unit == "edges")
    ax.margins(0.08, 0.14)
    _name_nodes(ax, model, route, np.column_stack([distances, node_heights]), marked)
    return figure
