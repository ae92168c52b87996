"""The two pictures of a whole tree: coloured by values, and by nearest site."""

from typing import TYPE_CHECKING, Literal

import numpy as np

from treequery.api.base import model_of
from treequery.api.tree import Tree
from treequery.api.types import Node, Nodes, Place, Values
from treequery.errors import InputError, TooLargeError
from treequery.model.forest import Found
from treequery.model.matching import stand_on_edges
from treequery.plotting import choosing, layouts
from treequery.plotting.naming import name_in_a_sentence
from treequery.plotting.pictures import MARK, counted, require_matplotlib, set_title
from treequery.runtime.types import Array

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MOST_NODES = 2_000_000

_MOST_NAMED_SITES = 12
_SITE_COLOURS = 8


def _require_drawable(tree: Tree) -> None:
    require_matplotlib()
    if len(tree) > MOST_NODES:
        raise TooLargeError(
            f"{len(tree):,} nodes is past the limit of {MOST_NODES:,} for a picture: draw a part,"
            " from subtree or prune"
        )


def _layout(tree: Tree, layout: str, xy: tuple[Values, Values] | None) -> layouts.Layout:
    if layout not in ("rectangular", "radial"):
        raise InputError(f'layout must be "rectangular" or "radial", not {layout!r}')
    if xy is None:
        return layouts.Radial(tree) if layout == "radial" else layouts.Rectangular(tree)
    if layout == "radial":
        raise InputError("xy (--xy) and a radial layout both say where nodes go: give one of them")
    return layouts.InCoordinates(tree, xy)


def plot(
    tree: Tree,
    color: Values | None = None,
    layout: Literal["rectangular", "radial"] = "rectangular",
    xy: tuple[Values, Values] | None = None,
    labels: Node | Nodes | None = None,
    ax: "Axes | None" = None,
    *,
    label_by: Values | None = None,
    name: str | None = None,
    on: Place | None = None,
) -> "Figure":
    """Draw a tree or a forest. It needs the `plot` extra.

    Parameters
    ----------
    tree : Tree
    color : values, optional
        Numbers and dates get a scale, which is logarithmic if they are skewed. All else gets a
        legend. A node's colour is also that of the edge above it, and a gap is grey.
    layout : {"rectangular", "radial"}, default "rectangular"
        The distance from the root runs to the right, or outward. Small branches come first.
    xy : pair of values, optional
        Draw each node at these coordinates instead, with both axes to one scale.
    labels : id or array of ids, optional
        The nodes to name, the most wanted first; `[]` names none. By default, all of a small
        tree; of a larger one, the leaves if they are few, and the large branches. A name that
        would overprint another is left out.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, in a new figure whose size suits the tree.
    label_by : values, optional
        What to call the nodes. By default their ids, or a taxdump's names.
    name : str, optional
        What the legend or the scale calls the values. By default, the name of their column.
    on : {"nodes", "edges"}, optional
        Where the values of `color` are, as for `Tree.along`.

    Returns
    -------
    matplotlib.figure.Figure

    Raises
    ------
    TooLargeError
        If the tree has over 2,000,000 nodes.

    Notes
    -----
    O(n log n).

    Examples
    --------
    >>> towns = tq.read("examples/towns.csv", "town", "toward", "km")
    >>> tq.plot(towns, color="kind").savefig("towns.png")
    """
    _require_drawable(tree)
    from treequery.plotting import colours
    from treequery.plotting.drawing import Drawing

    model, placed = model_of(tree), _layout(tree, layout, xy)
    if color is None:
        colouring = colours.plain(len(tree))
    else:
        colouring = colours.of_values(model, color, stand_on_edges(model, [color], on), name)
    if label_by is None and model.origin.format == "dmp" and "name" in tree.columns:
        label_by = "name"
    if labels is None:
        named = choosing.by_default(model, placed, label_by)
    else:
        named = choosing.asked_for(model, labels, label_by)
    return Drawing(placed, colouring, named, ax).finish()


