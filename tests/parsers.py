"""What must hold of the two parsers for any bytes. The property tests and the fuzzer share it."""

import io
import re

import numpy as np

import treequery as tq
from treequery.io import contest
from treequery.io.formats import newick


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


def spelled(tree):
    """A tree as Newick, in one plain spelling."""
    text, rows = {}, zip(tree.nodes, tree["label"], tree.lengths.tolist(), strict=True)
    for node, label, length in reversed(list(rows)):
        children = ",".join(map(text.pop, tree.children(node)))
        quoted = "'{}'".format((label or "").replace("'", "''"))
        number = f":{length!r}" if "length" in tree.columns and length == length else ""
        text[node] = (f"({children})" if children else "") + quoted + number
    return text[tree.nodes[0]] + ";"


def check_newick(content):
    """The text is refused, or gives a tree with distinct ids that survives being written out."""
    try:
        tree = parse(bytearray(content.decode(errors="replace").encode()))
    except tq.InputError:
        return False
    again = parse(bytearray(spelled(tree).encode()))
    assert len(set(tree.nodes)) == len(tree) and again.nodes.tolist() == tree.nodes.tolist()
    assert np.array_equal(again.lengths, tree.lengths, equal_nan=True)
    assert np.array_equal(again.depth(tree.nodes), tree.hops(tree.nodes, tree.nodes[0]))
    return True


def parse(content, tree=None):
    return tq.Tree(newick.parse(content, tree))
