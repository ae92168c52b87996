import io

import matplotlib
import numpy as np
import pytest

import treequery as tq
from processes import TOWNS
from shapes import twins


def svg(figure):
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        figure.savefig(drawing := io.StringIO(), format="svg")
    return drawing.getvalue()


def test_a_route_marks_its_rise():
    tree = tq.read(TOWNS[0], "town", "toward", "km")
    (ax,) = tq.plot_route(tree, "price", "Highfold", "Saltby").axes
    assert ax.get_title("left").endswith("largest rise 22, from Millbrook to Saltby")
    assert ax.lines[0].get_xydata()[[0, -1]].tolist() == [[0, 29], [81, 44]]


def test_coverage_marks_the_worst_served():
    tree, _, _ = twins("random", 6000, lengths="float")
    radius, worst = tree.covering_radius([1, 2, 3], locate=True)
    (ax,) = tq.plot_coverage(tree, [1, 2, 3]).axes
    assert ax.get_title("left").endswith(f"is {worst}, at {radius:.6g}")
    assert ax.lines[0].get_xdata()[0] == pytest.approx(tree.distance(worst, tree.root(worst)))
    assert len(np.unique(ax.collections[0].get_colors(), axis=0)) == 3


def test_labels_stay_text():
    ids = [r"$\bad{$", "$x^2$", "<b>"]
    tree = tq.Tree.from_parents([None, *ids[:2]], ids=ids)
    route = tq.plot_route(tree, [3, 2, 1], ids[2], name=ids[0])
    for figure in (route, tq.plot_coverage(tree, ids[2:])):
        assert all(text in svg(figure) for text in (ids[0], ids[1], "&lt;b&gt;"))


@pytest.mark.parametrize("values", [[1, np.nan, 3], [np.nan] * 3, [2, 2, 2]])
@pytest.mark.parametrize("on", ["nodes", "edges"])
def test_routes_with_nothing_to_mark(values, on):
    tree = tq.Tree.from_parents([-1, 0, 1])
    for start in (2, 0):
        assert "largest rise" in svg(tq.plot_route(tree, values, start, on=on))


def test_the_command(cli, tmp_path):
    route = "--from=Highfold", "--to=Saltby", "--value=price"
    for name, options in (("a.png", ["--sites=kind=port"]), ("b.png", route), ("c.png", [])):
        assert cli("plot", *TOWNS, *options, "-o", tmp_path / name) == (0, "", "")
        assert (tmp_path / name).read_bytes().startswith(b"\x89PNG")
