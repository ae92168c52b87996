"""Find the row of each parent in a node table, and tell roots from parents that have no row."""

from typing import NoReturn

import numpy as np

from treequery.errors import InputError
from treequery.inputs.id_columns import IdColumn, Keys
from treequery.inputs.packed_text import Text
from treequery.kernels.types import Vertices
from treequery.model.ids import Ids, IntegerIds, TextIds, index_of, without_repeats
from treequery.runtime.types import Array, Bools

_ZEROS = ("0", "0.0", "0,0")
_ROOT_MARKS = ("-1", "-1.0", "-1,0", "na", "n/a", "null", "none", "nan")
_LONGEST_MARK = max(map(len, _ROOT_MARKS))
_SHOWN = 5


def find_parents(ids: Ids, parents: IdColumn, out: Vertices) -> None:
    """The vertex of each parent, or 0. Parents are read in the kind of the ids."""
    if isinstance(ids, IntegerIds):
        keys, unreadable = parents.as_integers()
        ids.find(keys, out=out)
        if unreadable is not None:
            out[unreadable] = 0
    else:
        ids.find(parents.as_text(), out=out)


def _are_root_marks(keys: Keys, zero_too: bool) -> Bools:
    if not isinstance(keys, Text):
        marked: Bools = (keys == -1) | ((keys == 0) & zero_too)
        return marked
    marks = _ROOT_MARKS + _ZEROS if zero_too else _ROOT_MARKS
    short = np.flatnonzero(keys.sizes() <= _LONGEST_MARK)
    marked = np.zeros(len(keys), bool)
    marked[short] = [key.lower() in marks for key in keys.take(short).to_list()]
    return marked


def orphan_rows(parents: IdColumn, found: Vertices, missing_parents: str | None = None) -> Array:
    """The rows whose parent was not found, and is not one of the ways to mark a root."""
    unfound = found == 0
    rows = np.flatnonzero(unfound if parents.missing is None else unfound & ~parents.missing)
    return rows[~_are_root_marks(parents.keys.take(rows), zero_too=missing_parents != "add")]


def refuse_orphans(parents: IdColumn, rows: Array, has_ids: bool) -> NoReturn:
    absent = without_repeats(parents.keys.take(rows))
    count = len(absent)
    shown = ", ".join(f"{absent.item(at)!r:.60}" for at in range(min(count, _SHOWN)))
    counted = "1 parent has" if count == 1 else f"{count:,} parents have"
    numbering = f" Without ids=, a parent is from 0 to {len(parents.keys) - 1}, or -1 for a root."
    raise InputError(
        f"{counted} no row: {shown}{' and more' if count > _SHOWN else ''}."
        f'{"" if has_ids else numbering} Give missing_parents="add" (--missing-parents add) to make'
        ' each a root, or "ignore" to make roots of the rows below',
        int(rows[0]),
    )


def add_roots(ids: Ids, parents: IdColumn, rows: Array, found: Vertices) -> Ids:
    """The ids, then the parents of these rows. `found` gets the vertices of those parents.

    If one of them is text among integer ids, all ids become text.
    """
    absent = IdColumn(parents.keys.take(rows))
    own = IdColumn(ids.text if isinstance(ids, TextIds) else ids.values)
    if isinstance(ids, IntegerIds) and (whole := absent.as_integers()).missing is None:
        keys: Keys = whole.data
        extended = index_of(np.concatenate([ids.values, without_repeats(keys)]))
    else:
        keys = absent.as_text()
        extended = index_of(Text.join([own.as_text(), without_repeats(keys)]))
    found[rows] = extended.find(keys)
    return extended
