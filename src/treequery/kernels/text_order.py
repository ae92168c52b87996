"""Sort distinct strings a few bytes at a time, with NumPy's sort of integers as the engine.

A *tie* is a stretch of the order whose strings agree so far. In each round, every tied string
becomes one integer, which sorts by its tie, then by its next bytes, then by its old place:

    ((strings in earlier ties) << BITS) + (next bytes) * (size of the tie) + (place in the tie)
"""

from typing import Annotated, TypeAlias

import numpy as np

from treequery.kernels.gather import ahead
from treequery.kernels.strings import head
from treequery.kernels.types import Rows
from treequery.runtime.intrinsics import highest_bit, lowest_bit, prefetch, smaller, unsigned
from treequery.runtime.jit import inline, kernel
from treequery.runtime.types import Array, Bytes, Int64s

TIE = np.dtype([("place", "i4"), ("size", "i4"), ("agreed", "i8")])  # agreed: on so many bytes
_Ties: TypeAlias = Annotated[Array, TIE]


@inline
def _bytes_in_key(keys: Array) -> int:
    return int(smaller((62 - highest_bit(len(keys))) // 8, 7))


@inline
def _rest(data: Array, starts: Array, row: int, agreed: int) -> int:
    """The next eight bytes of a string, with zeros after its end."""
    stop = starts[unsigned(row + 1)] - 1
    start = smaller(starts[unsigned(row)] + agreed, stop)
    return head(data, start, stop - start)


@inline
def _big_endian(word: int) -> int:
    word = (word & 0x00FF00FF00FF00FF) << 8 | (word >> 8) & 0x00FF00FF00FF00FF
    word = (word & 0x0000FFFF0000FFFF) << 16 | (word >> 16) & 0x0000FFFF0000FFFF
    return word << 32 | (word >> 32) & 0xFFFFFFFF


@kernel
def make_keys(data: Bytes, starts: Int64s, order: Rows, ties: _Ties, keys: Int64s) -> None:
    """Each tie first skips the bytes on which all of it agrees."""
    width, done = _bytes_in_key(keys), 0
    for tie in ties:
        place, size, shared = tie["place"], tie["size"], 8
        own = keys[done : done + size]
        while shared >= width:
            differing = 0
            for i in range(size):
                soon = ahead(order, place + i)
                prefetch(starts, order[ahead(order, soon)])
                prefetch(data, starts[unsigned(order[soon])] + tie["agreed"])
                own[i] = _rest(data, starts, order[unsigned(place + i)], tie["agreed"])
                differing |= own[i] ^ own[0]
            shared = lowest_bit(differing) // 8
            tie["agreed"] += shared
            if shared + width <= 8:  # the words that were read hold enough
                break
            shared = 8
        for i in range(size):
            leading = _big_endian(own[i] >> 8 * shared) >> (64 - 8 * width) & ((1 << 8 * width) - 1)
            own[i] = (done << 8 * width) + leading * size + i
        done += size


@kernel
def settle(keys: Int64s, ties: _Ties, order: Rows, spare: Rows, left: _Ties) -> int:
    """Put `order` as the sorted keys are. Lists the ties that are `left`, and counts them."""
    width, done, count = _bytes_in_key(keys), 0, 0
    for tie in ties:
        rows, run, last = order[tie["place"] : tie["place"] + tie["size"]], 0, -1
        for i in range(len(rows)):
            spare[i] = rows[i]
        for i in range(len(rows)):
            key = np.uint64(keys[unsigned(done + i)] - (done << 8 * width))
            leading = int(np.int64(key // np.uint64(len(rows))))
            rows[i] = spare[unsigned(np.int64(key) - leading * len(rows))]
            run, last = run * (leading == last) + 1, leading
            count += run == 2
            new = left[unsigned(count if run > 1 else 0)]  # the first is scratch
            new["place"], new["size"] = tie["place"] + i + 1 - run, run
            new["agreed"] = tie["agreed"] + width
        done += len(rows)
    return count
