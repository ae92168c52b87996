"""The compiled way for small batches gives just what the long way gives, dtypes included."""

import gc
import sys

import numpy as np
import pytest

import treequery as tq
from shapes import parents_of, shuffled
from treequery.queries.query import Query

N = 300
IDS = {
    "dense": np.arange(N),
    "sparse": np.arange(N) * 7919 - 10**6,
    "huge": np.arange(N) * 7919 + 2**60,
    "text": np.array([f"né{i}" * (1 + i % 9) for i in range(N)], object),
}
DEFAULTS = [{}, *({"default": one} for one in (-1, np.int32(7), np.nan, 0.5, None, "x", 2**70))]
ADD = tq.Monoid(lambda a, b: (a[0] + b[0], a[1] + b[1]), (0, 0.0))


def calls_on(ids):
    rng = np.random.default_rng(0)
    parents = shuffled(parents_of("forest", N, rng), rng)
    above = ids[np.where(parents < 0, np.arange(N), parents)]
    tree = tq.Tree.from_parents(above, rng.integers(0, 9, N), ids)
    gaps, wide = np.where(rng.random(N) < 0.5, np.nan, rng.random(N)), rng.integers(0, 2**54, N)
    few, rare = tree.along(wide % 9, on="edges"), tree.along(gaps, skip_missing=True)
    large, both, below = tree.along(wide), tree.along(wide % 9, wide / 9), tree.subtrees(wide % 9)
    return [
        lambda u, v, k, **options: tree.parent(u, **options),
        lambda u, v, k, **options: tree.depth(u, **options),
        lambda u, v, k, **options: tree.root_distance(u, **options),
        lambda u, v, k, **options: tree.eccentricity(u, **options),
        lambda u, v, k, **options: tree.is_ancestor(u, v),
        lambda u, v, k, **options: tree.ancestor(u, k, **options),
        lambda u, v, k, **options: tree.jump(u, v, k, **options),
        lambda u, v, k, **options: tree.lca(u, v, **options),
        lambda u, v, k, **options: tree.distance(u, v, **options),
        lambda u, v, k, **options: few.max_rise(u, steps=k, locate=True, **options),
        lambda u, v, k, **options: few.min(u, v, **options),
        lambda u, v, k, **options: rare.max(u, locate=True, **options),
        lambda u, v, k, **options: rare.mean(u, v, **options),
        lambda u, v, k, **options: large.max(u, v, **options),
        lambda u, v, k, **options: both.fold(ADD, u, v, **options),
        lambda u, v, k, **options: below.max(u, locate=True, **options),
    ]


def arguments(ids, rng):
    for _ in range(3):
        (u, v), k = ids[rng.integers(0, N, (2, 6))], rng.integers(0, 4, 6)
        yield u[0], v.tolist()[0], int(k[0])
        yield u, v[::-1], k.astype(np.int32)
        yield u.tolist(), v[0], tuple(k)
    yield u[:1], v, k
    yield u[:0], v[:0], k[:0]
    yield u[:2], v[:3], k[:4]
    yield [u[0], True], [v[0], None], [1, -1]
    yield 10**30, "nobody", 10**30


def outcome(call, *given, **options):
    try:
        found = call(*given, **options)
    except tq.TreeQueryError as error:
        return repr(error)
    fields = found if isinstance(found, tuple) else [found]
    return type(found), [(getattr(one, "dtype", None), repr(one)) for one in fields]


@pytest.mark.parametrize("kind", IDS)
def test_both_ways_agree(kind, monkeypatch):
    def outcomes():
        cases = list(arguments(IDS[kind], np.random.default_rng(1)))
        return [
            outcome(call, *given, **options)
            for call in calls_on(IDS[kind])
            for given in cases
            for options in DEFAULTS
        ]

    compiled = outcomes()
    monkeypatch.setattr(Query, "_bind", lambda *_: None)
    assert compiled == outcomes()


@pytest.mark.parametrize("kind", IDS)
def test_plain_arguments_never_go_the_long_way(kind, monkeypatch):
    ids = IDS[kind]
    monkeypatch.delattr(Query, "in_chunks")
    for call in calls_on(ids):
        assert call(ids[3], ids[4], 1, default=None) is not NotImplemented
        assert len(call(ids[:5], ids[5:10].tolist(), 1, default=-1))


def test_no_reference_is_lost_or_left():
    ids, default = IDS["text"], "nowhere"
    calls = calls_on(ids)
    tree = tq.Tree.from_parents([None, "a"], ids=["a", "b"])
    watched = [default, tq.Span, tq.Located, NotImplemented, np.dtype(object), tree.lca("a", "b")]

    def counts():
        for call in calls:
            call(ids[3], ids[4], 1, default=default), call(ids[:9], ids[9:18], 9, default=default)
            outcome(call, "nobody", "nobody", 1)
        tree.lca("a", "b"), tree.lca(["a"], "b")
        gc.collect()
        return list(map(sys.getrefcount, watched))

    counts()
    assert counts() == counts()
