"""The size of a tree's figure, and the limits and rulers of its axes."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from treequery.plotting.labels import Label
from treequery.plotting.layouts import Layout, Radial, Rectangular
from treequery.plotting.pictures import PLAIN, inches_for, size_in_points, wrapped
from treequery.runtime.types import Array

_MOST_NAMED_ROWS = 500  # a figure grows to hold the names of so many tips
_INCHES_A_ROW = 0.15
_MARGIN = 16  # points


def _corners(points: Array) -> Array:
    return np.array([np.nanmin(points, axis=0), np.nanmax(points, axis=0)])


def inches(layout: Layout, labels: list[Label]) -> tuple[float, float]:
    """The size of a figure without its key: enough for the names, if that can be had."""
    outer_names = [label.text for label in labels if label.outward is not None]
    room = inches_for(outer_names)
    length_of_rows = 0.0
    if layout.rows <= min(_MOST_NAMED_ROWS, 4 * len(outer_names)):
        lines = 1 + max(name.count("\n") for name in outer_names)
        length_of_rows = _INCHES_A_ROW * lines * layout.rows
    if isinstance(layout, Radial):
        side = max(4.5 + min(layout.rows / 30, 3), length_of_rows / 2) + 2 * room
        return side, side + 0.5
    if isinstance(layout, Rectangular):
        return 7 + room, max(min(1.5 + 0.3 * layout.rows, 8.5), 1 + length_of_rows)
    spans = np.ptp(_corners(layout.points), axis=0)
    width, height = 1 + 7 * np.maximum(spans / (spans.max() or 1), 0.3)
    return width, height


def name_axes(ax: Axes, layout: Layout) -> None:
    ax.set_xlabel(wrapped(layout.x_label, 90), **PLAIN)
    ax.set_ylabel(wrapped(layout.y_label, 60), **PLAIN)
    if isinstance(layout, Rectangular):
        ax.set_yticks([])
        ax.spines["left"].set_visible(False)


def frame(ax: Axes, layout: Layout, labels: list[Label], name_sizes: Array) -> None:
    """Set the limits so that the tree and its names fill the axes."""
    size = size_in_points(ax)
    tree = _corners(np.concatenate([layout.points[1:], layout.strokes.points]))
    if not isinstance(layout, Rectangular):  # what the axes already show stays in view
        ax.update_datalim(tree)
        tree = ax.dataLim.get_points()
    points = np.concatenate([tree, np.reshape([label.point for label in labels], (-1, 2))])
    reach = np.array([(0, 0), (0, 0), *map(_reach, labels, name_sizes[:, 0])])
    is_to_scale = type(layout) is not Rectangular
    (left, bottom), (right, top) = _limits(points, reach, size, is_to_scale)
    ax.set(xlim=(left, right), ylim=(bottom, top) if is_to_scale else (top, bottom))
    if is_to_scale:
        ax.set_aspect("equal")
    if isinstance(layout, Radial):
        length = np.ptp(layout.distance[1:]) / 2
        _draw_ruler(ax, 0, length, layout.in_edges, 2, centre=(left + right) / 2)
    elif isinstance(layout, Rectangular):
        _draw_ruler(ax, tree[0, 0], tree[1, 0], layout.in_edges, 8)


def _reach(label: Label, width: float) -> tuple[float, float]:
    """From a point to the far end of its name, in points, if the name has a direction."""
    if label.outward is None:
        return 0, 0
    return (label.gap + width) * np.cos(label.outward), (label.gap + width) * np.sin(label.outward)


def _limits(points: Array, reach: Array, size: Array, is_to_scale: bool) -> Array:
    """The corners of a view of some size that holds the points, and what reaches out from them.

    A wider view makes names larger in units of the data, so it is widened until they fit.
    """
    inside = np.maximum(size - 2 * _MARGIN, size / 2)
    most_reach = 0.7 * inside / np.maximum(np.ptp(reach, axis=0), 1)  # the tree keeps the rest
    reach = reach * np.minimum(most_reach, 1)
    spans = np.ptp(points, axis=0)
    has_extent = spans.any() if is_to_scale else spans > 0
    unit = np.zeros(2)  # of the data, for one point
    for _ in range(20):
        corners = _corners(np.concatenate([points, points + reach * unit]))
        unit = np.ptp(corners, axis=0) / inside
        if is_to_scale:
            unit[:] = unit.max()
        unit = np.where(has_extent, unit, 1 / inside.max())
    limits: Array = corners.mean(axis=0) + np.outer([-0.5, 0.5], unit * size)
    return limits


def _draw_ruler(
    ax: Axes, least: float, most: float, in_edges: bool, steps: int, centre: float | None = None
) -> None:
    """The axis of distances, only as far as the tree goes; or with a centre, a scale bar there."""
    locator = MaxNLocator(steps, steps=[1, 2, 5, 10], integer=in_edges, min_n_ticks=1)
    ticks = np.asarray(locator.tick_values(least, most) if most > least else [0])
    if centre is None:
        slack = 1e-9 * (most - least)
        ticks = ticks[(ticks >= least - slack) & (ticks <= most + slack)]
        shift = 0.0
    else:
        ticks = ticks[ticks >= 0][:2]
        most, shift = ticks[-1], centre - ticks[-1] / 2
    ax.set_xticks(ticks + shift, [f"{tick + 0.0:,.10g}" for tick in ticks])
    ax.spines["bottom"].set_bounds(least + shift, most + shift)
    left, right = ax.get_xlim()
    ax.xaxis.label.set_x(((least + most) / 2 + shift - left) / (right - left))
