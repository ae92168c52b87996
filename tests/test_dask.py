import os
import signal
from pathlib import Path

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from dask.distributed import Client, LocalCluster

import treequery as tq
from processes import TOWNS

GET = ["distance", "lca", "max_rise:price"]


@pytest.fixture
def tree():
    return tq.read(TOWNS[0], "town", "toward", "km")


def die_once(partition, marker, partition_info=None):
    if partition_info and partition_info["number"] == 6 and not Path(marker).exists():
        Path(marker).touch()
        os.kill(os.getpid(), signal.SIGKILL)
    return partition


def jobs_held():
    from treequery.distributed import _jobs

    return len(_jobs)


def test_a_worker_killed_midway(tree, cli, tmp_path):
    u, v = np.random.default_rng(0).choice(tree.nodes, (2, 6000))
    table = pd.DataFrame({"u": u, "v": v})
    table.to_csv(tmp_path / "pairs.csv", index=False)
    local = cli("pairs", *TOWNS, tmp_path / "pairs.csv", "--locate", *(f"--get={g}" for g in GET))
    frame = dd.from_pandas(table, npartitions=12)
    frame = frame.map_partitions(die_once, str(tmp_path / "died"), meta=frame._meta)
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **loopback) as cluster,
        Client(cluster) as client,
    ):
        answers = tq.dask_pairs(tree, frame, GET, locate=True).compute()
        assert max(client.run(jobs_held).values()) == 1
    assert (tmp_path / "died").exists()
    assert answers.to_csv(index=False) == local.out


def test_unknown_ids_and_no_answers():
    forest = tq.Tree.from_parents([None, 2**60 + 1, None], ids=[2**60 + 1, 2, 3])
    table = pd.DataFrame({"note": "x", "a": [2, 2, 9], "b": [2**60 + 1, 3, 2]}, index=[5, 6, 7])
    frame, ends = dd.from_pandas(table, npartitions=2), ("a", "b")
    answers = tq.dask_pairs(forest, frame, "lca", ends, skip_unknown=True).compute()
    assert answers["lca"].tolist() == [2**60 + 1, pd.NA, pd.NA]
    with pytest.raises(tq.UnknownNodeError, match=r"index 7.* 9"):
        tq.dask_pairs(forest, frame, "lca", ends).compute()


def test_labels_that_are_integers():
    path = tq.Tree.from_parents([-1, 0, 1, 2])
    frame = dd.from_pandas(pd.DataFrame({"x": [3], 0: [0], 1: [1]}), npartitions=1)
    assert tq.dask_pairs(path, frame, "hops", (0, 1)).compute()["hops"].tolist() == [1]
    assert tq.dask_pairs(path, frame, "hops", (None, 0)).compute()["hops"].tolist() == [3]


def test_ends_go_by_name_and_steps_are_any_integer_or_a_column(tree):
    table = pd.DataFrame({"to": ["Saltby"], "from": ["Highfold"], "k": ["2"], "note": [{1}]})
    frame = dd.from_pandas(table, npartitions=1)

    def answer(question, **options):
        return tq.dask_pairs(tree, frame, question, **options).compute()[question].item()

    assert answer("max_rise:price") == 22
    assert answer("sum:km", steps=np.int64(1)) == 21
    assert answer("sum:km", steps="k") == 37
    assert answer("jump:k") == "Millbrook"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"get": "width"}, "choose from"),
        ({"get": "hops", "on": "edges"}, "changes none"),
        ({"get": "hops", "ends": ("a", "c")}, "no column 'c'"),
        ({"get": "hops", "ends": "ab"}, "a pair"),
        ({"get": "sum:km", "steps": 1.5}, "steps"),
    ],
)
def test_a_bad_argument_is_refused_at_once(tree, options, message):
    frame = dd.from_dict({"a": ["Saltby"], "b": ["Owlden"]}, npartitions=1)
    with pytest.raises(tq.InputError, match=message):
        tq.dask_pairs(tree, frame, **options)
