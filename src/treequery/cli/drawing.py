"""The job of `plot`: which of the three pictures its options ask for."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Literal

import treequery as tq
from treequery.api.base import model_of
from treequery.api.types import Place
from treequery.cli.workspace import Workspace
from treequery.errors import InputError
from treequery.reports import choosing

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def _route(
    work: Workspace,
    start: str | None = None,
    end: str | None = None,
    value: str | None = None,
    on: Place | None = None,
    skip_missing: bool = False,
) -> "Figure":
    if start is None or value is None:
        raise InputError("a route needs --from and --value")
    ends = choosing.typed(work.tree, [start] if end is None else [start, end])
    ids = map(model_of(work.tree).forest.id_at, ends.found.tolist())
    return tq.plot_route(work.tree, value, *ids, on=on, skip_missing=skip_missing)


def _nearest_sites(
    work: Workspace, sites: str | None = None, targets: str | None = None
) -> "Figure":
    if sites is None:
        raise InputError("--targets needs --sites, which serve them")
    work.require_lengths("a picture of the nearest sites")
    return tq.plot_coverage(work.tree, work.nodes(sites), work.nodes_or_tips(targets))


def _tree(
    work: Workspace,
    color: str | None = None,
    layout: Literal["rectangular", "radial"] = "rectangular",
    xy: list[str] | None = None,
    labels: str | None = None,
    label_by: str | None = None,
    on: Place | None = None,
) -> "Figure":
    if xy is not None and len(xy) != 2:
        raise InputError(f"--xy takes two columns, as in x,y, and not {','.join(xy)}")
    if on is not None and color is None:
        raise InputError("--on says where the values of --color or --value stand: give one")
    axes = None if xy is None else (xy[0], xy[1])
    named = work.nodes_if_given(labels)
    return tq.plot(work.tree, color, layout, axes, named, label_by=label_by, on=on)


# Each picture with its options. The first that takes all those given is drawn.
_PICTURES: dict[Callable[..., "Figure"], set[str]] = {
    _tree: {"color", "layout", "xy", "labels", "label_by", "on"},
    _nearest_sites: {"sites", "targets"},
    _route: {"start", "end", "value", "on", "skip_missing"},
}


def plot(work: Workspace, **options: object) -> None:
    from treequery.plotting import pictures

    given = {name: one for name, one in options.items() if one is not None and one is not False}
    draw = next((draw for draw, takes in _PICTURES.items() if given.keys() <= takes), None)
    if draw is None:
        raise InputError(
            "a file holds one picture: the tree (--color, --layout, --xy, --labels, --label,"
            " --on), the nearest sites (--sites, --targets), or a route (--from, --to, --value,"
            " --on, --skip-missing)"
        )
    pictures.save(draw(work, **given), work.output)
