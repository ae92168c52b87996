"""The stated limits, and the checks that refuse input past them before anything is allocated."""

# pathlib would add to the start-up of every command.
# ruff: noqa: PTH112, PTH118, PTH123, PTH208

import functools
import math
import os
import sys

from treequery.errors import TooLargeError, TreeQueryError

MAX_NODES = 500_000_000  # rows of a fold table, a little over two a node, must fit int32
MAX_ID_BYTES = 4096
MAX_ROW_BYTES = 16 << 20
MAX_INFLATION = 200  # of a gzip file, once it has given FREE_INFLATED_BYTES
FREE_INFLATED_BYTES = 64 << 20

_BUILD_BYTES_PER_NODE = 48
_MEMORY_PER_TEXT_BYTE = 4
_ALWAYS_FITS = 64 << 20
_PROCESS = "/proc/self"
_POLARS_WORKERS = ("polars-0", "async-executor", "tokio")  # how their names start


# What this process may use


def _text_of(path: str) -> str:
    """Empty where the system has no such file."""
    try:
        with open(path, "rb") as file:
            return os.fsdecode(file.read())
    except OSError:
        return ""


def _numbers_in(path: str) -> list[int]:
    """Without the words that mean no limit, `max` and `-1`."""
    return [int(word) for word in _text_of(path).split() if word.isdecimal()]


def _control_groups(controller: str) -> list[str]:
    """The folders of this process's cgroups, version 1 and 2, and of all the groups above them."""
    groups = {}  # by the type of their file system
    for line in _text_of(f"{_PROCESS}/cgroup").splitlines():
        _, controllers, group = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            groups["cgroup" if controllers else "cgroup2"] = group
    folders = []
    for line in _text_of(f"{_PROCESS}/mountinfo").splitlines():
        if " - cgroup" not in line:
            continue
        _, _, _, top, mount, *_, system, _, options = line.split()
        if system in groups and (system == "cgroup2" or controller in options.split(",")):
            # A container mounts only its own part of the hierarchy, from `top` down.
            steps = os.path.relpath(groups[system], top).split("/")
            steps = [] if steps[0] in (".", "..") else steps
            folders += [os.path.join(mount, *steps[:depth]) for depth in range(len(steps) + 1)]
    return folders


@functools.cache
def _quota_in_cores() -> int:
    """The least CPU quota of the control groups, rounded up."""
    cores = sys.maxsize
    for group in _control_groups("cpu"):
        names = ("cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us")
        times = [time for name in names for time in _numbers_in(f"{group}/{name}")]
        if len(times) == 2:
            quota, period = times
            cores = min(cores, math.ceil(quota / period))
    return cores


def usable_cores() -> int:
    """The cores that this process may run on, or fewer if a control group has a CPU quota."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return max(1, min(cores or 1, _quota_in_cores()))


@functools.cache
def _memory_limit_files() -> list[str]:
    names = ("memory.max", "memory.limit_in_bytes")
    paths = [f"{group}/{name}" for group in _control_groups("memory") for name in names]
    return list(filter(os.path.exists, paths))


def free_memory() -> int:
    """The bytes that this process can still hope to get: the least of the caps that it can see."""
    if sys.platform == "win32":
        return sys.maxsize
    import resource

    page = os.sysconf("SC_PAGE_SIZE")
    mapped, resident = _numbers_in(f"{_PROCESS}/statm")[:2] or (0, 0)
    caps = [cap for path in _memory_limit_files() for cap in _numbers_in(path)]
    free = min([os.sysconf("SC_PHYS_PAGES") * page, *caps]) - resident * page
    if (address_space := resource.getrlimit(resource.RLIMIT_AS)[0]) != resource.RLIM_INFINITY:
        free = min(free, address_space - mapped * page)
    return max(0, free)


# Refusals


def _told_apart(needed: int, free: int) -> tuple[str, str]:
    """Two sizes in words. The larger is rounded up and the smaller down, so they never agree."""
    unit, tenth = ("GB", 10**8) if needed >= 10**9 else ("MB", 10**5)
    return f"{-(-needed // tenth) / 10:,.1f} {unit}", f"{free // tenth / 10:,.1f} {unit}"


def require_memory(size: int, what: str) -> None:
    if size > _ALWAYS_FITS and size > (free := free_memory()):
        needed, available = _told_apart(size, free)
        raise TooLargeError(f"{what} needs {needed} of memory, and {available} is available")


def require_room_for_text(size: int) -> None:
    require_memory(size * _MEMORY_PER_TEXT_BYTE, f"reading {size / 1e6:,.0f} MB of text")


def require_modest_inflation(packed: int, inflated: int) -> None:
    if inflated > max(FREE_INFLATED_BYTES, MAX_INFLATION * packed):
        raise TooLargeError(
            f"it inflates to over {MAX_INFLATION} times its size, which is past the limit;"
            " if it is a real file, unpack it first"
        )


def require_nodes(count: int) -> None:
    if count > MAX_NODES:
        raise TooLargeError(f"{count:,} nodes is past the limit of {MAX_NODES:,}")
    require_memory(count * _BUILD_BYTES_PER_NODE, f"a tree of {count:,} nodes")


# Polars after a fork. It starts its threads on first use, and a child would wait for them for ever.

_polars_had_threads = False  # at the last fork
_polars_lost_threads = False  # this process is such a child, or descends from one


def _polars_has_threads() -> bool:
    if "polars" not in sys.modules:
        return False
    if not os.path.isdir(tasks := f"{_PROCESS}/task"):  # this system does not say
        return True
    names = (_text_of(f"{tasks}/{thread}/comm").strip() for thread in os.listdir(tasks))
    return any(name.startswith(_POLARS_WORKERS) for name in names)


def _before_fork() -> None:
    global _polars_had_threads
    _polars_had_threads = _polars_has_threads()


def _in_child() -> None:
    global _polars_lost_threads
    _polars_lost_threads |= _polars_had_threads


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before_fork, after_in_child=_in_child)


def require_polars() -> None:
    """Call this before Polars reads, writes, pickles or computes, so that it cannot hang."""
    if _polars_lost_threads:
        raise TreeQueryError(
            "this needs Polars, which hangs in a process that was forked after it was used: do"
            ' this in the parent, or start workers with multiprocessing.get_context("spawn")'
        )
