"""Pictures are checked by what their artists hold once they are drawn."""

import io
import itertools
import sys

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg, RendererAgg
from matplotlib.colors import LogNorm, Normalize, SymLogNorm, to_hex
from matplotlib.figure import Figure
from matplotlib.text import Annotation, Text

import treequery as tq
from processes import TOWNS
from shapes import twins
from treequery.plotting import trees
from treequery.plotting.colours import NO_VALUE


@pytest.fixture(scope="module")
def towns():
    return tq.read(TOWNS[0], "town", "toward", "km")


def newick(text):
    return tq.read(io.StringIO(text), format="newick")


def svg(figure):
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        figure.savefig(drawing := io.StringIO(), format="svg")
    return drawing.getvalue()


def shown(figure):
    """The names that are visible once it is drawn."""
    FigureCanvasAgg(figure).draw()
    texts = figure.axes[0].texts
    return [text for text in texts if isinstance(text, Annotation) and text.get_visible()]


def names(figure):
    return {text.get_text() for text in shown(figure)}


def points(figure):
    return {text.get_text(): tuple(text.xy) for text in figure.axes[0].texts}


def title(figure):
    return figure.axes[0].get_title("left").replace("\n", " ")


def lines(figure):
    """Each drawn line, as its first point, its last point and its colour."""
    (strokes,) = figure.axes[0].collections
    for path, colour in zip(strokes.get_paths(), strokes.get_colors(), strict=True):
        ends = np.flatnonzero(np.isnan(path.vertices[:, 0]))
        for first, end in zip([0, *ends + 1], ends, strict=False):
            yield tuple(path.vertices[first]), tuple(path.vertices[end - 1]), to_hex(colour)


def colours_by_name(figure):
    """The colour of the stem that ends at each named node of a rectangular tree."""
    stems = {last: colour for first, last, colour in lines(figure) if first[0] != last[0]}
    return {name: stems[point] for name, point in points(figure).items() if point in stems}


def legend(figure):
    key = figure.axes[0].get_legend()
    entries = zip(key.get_texts(), key.legend_handles, strict=True)
    return {text.get_text(): to_hex(line.get_color()) for text, line in entries}


def scale(figure):
    return figure.axes[1]._colorbar


def assert_apart_and_inside(figure):
    boxes = [Text.get_window_extent(text).padded(-1) for text in shown(figure)]
    assert not any(one.overlaps(other) for one, other in itertools.combinations(boxes, 2))
    assert all(figure.axes[0].bbox.count_contains(box.corners()) == 4 for box in boxes)


# Where nodes go


@pytest.mark.parametrize("layout", ["rectangular", "radial"])
def test_nodes_stand_at_their_distance_from_the_root(towns, layout):
    figure = tq.plot(towns, layout=layout)
    for town, (x, y) in points(figure).items():
        distance = np.hypot(x, y) if layout == "radial" else x
        assert distance == pytest.approx(towns.distance(town, "Rivermouth"))
    assert names(figure) == set(towns)


def test_each_branch_has_its_own_rows_and_each_edge_is_joined():
    tree, _, _ = twins("random", 55, lengths="unit")
    figure = tq.plot(tree)
    at = {int(name): point for name, point in points(figure).items()}
    assert sorted(at[leaf][1] for leaf in tree.leaves) == list(range(len(tree.leaves)))
    drawn = {(first, last) for first, last, _ in lines(figure)}
    for node in tree:
        rows = [at[one][1] for one in np.intersect1d(tree.descendants(node), tree.leaves)]
        assert (np.ptp(rows), np.mean(rows)) == (len(rows) - 1, at[node][1])
        (x, _), rows = at[node], [at[child][1] for child in tree.children(node)]
        assert all(((x, row), (x + 1, row)) in drawn for row in rows)
        assert len(rows) < 2 or ((x, min(rows)), (x, max(rows))) in drawn


def test_coordinates_are_kept_and_to_scale():
    table = {"id": [1, 2, 3, 4], "up": [None, 1, 1, 3], "x": [0, 30, -5, None], "y": [1, 2, 9, 4]}
    tree = tq.Tree.from_table(table, "id", "up")
    for xy in (("x", "y"), (table["x"], np.array(table["y"]))):
        figure = tq.plot(tree, xy=xy)
        assert names(figure) == {"1", "2", "3"}
        assert {((0, 1), (30, 2)), ((0, 1), (-5, 9))} <= {line[:2] for line in lines(figure)}
        assert figure.axes[0].get_aspect() == 1
        assert "not drawn: 1 node with no coordinates" in figure.axes[0].get_xlabel()


