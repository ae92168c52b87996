"""Make the index that suits some ids."""

import functools
from typing import Any, overload

import numpy as np

from treequery.inputs.id_columns import Keys
from treequery.inputs.packed_text import Text
from treequery.kernels import lookup
from treequery.kernels.gather import take
from treequery.kernels.types import Vertices
from treequery.model.ids.base import Ids
from treequery.model.ids.hashing import first_vertices, hash_table, repeats
from treequery.model.ids.integers import DIRECT_SPAN, IntegerIds, span_of
from treequery.model.ids.text import TextIds, require_short
from treequery.runtime.arrays import empty
from treequery.runtime.threads import together
from treequery.runtime.types import Array


def index_of(keys: Keys) -> Ids:
    """Index ids in the order given. A repeated one is an error."""
    return TextIds.of(keys) if isinstance(keys, Text) else IntegerIds.of(np.array(keys))


@overload
def without_repeats(keys: Text) -> Text: ...
@overload
def without_repeats(keys: Array) -> Array: ...
def without_repeats(keys: Keys) -> Keys:
    """Each key once, in the order of first use."""
    return keys.take(np.flatnonzero(~repeats(first_vertices(keys))))


def distinct_text(columns: list[Text]) -> tuple[TextIds, Vertices]:
    """`distinct`, and what it would find for the columns, end to end."""
    together(len(columns[0]), *(functools.partial(require_short, one) for one in columns))
    text = Text.join(columns)
    first = first_vertices(text)
    rows = text.in_order(np.flatnonzero(~repeats(first)))
    renumbered = empty(len(first) + 1, np.int32)  # by vertex of `text`
    lookup.insert_direct(lookup.Direct(0, len(first), renumbered), rows.astype(np.int64))
    return TextIds(text.take(rows)), take(renumbered, first)


def _sorted_distinct(columns: list[Array]) -> Array:
    """Two halves are sorted side by side, and then the low and the high keys are merged so."""
    count = sum(map(len, columns))

    def sort(parts: list[Array]) -> Array:
        keys = np.concatenate(parts, out=empty(sum(map(len, parts)), np.int64))
        keys.sort()
        return keys

    def merge(left: Array, right: Array) -> Array:
        merged = empty(len(left) + len(right), np.int64)
        return merged[: lookup.merge_distinct(left, right, merged)]

    left, right = together(
        count,
        lambda: sort([keys[: len(keys) // 2] for keys in columns]),
        lambda: sort([keys[len(keys) // 2 :] for keys in columns]),
    )
    i, j = (keys.searchsorted(right[len(right) // 2]) for keys in (left, right))
    parts = together(count, lambda: merge(left[:i], right[:j]), lambda: merge(left[i:], right[j:]))
    return np.concatenate(parts, out=empty(sum(map(len, parts)), np.int64))


def distinct(columns: list[Any], at_least: int = 0) -> Ids:
    """Index the ids that occur in some `Keys` of one kind, in sorted order.

    If the caller will check that there are `at_least` so many, a range that short is not searched.
    """
    if isinstance(columns[0], Text):
        return distinct_text(columns)[0]
    first, span = span_of(*columns)
    if span == at_least:
        return IntegerIds.counting(first, span)
    if span <= DIRECT_SPAN * sum(map(len, columns)):
        seen = np.zeros(span, bool)
        for keys in columns:
            seen[keys - first] = True
        return IntegerIds.of(np.flatnonzero(seen) + first)
    keys = _sorted_distinct(columns)
    return IntegerIds(hash_table(keys)[0], keys)
