"""What each command writes."""

import gzip

import numpy as np
import polars as pl
import pytest

import treequery as tq
from processes import TOWNS, TRIPS
from treequery.io import files
from treequery.queries.aggregates import AGGREGATES

FOREST = "id,up,km,price\n1,,,5\n2,1,2,3\n3,2,,9\n4,1,-1,\n8,,,1\n"


@pytest.fixture
def forest(write):
    return write("forest.csv", FOREST), "--node=id", "--parent=up", "--length=km"


@pytest.fixture
def towns():
    return tq.read(TOWNS[0], "town", "toward", "km")


def printed(answers):
    return ["" if answer is None else str(answer).lower() for answer in answers.tolist()]


def assert_columns(outcome, expected):
    for name, answers in expected.items():
        assert printed(np.array(outcome.column(name))) == printed(answers), name


def test_pairs_reaches_every_query(cli, towns):
    u, v = pl.read_csv(TRIPS)
    expected = {name: getattr(towns, name)(u, v) for name in ("distance", "hops", "lca")}
    expected |= {
        "is_ancestor": towns.is_ancestor(u, v),
        "jump:3": towns.jump(u, v, 3, default=None),
    }
    expected |= {"covering_radius": towns.covering_radius(np.column_stack([u, v]))}
    expected |= {f"{name}:price": getattr(towns.along("price"), name)(u, v) for name in AGGREGATES}
    outcome = cli("pairs", *TOWNS, TRIPS, "--locate", *(f"--get={name}" for name in expected))
    rise = towns.along("price").max_rise(u, v, locate=True)
    expected |= {"max_rise:price:start": rise.start, "max_rise:price:end": rise.end}
    assert_columns(outcome, expected | {"from": u.to_numpy()})


def test_nodes_reaches_every_query(cli, towns):
    u, below = towns.nodes, towns.subtrees("people")
    expected = {name: getattr(towns, name)(u, default=None) for name in ("parent", "root", "depth")}
    expected |= {"ancestor:2": towns.ancestor(u, 2, default=None), "column:kind": towns["kind"]}
    expected |= {"root_distance": towns.distance(u, u[0]), "eccentricity": towns.eccentricity(u)}
    expected |= {f"subtree_{f}:people": getattr(below, f)(u) for f in ("sum", "min", "max", "mean")}
    expected |= {f"{name}:price": getattr(towns.along("price"), name)(u) for name in AGGREGATES}
    lcas = dict(zip(*towns.lca_of(u, towns["kind"]), strict=True))
    expected["lca_of:kind"] = np.array([lcas[kind] for kind in towns["kind"]])
    outcome = cli("nodes", *TOWNS, *(f"--get={name}" for name in expected))
    assert_columns(outcome, expected | {"town": u})


def test_steps_and_edge_values(cli, towns, write):
    edges = towns.along("km", on="edges")
    outcome = cli("nodes", *TOWNS, "--get=max:km", "--on=edges", "--steps=2")
    assert_columns(outcome, {"max:km": edges.max(towns.nodes, steps=2, default=None)})
    starts = write("p.csv", "town,k\nHighfold,1\nHighfold,2\n")
    outcome = cli("pairs", *TOWNS, starts, "--get=sum:km", "--on=edges", "--steps=k")
    assert outcome.column("sum:km") == ["21", "37"]


def test_gaps_are_shown_and_counted(cli, forest, write):
    pairs = write("p.csv", 'a,b,note\n2,4,007\n3,1,"x, y"\n1,8,1.50\n')
    outcome = cli("pairs", *forest, pairs, "--get=distance")
    assert outcome.out == 'a,b,note,distance\n2,4,007,1.0\n3,1,"x, y",NaN\n1,8,1.50,\n'
    assert "1 row with no answer" in outcome.err and "1 row with a missing value" in outcome.err
    mended = ["--fill-length=10", "--clip-negative", "--skip-missing", "--get=sum:price"]
    outcome = cli("pairs", *forest, pairs, "--get=distance", *mended)
    assert outcome.column("distance") == ["2", "12", ""]
    assert outcome.column("sum:price") == ["8.0", "17.0", ""]


def test_an_unknown_id_stops_at_its_row_or_is_skipped(cli, forest, write):
    pairs = write("p.csv", "a,b\n1,2\n\n2,02\n3,3\n")
    assert "p.csv, row 2 (line 4)" in cli("pairs", *forest, pairs, "--get=hops").refusal
    outcome = cli("pairs", *forest, pairs, "--get=hops", "--skip-unknown")
    assert outcome.column("hops") == ["1", "", "0"]


def test_pairs_in_many_chunks_and_formats(cli, forest, write, tmp_path, monkeypatch):
    table = pl.DataFrame({"n": range(3000), "u": [1, 2, 3] * 1000, "v": 3})
    table.write_parquet(tmp_path / "p.parquet")
    monkeypatch.setattr(files, "BLOCK", 5000)
    readers = {"o.parquet": pl.read_parquet, "o.tsv": lambda p: pl.read_csv(p, separator="\t")}
    readers["o.csv.gz"] = lambda path: pl.read_csv(gzip.decompress(path.read_bytes()))
    for source in (write("p.csv", table.write_csv()), tmp_path / "p.parquet"):
        for name, read in readers.items():
            options = ["--from=u", "--to=v", "--get=hops", "-o", tmp_path / name]
            assert cli("pairs", *forest, source, *options) == (0, "", "")
            assert (
                read(tmp_path / name)
                .cast(pl.Int64)
                .equals(table.with_columns(hops=3 - pl.col("u")))
            )


