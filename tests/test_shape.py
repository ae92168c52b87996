"""Sizes, heights, paths and lineages, against twins written from the definitions."""

import itertools

import numpy as np
import polars as pl
import pytest

import treequery as tq
from naive import Naive
from shapes import SHAPES, all_forests, parents_of, shuffled

RANKS = ["order", "family", "genus"]


def shape_of(naive):
    """By name, each roll-up for every node."""
    nodes = range(naive.n)
    children = [[y for y in nodes if naive.parents[y] == x] for x in nodes]
    depth = [len(naive.to_root(x)) for x in nodes]
    below = [naive.descendants(x) for x in nodes]
    order = {}
    for x in sorted(nodes, key=depth.__getitem__, reverse=True):
        orders = [order[y] for y in children[x]]
        order[x] = max(orders) + (orders.count(max(orders)) > 1) if orders else 1
    return {
        "size": [len(some) for some in below],
        "leaf_count": [sum(not children[y] for y in some) for some in below],
        "child_count": [len(some) for some in children],
        "height": [max(depth[y] for y in below[x]) - depth[x] for x in nodes],
        "strahler": [order[x] for x in nodes],
    }


def check(parents, rng, text, as_edges):
    naive, n = Naive(parents), len(parents)
    ids = [f"ñ{x:04}" if text else 10**9 * (x - 3) + 7 for x in range(n)]
    above = [None if x < 0 else ids[x] for x in naive.parents]
    if as_edges:
        edges = [x for x in range(n) if parents[x] >= 0][::-1]
        roots = [ids[x] for x in range(n) if parents[x] < 0]
        tree = tq.Tree.from_edges([above[x] for x in edges], [ids[x] for x in edges], root=roots)
    else:
        tree = tq.Tree.from_parents(above, ids=ids)
    ranks = [[*RANKS, None][i] for i in rng.integers(0, 4, n)]
    names = [None if x % 5 == 4 else "name" * (x % 7) + str(x) for x in range(n)]
    columns = {"rank": pl.Series(ranks, dtype=pl.String), "name": names}
    tree = tree.with_columns(columns)

    for name, expected in shape_of(naive).items():
        ask = getattr(tree, name)
        assert ask().tolist() == expected and ask().dtype == np.int64
        assert ask(ids[::-1]).tolist() == expected[::-1] and ask(ids[-1]) == expected[-1]

    def as_rows(table):
        return list(zip(table.query.tolist(), table.node.tolist(), strict=True))

    assert as_rows(tree.paths()) == [(x, ids[y]) for x in range(n) for y in naive.to_root(x)]
    u, v = rng.integers(0, n, 4), rng.integers(0, n, 3)
    routes = [naive.path(*pair) or [None] for pair in itertools.product(u, v)]
    expected = [(i, x if x is None else ids[x]) for i, route in enumerate(routes) for x in route]
    assert as_rows(tree.paths(tree.nodes[u, None], tree.nodes[v], default=None)) == expected

    for batch in (range(n), u, u[:1]):
        given, chains = [ids[x] for x in batch], [naive.to_root(x) for x in batch]
        for label, cells in ((None, ids), ("name", names)):
            words = [["" if cells[x] is None else str(cells[x]) for x in up[::-1]] for up in chains]
            for sep in ("/", " → ", "", "a separator of many bytes"):
                assert tree.path_text(given, label, sep).tolist() == [sep.join(w) for w in words]
            held = [rank for rank in RANKS if rank in ranks]
            by_rank = {
                rank: [next((cells[x] for x in up if ranks[x] == rank), None) for up in chains]
                for rank in held
            }
            assert tree.lineage(given, "rank", held, label).to_dict(as_series=False) == by_rank
            by_depth = {
                str(depth): [cells[up[-1 - depth]] if depth < len(up) else None for up in chains]
                for depth in range(max(map(len, chains)))
            }
            assert tree.lineage(given, label=label).to_dict(as_series=False) == by_depth


def test_every_small_forest():
    rng, kinds = np.random.default_rng(0), itertools.product([False, True], repeat=2)
    for parents, kind in zip(all_forests(4), itertools.cycle(kinds)):
        check(shuffled(np.array(parents), rng), rng, *kind)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(("text", "as_edges"), [(False, True), (True, False)])
