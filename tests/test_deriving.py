"""Trees from trees, against twins written from the definitions."""

import gc
import itertools
import math
import pickle
import tracemalloc
import weakref
from fractions import Fraction

import numpy as np
import polars as pl
import pytest

import treequery as tq
from naive import Naive
from shapes import SHAPES, all_forests, parents_of, shuffled
from treequery.api.base import model_of

KINDS = list(itertools.product(("dense", "sparse", "text"), ("nodes", "edges")))
LENGTHS = ("none", "integers", "floats", "integer gaps", "float gaps")


class Case:
    """A tree and its twin. Node x has the id `ids[x]`, and the edge above it the tag `100 + x`."""

    def __init__(self, parents, rng, id_kind="dense", form="nodes", lengths="integers"):
        n = len(parents)
        self.naive, self.form = Naive(parents), form
        self.parents = self.naive.parents
        keys = rng.permutation(n).tolist()
        self.ids = {
            "dense": list(range(n)),
            "sparse": [key * 10**12 + 1 for key in keys],
            "text": [f"é{key}" for key in keys],
        }[id_kind]
        self.lengths = rng.integers(0, 9, n) / 8 if "float" in lengths else rng.integers(0, 5, n)
        self.lengths = [1] * n if lengths == "none" else self.lengths.tolist()
        if "gaps" in lengths:
            self.lengths = [None if rng.random() < 0.15 else x for x in self.lengths]
        self.has_lengths = lengths != "none"
        rows = [x for x in range(n) if form == "nodes" or self.parents[x] >= 0]
        rows = rows if form == "nodes" else rng.permutation(rows).astype(int).tolist()
        own = [self.ids[x] for x in rows]
        above = [None if self.parents[x] < 0 else self.ids[self.parents[x]] for x in rows]
        table = {"a": own, "b": above}
        number = pl.Float64 if "float" in lengths else pl.Int64
        table["length"] = pl.Series([self.lengths[x] for x in rows], dtype=number)
        length, tags = "length" if self.has_lengths else None, {"tag": [100 + x for x in rows]}
        if form == "nodes":
            tree = tq.Tree.from_table(table, "a", "b", length).with_columns(tags, on="edges")
        else:
            roots = [self.ids[x] for x in range(n) if self.parents[x] < 0]
            tree = tq.Tree.from_table(
                table | tags, source="b", target="a", length=length, root=roots
            )
        self.index = {node: x for x, node in enumerate(self.ids)}
        self.order = [self.index[node] for node in tree]
        self.tree = tree.with_columns({"name": [f"the name of node {x}" for x in self.order]})

    def named(self, nodes):
        return [self.ids[x] for x in nodes]

    def check(self, tree, rows):
        """`rows` gives each node its parent and the old edges above it, the lowest first."""
        nodes = [x for x in self.order if x in rows]
        ids, frame = self.named(nodes), tree.to_frame()
        parents = [None if rows[x][0] is None else self.ids[rows[x][0]] for x in nodes]
        assert tree.nodes.tolist() == frame[:, 0].to_list() == ids
        assert tree.parent(ids, default=None).tolist() == frame[:, 1].to_list() == parents
        assert frame["name"].to_list() == [f"the name of node {x}" for x in nodes]
        assert frame["tag"].to_list() == [
            100 + rows[x][1][0] if rows[x][1] else None for x in nodes
        ]
        parts = [[self.lengths[edge] for edge in rows[x][1]] for x in nodes]
        sums = [sum(part) if part and None not in part else None for part in parts]
        if self.has_lengths:
            assert frame["length"].fill_nan(None).to_list() == sums
        below = [i for i, parent in enumerate(parents) if parent is not None]
        expected = [math.nan if sums[i] is None else sums[i] for i in below]
        np.testing.assert_array_equal(tree.lengths[below], expected)
        if below:
            ends = [ids[i] for i in below], [parents[i] for i in below]
            np.testing.assert_array_equal(tree.distance(*ends), expected)
        twin = Naive([-1 if parent is None else ids.index(parent) for parent in parents])
        chains = [twin.to_root(i) for i in range(len(ids))]
        assert tree.depth(ids).tolist() == [len(chain) - 1 for chain in chains]
        related = tree.is_ancestor(tree.nodes, tree.nodes[:, None]).tolist()
        assert related == [[a in chain for a in range(len(ids))] for chain in chains]

    def old_root(self, x):
        return None, [x] if self.form == "nodes" else []

    def check_selection(self, tree, kept):
        rows = {}
        for x in kept:
            chain = self.naive.to_root(x)
            up = next((i for i, y in enumerate(chain) if i and y in kept), None)
            alone = (None, []) if len(chain) > 1 else self.old_root(x)
            rows[x] = alone if up is None else (chain[up], chain[:up])
        self.check(tree, rows)

    def check_selections(self, nodes):
        tree, naive, given = self.tree, self.naive, self.named(nodes)
        pairs = list(itertools.product(nodes, repeat=2))
        below = {x for x in range(naive.n) if set(naive.to_root(x)) & set(nodes)}
        self.check_selection(tree.subtree(given), below)
        self.check_selection(tree.select(given), set(nodes))
        self.check_selection(tree.prune(given), {naive.lca(*pair) for pair in pairs} - {None})
        on_routes = {x for pair in pairs for x in naive.path(*pair) or ()}
        self.check_selection(tree.prune(given, simplify=False), on_routes)
        forks = {x for x in range(naive.n) if self.parents.count(x) != 1 or self.parents[x] < 0}
        self.check_selection(tree.simplify(given), forks | set(nodes))

    def check_reroot(self, nodes):
        roots = {self.naive.to_root(x)[-1]: x for x in nodes}
        rows = {}
        for x in range(self.naive.n):
            top = self.naive.to_root(x)[-1]
            way = self.naive.path(x, roots.get(top, top))[:2]
            alone = self.old_root(x) if x == top else (None, [])
            rows[x] = (way[1], self.naive.edges(way)) if len(way) > 1 else alone
        self.check(self.tree.reroot(self.named(roots.values())), rows)

    def check_midpoint(self):
        tree, old = self.tree.reroot_at_midpoint(), self.tree.nodes
        assert tree.nodes[: len(old)].tolist() == old.tolist()
        assert set(tree.nodes[len(old) :]) <= set(tree.roots) - set(old)
        assert tree["name"].tolist() == [*self.tree["name"], *[None] * (len(tree) - len(old))]
        before = self.tree.distance_matrix(old, default=-1)
        np.testing.assert_array_equal(tree.distance_matrix(old, default=-1), before)
        for root in tree.roots:
            members = tree.root(old) == root
            assert 2 * tree.distance(root, old[members]).max() == before[members].max()
            if root not in self.tree:
                ends = tree.children(root)
                assert len(ends) == 2 and (tree.distance(root, ends) > 0).all()
        for x, tag in zip(tree, tree["tag"], strict=True):
            if (above := tree.parent(x, default=None)) is not None:
                ends = [x, above] if above in self.tree else tree.children(above)
                assert [tag - 100] == self.naive.edges([self.index[end] for end in ends])


