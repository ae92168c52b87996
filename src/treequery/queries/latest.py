"""Keep the latest index that depends on a call's arguments, for a loop that asks again."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np

from treequery.runtime.lazy import Rebuilds
from treequery.runtime.types import Array

T = TypeVar("T")
Argument = Array | str | None


def _same(a: Argument, b: Argument) -> bool:
    if isinstance(a, np.ndarray) and isinstance(b, np.ndarray):
        return a.dtype == b.dtype and np.array_equal(a, b)
    return type(a) is type(b) and a == b


def latest(owner: Rebuilds, name: str, arguments: list[Argument], build: Callable[[], T]) -> T:
    """The owner's index of this name, built again unless it is for the same arguments.

    Arrays among them are kept, so they must be our own. An entry is replaced whole, so threads
    need no lock.
    """
    entry: tuple[list[Argument], T] | None = owner.kept.get(name)
    if entry is None or not all(map(_same, entry[0], arguments)):
        entry = owner.kept[name] = arguments, build()
    return entry[1]
