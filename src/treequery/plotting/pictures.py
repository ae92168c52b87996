"""Two pictures: a route's profile, and a tree coloured by nearest site. Ids are drawn as typed."""

from typing import TYPE_CHECKING, Any

import numpy as np

from treequery.api.base import model_of
from treequery.api.tree import Tree
from treequery.errors import InputError, MissingExtraError, NoAnswerError
from treequery.io import files, output
from treequery.model.forest import Forest, Found
from treequery.model.matching import stand_on_edges
from treequery.queries import structure
from treequery.queries.coverage import coverage_of
from treequery.queries.routes import ROOT
from treequery.queries.values import lengths_of, values_of
from treequery.runtime.types import Array

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MOST_NODES = 2_000_000

_NAMED = 60  # nodes; with more, only the marked ones are named
_NAMED_SITES = 12
_FORMATS = ("png", "svg", "pdf", "jpg", "jpeg")
_PLAIN: dict[str, Any] = {"parse_math": False, "usetex": False}
_BOX = {"boxstyle": "round,pad=0", "facecolor": "white", "edgecolor": "none", "alpha": 0.8}
_MARK, _NO_SITE = "#c1121f", "#8d8d8d"
_PALETTE = np.array(
    ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#8c564b", "#7b52ab", "#9a9a00"]
)


def _canvas(ax: "Axes | None", height: float) -> "tuple[Figure, Axes]":
    try:
        from matplotlib.figure import Figure
    except ImportError:
        raise MissingExtraError.of("plot", "Matplotlib") from None
    ax = ax or Figure((9, height), layout="constrained").subplots()
    ax.spines[["top", "right"]].set_visible(False)
    figure = ax.get_figure(root=True)
    assert figure is not None
    return figure, ax


def save(figure: "Figure", path: files.FilePath) -> None:
    """Write a picture in the format that its name says, whole or not at all."""
    if (suffix := files.suffix(path)) not in _FORMATS or files.is_gzip(path):
        raise InputError(f"cannot write {path}: end its name in .{', .'.join(_FORMATS)}")
    with output.replacing(path) as file:
        figure.savefig(file, format=suffix, dpi=120)


def _short(node: object) -> str:
    text = str(node)
    return text if len(text) <= 40 else f"{text[:24]}...{text[-13:]}"


def _label(ax: "Axes", text: object, x: float, y: float) -> None:
    style: dict[str, Any] = {"fontsize": 8, "bbox": _BOX, "zorder": 6, **_PLAIN}
    ax.annotate(_short(text), (x, y), (6, 3), textcoords="offset points", **style)


def _axis_of_route(tree: Tree, edges: Array) -> tuple[Array, str]:
    """How far along each node is: by length where lengths allow, else by edges."""
    lengths = lengths_of(model_of(tree)).data[edges].astype(float)
    if model_of(tree).lengths is None or not (np.isfinite(lengths) & (lengths >= 0)).all():
        return np.arange(len(edges) + 1), "edges"
    return np.concatenate([[0], np.cumsum(lengths)]), "distance"


def plot_route(
    tree: Tree,
    values: Any,
    u: Any,
    v: Any = ROOT,
    *,
    on: str | None = None,
    skip_missing: bool = False,
    name: str | None = None,
    ax: "Axes | None" = None,
) -> "Figure":
    """The values from `u` to `v`, or to its root, with the largest rise marked.

    `values`, `on` and `skip_missing` are as for `Tree.along`; `name` labels the values.
    """
    forest, along = model_of(tree).forest, tree.along(values, on=on, skip_missing=skip_missing)
    first = forest.locate_one(u, "plot_route")
    last = forest.locate_one(tree.root(u) if v is ROOT else v, "plot_route")
    if (route := structure.route(forest, first, last)) is None:
        raise NoAnswerError(f"no answer: {forest.explain_apart(first, last)}")
    edges = np.maximum(route[:-1], route[1:])
    node_x, unit = _axis_of_route(tree, edges)
    on_edges = stand_on_edges(model_of(tree), [values], on)
    places, x = (edges, (node_x[:-1] + node_x[1:]) / 2) if on_edges else (route, node_x)
    y, few = values_of(model_of(tree), values, on_edges).data[places], len(route) <= _NAMED // 2
    figure, ax = _canvas(ax, 4.5)
    ax.plot(x, y, color=_PALETTE[0], marker="o" if len(route) <= 200 else "", markersize=4)
    ends = forest.id_at(first), forest.id_at(last)
    rise = along.max_rise(*ends, locate=True, default=None)
    title = f"largest rise {rise.value or 0:.6g}"
    if rise.value != rise.value:
        title = "no largest rise: a value is missing"
    elif rise.value:
        names = (forest.edge_names if on_edges else forest.names).of(places)
        marked = [int(np.argmax(names == end)) for end in (rise.start, rise.end)]
        ax.axvspan(*x[marked], color=_MARK, alpha=0.07, linewidth=0)
        ax.plot(x[marked[0]], y[marked[0]], "o", x[marked[1]], y[marked[1]], "o", color=_MARK)
        ax.plot(x[[marked[0], marked[1], marked[1]]], y[[marked[0], *marked]], "--", color=_MARK)
        what = "edge " * on_edges
        title += f", from {what}{_short(rise.start)} to {what}{_short(rise.end)}"
    if few:
        for position, at in zip(route, node_x, strict=True):
            height = (
                np.interp(at, x, np.nan_to_num(y, nan=np.nanmin(y, initial=0))) if len(x) else 0
            )
            _label(ax, forest.id_at(position), at, float(height))
    name = name or (values if isinstance(values, str) else "value")
    ax.set_title(
        f"{_short(ends[0])} to {_short(ends[1])}: {title}", loc="left", wrap=False, **_PLAIN
    )
    ax.set_xlabel(f"{unit} from {_short(ends[0])}", **_PLAIN)
    ax.set_ylabel(name, **_PLAIN)
    ax.margins(0.07, 0.1)
    return figure


