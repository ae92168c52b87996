"""A tree's ids in row order, with a lasting index from each id to its number, or to 0 if absent.

The number is the vertex (row + 1) until a forest takes the ids over and makes it the position.
"""

from treequery.model.ids.base import Ids
from treequery.model.ids.indexing import distinct, distinct_text, index_of, without_repeats
from treequery.model.ids.integers import IntegerIds, Retired
from treequery.model.ids.text import TextIds, first_rows, require_short

__all__ = [
    "Ids",
    "IntegerIds",
    "Retired",
    "TextIds",
    "distinct",
    "distinct_text",
    "first_rows",
    "index_of",
    "require_short",
    "without_repeats",
]