def test_missing_and_negative_lengths():
    figure = tq.plot(newick("((a:2,b)c:-1,d:3)r;"))
    distances = {name: x for name, (x, _) in points(figure).items()}
    assert distances == {"a": 1, "b": -1, "c": -1, "d": 3, "r": 0}
    assert figure.axes[0].get_xlabel() == "distance from the root (1 missing length drawn as 0)"


def test_a_tree_without_roots_claims_none():
    figure = tq.plot(tq.Tree.from_edges(["a", "b"], ["b", "c"], [2, 3]))
    (start,) = (name for name, (x, _) in points(figure).items() if x == 0)
    assert figure.axes[0].get_xlabel() == f"distance from {start}"


@pytest.mark.parametrize("layout", ["rectangular", "radial"])
@pytest.mark.parametrize(
    "tree",
    [
        lambda: tq.Tree.from_parents([-1]),
        lambda: tq.Tree.from_parents([-1, -1, -1]),
        lambda: tq.Tree.from_parents([-1, 0, 0], [0, 0, 0]),
        lambda: tq.Tree.from_parents([-1, 0, 1], [None, np.inf, -1e-12]),
        lambda: tq.Tree.from_edges([1, 3], [2, 4]),
    ],
)
def test_odd_trees_show_every_node(tree, layout):
    figure = tq.plot(tree := tree(), tree.nodes * 1.5, layout)
    assert names(figure) == set(map(str, tree))


def test_a_deep_tree_and_a_wide_one_keep_their_extent():
    count = 30_000
    deep = tq.plot(tq.Tree.from_parents(np.arange(count) - 1))
    assert sorted(last[0] for _, last, _ in lines(deep)) == list(range(1, count))
    lengths = np.random.default_rng(0).random(count)
    wide = tq.plot(tq.Tree.from_parents(np.r_[-1, np.zeros(count - 1, int)], lengths))
    ends = [last[0] for _, last, _ in lines(wide)]
    assert len(ends) < count / 5
    assert set(np.sort(lengths[1:])[-10:]) <= set(ends)


