"""A Dask frame of pairs, answered by the code that `pairs` runs on each chunk of a file."""

import pickle
import uuid
from collections.abc import Iterable
from typing import Any

import polars as pl

from treequery.api.tree import Tree
from treequery.errors import MissingExtraError, placed
from treequery.reports.dataset import Dataset
from treequery.reports.outputs import Pairs
from treequery.reports.questions import Options, Questions
from treequery.runtime.lazy import once

_JOBS_KEPT = 2  # by each worker, with their indexes
_jobs: dict[str, Pairs] = {}


def _answer(partition: Any, pairs: Pairs) -> Any:
    frame = pl.from_pandas(partition.rename(columns=str)[pairs.reads(map(str, partition.columns))])
    with placed("the frame of pairs", lambda row: f"index {partition.index[row]}"):
        columns = pairs.answer(frame)
    # Arrow's types tell no answer from NaN, and never round an id.
    added = {c.name: c.to_pandas(use_pyarrow_extension_array=True).array for c in columns}
    return partition.assign(**added)


def _answer_on_worker(partition: Any, job: str, packed: bytes) -> Any:
    for old in [old for old in list(_jobs)[:-_JOBS_KEPT] if old != job]:
        _jobs.pop(old, None)
    return _answer(partition, once(_jobs, job, lambda: pickle.loads(packed)))


def dask_pairs(
    tree: Tree,
    frame: Any,
    get: str | Iterable[str],
    ends: tuple[str | None, str | None] = (None, None),
    *,
    skip_unknown: bool = False,
    **options: Any,
) -> Any:
    """A lazy Dask frame with a column added for each of `get`, as `treequery pairs --get` adds.

    `ends` names the columns of ids, by default the first two. The options are `locate`, `on`,
    `skip_missing`, `steps` and `targets`. No answer is `<NA>`. Each worker indexes the tree once.
    """
    try:
        import dask
    except ImportError:
        raise MissingExtraError.of("dask", "Dask") from None
    typed = [get] if isinstance(get, str) else get
    pairs = Pairs(
        Questions(Dataset(tree, True), typed, True, Options(**options)), ends, skip_unknown
    )
    job = f"treequery-{uuid.uuid4().hex}"
    packed = dask.delayed(pickle.dumps(pairs), name=job, traverse=False)
    meta = _answer(frame._meta, pairs)
    return frame.map_partitions(_answer_on_worker, f"job of {job}", packed, meta=meta)
