"""What each command does, once its options are parsed. Importing this loads Numba and Polars."""

import math
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import polars as pl

from treequery.api.base import model_of
from treequery.api.reading import read
from treequery.api.tree import Tree
from treequery.errors import InputError, placed
from treequery.inputs.cells import Cells, floats, gaps
from treequery.io import files
from treequery.io.formats import saved
from treequery.io.tables import writing
from treequery.model.forest import Found
from treequery.plotting import pictures
from treequery.reports import outputs
from treequery.reports.dataset import Dataset
from treequery.reports.questions import Options, Questions

_NAMING_FILES = ("path", "pairs", "values", "sites", "candidates", "targets", "existing", "only")


def run(name: str, given: SimpleNamespace) -> None:
    _protect_inputs(given)
    data, tally = _load(given), outputs.Tally()
    # An error that gives a row and no file is about a column of the tree.
    with placed(files.name_of(given.path), lambda row: f"row {row + 1}", only_rows=True):
        _JOBS[name](data, given, tally)
    given.notes += tally.lines()


def _protect_inputs(given: SimpleNamespace) -> None:
    if given.output is None or not Path(given.output).is_file():
        return
    for name in filter(None, (getattr(given, option, None) for option in _NAMING_FILES)):
        for path in (name, name.rpartition(":")[0]):
            if files.is_same(path, given.output):
                raise InputError(f"{given.output} is an input of this command: write another file")


def _load(given: SimpleNamespace) -> Dataset:
    if given.length is not None and given.unit_lengths:
        raise InputError("give either --length or --unit-lengths")
    named = ("node", "parent", "length", "source", "target", "format", "tree")
    tree = read(given.path, root=given.root or None, **{n: getattr(given, n) for n in named})
    if given.unit_lengths:
        tree = tree.with_lengths(None)
    data = Dataset(_mended(tree, given.fill_length, given.clip_negative), given.unit_lengths)
    if getattr(given, "values", None) is not None:
        data.join(given.values, given.values_id, given.skip_unknown)
    return data


def _mended(tree: Tree, fill: float | None, clip: bool) -> Tree:
    lengths = model_of(tree).lengths
    if lengths is None or (fill is None and not clip):
        return tree
    if fill is not None:
        if not math.isfinite(fill):
            raise InputError(f"--fill-length must be a finite number, not {fill}")
        stays_whole = lengths.data.dtype.kind == "i" and fill.is_integer() and abs(fill) < 2**53
        data = lengths.data if stays_whole else floats(lengths, "lengths")
        lengths = Cells(np.where(gaps(lengths), data.dtype.type(fill), data))
    return tree.with_lengths(
        lengths._replace(data=np.maximum(lengths.data, 0)) if clip else lengths
    )


def _select(data: Dataset, choice: str | None) -> Found | None:
    return None if choice is None else data.select(choice)


def _or_tips(data: Dataset, choice: str | None) -> Found | None:
    """Only a phylogeny's tips can be sampled, or need to be served."""
    return _select(
        data, choice or ("tips" if model_of(data.tree).origin.format == "newick" else None)
    )


def _questions(data: Dataset, given: SimpleNamespace, of_pairs: bool) -> Questions:
    targets = _select(data, given.targets) if of_pairs else None
    options = Options(given.locate, given.on, given.skip_missing, given.steps, targets)
    return Questions(data, given.get, of_pairs, options)


def _info(data: Dataset, given: SimpleNamespace, tally: outputs.Tally) -> None:
    writing.write([outputs.summary(data)], given.output)


def _pairs(data: Dataset, given: SimpleNamespace, tally: outputs.Tally) -> None:
    pairs = outputs.Pairs(
        _questions(data, given, True), (given.start, given.to), given.skip_unknown
    )
    writing.write(outputs.of_pairs(pairs, given.pairs, tally), given.output)


def _nodes(data: Dataset, given: SimpleNamespace, tally: outputs.Tally) -> None:
    nodes = data.select(given.only or "all")
    writing.write(outputs.of_nodes(_questions(data, given, False), nodes, tally), given.output)


def _nearest(data: Dataset, given: SimpleNamespace, tally: outputs.Tally) -> None:
    sites, nodes = data.select(given.sites), data.select(given.only or "all")
    writing.write(outputs.nearest(data, sites, nodes, given.among, tally), given.output)


def _place(data: Dataset, given: SimpleNamespace, tally: outputs.Tally) -> None:
    data.require_lengths("place")
    limits = _or_tips(data, given.candidates), _or_tips(data, given.targets)
    sites, radius = data.tree.place_sites(
        given.k, given.radius, *limits, _select(data, given.existing)
    )
    table = pl.DataFrame([pl.Series("site", sites.tolist(), data.ids.dtype)])
    writing.write([table.with_columns(radius=pl.Series([radius] * len(sites)))], given.output)
    given.notes.append(f"{len(sites)} new site{'s' * (len(sites) != 1)}; radius {radius:.12g}")


def _convert(data: Dataset, given: SimpleNamespace, tally: outputs.Tally) -> None:
    if given.output is not None and files.suffix(given.output) == "parquet":
        tree = data.tree.with_lengths(data.tree.lengths) if given.unit_lengths else data.tree
        return tree.save(given.output)
    table, notes = saved.as_table(model_of(data.tree))
    if notes.lone:
        raise InputError(f"only .parquet can keep the node {notes.lone[0]!r}, which has no edge")
    as_written = [
        c.as_written for _, c in model_of(data.tree).columns.items() if c.as_written is not None
    ]
    return writing.write([table.with_columns(*as_written)], given.output)


def _plot(data: Dataset, given: SimpleNamespace, tally: outputs.Tally) -> None:
    if given.start is None:
        data.require_lengths("a picture of the tree")
        sites: Any = _select(data, given.sites) or ()
        figure = pictures.plot_coverage(data.tree, sites, _or_tips(data, given.targets))
    else:
        ends = [data.node(end) for end in (given.start, given.to) if end is not None]
        options = {"on": given.on, "skip_missing": given.skip_missing, "name": given.value}
        figure = pictures.plot_route(data.tree, data.values(given.value), *ends, **options)
    pictures.save(figure, given.output)


_JOBS = {
    "info": _info,
    "pairs": _pairs,
    "nodes": _nodes,
    "nearest": _nearest,
    "place": _place,
    "convert": _convert,
    "plot": _plot,
}
