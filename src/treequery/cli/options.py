"""The options that several commands share, and the records that hold their values."""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import click

Command: TypeAlias = Callable[..., int | None]
Option: TypeAlias = Callable[[Command], Command]


def _all(*options: Option) -> Option:
    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def column(*names: str, help: str) -> Option:
    return click.option(*names, metavar="COLUMN", help=help)


def nodes(name: str, help: str) -> Option:
    return click.option(name, metavar="NODES", help=help)


def flag(name: str, help: str) -> Option:
    return click.option(name, is_flag=True, help=help)


def choice(name: str, *words: str, help: str, default: str | None = None) -> Option:
    return click.option(name, type=click.Choice(words), default=default, help=help)


def number(text: str) -> float:
    """An integer stays one, since a float might round it."""
    return int(text) if text.isdecimal() else float(text)


def _number_or_name(text: str) -> int | str:
    return int(text) if text.isdecimal() else text


def _listed(text: str) -> list[str]:
    return [part.strip() for part in text.split(",")]


def several(name: str, metavar: str, help: str) -> Option:
    """An option that takes names with commas between them."""
    return click.option(name, type=_listed, metavar=metavar, help=help)


class TreeFile(NamedTuple):
    """The arguments of `treequery.read` and `treequery.check`."""

    path: str
    node: str | None
    parent: str | None
    source: str | None
    target: str | None
    root: tuple[str, ...] | None
    paths: str | None
    length: str | None
    missing_parents: str | None
    drop_duplicates: bool
    format: str | None
    tree: int | str | None
    sheet: str | None
    layer: str | None
    encoding: str | None
    decimal: str | None


tree_argument = click.argument("path", metavar="TREE")

tree_file = _all(
    column("--node", help="A node table's column of ids."),
    column("--parent", help="A node table's column of parents."),
    column("--source", help="An edge list's first ends."),
    column("--target", help="An edge list's second ends."),
    click.option(
        "--root",
        metavar="ID",
        multiple=True,
        callback=lambda _context, _option, roots: roots or None,
        help="An edge list's root; one a tree.",
    ),
    column("--path", "paths", help="A column of paths such as a/b/c, with a node for each prefix."),
    column("--length", help="The column of edge lengths."),
    choice(
        "--missing-parents",
        *("add", "ignore"),
        help="A parent with no row becomes a root, or the rows below it do.",
    ),
    flag("--drop-duplicates", help="Drop rows that repeat another in every cell."),
    click.option("--format", metavar="NAME", help="The format of TREE, if not its suffix."),
    click.option(
        "--tree",
        type=_number_or_name,
        metavar="N|NAME",
        help="Which Newick or NEXUS tree of several, from 0.",
    ),
    click.option("--sheet", metavar="NAME", help="Which sheet of a workbook."),
    click.option("--layer", metavar="NAME", help="Which table of a GeoPackage or SQLite file."),
    click.option("--encoding", metavar="NAME", help="Of text files. [default: UTF-8]"),
    choice("--decimal", ".", ",", help="The decimal mark, where a table leaves it in doubt."),
)


class Amendments(NamedTuple):
    """What is done to the tree once it is read."""

    unit_lengths: bool
    fill_length: float | None
    clip_negative: bool
    values: str | None
    values_id: str | None
    skip_unknown: bool


_tree = _all(
    tree_file,
    flag("--unit-lengths", help="Count every edge as 1."),
    click.option("--fill-length", type=number, metavar="X", help="Use X for missing lengths."),
    flag("--clip-negative", help="Use 0 for negative lengths."),
    click.option("--values", metavar="FILE", help="A second table of columns, keyed by node id."),
    column("--values-id", help="Its column of ids. [default: named as the tree's, or the first]"),
    flag("--skip-unknown", help="Pass over, and count, the ids in a file that the tree lacks."),
)

_TREE_OPTIONS = click.command()(_tree(lambda: None)).params


def and_tree(command: click.Command) -> click.Command:
    """Add the options that read and amend a tree. They are many, so all commands share one set."""
    command.params += _TREE_OPTIONS
    return command


ends = _all(
    column("--from", "start", help="Where routes start. [default: `from`, or the first column]"),
    column("--to", "end", help="Where routes end. [default: `to`, or the second column]"),
)

routes = _all(
    choice("--on", "nodes", "edges", help="Where values stand. [default: as their column does]"),
    flag("--skip-missing", help="Pass over missing values, which else give NaN."),
)

get = click.option("--get", metavar="WHAT", multiple=True, help="Add this column; may be repeated.")

questions = _all(
    get,
    flag("--locate", help="Also add where each rise, fall, extreme or radius is."),
    click.option(
        "--steps", metavar="K", help="Routes go K edges toward the root; K may be a column."
    ),
    routes,
)

only = click.option("--only", metavar="NODES", default="all", help="Write only these nodes.")

output = click.option(
    "-o",
    "--output",
    metavar="FILE",
    default="-",
    help="Write .csv, .tsv, .xlsx or .parquet. [default: -, standard output]",
)
