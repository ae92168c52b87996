"""The job of `plot`: which of the three pictures its options ask for."""

import treequery as tq
from treequery.api.base import model_of
from treequery.api.types import Id, Place
from treequery.cli.workspace import Workspace
from treequery.errors import InputError
from treequery.reports import choosing

_OPTIONS_OF = {
    "a route": ("--from", "--to", "--value", "--on", "--skip-missing"),
    "the nearest sites": ("--sites", "--targets"),
    "the tree": ("--color", "--layout", "--xy", "--labels"),
}


def _picture_for(given: dict[str, object]) -> str:
    """The one picture whose options are given."""
    asked = {
        picture: option
        for picture, options in _OPTIONS_OF.items()
        for option in reversed(options)
        if given[option]
    }
    if len(asked) > 1:
        clash = ", and ".join(f"{option} is for {picture}" for picture, option in asked.items())
        raise InputError(f"a file holds one picture: {clash}")
    return next(iter(asked), "the tree")


def _node(work: Workspace, text: str) -> Id:
    node: Id = model_of(work.tree).forest.id_at(int(choosing.typed(work.tree, [text]).found[0]))
    return node


def plot(
    work: Workspace,
    color: str | None,
    layout: str | None,
    xy: list[str] | None,
    labels: str | None,
    sites: str | None,
    targets: str | None,
    start: str | None,
    end: str | None,
    value: str | None,
    on: Place | None,
    skip_missing: bool,
) -> None:
    from treequery.plotting import pictures

    values = (start, end, value, on, skip_missing, sites, targets, color, layout, xy, labels)
    names = (option for options in _OPTIONS_OF.values() for option in options)
    picture = _picture_for(dict(zip(names, values, strict=True)))
    if picture == "a route":
        if start is None or value is None:
            raise InputError("a route needs --from and --value")
        ends = [_node(work, text) for text in (start, end) if text is not None]
        figure = tq.plot_route(work.tree, value, *ends, on=on, skip_missing=skip_missing)
    elif picture == "the nearest sites":
        if sites is None:
            raise InputError("--targets needs --sites, which serve them")
        work.require_lengths("a picture of the nearest sites")
        figure = tq.plot_coverage(work.tree, work.nodes(sites), work.nodes_or_tips(targets))
    else:
        if xy is not None and len(xy) != 2:
            raise InputError(f"--xy takes two columns, as in x,y, and not {','.join(xy)}")
        named = work.nodes_if_given(labels)
        keywords = {"color": color, "layout": layout, "xy": xy and tuple(xy), "labels": named}
        given = {name: one for name, one in keywords.items() if one is not None}
        figure = tq.plot(work.tree, **given)
    pictures.save(figure, work.output)