def test_seeded_shapes(shape, text, as_edges):
    rng = np.random.default_rng([SHAPES.index(shape), text])
    check(shuffled(parents_of(shape, 90, rng), rng), rng, text, as_edges)


def test_batches_of_many_chunks():
    rng, n = np.random.default_rng(1), 60_000
    parents = shuffled(parents_of("forest", n, rng), rng)
    tree, naive, u = tq.Tree.from_parents(parents), Naive(parents), rng.integers(0, n, 40_000)
    query, node = tree.paths(u)
    texts = tree.path_text(u.reshape(2, -1))
    assert texts.shape == (2, 20_000)
    assert np.array_equal(query, np.repeat(np.arange(len(u)), tree.depth(u) + 1))
    for i in range(0, len(u), 97):
        up = naive.to_root(u[i])
        assert node[slice(*np.searchsorted(query, [i, i + 1]))].tolist() == up
        assert texts.flat[i] == "/".join(map(str, up[::-1]))


def test_scalars_and_empty_batches():
    tree = tq.Tree.from_parents([-1, 0, 1])
    assert type(tree.size(0)) is int and tree.path_text(2) == "0/1/2"
    assert tree.lineage(2, levels=[2, 0, 7]).to_dicts() == [{"2": 2, "0": 0, "7": None}]
    assert tree.paths(2, 1).node.tolist() == [2, 1]
    for empty in (tree.size([]), *tree.paths([]), *tree.paths([], 0), tree.path_text([])):
        assert empty.shape == (0,)
    assert tree.lineage([]).height == 0


def test_extreme_integers_as_text():
    ids = [-(2**63), 2**63 - 1, 0, -10, 99_999_999, 100_000_000]
    tree = tq.Tree.from_parents([None, *ids[:-1]], ids=ids)
    assert tree.path_text(ids[-1]) == "/".join(map(str, ids))


def test_refusals():
    forest = tq.Tree.from_parents([-1, 0, -1])
    with pytest.raises(tq.NoAnswerError, match=r"query 1.*different trees"):
        forest.paths([0, 2], 1)
    with pytest.raises(tq.InputError, match="need by="):
        forest.lineage(levels=RANKS)
    with pytest.raises(tq.InputError, match="no order"):
        forest.lineage(levels={0, 1})
    with pytest.raises(tq.InputError, match="sep must be text"):
        forest.path_text(sep=None)
    with pytest.raises(tq.UnknownColumnError):
        forest.path_text(label="name")
    rootless = tq.Tree.from_edges([1, 2], [2, 3])
    assert rootless.paths(3, 1).node.tolist() == [3, 2, 1]
    for name in ("size", "leaf_count", "height", "strahler", "paths", "lineage", "path_text"):
        with pytest.raises(tq.InputError, match="depends on the root"):
            getattr(rootless, name)(1)


def test_what_cannot_fit_is_refused_with_its_size():
    path = tq.Tree.from_parents(np.arange(-1, 10**6 - 1))
    with pytest.raises(tq.TooLargeError, match=r"500,000,500,000 rows.* GB"):
        path.paths()
    with pytest.raises(tq.TooLargeError, match=r"1,000,000 paths needs [\d,.]+ GB"):
        path.path_text()
    with pytest.raises(tq.TooLargeError, match="1,000,000 rows and 1,000,000 levels"):
        path.lineage()
    with pytest.raises(tq.TooLargeError, match="levels="):
        path.select(range(2000)).with_columns({"x": np.arange(2000)}).lineage(0, by="x")
    assert len(path.paths(10**6 - 1).node) == path.path_text(10**6 - 1).count("/") + 1 == 10**6


def taxonomy(*lineages):
    """A tree with a branch for each list of ranks."""
    parents, ranks = [-1], ["no rank"]
    for lineage in lineages:
        parents += [0, *range(len(parents), len(parents) + len(lineage) - 1)]
        ranks += lineage
    return tq.Tree.from_parents(parents).with_columns({"rank": ranks})