def test_every_small_forest():
    rng = np.random.default_rng(0)
    kinds = itertools.cycle(itertools.product(KINDS, LENGTHS))
    for parents in all_forests(4):
        (id_kind, form), lengths = next(kinds)
        case = Case(shuffled(np.array(parents), rng), rng, id_kind, form, lengths)
        for size in range(1, len(parents) + 1):
            for nodes in itertools.combinations(range(len(parents)), size):
                case.check_selections(nodes)
                case.check_reroot(nodes)
        if "gaps" not in lengths:
            case.check_midpoint()


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(("id_kind", "form"), KINDS)
def test_seeded_shapes(shape, id_kind, form):
    rng = np.random.default_rng([SHAPES.index(shape), KINDS.index((id_kind, form))])
    for lengths in LENGTHS:
        case = Case(shuffled(parents_of(shape, 30, rng), rng), rng, id_kind, form, lengths)
        nodes = rng.integers(0, 30, rng.integers(1, 9)).tolist()
        case.check_selections(nodes)
        case.check_reroot(nodes)
        if "gaps" not in lengths:
            case.check_midpoint()


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("spacing", [1, 10**9])
def test_large_trees_keep_their_distances(shape, spacing):
    rng, n = np.random.default_rng(1), 50_000
    parents, ids = shuffled(parents_of(shape, n, rng), rng), (rng.permutation(n) + 1) * spacing
    tree = tq.Tree.from_parents(np.where(parents < 0, 0, ids[parents]), rng.integers(0, 99, n), ids)
    few = rng.choice(ids, 200)
    others = [tree.reroot(few[0]), tree.reroot_at_midpoint(), tree.simplify(), tree.prune(few)]
    for other in [*others, tree.subtree(tree.ancestor(few[0], 3, default=few[0]))]:
        u, v = rng.choice(other.nodes[tree.contains(other.nodes)], (2, 2000))
        assert np.array_equal(other.distance(u, v, default=-1), tree.distance(u, v, default=-1))
        assert np.array_equal(other.nodes[:n], ids[other.contains(ids)])


