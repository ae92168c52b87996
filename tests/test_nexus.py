import dendropy
import numpy as np
import pytest

import treequery as tq
from parsers import parse

TWO_TREES = """[made for a test] #Nexus
[a comment; with 'a quote [and another comment]]
BEGIN DATA; Format missing=? symbols="0 1;"; Matrix 'tree x; end' 01 b 5' ; End;
begin paup; tree decoy = (x,y); endblock;
Begin [the] Trees;
    Title 'two; trees';
    TRANSLATE [keys] 1 'Homo ''sapiens'', L.' , 2[x]Pan_troglodytes,
        g Gorilla,
    ;
    tree STATE_0 [&lnP=-1.5,x="="] = [&R] ((1:1,2:2)1:3,g:4);
    UTREE * 'second; tree'=[&U]((1:10,g:20)2:30,[;]Pongo:40);
END;
"""


@pytest.mark.parametrize("name", ["t.nex", "t.NEXUS", "t.trees", "t.tre"])
def test_a_tree_is_picked_by_number_or_name(write, name):
    path = write(name, TWO_TREES)
    for choice in (0, "STATE_0", "state_0"):
        tree = tq.read(path, tree=choice)
        assert tree.nodes.tolist() == [
            "#0",
            "1",
            "Homo 'sapiens', L.",
            "Pan_troglodytes",
            "Gorilla",
        ]
        assert tree.columns == ["label", "length", "support"] and tree["support"][1] == 1
        assert tree.distance("Pan_troglodytes", "Gorilla") == 9
    for choice in (1, np.int64(1), "second; tree"):
        assert tq.read(path, tree=choice).distance("Gorilla", "Pongo") == 90
    with pytest.raises(tq.InputError, match=r"2 trees.*0 to 1.*'STATE_0', 'second; tree'"):
        tq.read(path)
    with pytest.raises(tq.InputError, match="none is called 'decoy'"):
        tq.read(path, tree="decoy")


def nexus(commands, tree=None, before=""):
    return parse(f"#NEXUS\n{before}begin trees;\n{commands}".encode(), tree)


def test_each_block_has_its_own_table():
    text = "translate 1 a, 2 b; tree x=(1,2); end; begin trees; tree y=(1,2); end;"
    assert [nexus(text, name).leaves.tolist() for name in "xy"] == [["a", "b"], ["1", "2"]]


def test_without_a_table_tips_may_be_numbers_of_taxa():
    taxa = "begin taxa; dimensions ntax=3; taxlabels 3 'b c' d; end;"
    assert nexus("tree t = (3,(2,d)1,4);", before=taxa).leaves.tolist() == ["3", "b c", "d", "4"]


def test_a_file_that_is_still_being_written():
    text = "tree a = (x:1,y:2);\ntree b = (x:1,(y"
    assert nexus(text, 0).distance("x", "y") == 3
    with pytest.raises(tq.InputError, match=r"line 4.*truncated"):
        nexus(text, 1)


@pytest.mark.parametrize(
    ("commands", "tree", "message"),
    [
        ("end;", None, "no tree"),
        ("tree t (a,b);", None, "line 3.*expected TREE name ="),
        ("tree t = ;", None, "line 3.*expected TREE name ="),
        ("tree t = (a,b);\ntree T = (a,c);", "t", "more than one tree is called 't'"),
        ("translate 1 a,\n2 b c; tree t = (1,2);", None, "line 4.*TRANSLATE"),
        ("translate 1 a,\n2; tree t = (1,2);", None, "line 4.*TRANSLATE"),
        ("translate 1 a,\n1 b; tree t = (1,2);", None, "line 4.*'1' is repeated"),
        ("translate 1 a, 2 b\ntree t = (1,2); tree u = (1,2);", None, "line 4.*TRANSLATE"),
        ("tree t = (a,b)\ntree u = (a,b);", None, "line 4"),
        ("[tree t = (a,b);", None, "never closed"),
        ("\n\ntree t = (a:x,b);", None, r"byte 34 \(line 5\).*expected a length"),
    ],
)
def test_bad_text_is_placed(commands, tree, message):
    with pytest.raises(tq.InputError, match=message):
        nexus(commands, tree)


def test_beast(data):
    tree = tq.read(data / "beast.tree")
    assert (len(tree.leaves), len(tree)) == (15, 29)
    assert tree.distance("K_2013", "E_1996") == pytest.approx(58.852177, abs=1e-6)
    assert tree["height"][0] == pytest.approx(38.038330, abs=1e-6)
    theirs = dendropy.Tree.get(path=data / "beast.tree", schema="nexus")
    for row, node in enumerate(theirs.preorder_node_iter()):
        for key, value in node.annotations.values_as_dict().items():
            expected = "{" + ",".join(value) + "}" if isinstance(value, list) else float(value)
            assert tree["length_annotation" if key == "length" else key][row] == expected