def _colours_of_sites(tree: Tree, sites: Array) -> Array:
    """By position, a colour from 1 for the nearest site, or 0 for none."""
    forest = model_of(tree).forest
    nearest = np.zeros(len(forest) + 1, np.int32)
    nearest[forest.position[1:]] = forest.search(
        tree.nearest_site(Found(sites), default=np.ma.masked).site
    )
    if len(sites) <= _SITE_COLOURS:
        colour = np.searchsorted(sites, nearest)
    else:  # each border moves on by less than a full turn of the colours, so its sides differ
        is_border = nearest != nearest[forest.parent]
        steps = is_border * (1 + np.cumsum(is_border) % (_SITE_COLOURS - 1))
        colour = layouts.summed_from_root(tree, steps) % _SITE_COLOURS
    return np.where(nearest > 0, colour + 1, 0).astype(np.int8)


def plot_coverage(
    tree: Tree,
    sites: Node | Nodes = (),
    targets: Node | Nodes | None = None,
    *,
    ax: "Axes | None" = None,
) -> "Figure":
    """Draw each node in its nearest site's colour, and mark the worst-served target.

    Sites whose parts of the tree touch get different colours. It needs the `plot` extra.

    Parameters
    ----------
    tree : Tree
    sites : id or array of ids, optional
        With none, the tree is drawn plain.
    targets : id or array of ids, optional
        The nodes to serve. By default, every node.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, in a new figure.

    Returns
    -------
    matplotlib.figure.Figure

    Raises
    ------
    InputError
        If a length is missing or negative.
    TooLargeError
        If the tree has over 2,000,000 nodes.

    Notes
    -----
    O(n log n).

    Examples
    --------
    >>> towns = tq.read("examples/towns.csv", "town", "toward", "km")
    >>> tq.plot_coverage(towns, ["Millbrook", "Westmoor"]).axes[0].get_title("left")
    '2 sites: the worst-served node is Redcliff, at 78'
    """
    _require_drawable(tree)
    from matplotlib.lines import Line2D

    from treequery.plotting import colours
    from treequery.plotting.drawing import Drawing

    model, forest = model_of(tree), model_of(tree).forest
    chosen = np.unique(forest.locate_set(sites))
    if not len(chosen):
        figure = plot(tree, ax=ax)
        set_title(ax or figure.axes[0], counted(len(tree), "node"))
        return figure
    radius, worst_id = tree.covering_radius(Found(chosen), targets, locate=True, default=None)
    worst = [] if worst_id is None else [forest.locate_one(worst_id, "plot_coverage")]
    if worst:
        verdict = f"the worst-served node is {name_in_a_sentence(model, worst[0])}, at {radius:.6g}"
    elif targets is not None and not forest.locate_set(targets).size:
        verdict = "there are no targets"
    else:
        verdict = "some targets are in a tree with no site"

    layout, index = layouts.Rectangular(tree), _colours_of_sites(tree, chosen)
    marked = np.array([*worst, *(chosen if len(chosen) <= _MOST_NAMED_SITES else ())], int)
    named = choosing.by_default(model, layout)
    named = named._replace(at_nodes=choosing.with_names(model, marked) | named.at_nodes)
    colouring = colours.Colouring(index, [colours.NO_VALUE, *colours.PALETTE])
    drawing = Drawing(layout, colouring, named, ax)
    size = float(np.clip(45 / len(chosen) ** 0.4, 1.5, 9))  # so that many do not hide the tree
    for colour in np.unique(index[chosen]):
        style = {"color": colouring.colours[colour], "mec": "black", "mew": (size - 1.5) / 9}
        drawing.mark(chosen[index[chosen] == colour], size, marker="s", zorder=4, **style)
    key = {"site": Line2D([], [], linestyle="", marker="s", color="white", mec="black")}
    if worst:
        style = {"marker": "X", "color": MARK, "mec": "white", "mew": 0.6, "zorder": 5}
        key["worst served"] = drawing.mark(np.array(worst), 11, **style)
    colours.draw_legend(drawing.ax, list(key.values()), list(key))
    set_title(drawing.ax, f"{counted(len(chosen), 'site')}: {verdict}")
    return drawing.finish()