def test_values_from_a_second_table(cli, write):
    tree = write("t.nwk", "((1:1,B:1)x:1,C:3);")
    values = "--values", write("v.csv", "tip;mass;host\nC;1,5;pig\n1;4;duck\nB;2;duck\n")
    outcome = cli("nodes", tree, *values, "--get=subtree_sum:mass", "--skip-missing")
    assert outcome.column("subtree_sum:mass") == ["7.5", "6.0", "4.0", "2.0", "1.5"]
    pairs = write("p.csv", "a,b\nC,1\n")
    outcome = cli("pairs", tree, pairs, *values, "--get=max_rise:mass", "--skip-missing")
    assert outcome.column("max_rise:mass") == ["2.5"]
    assert cli("nearest", tree, "host=pig", *values).column("site") == ["C"] * 5
    assert "'D'" in cli("nodes", tree, "--values", write("w.csv", "tip,m\nD,1\n")).refusal


@pytest.mark.parametrize(
    "listed", ["{}\n{}\n{}\n", "site\n{}\n{}\n\n{}", "x,town\n1,{}\n2,{}\n3,{}"]
)
def test_nearest(cli, towns, write, listed):
    ports = towns.nodes[towns["kind"] == "port"]
    for sites in ("kind=port", write("sites.csv", listed.format(*ports))):
        assert_columns(cli("nearest", *TOWNS, sites), towns.nearest_site(ports)._asdict())
    below = towns.nearest_site(towns.leaves, among="descendants")
    assert_columns(cli("nearest", *TOWNS, "tips", "--among=descendants"), below._asdict())


def test_place(cli, towns, write):
    sites, radius = towns.place_sites(3)
    assert_columns(cli("place", *TOWNS, "-k3"), {"site": sites, "radius": np.full(3, radius)})
    assert len(cli("place", *TOWNS, "--radius", radius).rows) == 3
    limits = "--candidates=kind=town", "--existing=kind=port", "--targets=tips"
    towns_and_ports = (towns.nodes[towns["kind"] == kind] for kind in ("town", "port"))
    sites = towns.place_sites(2, None, next(towns_and_ports), towns.leaves, *towns_and_ports).sites
    assert_columns(cli("place", *TOWNS, "-k2", *limits), {"site": sites})
    tree = write("t.nwk", "(A:1,B:1,C:1);")
    assert cli("place", tree, "-k1").column("radius") == ["2.0"]
    assert cli("place", tree, "-k1", "--candidates=all").column("site") == ["#0"]


def test_info(cli, forest):
    facts = {row["property"]: row["value"] for row in cli("info", *forest).rows}
    expected = {"nodes": "5", "roots": "1 8", "height in edges": "2", "missing lengths": "1"}
    assert facts.items() >= (expected | {"column price": "integers; 1 missing"}).items()


def test_convert(cli, forest, tmp_path):
    assert cli("convert", *forest, "-o", tmp_path / "t.parquet").status == 0
    assert cli("info", tmp_path / "t.parquet") == cli("info", *forest)
    assert cli("convert", *forest).out == FOREST


def test_hops_never_pass_for_distances(cli):
    assert "--unit-lengths" in cli("nodes", *TOWNS[:-2], "--get=root_distance").refusal
    outcome = cli("nodes", *TOWNS[:-2], "--unit-lengths", "--get=root_distance", "--get=depth")
    assert outcome.column("root_distance") == outcome.column("depth")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["nodes", "--get=height"], "choose from"),
        (["nodes", "--get=sum:cost"], "'km', 'price'"),
        (["nodes", "--get=ancestor:-1"], "negative"),
        (["nodes", "-o", "absent/out.csv"], "absent/out.csv"),
        (["nodes", "-o", "out.xlsx"], ".parquet"),
        (["nearest", "price=77"], "no row has"),
        (["nearest", "sites.txt"], "is no file"),
        (["nearest", "tips"], "--fill-length"),
        (["place", "-k2", "--fill-length=1"], "--clip-negative"),
        (["place", "-k1", "--fill-length=1", "--clip-negative"], "target"),
        (["place"], "either -k or --radius"),
        (["pairs", "absent.csv", "--get=hops"], "absent.csv"),
    ],
)
def test_refusals(cli, forest, words, message):
    assert message in cli(words[0], *forest, *words[1:]).refusal


def test_pairs_whose_header_runs_backward(cli, forest, write):
    outcome = cli("pairs", *forest, write("p.csv", "To,From\n1,2\n"), "--get=max_fall:price")
    assert outcome.column("max_fall:price") == ["2.0"] and "--from From" in outcome.err


def test_pairs_without_a_header_lose_no_row(cli, forest, write):
    assert "header" in cli("pairs", *forest, write("p.csv", "1,2\n2,3\n"), "--get=hops").refusal
