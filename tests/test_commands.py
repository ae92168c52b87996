"""What each command writes."""

import gzip
import sqlite3

import numpy as np
import polars as pl
import pytest
import xlsxwriter

import treequery as tq
from processes import TOWNS, TRIPS
from treequery.io import files
from treequery.plotting import pictures

AGGREGATES = "max_rise", "max_fall", "min", "max", "sum", "mean", "product"
DELIVERIES = TRIPS.with_name("deliveries.csv")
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
    below_price = towns.subtrees("price").max(u, locate=True)
    expected = {name: getattr(towns, name)(u, default=None) for name in ("parent", "root", "depth")}
    expected |= {"ancestor:2": towns.ancestor(u, 2, default=None), "column:kind": towns["kind"]}
    expected |= {"root_distance": towns.distance(u, u[0]), "eccentricity": towns.eccentricity(u)}
    expected |= {f"subtree_{f}:people": getattr(below, f)(u) for f in ("sum", "min", "max", "mean")}
    expected |= {f"{name}:price": getattr(towns.along("price"), name)(u) for name in AGGREGATES}
    shape = "size", "leaf_count", "child_count", "height", "strahler", "path_text", "total_distance"
    expected |= {name: getattr(towns, name)() for name in shape}
    expected |= {"count_within:30": towns.count_within(u, 30)}
    expected |= {"count_within:price": towns.count_within(u, towns["price"])}
    expected |= {"subtree_max:price": below_price.value}
    lcas = dict(zip(*towns.lca_of(u, towns["kind"]), strict=True))
    expected["lca_of:kind"] = np.array([lcas[kind] for kind in towns["kind"]])
    outcome = cli("nodes", *TOWNS, "--locate", *(f"--get={name}" for name in expected))
    assert_columns(outcome, expected | {"town": u, "subtree_max:price:node": below_price.node})


def test_the_options_of_questions_reach_the_library(cli, towns):
    ports, villages = (towns.nodes[towns["kind"] == kind] for kind in ("port", "village"))
    expected = {
        "total_distance": towns.total_distance(villages, ports, "people"),
        "count_within:60": towns.count_within(villages, 60, towns.leaves, "people"),
        "cluster:45": towns.clusters(45, villages, "single"),
        "path_text": towns.path_text(villages, "kind"),
    }
    options = "--targets=kind=port", "--sites=tips", "--weights=people", "--method=single"
    gets = [f"--get={name}" for name in expected]
    outcome = cli("nodes", *TOWNS, "--only=kind=village", "--label=kind", *options, *gets)
    assert_columns(outcome, expected)


def test_clusters_of_a_whole_tree_are_of_its_tips(cli, write):
    outcome = cli("nodes", write("t.nwk", "((a:1,b:1)x:5,c:1)r;"), "--get=cluster:2")
    assert outcome.column("cluster:2") == ["", "", "0", "0", "1"]


def test_lineage(cli, write):
    taxa = write("t.csv", "id,up,rank,name\n1,,phylum,P\n2,1,genus,G\n3,2,id,S\n")
    words = "nodes", taxa, "--node=id", "--parent=up"
    outcome = cli(*words, "--get=lineage:rank", "--label=name")
    assert outcome == (0, "id,phylum,genus,lineage:rank:id\n1,P,,\n2,P,G,\n3,P,G,S\n", "")
    assert cli(*words, "--get=lineage:rank", "--levels=genus").out == "id,genus\n1,\n2,2\n3,2\n"
    assert cli(*words, "--get=lineage", "--only=2").out == "id,0,1\n2,1,2\n"
    assert cli(*words, "--get=lineage", "--levels=2,0", "--only=3").out == "id,2,0\n3,3,1\n"


def test_a_column_stands_where_it_belongs_unless_told(cli, write):
    tree, pairs = write("t.nwk", "((b:1,c:2)x:100,d:1);"), write("p.csv", "from,to\nb,c\n")
    assert cli("pairs", tree, pairs, "--get=max:length").column("max:length") == ["2.0"]
    assert cli("pairs", tree, pairs, "--get=max:length", "--on=nodes").out.endswith(",100.0\n")
    words = "nodes", *TOWNS, "--only=Saltby", "--get=subtree_sum:price"
    assert cli(*words).column("subtree_sum:price") == [str(44 + 38 + 35)]
    assert cli(*words, "--on=edges").column("subtree_sum:price") == [str(38 + 35)]


