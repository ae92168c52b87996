import gzip
import itertools
import random

import dendropy
import numpy as np
import pytest

import treequery as tq
from parsers import parse


def newick(text, tree=None):
    return parse(bytearray(text.encode()), tree)


@pytest.mark.parametrize(
    ("text", "u", "v", "distance"),
    [
        ("(('x:1':1,B:2)'95:g; s':1,C:1);", "x:1", "C", 3),
        ("(a_1:1,b:2);", "a_1", "b", 3),
        ("((A:1,B:1)100:1,(C:1,D:1)100:1);", "A", "C", 4),
        ("(A:-1,(B:2,C:3):1);", "A", "B", 2),
        ("(A:1,(B:2,C:3));", "B", "C", 5),
        ("(A:1,(B:2,C:3));", "A", "B", np.nan),
        ("((A,B),C);", "A", "C", 3),
        ("('it''s':1,'é ü':2);", "it's", "é ü", 3),
        ("[&R] (\r\n A[&x={1,2}]:[c]1e0 ,\n B : .5[&&NHX:S=x]\n)root:7 ;\n\n", "A", "B", 1.5),
        ("(1:1,007:2)", "1", "007", 3),
        ("A;", "A", "A", 0),
    ],
)
def test_distances(text, u, v, distance):
    assert newick(text).distance(u, v) == pytest.approx(distance, nan_ok=True)


def test_ids():
    tree = newick("((A,B)A,(C,)90,(D,E)90,(F,G)x)top;")
    assert " ".join(tree.nodes) == "top #1 A B #4 C #6 #7 D E x F G"
    assert tree["label"][[0, 1, 4]].tolist() == ["top", "A", "90"] and tree["label"][6] is None
    assert newick("(#2,,#9);").nodes.tolist() == ["#0", "#1", "#2", "#9"]


def test_a_label_on_two_tips_lists_both():
    with pytest.raises(tq.UnknownNodeError, match="'#2', '#4'"):
        newick("((A:1,B:2):1,A:9);").distance("A", "B")


def test_coverage_names_a_negative_edge():
    with pytest.raises(tq.InputError, match="above 'A'"):
        newick("(A:-1,(B:2,C:3):1);").diameter()


def test_several_trees(write):
    path = write("two.tre.gz", gzip.compress(b"(A:1,B:1);\n(A:2,B:2);\n"))
    with pytest.raises(tq.InputError, match=r"2 trees.*tree="):
        tq.read(path)
    assert [tq.read(path, tree=k).distance("A", "B") for k in (0, 1)] == [2, 4]
    with pytest.raises(tq.InputError, match="2 trees"):
        tq.read(path, tree=2)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no tree"),
        ("((A,B),C", "truncated"),
        ("(A,B));", "byte 5"),
        ("(A:x,B);", "byte 3.*expected a length"),
        ("(A:1e999,B);", "expected a length"),
        ("('A,B);", "byte 1"),
        ("(A[,B);", "never closed"),
        ("#NEXUS\nbegin trees;", "NEXUS"),
        (f"({'x' * 5000},B);", "limit"),
    ],
)
def test_bad_text_is_placed(text, message):
    with pytest.raises(tq.InputError, match=message):
        newick(text)


def test_any_depth():
    n = 200_000
    assert newick("(" * n + "A:1" + "):1" * n + ";").distance("A", "#0") == n


def random_newick(rng, tips):
    spellings = ["t{}", "t_{}", "'t ({}), it''s;'", "t|{}/x"]
    parts = [rng.choice(spellings).format(i) for i in range(tips)]
    while len(parts) > 1:
        rng.shuffle(parts)
        children = [parts.pop() for _ in range(min(len(parts), rng.randint(1, 4)))]
        edges = [
            f"{child}:{rng.uniform(0, 2):{rng.choice(['', '.3f', 'e'])}}" for child in children
        ]
        comma, label = (
            rng.choice([",", ", ", ",\n", "[a, (note)],"]),
            rng.choice(["", "100", "0.9"]),
        )
        parts.append(f"({comma.join(edges)}){label}")
    return parts[0] + ";"


@pytest.mark.parametrize("seed", range(25))
def test_agrees_with_dendropy(seed):
    text = random_newick(random.Random(seed), 2 + seed)
    tree = newick(text)
    theirs = dendropy.Tree.get(data=text, schema="newick", preserve_underscores=True)
    nodes, matrix = list(theirs.preorder_node_iter()), theirs.phylogenetic_distance_matrix()
    assert tree.leaves.tolist() == [tip.taxon.label for tip in theirs.leaf_node_iter()]
    assert tree.lengths[1:].tolist() == [node.edge_length for node in nodes[1:]]
    for a, b in itertools.combinations(theirs.taxon_namespace, 2):
        assert tree.distance(a.label, b.label) == pytest.approx(matrix.distance(a, b))
        assert tree.lca(a.label, b.label) == tree.nodes[nodes.index(matrix.mrca(a, b))]
