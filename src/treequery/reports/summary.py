"""What a tree holds and what it lacks, as a table of two columns."""

import numpy as np
import polars as pl

from treequery.api.base import model_of
from treequery.api.tree import Tree
from treequery.errors import InputError, RangeError
from treequery.model.columns import to_series
from treequery.queries.values import lengths_of
from treequery.reports import choosing

_ROOTS_SHOWN = 10

Facts = dict[str, object]


def summary(tree: Tree, lengths_chosen: bool) -> pl.DataFrame:
    facts = _of_shape(tree)
    facts |= _of_lengths(tree) if lengths_chosen else {"lengths": "none given (--length)"}
    facts |= {f"column {name}": _of_column(tree, name) for name in tree.columns}
    values = [f"{fact:.12g}" if isinstance(fact, float) else str(fact) for fact in facts.values()]
    return pl.DataFrame({"property": list(facts), "value": values})


def _of_shape(tree: Tree) -> Facts:
    forest = model_of(tree).forest
    leaves = len(choosing.tips(tree).found)
    facts: Facts = {"nodes": len(tree), "trees": forest.trees, "leaves": leaves}
    if not forest.rooted:
        return facts | {"roots": "none given (--root)"}
    first_rows = np.sort(forest.row[forest.roots])[:_ROOTS_SHOWN].tolist()
    roots = " ".join(str(forest.ids.item(row)) for row in first_rows)
    more = " ..." if forest.trees > _ROOTS_SHOWN else ""
    return facts | {"roots": roots + more, "height in edges": forest.height}


def _of_lengths(tree: Tree) -> Facts:
    model = model_of(tree)
    lengths = lengths_of(model).data[model.forest.depth > 0]
    total = np.nansum(lengths) if lengths.dtype.kind == "f" else lengths.sum(dtype=object)
    missing, negative = np.count_nonzero(np.isnan(lengths)), np.count_nonzero(lengths < 0)
    facts: Facts
    if model.lengths is None:
        facts = {"lengths": "every edge counts as 1", "total length": total}
    else:
        facts = {"total length": total, "missing lengths": missing, "negative lengths": negative}
    if missing or negative or not np.isfinite(float(total)):
        return facts
    try:
        length, start, end = tree.diameter()
    except RangeError as error:
        return facts | {"diameter": error}
    ends = {"diameter from": start, "diameter to": end}
    return facts | {"diameter": length, **ends, "center": tree.center()}


def _of_column(tree: Tree, name: str) -> str:
    try:
        cells = to_series(name, model_of(tree).columns[name].load())
    except InputError:
        return "cannot be read"
    gaps = cells.null_count()
    if cells.dtype.is_integer():
        kind = "integers"
    elif cells.dtype.is_numeric():
        kind = "numbers"
        gaps += int(cells.is_nan().sum()) if cells.dtype.is_float() else 0
    else:
        kind = "text" if cells.dtype == pl.String else str(cells.dtype)
    return f"{kind}; {gaps} missing" if gaps else kind
