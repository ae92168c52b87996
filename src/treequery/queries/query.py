"""`Query`: a question that compiled steps answer in O(1) or O(log n), for a batch of any size."""

import functools
from collections.abc import Callable, Sequence
from typing import Any, Literal

import numpy as np

from treequery.inputs.cells import step_counts
from treequery.kernels import lookup, small_batches, text_index
from treequery.kernels.steps import Step, Steps
from treequery.model.forest import Forest, Found
from treequery.model.ids import IntegerIds, TextIds
from treequery.model.names import Names
from treequery.queries.batch import RAISE, UNNAMED, Kind, answer
from treequery.runtime.objects import addresses
from treequery.runtime.types import Array

_FIELDS = {
    "int64": small_batches.INTEGER,
    "float64": small_batches.FLOAT,
    "bool": small_batches.FLAG,
}
_CACHED_NODES = 50_000  # a smaller tree stays in the cache


class Query:
    """`arguments` names those that it takes. Where that is only `u`, None may mean every node.

    `kinds` has the numbers of an answer and then its nodes, and `result` is the tuple that holds
    them if there are several. `explain(forest, *arguments)` says why one query has no answer.
    It does not refer to the forest, so that a forest can keep it.
    """

    def __init__(
        self,
        steps: Sequence[Step],
        arguments: Literal["u", "u or None", "u v", "u k", "u v k"],
        kinds: Sequence[Kind],
        explain: Callable[..., str] = str,
        result: type[tuple[Any, ...]] | None = None,
        k_name: str = "k",
    ) -> None:
        self._steps = Steps(*steps)
        self._kinds = kinds
        self._explain = explain
        self._result = result
        self._ends, self._takes_k = 1 + ("v" in arguments), "k" in arguments
        self._allows_none, self._k_name = "None" in arguments, k_name
        self._numbers = [kind for kind in kinds if isinstance(kind, str)]
        self.small: Callable[..., Any] | None = None

    def ask(
        self,
        forest: Forest,
        default: object,
        u: object,
        second: object = None,
        third: object = None,
    ) -> Any:
        """Answer for the arguments as the user gave them."""
        small = self.small or self._bind(forest, default, u)
        found = small(default, u, second, third) if small else NotImplemented
        return (
            self.in_chunks(forest, default, u, second, third) if found is NotImplemented else found
        )

    def ask_if_small(self, forest: Forest, default: object, u: object) -> Any:
        """As `ask`, or NotImplemented if the batch is large or unusual, or has an error."""
        small = self.small or self._bind(forest, default, u)
        return small(default, u) if small else NotImplemented

    def in_chunks(self, forest: Forest, default: object, *arguments: Any) -> Any:
        """The way that takes any form of argument, and raises every error."""
        inputs, explain = self.inputs(forest, *arguments), self.explainer(forest)
        fields = answer(self.solve, inputs, self._kinds, default, explain)
        return fields[0] if self._result is None else tuple.__new__(self._result, fields)

    def inputs(self, forest: Forest, *arguments: Any) -> list[Array]:
        if self._allows_none and arguments[0] is None:
            return [forest.position[1:]]
        ends = [forest.locate(nodes) for nodes in arguments[: self._ends]]
        return [*ends, step_counts(arguments[self._ends], self._k_name)] if self._takes_k else ends

    def explainer(self, forest: Forest) -> Callable[..., str]:
        return functools.partial(self._explain, forest)

    def solve(self, *arrays: Array) -> Array | None:
        """From flat inputs, fill an array for each kind. Returns which answers are lacking."""
        given = self._ends + self._takes_k
        named = dict(zip("uv", arrays[: self._ends], strict=False))
        if self._takes_k:
            named["k"] = arrays[self._ends]
        numbers, nodes = arrays[given:][: len(self._numbers)], arrays[given + len(self._numbers) :]
        named.update(zip(("first", "second"), nodes, strict=False))
        if len(numbers) == 1 and numbers[0].dtype != bool:
            return self._steps.run(**named, values=numbers[0].view(np.int64))
        words = np.empty((len(arrays[0]), len(numbers)), np.int64)
        lacking = self._steps.run(**named, values=words.reshape(-1))
        for field, column in zip(numbers, words.T, strict=True):
            field[:] = column.view(np.float64) if field.dtype == np.float64 else column
        return lacking

    def _bind(self, forest: Forest, default: object, u: object) -> Callable[..., Any] | None:
        """The compiled way for small batches. Callers that have positions already never need it."""
        if isinstance(u, Found) or u is None or default is UNNAMED:
            return None
        if len(self._numbers) > small_batches.MOST_NUMBERS:
            return None
        names = next((kind for kind in self._kinds if isinstance(kind, Names)), None)
        if names is not None and not names.values_pay:
            return None
        ids = np.empty(0, np.int64) if names is None else names.values
        fields = [
            _FIELDS[kind] if isinstance(kind, str) else small_batches.NODE for kind in self._kinds
        ]
        find, index = id_finder(forest)
        tables = self._steps.tables(max(len(forest), _CACHED_NODES))
        question = small_batches.Question(
            steps=self._steps.addresses,
            find=find.hold(index),
            has_text_ids=forest.has_text_ids,
            ends=self._ends,
            takes_k=self._takes_k,
            tables=np.array([(one.ctypes.data, one.itemsize) for one in tables], np.int64).ravel(),
            fields=np.array(fields, np.int64),
            numbers=len(self._numbers),
            names=addresses(ids) if ids.dtype == object else ids,
            name_dtype=small_batches.OBJECT if ids.dtype == object else small_batches.INTEGER,
            names_fit_float=names is not None and ids.dtype != object and names.fit_float,
            result_type=self._result,  # type: ignore[arg-type]
            no_default=RAISE,
            python=small_batches.Python(),
        )
        self.small = small_batches.ask.bind(question, keep=index)
        return self.small


def id_finder(forest: Forest) -> Step:
    """The kernel that finds a few ids, and its index."""
    ids = forest.ids
    if isinstance(ids, TextIds):
        return text_index.find_objects, ids.table
    assert isinstance(ids, IntegerIds)
    is_direct = isinstance(ids.table, lookup.Direct)
    return lookup.find_direct if is_direct else lookup.find_hashed, ids.table
