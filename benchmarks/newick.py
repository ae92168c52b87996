"""Reading and writing Newick and NEXUS, against phyloframe, CompactTree, TreeSwift and DendroPy."""

import functools
import itertools
import os
import random
import re
from pathlib import Path

import numpy as np

import treequery as tq
from benchmarks import inputs
from benchmarks.harness import best, isolated, memory, ms, reset_peak, row, table, times

TIPS = 10**6


def loader(peer):
    """A function that loads a file, and one that lists the lengths of what it returns."""
    if peer == "phyloframe":
        from phyloframe.legacy import alifestd_from_newick_polars as load

        return lambda path: load(Path(path).read_text()), lambda tree: tree["branch_length"]
    if peer == "CompactTree":
        from CompactTree import compact_tree

        return compact_tree, lambda t: list(map(t.get_edge_length, range(t.get_num_nodes())))
    if peer == "treequery":
        return tq.read, lambda tree: tree.lengths

    def load_and_ask(path):
        tree = tq.read(path)
        assert tree.distance("t1", "t2") > 0
        return tree

    return load_and_ask, lambda tree: tree.lengths


def time_loading(peer, tiny, path):
    load, lengths = loader(peer)
    load(tiny)
    before = reset_peak()
    load(path)
    peak = memory() - before
    seconds, tree = best(functools.partial(load, path), 5 if "treequery" in peer else 3)
    return seconds, peak, float(np.nansum(np.array(lengths(tree), float)))


def reading(folder):
    headings = "shape", "reader", "ms", "against phyloframe", "MiB beyond imports"
    table("Reading Newick of 10^6 tips (target, to a first distance: 2.5x)", *headings)
    tiny, path = folder / "tiny.nwk", folder / "tree.nwk"
    inputs.write_newick(tiny, 4, "random")
    readers = "phyloframe", "CompactTree", "treequery", "treequery, to a first distance by label"
    for shape in ("random", "deep"):
        total, seconds = inputs.write_newick(path, TIPS, shape), {}
        for peer in readers:
            seconds[peer], peak, length = isolated(time_loading, peer, str(tiny), str(path))
            assert np.isclose(length, total)
            ratio = times(seconds["phyloframe"] / seconds[peer])
            row(shape, peer, ms(seconds[peer]), ratio, peak >> 20)


def time_writing(name, source, target):
    """Both sides write a file and sync it. Each of our runs has a tree with no index yet."""
    import treeswift

    def write_theirs():
        with target.open("w") as file:
            file.write(theirs.newick())
            file.flush()
            os.fsync(file.fileno())

    theirs = treeswift.read_tree_newick(str(source))
    peer = best(write_theirs, 3)[0]
    trees = [tq.read(source) for _ in range(7)]
    unused = iter(trees)
    own = best(lambda: next(unused).save(target), len(trees))[0]
    again = tq.read(target)
    assert np.array_equal(again.nodes, trees[0].nodes)
    assert np.array_equal(again.lengths, trees[0].lengths, equal_nan=True)
    row(name, ms(peer), ms(own), times(peer / own))


def writing(folder, data):
    table("Writing Newick (target 15x)", "tree", "TreeSwift ms", "treequery ms", "ratio")
    source, target, rng = folder / "tree.nwk", folder / "written.nwk", random.Random(0)
    if data:
        time_writing("nj.nwk", data / "nj.nwk", target)
    inputs.write_newick(source, 200_000, "random")
    time_writing("200,000 tips, lengths of 3 digits", source, target)
    source.write_text(re.sub(r":[\d.]+", lambda _: f":{rng.random()}", source.read_text()))
    time_writing("200,000 tips, lengths of 17 digits", source, target)


def write_annotated(path, tips):
    """A tree as BEAST writes it: numbered tips, and numbers, ranges and text on every node."""
    rng, numbers, names = random.Random(0), itertools.count(1), []

    def numbered(tip):
        names.append(f"{next(numbers)} {tip[0]}")
        return str(len(names))

    def annotation(_):
        low, rate, height = rng.random(), rng.random() / 100, rng.random() * 40
        place = rng.choice(["north", "south"])
        return f'[&height={height},rate={rate},rate_95%_HPD={{{low},{low + 1}}},place="{place}"]:'

    inputs.write_newick(path, tips, "random")
    tree = re.sub(":", annotation, re.sub(r"t\d+", numbered, path.read_text()))
    translate = ",\n".join(names)
    path.write_text(f"#NEXUS\nbegin trees;\ntranslate\n{translate};\ntree one = [&R] {tree}end;\n")


def time_nexus(name, path):
    import dendropy

    def read_ours():
        tree = tq.read(path)
        return tree.leaves, {column: tree[column] for column in tree.columns}

    options = {"path": path, "schema": "nexus", "preserve_underscores": True}
    peer, theirs = best(lambda: dendropy.Tree.get(**options), 3)
    own, (tips, columns) = best(read_ours)
    assert tips.tolist() == [tip.taxon.label for tip in theirs.leaf_node_iter()]
    heights = [float(node.annotations.get_value("height", "nan")) for node in theirs]
    assert np.array_equal(columns["height"], heights, equal_nan=True)
    row(name, ms(peer), ms(own), times(peer / own))


def nexus(folder, data):
    headings = "tree", "DendroPy ms", "treequery ms", "ratio"
    table("Reading NEXUS with annotations, to every column (target 20x)", *headings)
    if data:
        time_nexus("beast.tree, 15 tips", data / "beast.tree")
    for tips in (200, 5000):
        write_annotated(folder / "tree.nex", tips)
        time_nexus(f"{tips:,} tips", folder / "tree.nex")


def run(options):
    reading(options.folder)
    writing(options.folder, options.data)
    nexus(options.folder, options.data)
