"""The commands' names, options and help. What each does is the function of its name in `jobs`."""

import click

from treequery import __version__
from treequery.cli import options, solving, terminal

_NODES = "NODES is a file of ids (or FILE:COLUMN), `tips`, `all`, COLUMN=VALUE, or ID,ID,..."


def _run(name: str, given: dict[str, object]) -> int:
    with terminal.attended(prints_answers=given["output"] == "-"):
        from treequery.cli import jobs

        status, notes = jobs.run(name, given)
    for note in notes:
        terminal.say(note)
    return status


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(__version__, prog_name="treequery")
def treequery() -> None:
    """Answer many questions about one tree or forest.

    TREE is a table (.csv, .tsv, .txt, .parquet, .xlsx, .gpkg, .sqlite), Newick, NEXUS, SWC, a
    taxdump or a saved tree. Name a table's columns with --node and --parent, with --source and
    --target, or with --path.

    \b
    Example:
      treequery pairs tree.nwk pairs.csv --get distance --get lca
    """


@options.and_tree
@treequery.command()
@options.tree_argument
@options.output
def info(**given: object) -> int:
    """Show a tree's size, roots, height, lengths, columns and gaps.

    \b
    Example:
      treequery info towns.csv --node town --parent toward --length km
    """
    return _run("info", given)


@treequery.command()
@options.tree_argument
@options.output
@options.tree_file
def check(**given: object) -> int:
    """List every fault of a file that should be a tree. The exit status is 1 if there is any.

    \b
    Example:
      treequery check towns.csv --node town --parent toward --length km
    """
    return _run("check", given)


@options.and_tree
@treequery.command(epilog=_NODES)
@options.tree_argument
@options.nodes("--subtree", help="Keep these nodes and all below them.")
@options.nodes("--select", help="Keep just these, each below its nearest kept ancestor.")
@options.nodes("--prune", help="Keep these and their common ancestors, so that distances stay.")
@options.flag("--simplify", help="Take out the nodes that have exactly one child.")
@click.option("--reroot", metavar="ID", multiple=True, help="Make this the root of its tree.")
@options.flag("--midpoint", help="Root each tree halfway along its longest route.")
@click.option(
    "-o",
    "--output",
    metavar="FILE",
    default="-",
    help="Write .parquet, Newick, .swc, .csv, .tsv or .xlsx. [default: CSV on standard output]",
)
def convert(**given: object) -> int:
    """Write a tree, or a part of it, in another format. A .parquet file opens with no options.

    The changes are made in the order in which they are listed below.

    \b
    Examples:
      treequery convert towns.csv --node town --parent toward --length km -o towns.parquet
      treequery convert tree.nex --prune keep.txt --midpoint -o small.nwk
    """
    if given["reroot"] and given["midpoint"]:
        raise click.UsageError("give either --reroot or --midpoint")
    return _run("convert", given)


@options.and_tree
@treequery.command(epilog=_NODES)
@options.tree_argument
@click.argument("pairs")
@options.ends
@options.questions
@options.nodes("--targets", help="The nodes that covering_radius serves. [default: all]")
@options.output
def pairs(**given: object) -> int:
    """Add answers to each row of a table of pairs, which may be of any length.

    \b
    WHAT is one of:
      distance, hops, lca, is_ancestor, jump:K, covering_radius
      max_rise:COLUMN, and likewise max_fall, min, max, sum, mean and product

    \b
    Example:
      treequery pairs towns.csv trips.csv --node town --parent toward --length km \\
          --get distance --get max_rise:price --locate
    """
    if not given["get"]:
        raise click.UsageError("say what to add with --get, as in --get distance")
    return _run("pairs", given)


@options.and_tree
@treequery.command(epilog=_NODES)
@options.tree_argument
@options.questions
@options.only
@options.column("--label", help="What lineage and path_text show of a node. [default: its id]")
@options.several("--levels", "A,B,...", help="The levels that lineage shows. [default: all]")
@options.nodes("--targets", help="The nodes that total_distance goes to. [default: all]")
@options.nodes("--sites", help="The nodes that count_within counts. [default: all]")
@options.column("--weights", help="What a node counts for in total_distance and count_within.")
@options.choice("--method", "diameter", "single", help="How to cluster. [default: diameter]")
@options.output
def nodes(**given: object) -> int:
    """Write a row of answers for each node. Routes go from the node to its root.

    \b
    WHAT is one of:
      parent, root, depth, ancestor:K, root_distance, eccentricity
      size, leaf_count, child_count, height, strahler
      max_rise:COLUMN, and likewise max_fall, min, max, sum, mean and product
      subtree_sum:COLUMN, and likewise subtree_min, subtree_max and subtree_mean
      lineage, a column for each depth; lineage:COLUMN, one for each of its levels; path_text
      total_distance, count_within:R
      cluster:D, a number for each group of tips (or of --only) no wider than D
      lca_of:COLUMN, the common ancestor of all nodes with the same cell
      column:COLUMN, the cell itself

    \b
    Example:
      treequery nodes towns.csv --node town --parent toward --get depth --get subtree_sum:people
    """
    return _run("nodes", given)


