"""Spread chunks of work over the cores.

The caller works too, and helpers join it if they are free. So nested and concurrent calls cannot
deadlock, one chunk never leaves the calling thread, and Ctrl-C gets through between chunks.
Threads meet only at queues that are written in C, so no interrupt can leave a lock held.
"""

import _thread
import collections
import contextlib
import ctypes
import numbers
import os
import sys
from _queue import SimpleQueue  # the module `queue` would import `threading` and more
from collections.abc import Callable
from typing import Any

from treequery.errors import InputError
from treequery.limits import usable_cores

CHUNK = 1 << 15  # queries; their scratch arrays stay in a core's own cache
LONG_CHUNK = 1 << 17  # for loops that take about a nanosecond an item

_limit: int | None = None
_helpers: list[int] = []
_invitations: "SimpleQueue[list[_Job]]" = SimpleQueue()  # a list is emptied when its job is over
_current_core = ctypes.PyDLL(None).sched_getcpu if sys.platform == "linux" else lambda: 0


def _forget_helpers() -> None:
    global _invitations
    _helpers.clear()
    _invitations = SimpleQueue()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_helpers)


def set_threads(n: int | None) -> None:
    """Limit the threads that large calls use. Answers do not depend on their number.

    Parameters
    ----------
    n : int or None
        None goes back to the variable TREEQUERY_THREADS, or else to all usable cores.

    Raises
    ------
    InputError
        If `n` is not a whole number of at least 1.

    Examples
    --------
    >>> tq.set_threads(1)
    >>> tq.set_threads(None)
    """
    global _limit
    if n is not None and (not isinstance(n, numbers.Integral) or n < 1):
        raise InputError(f"the number of threads must be a whole number of at least 1, not {n!r}")
    _limit = n


def thread_count() -> int:
    cores = usable_cores()
    limit = str(_limit or os.environ.get("TREEQUERY_THREADS", "").strip() or cores)
    if not limit.isdecimal() or int(limit) < 1:
        raise InputError(f"TREEQUERY_THREADS must be a whole number of at least 1, not {limit!r}")
    return min(int(limit), cores)


class _Job:
    def __init__(self, task: Callable[[int, int], object], count: int, chunk: int) -> None:
        self.task, self.count, self.chunk = task, count, chunk
        self.waiting = collections.deque(range(0, count, chunk))
        self.finished: SimpleQueue[int] = SimpleQueue()
        self.failures: dict[int, BaseException] = {}
        self.callers_core = _current_core()

    def work(self, caught: type[BaseException]) -> None:
        """Take chunks until none is left. Those after one that failed are passed over."""
        while True:
            try:
                start = self.waiting.popleft()
            except IndexError:
                return
            try:
                if not self.failures or start < min(self.failures.copy()):
                    self.task(start, min(start + self.chunk, self.count))
            except caught as error:
                self.failures[start] = error
            self.finished.put(start)


def _leave_core(core: int) -> None:
    """Linux often wakes a helper on the caller's own core, and is slow to move it. So move it."""
    if sys.platform == "linux" and _current_core() == core:
        cores = os.sched_getaffinity(0)
        with contextlib.suppress(OSError):
            os.sched_setaffinity(0, cores - {core})
            os.sched_setaffinity(0, cores)


def _join(invitation: list[_Job]) -> None:
    for job in invitation.copy():
        _leave_core(job.callers_core)
        job.work(BaseException)


def _help() -> None:
    while True:
        _join(_invitations.get())


def spread(task: Callable[[int, int], object], count: int, chunk: int = CHUNK) -> None:
    """Call `task(start, stop)` for each chunk of `range(count)`; raise the earliest one's error.

    After an interrupt, helpers may still be finishing their chunks.
    """
    if count <= chunk:
        if count:
            task(0, count)
        return
    job = _Job(task, count, chunk)
    chunks, invitation = len(job.waiting), [job]
    wanted = min(thread_count(), chunks) - 1
    with contextlib.suppress(RuntimeError):  # no thread starts while Python shuts down
        while len(_helpers) < wanted:
            _helpers.append(_thread.start_new_thread(_help, ()))
    try:
        for _ in range(min(wanted, len(_helpers))):
            _invitations.put(invitation)
        job.work(Exception)
        for _ in range(chunks):
            job.finished.get()
    finally:
        job.waiting.clear()
        invitation.clear()
    if job.failures:
        raise job.failures[min(job.failures)]


def together(size: int, *tasks: Callable[[], Any]) -> list[Any]:
    """Run independent passes over `size` items, side by side if they are long enough to gain."""
    results: list[Any] = [None] * len(tasks)

    def run(start: int, stop: int) -> None:
        results[start:stop] = [task() for task in tasks[start:stop]]

    spread(run, len(tasks), 1 if size > CHUNK else len(tasks))
    return results
