"""Values with keys mean the same everywhere, and two readings that differ are refused."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import treequery as tq

FRAME = pd.DataFrame({"id": [2, 0, 1], "parent": [1, -1, 0], "v": [30, 10, 20]})
NAMED = FRAME.assign(id=["c", "a", "b"], parent=["b", None, "a"])


def sums(tree, values, **options):
    return tree.along(values, **options).sum(tree.nodes).tolist()


def test_an_index_with_two_readings_is_refused():
    tree = tq.Tree.from_table(FRAME, "id", "parent")
    calls = tree.along, tree.subtrees, tree.with_lengths, lambda v: tree.with_columns({"w": v})
    for call in calls:
        with pytest.raises(tq.InputError, match=r"both as ids and as row labels.*to_numpy"):
            call(FRAME["v"])
    for values in ("v", FRAME["v"].to_numpy(), FRAME.set_index("id")["v"]):
        assert tree.along(values).sum(1) == 30
    assert tree.along(FRAME["v"].rename_axis("id")).sum(1) == 40


def test_the_reading_that_fits_is_used():
    frame = NAMED.set_axis([70, 50, 60])
    tree = pickle.loads(pickle.dumps(tq.Tree.from_table(frame, "id", "parent")))
    assert sums(tree, frame["v"]) == sums(tree, frame["v"].sort_values()) == [60, 10, 30]
    assert sums(tree, frame["v"][frame["v"] > 10], skip_missing=True) == [50, 0, 20]
    with pytest.raises(tq.InputError, match="neither"):
        tree.along(NAMED["v"])
    tree = tq.Tree.from_parents([None, 5], ids=[5, 6])
    assert sums(tree, pd.Series({6: 1, 5: 2})) == sums(tree, pd.Series({1: 1, 0: 2})) == [2, 3]
    with pytest.raises(tq.InputError, match="neither"):
        tree.along(pd.Series({0: 1, 5: 2}))


def test_a_frames_own_index_is_not_taken_for_ids():
    frame = FRAME.rename_axis("row")
    with pytest.raises(tq.InputError, match="both"):
        tq.Tree.from_table(frame, "id", "parent").along(frame["v"])
    for frame in (NAMED.set_axis(["x", "y", "z"]), NAMED.set_axis([0, 1, 0])):
        assert sums(tq.Tree.from_table(frame, "id", "parent"), frame["v"]) == [60, 10, 30]


def test_a_derived_tree_does_not_mistake_its_sources_labels():
    frame = NAMED.sort_values("v")
    rerooted = tq.Tree.from_table(frame, "id", "parent").reroot("c")
    assert sums(rerooted, frame["v"]) == [60, 50, 30]
    for default_index in (NAMED["v"], rerooted.to_frame().to_pandas()["v"]):
        with pytest.raises(tq.InputError, match="Say which"):
            rerooted.along(default_index)


def test_a_saved_tree_does_not_mistake_the_labels_that_it_had(tmp_path):
    tq.Tree.from_table(NAMED.sort_values("v"), "id", "parent").save(tmp_path / "first.parquet")
    tq.read(tmp_path / "first.parquet").save(tmp_path / "second.parquet")
    tree = tq.read(tmp_path / "second.parquet")
    with pytest.raises(tq.InputError, match="Say which"):
        tree.along(NAMED["v"])
    assert tree.subtrees(NAMED.set_index("id")["v"]).sum(tree.roots).tolist() == [60]


def test_constructors_take_keys():
    assert tq.Tree.from_parents({0: -1, 1: 0, 2: 1}).depth([0, 1, 2]).tolist() == [0, 1, 2]
    parents, lengths = {"c": "b", "a": None, "b": "a"}, {"b": 1, "c": 10}
    for form in (dict, pd.Series):
        for ids in (None, ["b", "c", "a"], pd.Series(["b", "c", "a"])):
            tree = tq.Tree.from_parents(form(parents), form(lengths), ids)
            assert tree.distance("a", ["b", "c"]).tolist() == [1, 11]
    assert tq.Tree.from_parents(pd.Series({20: 10, 10: -1})).parent(20) == 10


def test_series_side_by_side():
    frame = FRAME.sort_values("v", ascending=False)
    assert tq.Tree.from_parents(frame["parent"], frame["v"], frame["id"]).distance(0, 2) == 50
    with pytest.raises(tq.InputError, match="both"):
        tq.Tree.from_parents(frame["parent"], ids=frame["id"].to_numpy())
    edges = pd.DataFrame({"a": [0, 1], "b": [1, 2], "km": [1, 10]}, index=[8, 3])
    tree = tq.Tree.from_edges(edges["a"], edges["b"][::-1], edges["km"][::-1], root=0)
    assert tree.distance(0, [1, 2]).tolist() == [1, 11]
    assert tree.along(edges["km"].sort_index(), on="edges").sum(1) == 1
    with pytest.raises(tq.InputError, match="row labels"):
        tq.Tree.from_edges(edges["a"], edges["b"].reset_index(drop=True))


def test_edges_of_an_edge_list_have_no_ids():
    edges = pd.DataFrame({"a": [0, 1], "b": [1, 2], "km": [1, 10]})
    tree = tq.Tree.from_table(edges, source="a", target="b", root=2)
    for values in ({0: 1, 1: 10}, edges.set_index("a")["km"]):
        with pytest.raises(tq.InputError, match="go by row"):
            tree.along(values, on="edges")
    with pytest.raises(tq.InputError, match='on="edges"'):
        tree.along(edges["km"])


def test_inner_keys_of_a_table_label_its_rows():
    columns = FRAME.set_axis([1, 2, 0]).to_dict()
    columns["v"] = dict(sorted(columns["v"].items()))
    columns["parent"] = {0: 0, 1: 1}
    tree = tq.Tree.from_table(columns, "id", "parent")
    assert tree.nodes.tolist() == [2, 0, 1] and sums(tree, "v") == [60, 10, 30]
    with pytest.raises(tq.InputError, match="row labels"):
        tq.Tree.from_table(columns | {"w": {9: 1}}, "id", "parent")


def test_groups_take_keys():
    frame = pd.DataFrame({"id": [*"rabcd"], "up": [None, *"rraa"], "g": [*"xxyzz"]})
    tree, nodes = tq.Tree.from_table(frame, "id", "up"), ["d", "b", "c"]
    by_id, hits = frame.set_index("id")["g"], frame.loc[[4, 2, 3]]
    for groups in (by_id, by_id.to_dict(), frame["g"], [*"zyz"], pd.Series([*"zyz"])):
        assert tree.lca_of(nodes, groups)[1].tolist() == ["b", "a"]
    assert tree.lca_of(hits["id"], hits["g"])[1].tolist() == ["b", "a"]
    with pytest.raises(tq.InputError, match="no value for the node 'c'"):
        tree.lca_of(nodes, {"d": 1, "b": 2})
    with pytest.raises(tq.InputError, match="by position or by their index"):
        tree.lca_of(tree.nodes[::-1], frame["g"])


def test_a_set_is_refused_where_order_matters():
    tree = tq.Tree.from_parents([-1, 0, 0])
    for call in (
        *(tq.Tree.from_parents, tree.depth, tree.along, tree.with_lengths, tree.contains),
        *(tree.distance_matrix, lambda given: tree.ancestor(1, given)),
        lambda given: tq.Tree.from_parents([0, 0, 0], ids=given),
        lambda given: tq.Tree.from_edges(given, [7, 8, 9]),
        lambda given: tq.Tree.from_table({"id": [0, 1, 2], "up": [0] * 3, "v": given}, "id", "up"),
        lambda given: tree.lca_of(given, groups=[1, 1, 2]),
        lambda given: tree.lca_of([0, 1, 2], groups=given),
    ):
        with pytest.raises(tq.InputError, match="a set has no order"):
            call({0, 1, 2})
    assert tree.lca_of({1, 2}) == 0 and tree.covering_radius({1, 2}, targets={0}) == 1
    assert tq.Tree.from_edges([1, 3], [2, 4], root={1, 4}).roots.tolist() == [1, 4]


ID_KINDS = {
    "rows": lambda n, rng: list(range(n)),
    "shuffled": lambda n, rng: rng.permutation(n).tolist(),
    "from one": lambda n, rng: (rng.permutation(n) + 1).tolist(),
    "sparse": lambda n, rng: (rng.permutation(n) * 1000 + 50).tolist(),
    "text": lambda n, rng: [f"n{i}" for i in rng.permutation(n)],
}

INDEXES = {
    "default": lambda frame, rng: frame,
    "filtered": lambda frame, rng: frame.set_axis(np.sort(rng.permutation(2 * len(frame))[::2])),
    "sorted": lambda frame, rng: frame.sort_values("v"),
    "named": lambda frame, rng: frame.sort_values("v").set_index("id", drop=False),
    "named rows": lambda frame, rng: frame.sort_values("v").rename_axis("row"),
}


def ways_to_build(frame, folder):
    """Each gives a tree whose rows are the frame's, and says whether it has seen its index."""
    names, plain = ("id", "up", "km"), pl.from_pandas(frame)
    by_id = frame.set_index("id")
    yield tq.Tree.from_table(frame, *names), True
    yield tq.Tree.from_table(frame.to_dict(), *names), frame.index.name is None
    yield tq.Tree.from_table(dict(frame.items()), *names), True
    yield tq.Tree.from_parents(frame["up"], frame["km"], frame["id"]), True
    yield tq.Tree.from_parents(by_id["up"], by_id["km"][::-1]), False
    yield tq.Tree.from_parents(by_id["up"].to_dict(), by_id["km"].to_dict()), False
    for form in (np.array, list):
        yield tq.Tree.from_parents(*(form(frame[name]) for name in ("up", "km", "id"))), False
    for table in (plain, plain.to_arrow(), tq.Tree.from_table(plain, *names)):
        yield tq.Tree.from_table(table, *names), False
    plain.write_csv(folder / "t.csv")
    plain.write_excel(folder / "t.xlsx")
    tq.Tree.from_table(frame, *names).save(folder / "t.parquet")
    yield tq.read(folder / "t.csv", *names), False
    yield tq.read(folder / "t.xlsx", *names), False
    yield tq.read(folder / "t.parquet"), frame.index.name is None


