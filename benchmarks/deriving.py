"""Roll-ups, derived trees, paths and lineages, against the best library for each.

Each of our times is for a tree that is built, and has been asked nothing: it includes every index.
"""

import time

import duckdb
import navis_fastcore as fastcore
import numpy as np
import polars as pl
import taxopy
import treeswift

import treequery as tq
from treequery.api.base import model_of
from treequery.queries.path_text import packed_path_text

from . import inputs
from .harness import best, figure, ms, row, table, times
from .tables import RANKS, write_taxdump

NODES = 10**6
REPEATS = 10  # a process is slow until the system has handed it enough memory
TAXOPY_SAMPLE = 50_000  # its time is for so many taxa, scaled to all

CLOSURE = """
WITH RECURSIVE up(query, node) AS (
    SELECT id, id FROM nodes UNION ALL
    SELECT query, parent FROM up JOIN nodes ON node = id WHERE parent >= 0
) SELECT * FROM up"""
PATH_TEXT = """
WITH RECURSIVE down(id, path) AS (
    SELECT id, id::VARCHAR FROM nodes WHERE parent < 0 UNION ALL
    SELECT nodes.id, path || '/' || nodes.id FROM down JOIN nodes ON parent = down.id
) SELECT * FROM down"""


def fresh(build, job, repeats=REPEATS):
    """The least time of a job on a tree that is new each time, and the result."""
    spans = []
    for _ in range(repeats):
        tree, result = build(), None
        start = time.perf_counter()
        result = job(tree)
        spans.append(time.perf_counter() - start)
    return min(spans), result


def asked_once(tree, node):
    tree.depth(node)
    return tree


def against(ours, theirs):
    return f"{ms(ours)} / {ms(theirs)}: {times(theirs / ours)}"


def skeleton(shape, id_kind):
    rng = np.random.default_rng(0)
    above = inputs.parents(NODES, shape, rng)
    ids = rng.permutation(NODES) if id_kind == "dense" else abs(inputs.ids(id_kind, NODES, rng))
    parents, lengths = np.where(above < 0, -1, ids[above]), inputs.lengths(above, rng)
    weights, root = lengths.astype(np.float32), ids[above < 0][0]

    def compare(ours, theirs):
        our_time, answer = fresh(lambda: tq.Tree.from_parents(parents, lengths, ids), ours)
        their_time, expected = best(theirs, REPEATS)
        cells.append(against(our_time, their_time))
        return answer, expected

    cells = []
    ours, theirs = compare(tq.Tree.strahler, lambda: fastcore.strahler_index(ids, parents))
    assert np.array_equal(ours, theirs)
    ours, theirs = compare(tq.Tree.size, lambda: fastcore.descendant_counts(ids, parents))
    assert np.array_equal(ours, theirs + 1)
    ours, theirs = compare(tq.Tree.height, lambda: fastcore.subtree_height(ids, parents))
    assert np.array_equal(ours, theirs)
    ours, theirs = compare(
        lambda tree: asked_once(tree.reroot(ids[0]), root),
        lambda: fastcore.reroot(ids, parents, ids[:1]),
    )
    assert np.array_equal(ours.parent(ids, default=-1), theirs)
    ours, theirs = compare(
        lambda tree: asked_once(tree.simplify(), root),
        lambda: fastcore.simplify_skeleton(ids, parents, weights),
    )
    assert np.array_equal(ours.nodes, theirs[0])
    assert np.array_equal(ours.parent(ours.nodes, default=-1), theirs[1])
    assert np.allclose(ours.lengths, theirs[2], rtol=1e-3)
    row(shape, id_kind, *cells)


def skeletons():
    title = "10^6 nodes: treequery / navis-fastcore, in ms"
    table(
        title,
        "Shape",
        "Ids",
        *(f"`{name}` (5x)" for name in ("strahler", "size", "height")),
        "`reroot` (2x)",
        "`simplify` (2x)",
    )
    for shape in inputs.SHAPES:
        skeleton(shape, "dense")
    skeleton("random", "sparse")


