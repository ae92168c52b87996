"""After updates, an object answers as a fresh one with its values, and as the naive twin does."""

import copy
import functools
import itertools
import math
import pickle
import sys
import threading

import numpy as np
import pandas as pd
import pytest

import treequery as tq
from naive import Naive, aggregate
from processes import output_of, script
from shapes import SHAPES, all_forests, near_and_far_pairs, twins
from test_routes import AFFINE, NAMES, P, check, same, then

LINE = tq.Tree.from_parents([-1, 0, 1, 2])
QUESTIONS = [(name, False) for name in (*NAMES, "product")] + [(name, True) for name in NAMES[:4]]
NEW_VALUES = {
    "narrow": [-3, -1, 0, 1, 2, 3],
    "widening": [-3, 0, 1, 2, 2**31, -(2**33), 2**40],
    "gaps": [-3, -1, 0, 1, 2, 3, None],
    "floats": [-1.5, 0.25, 1, 2.0, math.nan, None],
}


def places_with_values(naive, on):
    return [x for x in range(naive.n) if on == "nodes" or naive.parents[x] >= 0]


def update_some(target, values, places, choices, rng):
    """One update or a few, in one of the forms that they can take."""
    nodes = rng.choice(places, rng.choice([1, 1, 4, 30]))
    new = [choices[i] for i in rng.integers(0, len(choices), len(nodes))]
    if len(nodes) == 1:
        target.update(int(nodes[0]), new[0])
    else:
        target.update(nodes, np.array(new) if rng.random() < 0.5 else new)
    for x, value in zip(nodes, new, strict=True):
        values[x] = value


def as_numbers(values):
    return np.array([math.nan if value is None else value for value in values], object)


@pytest.mark.parametrize("on", ["nodes", "edges"])
@pytest.mark.parametrize(
    ("kind", "skip"),
    [("narrow", False), ("widening", False), ("gaps", False), ("gaps", True), ("floats", True)],
)
def test_routes_against_the_naive_twin(kind, skip, on):
    for shape, n in zip(SHAPES, itertools.cycle([5, 300, 70]), strict=False):
        tree, naive, rng = twins(shape, n)
        values, places = rng.integers(-3, 4, n).tolist(), places_with_values(naive, on)
        along = tree.along(values, on=on, skip_missing=skip)
        for turn in range(6):
            update_some(along, values, places, NEW_VALUES[kind], rng)
            u, v = near_and_far_pairs(naive, 8, rng)
            k = rng.integers(0, tree.depth(u) + 3)
            paths, route, options = [
                (list(map(naive.path, u, v)), (u, v), {}),
                (
                    [naive.to_root(a)[: i + 1] for a, i in zip(u, k, strict=True)],
                    (u,),
                    {"steps": k},
                ),
                (list(map(naive.to_root, u)), (u,), {}),
            ][max(turn - 3, 0)]
            passed = [p and (p if on == "nodes" else naive.edges(p)) for p in paths]
            for name in NAMES + ("product",) * (kind != "widening"):
                check(along, name, passed, as_numbers(values), skip, *route, **options)


@pytest.mark.parametrize("on", ["nodes", "edges"])
@pytest.mark.parametrize(("kind", "skip"), [("widening", False), ("gaps", False), ("floats", True)])
def test_subtrees_against_the_naive_twin(kind, skip, on):
    for shape in SHAPES:
        tree, naive, rng = twins(shape, 40)
        values, places = rng.integers(-3, 4, 40).tolist(), places_with_values(naive, on)
        subtrees = tree.subtrees(values, skip, on=on)
        below = [tree.descendants(x).tolist()[on == "edges" :] for x in range(40)]
        for _ in range(4):
            update_some(subtrees, values, places, NEW_VALUES[kind], rng)
            for name in ("sum", "min", "max", "mean"):
                expected = [aggregate(name, nodes, as_numbers(values), skip) for nodes in below]
                ask = getattr(subtrees, name)
                assert same(ask(default=None), [one[0] for one in expected])
                if name in ("min", "max"):
                    located = zip(*ask(tree.nodes, locate=True, default=None), strict=True)
                    assert all(map(same, located, expected))


def outcome(call, *arguments, **options):
    """All that can be seen of an answer, or of an error."""
    try:
        found = call(*arguments, **options)
    except tq.TreeQueryError as error:
        return type(error), str(error)
    fields = map(np.asarray, found if isinstance(found, tuple) else [found])
    return [
        (one.dtype, [f"{x + 0:.9g}" if type(x) is float else x for x in one.ravel().tolist()])
        for one in fields
    ]


