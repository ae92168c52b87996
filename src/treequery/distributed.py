"""A Dask frame of pairs, answered by the code that `pairs` runs on each chunk of a file."""

import operator
import pickle
import uuid
from collections.abc import Hashable, Iterable
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from treequery.api.base import model_of
from treequery.api.tree import Tree
from treequery.api.types import Count, Nodes, Place
from treequery.errors import InputError, MissingExtraError, placed
from treequery.inputs import number_text
from treequery.limits import require_polars
from treequery.model.columns import find_column
from treequery.reports.asking import Questions
from treequery.reports.pairs import Pairs
from treequery.reports.questions import Options
from treequery.runtime.lazy import once

if TYPE_CHECKING:
    import dask.dataframe as dd
    import pandas as pd

_JOBS_KEPT = 2  # by each worker, with their indexes
_jobs: dict[str, Pairs] = {}


def _as_numbers(cells: pl.Series) -> pl.Series:
    return number_text.parse(cells) if cells.dtype == pl.String else cells


def _answer(partition: "pd.DataFrame", pairs: Pairs) -> "pd.DataFrame":
    require_polars()
    columns = [str(label) for label in partition.columns]
    read = partition.set_axis(columns, axis="columns")[pairs.reads(columns)]
    with placed("the frame of pairs", lambda row: f"index {partition.index[row]}"):
        answers, _ = pairs.answer(pl.from_pandas(read), columns, _as_numbers)
    # Arrow's types tell no answer from NaN, and never round an id.
    added = {one.name: one.to_pandas(use_pyarrow_extension_array=True).array for one in answers}
    return partition.assign(**added)


def _answer_on_worker(partition: "pd.DataFrame", job: str, packed: bytes) -> "pd.DataFrame":
    for old in list(_jobs)[:-_JOBS_KEPT]:
        if old != job:
            _jobs.pop(old, None)
    return _answer(partition, once(_jobs, job, lambda: pickle.loads(packed)))


def dask_pairs(
    tree: Tree,
    frame: "dd.DataFrame",
    get: str | Iterable[str],
    ends: tuple[Hashable | None, Hashable | None] = (None, None),
    *,
    skip_unknown: bool = False,
    locate: bool = False,
    on: Place | None = None,
    skip_missing: bool = False,
    steps: Count | str | None = None,
    targets: Nodes | None = None,
) -> "dd.DataFrame":
    """A lazy Dask frame with answers added to each row, as `treequery pairs` adds them.

    Parameters
    ----------
    tree : Tree
    frame : dask.dataframe.DataFrame
        A row for each pair.
    get : str or list of str
        The questions of `treequery pairs --get`, such as `"lca"` or `"max_rise:price"`.
    ends : pair of column labels, optional
        Where routes start and end. By default the columns `from` and `to`, or else the first two.
    skip_unknown : bool
        Leave a row with an unknown id without answers.
    locate : bool
        Also add where each rise, fall, extreme or radius is.
    on : {"nodes", "edges"}, optional
        As for `Tree.along`.
    skip_missing : bool
        As for `Tree.along`.
    steps : int or str, optional
        Routes go so many edges toward the root. A str names a column of `frame`.
    targets : array of ids, optional
        The nodes that `covering_radius` serves.

    Returns
    -------
    dask.dataframe.DataFrame
        With a column for each question, named as it is. No answer is `<NA>`.

    Raises
    ------
    InputError
        At once, for a question, an option or a column that cannot be used.
    UnknownNodeError
        When the frame is computed, with the index of the row.
    MissingExtraError
        If Dask is not installed.

    Notes
    -----
    Each worker needs memory for the whole tree, which it indexes once. A row costs what its
    questions do.

    Examples
    --------
    >>> import dask.dataframe as dd
    >>> tree = tq.Tree.from_parents([-1, 0, 0, 1])
    >>> pairs = dd.from_dict({"from": [3, 3], "to": [1, 2]}, npartitions=2)
    >>> tq.dask_pairs(tree, pairs, ["hops", "lca"]).compute()
       from  to  hops  lca
    0     3   1     1    1
    1     3   2     3    0
    """
    try:
        import dask
    except ImportError:
        raise MissingExtraError.of("dask", "Dask") from None
    model_of(tree)  # refuses what is no tree
    if not hasattr(frame, "map_partitions"):
        raise InputError(f"frame must be a Dask DataFrame, not {type(frame).__name__}")
    labels = list(frame.columns)
    if len(set(map(str, labels))) < len(labels):
        raise InputError(f"two of the frame's columns read alike, in {labels}: rename one")
    if not isinstance(ends, tuple | list) or len(ends) != 2:
        raise InputError(f"ends must be a pair of column labels, not {ends!r}")
    start, end = (None if label is None else str(find_column(label, labels)) for label in ends)
    count = operator.index(steps) if isinstance(steps, np.integer) else steps
    options = Options(bool(locate), on, bool(skip_missing), count, targets)
    questions = Questions(tree, [get] if isinstance(get, str) else get, options, of_pairs=True)
    pairs = Pairs(questions, start, end, bool(skip_unknown))
    job = f"treequery-{uuid.uuid4().hex}"
    packed = dask.delayed(pickle.dumps(pairs), name=job, traverse=False)
    meta = _answer(frame._meta, pairs)
    return frame.map_partitions(_answer_on_worker, f"job of {job}", packed, meta=meta)
