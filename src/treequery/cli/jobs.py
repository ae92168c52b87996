"""What each command does. A job's keywords are the options that `commands` declares for it.

Each imports its own report, so that no command waits for those of the others.
"""

import contextlib
from collections.abc import Callable
from typing import Any, Literal, TypedDict, Unpack

import polars as pl

import treequery as tq
from treequery.api.neighbours import Among
from treequery.api.types import Place
from treequery.cli.options import Amendments, TreeFile
from treequery.cli.workspace import Workspace, protect
from treequery.errors import InputError
from treequery.io.tables import writing
from treequery.reports import choosing
from treequery.reports.columns import in_chunks

DONE, FAULTS_FOUND = 0, 1


def run(name: str, given: dict[str, Any]) -> tuple[int, list[str]]:
    """The exit status, and the lines for standard error."""
    file, output = TreeFile(*map(given.pop, TreeFile._fields)), given.pop("output")
    if name == "check":
        return check(file, output), []
    work = Workspace(file, Amendments(*map(given.pop, Amendments._fields)), output)
    with work.placing_errors():
        _JOBS[name](work, **given)
    return DONE, work.closing_lines()


def check(file: TreeFile, output: str) -> int:
    protect(file.path, output)
    faults = tq.check(file.path, **{k: v for k, v in file._asdict().items() if k != "path"})
    with contextlib.suppress(BrokenPipeError):  # the status still says what was found
        writing.write(in_chunks(faults), output)
    return FAULTS_FOUND if len(faults) else DONE


def info(work: Workspace) -> None:
    from treequery.reports.summary import summary

    work.write([summary(work.tree, work.lengths_chosen)])


def convert(
    work: Workspace,
    subtree: str | None,
    select: str | None,
    prune: str | None,
    simplify: bool,
    reroot: tuple[str, ...],
    midpoint: bool,
) -> None:
    if midpoint:
        work.require_lengths("--midpoint")
    has_lengths = work.lengths_chosen
    if subtree is not None:
        work.tree = work.tree.subtree(work.nodes(subtree))
    if select is not None:
        work.tree = work.tree.select(work.nodes(select))
    if prune is not None:
        work.tree = work.tree.prune(work.nodes(prune))
    if simplify:
        work.tree = work.tree.simplify(keep=choosing.typed(work.tree, list(reroot)))
    if reroot:
        work.tree = work.tree.reroot(choosing.typed(work.tree, list(reroot)))
    if midpoint:
        work.tree = work.tree.reroot_at_midpoint()
    if not has_lengths:  # merged edges have counted their hops, which are no distances
        work.tree = work.tree.with_lengths(None)
    work.save_tree()


class RouteOptions(TypedDict):
    locate: bool
    steps: str | None
    on: Place | None
    skip_missing: bool


def pairs(
    work: Workspace,
    pairs: str,
    start: str | None,
    end: str | None,
    get: tuple[str, ...],
    targets: str | None,
    **route: Unpack[RouteOptions],
) -> None:
    from treequery.reports.asking import Questions
    from treequery.reports.pairs import Pairs, pair_chunks
    from treequery.reports.questions import Options

    options = Options(targets=work.nodes_if_given(targets), **route)
    file = work.routes_file(pairs)
    questions = Questions(work.tree, get, options, of_pairs=True)
    work.require_lengths(*questions.using_lengths)
    work.write(pair_chunks(Pairs(questions, start, end, file.skip_unknown), file))


def nodes(
    work: Workspace,
    get: tuple[str, ...],
    only: str,
    label: str | None,
    levels: list[str] | None,
    targets: str | None,
    sites: str | None,
    weights: str | None,
    method: Literal["diameter", "single"] | None,
    **route: Unpack[RouteOptions],
) -> None:
    from treequery.reports.asking import Questions
    from treequery.reports.nodes import node_table
    from treequery.reports.questions import Options

    options = Options(
        targets=work.nodes_if_given(targets),
        sites=work.nodes_if_given(sites),
        weights=weights,
        label=label,
        levels=levels,
        method=method,
        **route,
    )
    questions = Questions(work.tree, get, options, of_pairs=False)
    work.require_lengths(*questions.using_lengths)
    work.write(in_chunks(node_table(questions, work.nodes(only), work.tally)))


def groups(
    work: Workspace, members: str, by: str, get: tuple[str, ...], to_root: bool, label: str | None
) -> None:
    from treequery.reports.groups import group_table, parse_group_questions

    asked = parse_group_questions(get)
    if "spanned_length" in asked.values():
        work.require_lengths("spanned_length")
    elif to_root:
        raise InputError("--to-root changes none of these answers; it goes with spanned_length")
    if label is not None and "lca" not in asked.values():
        raise InputError("--label changes none of these answers; it goes with lca")
    table = group_table(work.tree, work.id_file(members), by, asked, to_root, label)
    work.write(in_chunks(table))


def nearest(
    work: Workspace,
    sites: str,
    k: int | None,
    within: float | None,
    exclude_self: bool,
    among: Among,
    only: str,
) -> None:
    from treequery.reports.neighbours import Search

    work.require_lengths("nearest")
    search = Search(work.tree, work.nodes(sites), among, exclude_self)
    nodes = work.nodes(only)
    if within is None:
        work.write(search.nearest(nodes, k, work.tally))
    else:
        work.write(search.within(nodes, within, k))


def loads(
    work: Workspace,
    pairs: str,
    start: str | None,
    end: str | None,
    to_root: bool,
    weights: str | None,
    on: Place,
) -> None:
    from treequery.reports.ends import Ends
    from treequery.reports.loads import load_table

    ends = Ends(start, end, both=not to_root)
    work.write(in_chunks(load_table(work.tree, work.routes_file(pairs), ends, weights, on)))


def place(
    work: Workspace,
    k: int | None,
    radius: float | None,
    objective: Literal["radius", "sum"],
    weights: str | None,
    among: Literal["all", "ancestors"],
    candidates: str | None,
    targets: str | None,
    existing: str | None,
) -> None:
    work.require_lengths("place")
    # A tip serves only itself where a site serves what is below it.
    allowed = work.nodes_or_tips(candidates) if among == "all" else work.nodes_if_given(candidates)
    served, present = work.nodes_or_tips(targets), work.nodes_if_given(existing)
    best = work.tree.place_sites(  # type: ignore[call-overload, misc]  # it checks what goes together
        k, radius, allowed, served, present, objective=objective, weights=weights, among=among
    )
    (sites, score), score_name = best, best._fields[1]
    kind = pl.String if sites.dtype == object else pl.Int64
    table = pl.DataFrame({"site": pl.Series(sites.tolist(), dtype=kind)})
    work.write([table.with_columns(pl.Series(score_name, [score] * len(sites)))])
    work.notes.append(f"{len(sites)} new site{'s' * (len(sites) != 1)}; {score_name} {score:.12g}")


def plot(work: Workspace, **options: object) -> None:
    from treequery.cli import drawing

    drawing.plot(work, **options)


_JOBS: dict[str, Callable[..., None]] = {
    job.__name__: job for job in (info, convert, pairs, nodes, groups, nearest, loads, place, plot)
}
