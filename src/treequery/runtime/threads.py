"""Spread chunks of work over the cores.

The caller works too, and helpers join it if they are free. So nested and concurrent calls cannot
deadlock, one chunk never leaves the calling thread, and Ctrl-C gets through between chunks.
"""

import contextlib
import ctypes
import numbers
import os
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from treequery.errors import InputError

CHUNK = 1 << 15  # queries; their scratch arrays stay in a core's own cache
LONG_CHUNK = 1 << 17  # for loops that take about a nanosecond an item

_limit: int | None = None
_pool: ThreadPoolExecutor
_current_core = ctypes.PyDLL(None).sched_getcpu if sys.platform == "linux" else lambda: 0


def _renew_pool() -> None:
    global _pool
    _pool = ThreadPoolExecutor(os.cpu_count(), "treequery")  # it starts threads on demand


_renew_pool()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_renew_pool)


def set_threads(n: int | None) -> None:
    """Use at most `n` threads. None goes back to TREEQUERY_THREADS, or else all usable cores."""
    global _limit
    if n is not None and (not isinstance(n, numbers.Integral) or n < 1):
        raise InputError(f"the number of threads must be a whole number of at least 1, not {n!r}")
    _limit = n


def thread_count() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    limit = str(_limit or os.environ.get("TREEQUERY_THREADS", "").strip() or cores or 1)
    if not limit.isdecimal() or int(limit) < 1:
        raise InputError(f"TREEQUERY_THREADS must be a whole number of at least 1, not {limit!r}")
    return min(int(limit), cores or 1)


def _help(work: Callable[[], None], callers_core: int) -> None:
    """Linux often wakes a helper on the caller's own core, and is slow to move it. So move it."""
    if sys.platform == "linux" and _current_core() == callers_core:
        cores = os.sched_getaffinity(0)
        with contextlib.suppress(OSError):
            os.sched_setaffinity(0, cores - {callers_core})
            os.sched_setaffinity(0, cores)
    work()


def spread(task: Callable[[int, int], object], count: int, chunk: int = CHUNK) -> None:
    """Call `task(start, stop)` for each chunk of `range(count)`; raise the earliest one's error."""
    if count <= chunk:
        if count:
            task(0, count)
        return
    starts = iter(range(0, count, chunk))
    failures: dict[int, BaseException] = {}

    def work() -> None:
        while not failures and (start := next(starts, None)) is not None:
            try:
                task(start, min(start + chunk, count))
            except Exception as error:
                failures[start] = error

    helpers = []
    try:
        wanted, core = min(thread_count() - 1, count // chunk), _current_core()
        helpers += [_pool.submit(_help, work, core) for _ in range(wanted)]
        work()
    except BaseException as interrupt:
        failures[-1] = interrupt
    for helper in helpers:
        if not helper.cancel():
            helper.result()
    if failures:
        raise failures[min(failures)]


def together(size: int, *tasks: Callable[[], Any]) -> list[Any]:
    """Run independent passes over `size` items, side by side if they are long enough to gain."""
    results: list[Any] = [None] * len(tasks)

    def run(start: int, stop: int) -> None:
        results[start:stop] = [task() for task in tasks[start:stop]]

    spread(run, len(tasks), 1 if size > CHUNK else len(tasks))
    return results
