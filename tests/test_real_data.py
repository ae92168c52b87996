"""The known values of public trees, through the library and through the command line."""

import numpy as np
import pytest
from pytest import approx

import treequery as tq

RIVERS = ["--node=COMID", "--parent=tocomid", "--missing-parents=ignore"]
FEEDER = ["--source=Bus1", "--target=Bus2", "--length=Length"]


def test_rivers(data, cli):
    with pytest.raises(tq.InputError, match=r"no row.*missing_parents"):
        tq.read(data / "rivers.csv", "COMID", "tocomid")
    tree = tq.read(data / "rivers.csv", "COMID", "tocomid", "LENGTHKM", missing_parents="ignore")
    sizes = tree.subtrees(np.ones(432, int)).sum(tree.roots)
    assert sorted(sizes) == [3, 4, 12, 41, 114, 258]
    assert (np.isnan(tree.lengths).sum(), np.isnan(tree["elevup"]).sum()) == (2, 5)
    rises = tree.along("elevup").max_rise(tree.nodes)
    assert (np.isnan(rises).sum(), (rises > 0).sum()) == (74, 283)
    rises = tree.along("elevup", skip_missing=True).max_rise(tree.nodes)
    assert ((rises > 0).sum(), rises.max()) == (357, approx(15.730975))
    assert not (tree.along("elevupsmo").max_rise(tree.nodes) > 0).any()
    assert tree["REACHCODE"][0].startswith("0")
    outcome = cli("nodes", data / "rivers.csv", *RIVERS, "--get=max_rise:elevup")
    assert outcome.column("max_rise:elevup").count("NaN") == 74 and "74 rows" in outcome.err


def test_feeder(data, cli):
    tree = tq.read(data / "feeder.csv", source="Bus1", target="Bus2", length="Length")
    assert (len(tree), tree.diameter().value, tree.center()) == (906, approx(320.226555), 403)
    assert tree.eccentricity(403) == approx(161.862361)
    assert tree.covering_radius([1], locate=True) == (approx(295.866566), 881)
    every_pair = np.stack(np.meshgrid(tree.nodes, tree.nodes), -1)
    best = approx(130.509471)
    assert tree.covering_radius([318, 603]) == best == tree.covering_radius(every_pair).min()
    assert tree.place_sites(2).radius == best
    assert float(cli("place", data / "feeder.csv", *FEEDER, "-k2").column("radius")[0]) == best


def test_flu(data, cli):
    tree = tq.read(data / "flu.tre")
    assert (len(tree.leaves), len(tree), (tree.lengths[1:] == 0).sum()) == (13030, 22645, 7216)
    tips = {"candidates": tree.leaves, "targets": tree.leaves}
    assert len(tree.place_sites(radius=0.005, **tips).sites) == 442
    assert tree.place_sites(5, **tips).radius == approx(0.02596)
    assert len(cli("place", data / "flu.tre", "--radius=0.005").rows) == 442


@pytest.mark.parametrize(
    ("name", "sizes", "ends", "distance"),
    [
        ("nj.nwk", (54327, 108652), ("CYPRCOL3_7542", "LOBOLAB1_47693"), 0.27704),
        ("microbes.nwk", (10575, 21108), ("G000428525", "G000990005"), 2.1252171854),
    ],
)
def test_phylogenies(data, cli, write, name, sizes, ends, distance):
    tree = tq.read(data / name)
    assert (len(tree.leaves), len(tree)) == sizes and tree.distance(*ends) == approx(distance)
    assert (tree.lengths < 0).sum() == (893 if name == "nj.nwk" else 0)
    outcome = cli("pairs", data / name, write("p.csv", f"a,b\n{','.join(ends)}"), "--get=distance")
    assert float(outcome.column("distance")[0]) == approx(distance)


def test_neuron(data, cli, tmp_path):
    tree = tq.read(data / "neuron.swc")
    assert (len(tree), np.nansum(tree.lengths)) == (2630, approx(11911.304736))
    assert tree.eccentricity(1) == approx(964.678963)
    tree.save(tmp_path / "again.swc")
    assert np.array_equal(tq.read(tmp_path / "again.swc").lengths, tree.lengths, equal_nan=True)
    distances = cli("nodes", data / "neuron.swc", "--get=root_distance").column("root_distance")
    assert max(map(float, distances)) == approx(964.678963)


def test_taxonomy(data, cli, write):
    tree = tq.read(data / "nodes.dmp")
    assert (len(tree), tree.roots.tolist(), tree.lca(562, 1280)) == (16388, [1], 2)
    pairs = write("p.csv", "a,b\n562,1280")
    assert cli("pairs", data / "nodes.dmp", pairs, "--get=lca").column("lca") == ["2"]
    genus = ["rank=genus", "--among=ancestors", "--only", write("only.txt", "562")]
    assert cli("nearest", data / "nodes.dmp", *genus).column("site") == ["561"]


def test_taxdump(data):
    tree = tq.read(data / "taxdump")
    names = dict(zip(tree.nodes.tolist(), tree["name"], strict=True))
    ranks = [tree.nodes[tree["rank"] == rank] for rank in ("genus", "phylum")]
    above = [tree.nearest_site(taxa, 1945799576, among="ancestors").site for taxa in ranks]
    assert (len(tree), [names[taxon] for taxon in above]) == (19, ["Escherichia", "Proteobacteria"])


def test_walker(data):
    tree = tq.read(data / "walker.gpkg", "Hydroseq", "DnHydroseq", missing_parents="ignore")
    assert (len(tree), len(tree.roots), "geom" in tree.columns) == (62, 1, False)
    assert tree.subtrees("AreaSqKM").sum(tree.nodes) == approx(tree["TotDASqKM"])
    assert tree.strahler().tolist() == tree["StreamOrde"].tolist()


def test_staff(data, cli):
    tree = tq.read(data / "staff.csv", node="employee_id", parent="supervisor_id")
    assert tree.subtrees("salary").sum([1, 2]) == approx([4_642_640, 2_328_560])
    names = ["--node=employee_id", "--parent=supervisor_id", "--get=subtree_sum:salary"]
    payroll = cli("nodes", data / "staff.csv", *names).column("subtree_sum:salary")
    assert (len(payroll), float(payroll[0])) == (1155, approx(4_642_640))
