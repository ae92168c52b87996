"""The one place that says how code is compiled.

Kernels are serial and release the GIL; `threads` spreads them. They run without Numba's runtime,
so they count no references and cannot allocate: NumPy makes every array that they fill.
"""

import os
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core.compiler_lock import global_compiler_lock

from treequery.runtime.cache import KernelCache

Function = TypeVar("Function", bound=Callable[..., Any])

_COMMON = {"_nrt": False, "no_cfunc_wrapper": True, "error_model": "numpy"}


def kernel(function: Function, variant: str | None = "", *, brief: bool = False) -> Function:
    """Compile a function that Python calls.

    A closure needs a `variant` that tells it from its siblings on disk, or None to stay off the
    disk. A `brief` kernel keeps the GIL, which is cheaper than releasing it.
    """
    name = f"{function.__module__.rpartition('.')[2]}.{function.__name__}"
    if variant:
        name = function.__qualname__ = f"{name}.{variant}"
    dispatcher = numba.njit(nogil=not brief, **_COMMON)(function)
    if variant is not None:
        dispatcher._cache = KernelCache(name)
    return cast(Function, dispatcher)


def inline(function: Function, **options: Any) -> Function:
    """Compile a function that only kernels call."""
    options = _COMMON | {"forceinline": True, "no_cpython_wrapper": True} | options
    return cast(Function, numba.njit(**options)(function))


if hasattr(os, "register_at_fork"):  # a child must not inherit the lock from a compiling thread
    os.register_at_fork(
        before=global_compiler_lock.acquire,
        after_in_parent=global_compiler_lock.release,
        after_in_child=global_compiler_lock.release,
    )
