"""A hash table of UTF-8 strings, with open addressing: O(1) a byte, and exact whatever collides.

A string of up to 12 bytes stands in its slot, beside its number, so a lookup reads one cache line.
The slot of a longer one says where its text is, which is compared. UTF-8 has no byte FE or FF.

             `body`                                   `check`
    short    its first 8 bytes, padded with FF        its other 4, XOR a hash of the body
    long     FE, its size and the start of its text   a hash of it
    empty    0                                        0

Strings are packed as `strings` says, and the table has lines and halves as in `lookup`.
"""

from typing import Annotated, Any, NamedTuple

import numpy as np

from treequery.kernels.lookup import (
    BLOCK,
    LINE,
    Halves,
    Numbers,
    filled_in_line,
    home_of,
    is_among,
    next_slot,
    stir,
)
from treequery.runtime.intrinsics import choose, on_stack, prefetch, smaller, unsigned, word
from treequery.runtime.jit import brief_kernel, inline, kernel
from treequery.runtime.objects import utf8
from treequery.runtime.types import Array, Bytes, Int32s, Int64s

SLOT = np.dtype([("body", "u8"), ("check", "u4"), ("number", "u4")])

_SHORT, _LONG_MARK, _MOST_SIZE = 12, 0xFE, 0xFFFF
_START_SHIFT, _BELOW_START = np.uint64(24), np.uint64((1 << 24) - 1)

_KEY = np.dtype([("body", "u8"), ("check", "u4"), ("home", "u4")])  # a long body has no start
_new_keys, _new_rows = on_stack(_KEY, BLOCK), on_stack(np.uint32, BLOCK)


class Table(NamedTuple):
    slots: Annotated[Array, SLOT]
    multiplier: int  # odd and random, so that no set of strings is slow every time
    data: Bytes  # the text of the strings


@inline
def _make_key(table: Table, data: Array, start: int, size: int, key: Any) -> None:
    multiplier = table.multiplier
    if size <= _SHORT:
        padding, is_one_word = -1 << 8 * (size & 7), size < 8
        key["body"] = body = word(data, start) | choose(is_one_word, padding, 0)
        rest = word(data, start + choose(size > 8, 8, 0)) | choose(is_one_word, -1, padding)
        state = stir(body, multiplier) ^ (rest & 0xFFFFFFFF)
    else:
        key["body"] = _LONG_MARK | smaller(size, _MOST_SIZE) << 8
        state, at = stir(word(data, start + size - 8), multiplier), 0
        while at < size - 8:
            state = stir(stir(state, multiplier) ^ word(data, start + at), multiplier)
            at += 8
    key["check"], key["home"] = state, home_of(table, state)


@inline
def _is_long(key: Any) -> bool:
    return bool(np.uint8(key["body"]) == _LONG_MARK)


@inline
def _text_start(slot: Any) -> int:
    return int(np.int64(slot["body"] >> _START_SHIFT))


@inline
def _holds_short(slot: Any, key: Any) -> bool:
    return bool((slot["body"] == key["body"]) & (slot["check"] == key["check"]))


@inline
def _holds(table: Table, slot: Any, key: Any, data: Array, start: int, size: int) -> bool:
    if size <= _SHORT:
        return _holds_short(slot, key)
    if slot["check"] != key["check"] or slot["body"] & _BELOW_START != key["body"]:
        return False
    theirs, at = _text_start(slot), 0
    if size >= _MOST_SIZE and (theirs + size >= len(table.data) or table.data[theirs + size]):
        return False
    while at < size - 8 and word(data, start + at) == word(table.data, theirs + at):
        at += 8
    at = smaller(at, size - 8)
    return bool(word(data, start + at) == word(table.data, theirs + at))


