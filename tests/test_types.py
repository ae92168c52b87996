"""A user's script passes strict mypy, and its calls have the types that the manual says."""

from processes import ROOT, finish, start

SCRIPT = """
from typing import assert_type

import numpy as np
import polars as pl
from numpy.typing import NDArray

import treequery as tq

Id = int | str
Number = int | float
Ids = NDArray[np.int64 | np.object_]
Integers = NDArray[np.int64]
Numbers = NDArray[np.int64 | np.float64]

tree = tq.read("towns.csv", node="town", parent="toward", length="km")
assert_type(tree.prune(["a", "b"]).reroot("a"), tq.Tree)
assert_type(tree.lca("a", "b"), Id)
assert_type(tree.lca("a", "b", default=None), Id | None)
assert_type(tree.lca("a", ["b", "c"]), Ids)
assert_type(tree.lca(pl.Series(["a"]), "b"), Ids)
assert_type(tree.depth(np.int64(3)), int)
assert_type(tree.depth(), Integers)
assert_type(tree.size(tree.leaves), Integers)
assert_type(tree.distance(1, 2), Number)
assert_type(tree.distance(range(3), 2), Numbers)
assert_type(tree.is_ancestor(1, 2), bool)
assert_type(tree.lca_of([1, 2], groups=["x", "y"]), tuple[Ids, Ids])
assert_type(tree.diameter(), tq.Span[Number, Id])
assert_type(tree.to_frame(), pl.DataFrame)

prices = tree.along("price")
assert_type(prices.max_rise("a", "b"), Number)
assert_type(prices.max_rise("a", steps=[1, 2]), Numbers)
assert_type(prices.max_rise("a", locate=True), tq.Span[Number, Id])
assert_type(prices.min(["a"], "b", locate=True), tq.Located[Numbers, Ids])
assert_type(prices.mean("a", "b"), float)
assert_type(tree.subtrees({"a": 1}).max("a", locate=True).node, Id)
assert_type(tree.nearest_site(["a"], "b").site, Id)
assert_type(tree.place_sites(3), tq.Placement)
assert_type(tree.place_sites(3, objective="sum"), tq.LeastSum)
assert_type(tree.within(["a"], 5), tq.Within)

# Strict mypy reports each of these comments unless its line is an error.
tree.lca(1.5, 2)  # type: ignore[call-overload]
tree.along("price", on="rows")  # type: ignore[arg-type]
prices.sum("a", locate=True)  # type: ignore[call-overload]
"""


def test_a_users_script(write):
    words = "-m", "mypy", "--follow-imports=silent", write("script.py", SCRIPT)
    status, out, err = finish(start(*words, cwd=ROOT, env={"MYPYPATH": ROOT / "src"}))
    assert status == 0, out + err
