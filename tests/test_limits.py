"""Input past a limit is refused, in a process with little memory and little time."""

import gzip
import os
import zipfile

import numpy as np
import pytest

import treequery as tq
from processes import TOWNS, command, finish, output_of, script
from treequery import limits
from treequery.io import files

CAPS = {"limits": "ulimit -v 4000000; ulimit -t 60", "env": {"TREEQUERY_THREADS": 2}}
NAMES = ["--node=id", "--parent=up"]


def refusal(*words):
    status, _, err = finish(command(*words, **CAPS))
    assert status == 2 and "Traceback" not in err, err
    return err


def bomb(start, unit):
    """A megabyte that inflates to 1 GB."""
    return gzip.compress(start) + gzip.compress(unit * ((1 << 20) // len(unit))) * 1000


@pytest.fixture
def low_limits(monkeypatch):
    """So that a test inflates little before it is refused."""
    monkeypatch.setattr(files, "BLOCK", 1 << 16)
    monkeypatch.setattr(limits, "FREE_INFLATED_BYTES", 1 << 18)
    monkeypatch.setattr("treequery.io.tables.delimited.MAX_ROW_BYTES", 1 << 20)


@pytest.mark.parametrize(
    ("name", "start", "unit"),
    [
        ("t.nwk.gz", b"(", b"a,"),
        ("t.csv.gz", b"id,up\n", b"1,2\n"),
        ("t.csv.gz", b"id,up\n", b"x"),
        ("t.swc.gz", b"1 1 0 0 0 1 -1\n", b"\n"),
    ],
)
def test_a_gzip_bomb_as_the_tree(cli, low_limits, write, name, start, unit):
    path = write(name, bomb(start, unit))
    assert "past the limit" in cli("info", path, *NAMES * ("csv" in name)).refusal


def test_a_gzip_bomb_of_which_one_tree_is_wanted(cli, low_limits, write):
    path = write("t.nwk.gz", bomb(b"(", b"a,"))
    assert "inflates to over" in cli("info", path, "--tree=1").refusal


def test_a_gzip_bomb_as_other_input(cli, low_limits, write):
    path = write("in.gz", bomb(b"a,b\n", b"1"))
    assert "past the limit" in cli("solve", "hotels", path).refusal
    status, _, err = cli("pairs", *TOWNS, path, "--get=hops")
    assert status == 2 and "past the limit" in err


def test_a_gzip_bomb_meets_the_real_limit_in_little_memory(write):
    assert "past the limit" in refusal("info", write("t.nwk.gz", bomb(b"(", b"a,")))


def test_a_workbook_bomb(tmp_path):
    with zipfile.ZipFile(tmp_path / "t.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", bytes(100 << 20))
    assert "past the limit" in refusal("info", tmp_path / "t.xlsx", *NAMES)


def test_a_file_larger_than_memory(tmp_path):
    with (tmp_path / "t.nwk").open("wb") as file:
        file.truncate(10**10)
    assert "GB of memory" in refusal("info", tmp_path / "t.nwk")


def test_too_many_nodes():
    parents = np.broadcast_to(0, 10**9)
    with pytest.raises(tq.TooLargeError, match="500,000,000"):
        tq.Tree.from_parents(parents)
    with pytest.raises(tq.TooLargeError, match="500,000,000"):
        tq.Tree.from_edges(parents, parents)


def test_a_long_id():
    assert len(tq.Tree.from_edges(["a"], ["b" * 4096])) == 2
    with pytest.raises(tq.TooLargeError, match="4,096 bytes"):
        tq.Tree.from_edges(["a"], ["b" * 4097])


def test_a_result_larger_than_memory():
    tree, many = tq.Tree.from_parents([-1]), np.zeros(10**6, int)
    with pytest.raises(MemoryError, match=r"8,000\.0 GB"):
        tree.lca(many[:, None], many)
    with pytest.raises(tq.TooLargeError):
        tree.depth(np.broadcast_to(0, 10**12))


@pytest.mark.parametrize(
    ("needed", "free", "words"),
    [
        (1_400_000_001, 1_400_000_000, "needs 1.5 GB of memory, and 1.4 GB is"),
        (1_400_000_000, 1_399_999_999, "needs 1.4 GB of memory, and 1.3 GB is"),
        (80_000_000, 0, "needs 80.0 MB of memory, and 0.0 MB is"),
    ],
)
def test_a_refusal_tells_the_two_sizes_apart(monkeypatch, needed, free, words):
    monkeypatch.setattr(limits, "free_memory", lambda: free)
    with pytest.raises(tq.TooLargeError, match=words):
        limits.require_memory(needed, "this")


VERSION_2 = "1 0 0:1 {top} {at}/all rw shared:4 - cgroup2 cgroup2 rw"
VERSION_1 = """1 0 0:1 {top} {at}/memory rw - cgroup cgroup rw,memory
2 0 0:2 {top} {at}/cpu rw - cgroup cgroup rw,cpu,cpuacct
3 0 0:3 {top} {at}/cpuset rw - cgroup cgroup rw,cpuset
4 0 0:4 / /tmp rw - tmpfs tmpfs rw"""
GROUPS_1 = "4:memory:/job/step\n3:cpuset:/\n2:cpu,cpuacct:/job/step\n0::/"

SYSTEMS = {  # the groups, the mounts, the top of what is mounted, and the files
    "nested": (
        "0::/job/step",
        VERSION_2,
        "/",
        {
            "all/job/memory.max": "500000000",
            "all/job/cpu.max": "250000 100000",
            "all/job/step/memory.max": "max",
            "all/job/step/cpu.max": "max 100000",
            "all/other/memory.max": "1",
        },
    ),
    "container": ("0::/", VERSION_2, "/", {"all/memory.max": "500000000", "all/cpu.max": "3 1"}),
    "version 1": (
        GROUPS_1,
        VERSION_1,
        "/",
        {
            "memory/job/memory.limit_in_bytes": "9223372036854771712",
            "memory/job/step/memory.limit_in_bytes": "500000000",
            "cpu/job/cpu.cfs_quota_us": "300000",
            "cpu/job/cpu.cfs_period_us": "100000",
            "cpu/job/step/cpu.cfs_quota_us": "-1",
            "cpu/job/step/cpu.cfs_period_us": "100000",
        },
    ),
    "version 1 in a container": (
        GROUPS_1,
        VERSION_1,
        "/job/step",
        {
            "memory/memory.limit_in_bytes": "500000000",
            "cpu/cpu.cfs_quota_us": "300000",
            "cpu/cpu.cfs_period_us": "100000",
        },
    ),
}


@pytest.mark.parametrize("name", SYSTEMS)
def test_the_limits_of_control_groups(tmp_path, monkeypatch, request, name):
    groups, mounts, top, contents = SYSTEMS[name]
    mounts = mounts.format(top=top, at=tmp_path)
    for path, text in {"cgroup": groups, "mountinfo": mounts, **contents}.items():
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_text(f"{text}\n")
    monkeypatch.setattr(limits, "_PROCESS", str(tmp_path))
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(64)), raising=False)
    for cached in (limits._quota_in_cores, limits._memory_limit_files):
        cached.cache_clear()
        request.addfinalizer(cached.cache_clear)
    assert (limits.free_memory(), limits.usable_cores()) == (500_000_000, 3)