@pytest.mark.parametrize("on", ["nodes", "edges"])
@pytest.mark.parametrize("skip", [False, True])
@pytest.mark.parametrize(
    "unusual",
    [
        [2**32, -(2**32), 2**53, 2**53 + 1, 2**61, 2**62, -(2**62), 2**63 - 1, -(2**63), None],
        [None, math.nan, 0.5, math.inf, -math.inf, 2.0**1023, -(2.0**1023), 2.0**1022, 2**60],
    ],
)
def test_answers_errors_and_dtypes_are_those_of_a_fresh_object(unusual, skip, on):
    rng, tree = np.random.default_rng(1), tq.Tree.from_parents([-1, 0, 1, 1, 3])
    u, v = np.indices((5, 5)).reshape(2, -1)
    values, options = [0, 1, 2, 3, 4], {"on": on, "skip_missing": skip}
    along, subtrees = tree.along(values, **options), tree.subtrees(values, **options)
    for _ in range(100):
        x = int(rng.integers(on == "edges", 5))
        new = unusual[rng.integers(len(unusual))] if rng.random() < 0.35 else 0
        wanted = [*values[:x], new, *values[x + 1 :]]
        try:
            fresh = tree.along(wanted, **options)
        except tq.RangeError:
            for target in (along, subtrees):
                with pytest.raises(tq.RangeError):
                    target.update(x, new)
            fresh = tree.along(values, **options)
        else:
            values = wanted
            along.update(x, new), subtrees.update(x, new)
        below = tree.subtrees(values, **options)
        for name, locate in QUESTIONS:
            ours, theirs = (getattr(one, name) for one in (along, fresh))
            assert outcome(ours, u, v, locate=locate, default=-7) == outcome(
                theirs, u, v, locate=locate, default=-7
            )
            assert outcome(ours, x, x, locate=locate) == outcome(theirs, x, x, locate=locate)
        for name in ("sum", "mean", "min"):
            for node in (0, x):
                assert outcome(getattr(subtrees, name), node) == outcome(getattr(below, name), node)


def test_a_monoid_in_both_directions():
    small = [(tq.Tree.from_parents(p), Naive(p), np.random.default_rng(0)) for p in all_forests(4)]
    for (tree, naive, rng), on in itertools.product(
        small + [twins(shape, 600) for shape in SHAPES], ("nodes", "edges")
    ):
        a, b = rng.integers(1, P, (2, naive.n))
        along, places = tree.along(a, b, on=on), places_with_values(naive, on)
        for count in (1, 1, 300, 3) if places else ():
            nodes, new = rng.choice(places, count), rng.integers(1, P, (2, count))
            along.update(nodes, *new)
            a[nodes], b[nodes] = new
            ends = near_and_far_pairs(naive, 8, rng)
            for u, v in (ends, ends[::-1]):
                found = zip(*along.fold(AFFINE, u, v, default=None), strict=True)
                for path, result in zip(map(naive.path, u, v), found, strict=True):
                    passed = path and (path if on == "nodes" else naive.edges(path))
                    maps = [(int(a[x]), int(b[x])) for x in passed or ()]
                    assert result == (
                        functools.reduce(then, maps, (1, 0)) if path else (None, None)
                    )


@pytest.mark.parametrize("skip", [False, True])
def test_gaps_in_the_columns_of_a_monoid(skip):
    rng, columns = np.random.default_rng(0), [[2, 3, 4, 5], [6, 7, 8, 9]]
    along, (u, v) = LINE.along(*columns, skip_missing=skip), np.indices((4, 4)).reshape(2, -1)
    for x in rng.integers(0, 4, 60).tolist():
        for column in columns:
            column[x] = None if rng.random() < 0.1 else int(rng.integers(9))
        along.update(x, columns[0][x], columns[1][x])
        fresh = LINE.along(*columns, skip_missing=skip)
        assert outcome(along.fold, AFFINE, u, v) == outcome(fresh.fold, AFFINE, u, v)


