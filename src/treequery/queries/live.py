"""Values that change in place, with the indexes that follow them.

A small update or a small batch is one compiled call that keeps the GIL, so neither can see half of
the other. All else takes the lock, and closes the store to small updates meanwhile. A large batch
runs on a settled copy, which lasts until the next update. With no GIL, every call takes the lock.
"""

import _thread
import copy
import math
import os
import sys
from collections.abc import Callable, Hashable, Sequence, Sized
from typing import Any, NamedTuple, TypeVar

import numpy as np

from treequery.inputs.cells import exact_in_float
from treequery.kernels import changes, lookup, small_batches, small_updates
from treequery.kernels.changes import HEALTH, Change, Follower, Store
from treequery.kernels.coding import Coding
from treequery.kernels.heavy_paths import HeavyPaths
from treequery.kernels.operations import Operation
from treequery.kernels.segments import SegmentEngine, Segments
from treequery.kernels.steps import Step
from treequery.model.forest import Forest
from treequery.queries.aggregates import Leeway
from treequery.queries.query import Query, id_finder
from treequery.queries.routes import Answers
from treequery.queries.store import columns_of, copy_of, store_of
from treequery.queries.values import Settled
from treequery.runtime.arrays import allocate
from treequery.runtime.lazy import kept
from treequery.runtime.types import Array

Result = TypeVar("Result")

_NODES_A_QUERY = 8  # a query of live values costs about as much as indexing this many nodes anew


def lock_in(locks: dict[int, Any]) -> Any:
    """This process's lock. A forked child needs its own: the thread that held one is not there."""
    return locks.setdefault(os.getpid(), _thread.RLock())


def goes_by_row(values: "Settled | Live") -> bool:
    """Whether the values are on the edges of an edge list, which are named by their rows."""
    return values.on_edges and values.forest.edges is not None


@kept
def edge_finder(forest: Forest) -> lookup.Direct:
    """From the rows of an edge list to the positions below those edges."""
    below, numbers = np.flatnonzero(forest.parent), np.zeros(forest.rows + 1, np.int32)
    numbers[forest.edge_row[below] + 1] = below
    return lookup.Direct(0, forest.rows, numbers)


class Plan(NamedTuple):
    """What an index is built of, and how it takes in later cells; see `Follower`."""

    operation: Operation
    kernels: SegmentEngine
    codes: Array
    answers: Answers
    are_floats: Sequence[bool]
    blank: Array
    coding: Coding = Coding(False)
    leeway: Leeway = Leeway()


class Index(NamedTuple):
    held: Array  # `changes.follow`, with the follower
    follower: Follower
    fold: Step
    answers: Answers
    queries: dict[Hashable, Query]

    @property
    def is_broken(self) -> bool:
        return bool(self.follower.health["is_broken"][0])


def _count(arguments: Sequence[object]) -> int:
    """About how many queries these arguments make, without reading them."""
    batches = [one for one in arguments if isinstance(one, Sized) and not isinstance(one, str)]
    shapes = [one.shape if hasattr(one, "shape") else (len(one),) for one in batches]
    try:
        return math.prod(np.broadcast_shapes(*shapes))
    except ValueError:  # the query will say so
        return 1


