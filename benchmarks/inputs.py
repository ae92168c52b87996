"""Seeded trees and queries. Ids and the order of edges are always shuffled."""

import random

import numpy as np
import polars as pl

SHAPES = ("random", "deep", "path", "binary", "caterpillar", "star")
OTHER_SHAPES = ("broom", "spider", "preferential")


def ordered_parents(n, shape, rng):
    """The parents of the nodes 1..n-1, each smaller than its child."""
    child = np.arange(1, n)
    legs = int(n**0.5)
    return {
        "random": lambda: rng.integers(0, child),
        "deep": lambda: np.maximum(0, child - rng.integers(1, 11, n - 1)),
        "path": lambda: child - 1,
        "binary": lambda: (child - 1) // 2,
        "caterpillar": lambda: np.where(child < n // 2, child - 1, rng.integers(0, n // 2, n - 1)),
        "star": lambda: 0 * child,
        "broom": lambda: np.minimum(child - 1, n // 2),
        "spider": lambda: np.maximum(child - legs, 0),
        "preferential": lambda: (child * rng.random(n - 1) ** 4).astype(np.int64),
    }[shape]()


def parents(n, shape, rng):
    """The root's parent is -1."""
    name, result = rng.permutation(n), np.full(n, -1)
    result[name[1:]] = name[ordered_parents(n, shape, rng)]
    return result


def sum_to_root(parent, values):
    """By pointer doubling. The root's value must be 0."""
    up = np.where(parent < 0, np.arange(len(parent)), parent)
    while not np.array_equal(higher := up[up], up):
        values, up = values + values[up], higher
    return values


def depths(parent):
    return sum_to_root(parent, (parent >= 0).astype(np.int64))


def lengths(parent, rng):
    return np.where(parent < 0, 0.0, rng.integers(1, 1001, len(parent)) / 1000)


def short_pairs(tree, count, rng):
    """Ends that are 1 to 20 edges apart."""
    u, far = rng.integers(0, len(tree), (2, count))
    return u, tree.jump(u, far, np.minimum(rng.integers(1, 21, count), tree.hops(u, far)))


def ids(kind, n, rng):
    if kind == "dense":
        return np.arange(n)
    if kind == "sparse":
        return rng.permutation(np.unique(rng.integers(-(2**63), 2**63 - 1, n + 100)))[:n]
    return np.array([f"node_{i}" for i in rng.permutation(n).tolist()], object)


def problem(name, n, shape, seed=0):
    """The values, edges and queries of a contest problem, with as many queries as nodes."""
    rng = np.random.default_rng(seed)
    parent, label = ordered_parents(n, shape, rng), np.r_[1, 2 + rng.permutation(n - 1)]
    edges = np.column_stack([label[1:], label[parent]])[rng.permutation(n - 1)]
    values, start = rng.integers(1, 10**6, n * (name != "hotels")), rng.integers(0, n, n)
    most = depths(np.r_[-1, parent])[start] + 1 if name == "climb" else n
    return values, edges, np.column_stack([label[start], rng.integers(1, most + 1, n)])


def write_problem(path, values, edges, queries):
    with path.open("wb", buffering=0) as file:
        for part in ([[len(edges) + 1]], values[:, None], edges, [[len(queries)]], queries):
            pl.DataFrame(np.asarray(part)).write_csv(file, separator=" ", include_header=False)


def write_newick(path, tips, shape):
    """Grow a tree by splitting any tip (random) or a recent one (deep). Returns its length."""
    rng, first_child, open_tips = random.Random(0), [0] * (2 * tips - 1), [0]
    for step in range(tips - 1):
        at = -1 - rng.randrange(len(open_tips) if shape == "random" else min(10, len(open_tips)))
        open_tips[at], open_tips[-1] = open_tips[-1], open_tips[at]
        first_child[open_tips.pop()] = 2 * step + 1
        open_tips += (2 * step + 1, 2 * step + 2)
    labels, total, pieces, todo = rng.sample(range(tips), tips), 0, [], [";\n", 0]
    while todo:
        if isinstance(item := todo.pop(), str):
            pieces.append(item)
            continue
        length = rng.randint(1, 1000) if item else 0
        total, after = total + length, f":{length / 1000}" if item else ""
        child = first_child[item]
        pieces.append("(" if child else f"t{labels.pop()}{after}")
        todo += (")" + after, child + 1, ",", child) if child else ()
    path.write_text("".join(pieces))
    return total / 1000