def test_a_monoid_follows_its_column_into_floats_and_out_of_a_failure():
    monoid = tq.Monoid(lambda a, b: (a[0] + b[0] + 0 // (a[0] - 77),), (0,))
    along = LINE.along([1, 2, 3, 4])
    for new in (5, 0.5, 6, 77, 7):
        along.update(1, new)
        fresh = LINE.along([1, new, 3, 4])
        assert outcome(along.fold, monoid, 1, 0) == outcome(fresh.fold, monoid, 1, 0)
        assert (new == 77) == (outcome(along.fold, monoid, 1, 0)[0] is tq.InputError)


@pytest.mark.parametrize("shape", ["random", "deep", "forest"])
def test_updates_and_batches_of_every_size(shape):
    tree, _, rng = twins(shape, n := 70_000)
    values = rng.integers(0, 10**6, n)
    along, subtrees = tree.along(values), tree.subtrees(values)
    sizes = [(1, 9), (1000, 1000), (2000, 5000), (1, n), (1, 9), (0, 9), (n, 9), (3, 9), (n, n)]
    for changes, queries in sizes:
        nodes, new = rng.integers(0, n, changes), rng.integers(0, 10**6, changes)
        along.update(nodes, new), subtrees.update(nodes, new)
        values[nodes] = new
        u, v = rng.integers(0, n, (2, queries))
        for name in ("max_rise", "sum"):
            ours, theirs = (getattr(one, name) for one in (along, tree.along(values)))
            np.testing.assert_array_equal(ours(u, v, default=-1), theirs(u, v, default=-1))
        np.testing.assert_array_equal(subtrees.max(u), tree.subtrees(values).max(u))


@pytest.mark.parametrize("repeats", [1, 2000])
def test_integers_come_back_when_the_last_float_or_gap_goes(repeats):
    along = LINE.along([1, None, 3, 4])
    steps = [(0, 0.5, math.nan), (1, 2, 9.5), (2, 3.0, 9.5), (0, 1, 10.0), (2, 3, 10)]
    for x, new, total in steps:
        along.update([x] * repeats, new)
        assert repr(along.sum(0, 3)) == repr(total)
        along = pickle.loads(pickle.dumps(along))
    floats = LINE.along([1.0, math.nan, 3.0, 4.0])
    floats.update([1] * repeats, 2)
    assert repr(floats.sum(0, 3)) == "10.0"


def test_sums_near_the_limit():
    tree = tq.Tree.from_parents(np.arange(-1, 99))
    along = tree.along([2**60] + [0] * 99)
    for x in range(1, 7):
        along.update(x, 2**60)
        assert along.sum(99) == (x + 1) * 2**60
    along.update(7, 2**60)
    with pytest.raises(tq.RangeError, match="could overflow"):
        along.sum(99, 99)
    along.update(0, 5)
    assert along.sum(99) == 7 * 2**60 + 5


def test_float_sums_do_not_drift():
    tree, _, rng = twins("deep", 500)
    values = rng.random(500)
    along, subtrees = tree.along(values), tree.subtrees(values)
    for target in (along, subtrees):
        target.update(0, values[0])
        before = target.sum(tree.nodes)
        for x in rng.integers(0, 500, 2000):
            target.update(x, 1e30 * rng.random())
            target.update(x, values[x])
        np.testing.assert_array_equal(target.sum(tree.nodes), before)


@pytest.mark.parametrize("is_live", [False, True])
@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        (([1, 9], [5, 5]), tq.UnknownNodeError, "item 1"),
        (([1, 0], [5, 5]), tq.InputError, "the root 0 has no edge above it"),
        (([1, 2], [5, 5, 5]), tq.InputError, "one for each node"),
        ((1, [5, 5]), tq.InputError, "one for each node"),
        (([1, 2], [5, "x"]), tq.InputError, "must be numbers"),
        (([1, 2], [5, 2**63]), tq.RangeError, "must fit int64"),
        (([1, 2], [5, None]), tq.RangeError, "would round"),
        ((1, 0.5), tq.RangeError, "would round"),
        (([1] * 2000, 0.5), tq.RangeError, "would round"),
        ((1,), tq.InputError, "values for each column: 1, not 0"),
        ((1, 5, 5), tq.InputError, "values for each column: 1, not 2"),
    ],
)
def test_a_refused_update_changes_nothing(arguments, error, message, is_live):
    along = LINE.along([0, 1, 2, 2**60], on="edges")
    if is_live:
        along.update(1, 1)
    assert along.sum(3) == 2**60 + 3
    with pytest.raises(error, match=message):
        along.update(*arguments)
    assert along.sum(3) == 2**60 + 3
    along.update([3, 2], [4, None])
    assert along.sum(1) == 1.0 and math.isnan(along.sum(3))


def test_the_forms_of_an_update():
    tree = tq.Tree.from_table({"id": list("abc"), "up": [None, "a", "b"]}, node="id", parent="up")
    along = tree.along([0, 0, 0])
    for nodes, new, expected in [
        ("b", 1, [0, 1, 0]),
        (["a", "c", "a"], [7, 2, 3], [3, 1, 2]),
        (np.array(["a", "b"]), True, [1, 1, 2]),
        ([["a"], ["c"]], np.array([[4], [5]], np.uint8), [4, 1, 5]),
        (["c", "a"], {"a": 6, "c": 7}, [6, 1, 7]),
        (pd.Series(["b", "c"]), pd.Series([8, 9]), [6, 8, 9]),
        (["a", "b"], pd.Series({"b": 2, "a": 1}), [1, 2, 9]),
        ([], [], [1, 2, 9]),
        (("a", "b", "c"), np.arange(6.0)[::2], [0, 2, 4]),
        ("c", np.float32(0.5), [0, 2, 0.5]),
    ]:
        along.update(nodes, new)
        assert along.sum(tree.nodes, tree.nodes).tolist() == expected


