"""The array type of all signatures, and allocation of record tables."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

Array: TypeAlias = NDArray[Any]

CACHE_LINE = 64


def records(count: int, dtype: DTypeLike) -> Array:
    """An uninitialised array that starts on a cache line, so that few records straddle two."""
    size = count * np.dtype(dtype).itemsize
    raw = np.empty(size + CACHE_LINE, np.uint8)
    start = -raw.ctypes.data % CACHE_LINE
    return raw[start : start + size].view(dtype)


def plain(array: Array, dtype: DTypeLike | None = None) -> Array:
    """`array` as kernels want it: contiguous, aligned and writable. Copies only if it must."""
    if array.flags.carray and (dtype is None or array.dtype == dtype):
        return array
    return np.array(array, dtype, order="C")


def frozen(array: Array) -> Array:
    """A read-only view, for handing out an array that the tree keeps."""
    view = array.view()
    view.flags.writeable = False
    return view