def test_mended_lengths_are_the_column_too(cli, forest):
    words = "--fill-length=10", "--clip-negative", "--only=3,4"
    outcome = cli("nodes", *forest, *words, "--get=column:km", "--get=sum:km")
    assert (outcome.column("column:km"), outcome.column("sum:km")) == (["10", "0"], ["12", "0"])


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
    assert "p.csv: 1 row with an unknown id" in outcome.err
    steps = write("s.csv", "id,k\n3,1\n77,many\n")
    outcome = cli("pairs", *forest, steps, "--get=sum:price", "--steps=k", "--skip-unknown")
    assert outcome.column("sum:price") == ["12.0", ""]


@pytest.mark.parametrize(
    "words",
    [
        ["nodes", "--values", "FILE"],
        ["nodes", "--only", "FILE"],
        ["nearest", "FILE"],
        ["place", "-k1", "--existing", "FILE"],
        ["place", "-k1", "--targets", "FILE:town"],
        ["convert", "--prune", "FILE"],
        ["groups", "FILE", "--by=n", "--get=lca"],
        ["loads", "FILE", "--to-root"],
    ],
)
def test_skipped_rows_are_counted_wherever_ids_come_from_a_file(cli, write, words):
    path = write("ids.csv", "town,n\nSaltby,1\nAtlantis,2\nOwlden,3\n")
    command, *rest = (word.replace("FILE", str(path)) for word in words)
    refusal = cli(command, *TOWNS, *rest).refusal
    assert all(part in refusal for part in ("ids.csv, row 2", "'Atlantis'", "--skip-unknown"))
    outcome = cli(command, *TOWNS, *rest, "--skip-unknown")
    assert outcome.rows and ("1 row with" in outcome.err or "1 of 3 rows" in outcome.err)


def test_pairs_in_many_chunks_and_formats(cli, forest, write, tmp_path, monkeypatch):
    table = pl.DataFrame({"n": range(3000), "u": [1, 2, 3] * 1000, "v": 3})
    table.write_parquet(tmp_path / "p.parquet")
    monkeypatch.setattr(files, "BLOCK", 5000)
    readers = {"o.parquet": pl.read_parquet, "o.tsv": lambda p: pl.read_csv(p, separator="\t")}
    readers["o.xlsx"] = pl.read_excel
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


@pytest.mark.parametrize(
    ("name", "listed", "expected"),
    [
        ("s.txt", "New York\nBoston\n", ["New York", "Boston"]),
        ("s.txt", "Sites of 2024\nsite name\n\nNew York\nBoston", ["New York", "Boston"]),
        ("s.csv", "Washington, DC\nBoston\n", ["Washington, DC", "Boston"]),
        ("s.csv", 'id\n"Washington, DC"\nBoston\n', ["Washington, DC", "Boston"]),
        ("s.txt", "Depot\nBoston\n", ["Depot", "Boston"]),
        ("s.csv", "id,note\nBoston\nNew York,big\n", ["Boston", "New York"]),
        ("s.txt", "New Yrok\nBoston\n", "'New Yrok'"),
        ("s.txt", "depot\nBoston\n", "'depot'"),
    ],
)
def test_a_line_that_is_an_id_is_never_a_header(cli, write, name, listed, expected):
    cities = write("c.nwk", "('New York',New,Boston,'Washington, DC',Depot);")
    outcome = cli("nodes", cities, "--only", write(name, listed))
    if isinstance(expected, str):
        assert expected in outcome.refusal
    else:
        assert outcome.column("node") == expected


@pytest.mark.parametrize(
    "table", ["town,x\n\nOwlden,1\nSaltby,lots", "town;x\n\nOwlden;1\nSaltby;1.200"]
)
def test_a_bad_value_is_placed_in_its_own_file(cli, write, table):
    refusal = cli("nodes", *TOWNS, "--values", write("v.csv", table), "--get=sum:x").refusal
    assert "v.csv, row 2 (line 4)" in refusal
    assert "towns.csv, row 1" in cli("nodes", *TOWNS, "--get=sum:kind").refusal


