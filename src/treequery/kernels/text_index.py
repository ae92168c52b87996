"""A hash table of strings, with open addressing: O(1) a byte, and exact whatever collides.

A string of up to 12 bytes stands in its slot, beside its number, so a lookup reads one cache line.
The slot of a longer one has its size, some bits of its hash, and where its text is, which is
compared. Strings are packed as `kernels.strings` says, and the table has halves as in `lookup`.
"""

from typing import Annotated, Any, NamedTuple

import numpy as np

from treequery.kernels.lookup import BLOCK, Halves, Numbers, is_among, next_slot
from treequery.kernels.strings import head
from treequery.runtime.intrinsics import choose, on_stack, prefetch, smaller, unsigned
from treequery.runtime.jit import brief_kernel, inline, kernel
from treequery.runtime.objects import utf8
from treequery.runtime.types import Array, Bytes, Int32s, Int64s

# Short: `head` is the first eight bytes, and `tag` the other four. Below 12 bytes, the last is
# _SIZED + size, with which no UTF-8 ends. Long: `head` is hash bits above the start of the text,
# and `tag` is _LONG + size. A tag of 0 is an empty slot.
SLOT = np.dtype([("head", "i8"), ("tag", "u4"), ("number", "u4")])
_SHORT, _SIZED, _LONG = 12, 0xC0, 0xFF << 24
_START, _SIZE = (1 << 40) - 1, (1 << 24) - 1  # masks
LINE = 4  # slots in a cache line, at whose start each search begins

_KEY = np.dtype([("head", "i8"), ("tag", "u4"), ("home", "u4")])
_new_keys, _new_rows = on_stack(_KEY, BLOCK), on_stack(np.int32, BLOCK)


class Table(NamedTuple):
    slots: Annotated[Array, SLOT]
    multiplier: int  # odd and random, so that no set of strings is slow every time
    data: Bytes  # the text of the strings


@inline
def _stir(state: int, multiplier: int) -> int:
    state *= multiplier
    return state ^ ((state >> 32) & 0xFFFFFFFF)