@pytest.mark.parametrize("index", INDEXES)
@pytest.mark.parametrize("kind", ID_KINDS)
def test_one_answer_or_an_error(kind, index, tmp_path):
    rng = np.random.default_rng([len(kind), len(index)])
    n = int(rng.integers(4, 10))
    ids, above = ID_KINDS[kind](n, rng), [0] + [int(rng.integers(row)) for row in range(1, n)]
    values, lengths = (rng.permutation(2 ** np.arange(n)).tolist() for _ in range(2))
    totals, distances = [values[0]], [0]
    for row in range(1, n):
        totals.append(totals[above[row]] + values[row])
        distances.append(distances[above[row]] + lengths[row])
    frame = pd.DataFrame({"id": ids, "up": [ids[row] for row in above], "km": lengths, "v": values})
    frame = INDEXES[index](frame, rng)
    column, by_id = frame["v"], frame.set_index("id")["v"].sample(frac=1, random_state=1)
    certain = [column.to_numpy(), column.tolist(), pl.Series(column), pa.array(column)]
    certain += [by_id, by_id.to_dict()]
    for tree, knows_index in ways_to_build(frame, tmp_path):
        assert tree.distance(ids, ids[0]).tolist() == distances
        for given in certain + ["v"] * ("v" in tree.columns):
            assert tree.along(given).sum(ids).tolist() == totals
        # Without the frame, an unnamed index is by definition the tree's own rows, or its ids.
        has_labels = knows_index or index in ("default", "named")
        for given in (column, column[::-1]) if has_labels else ():
            try:
                assert tree.along(given).sum(ids).tolist() == totals
            except tq.TreeQueryError as error:
                may_be_ids_too = kind in ("rows", "shuffled", "from one")
                assert may_be_ids_too or "first came from" in str(error)
