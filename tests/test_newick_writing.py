import gzip
import itertools
import random

import dendropy
import numpy as np
import pytest

import treequery as tq
from parsers import printed

newick = tq.Tree.from_newick


def text_of(tree):
    return printed(tree).decode()


@pytest.mark.parametrize(
    "text",
    [
        "((A:1,B:0.25)90:1e-7,(C:-1,D)90:1.5e20,:0)top:7;",
        "((A,A)100.0,('a b','a_b')'007:p__X',(,),('#1','it''s',é|1/2)95/100);",
        "(((a)))95;",
        "'end';",
        "'';",
    ],
)
def test_what_was_read_is_written_as_it_was(text, tmp_path):
    tree = newick(text)
    tree.save(tmp_path / "t.parquet")
    assert text_of(tree) == text_of(tq.read(tmp_path / "t.parquet")) == text + "\n"


def awkward_forest(rng, size):
    letters = "ab1_ '\"\\()[]{},:;=#&-/*.\té漢"
    ids = [f"{''.join(rng.choices(letters, k=rng.randrange(5)))}" for _ in range(size)]
    ids = [rng.choice([f"{name}x{i}", f"x{i}x{name}"]) for i, name in enumerate(ids)]
    parents = [None] + [rng.choice([*ids[:i], *ids[:i], None]) for i in range(1, size)]
    lengths = [rng.choice([rng.random(), rng.randrange(9), 10 ** rng.uniform(-9, 20)]) for _ in ids]
    lengths = [np.nan if i % 7 == 3 and parents[i] is None else x for i, x in enumerate(lengths)]
    rows = rng.sample(list(zip(ids, parents, map(float, lengths), strict=True)), size)
    ids, parents, lengths = map(list, zip(*rows, strict=True))
    return tq.Tree.from_parents(parents, lengths, ids)


def edges(tree):
    parents = tree.parent(tree.nodes, default="")
    rows = zip(tree.nodes, parents, tree.lengths.tolist(), strict=True)
    return {node: (parent, length) for node, parent, length in rows if parent}


@pytest.mark.parametrize("schema", ["newick", "nexus"])
@pytest.mark.parametrize("seed", range(15))
def test_round_trips_and_dendropy(seed, schema, tmp_path):
    tree, path = awkward_forest(random.Random(seed), 1 + 3 * seed), tmp_path / f"t.{schema}"
    tree.save(path)
    ours = [tq.read(path, tree=k) for k in range(len(tree.roots))]
    assert sorted(node for part in ours for node in part.nodes) == sorted(tree.nodes)
    assert dict(item for part in ours for item in edges(part).items()) == edges(tree)

    def name(node):
        return node.taxon.label if node.taxon else node.label

    theirs = dendropy.TreeList.get(path=path, schema=schema)
    nodes = [node for part in theirs for node in part if node.parent_node]
    assert {name(x): (name(x.parent_node), x.edge_length) for x in nodes} == edges(tree)


def test_integer_ids_and_missing_lengths(tmp_path):
    tree = tq.Tree.from_parents([None, -5, -5, 2], [None, 3, None, 4], [-5, 2, 2**62, 1])
    assert text_of(tree) == f"((1:4)2:3,{2**62})-5;\n"
    assert text_of(tq.Tree.from_parents([-1, 0, -1])) == "(1)0;\n'2';\n"
    tree.save(tmp_path / "t.nex")
    theirs = dendropy.Tree.get(path=tmp_path / "t.nex", schema="nexus")
    assert [tip.taxon.label for tip in theirs.leaf_node_iter()] == ["1", str(2**62)]
    assert text_of(tq.read(tmp_path / "t.nex")) == text_of(tree)


def test_a_million_levels(tmp_path):
    count, path = 10**6, tmp_path / "deep.nwk"
    lengths = np.random.default_rng(0).random(count)
    tq.Tree.from_parents(np.arange(-1, count - 1), lengths).save(path)
    tree = tq.read(path)
    assert np.array_equal(tree.lengths, lengths) and tree.depth(str(count - 1)) == count - 1


