import gzip
import itertools
import random
import subprocess
import sys
import tracemalloc

import dendropy
import numpy as np
import pytest

import treequery as tq
from treequery.api.base import model_of
from treequery.io import files
from treequery.model.invented import invented_ids

newick = tq.Tree.from_newick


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
        ("(a:1,b:2);\nend;", "a", "b", 3),
        ("(a:1,b:2);;\nEndBlock ;\n[that is all; really]", "a", "b", 3),
        ("(5' end:1,3' end:2);", "5' end", "3' end", 3),
        ("((a#1:1,b#1:2)#1:1,(c#H1,d#H1)#1,'#H2','#H2');", "a#1", "b#1", 3),
    ],
)
def test_distances(text, u, v, distance):
    assert newick(text).distance(u, v) == pytest.approx(distance, nan_ok=True)


@pytest.mark.parametrize(
    ("written", "label"),
    [
        (r"'Ab\'c'", "Ab'c"),
        (r"'Ab\'c; (d, e)'", "Ab'c; (d, e)"),
        (r"'a \'b\' c'", "a 'b' c"),
        (r"'5\''", "5'"),
        (r'"a \"b\""', 'a "b"'),
        (r"'C:\'", "C:\\"),
        (r"'a\''b'", r"a\'b"),
        ('"Nostoc"_07', '"Nostoc"_07'),
        ("'Nostoc' sp. 7", "'Nostoc' sp. 7"),
        ("'[a'", "[a"),
    ],
)
def test_quotes_as_programs_write_them(written, label):
    tree = newick(f"({written}:1,d:2,{written}:3);\n")
    assert tree["label"].tolist() == [None, label, "d", label]
    assert newick(f"({written},d);({written},e);(f,g);", 1).leaves.tolist() == [label, "e"]


def test_ids():
    tree = newick("((A,B)A,(C,)90,(D,E)90,(F,G)x)top;")
    assert " ".join(tree.nodes) == "top #1 A B #4 C #6 #7 D E x F G"
    assert tree["label"][[0, 1, 4]].tolist() == ["top", "A", "90"] and tree["label"][6] is None
    assert newick("(#2,,#9);").nodes.tolist() == ["#0", "#1", "#2", "#9"]


@pytest.mark.parametrize("shown", [False, True])
def test_every_id_is_found_before_and_after_the_ids_are_shown(shown):
    text = "((A,B)A,(C,)90,(#8,#1)90,(#3,G)x)top;"
    for row, node in enumerate(newick(text).nodes):
        tree = newick(text)
        assert not shown or len(tree.nodes) == 13
        assert tree.hops(node, "top") == tree.hops([node], ["top"])[0] == tree.depth(node)
        assert tree.path(node, node).tolist() == [node] == [tree.nodes[row]]
        assert "90" not in tree and "" not in tree and "#0" not in tree


def test_invented_ids_stay_known(tmp_path):
    tree = newick("((A,#9)90,(#6,B)90,)top;")
    tree.save(tmp_path / "t.parquet")
    for other in (tree, tq.read(tmp_path / "t.parquet"), tree.reroot("A")):
        assert other.nodes[invented_ids(model_of(other))].tolist() == ["#1", "#4", "#7"]
    assert not invented_ids(model_of(tq.Tree.from_edges(["#1"], ["#2"]))).any()


def test_lengths_and_supports_are_on_edges():
    tree = newick("(((b:1,c:2)70:100,d:1)95/100:1,(7,e)'0.5:p__Name':1,(f,g)16S);")
    assert tree.columns == ["label", "length", "support", "support_2"]
    assert tree.along("length").max("b", "c") == 2 and tree.along("support").min("#0", "70") == 70
    assert {
        label: support
        for label, support in zip(tree["label"], tree["support"], strict=True)
        if support == support
    } == {"95/100": 95, "70": 70, "0.5:p__Name": 0.5}
    assert np.flatnonzero(tree["support_2"] == 100).tolist() == [1]
    assert newick("((1,2)x,3);").columns == ["label"]


def test_annotations():
    tree = newick(
        '[&R] ((A[&rate=1.5, n=1,hpd={1,2},place="Rio, [RJ"]:[&length=7]2,'
        "[&rate=NaN]B:3[&&NHX:S=human:n=9007199254740993:code='007'])"
        "90[&label=x,support=1,flag,n=3][not=this]:1[&n=4,nested={{a,b},{c}}])[&rate=-2e3];"
    )
    cells = {name: [None if x != x else x for x in tree[name].tolist()] for name in tree.columns}
    assert cells == {
        "label": [None, "90", "A", "B"],
        "length": [None, 1, 2, 3],
        "support": [None, 90, None, None],
        "rate": [-2000, None, 1.5, None],
        "label_annotation": [None, "x", None, None],
        "support_annotation": [None, 1, None, None],
        "n": [None, 3, 1, 2**53 + 1],
        "n_2": [None, 4, None, None],
        "nested": [None, "{{a,b},{c}}", None, None],
        "hpd": [None, None, "{1,2}", None],
        "place": [None, None, "Rio, [RJ", None],
        "length_annotation": [None, None, 7, None],
        "S": [None, None, None, "human"],
        "code": [None, None, None, "007"],
    }
    assert tree.along("rate").sum("A", "A") == 1.5


