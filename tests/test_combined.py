"""Features that meet: a tree is derived, saved, opened, pickled and written in another format."""

import io
import pickle

import numpy as np
import pytest

import treequery as tq
from processes import ROOT

EXAMPLES = ROOT / "examples"


def reopened(tree, folder):
    tree.save(folder / "tree.parquet")
    return pickle.loads(pickle.dumps(tq.read(folder / "tree.parquet")))


def newick_of(tree, folder):
    tree.save(folder / "tree.nwk")
    return (folder / "tree.nwk").read_text()


@pytest.mark.parametrize("a, b", [(1, 2), ("#3", "b")])
def test_the_id_of_a_midpoint_is_never_written(a, b, tmp_path):
    tree = tq.Tree.from_parents({a: a, b: a}, lengths=[0, 3]).reroot_at_midpoint()
    for same in (tree, reopened(tree, tmp_path), tree.prune([a, b])):
        written = tq.Tree.from_newick(newick_of(same, tmp_path))
        assert sorted(filter(None, written["label"])) == [str(a), str(b)]
        assert written.distance(str(a), str(b)) == 3


@pytest.mark.filterwarnings("ignore:Newick cannot hold")
def test_the_merges_of_a_linkage_are_not_written_as_supports(tmp_path):
    tree = tq.Tree.from_linkage([[0, 1, 2, 2], [2, 3, 6, 3]], labels=[7, 8, 9])
    assert newick_of(reopened(tree, tmp_path), tmp_path) == "(9:3,(7:1,8:1):2);\n"


def test_supports_stay_with_their_edges_through_a_saved_tree(tmp_path):
    tree = tq.Tree.from_newick("(a:1,b:1,(c:1,(d:1,e:1)70:2)95:3);").reroot("70")
    assert newick_of(reopened(tree, tmp_path), tmp_path) == "(d:1,e:1,(c:1,(a:1,b:1)95:3)70:2);\n"


@pytest.mark.filterwarnings("ignore:SWC does not keep the ids")
@pytest.mark.parametrize("ids", [[5, 6, 7], ["a", "b", "c"]])
def test_a_rerooted_skeleton_is_written_with_parents_first(ids, tmp_path):
    points = {"id": ids, "up": [ids[0], ids[0], ids[1]], "km": [0.0, 3.0, 4.0]}
    points |= {"x": [0, 3, 7], "y": [0] * 3, "z": [0] * 3, "type": [3, 3, 1], "radius": [1] * 3}
    tq.Tree.from_table(points, "id", "up", "km").reroot(ids[2]).save(tmp_path / "cell.swc")
    cell = tq.read(tmp_path / "cell.swc")
    assert cell.nodes.tolist() == ([7, 6, 5] if ids[0] == 5 else [1, 2, 3])
    assert (cell["x"].tolist(), cell.root_distance().tolist()) == ([7, 3, 0], [0, 4, 7])


def test_retired_ids_in_a_pruned_and_saved_taxonomy(tmp_path):
    taxa = reopened(tq.read(EXAMPLES / "taxdump").prune([99, 113]), tmp_path)
    assert taxa.nodes.tolist() == [110, 111, 113] and taxa.lca(99, 113) == 110
    with pytest.raises(tq.InputError, match="perhaps as a retired id"):
        taxa.with_columns({"id": [99, 111], "reads": [1, 2]}, id="id")


def test_a_gap_is_still_null_once_saved(tmp_path):
    tree = tq.Tree.from_parents([-1, 0], lengths=[np.nan, 1.5])
    assert reopened(tree, tmp_path).to_frame().rows() == [(0, None, None), (1, 0, 1.5)]


def test_newick_in_a_text_file(write):
    path = write("SpeciesTree_rooted.txt", "(a:1,b:2);\n")
    assert tq.read(path).distance("a", "b") == 3
    table = write("table.txt", "(id)\tup\n1\t\n2\t1\n")
    assert tq.read(table, "(id)", "up").depth(2) == 1


def test_groups_may_name_a_column():
    tree = tq.Tree.from_parents([-1, 0, 0, 1, 1], lengths=[0, 1, 2, 3, 4])
    tree = tree.with_columns({"host": [None, None, "bat", "pig", "pig"]})
    keys, lengths = tree.spanned_length([4, 2, 3], groups="host")
    assert (keys.tolist(), lengths.tolist()) == (["bat", "pig"], [0, 7])
    with pytest.raises(tq.InputError, match="is empty"):
        tree.spanned_length([1, 2], groups="host")


def test_the_latest_weights_are_not_taken_for_others():
    tree = tq.Tree.from_parents([-1, 0, 1]).with_columns({"a": [1, 2, 3], "b": [0, 0, 1]})
    weights = np.array([1, 1, 1])
    for given, count, total in [("a", 6, 8), ("b", 1, 2), (weights, 3, 3), (None, 3, 3)]:
        assert tree.count_within(0, 2, weights=given) == count
        assert tree.total_distance(0, weights=given) == total
    assert tree.total_distance(0, weights=weights) == 3
    weights[2] = 5
    assert tree.total_distance(0, weights=weights) == 11
    assert tree.total_distance(0, targets=[1], weights=weights) == 1


def test_likely_slips_are_named():
    tree = tq.Tree.from_parents([-1, 0]).with_columns({"kw": [1, 2]})
    with pytest.raises(tq.InputError, match="use subtrees"):
        tree.loads(tree.nodes, weights="kw")
    with pytest.raises(tq.InputError, match="saved to a path"):
        tree.save(io.BytesIO())