def test_a_forked_child_works_or_raises_at_once(write):
    rows = "".join(f"{i},{i // 2},{i}.5,n{i}\n" for i in range(1, 400_001))
    code = """
        import os, pickle, signal, sys, polars, treequery as tq

        def in_a_child(job):
            if not (child := os.fork()):
                signal.alarm(120)
                try:
                    job()
                except tq.TreeQueryError as error:
                    os._exit(2 if "spawn" in str(error) else 1)
                os._exit(0)
            return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])

        def read():
            return tq.read(sys.argv[1], "id", "up", "km")

        print(in_a_child(read))  # Polars is only imported so far
        tree = read()
        tree.save(saved := sys.argv[1] + ".parquet")
        for job in (
            lambda: tree.distance([4, 5], 7),
            lambda: pickle.dumps(tree),
            read,
            lambda: tq.read(saved),
            lambda: tree.save(saved),
            lambda: tree.save(sys.argv[1]),
            lambda: tq.check({"id": [1], "up": [0]}, "id", "up"),
        ):
            print(in_a_child(job))
    """
    printed = output_of(script(code, write("t.csv", f"id,up,km,name\n{rows}")))
    unused, queried, pickled, *with_tables = printed.split()
    assert (unused, queried) == ("0", "0") and pickled in ("0", "2") and with_tables == ["2"] * 5