def test_an_edge_list_names_edges_by_row_and_keeps_its_own_columns():
    table = {"a": ["z", "x", "x"], "b": ["y", "y", "w"], "km": [4, 9, 2]}
    tree = tq.Tree.from_table(table, source="a", target="b", length="km")
    along = tree.along("km")
    for new in (1, 0):
        along.update(along.max("z", "w", locate=True).node, new)
    assert along.sum(["z", "y", "x"], ["y", "x", "w"]).tolist() == [0, 1, 2]
    for row in (3, -1, "x", 0.5):
        with pytest.raises(tq.UnknownNodeError, match="named by their rows"):
            along.update(row, 1)
    assert tree.distance("z", "w") == tree.along("km").sum("z", "w") == 15


def test_pickles_and_copies_hold_the_present_values_and_go_their_own_way():
    given = np.array([1, 2, 3, 4])
    for target in (LINE.along(given), LINE.subtrees(given)):
        target.update(0, 10)
        twins = pickle.loads(pickle.dumps(target)), copy.copy(target), copy.deepcopy(target)
        target.update(0, 20)
        for twin in twins:
            assert twin.max(0) == 10
            twin.update(0, 30)
        assert target.max(0) == 20 and given[0] == 1


def test_only_an_update_loads_its_code_and_a_changed_dtype_needs_no_compiler():
    code = """
        import sys
        import treequery as tq
        along = tq.Tree.from_parents([-1, 0, 1]).along([1, 2, 3])
        print(along.sum(2), "treequery.kernels.segments" in sys.modules)
        for new in (7, 0.5):
            along.update(1, new)
            print(along.sum(2))
    """
    for _ in range(2):  # the first may compile
        assert output_of(script(code)).split() == ["6", "False", "11", "4.5"]


@pytest.fixture
def restless_threads():
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    yield
    sys.setswitchinterval(interval)


@pytest.mark.usefixtures("restless_threads")
def test_a_query_sees_all_of_an_update_or_none():
    """Each writer keeps the sum of its nodes at 0, and leaves the count of its updates in two."""
    n, is_over, faults = 300_000, threading.Event(), []
    along = tq.Tree.from_parents(np.arange(-1, n - 1)).along(np.zeros(n, int))
    last_written = {}

    def write(first, sizes):
        for turn, size in enumerate(itertools.cycle(sizes)):
            nodes = first + 4 * np.arange(size)
            new = np.resize([turn, -turn], size)
            along.update(nodes, new * 1.0 if turn % 7 == 3 else new)
            last_written[first] = turn
            if along.max(first, first) != turn:
                faults.append("an update was lost")
            if is_over.is_set():
                return

    def read():
        for size in (1, 500, 3000, 35_000, 100_000) * 8:
            if along.sum(np.zeros(size, int), n - 1).any():
                faults.append("half of an update was seen")
            if len(np.unique(along.max(np.ones(size, int), 1))) != 1:
                faults.append("one batch saw two states")

    writers = [
        threading.Thread(target=write, args=job)
        for job in ((1, [2, 1000]), (2, [2] * 30 + [4000] * 5 + [40_000]))
    ]
    for thread in writers:
        thread.start()
    try:
        read()
    finally:
        is_over.set()
        for thread in writers:
            thread.join()
    assert not faults and min(last_written.values()) > 0


@pytest.mark.parametrize("size", [2, 2000])
@pytest.mark.parametrize("is_live", [False, True])
def test_an_interrupt_at_any_line_leaves_all_of_an_update_or_none(size, is_live):
    def interrupt(frame, event, _):
        if "queries" not in frame.f_code.co_filename:
            return None
        if next(countdown) == 0:
            raise KeyboardInterrupt
        return interrupt

    for lines in itertools.count(0, 3):
        along, countdown = LINE.along([0, 0, 0, 0]), itertools.count(lines, -1)
        if is_live:
            along.update(0, 0)
        along.sum(3)
        sys.settrace(interrupt)
        try:
            along.update(np.resize([[1, 2]], (1, size)), 5)
            along.max(3)
            break
        except KeyboardInterrupt:
            pass
        finally:
            sys.settrace(None)
        total = along.sum(3)
        along.update(0, 100)
        assert total in (0, 10) and (along.sum(3), along.max(3)) == (total + 100, 100)
    assert lines > 30
