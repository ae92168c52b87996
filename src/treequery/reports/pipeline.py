"""Work on one chunk while the next is read and the one before it is written."""

from collections.abc import Callable, Iterator
from typing import TypeVar

from treequery.runtime.threads import thread_count

Chunk = TypeVar("Chunk")
Result = TypeVar("Result")


def overlapped(work: Callable[[Chunk], Result], chunks: Iterator[Chunk]) -> Iterator[Result]:
    """`map`, with the work on another thread. Reading stays here, where Ctrl-C can stop it."""
    yield work(next(chunks))  # it builds the indexes, and most files have no other
    if thread_count() == 1 or (second := next(chunks, None)) is None:
        yield from map(work, chunks)
        return
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(1) as worker:
        earlier = worker.submit(work, second)
        for chunk in chunks:
            later = worker.submit(work, chunk)
            yield earlier.result()
            earlier = later
        yield earlier.result()
