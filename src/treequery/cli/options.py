"""The options that several commands share."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

Command = TypeVar("Command", bound=Callable[..., Any])


def _all(*decorators: Callable[[Any], Any]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def column(*names: str, help: str) -> Callable[[Command], Command]:
    return click.option(*names, metavar="COLUMN", help=help)


def nodes(name: str, help: str) -> Callable[[Command], Command]:
    return click.option(name, metavar="NODES", help=help)


def flag(name: str, help: str) -> Callable[[Command], Command]:
    return click.option(name, is_flag=True, help=help)


tree_file = click.argument("path", metavar="TREE")

tree = _all(
    column("--node", help="A node table's column of ids."),
    column("--parent", help="A node table's column of parents."),
    column("--source", help="An edge list's first ends."),
    column("--target", help="An edge list's second ends."),
    click.option("--root", metavar="ID", multiple=True, help="An edge list's root; one a tree."),
    column("--length", help="The column of edge lengths."),
    flag("--unit-lengths", help="Count every edge as 1."),
    click.option("--fill-length", type=float, metavar="X", help="Use X for missing lengths."),
    flag("--clip-negative", help="Use 0 for negative lengths."),
    click.option("--format", metavar="NAME", help="The format of TREE, if not its suffix."),
    click.option("--tree", type=int, metavar="N", help="Which Newick tree of several, from 0."),
)

values = _all(
    click.option("--values", metavar="FILE", help="A second table of columns, keyed by node id."),
    column("--values-id", help="Its column of ids. [default: the first]"),
    flag("--skip-unknown", help="Pass over ids that the tree lacks, in PAIRS and --values."),
)

routes = _all(
    click.option(
        "--on", type=click.Choice(["nodes", "edges"]), help="Where a route's values stand."
    ),
    flag("--skip-missing", help="Pass over missing values, which else give NaN."),
)

questions = _all(
    click.option("--get", metavar="WHAT", multiple=True, help="Add this column; may be repeated."),
    flag("--locate", help="Also add where each rise, fall, extreme or radius is."),
    click.option(
        "--steps", metavar="K", help="Routes go K edges toward the root; K may be a column."
    ),
    routes,
)

output = click.option(
    "-o", "--output", metavar="FILE", help="Write .csv, .tsv or .parquet, not standard output."
)
