"""Nearest sites, radius searches, covering radii and clusters: against peers, or in units of d."""

import runpy
import shutil
import time
from functools import partial

import navis_fastcore
import numpy as np
import treeswift
from scipy.sparse import csgraph, csr_array

import treequery as tq
from benchmarks import inputs
from benchmarks.harness import best, both, figure, ms, row, table, times
from benchmarks.references import passes_for_sets
from benchmarks.singles import build_tskit, each

N = 10**6
CHECKED = 2  # answers of each job that are compared with `distance` to every node


def nearest(parent, lengths, rng):
    """Each call has other sites than the last few, so none finds its index built."""
    sets = [rng.choice(N, 1000, replace=False) for _ in range(14)]
    sites, child = sets[0], np.flatnonzero(parent >= 0)
    graph = csr_array((lengths[child], (child, parent[child])), shape=(N, N))
    graph = graph + graph.T
    scipy, expected = best(partial(csgraph.dijkstra, graph, indices=sites, min_only=True), 2)
    options = {"targets": sites, "weights": lengths.astype(np.float32)}
    fastcore, theirs = best(
        partial(navis_fastcore.geodesic_nearest, np.arange(N), parent, **options), 3
    )
    tree = tq.Tree.from_parents(parent, lengths)
    own, alone, found = both(lambda: tree.nearest_site(sets.pop()))
    whole = best(lambda: tq.Tree.from_parents(parent, lengths).nearest_site(sites), 3)[0]
    assert np.allclose(tree.nearest_site(sites).distance, expected) and len(found.site) == N
    assert np.allclose(theirs[0][expected > 0], expected[expected > 0], rtol=1e-3)
    peer = min(scipy, fastcore)
    return [ms(fastcore), ms(scipy), ms(own), *(times(peer / t) for t in (own, alone, whole))]


def first_and_later(job):
    """The time of the first call, which builds the index, that of a later one, and the result."""
    start = time.perf_counter()
    job()
    return time.perf_counter() - start, *best(job, 2)