@inline
def _slot(table: Table, key: Any, at: int, data: Array, start: int, size: int) -> Any:
    """From `at` on, the slot that holds a string, or the empty one where it belongs."""
    slot = table.slots[unsigned(at)]
    while slot["body"] and not _holds(table, slot, key, data, start, size):
        at = next_slot(table.slots, at)
        slot = table.slots[unsigned(at)]
    return slot


@inline
def _first_checked(slots: Array, key: Any, otherwise: int) -> int:
    """Where in its line a search for a key can start, found with no branch."""
    line, step = np.uint64(key["home"]), otherwise
    for earlier in range(LINE - 2, -1, -1):
        step = choose(slots[line + np.uint64(earlier)]["check"] == key["check"], earlier, step)
    return int(np.int64(line) + step)


@inline
def _prefetch_next(table: Table, key: Any, slot: Any) -> None:
    """What `_slot` will read after the slot at which it starts."""
    if slot["check"] == key["check"]:
        prefetch(table.data, _text_start(slot))
        prefetch(table.data, _text_start(slot) + (np.int64(key["body"]) >> 8))
    elif slot["body"]:
        prefetch(table.slots, key["home"] + LINE)


@kernel
def insert(table: Table, starts: Int64s, halves: Halves, first: Int32s) -> None:
    """Give each new string the vertex of its row. `first` gets the vertex of its first row."""
    keys, picked, places, slots = _new_keys(), _new_rows(), _new_rows(), table.slots
    for block in range(0, len(first), BLOCK):
        vertices, own, ends = first[block : block + BLOCK], starts[block:], starts[block + 1 :]
        count = 0
        for i in range(len(vertices)):
            _make_key(table, table.data, own[i], ends[i] - 1 - own[i], keys[i])
            is_own = is_among(halves, slots, keys[i]["home"])
            prefetch(slots, choose(is_own, keys[i]["home"], 0))
            picked[unsigned(count)] = i  # kept only if it is counted
            count += is_own
        for i in picked[:count]:
            places[i] = _first_checked(slots, keys[i], filled_in_line(slots, keys[i]["home"]))
            if _is_long(keys[i]):
                prefetch(table.data, _text_start(slots[places[i]]))
        for i in picked[:count]:
            key, slot, start = keys[i], slots[places[i]], own[i]
            if (slot["body"] != 0) ^ _holds_short(slot, key) or _is_long(key):
                slot = _slot(table, key, places[i], table.data, start, ends[i] - 1 - start)
            is_new = slot["body"] == 0
            body = key["body"] | np.uint64(start * _is_long(key)) << _START_SHIFT
            slot["body"], slot["check"] = choose(is_new, body, slot["body"]), key["check"]
            slot["number"] = vertices[i] = choose(is_new, block + i + 1, slot["number"])


@kernel
def find(table: Table, data: Bytes, starts: Int64s, out: Numbers) -> None:
    """The number of each string, or 0. Each loop asks for the memory that the next one reads."""
    keys, unsure, places, slots = _new_keys(), _new_rows(), _new_rows(), table.slots
    for block in range(0, len(out), BLOCK):
        numbers, own, ends = out[block : block + BLOCK], starts[block:], starts[block + 1 :]
        for i in range(len(numbers)):
            _make_key(table, data, own[i], ends[i] - 1 - own[i], keys[i])
            prefetch(slots, keys[i]["home"])
        count = 0
        for i in range(len(numbers)):
            at = unsigned(_first_checked(slots, keys[i], LINE - 1))
            numbers[i] = slots[at]["number"]
            if _is_long(keys[i]) or not _holds_short(slots[at], keys[i]):
                _prefetch_next(table, keys[i], slots[at])
                unsure[unsigned(count)], places[i] = i, at
                count += 1
        for i in unsure[:count]:
            slot = _slot(table, keys[i], places[i], data, own[i], ends[i] - 1 - own[i])
            numbers[i] = slot["number"]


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
            home = keys[i]["home"]
            out[block + i] = _slot(table, keys[i], home, data, 0, size)["number"] if size > 0 else 0
