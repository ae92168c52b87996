"""Every aggregate against integer `max_rise`, and roll-ups against NumPy and networkx."""

import functools
import time

import networkx as nx
import numpy as np

import treequery as tq
from benchmarks import inputs
from benchmarks.harness import best, both, ms, row, table, times

N = 10**6
P = 998_244_353

TWINS = {
    "max_rise": lambda values: (values - np.minimum.accumulate(values)).max(),
    "max_fall": lambda values: (np.maximum.accumulate(values) - values).max(),
    "min": np.min,
    "max": np.max,
    "sum": np.sum,
    "mean": np.mean,
}


def then(f, g):
    return g[0] * f[0] % P, (g[0] * f[1] + g[1]) % P


def aggregate_times(tree, u, v, columns, affine):
    """By name and kind. A few answers of each are checked against their route's nodes."""
    routes, seconds = [tree.path(a, b) for a, b in zip(u[:5], v[:5], strict=True)], {}
    for kind, values in columns.items():
        for name, twin in TWINS.items():
            ask = getattr(tree.along(values), name)
            for locate in (False, True)[: 1 + (name not in ("sum", "mean"))]:
                job = functools.partial(ask, u, v, locate=locate)
                seconds[f"{name}{', located' * locate}", kind], answers = best(job, 4)
                found = (answers.value if locate else answers)[:5]
                assert np.allclose(found, [twin(values[route]) for route in routes])
    a, b = columns["integers"], columns["integers"][::-1]
    seconds["affine monoid", "integers"], answers = best(
        functools.partial(tree.along(a, b).fold, affine, u, v)
    )
    maps = zip(a[routes[0]].tolist(), b[routes[0]].tolist(), strict=True)
    assert functools.reduce(then, maps) == (answers[0][0], answers[1][0])
    return seconds


def aggregates(rng):
    affine, start = tq.Monoid(then, identity=(1, 0)), time.perf_counter()
    tq.Tree.from_parents([-1, 0]).along([1, 2], [3, 4]).fold(affine, [0], [1])
    print(f"\nCompiling the affine monoid takes {time.perf_counter() - start:.1f} s.")
    columns, results = {"integers": rng.integers(1, 10**6, N), "floats": rng.random(N)}, {}
    for shape in inputs.SHAPES:
        tree = tq.Tree.from_parents(inputs.parents(N, shape, rng))
        pairs = rng.integers(0, N, (2, N)), inputs.short_pairs(tree, N, rng)
        results[shape] = [aggregate_times(tree, u, v, columns, affine) for u, v in pairs]
    base = {shape: results[shape][0]["max_rise", "integers"] for shape in inputs.SHAPES}
    took = f"{ms(min(base.values()))} to {ms(max(base.values()))} ms"
    title = f"Time against integer max_rise on random pairs ({took}), at worst of six shapes"
    kinds = [(kind, routes) for kind in columns for routes in range(2)]
    table(title, "aggregate", *(f"{kind}, {('random', 'short')[routes]}" for kind, routes in kinds))
    for name in dict.fromkeys(name for name, _ in results["random"][0]):
        worst = [
            max(results[shape][routes].get((name, kind), 0) / base[shape] for shape in base)
            for kind, routes in kinds
        ]
        row(name, *(f"{ratio:.1f}" if ratio else "" for ratio in worst))


def numpy_subtree_sums(parent, values):
    """A level at a time, from the deepest up."""
    depth, sums = inputs.depths(parent), values.copy()
    order = np.argsort(depth)
    for level in np.split(order, np.cumsum(np.bincount(depth))[:-1])[:0:-1]:
        np.add.at(sums, parent[level], sums[level])
    return sums


def networkx_subtree_sums(graph, root, values):
    sums = values.tolist()
    for above, below in reversed(list(nx.bfs_edges(graph, root))):
        sums[above] += sums[below]
    return sums


def numpy_group_lcas(ups, depth, nodes, groups):
    """Binary lifting over whole arrays, folding in each group's members one rank at a time."""
    order = np.argsort(groups)
    keys, starts, sizes = np.unique(groups[order], return_index=True, return_counts=True)
    tops = nodes[order[starts]]
    for rank in range(1, sizes.max()):
        open_groups = np.flatnonzero(sizes > rank)
        u, v = tops[open_groups], nodes[order[starts[open_groups] + rank]]
        u, v = np.where(depth[u] >= depth[v], (u, v), (v, u))
        gap = depth[u] - depth[v]
        for bit, up in enumerate(ups):
            u = np.where(gap >> bit & 1, up[u], u)
        for up in reversed(ups):
            u, v = np.where(up[u] != up[v], (up[u], up[v]), (u, v))
        tops[open_groups] = np.where(u == v, u, ups[0][u])
    return keys, tops


def roll_ups(rng):
    headings = "peer", "peer ms", "treequery ms", "speed-up", "one thread"
    table("Roll-ups on a built tree of 10^6 nodes", "shape", "job", *headings)
    for shape in ("random", "deep"):
        parent, values = inputs.parents(N, shape, rng), rng.integers(0, 10**6, N)
        tree, depth = tq.Tree.from_parents(parent), inputs.depths(parent)
        graph = nx.DiGraph((p, c) for c, p in enumerate(parent.tolist()) if p >= 0)
        ups = [np.where(parent < 0, np.arange(N), parent)]
        while 1 << len(ups) <= depth.max():
            ups.append(ups[-1][ups[-1]])
        hits = rng.integers(0, N, N), rng.integers(0, N // 5, N)

        def sums(tree=tree, values=values):
            return tree.subtrees(values).sum(tree.nodes)

        for job, ours, peer, *theirs in (
            ("subtree sums", sums, "NumPy", numpy_subtree_sums, parent, values),
            ("subtree sums", sums, "networkx", networkx_subtree_sums, graph, tree.root(0), values),
            (
                "lca_of",
                functools.partial(tree.lca_of, *hits),
                "NumPy",
                numpy_group_lcas,
                ups,
                depth,
                *hits,
            ),
        ):
            seconds, expected = best(functools.partial(*theirs))
            own, alone, answers = both(ours)
            assert np.array_equal(answers, expected)
            row(
                shape, job, peer, ms(seconds), ms(own), times(seconds / own), times(seconds / alone)
            )


def run(options):
    rng = np.random.default_rng(2)
    aggregates(rng)
    roll_ups(rng)
