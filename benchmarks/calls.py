"""Every public call, by size, kind of id and pattern of query. It shows where the gaps are."""

import itertools
from functools import partial

import numpy as np
import polars as pl

import treequery as tq
from benchmarks import inputs
from benchmarks.harness import COMMAND, best, figure, ms, process, row, table

CASES = [(10**3, "dense"), (10**5, "dense"), (10**7, "dense")]
CASES += [(10**6, kind) for kind in ("dense", "sparse", "text")]
REAL = ("neuron.swc", "nodes.dmp", "microbes.nwk", "flu.tre", "nj.nwk")


def jobs(parent, lengths, ids, rng):
    """Each call, with as many queries as the tree has nodes."""
    n, child = len(parent), np.flatnonzero(parent >= 0)
    above, root = ids[np.where(parent < 0, np.arange(n), parent)], ids[parent.argmin()]
    tree, (u, v) = tq.Tree.from_parents(above, lengths, ids), ids[rng.integers(0, n, (2, n))]
    prices, k = tree.along(values := rng.integers(0, 10**6, n)), rng.integers(0, 8, n)
    side, short = ids[: int(n**0.5)], tree.jump(u, v, np.minimum(k, tree.hops(u, v)))
    ends = ids[child], above[child]
    sites = ids[:30]
    return {
        "from_parents": partial(tq.Tree.from_parents, above, lengths, ids),
        "from_edges": partial(tq.Tree.from_edges, *ends, lengths[child], root),
        "parent": partial(tree.parent, u, default=root),
        "depth": partial(tree.depth, u),
        "is_ancestor": partial(tree.is_ancestor, u, v),
        "ancestor": partial(tree.ancestor, u, k, default=root),
        "jump": partial(tree.jump, u, v, k, default=root),
        "lca": partial(tree.lca, u, v),
        "lca_of, groups": partial(tree.lca_of, u, rng.integers(0, n // 5, n)),
        "hops": partial(tree.hops, u, v),
        "distance": partial(tree.distance, u, v),
        "distance, short": partial(tree.distance, u, short),
        "distance, repeated": partial(tree.distance, u[k], v[k]),
        "distance, one to all": partial(tree.distance, u[0], tree.nodes),
        "distance_matrix": partial(tree.distance_matrix, side),
        "along and its index": lambda: tree.along(values).max_rise(u[:1], v[:1]),
        "max_rise": partial(prices.max_rise, u, v),
        "max_rise, steps": partial(prices.max_rise, u, steps=k),
        "max_rise, to the root": partial(prices.max_rise, u),
        "subtrees and sum": lambda: tree.subtrees(values).sum(u),
        "product": partial(tree.along(lengths).product, u, v),
        "strahler": partial(tree.strahler, u),
        "paths, to the root": partial(tree.paths, u),
        "lineage, 5 levels": partial(tree.lineage, u, levels=range(5)),
        "path_text": lambda: len(tree.path_text(u)),
        "prune to a tenth": partial(tree.prune, u[: n // 10]),
        "simplify": tree.simplify,
        "reroot": partial(tree.reroot, u[0]),
        "reroot_at_midpoint": tree.reroot_at_midpoint,
        "eccentricity": partial(tree.eccentricity, u),
        "covering_radius, pairs": partial(tree.covering_radius, np.column_stack([u, v])),
        "covering_radius, 30 sites": partial(tree.covering_radius, ids[:30]),
        "covering_radius, sets of 10": partial(
            tree.covering_radius, u[: n // 10 * 10].reshape(-1, 10)
        ),
        "nearest_site and its index": lambda: tree.with_lengths(lengths).nearest_site(sites),
        "the same, k = 5": lambda: tree.with_lengths(lengths).nearest_site(sites, k=5),
        "within": partial(tree.within, u, lengths.mean() / 50),
        "count_within": partial(tree.count_within, u, 2.0, ids[: n // 10]),
        "clusters": partial(tree.clusters, 2.0),
        "total_distance": partial(tree.total_distance, u),
        "loads": partial(tree.loads, u, v),
        "spanned_length, groups": partial(tree.spanned_length, u, rng.integers(0, n // 5, n)),
        "place_sites, least sum, k = 3": partial(tree.place_sites, 3, objective="sum"),
        "place_sites, k = 30": partial(tree.place_sites, 30),
    }


def fingerprint(result, ids):
    """Answers as numbers that do not depend on the kind of id."""
    if isinstance(result, tq.Tree | pl.DataFrame):
        return [len(result)]
    if isinstance(result, tuple):
        return [number for part in result for number in fingerprint(part, ids)]
    return [ids.get(item, item) for item in np.ravel(result)[:200].tolist()]


def library():
    seconds, answers = {}, {}
    for n, kind in CASES:
        rng, ids = np.random.default_rng(5), inputs.ids(kind, n, np.random.default_rng(6))
        parent = inputs.parents(n, "preferential", rng)
        rows = {} if kind == "dense" else dict(zip(ids.tolist(), itertools.count()))
        for name, job in jobs(parent, inputs.lengths(parent, rng), ids, rng).items():
            taken, result = best(job, 5 if n < 10**7 else 2)
            seconds.setdefault(name, []).append(figure(taken / n * 1e9))
            found = fingerprint(result, rows)
            assert answers.setdefault((name, n), found) == found, name
    cases = (f"10^{len(str(n)) - 1}, {kind}" for n, kind in CASES)
    table("Nanoseconds a query, or a node, with n = q", "call", *cases)
    for name, cells in seconds.items():
        row(name, *cells)


def real_trees(folder):
    """With text ids and mended lengths. The same tree with dense ids must give the same answers."""
    seconds, headings = {}, []
    for file in REAL:
        tree = tq.read(folder / file)
        ids, n = tree.nodes.astype(str).astype(object), len(tree)
        rows, lengths = dict(zip(ids.tolist(), itertools.count())), np.nan_to_num(tree.lengths)
        parent = np.array([rows.get(str(up), -1) for up in tree.parent(tree.nodes, default=None)])
        named, dense = (
            jobs(parent, lengths.clip(0), each, np.random.default_rng(5))
            for each in (ids, np.arange(n))
        )
        headings.append(f"{file}, {n:,}")
        for name, job in named.items():
            taken, result = best(job, 5)
            seconds.setdefault(name, []).append(figure(taken / n * 1e9))
            assert fingerprint(result, rows) == fingerprint(dense[name](), {}), name
    table("The same on real trees, with text ids", "call", *headings)
    for name, cells in seconds.items():
        row(name, *cells)


def command_line(folder):
    tree = [folder / "tree.csv", "--node=id", "--parent=up", "--length=km"]
    commands = {
        "info": [],
        "pairs": [folder / "pairs.csv", "--get=distance", "--get=max_rise:price"],
        "nodes": ["--get=parent", "--get=subtree_sum:price"],
        "check": [],
        "groups": [folder / "tree.csv", "--by=price", "--get=lca", "--get=spanned_length"],
        "nearest": ["price=7"],
        "loads": [folder / "pairs.csv"],
        "place": ["-k", "30"],
        "convert": ["-o", folder / "tree.parquet"],
        "plot": ["--sites=price=7", "-o", folder / "tree.png"],
    }
    table("Commands on a CSV file with text ids, in ms", "n = q", *commands)
    for n in (10**3, 10**5, 10**6):
        rng = np.random.default_rng(7)
        parent, ids = (
            inputs.parents(n, "preferential", rng),
            pl.Series(inputs.ids("text", n, rng).tolist()),
        )
        columns = {"id": ids, "up": ids.gather(pl.Series(parent).replace(-1, None))}
        columns |= {"km": inputs.lengths(parent, rng), "price": rng.permutation(n) % 1000}
        pl.DataFrame(columns).write_csv(tree[0])
        pl.DataFrame({end: ids.gather(rng.permutation(n)) for end in "uv"}).write_csv(
            folder / "pairs.csv"
        )
        cells = []
        for name, more in commands.items():
            job = partial(process, [*COMMAND, name, *tree, *more], output=folder / f"{name}.out")
            cells.append(ms(best(job, 3)[0]) if name != "plot" or n < 10**6 else "")
        sums = pl.read_csv(folder / "nodes.out")["subtree_sum:price"]
        assert sums.max() == columns["price"].sum() and len(pl.read_csv(folder / "pairs.out")) == n
        row(f"{n:,}", *cells)


def run(options):
    library()
    if options.data:
        real_trees(options.data)
    command_line(options.folder)