def test_an_empty_list_is_named(cli, write):
    outcome = cli("nodes", *TOWNS, "--only", write("s.txt", ""))
    assert outcome.out == "town\n" and "s.txt lists no ids" in outcome.err


def test_nodes_by_id_and_by_value(cli, write, tmp_path, monkeypatch):
    def chosen(text):
        return cli("nodes", *TOWNS, "--only", text)

    assert chosen("Owlden, Saltby").column("town") == ["Owlden", "Saltby"]
    assert chosen("price=44.0").column("town") == ["Saltby"]
    monkeypatch.chdir(tmp_path)
    write("Saltby", "Owlden")
    assert "./Saltby" in chosen("Saltby").refusal
    assert chosen("./Saltby").column("town") + chosen("town=Saltby").column("town") == [
        "Owlden",
        "Saltby",
    ]


def test_a_column_of_lists_equals_no_value(cli, tmp_path):
    frame = pl.DataFrame({"id": [1, 2], "up": [None, 1], "tags": [[1], [2]], "ok": [True, False]})
    frame.write_parquet(tmp_path / "t.parquet")
    words = "nodes", tmp_path / "t.parquet", "--node=id", "--parent=up"
    assert "'tags' holds List" in cli(*words, "--only=tags=1").refusal
    assert cli(*words, "--only=ok=TRUE").column("id") == ["1"]


def by_distance(tree, sites, exclude_self):
    """For each node, the distances to all sites, least first."""
    for u in tree.nodes:
        yield u, sorted(tree.distance(u, s) for s in sites if not (exclude_self and s == u))


@pytest.mark.parametrize("exclude_self", [False, True])
@pytest.mark.parametrize(("k", "radius"), [(3, None), (None, 45), (2, 45)])
def test_long_tables_of_neighbours(cli, towns, monkeypatch, k, radius, exclude_self):
    monkeypatch.setattr("treequery.reports.neighbours.ROWS_PER_CHUNK", 7)
    monkeypatch.setattr("treequery.reports.columns.ROWS_PER_CHUNK", 7)
    options = [f"-k{k}"] * bool(k) + [f"--within={radius}"] * bool(radius)
    rows = cli("nearest", *TOWNS, "tips", *options, *["--exclude-self"] * exclude_self).rows
    assert [(row["town"], int(row["distance"])) for row in rows] == [
        (u, distance)
        for u, distances in by_distance(towns, towns.leaves, exclude_self)
        for distance in distances[:k]
        if radius is None or distance <= radius
    ]
    assert all(towns.distance(row["town"], row["site"]) == int(row["distance"]) for row in rows)


def test_groups(cli, towns):
    gets = "--get=lca", "--get=spanned_length", "--get=count"
    outcome = cli("groups", *TOWNS, DELIVERIES, "--by=van", *gets)
    expected = "red,Millbrook,73,3\nblue,Bridgeford,97,3\ngreen,Gullhaven,0,1\n"
    assert outcome == (0, "van,lca,spanned_length,count\n" + expected, "")
    outcome = cli("groups", *TOWNS, DELIVERIES, "--by=van", gets[1], "--to-root")
    assert outcome.column("spanned_length") == ["103", "115", "36"]
    labelled = "groups", *TOWNS, DELIVERIES, "--by=van", "--label=kind"
    assert cli(*labelled, gets[0]).column("lca") == ["town", "town", "port"]
    assert "--label" in cli(*labelled, gets[2]).refusal


def test_no_group_is_lost(cli, forest, write):
    hits = write("h.csv", "read,score,hit\n007,9,3\n7,9,99\nb,9,8\n007,9,4\nb,9,1\n007,9,3\n")
    words = f"{hits}:hit", "--by=read", "--get=lca", "--get=count"
    outcome = cli("groups", *forest, *words, "--skip-unknown")
    assert outcome.out == "read,lca,count\n007,1,3\n7,,0\nb,,2\n"
    keyless = write("k.csv", "read,id\na,1\n,2\n")
    assert "row 2" in cli("groups", *forest, keyless, *words[1:]).refusal