def test_a_deep_radial_tree_draws_only_the_arcs_that_show():
    count = 40_000
    figure = tq.plot(tq.Tree.from_parents([-1, *np.arange(count - 1) // 2 * 2]), layout="radial")
    arcs = [
        np.hypot(*first)
        for first, last, _ in lines(figure)
        if np.hypot(*last) - np.hypot(*first) < 0.5
    ]
    assert len(arcs) < count / 8
    assert np.diff(np.sort([0, *arcs, count / 2])).max() < count / 2000


def test_two_trees_share_their_coordinates():
    tree = tq.Tree.from_parents([-1, 0])
    (ax,) = tq.plot(tree, xy=([0, 1], [0, 1])).axes
    assert names(tq.plot(tree, xy=([8, 9], [5, 6]), label_by=["c", "d"], ax=ax)) == set("01cd")


# Colours


def test_categories_match_their_legend(towns):
    figure = tq.plot(towns, "kind")
    key = legend(figure)
    assert list(key) == ["port", "town", "village"]
    assert len(set(key.values())) == 3
    expected = {town: key[kind] for town, kind in zip(towns, towns["kind"], strict=True)}
    del expected["Rivermouth"]
    assert colours_by_name(figure) == expected


def test_rare_categories_share_a_colour_and_gaps_have_their_own():
    tree = tq.Tree.from_parents([-1] + [0] * 50)
    kinds = [None, None] + [f"common {n // 2}" for n in range(40)] + list("abcdefghi")
    figure = tq.plot(tree, kinds)
    key, colour = legend(figure), colours_by_name(figure)
    assert list(key)[20:] == ["9 others", "no value"]
    assert len(set(key.values())) == 22
    assert [colour[node] for node in ("1", "2", "50")] == [
        NO_VALUE,
        key["common 0"],
        key["9 others"],
    ]


@pytest.mark.parametrize(
    ("values", "norm"),
    [
        (np.linspace(-3, 8, 30), Normalize),
        (np.geomspace(0.1, 1e6, 30), LogNorm),
        (np.r_[0, -7, np.geomspace(1, 1e6, 28)], SymLogNorm),
    ],
)
def test_numbers_match_their_scale(values, norm):
    figure = tq.plot(tq.Tree.from_parents([-1] + [0] * 29), values, name="flow")
    bar = scale(figure)
    assert (type(bar.norm), bar.ax.get_ylabel()) == (norm, "flow")
    expected = {str(node): to_hex(bar.mappable.to_rgba(values[node])) for node in range(1, 30)}
    assert colours_by_name(figure) == expected
    assert len(set(expected.values())) > 20


def test_no_colour_is_drawn_over_all_others():
    tree, _, rng = twins("random", 20_000, lengths="float")
    figure = tq.plot(tree, rng.choice(["a", "b", "c"], len(tree)))
    (strokes,) = figure.axes[0].collections
    thinnest = strokes.get_colors()[
        np.equal(strokes.get_linewidths(), min(strokes.get_linewidths()))
    ]
    assert set(map(to_hex, thinnest[-40:])) == set(legend(figure).values())


def test_few_whole_numbers_get_a_band_each():
    figure = tq.plot(tq.Tree.from_parents([-1, 0, 0, 0, 0]), [1, 2, 1000, None, 2])
    bar, colour = scale(figure), colours_by_name(figure)
    assert [text.get_text() for text in bar.ax.get_yticklabels()] == ["1", "2", "1000"]
    assert [colour[node] for node in "1234"] == [*bar.cmap.colors[1:], NO_VALUE, bar.cmap.colors[1]]
    assert bar.ax.get_ylabel() == "(grey: no value)"


def test_dates_get_a_scale_of_dates():
    days = np.array(["2009-04-01", "NaT", "2021-06-01"], "M8[D]")
    for given in (days, days.tolist()):
        assert ">2016<" in svg(tq.plot(tq.Tree.from_parents([-1, 0, 0]), given))


def test_values_go_by_key_and_on_edges():
    edges = {"a": ["r", "y"], "b": ["x", "r"], "wire": ["copper", "steel"]}
    tree = tq.Tree.from_table(edges, source="a", target="b", root="r")
    by_id = {"y": "steel", "x": "copper", "r": "steel"}
    for color, on in (
        ("wire", None),
        (edges["wire"], "edges"),
        (by_id, None),
        (pd.Series(by_id), None),
    ):
        figure = tq.plot(tree, color, on=on)
        key = legend(figure)
        assert list(key) == ["copper", "steel"]
        assert colours_by_name(figure) == {"x": key["copper"], "y": key["steel"]}


# Names


def test_users_text_stays_text():
    ids = [r"$\bad{$", "_x $y^2$", "<b>"]
    tree = tq.Tree.from_table({"id": ids, "up": [None, *ids[:2]], ids[0]: [3, 2, 1]}, "id", "up")
    for figure in (
        tq.plot_route(tree, ids[0], ids[2]),
        tq.plot_coverage(tree, ids[2:]),
        tq.plot(tree, ids[0], xy=(ids[0], ids[0])),
        tq.plot(tree, ids, labels=[], name=ids[0]),
    ):
        drawing = svg(figure)
        assert all(f">{text}<" in drawing for text in (ids[0], ids[1], "&lt;b&gt;"))


def test_invented_ids_never_show():
    tree = newick("((a:1,'#1 fan':2):1,(twin:1,twin:1):9);")
    assert names(tq.plot(tree)) == {"a", "#1 fan", "twin"}
    route = tq.plot_route(tree, -tree.depth(tree.nodes), "a")
    assert names(route) == {"a"}
    assert title(route) == "a to an unnamed node: largest rise 2, from a to an unnamed node"
    assert "#" not in title(tq.plot_coverage(tree, ["a"]))


def test_long_names_stay_whole():
    ids = ["r", *(f"A/swine/{'Iowa' * 8}/{serial}/2020|{'H1N1' * 9}" for serial in (11, 12))]
    figure = tq.plot(tq.Tree.from_parents([None, "r", "r"], ids=ids))
    assert names(figure) == set(ids)
    assert_apart_and_inside(figure)


def test_names_are_chosen_and_come_from_a_column(towns):
    assert names(tq.plot(towns, labels="Saltby")) == {"Saltby"}
    assert names(tq.plot(towns, labels={"Saltby", "Owlden"}, label_by="people")) == {"9100", "380"}
    assert names(tq.plot(towns, label_by={"Owlden": "mill"})) == {"mill"}
    assert names(tq.plot(towns, labels=[])) == set()


def test_names_that_do_not_fit_are_counted_at_any_size():
    tree, _, _ = twins("random", 120, lengths="float")
    figure = tq.plot(tree, labels=tree.nodes, label_by=[f"station {n}" for n in tree])
    counts = []
    for size in ((3, 3), (6, 5)):
        figure.set_size_inches(size)
        assert_apart_and_inside(figure)
        counts.append(len(names(figure)))
        assert figure.axes[0].texts[-1].get_text() == f"{counts[-1]} of 120 names fit"
    assert 0 < counts[0] < counts[1]


def test_slanted_names_stay_apart():
    lengths = np.random.default_rng(0).random(80) + 0.2
    tree = tq.Tree.from_parents([-1] + [0] * 79, lengths)
    figure = tq.plot(tree, layout="radial", label_by=["MMMMMM"] * 80, ax=Figure((3, 3)).subplots())
    texts = shown(figure)
    times_inked = 0
    for text in texts:
        renderer = RendererAgg(300, 300, figure.dpi)
        text.set_bbox(None)
        text.draw(renderer)
        times_inked += np.asarray(renderer.buffer_rgba())[..., 3] > 64
    assert len(texts) > 15
    assert times_inked.max() == 1


def test_a_figure_grows_to_name_every_leaf():
    tree = tq.Tree.from_parents([-1] + [0] * 260)
    assert names(tq.plot(tree, labels=tree.leaves)) == set(map(str, tree.leaves))


def test_a_large_org_chart_names_its_top():
    bosses = [-1, 0, 0, *np.repeat([1, 2], 3), *np.repeat(np.arange(3, 9), 150)]
    jobs = ["chief", "east", "west", *(f"shop {n}" for n in range(6)), *["clerk"] * 900]
    figure = tq.plot(tq.Tree.from_parents(bosses), label_by=jobs)
    assert names(figure) == set(jobs) - {"clerk"}


def test_a_large_phylogeny_names_its_clades_beyond_their_tips():
    clades = ["Aves", "0.95", "NODE_7", "Mammalia"]
    tips = [",".join(f"t{n}x{m}:1" for m in range(40)) for n in range(4)]
    text = ",".join(f"({own}){clade}:1" for own, clade in zip(tips, clades, strict=True))
    figure = tq.plot(newick(f"({text});"))
    assert names(figure) == {"Aves", "Mammalia"}
    assert points(figure)["Mammalia"] == (pytest.approx(2.04), 139.5)


# Routes


def test_a_route_marks_its_rise(towns):
    figure = tq.plot_route(towns, "price", "Highfold", "Saltby")
    assert title(figure) == "Highfold to Saltby: largest rise 22, from Millbrook to Saltby"
    profile, _, marks = figure.axes[0].lines
    assert profile.get_xydata()[[0, -1]].tolist() == [[0, 29], [81, 44]]
    assert marks.get_xydata().tolist() == [[37, 22], [81, 44]]
    assert names(figure) == set(towns.path("Highfold", "Saltby"))


def test_values_on_edges_are_steps(towns):
    figure = tq.plot_route(towns, "km", "Oakmere")
    steps = [[0, 16], [16, 16], [16, 12], [28, 12], [28, 18], [46, 18]]
    assert figure.axes[0].lines[0].get_xydata().tolist() == steps
    rise = "largest rise 6, from Millbrook-Bridgeford to Bridgeford-Rivermouth"
    assert title(figure).replace("\N{EN DASH}", "-").endswith(rise)


@pytest.mark.parametrize(
    ("values", "start", "verdict"),
    [
        ([1, np.nan, 3], 2, "no largest rise, as a value is missing"),
        ([np.nan] * 3, 2, "no largest rise, as a value is missing"),
        ([2, 2, 2], 2, "no rise"),
        ([1, 2, 3], 0, "no rise"),
    ],
)
@pytest.mark.parametrize("on", ["nodes", "edges"])
def test_routes_with_nothing_to_mark(values, start, verdict, on):
    figure = tq.plot_route(tq.Tree.from_parents([-1, 0, 1]), values, start, on=on)
    assert f">{start} to 0: {verdict}<" in svg(figure)
    assert (len(figure.axes[0].lines), len(figure.axes[0].patches)) == (1, 0)


def test_the_names_of_close_reaches_stay_apart():
    ids = np.arange(15) + 17_954_000
    tree = tq.Tree.from_parents([None, *ids[:-1]], [0, 90] + [0.1] * 13, ids=ids)
    figure = tq.plot_route(tree, np.r_[0, 5, [4] * 13], ids[-1])
    assert {"17954000", "17954001", "17954014"} <= names(figure)
    assert_apart_and_inside(figure)


# Coverage


def test_coverage_marks_the_worst_served():
    tree, _, _ = twins("random", 6000, lengths="float")
    radius, worst = tree.covering_radius([1, 2, 3], locate=True)
    figure = tq.plot_coverage(tree, [1, 2, 3])
    assert title(figure) == f"3 sites: the worst-served node is {worst}, at {radius:.6g}"
    (cross,) = (line for line in figure.axes[0].lines if line.get_marker() == "X")
    assert cross.get_xdata()[0] == pytest.approx(tree.distance(worst, tree.root(worst)))
    assert {"1", "2", "3", str(worst)} <= names(figure)


@pytest.mark.parametrize("count", [3, 25])
def test_colour_changes_just_where_the_nearest_site_does(count):
    tree, _, rng = twins("random", 60, lengths="unit")
    sites = rng.choice(tree.nodes, count, replace=False)
    colour, site = colours_by_name(tq.plot_coverage(tree, sites)), tree.nearest_site(sites).site
    for node in tree.nodes[tree.depth(tree.nodes) > 1]:
        above = tree.parent(node)
        assert (colour[str(node)] == colour[str(above)]) == (site[node] == site[above])


def test_coverage_with_no_worst_served():
    forest = tq.Tree.from_parents([-1, 0, -1, 2])
    figure = tq.plot_coverage(forest, [0])
    assert title(figure) == "1 site: some targets are in a tree with no site"
    assert colours_by_name(figure)["3"] == NO_VALUE != colours_by_name(figure)["1"]
    assert title(tq.plot_coverage(forest, [0], [])) == "1 site: there are no targets"
    assert title(tq.plot_coverage(forest)) == "4 nodes"


# The calls


def test_pictures_go_into_the_users_axes(towns):
    figure = Figure((14, 4))
    left, middle, right = figure.subplots(1, 3)
    assert tq.plot(towns, "price", ax=left) is figure
    assert tq.plot_coverage(towns, "Saltby", ax=middle) is figure
    assert tq.plot_route(towns, "price", "Owlden", ax=right) is figure
    assert all(ax.has_data() for ax in (left, middle, right))
    assert_apart_and_inside(figure)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"layout": "round"}, '"rectangular" or "radial"'),
        ({"xy": "xy"}, "two columns"),
        ({"xy": ("price", "people"), "layout": "radial"}, "give one of them"),
        ({"xy": ("price", [None] * 20)}, "no node has both"),
        ({"color": "prices"}, "prices"),
        ({"color": [1, 2]}, "expected 20 colours"),
        ({"labels": ["Saltbie"]}, "Saltbie"),
        ({"ax": "left"}, "one Matplotlib Axes"),
    ],
)
def test_bad_options(towns, options, message):
    with pytest.raises(tq.TreeQueryError, match=message):
        tq.plot(towns, **options)


def test_refusals(towns, monkeypatch):
    monkeypatch.setattr(trees, "MOST_NODES", 19)
    for call in (tq.plot, tq.plot_coverage):
        with pytest.raises(tq.TooLargeError, match="20 nodes is past the limit of 19"):
            call(towns)
    monkeypatch.setitem(sys.modules, "matplotlib.figure", None)
    with pytest.raises(tq.MissingExtraError, match="Matplotlib"):
        tq.plot(towns)


def test_the_command(cli, tmp_path):
    route = "--from=Highfold", "--to=Saltby", "--value=price"
    for options, words in (
        (["--sites=kind=port"], ">3 sites: the worst-served node is"),
        (route, "largest rise 22"),
        (["--color=kind", "--layout=radial", "--labels=kind=port"], ">village<"),
        (["--xy=price,elevation"], ">elevation<"),
    ):
        with matplotlib.rc_context({"svg.fonttype": "none"}):
            assert cli("plot", *TOWNS, *options, "-o", tmp_path / "a.svg") == (0, "", "")
        assert words in (tmp_path / "a.svg").read_text()