def test_a_tree_without_roots_can_only_be_given_them():
    tree = tq.Tree.from_edges(["a", "b", "x"], ["b", "c", "y"], [1, 3, 2])
    for call in (tree.subtree, tree.select, tree.prune, tree.simplify):
        with pytest.raises(tq.InputError, match="depends on the root"):
            call("b")
    with pytest.raises(tq.InputError, match="holds 'x' has no root"):
        tree.reroot("c")
    with pytest.raises(tq.InputError, match="'a' and 'c' are in one tree"):
        tree.reroot(["a", "c", "x"])
    rooted = tree.reroot({"c", "x"})
    assert rooted.parent(["a", "b", "y"]).tolist() == ["b", "c", "x"]
    assert rooted.lengths.tolist() == [1, 3, 0, 0, 2]
    assert tree.reroot_at_midpoint().roots.tolist() == ["#5", "#6"]


def test_bad_selections():
    tree = tq.Tree.from_parents([-1, 0, 1])
    for call in (tree.subtree, tree.select, tree.prune):
        with pytest.raises(tq.InputError, match="at least one node"):
            call([])
        with pytest.raises(tq.UnknownNodeError, match="no node 7"):
            call([1, 7])
        assert call({1, 2}).nodes.tolist() == [1, 2]


def path_with(lengths):
    return tq.Tree.from_parents(np.arange(-1, len(lengths)), [0, *lengths])


def test_merged_lengths_lose_nothing():
    assert path_with([1e18, 3.0, 2.0]).select([0, 1, 3]).lengths.tolist() == [0, 1e18, 5]
    assert path_with([1e18, 3.0, -1e18]).simplify().lengths[1] == 3
    assert path_with([0.1] * 10**5).simplify().lengths[1] == float(Fraction(0.1) * 10**5)
    assert path_with([2**62, 2**62 - 1]).simplify().lengths[1] == 2**63 - 1
    assert path_with([2**62, 2**62, -(2**62), 1]).simplify().lengths[1] == 2**62 + 1
    assert path_with([1.0, math.inf, 1.0]).simplify().lengths[1] == math.inf
    for lengths in ([2**62, 2**62], [-(2**62)] * 5, [1e308, 1e308]):
        with pytest.raises(tq.RangeError, match="lengths that merge above"):
            path_with(lengths).simplify()


def test_midpoints():
    assert path_with([1, 2]).reroot_at_midpoint().lengths.tolist() == [
        1,
        0.5,
        1.5,
        pytest.approx(math.nan, nan_ok=True),
    ]
    assert path_with([0.1, 0.2, 0.3]).reroot_at_midpoint().roots.tolist() == [2]
    assert path_with([0.3, 0.2, 0.1]).reroot_at_midpoint().roots.tolist() == [1]
    for lengths in ([1, -1], [1, math.nan]):
        with pytest.raises(tq.InputError, match="edge above 2"):
            path_with(lengths).reroot_at_midpoint()
    for ids, new in [([-5, -3], 1), ([1, 2**63 - 1], 2), (["#2", "#3"], "#4")]:
        assert tq.Tree.from_parents([ids[0]] * 2, ids=ids).reroot_at_midpoint().nodes[-1] == new


