"""What integer ids and text ids both offer."""

import abc
from collections.abc import Callable
from typing import Any

import numpy as np

from treequery.kernels.singles import Finder
from treequery.limits import require_memory
from treequery.runtime.lazy import Rebuilds, lazy
from treequery.runtime.types import Array

VERTICES = np.empty(0, np.int32)  # as a table of numbers: they are the vertices themselves


class Ids(Rebuilds, abc.ABC):
    scalar_types: tuple[type, ...]
    values: lazy[Array]  # int64 or objects, by row

    @abc.abstractmethod
    def __len__(self) -> int: ...

    @abc.abstractmethod
    def find(self, keys: Any, out: Array | None = None) -> Array:
        """The number of each of the keys, which are flat and of these ids' kind."""

    @abc.abstractmethod
    def search(self, nodes: Any) -> tuple[Array, Callable[[int], Any]]:
        """`find` for anything that a user passes. Also returns how to read item i of it."""

    @abc.abstractmethod
    def finder(self) -> Finder:
        """`find` for two ids of a scalar type, inside a kernel."""

    @abc.abstractmethod
    def renumber(self, numbers: Array) -> None:
        """From now on, find `numbers[vertex]`."""

    def _find_in_shape(self, keys: Array, absent: Array | None) -> Array:
        require_memory(4 * keys.size, f"a batch of {keys.size:,} nodes")
        found = self.find(keys.reshape(-1)).reshape(keys.shape)
        if absent is not None:
            found[absent] = 0
        return found

    def item(self, row: int) -> Any:
        return self.values.item(row)

    def why_unknown(self, node: Any, typed: bool = True) -> str:
        """`typed` is False for a file's cell, which had no choice of type."""
        hint = ""
        if typed and isinstance(node, int | str) and (type(node) not in self.scalar_types):
            hint = f"; its ids are {'text' if str in self.scalar_types else 'integers'}"
        return f"the tree has no node {node!r:.200}{hint}"