def _rows_of_drawing(forest: Forest) -> Array:
    """By position: leaves take one row each, and a parent stands midway along its own."""
    end = forest.end
    leaves_before = np.concatenate([[0], np.cumsum(end == np.arange(1, len(end) + 1))])
    rows: Array = (leaves_before[:-1] + leaves_before[end] - 1) / 2
    return rows


def _draw_edges(ax: "Axes", forest: Forest, x: Array, y: Array, colours: Array) -> None:
    from matplotlib.collections import LineCollection
    from matplotlib.colors import to_rgba_array

    below = np.flatnonzero(forest.depth > 0)
    above = forest.parent[below]
    elbows = np.stack([x[above], y[above], x[above], y[below], x[below], y[below]], 1)
    palette, crowded = to_rgba_array([*_PALETTE, _NO_SITE]), len(forest) > 5000
    lines = LineCollection(elbows.reshape(-1, 3, 2), colors=palette[colours[below]])  # type: ignore[arg-type]
    lines.set(linewidth=0.5 if crowded else 1.8 if len(forest) < 200 else 0.9, rasterized=crowded)
    ax.add_collection(lines)


def plot_coverage(
    tree: Tree, sites: Any = (), targets: Any = None, *, ax: "Axes | None" = None
) -> "Figure":
    """The tree with each node in its nearest site's colour, and the worst-served target marked.

    The horizontal axis is the distance from the root. Neighbouring sites get different colours.
    """
    forest, coverage = model_of(tree).forest, coverage_of(model_of(tree))
    if len(forest) > MOST_NODES:
        raise InputError(f"{len(forest):,} nodes is past the limit of {MOST_NODES:,} for a picture")
    chosen = np.unique(forest.locate(sites))
    nearest = coverage.nearest(chosen)
    x, y = coverage.nearest(forest.roots).distance.astype(float), _rows_of_drawing(forest)
    colours = np.searchsorted(chosen, nearest.site) % len(_PALETTE)
    colours[nearest.site == 0] = len(_PALETTE)
    few = len(forest) <= _NAMED
    figure, ax = _canvas(ax, min(max(0.3 * (y[1:].max() + 1) + 1.5, 4), 9))
    _draw_edges(ax, forest, x, y, colours)
    if few:
        ax.scatter(x[1:], y[1:], 18, np.append(_PALETTE, _NO_SITE)[colours[1:]], zorder=3)
    title, named = f"{len(forest):,} nodes", list(range(1, len(x))) if few else []
    if len(chosen):
        size = 110 if len(chosen) <= 100 else 20
        site_style = {"marker": "s", "edgecolors": "black", "zorder": 4, "label": "site"}
        ax.scatter(x[chosen], y[chosen], size, _PALETTE[colours[chosen]], **site_style)  # type: ignore[arg-type]
        named += [] if few or len(chosen) > _NAMED_SITES else list(chosen)
        radius, worst = tree.covering_radius(Found(chosen), targets, locate=True, default=None)
        title = f"{len(chosen):,} site{'s' * (len(chosen) > 1)}: "
        if worst is None:
            title += "some targets are in a tree with no site"
        else:
            at = forest.locate_one(worst, "")
            ax.plot(x[at], y[at], "X", color=_MARK, markersize=12, zorder=5, label="worst served")
            title += f"the worst-served node is {_short(worst)}, at {radius:.6g}"
            named += [at] * (at not in named)
        ax.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False, markerscale=0.8)
    for position in named:
        _label(ax, forest.id_at(position), x[position], y[position])
    top = "the root" if forest.rooted else _short(forest.id_at(1))
    ax.set_title(title, loc="left", **_PLAIN)
    ax.set_xlabel(
        f"{'edges' if model_of(tree).lengths is None else 'distance'} from {top}", **_PLAIN
    )
    ax.set(yticks=[], ylim=(y[1:].max() * 1.02 + 0.7, -0.7 - y[1:].max() * 0.02))
    ax.spines["left"].set_visible(False)
    ax.margins(x=0.08)
    ax.autoscale_view(scaley=False)
    return figure