def test_a_label_on_two_tips_lists_both():
    with pytest.raises(tq.UnknownNodeError, match="'#2', '#4'"):
        newick("((A:1,B:2):1,A:9);").distance("A", "B")


def test_part_of_a_label_suggests_the_whole():
    with pytest.raises(tq.UnknownNodeError, match=r"99\.0:p__One"):
        newick("((a,b)'99.0:p__One',c);").lca("p__One", "c")


def test_coverage_names_a_negative_edge():
    with pytest.raises(tq.InputError, match="above 'A'"):
        newick("(A:-1,(B:2,C:3):1);").diameter()


def test_several_trees(write):
    path = write("two.tre.gz", gzip.compress(b"(A:1,B:1);\n(A:2,B:2);\n"))
    with pytest.raises(tq.InputError, match=r"2 trees.*tree="):
        tq.read(path)
    assert [tq.read(path, tree=k).distance("A", "B") for k in (0, 1)] == [2, 4]
    for absent in (2, "second"):
        with pytest.raises(tq.InputError, match="2 trees"):
            tq.read(path, tree=absent)
    for unfit in (-1, 0.5, True):
        with pytest.raises(tq.InputError, match="a name or a whole number"):
            tq.read(path, tree=unfit)


@pytest.mark.parametrize("opening", ["", "#NEXUS\nbegin trees;\n"])
def test_one_tree_of_thousands_costs_its_own_memory(write, monkeypatch, opening):
    monkeypatch.setattr(files, "BLOCK", 1 << 14)
    tips = ",".join(f"t{i}:0.123456" for i in range(100))
    lines = (f"{'tree t = ' * bool(opening)}({tips},last:{k});\n" for k in range(2000))
    path = write("many.trees", opening + "".join(lines))
    tq.read(path, tree=0)
    tracemalloc.start()
    try:
        tree = tq.read(path, tree=1999)
        kept, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert tree.lengths[-1] == 1999
    assert path.stat().st_size > 2_500_000 and peak < 300_000 and kept < 50_000


def test_gtdb(data):
    tree = tq.read(data / "gtdb.tree")
    clade = "100.0:p__Halobacteriota"
    assert len(tree.leaves) == 3412 and tree.is_ancestor(clade, tree.leaves).sum() == 768
    assert tree["support"][tree.nodes == clade] == 100
    assert np.count_nonzero(tree["support"] >= 0) == len(tree) - 3412 - 1  # not at the root


def test_polars_is_not_loaded(write):
    path = write("t.nex", "#NEXUS begin trees; translate 1 A; tree t = ((1[&x=1],B)90:1,C);")
    job = (
        "import sys, treequery as tq; tree = tq.read(sys.argv[1]); tree.save(sys.argv[1]);"
        " tree.save(sys.argv[1] + '.nwk'); sys.exit('polars' in sys.modules)"
    )
    subprocess.run([sys.executable, "-W", "ignore", "-c", job, path], check=True)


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
        ("#NEXUS\nbegin trees;", "no tree"),
        (" ;\n", "no tree"),
        ("(A,B);\n\nthanks", "line 3.*text that is no tree"),
        ("(A,B)\n(A,B)", "line 2.*missing ';'"),
        ("My tree\n(A,B);", "byte 0.*title"),
        ("(A,B)(C);", "byte 5"),
        ("('a' 'b',c);", "byte 5"),
        ("('Nostoc, sp'_07,b);", "byte 13"),
        ("(A:1 2,B);", "byte 5"),
        ("(A,\0B);", "byte 3"),
        ("((a:1,b:2):0.95:3,c:4);", "byte 15.*second colon"),
        ("(a:1::0.5,c:4);", "second colon"),
        ("(a:1[x] :2,c:4);", "second colon"),
        ("((A:1,(B:1)#H1:1):1,(#H1:1,C:1):1);", "network"),
        ("((A,(B)x#LGT2),(x#LGT2,C));", "network"),
        ("((A,#R1),(B#R1 ,C));", "network"),
        ("((A,(B)#1),(#1,C));", "network"),
        ("((A,(B)#H1:1::0.9),(#H1:1::0.1,C));", "network"),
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


@pytest.mark.parametrize("block", [7, 1000])
def test_blocks_may_be_cut_anywhere(monkeypatch, block):
    monkeypatch.setattr(files, "BLOCK", block)
    line = r"""('a;''':{},[;[;];]'é\'';b'[&x="];"],'5\'':1);""" + "\n"
    text = f"[{';' * 20_000}]" + "".join(map(line.format, range(400)))
    for k in (0, 150, 399):
        tree = newick(text, k)
        assert tree.leaves.tolist() == ["a;'", r"é\';b", "5'"] and tree.lengths[1] == k
    with pytest.raises(tq.InputError, match=rf"byte {len(text.encode()) + 3} \(line 401\)"):
        newick(text + "(a:x);", 400)
