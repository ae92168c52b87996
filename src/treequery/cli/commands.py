"""The commands' names, options and help."""

import sys
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace
from typing import Any

import click

from treequery import __version__
from treequery.cli import options, terminal
from treequery.errors import placed
from treequery.io import files

_NODES = """NODES is a file of ids (or FILE:COLUMN), `tips`, `all`, or COLUMN=VALUE."""


def _run(name: str, given: dict[str, Any]) -> None:
    parsed = SimpleNamespace(**given, notes=[])
    with terminal.attended(prints_answers=parsed.output is None):
        from treequery.cli import jobs

        jobs.run(name, parsed)
    sys.stdout.flush()
    for note in parsed.notes:
        terminal.say(note)


def _number(text: str) -> float:
    """An integer stays one, since a float might round it."""
    return int(text) if text.isdecimal() else float(text)


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(__version__, prog_name="treequery")
def treequery() -> None:
    """Answer many questions about the routes in one tree or forest.

    TREE is a table (.csv, .tsv, .txt, .parquet, .xlsx), Newick, SWC, nodes.dmp or a saved tree.
    Name a table's columns with --node and --parent, or with --source and --target.

    \b
    Example:
      treequery pairs tree.nwk pairs.csv --get distance --get lca
    """


@treequery.command()
@options.tree_file
@options.output
@options.tree
def info(**given: Any) -> None:
    """Show a tree's size, roots, height, lengths, columns and gaps.

    \b
    Example:
      treequery info towns.csv --node town --parent toward --length km
    """
    _run("info", given)


@treequery.command(epilog=_NODES)
@options.tree_file
@click.argument("pairs")
@options.column("--from", "start", help="Where routes start. [default: the first column]")
@options.column("--to", help="Where routes end. [default: the second column]")
@options.questions
@options.nodes("--targets", help="The nodes that covering_radius serves. [default: all]")
@options.output
@options.values
@options.tree
def pairs(**given: Any) -> None:
    """Add answers to each row of a table of pairs, which may be of any length.

    \b
    WHAT is one of:
      distance, hops, lca, is_ancestor, jump:K, covering_radius
      max_rise:COLUMN, and likewise max_fall, min, max, sum and mean

    \b
    Example:
      treequery pairs towns.csv trips.csv --node town --parent toward --length km \\
          --get distance --get max_rise:price --locate
    """
    if not given["get"]:
        raise click.UsageError("say what to add with --get, as in --get distance")
    _run("pairs", given)


@treequery.command(epilog=_NODES)
@options.tree_file
@options.questions
@options.nodes("--only", help="Write only these nodes.")
@options.output
@options.values
@options.tree
def nodes(**given: Any) -> None:
    """Write a row of answers for each node. Routes go from the node to its root.

    \b
    WHAT is one of:
      parent, root, depth, ancestor:K, root_distance, eccentricity
      max_rise:COLUMN, and likewise max_fall, min, max, sum and mean
      subtree_sum:COLUMN, and likewise subtree_min, subtree_max and subtree_mean
      lca_of:COLUMN, the common ancestor of all nodes with the same cell
      column:COLUMN, the cell itself

    \b
    Example:
      treequery nodes towns.csv --node town --parent toward --get depth --get subtree_sum:people
    """
    _run("nodes", given)


@treequery.command(epilog=_NODES.replace("NODES is", "SITES, like NODES, is"))
@options.tree_file
@click.argument("sites")
@click.option(
    "--among",
    type=click.Choice(["all", "ancestors", "descendants"]),
    default="all",
    help="Look in every direction, only toward the root, or only away from it.",
)
@options.nodes("--only", help="Write only these nodes.")
@options.output
@options.values
@options.tree
def nearest(**given: Any) -> None:
    """Write each node's nearest site, and the distance to it.

    \b
    Example:
      treequery nearest towns.csv kind=port --node town --parent toward --length km
    """
    _run("nearest", given)


@treequery.command(epilog=_NODES)
@options.tree_file
@click.option("-k", type=int, metavar="N", help="Reach the least radius with N new sites.")
@click.option("--radius", type=_number, metavar="R", help="Use the fewest new sites within R.")
@options.nodes("--candidates", help="Where sites may stand. [default: all; for Newick, tips]")
@options.nodes("--targets", help="The nodes to serve. [default: all; for Newick, tips]")
@options.nodes("--existing", help="Sites that are there already.")
@options.output
@options.values
@options.tree
def place(**given: Any) -> None:
    """Choose the best sites, and write them with the radius that they reach.

    \b
    Example:
      treequery place towns.csv --node town --parent toward --length km -k 3
    """
    if (given["k"] is None) == (given["radius"] is None):
        raise click.UsageError("give either -k or --radius")
    _run("place", given)


@treequery.command()
@options.tree_file
@options.output
@options.tree
def convert(**given: Any) -> None:
    """Save a tree as .parquet, which opens with no options; or write it as a plain table.

    \b
    Example:
      treequery convert towns.csv --node town --parent toward --length km -o towns.parquet
    """
    _run("convert", given)


@treequery.command(epilog=_NODES)
@options.tree_file
@options.nodes("--sites", help="Colour the tree by the nearest of these.")
@options.nodes("--targets", help="The nodes to serve. [default: all; for Newick, tips]")
@click.option("--from", "start", metavar="ID", help="Draw the route from this node instead.")
@click.option("--to", metavar="ID", help="Where the route ends. [default: the root]")
@options.column("--value", help="What to draw along the route.")
@options.routes
@click.option("-o", "--output", metavar="FILE", required=True, help="A .png, .svg or .pdf file.")
@options.values
@options.tree
def plot(**given: Any) -> None:
    """Draw a tree coloured by nearest site, or a route with its largest rise.

    \b
    Examples:
      treequery plot towns.csv --node town --parent toward --length km --sites kind=port -o a.png
      treequery plot towns.csv --node town --parent toward --length km \\
          --from Highfold --to Saltby --value price -o b.png
    """
    route = [given[name] is not None for name in ("start", "value", "to")]
    if any(route) and (not all(route[:2]) or given["sites"] is not None):
        raise click.UsageError("a route needs --from and --value, and takes no --sites")
    _run("plot", given)


@treequery.command()
@click.argument("problem", type=click.Choice(["climb", "merchant", "hotels"]))
@click.argument("path", metavar="[FILE]", default=files.STANDARD_INPUT)
def solve(problem: str, path: str) -> None:
    """Solve one of three contest problems. Input is standard input by default.

    \b
    climb     n; n values; n-1 edges, root 1; q; q times `x k`: the largest rise over k nodes up
    merchant  n; n prices; n-1 edges; q; q times `u v`: the largest rise from u to v
    hotels    n; n-1 edges; q; q times `u v`: the covering radius of u and v

    \b
    Example:
      echo 2  3 8  1 2  1  1 2 | treequery solve merchant
    """
    with terminal.attended(prints_answers=True), placed(files.name_of(path)):
        content = ThreadPoolExecutor(1).submit(files.whole_bytes, path)  # while Numba is imported
        from treequery import problems

        problems.solve(problem, content.result(), sys.stdout.buffer)