@pytest.mark.parametrize("seed", range(10))
def test_a_tree_without_roots_keeps_its_leaves_and_distances(seed, tmp_path):
    rng, path = np.random.default_rng(seed), tmp_path / "t.nwk"
    ids = rng.permutation(14)
    children = np.setdiff1d(np.arange(1, 14), [7])
    parents = [rng.integers(7 * (child > 7), child) for child in children]
    tree = tq.Tree.from_edges(ids[children], ids[parents], rng.integers(1, 99, 12))
    with pytest.warns(UserWarning, match="without a root"):
        tree.save(path)
    parts = [tq.read(path, tree=k) for k in (0, 1)]
    assert sorted(int(tip) for part in parts for tip in part.leaves) == tree.leaves.tolist()
    for part in parts:
        nodes = part.nodes.astype(int)
        assert np.array_equal(part.distance_matrix(part.nodes), tree.distance_matrix(nodes))


def supports_by_split(tree):
    """For each edge with a support, the tips on its side away from `a`."""
    tips = np.array(list("abcdefg"))
    found = {}
    for node, first, second in zip(tree.nodes, tree["support"], tree["support_2"], strict=True):
        if first == first:
            below = tree.is_ancestor(node, tips)
            found["".join(tips[below != below[0]])] = first, second if second == second else None
    return found


def test_support_stays_with_its_edge():
    tree = newick("(a:1,b:1,(c:1,(d:9,(e:1,(f:1,g:20)70/71:1)'80:X':1)Y:1)70/99:1);")
    expected = {"cdefg": (70, 99), "efg": (80, None), "fg": (70, 71)}
    for other in (*map(tree.reroot, tree.nodes), tree.reroot_at_midpoint()):
        again = newick(text_of(other))
        assert supports_by_split(again) == expected and "#" not in text_of(other)
        for u, v in itertools.combinations("abcdefg", 2):
            assert again.distance(u, v) == tree.distance(u, v)
    assert text_of(tree.reroot("70/71")).count("'70/71:X'") == 1


def test_a_tip_with_a_number_for_a_name_keeps_it_as_a_root():
    assert text_of(newick("((1,2)90,3,4);").reroot("1")).endswith(")1;\n")


def test_invented_ids_are_not_written_after_pruning():
    tree = newick("(((a:1,b:1)9:1,c:1):1,(d:1,e:1)9:1);").prune(["a", "b", "d"])
    assert text_of(tree) == "((a:1,b:1)9:2,d:2);\n"


FRAME = {
    "id": ["r", "a", "b"],
    "up": [None, "r", "r"],
    "km": [None, 1.5, 2],
    "count": [2**60, None, 3],
    "rate": [0.1, 1e-9, None],
    "place": ["007", "Rio, RJ", None],
    "range": [None, "{1,2}", "{3,4}"],
    "note": ["a]", None, None],
}


def test_one_warning_names_all_that_is_left_out(tmp_path):
    tree = tq.Tree.from_table(FRAME, "id", "up", "km")
    with pytest.warns(UserWarning, match="'count', 'rate', 'place', 'range', 'note'") as caught:
        tree.save(tmp_path / "t.nwk.gz")
    assert len(caught) == 1 and "km" not in str(caught[0].message)
    assert gzip.decompress((tmp_path / "t.nwk.gz").read_bytes()) == b"(a:1.5,b:2)r;\n"
    with pytest.warns(UserWarning, match="all missing"):
        tq.Tree.from_parents([-1, 0], [np.nan, np.nan]).save(tmp_path / "t.nwk")
    with pytest.warns(UserWarning, match="above a tip"):
        newick("((a,b)90,c);").select(["#0", "90"]).save(tmp_path / "t.nwk")


def test_nexus_holds_columns_as_annotations(tmp_path):
    tree = tq.Tree.from_table(FRAME, "id", "up", "km")
    with pytest.warns(UserWarning, match="NEXUS cannot hold the column 'note'"):
        tree.save(tmp_path / "t.nex")
    again = tq.read(tmp_path / "t.nex")
    for name in ("count", "rate", "place", "range"):
        np.testing.assert_equal(again[name].tolist(), tree[name].tolist())


@pytest.mark.parametrize("length", [np.inf, 2**53 + 1])
def test_a_length_that_would_not_read_back_is_refused(length, tmp_path):
    with pytest.raises(tq.InputError, match=r"infinite|2\^53"):
        tq.Tree.from_parents([-1, 0], [0, length]).save(tmp_path / "t.nwk")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["beast.tree", "gtdb.tree", "microbes.nwk", "flu.tre"])
def test_real_trees_come_back_whole(data, name, tmp_path):
    tree = tq.read(data / name)
    tree.save(tmp_path / "t.nex")
    again = tq.read(tmp_path / "t.nex")
    assert again.columns == tree.columns and again.nodes.tolist() == tree.nodes.tolist()
    for column in tree.columns:
        np.testing.assert_array_equal(again[column], tree[column])