def test_newick_support_stays_with_its_edge(tmp_path):
    tree = tq.Tree.from_newick("((a:1,b:1)90:1,(c:1,d:9)70:2,e:1);")
    middle = tree.reroot_at_midpoint()
    assert middle.roots.tolist() == ["#8"] and middle["label"][-1] is None
    middle.save(tmp_path / "middle.nwk")
    again = tq.read(tmp_path / "middle.nwk")
    support = dict(zip(again, again["support"], strict=True))
    assert (support[again.lca("a", "b")], support[again.lca("a", "e")]) == (90, 70)
    assert "#" not in (tmp_path / "middle.nwk").read_text()


def test_a_derived_tree_saves_and_pickles(tmp_path):
    rng = np.random.default_rng(2)
    for id_kind, form in KINDS:
        tree = Case(parents_of("deep", 40, rng), rng, id_kind, form).tree
        for other in (tree.prune(tree.leaves[:3]), tree.reroot_at_midpoint()):
            other.save(tmp_path / "other.parquet")
            for copy in (tq.read(tmp_path / "other.parquet"), pickle.loads(pickle.dumps(other))):
                assert copy.to_frame().equals(other.to_frame())
                assert copy.diameter().value == other.diameter().value
                sums = [one.subtrees("tag").sum(other.nodes).tolist() for one in (copy, other)]
                np.testing.assert_array_equal(*sums)


def test_retired_ids_stay_with_their_replacements(write):
    write("nodes.dmp", "1\t|\t1\t|\tno rank\t|\n2\t|\t1\t|\tgenus\t|\n3\t|\t1\t|\tgenus\t|\n")
    write("names.dmp", "".join(f"{x}\t|\tn{x}\t|\t\t|\tscientific name\t|\n" for x in (1, 2, 3)))
    tree = tq.read(write("merged.dmp", "4\t|\t2\t|\n5\t|\t3\t|\n").parent)
    assert tree.subtree(4).contains([2, 3, 4, 5]).tolist() == [True, False, True, False]
    assert tree.select([1, 2]).reroot_at_midpoint().roots.tolist() == [6]


@pytest.mark.parametrize("form", ["nodes", "edges", "newick"])
def test_a_small_subtree_costs_and_keeps_only_its_own_size(form):
    n, rng = 20_000, np.random.default_rng(3)
    if form == "newick":
        tree = tq.Tree.from_newick("(" + ",".join(f"(a{i}:1,b{i}:2)9:3" for i in range(n)) + ");")
    else:
        tree = Case(parents_of("binary", n, rng), rng, "text", form).tree
    top = tree.parent(tree.leaves[0])
    tree.subtree(top)  # builds the indexes
    tracemalloc.start()
    small = tree.subtree(top)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < n and len(pickle.dumps(small)) < n

    model = model_of(tree)
    arrays = [*vars(model.forest).values(), model.lengths.data, model.forest.ids.text.data]
    arrays = [a for a in arrays if isinstance(a, np.ndarray)]
    arrays += [a.base for a in arrays if isinstance(a.base, np.ndarray)]
    parts = [weakref.ref(part) for part in (model, model.forest, model.forest.ids, *arrays)]
    del tree, model, arrays
    gc.collect()
    assert not [part for part in parts if part() is not None]
    assert small.roots.tolist() == [top]


def test_known_values(data):
    neuron = tq.read(data / "neuron.swc").simplify()
    assert len(neuron) == 154 and len(neuron.leaves) == 78
    assert neuron.lengths.sum() == pytest.approx(11911.304736)
    microbes = tq.read(data / "microbes.nwk")
    middle = microbes.reroot_at_midpoint()
    assert middle.distance(middle.roots[0], microbes.leaves).max() == pytest.approx(1.65167659475)
    assert len(middle.reroot_at_midpoint()) == len(middle)
    pair = ["G000428525", "G000990005"]
    for other in (middle, microbes.prune(pair), microbes.reroot(pair[0])):
        assert other.distance(*pair) == pytest.approx(2.1252171854)
    sample = microbes.prune([*sorted(microbes.leaves)[::100], *microbes.roots])
    assert sample.lengths[sample.depth(sample.nodes) > 0].sum() == pytest.approx(49.9653659174)
