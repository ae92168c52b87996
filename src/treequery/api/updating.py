"""What `Along` and `Subtrees` share: values that an update may replace by others."""

from typing import Any, TypeAlias

import numpy as np

from treequery.api.types import Nodes
from treequery.queries.values import Settled

NewValues: TypeAlias = float | np.number[Any] | np.bool_ | Nodes | None


class Updatable:
    def __init__(self, values: Settled) -> None:
        self._values: Any = values  # `Settled`, or `Live` after a small update
        self._locks: dict[int, Any] = {}

    def __reduce__(self) -> tuple[type, tuple[Settled]]:
        return type(self), (self._values.settled(),)

    def _update(self, nodes: object, values: tuple[object, ...]) -> None:
        """The way that takes any form of argument, and raises every error."""
        from treequery.queries import live, updates

        change = updates.read_change(self._values, nodes, values)
        with live.lock_in(self._locks):
            self._values = updates.changed(self._values, change)