@pytest.mark.parametrize("on", ["edges", "nodes"])
def test_loads_add_up_over_chunks(cli, towns, write, monkeypatch, on):
    monkeypatch.setattr(files, "BLOCK", 200)
    u, v = np.random.default_rng(0).choice(towns.nodes, (2, 300))
    trips = write("p.csv", pl.DataFrame({"to": v, "t": range(300), "from": u}).write_csv())
    outcome = cli("loads", *TOWNS, trips, "--weights=t", "--on", on)
    assert_columns(outcome, {"town": towns.nodes, "load": towns.loads(u, v, range(300), on)})
    outcome = cli("loads", *TOWNS, trips, "--to-root", "--on", on)
    assert_columns(outcome, {"load": towns.loads(u, on=on)})


def test_loads_of_an_edge_list(cli, write, monkeypatch):
    edges = write("e.csv", "a,b\n3,2\n1,2\n"), "--source=a", "--target=b"
    assert cli("loads", *edges, write("p.csv", "u,v\n1,2\n")).out == "a,b,load\n3,2,0\n1,2,1\n"
    monkeypatch.setattr(files, "BLOCK", 25)
    heavy = write("p.csv", "u,v,w\n" + f"1,2,{10**18}\n" * 10)
    assert "overflow" in cli("loads", *edges, heavy, "--weights=w").refusal


def test_place_by_sum_and_among_ancestors(cli, towns):
    sites, total = towns.place_sites(2, objective="sum", weights="people")
    outcome = cli("place", *TOWNS, "-k2", "--objective=sum", "--weights=people")
    assert_columns(outcome, {"site": sites, "total": np.full(2, total)})
    sites, _ = towns.place_sites(3, among="ancestors")
    assert_columns(cli("place", *TOWNS, "-k3", "--among=ancestors"), {"site": sites})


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


def test_convert_makes_its_changes_in_order(cli, towns, write, tmp_path):
    keep = ["Highfold", "Coldspring", "Owlden", "Eastwick"]
    small = towns.subtree("Bridgeford").prune(keep)
    words = "convert", *TOWNS, "--prune", write("k.txt", "\n".join(keep)), "--subtree=Bridgeford"
    for options, expected in [
        ([], small),
        (["--simplify", "--reroot=Owlden"], small.simplify().reroot("Owlden")),
        (["--midpoint"], small.reroot_at_midpoint()),
    ]:
        assert cli(*words, *options, "-o", tmp_path / "t.parquet").status == 0
        assert tq.read(tmp_path / "t.parquet").to_frame().equals(expected.to_frame())
    ports = cli("convert", *TOWNS, "--select=kind=port", "-o", "-")
    assert ports.column("toward") == ["", "Rivermouth", "Saltby"]


@pytest.mark.parametrize("name", ["t.nwk", "t.swc", "t.csv", "t.tsv", "t.xlsx"])
def test_convert_writes_every_format(cli, write, tmp_path, name):
    neuron = write("n.swc", "1 1 0 0 0 1 -1\n2 3 3 4 0 1 1\n3 3 3 4 2 1 2\n")
    assert cli("convert", neuron, "-o", tmp_path / name).status == 0
    header = cli("convert", neuron).out.split(",")
    roles = f"--node={header[0]}", f"--parent={header[1]}", "--length=length"
    roles = () if name in ("t.nwk", "t.swc") else roles
    distances = cli("nodes", tmp_path / name, *roles, "--get=root_distance").column("root_distance")
    assert list(map(float, distances)) == [0, 5, 7]


def test_a_converted_tree_has_lengths_only_if_they_were_chosen(cli, tmp_path):
    def distances(*options):
        saved = tmp_path / "t.parquet"
        assert cli("convert", *TOWNS[:-2], *options, "-o", saved).status == 0
        return cli("nodes", saved, "--only=Highfold", "--get=root_distance")

    assert distances("--unit-lengths").column("root_distance") == ["4"]
    assert distances("--unit-lengths", "--simplify").column("root_distance") == ["4"]
    assert "--unit-lengths" in distances("--simplify").refusal
    assert "length" not in cli("convert", *TOWNS[:-2], "--simplify").rows[0]
    assert "Parquet" in cli("convert", *TOWNS, "-o", tmp_path / "t.nkw").err


