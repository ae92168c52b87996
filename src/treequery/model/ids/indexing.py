"""Make the index that suits some ids."""

from typing import Any, overload

import numpy as np

from treequery.inputs.id_columns import Keys
from treequery.inputs.packed_text import Text
from treequery.model.ids.base import Ids
from treequery.model.ids.hashing import hash_table, repeats
from treequery.model.ids.integers import DIRECT_SPAN, IntegerIds, span_of
from treequery.model.ids.text import TextIds, first_rows, require_short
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
    first = first_rows(keys) + 1 if isinstance(keys, Text) else hash_table(keys)[1]
    return keys.take(np.flatnonzero(~repeats(first)))


def distinct(columns: list[Any], at_least: int = 0) -> Ids:
    """Index the ids that occur in some `Keys` of one kind, in sorted order.

    If the caller will check that there are `at_least` so many, a range that short is not searched.
    """
    if isinstance(columns[0], Text):
        for text in columns:
            require_short(text)
        text = without_repeats(Text.join(columns))
        return TextIds(text.take(text.argsort()))
    first, span = span_of(*columns)
    if span == at_least:
        return IntegerIds.counting(first, span)
    if span <= DIRECT_SPAN * sum(map(len, columns)):
        seen = np.zeros(span, bool)
        for keys in columns:
            seen[keys - first] = True
        return IntegerIds.of(np.flatnonzero(seen) + first)
    keys = np.concatenate(columns)
    keys.partition(len(keys) // 2)
    together(len(keys), keys[: len(keys) // 2].sort, keys[len(keys) // 2 :].sort)
    is_new = np.concatenate([[True], keys[1:] != keys[:-1]])
    return IntegerIds.of(keys.take(np.flatnonzero(is_new)))
