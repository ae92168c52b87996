"""Threads, processes, pickles and Ctrl-C."""

import pickle
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import treequery as tq
from processes import PATIENCE, TOWNS, output_of, script, start
from shapes import parents_of
from treequery.runtime import threads

N = 80_000


def then(f, g):
    return g[0] * f[0], g[0] * f[1] + g[1]


def questions():
    """Calls on one new tree, none of whose indexes is built."""
    rng = np.random.default_rng(0)
    ids, parents = np.array([f"n{i}" for i in range(N)], object), parents_of("deep", N, rng)
    tree = tq.Tree.from_parents(ids[np.maximum(parents, 0)], rng.random(N), ids)
    (u, v), prices = ids[rng.integers(0, N, (2, N))], tree.along(rng.integers(0, 99, N))
    return [
        lambda: tree.lca(u, v),
        lambda: tree.distance(u, v),
        lambda: tree.distance(u[0], v[0]),
        lambda: prices.max_rise(u, steps=70),
        lambda: tree.covering_radius(np.column_stack([u, v])),
        lambda: tree.nearest_site(u[:9]).site,
        lambda: tree.place_sites(9).sites,
    ]


def test_many_threads_on_one_new_tree():
    tq.set_threads(1)
    try:
        expected = [ask() for ask in questions()] * 3
    finally:
        tq.set_threads(None)
    asks = questions() * 3
    barrier = threading.Barrier(len(asks))
    with ThreadPoolExecutor(len(asks)) as pool:
        found = list(pool.map(lambda ask: (barrier.wait(), ask())[1], asks))
    assert all(map(np.array_equal, found, expected))


def test_the_limit_on_threads(monkeypatch):
    def workers(count):
        seen = set()
        threads.spread(lambda lo, hi: seen.add(threading.get_ident()), count)
        return seen

    assert workers(threads.CHUNK) == {threading.get_ident()}
    monkeypatch.setenv("TREEQUERY_THREADS", "1")
    assert workers(10**8) == {threading.get_ident()}
    monkeypatch.setenv("TREEQUERY_THREADS", "many")
    with pytest.raises(tq.InputError, match="TREEQUERY_THREADS"):
        workers(10**8)
    with pytest.raises(tq.InputError):
        tq.set_threads(0)


def test_pickles_leave_out_indexes(write):
    tree = tq.read(TOWNS[0], "town", "toward", "km")
    newick, affine = tq.read(write("t.nwk", "(A:1,B:2);")), tq.Monoid(then, (1, 0))
    objects = tree, tree.along("price"), tree.along("price", "people"), tree.subtrees("people")

    def answers(tree, prices, maps, below, newick, affine):
        ends = "Highfold", "Saltby"
        found = tree.distance(*ends), tree.center(), prices.max_rise(*ends), below.sum("Saltby")
        return found, maps.fold(affine, *ends), newick.distance("A", "B"), list(newick["label"])

    size = len(pickle.dumps(objects))
    expected = answers(*objects, newick, affine)
    assert answers(*pickle.loads(pickle.dumps((*objects, newick, affine)))) == expected
    assert len(pickle.dumps(objects)) == size


def test_errors_survive_a_pickle():
    with pytest.raises(tq.UnknownNodeError) as caught:
        tq.Tree.from_parents([-1]).depth([0, 5])
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_a_child_process_after_a_threaded_query(write, method):
    rows = "".join(f"n{i},n{i // 2},{i % 97}\n" for i in range(10**5))
    code = """
import multiprocessing, sys, numpy as np, treequery as tq

def total(prices):
    return prices.max_rise(np.array([f"n{i}" for i in range(10**5)], object), "n0").sum()

if __name__ == "__main__":
    prices = tq.read(sys.argv[1], "id", "up").along("price")
    expected = total(prices)
    with multiprocessing.get_context(sys.argv[2]).Pool(2) as pool:
        print(pool.map(total, [prices] * 2) == [expected] * 2)
"""
    job = start(write("job.py", code), write("t.csv", f"id,up,price\n{rows}"), method)
    assert output_of(job) == "True"


def test_helper_threads_really_run():
    if threads.thread_count() < 2:
        pytest.skip("there is one core")
    both = threading.Barrier(2, timeout=PATIENCE)
    seen = set()
    threads.spread(lambda lo, hi: (seen.add(threading.get_ident()), both.wait()), 2, 1)
    assert len(seen) == 2


def test_the_earliest_error_is_raised():
    def fail(lo, hi):
        if lo >= 40:
            raise ValueError(lo)

    for _ in range(50):
        with pytest.raises(ValueError, match=r"^40$"):
            threads.spread(fail, 1000, 1)


def test_a_thousand_interrupts_at_random_moments():
    code = """
        import signal, numpy as np, treequery as tq
        rng = np.random.default_rng(0)
        parents, (u, v) = np.arange(-1, 99_999), rng.integers(0, 10**5, (2, 200_000))
        expected = tq.Tree.from_parents(parents).lca(u, v)
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        tree = tq.Tree.from_parents(parents)
        for count, delay in enumerate(rng.uniform(1e-5, 2e-3, 1000)):
            try:
                signal.setitimer(signal.ITIMER_REAL, delay, 0.5)  # one in a callback is lost
                while True:
                    tree = tree if count % 2 else tq.Tree.from_parents(parents)
                    assert (tree.lca(u, v) == expected).all()
            except KeyboardInterrupt:
                signal.setitimer(signal.ITIMER_REAL, 0)
        print((tree.lca(u, v) == expected).all())
    """
    assert output_of(script(code)) == "True"


def test_a_thread_that_outlives_the_main_thread():
    code = """
        import threading, numpy as np, treequery as tq
        def work():
            threading.main_thread().join()
            tree = tq.Tree.from_parents(np.arange(-1, 299_999))
            print(tree.hops(tree.nodes, 0).max())
        tq.Tree.from_parents([-1]).hops([0], 0)
        threading.Thread(target=work).start()
    """
    assert output_of(script(code)) == "299999"