def test_simplify_keeps_the_new_root(cli):
    parents = cli("convert", *TOWNS, "--simplify", "--reroot=Oakmere").rows
    assert [row["town"] for row in parents if not row["toward"]] == ["Oakmere"]


def test_plot_passes_its_options_on(cli, towns, tmp_path):
    keywords = {"color": "km", "xy": ("price", "elevation"), "labels": ["Saltby", "Owlden"]}
    cases = {
        "--color=km --xy=price,elevation --labels=Saltby,Owlden": keywords,
        "--layout=radial --label=kind": {"layout": "radial", "label_by": "kind"},
    }
    for options, keywords in cases.items():
        assert cli("plot", *TOWNS, *options.split(), "-o", tmp_path / "a.png") == (0, "", "")
        pictures.save(tq.plot(towns, **keywords), tmp_path / "b.png")
        assert (tmp_path / "a.png").read_bytes() == (tmp_path / "b.png").read_bytes()


def test_check(cli):
    assert cli("check", *TOWNS) == (0, "kind,id,row,detail\n", "")
    outcome = cli("check", TRIPS.with_name("faulty.csv"), *TOWNS[1:])
    kinds = {line.split(",")[0] for line in outcome.out.splitlines()[1:]}
    assert (outcome.status, kinds) == (1, {"missing parent", "missing length", "repeated id"})


def test_the_options_of_reading(cli, write, tmp_path):
    def ids(*words):
        return [next(iter(row.values())) for row in cli("nodes", *words).rows]

    roles = "--node=child", "--parent=parent"
    staff = write("s.csv", "parent,child\ntop,a\ntop,b\ntop,b\n"), *roles, "--drop-duplicates"
    assert "--missing-parents" in cli("nodes", *staff).refusal
    assert ids(*staff, "--missing-parents=add") == ["a", "b", "top"]
    assert ids(write("f.csv", "file\na/b\na/c\n"), "--path=file", "--only=tips") == ["a/b", "a/c"]
    trees = write("t.nex", "#NEXUS\nbegin trees; tree one = (a,b); tree two = (c,d); end;")
    assert ids(trees, "--tree=two", "--only=tips") == ids(trees, "--tree=1", "--only=tips")
    assert ids(trees, "--tree=two", "--only=tips") == ["c", "d"]
    with sqlite3.connect(tmp_path / "t.db") as database:
        for name in ("old", "new"):
            database.execute(f"create table {name} as select '{name}' child, null parent")
    database.close()
    assert ids(tmp_path / "t.db", *roles, "--layer=new") == ["new"]


def test_sheets(cli, tmp_path):
    with xlsxwriter.Workbook(book := tmp_path / "b.xlsx") as sheets:
        pl.DataFrame({"id": ["x"], "up": [None]}).write_excel(sheets, "old")
        pl.DataFrame({"id": ["a", "b"], "up": [None, "a"]}).write_excel(sheets, "new")
        pl.DataFrame({"from": ["b"], "to": ["a"]}).write_excel(sheets, "trips")
    tree = book, "--node=id", "--parent=up", "--sheet=new"
    assert cli("pairs", *tree, f"{book}#trips", "--get=hops").column("hops") == ["1"]
    assert cli("nodes", *tree, "--only", f"{book}#trips:to").column("id") == ["a"]
    assert "b.xlsx#SHEET" in cli("nodes", *tree, "--only", f"{book}:id").refusal


def test_encoding_and_decimal_serve_every_file(cli, write, tmp_path):
    tq.Tree.from_parents([None, "Köln"], ids=["Köln", "Bonn"]).save(tmp_path / "t.parquet")
    values = write("v.csv", "id;people\nKöln;52.000\nBonn;860\n".encode("cp1252"))
    words = "nodes", tmp_path / "t.parquet", "--values", values, "--get=subtree_sum:people"
    assert "--encoding" in cli(*words).refusal
    assert "--decimal" in cli(*words, "--encoding=cp1252").refusal
    outcome = cli(*words, "--encoding=cp1252", "--decimal=,")
    assert outcome.column("subtree_sum:people") == ["52860", "860"]


