"""Seeded trees, named for the shape that they attack. In each, `parents[i] < i`; roots have -1."""

import itertools

import numpy as np

import treequery as tq
from naive import Naive

SHAPES = ("random", "deep", "path", "near_path", "binary", "caterpillar", "star", "broom", "forest")


def parents_of(shape, n, rng):
    i = np.arange(n)
    anywhere = rng.integers(0, np.maximum(i, 1))
    parents = {
        "random": anywhere,
        "deep": np.maximum(0, i - rng.integers(1, 11, n)),
        "path": i - 1,
        "near_path": np.where(rng.random(n) < 0.02, anywhere, i - 1),
        "binary": (i - 1) // 2,
        "caterpillar": (i - 1) // 2 * 2,
        "star": 0 * i,
        "broom": np.minimum(i - 1, n // 2),
        "forest": np.where(rng.random(n) < max(0.01, 1.5 / n), -1, np.maximum(i - 3, anywhere)),
    }[shape]
    parents[0] = -1
    return parents


def shuffled(parents, rng):
    name = rng.permutation(len(parents))
    result = np.empty(len(parents), np.int64)
    result[name] = np.where(parents < 0, -1, name[parents])
    return result


def all_forests(most):
    """Every forest of up to `most` nodes, in every numbering that has parents first."""
    for n in range(1, most + 1):
        yield from map(list, itertools.product(*(range(-1, i) for i in range(n))))


def twins(shape, n, seed=0, lengths="integer"):
    """A tree with shuffled ids, its naive twin, and the generator that made them."""
    rng = np.random.default_rng([seed, n, SHAPES.index(shape)])
    parents = shuffled(parents_of(shape, n, rng), rng)
    weights = {
        "unit": None,
        "integer": rng.integers(0, 6, n),
        "wide": rng.integers(0, 2**40, n),
        "float": rng.random(n) * (rng.random(n) < 0.8),
    }[lengths]
    return tq.Tree.from_parents(parents, weights), Naive(parents, weights), rng


def near_and_far_pairs(naive, count, rng):
    """Half random pairs, and half that are a few edges apart."""
    u, v = rng.integers(0, naive.n, (2, count))
    for i in range(count // 2):
        v[i] = u[i]
        for _ in range(rng.integers(0, 12)):
            v[i] = rng.choice([*naive.neighbours[v[i]], v[i]])
    return u, v
