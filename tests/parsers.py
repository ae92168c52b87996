"""What must hold of the parsers for any bytes. The property tests and the fuzzer share it."""

import io
import re

import numpy as np

import treequery as tq
from treequery.api.base import model_of
from treequery.io import contest
from treequery.io.formats import newick, newick_writing, nexus_writing

TREES = [b"((A:1,'b''c':2e-3)90:.5,[x](#1,),A)r;", b'(\n"a b" : -1 ,B[[c]]:NA):0;', b"(,(,));"]
TREES += [b"(a[&x=1,y={2,'3'}]:[&z=\"]\"]1,'b\\'c':2[&&NHX:S=a:B=1])9/8[&x=2,x=3];\nend;"]
NEXUS = [
    b"#NEXUS begin trees;translate 1 'a b',2 c;tree*t[&p=1]=[&R](1[&h={1,2}]:1,2:[&r=.5]2);end;",
    b"#nexus\nBEGIN TAXA;TAXLABELS a 'b;' [;]c;END;begin trees;TREE 'x y'=((1,2)1,c);",
]


def check_integers(content):
    """The parser agrees with Python's `int`, and printing gives the numbers back."""
    tokens = content.removeprefix(b"\xef\xbb\xbf").split()
    valid = all(
        re.fullmatch(rb"[-+]?0*\d{1,19}", token) and -(2**63) <= int(token) < 2**63
        for token in tokens
    )
    try:
        numbers = contest.Numbers(content)
    except tq.InputError:
        assert not valid
        return False
    found, printed = numbers.take(len(tokens), "all"), io.BytesIO()
    numbers.finish()
    contest.write_lines(found, printed)
    assert valid and printed.getvalue() == b"".join(b"%d\n" % int(token) for token in tokens)
    return True


def printed(tree, module=newick_writing):
    """What `save` would write."""
    return bytearray(b"".join(module.printed(model_of(tree))[0]))


def check_newick(content):
    """Newick or NEXUS is refused, or gives a tree with distinct ids that survives being written."""
    try:
        tree = parse(content.decode(errors="replace").encode())
    except tq.InputError:
        return False
    assert len(set(tree.nodes)) == len(tree)
    assert np.array_equal(tree.depth(tree.nodes), tree.hops(tree.nodes, tree.nodes[0]))
    for module in (newick_writing, nexus_writing):
        again = parse(printed(tree, module))
        assert again.nodes.tolist() == tree.nodes.tolist()
        assert again["label"].tolist() == tree["label"].tolist()
        assert np.array_equal(again.depth(tree.nodes), tree.depth(tree.nodes))
        assert np.array_equal(again.lengths, tree.lengths, equal_nan=True)
    return True


def parse(content, tree=None):
    return tq.Tree(newick.parse(content, tree))