class Live:
    """`ready` has each question's compiled call for small batches, and the query that it needs.

    One that is out of date raises IndexError, a LookupError like that for one that is absent. Each
    caller catches it itself, since one more call in Python would cost as much as the query.
    """

    def __init__(self, values: Settled) -> None:
        self.forest, self.on_edges = values.forest, values.on_edges
        self.skip_missing, self._kind = values.skip_missing, type(values)
        self._like = copy.copy(values.columns[0])
        del self._like.data  # only its places are needed
        self.store = store_of(values.columns)
        self._state = self.store.state[0]
        for census, column in zip(self.store.census, values.columns, strict=True):
            census["may_round"] = not (column.is_float or exact_in_float(column.data))
        self.ready: dict[Hashable, tuple[Callable[..., Any], Query]] = {}
        self._indexes: dict[Hashable, Index] = {}
        self._followers: list[Index] = []
        self._settled: Settled | None = None
        self._is_retired = False
        self._has_gil: bool = getattr(sys, "_is_gil_enabled", lambda: True)()
        self._locks: dict[int, Any] = {}
        self.update_if_small = self._bind_update()

    def _bind_update(self) -> Callable[..., Any]:
        forest, by_row = self.forest, goes_by_row(self)
        find, ids = (lookup.find_direct, edge_finder(forest)) if by_row else id_finder(forest)
        target = small_updates.Target(
            self.store,
            self._followers,  # type: ignore[arg-type]
            find.hold(ids),
            forest.has_text_ids and not by_row,
            np.float64,  # type: ignore[arg-type]
            small_batches.Python(),
        )
        return small_updates.update.bind(target, keep=ids)

    def _alone(self, job: Callable[[], Result]) -> Result:
        """Do a job while nothing else can change the store."""
        with lock_in(self._locks):
            try:
                self._state["is_open"] = False
                return job()
            finally:
                takes_updates = self._settled is None and not self._is_retired
                self._state["is_open"] = takes_updates and self._has_gil

    def apply(self, change: Change) -> bool:
        """False, with nothing changed, if the change may have to be refused."""

        def job() -> bool:
            self._settled, self._is_retired = None, False
            return changes.apply(self.store, self._followers, change)  # type: ignore[arg-type]

        return self._alone(job)

    def retire(self) -> Store:
        """A copy of the store. Until `apply` is called, this one takes no more updates."""
        self._is_retired = True
        return self._alone(lambda: copy_of(self.store))

    def settle(self, store: Store) -> Settled:
        return self._kind(columns_of(store, self._like), self.skip_missing)

    def settled(self) -> Settled:
        """The present values, in an object that never changes."""
        return self._alone(lambda: self._settled or self.settle(copy_of(self.store)))

    def answer(
        self, arguments: Sequence[object], live: Callable[[], Any], settled: Callable[[Any], Any]
    ) -> Any:
        """Answer `live` until, since the last update, that has cost as much as a new index."""

        def job() -> tuple[Settled | None, Any]:
            self._state["asked"] += _count(arguments)
            most = max(small_batches.MOST, len(self.forest) // _NODES_A_QUERY)
            if self._state["asked"] <= most and self._settled is None:
                return None, live()
            self._settled = self._settled or self.settle(copy_of(self.store))
            return self._settled, None

        values = self._settled
        if values is None:
            values, found = self._alone(job)
        return found if values is None else settled(values)

    def paths(self) -> HeavyPaths:
        raise NotImplementedError

    # Only for the `live` way of `answer`

    def census(self) -> tuple[tuple[bool, bool], ...]:
        """For each column, whether it has floats and whether it has gaps."""
        return tuple((floats > 0, gaps > 0) for floats, gaps, _ in self.store.census.tolist())

    def index(self, key: Hashable, plan_for: Callable[[Any], Plan]) -> Index:
        """The index of this key. If there is none, or it broke, it is built as for fresh values."""
        if key not in self._indexes or self._indexes[key].is_broken:
            sound = {name: one for name, one in self._indexes.items() if not one.is_broken}
            self._indexes, self.ready = sound, {}
            self._followers[:] = sound.values()  # the compiled update holds this very list
            values = self.settle(copy_of(self.store))
            index = self._build(plan_for(values), values)
            self._followers.append(index)
            self._indexes[key] = index
        return self._indexes[key]

    def _build(self, plan: Plan, values: Settled) -> Index:
        table = allocate(2 * len(plan.codes), plan.operation.summary)
        segments = Segments(self.paths(), table, not self.on_edges)
        self._state["places"] = segments.layout.place.ctypes.data
        plan.kernels.fill(segments, plan.codes)
        health, (low, high, room) = np.zeros(1, HEALTH), plan.leeway
        if math.isfinite(room):
            sizes = np.abs(values.columns[0].data, dtype=np.float64)
            sizes[values.columns[0].unused] = 0
            with np.errstate(over="ignore"):
                room -= np.nansum(sizes)
        health["room"] = room
        set_codes = plan.kernels.set_codes.hold(segments)
        are_floats = np.array(plan.are_floats, bool)
        follower = Follower(
            self.store, set_codes, plan.coding, are_floats, plan.blank, low, high, health
        )
        fold = plan.kernels.fold_segments, segments
        return Index(changes.follow.hold(follower), follower, fold, plan.answers, {})

    def query(
        self, index: Index, first_steps: Sequence[Step], arguments: str, explain: Any
    ) -> Query:
        """A query of this index, which serves for as long as the census stays as it is."""
        key = self.census(), arguments
        if key not in index.queries:
            census = self.store.census
            guard = changes.Guard(census, census.copy(), index.follower.health)
            every_step = [(changes.require_current, guard), *first_steps, index.fold]
            index.queries[key] = index.answers.query(every_step, arguments, explain)
        return index.queries[key]

    def ask_and_keep(self, question: Hashable, query: Query, *given: object) -> Any:
        found = query.ask(self.forest, *given)
        if query.small and self._has_gil:
            self.ready[question] = query.small, query
        return found