def pruning(data):
    peer = treeswift.read_tree_newick(str(data / "nj.nwk"))
    tips = [leaf.label for leaf in peer.traverse_leaves()][::10]
    theirs, expected = best(lambda: peer.extract_tree_with(set(tips)), 2)
    ours, pruned = fresh(
        lambda: asked_once(tq.read(data / "nj.nwk"), tips[0]), lambda tree: tree.prune(tips), 5
    )
    ends = expected.label_to_node(set(tips[:: len(tips) - 1]))
    assert sorted(pruned.leaves) == sorted(leaf.label for leaf in expected.traverse_leaves())
    assert np.isclose(pruned.distance(*ends), expected.distance_between(*ends.values()))
    row("`prune` `nj.nwk` to every tenth tip", "TreeSwift", against(ours, theirs), "30x")


def whole_paths():
    parents = inputs.parents(NODES, "random", np.random.default_rng(0))
    database = duckdb.connect()
    database.register("frame", pl.DataFrame({"id": np.arange(NODES), "parent": parents}))
    database.execute("CREATE TABLE nodes AS FROM frame")

    def build():
        return tq.Tree.from_parents(parents)

    ours, (query, node) = fresh(build, tq.Tree.paths)
    theirs, expected = best(lambda: database.sql(CLOSURE).to_arrow_table(), 2)
    pairs = expected["query"].to_numpy() * NODES + expected["node"].to_numpy()
    assert np.array_equal(np.sort(query * NODES + node), np.sort(pairs))
    row(f"`paths`, {len(node):,} rows", "DuckDB, to Arrow", against(ours, theirs), "5x")

    ours, texts = fresh(build, tq.Tree.path_text)
    theirs, expected = best(lambda: database.sql(PATH_TEXT).to_arrow_table(), 3)
    assert texts.tolist() == pl.from_arrow(expected).sort("id")["path"].to_list()
    row("`path_text`, 10^6 nodes", "DuckDB, to Arrow", against(ours, theirs), "2x")
    packed, text = fresh(build, lambda tree: packed_path_text(model_of(tree), None, None, "/"))
    assert text.to_list() == texts.tolist()
    row("The same, packed, as the command takes it", "The same", against(packed, theirs), "")
    theirs, _ = best(lambda: database.sql(PATH_TEXT).fetchnumpy(), 2)
    row("`path_text`", "DuckDB, to Python's strs as ours is", against(ours, theirs), "")


def lineages(folder):
    taxa = np.random.default_rng(0).choice(write_taxdump(folder), 10**6, replace=False)
    ours, frame = fresh(
        lambda: tq.read(folder), lambda tree: tree.lineage(taxa, "rank", RANKS, "name"), 2
    )
    files = {f"{name}_dmp": str(folder / f"{name}.dmp") for name in ("nodes", "names")}
    peer, sample = taxopy.TaxDb(**files, keep_files=True), taxa[:TAXOPY_SAMPLE].tolist()

    def by_taxopy():
        named = (taxopy.Taxon(taxon, peer).rank_name_dictionary for taxon in sample)
        return [tuple(map(names.get, RANKS)) for names in named]

    theirs, expected = best(by_taxopy, 2)
    assert frame.head(TAXOPY_SAMPLE).rows() == expected
    theirs *= len(taxa) / TAXOPY_SAMPLE
    row("`lineage`, 7 ranks of 10^6 taxa of 2.7 million", "taxopy", against(ours, theirs), "20x")


def small_subtrees():
    table("One subtree of about 100 nodes, with three columns", "Nodes in the tree", "µs")
    for n in (10**4, NODES):
        rng = np.random.default_rng(0)
        above, ids = (
            inputs.parents(n, "random", rng),
            pl.Series(inputs.ids("text", n, rng).tolist()),
        )
        columns = {"id": ids, "parent": ids.gather(np.where(above < 0, np.arange(n), above))}
        columns |= {"length": rng.random(n), "flow": rng.random(n), "name": "reach " + ids}
        tree = tq.Tree.from_table(columns, "id", "parent", "length")
        tops = tree.nodes[abs(tree.size() - 100) < 30][:1000]
        span, sizes = best(lambda tree=tree, tops=tops: [len(tree.subtree(u)) for u in tops], 3)
        assert sizes == tree.size(tops).tolist()
        row(f"{n:,}", figure(span / len(tops) * 1e6))


def run(options):
    skeletons()
    table("Pruning, paths and lineages", "Job", "Peer", "treequery / peer, in ms", "Target")
    if options.data:
        pruning(options.data)
    whole_paths()
    lineages(options.folder)
    small_subtrees()
