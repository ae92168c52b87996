"""Indexes that are built once, on first use, whichever thread comes first."""

import _thread
import functools
import importlib
import os
import types
from collections.abc import Callable
from typing import Any, Generic, TypeVar

T = TypeVar("T")
Owner = TypeVar("Owner", bound="Rebuilds")

_building: dict[tuple[int, object], _thread.LockType] = {}
if hasattr(os, "register_at_fork"):  # the threads that held these locks are not in the child
    os.register_at_fork(after_in_child=_building.clear)


def once(store: dict[Any, T], key: object, build: Callable[[], T]) -> T:
    """`store[key]`, built if it is not there. Other threads that want it wait."""
    if key not in store:
        ticket = (id(store), key)
        with _building.setdefault(ticket, _thread.allocate_lock()):
            if key not in store:
                store[key] = build()
            _building.pop(ticket, None)
    return store[key]


class lazy(Generic[T]):
    """Like `functools.cached_property`, but safe under threads and `fork`."""

    def __init__(self, build: Callable[[Any], T]) -> None:
        self._build = build
        self.__doc__ = build.__doc__

    def __get__(self, instance: Any, owner: type | None = None) -> T:
        if instance is None:
            return self  # type: ignore[return-value]
        store: dict[str, T] = vars(instance)
        return once(store, self._build.__name__, lambda: self._build(instance))


class Rebuilds:
    """Leaves its lazy attributes out of a pickle."""

    @lazy
    def kept(self) -> dict[object, Any]:
        """What other modules have built from this object. See `kept`."""
        return {}

    def __getstate__(self) -> dict[str, Any]:
        return {
            name: value
            for name, value in vars(self).copy().items()
            if not isinstance(getattr(type(self), name, None), lazy)
        }


def kept(build: Callable[[Owner], T]) -> Callable[[Owner], T]:
    """Make a function run once for each object: the object keeps the result.

    The result should not refer to the object, which would then wait for the garbage collector.
    """

    @functools.wraps(build)
    def get(owner: Owner) -> T:
        store: dict[object, T] = owner.kept
        try:
            return store[build]
        except KeyError:
            pass
        return once(store, build, functools.partial(build, owner))

    return get


class Later(types.ModuleType):
    """Stands for the module of its name, which is imported when something in it is first used."""

    def __getattr__(self, name: str) -> Any:
        module = importlib.import_module(self.__name__)
        vars(self)[name] = found = getattr(module, name)
        return found


def modules_on_first_use(package: str) -> Callable[[str], Later]:
    """A package's `__getattr__`, with which `from package import module` imports nothing yet."""

    def later(name: str) -> Later:
        if name.startswith("_"):
            raise AttributeError(name)
        return Later(f"{package}.{name}")

    return later