@options.and_tree
@treequery.command()
@options.tree_argument
@click.argument("members")
@click.option("--by", metavar="COLUMN", required=True, help="The column that names the groups.")
@options.get
@options.flag("--to-root", help="Count the way to the root in spanned_length: Faith's diversity.")
@options.column("--label", help="What lca shows of a node. [default: its id]")
@options.output
def groups(**given: object) -> int:
    """Write a row of answers for each group of nodes.

    MEMBERS has a row for each member of each group, and ids may repeat. Its column of ids is the
    one named as the tree's is, or else the first beside --by; MEMBERS:COLUMN names another.

    \b
    WHAT is one of:
      lca, spanned_length, count

    \b
    Example:
      treequery groups taxdump hits.csv --by read --get lca --get count --label name
    """
    if not given["get"]:
        raise click.UsageError("say what to add with --get, as in --get lca")
    return _run("groups", given)


@options.and_tree
@treequery.command(epilog=_NODES.replace("NODES is", "SITES, like NODES, is"))
@options.tree_argument
@click.argument("sites")
@click.option("-k", type=int, metavar="N", help="Write the N nearest sites, a row for each.")
@click.option("--within", type=options.number, metavar="R", help="Write the sites within R.")
@options.flag("--exclude-self", help="A site is not its own neighbour.")
@options.choice(
    "--among",
    *("all", "ancestors", "descendants"),
    default="all",
    help="Look in every direction, only toward the root, or only away from it.",
)
@options.only
@options.output
def nearest(**given: object) -> int:
    """Write each node's nearest sites, and the distances to them.

    \b
    Examples:
      treequery nearest towns.csv kind=port --node town --parent toward --length km
      treequery nearest tree.nwk tips --only tips -k 10 --exclude-self
    """
    return _run("nearest", given)


@options.and_tree
@treequery.command()
@options.tree_argument
@click.argument("pairs")
@options.ends
@options.flag("--to-root", help="Routes end at the root, so PAIRS needs one column of ids.")
@options.column("--weights", help="The column of PAIRS with what each route carries. [default: 1]")
@options.choice("--on", "edges", "nodes", default="edges", help="A row for each edge, or node.")
@options.output
def loads(**given: object) -> int:
    """Write how many routes use each edge, or their total weight. PAIRS may be of any length.

    \b
    Example:
      treequery loads towns.csv trips.csv --node town --parent toward
    """
    if given["to_root"] and given["end"] is not None:
        raise click.UsageError("give either --to or --to-root")
    return _run("loads", given)


@options.and_tree
@treequery.command(epilog=_NODES)
@options.tree_argument
@click.option("-k", type=int, metavar="N", help="Do the best that N new sites can.")
@click.option(
    "--radius", type=options.number, metavar="R", help="Use the fewest new sites within R."
)
@options.choice(
    "--objective",
    *("radius", "sum"),
    default="radius",
    help="Make the largest distance to a site least, or the sum of the distances.",
)
@options.column("--weights", help="What each target counts for in the sum.")
@options.choice(
    "--among",
    *("all", "ancestors"),
    default="all",
    help="A site serves in every direction, or only what lies below it.",
)
@options.nodes("--candidates", help="Where sites may stand. [default: all; for Newick, tips]")
@options.nodes("--targets", help="The nodes to serve. [default: all; for Newick, tips]")
@options.nodes("--existing", help="Sites that are there already.")
@options.output
def place(**given: object) -> int:
    """Choose the best sites, and write them with the radius or the total that they reach.

    \b
    Example:
      treequery place towns.csv --node town --parent toward --length km -k 3
    """
    if (given["k"] is None) == (given["radius"] is None):
        raise click.UsageError("give either -k or --radius")
    return _run("place", given)


@options.and_tree
@treequery.command(epilog=_NODES)
@options.tree_argument
@options.column("--color", help="Colour the tree by this column.")
@options.choice("--layout", "rectangular", "radial", help="How to lay the tree out.")
@options.several("--xy", "X,Y", help="Draw each node where these two columns say.")
@options.nodes("--labels", help="Name these nodes.")
@options.column("--label", "label_by", help="What to call the nodes. [default: their ids]")
@options.nodes("--sites", help="Colour the tree by the nearest of these.")
@options.nodes("--targets", help="The nodes to serve. [default: all; for Newick, tips]")
@click.option("--from", "start", metavar="ID", help="Draw the route from this node instead.")
@click.option("--to", "end", metavar="ID", help="Where the route ends. [default: the root]")
@options.column("--value", help="What to draw along the route.")
@options.routes
@click.option("-o", "--output", metavar="FILE", required=True, help="A .png, .svg or .pdf file.")
def plot(**given: object) -> int:
    """Draw a tree, coloured by a column or by nearest site; or a route with its largest rise.

    \b
    Examples:
      treequery plot towns.parquet --color kind --layout radial -o a.png
      treequery plot towns.parquet --sites kind=port -o b.png
      treequery plot towns.parquet --from Highfold --to Saltby --value price -o c.png
    """
    return _run("plot", given)


@treequery.command()
@click.argument("problem", type=click.Choice(solving.PROBLEMS))
@click.argument("path", metavar="[FILE]", default="-")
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
    solving.solve(problem, path)