@inline
def _make_key(table: Table, data: Array, start: int, size: int, key: Any) -> None:
    multiplier, first = table.multiplier, head(data, start, size)
    tag = head(data, start + smaller(size, 8), smaller(max(size - 8, 0), 4))
    is_short = size < _SHORT or (size == _SHORT and 0 < tag >> 24 < _SIZED)
    tag |= choose(size < _SHORT, (_SIZED + size) << 24, 0)
    state = _stir(first, multiplier)
    if not is_short:
        for at in range(8, size, 8):
            state = _stir(_stir(state, multiplier) ^ head(data, start + at, size - at), multiplier)
        first, tag = state & ~_START, _LONG | smaller(size, _SIZE)
    mixed = np.uint64((_stir(state, multiplier) + tag) * multiplier) >> np.uint64(32)
    line = mixed * np.uint64(len(table.slots) // LINE) >> np.uint64(32)
    key["head"], key["tag"], key["home"] = first, tag, unsigned(line) * LINE


@inline
def _may_hold(slot: Any, key: Any) -> bool:
    """For a short string, this is certain."""
    compared = choose(key["tag"] < _LONG, -1, ~_START)
    return bool(((slot["head"] ^ key["head"]) & compared) | (slot["tag"] ^ key["tag"]) == 0)


@inline
def _has_text(table: Table, slot: Any, data: Array, start: int, size: int) -> bool:
    theirs = slot["head"] & _START
    for at in range(0, size, 8):
        if head(data, start + at, size - at) != head(table.data, theirs + at, size - at):
            return False
    return bool(table.data[theirs + size] == 0)


@inline
def _slot(table: Table, key: Any, data: Array, start: int, size: int) -> Any:
    """The slot that holds a string, or the empty one where it belongs."""
    at = np.int64(key["home"])
    while True:
        slot = table.slots[unsigned(at)]
        if _may_hold(slot, key):
            if key["tag"] < _LONG or _has_text(table, slot, data, start, size):
                return slot
        elif not slot["tag"]:
            return slot
        at = next_slot(table.slots, at)


@inline
def _likely_slot(table: Table, key: Any) -> Any:
    """The first slot in the key's line that is empty or may hold it, or the last."""
    at = key["home"] + LINE - 1
    for step in range(LINE - 2, -1, -1):
        slot = table.slots[unsigned(key["home"] + step)]
        at = choose(_may_hold(slot, key) | (slot["tag"] == 0), key["home"] + step, at)
    return table.slots[unsigned(at)]


@inline
def _prefetch_next(table: Table, key: Any, slot: Any) -> None:
    """What `_slot` will read after the likely one."""
    if _may_hold(slot, key):
        prefetch(table.data, slot["head"] & _START)
        prefetch(table.data, (slot["head"] & _START) + (key["tag"] & _SIZE))
    elif slot["tag"]:
        prefetch(table.slots, key["home"] + LINE)


@kernel
def insert(table: Table, starts: Int64s, halves: Halves, first: Int32s) -> None:
    """Give each new string the vertex of its row. `first` gets the vertex of its first row."""
    keys, rows, data = _new_keys(), _new_rows(), table.data
    for block in range(0, len(first), BLOCK):
        count = 0
        for row in range(block, smaller(block + BLOCK, len(first))):
            start, key = starts[unsigned(row)], keys[unsigned(count)]
            _make_key(table, data, start, starts[unsigned(row + 1)] - 1 - start, key)
            is_own = is_among(halves, table.slots, key["home"])
            prefetch(table.slots, choose(is_own, key["home"], 0))
            rows[unsigned(count)] = row
            count += is_own
        for i in range(count):
            if keys[i]["tag"] >= _LONG:
                _prefetch_next(table, keys[i], _likely_slot(table, keys[i]))
        for i in range(count):
            key, row = keys[i], unsigned(rows[i])
            start, slot = starts[row], _likely_slot(table, key)
            is_long = key["tag"] >= _LONG
            if (slot["tag"] != 0) & (is_long | (not _may_hold(slot, key))):
                slot = _slot(table, key, data, start, starts[row + 1] - 1 - start)
            is_new = slot["tag"] == 0
            slot["head"] = choose(is_new, key["head"] | start * is_long, slot["head"])
            slot["number"] = first[row] = choose(is_new, row + 1, slot["number"])
            slot["tag"] = key["tag"]


@kernel
def find(table: Table, data: Bytes, starts: Int64s, out: Numbers) -> None:
    """The number of each string, or 0. Each loop asks for the memory that the next one reads."""
    keys, unsure = _new_keys(), _new_rows()
    for block in range(0, len(out), BLOCK):
        numbers, own = out[block : block + BLOCK], starts[block:]
        for i in range(len(numbers)):
            _make_key(table, data, own[i], own[i + 1] - 1 - own[i], keys[i])
            prefetch(table.slots, keys[i]["home"])
        count = 0
        for i in range(len(numbers)):
            slot = _likely_slot(table, keys[i])
            numbers[i], unsure[unsigned(count)] = slot["number"], i
            count += (keys[i]["tag"] >= _LONG) | (not _may_hold(slot, keys[i]))
        for i in unsure[:count]:
            _prefetch_next(table, keys[i], _likely_slot(table, keys[i]))
        for i in unsure[:count]:
            numbers[i] = _slot(table, keys[i], data, own[i], own[i + 1] - 1 - own[i])["number"]


@brief_kernel
def find_objects(table: Table, strs: Int64s, out: Int32s) -> None:
    """`find` for the strs of a small batch."""
    keys = _new_keys()
    for block in range(0, len(strs), BLOCK):
        count = smaller(BLOCK, len(strs) - block)
        for i in range(count):
            data, size = utf8(strs[block + i])
            if size > 0:
                _make_key(table, data, 0, size, keys[i])
                prefetch(table.slots, keys[i]["home"])
        for i in range(count):
            data, size = utf8(strs[block + i])
            out[block + i] = _slot(table, keys[i], data, 0, size)["number"] if size > 0 else 0
