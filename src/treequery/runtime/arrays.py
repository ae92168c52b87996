"""Allocate arrays for indexes, and bring others into the form that kernels take."""

import itertools

import numpy as np

from treequery.runtime.threads import LONG_CHUNK, spread
from treequery.runtime.types import Array, Dtype

CACHE_LINE = 64
HUGE_PAGE = 2 << 20

# Arrays that start at one offset in a page slow each other down when they are read in step.
_STAGGERS = itertools.cycle(range(0, 64 * CACHE_LINE, 9 * CACHE_LINE))


def allocate(count: int, dtype: Dtype) -> Array:
    """An uninitialised array that starts on a cache line, so that few records straddle two.

    A large one takes whole huge pages, which NumPy asks for only from 4 MiB on.
    """
    size = count * np.dtype(dtype).itemsize
    unit = HUGE_PAGE if size >= HUGE_PAGE else CACHE_LINE
    stagger = next(_STAGGERS) % unit
    raw = np.empty(size + stagger + -(size + stagger) % unit + unit, np.uint8)
    start = -raw.ctypes.data % unit + stagger
    return raw[start : start + size].view(dtype)


def empty(count: int, dtype: Dtype) -> Array:
    """As `np.empty`, but a large array gets huge pages: small ones cost a millisecond each 2 MB."""
    kind = np.dtype(dtype)
    is_large = count * kind.itemsize >= HUGE_PAGE and not kind.hasobject
    return allocate(count, kind) if is_large else np.empty(count, kind)


def zeros(count: int, dtype: Dtype) -> Array:
    """`allocate`, then cleared by all threads, which share the page faults."""
    array = allocate(count, dtype)
    spread(lambda lo, hi: array[lo:hi].view(np.uint8).fill(0), count, 4 * LONG_CHUNK)
    return array


def plain(array: Array, dtype: Dtype | None = None) -> Array:
    """`array` as kernels want it: contiguous, aligned and writable. Copies only if it must."""
    if array.flags.carray and (dtype is None or array.dtype == dtype):
        return array
    return np.array(array, dtype, order="C")


def strided(array: Array, dtype: Dtype) -> Array:
    """Like `plain`, for a kernel that reads a flat array once and so gains nothing from a copy."""
    return array if array.flags.behaved and array.dtype == dtype else np.array(array, dtype)


def frozen(array: Array) -> Array:
    """A read-only view, for handing out an array that the tree keeps."""
    view = array.view()
    view.flags.writeable = False
    return view
