"""What integer ids and text ids both offer."""

import abc
from collections.abc import Callable
from typing import Any

import numpy as np

from treequery.kernels.types import Positions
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
    def renumber(self, numbers: Positions) -> None:
        """From now on, find `numbers[vertex]`."""

    def _find_in_shape(self, keys: Array, absent: Array | None) -> Array:
        require_memory(4 * keys.size, f"a batch of {keys.size:,} nodes")
        found = self.find(keys.reshape(-1)).reshape(keys.shape)
        if absent is not None:
            found[absent] = 0
        return found

    def item(self, row: int) -> Any:
        return self.values.item(row)

    @abc.abstractmethod
    def near(self, node: object) -> list[Any]:
        """A few ids that may have been meant by this one, which is none."""

    def why_not_of_kind(self, node: Any) -> str:
        kind = "text" if str in self.scalar_types else "integers"
        return f"the tree has no node {node!r:.200}; its ids are {kind}"

    def why_unknown(self, node: Any) -> str:
        """A message that suggests near ids. It takes O(n) for text."""
        near = " or ".join(f"{other!r:.200}" for other in self.near(node))
        return f"the tree has no node {node!r:.200}" + (f" (is it {near}?)" if near else "")