def test_levels_run_from_the_root_down_and_those_with_no_place_come_last():
    tree = taxonomy(
        ["species"],
        ["species", "no rank"],
        ["clade", "phylum", "clade", "clade", "family", "genus", "species", "strain"],
        ["phylum", "clade", "clade", "clade", "clade", "family", "subfamily", "genus"],
        ["domain", "phylum", "no rank", "genus", "clade"],
    )
    fixed = ["domain", "phylum", "family", "subfamily", "genus", "species", "strain"]
    columns = tree.lineage(1, by="rank").columns
    assert columns[:-2] == fixed and set(columns[-2:]) == {"no rank", "clade"}
    many = [f"level {i}" for i in range(150)]
    assert taxonomy(many[100:], many[:101]).lineage(0, by="rank").columns == ["no rank", *many]


def test_levels_match_in_any_case():
    tree = taxonomy(["Genus", "species"], ["genus ", " "])
    assert tree.lineage(by="Rank").columns == ["no rank", "Genus", "species"]
    assert tree.lineage([2, 4], "rank", "GENUS").to_dict(as_series=False) == {"GENUS": [1, 3]}
    with pytest.warns(UserWarning, match="no node has the rank 'tribe'.*'Genus'"):
        assert tree.lineage(2, "rank", ["tribe", "genus"]).row(0) == (None, 1)
    for grades in ([1, 2, None, 2, 3], [1.0, 2.0, np.nan, 2.0, 3.0]):
        graded = tree.with_columns({"grade": grades})
        assert graded.lineage(2, "grade").to_dicts() == [{"1": 0, "2": 1, "3": None}]
        assert graded.lineage(4, "grade", [2, "3"]).row(0) == (3, 4)
    kinds = pl.Series(["a", "b", None, "b", "c"], dtype=pl.Categorical)
    assert tree.with_columns({"kind": kinds}).lineage(2, "kind", label="kind").row(0) == (
        "a",
        "b",
        None,
    )


def test_an_edge_list_labels_a_node_by_the_edge_above_it():
    edges = {"a": [3, 1], "b": [2, 2], "line": ["low", "high"]}
    tree = tq.Tree.from_table(edges, source="a", target="b", root=1)
    assert tree.path_text(label="line").tolist() == ["", "/high", "/high/low"]
    assert tree.lineage(by="line").rows() == [(None, None), (2, None), (2, 3)]


def test_known_values_of_a_neuron(data):
    neuron = tq.read(data / "neuron.swc")
    assert (neuron.size(1), neuron.leaf_count(1), neuron.strahler(1)) == (2630, 78, 5)


def test_known_values_of_a_river(data):
    river = tq.read(data / "walker.gpkg", "Hydroseq", "DnHydroseq", missing_parents="ignore")
    assert river.strahler().tolist() == river["StreamOrde"].tolist()
    for reach, area in zip(river, river["TotDASqKM"], strict=True):
        assert river.subtree(reach)["AreaSqKM"].sum() == pytest.approx(area)


def test_known_values_of_a_taxonomy(data):
    taxa = tq.read(data / "taxdump")
    row = taxa.lineage(1945799576, by="rank", label="name").to_dicts()[0]
    assert (row["genus"], row["phylum"]) == ("Escherichia", "Proteobacteria")
    usual = ["phylum", "class", "order", "family", "genus", "species"]
    for tree in (taxa, tq.read(data / "nodes.dmp")):
        assert [rank for rank in tree.lineage(1, by="rank").columns if rank in usual] == usual


@pytest.mark.parametrize("seed", range(8))
def test_long_runs_of_siblings(seed):
    """Their last node may have children, and a run may start or end anywhere in a block."""
    rng, parents = np.random.default_rng(seed), [-1] * (1 + 300 * (seed % 2))
    for count in rng.choice([1, 2, 255, 256, 257, 512, 600], 6):
        parents += [len(parents) - 1 if rng.random() < 0.7 else 0] * count
    size, leaves, height, orders = ([start] * len(parents) for start in (1, 0, 0, ()))
    strahler = [1] * len(parents)
    for x in reversed(range(len(parents))):
        if orders[x]:
            strahler[x] = max(orders[x]) + (orders[x].count(max(orders[x])) > 1)
        leaves[x] = leaves[x] or 1
        if (above := parents[x]) >= 0:
            size[above] += size[x]
            leaves[above] += leaves[x]
            height[above] = max(height[above], height[x] + 1)
            orders[above] += (strahler[x],)
    tree = tq.Tree.from_parents(parents)
    found = tree.size(), tree.leaf_count(), tree.height(), tree.strahler()
    assert [table.tolist() for table in found] == [size, leaves, height, strahler]
