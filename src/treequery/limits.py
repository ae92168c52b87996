"""The stated limits, and the checks that refuse input past them before anything is allocated."""

import contextlib
import os
import sys
from pathlib import Path

from treequery.errors import TooLargeError

MAX_NODES = 500_000_000  # rows of a fold table, a little over two a node, must fit int32
MAX_ID_BYTES = 4096
MAX_ROW_BYTES = 16 << 20
MAX_INFLATION = 200  # of a gzip file, once it has given FREE_INFLATED_BYTES
FREE_INFLATED_BYTES = 64 << 20

_BUILD_BYTES_PER_NODE = 48
_MEMORY_PER_TEXT_BYTE = 4
_ALWAYS_FITS = 64 << 20


def free_memory() -> int:
    """The bytes that this process can still hope to get: the least of the caps that it can see."""
    caps = [sys.maxsize]
    if sys.platform != "win32":
        import resource

        page, mapped, resident = os.sysconf("SC_PAGE_SIZE"), 0, 0
        with contextlib.suppress(OSError):
            mapped, resident = map(int, Path("/proc/self/statm").read_text().split()[:2])
        caps.append((os.sysconf("SC_PHYS_PAGES") - resident) * page)
        if (cap := resource.getrlimit(resource.RLIMIT_AS)[0]) != resource.RLIM_INFINITY:
            caps.append(cap - mapped * page)
        with contextlib.suppress(OSError, ValueError):  # no such file, or "max"
            caps.append(int(Path("/sys/fs/cgroup/memory.max").read_text()) - resident * page)
    return max(0, min(caps))


def require_memory(size: int, what: str) -> None:
    if size > _ALWAYS_FITS and size > (free := free_memory()):
        raise TooLargeError(
            f"{what} needs {size / 1e9:,.1f} GB of memory, and {free / 1e9:,.1f} GB is available"
        )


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
