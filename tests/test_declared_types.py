"""However its arrays are typed and laid out, a public call reaches only declared kernels.

An undeclared type is a TypeError, so it is enough that each call gives the plain call's answer.
"""

import numpy as np
import polars as pl
import pytest

import treequery as tq
from shapes import parents_of, shuffled

N = 1500  # more than a small batch, and more than `take` leaves to NumPy


def unaligned(array):
    raw = np.zeros(array.nbytes + 1, np.uint8)[1:].view(array.dtype)
    raw[:] = array
    return raw


def read_only(array):
    array = array.copy()
    array.flags.writeable = False
    return array


def narrowed(whole, fractional):
    return lambda array: array.astype(fractional if array.dtype.kind == "f" else whole)


FORMS = {
    "narrow": narrowed("int16", "float16"),
    "32 bits": narrowed("int32", "float32"),
    "unsigned": narrowed("uint16", "float64"),
    "unsigned, wide": narrowed("uint64", "longdouble"),
    "big-endian": narrowed(">i8", ">f8"),
    "long long": narrowed(np.longlong, "float64"),
    "objects": narrowed(object, object),
    "strided": lambda array: np.repeat(array, 2)[::2],
    "backward": lambda array: array[::-1].copy()[::-1],
    "unaligned": unaligned,
    "read-only": read_only,
    "masked": np.ma.array,
    "Polars": pl.Series,
}


def answers(form, lengths, spacing):
    rng = np.random.default_rng(0)
    parents = shuffled(parents_of("random", N, rng), rng)
    ids, above = np.arange(N) * spacing, np.where(parents < 0, np.arange(N), parents) * spacing
    numbers = {"unit": None, "integer": rng.integers(0, 9, N), "float": rng.integers(0, 9, N) / 4}
    own = None if lengths == "unit" else form(numbers[lengths])
    tree = tq.Tree.from_parents(form(above), own, form(ids))
    u, v, few = (form(rng.choice(ids, count)) for count in (N, N, 5))
    k, values = form(rng.integers(0, 4, N)), form(numbers["float" if own is None else lengths])
    along, below, child = tree.along(values), tree.subtrees(values), parents >= 0
    yield tq.Tree.from_edges(form(ids[child]), form(above[child])).hops(u, v)
    for name in ("parent", "root", "depth", "root_distance", "eccentricity", "size", "strahler"):
        yield getattr(tree, name)(u, default=-1)
    for name in ("lca", "hops", "distance", "is_ancestor", "paths", "loads"):
        yield getattr(tree, name)(u, v), getattr(tree, name)(few, few)
    for name in ("subtree", "select", "prune", "simplify"):
        yield getattr(tree, name)(few).root_distance()
    yield tree.ancestor(u, k, default=-1), tree.jump(u, v, k, default=-1), tree.contains(u)
    yield tree.lca_of(u, groups=k), tree.spanned_length(u, groups=k), tree.path_text(few)
    yield tree.distance_matrix(few, u), tree.covering_radius(few), tree.covering_radius(few[:2], v)
    yield tree.nearest_site(few, u), tree.nearest_site(v, u, k=2), tree.nearest_site(v, few, k=40)
    yield tree.within(few, values[:5], v), tree.count_within(u, values, v, values)
    yield tree.clusters(3, few), tree.clusters(3, few, "single"), tree.loads(u, v, values)
    yield tree.total_distance(u, few, values), tree.place_sites(2, None, u, v, few)
    yield tree.place_sites(2, candidates=few, objective="sum", weights=values)
    for _ in range(2):
        for name in ("max_rise", "min", "sum", "mean", "product"):
            yield getattr(along, name)(u, v), getattr(along, name)(few, steps=k[:5])
        yield along.max_fall(u, locate=True), below.sum(u), below.max(u, locate=True)
        along.update(few, values[:5]), below.update(few, values[:5])


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_array(form):
    for lengths, spacing in (("unit", 1), ("integer", 3), ("float", 20)):
        expected = answers(np.asarray, lengths, spacing)
        for found, wanted in zip(answers(FORMS[form], lengths, spacing), expected, strict=True):
            np.testing.assert_equal(found, wanted)
