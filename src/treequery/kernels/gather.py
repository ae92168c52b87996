"""Indexed reads, `source[index]`, with the cache misses overlapped and shared between threads."""

from typing import Annotated

import numpy as np

from treequery.runtime.arrays import empty, plain
from treequery.runtime.intrinsics import larger, prefetch, smaller, unsigned
from treequery.runtime.jit import inline, kernel
from treequery.runtime.threads import LONG_CHUNK, spread
from treequery.runtime.types import Array, Int32s, OneOf

LOOK_AHEAD = 64  # items between asking for memory and using it

_Items = Annotated[Array, OneOf("int8", "int32", "int64")]  # one loop for each size of item


@inline
def ahead(items: Array, i: int) -> int:
    """The index of the item whose memory should be asked for while item `i` is worked on."""
    later: int = unsigned(smaller(i + LOOK_AHEAD, len(items) - 1))
    return later


@inline
def gather(source: Array, index: Array, out: Array) -> None:
    early = larger(len(index) - LOOK_AHEAD, 0)
    for i in range(early):
        prefetch(source, index[i + LOOK_AHEAD])
        out[i] = source[unsigned(index[i])]
    for i in range(early, len(index)):
        out[unsigned(i)] = source[unsigned(index[unsigned(i)])]


@kernel
def _take(source: _Items, index: Int32s, out: _Items) -> None:
    gather(source, index, out)


def take(source: Array, index: Array, out: Array | None = None) -> Array:
    """`source[index]` for a flat int32 `index` that is known to be in range."""
    result = empty(len(index), source.dtype) if out is None else out
    is_compiled = source.itemsize in (1, 4, 8) and not source.dtype.hasobject
    if len(index) < 1000 or not (is_compiled and result.flags.carray):
        return source.take(index, out=result, mode="clip")
    bits, index = f"i{source.itemsize}", plain(index, np.int32)
    items, target = plain(source).view(bits), result.view(bits)
    spread(lambda lo, hi: _take(items, index[lo:hi], target[lo:hi]), len(index), LONG_CHUNK)
    return result