@pytest.mark.parametrize(
    "option",
    ["--locate", "--skip-missing", "--skip-unknown", "--decimal=,", "--fill-length=1"],
)
def test_a_harmless_option_that_changes_nothing_is_named(cli, write, option):
    outcome = cli("nodes", write("t.nwk", "(a,b);"), "--get=depth", option)
    assert outcome.column("depth") == ["0", "1", "1"] and option.split("=")[0] in outcome.err


def test_hops_never_pass_for_distances(cli):
    assert "--unit-lengths" in cli("nodes", *TOWNS[:-2], "--get=root_distance").refusal
    outcome = cli("nodes", *TOWNS[:-2], "--unit-lengths", "--get=root_distance", "--get=depth")
    assert outcome.column("root_distance") == outcome.column("depth")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["nodes", "--get=width"], "choose from"),
        (["nodes", "--get=cluster:wide", "--fill-length=1"], "a number"),
        (["nodes", "--get=depth", "--on=edges"], "--on"),
        (["nodes", "--get=depth", "--steps=2"], "--steps"),
        (["nodes", "--get=depth", "--label=km"], "lineage, path_text"),
        (["nodes", "--get=depth", "--targets=tips"], "total_distance"),
        (["nodes", "--only="], "is no file"),
        (["nodes", "--get=ancestor:1.5"], "Error: a count of steps"),
        (["nodes", "--values-id=id"], "--values"),
        (["nodes", "--sheet=one"], "--sheet"),
        (["pairs", TRIPS, "--get=sum:km", "--steps=1", "--to=to"], "no second end"),
        (["groups", TRIPS, "--by=to", "--get=lca", "--to-root"], "spanned_length"),
        (["groups", TRIPS, "--by=to", "--get=depth"], "choose from"),
        (["convert", "--reroot=2", "--midpoint"], "either"),
        (["convert", "--reroot=77"], "77"),
        (["plot", "--sites=tips", "--on=edges", "-o", "a.png"], "one picture"),
        (["plot", "--targets=tips", "-o", "a.png"], "--sites"),
        (["plot", "--on=edges", "-o", "a.png"], "--color"),
        (["plot", "--xy=km", "-o", "a.png"], "two columns"),
        (["plot", "--from=1", "-o", "a.png"], "--value"),
        (["nodes", "--get=sum:cost"], "'km', 'price'"),
        (["nodes", "--get=ancestor:-1"], "negative"),
        (["nodes", "-o", "absent/out.csv"], "absent/out.csv"),
        (["nodes", "-o", "out.doc"], ".parquet"),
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


@pytest.mark.parametrize(
    ("table", "options"),
    [
        ("To,From\n1,2\n", []),
        ("target,source\n1,2\n", []),
        ("n,to,from\n4,1,2\n", []),
        ("to,x\n1,2\n", []),
        ("Trips,May\nto,from\n1,2\n", []),
        ("n,to,x,from\n4,1,2,4\n", ["--from=x"]),
        ("from,to\n1,2\n", ["--from=to"]),
    ],
)
def test_the_ends_of_pairs_go_by_their_names(cli, forest, write, table, options):
    outcome = cli("pairs", *forest, write("p.csv", table), "--get=max_rise:price", *options)
    assert outcome.column("max_rise:price") == ["2.0"] and not outcome.err


@pytest.mark.parametrize(
    ("table", "words"),
    [
        ("1,2\n2,3\n", ["pairs", "--get=hops"]),
        ("77,2\n2,3\n", ["pairs", "--get=hops"]),
        ("3\n2\n", ["pairs", "--get=sum:price", "--steps=1"]),
        ("1,2\n2,3\n", ["loads"]),
        ("1,5\n2,6\n", ["nodes", "--values"]),
        ("1\t|\troot\t|\n2\t|\tBacteria\t|\n", ["nodes", "--values"]),
    ],
)
def test_a_table_without_a_header_loses_no_row(cli, forest, write, table, words):
    assert "header" in cli(words[0], *forest, *words[1:], write("p.txt", table)).refusal


def test_a_bare_memory_error_has_a_message(cli, monkeypatch):
    def run_out(*_):
        raise MemoryError

    monkeypatch.setattr("treequery.io.tables.reading.read", run_out)
    assert cli("info", *TOWNS).refusal == "Error: there is not enough memory\n"