def ten_nearest(tree, rng):
    sets = [rng.choice(len(tree), len(tree) // 10, replace=False) for _ in range(2)]
    sites = sets[0]
    seconds, found = best(lambda: tree.nearest_site(sets.pop(), k=10), 2)
    for u in range(CHECKED):
        assert np.allclose(found.distance[u], np.sort(tree.distance(u, sites))[:10])
    return seconds / len(tree)


def within(tree, rng):
    """Seconds for each result: with the index built, and with its building."""
    u = rng.integers(0, len(tree), len(tree) // 5)
    radius = tree.with_lengths(tree.lengths).nearest_site(tree.nodes, u, k=20).distance[:, -1]
    first, later, found = first_and_later(partial(tree.within, u, radius))
    for i in range(CHECKED):
        expected = np.argsort(tree.distance(u[i], tree.nodes), kind="stable")[:20]
        assert found.node[found.query == i][:20].tolist() == expected.tolist()
    return later / len(found.node), first / len(found.node)


def count_within(tree, rng):
    """Seconds for each query, at radii that are distances to random nodes, and for each node."""
    tree = tree.with_lengths(tree.lengths)
    u, v = rng.integers(0, len(tree), (2, len(tree) // 5))
    radius = tree.distance(u, v)
    first, later, found = first_and_later(partial(tree.count_within, u, radius))
    for i in range(CHECKED):
        assert found[i] == (tree.distance(u[i], tree.nodes) <= radius[i] * (1 + 1e-9)).sum()
    return later / len(u), (first - later) / len(tree)


def covering_radius(tree, rng):
    """Speed-ups over a pass for each set: with the index built, and with its building."""
    sets = rng.integers(0, len(tree), (10_000, 10))
    passes, expected = best(partial(passes_for_sets.covering_radius, tree, sets[:20]), 2)
    tree = tree.with_lengths(tree.lengths)
    first, later, found = first_and_later(partial(tree.covering_radius, sets))
    assert np.allclose(found[:20], expected)
    return [passes * len(sets) / 20 / seconds for seconds in (later, first)]


def searches(parent, rng):
    """Lengths are all different, so that a radius can hold just 20 nodes."""
    tree = tq.Tree.from_parents(parent, rng.random(len(parent)))
    d = best(partial(tree.distance, *rng.integers(0, len(tree), (2, N))), 4)[0] / N
    seconds = ten_nearest(tree, rng), *within(tree, rng), *count_within(tree, rng)
    costs = [figure(cost / d) for cost in seconds]
    return [figure(d * 1e9), *costs, *map(times, covering_radius(tree, rng))]


def loops(parent, rng):
    lengths, (u, v) = inputs.lengths(parent, rng), rng.integers(0, N, (2, 10_000))
    tree, peer = tq.Tree.from_parents(parent, lengths), build_tskit(parent, lengths)
    sites = rng.choice(N, 10, replace=False).tolist()
    calls = {
        "`total_distance`": lambda u, _: tree.total_distance(u),
        "`nearest_site`": lambda u, _: tree.nearest_site(sites, u).distance,
        "the same, `k=5`": lambda u, _: tree.nearest_site(sites, u, k=5).distance,
        "`count_within`": lambda u, _: tree.count_within(u, 2.0, sites),
    }
    table("Loops with 10 sites, in `mrca` calls of tskit", "call", "one (2.5)", "ten (15)")
    for name, ask in calls.items():
        unit = each(lambda a, b: peer.mrca(a, b), u.tolist(), v.tolist())[0]
        one, singles = each(ask, u.tolist(), v.tolist())
        ten, batches = each(ask, list(u.reshape(-1, 10)), v.tolist())
        assert np.array_equal(singles, ask(u, v))
        assert np.array_equal(singles, np.concatenate(batches))
        row(name, figure(one / unit), figure(ten / unit))


def clusters(path):
    peer = runpy.run_path(shutil.which("TreeCluster.py"))
    table(
        "Clusters of flu.tre (target 30x)", "method", "TreeCluster ms", "treequery ms", "speed-up"
    )
    for method, name in (("diameter", "max"), ("single", "single_linkage_union")):
        trees = [treeswift.read_tree_newick(str(path)) for _ in range(2)]  # it changes its tree
        cluster = peer["METHODS"][name]
        theirs, groups = best(lambda: cluster(trees.pop(), 0.010005, -np.inf), 2)  # noqa: B023
        fresh = [tq.read(path) for _ in range(3)]
        own, numbers = best(lambda: fresh.pop().clusters(0.010005, method=method), 3)  # noqa: B023
        assert numbers.max() + 1 == len(groups)
        row(method, ms(theirs), ms(own), times(theirs / own))


def run(options):
    rng = np.random.default_rng(3)
    shapes = {shape: inputs.parents(N, shape, rng) for shape in inputs.SHAPES}
    headings = "fastcore ms", "SciPy ms", "treequery ms", "speed-up", "one thread", "with our build"
    title = "The nearest of 1,000 sites for 10^6 nodes, against the faster peer (target 10x)"
    table(title, "shape", *headings)
    for shape, parent in shapes.items():
        row(shape, *nearest(parent, inputs.lengths(parent, rng), rng))
    searches(inputs.parents(10_000, "random", rng), rng)  # loads the kernels
    table(
        "Searches on 10^6 nodes, in units of d: one `distance` query (targets in brackets)",
        *("shape", "d, ns", "10 nearest of 10^5, a node (40)"),
        *("`within`, a result (5)", "with its index"),
        *("`count_within`, a query (200)", "its index, a node (300)"),
        *("`covering_radius` of 10^4 sets of 10, against commit 2e49803 (300x)", "with its index"),
    )
    for shape, parent in shapes.items():
        row(shape, *searches(parent, rng))
    loops(shapes["random"], rng)
    if options.data:
        clusters(options.data / "flu.tre")
