"""Find the ids that a user may have meant by one that the tree lacks."""

import itertools
import re

import numpy as np

from treequery.inputs.cells import INT64
from treequery.inputs.packed_text import Text
from treequery.limits import MAX_ID_BYTES
from treequery.runtime.threads import spread
from treequery.runtime.types import Array

SUGGESTED = 3

_SHORTLIST = 200  # ids that are compared closely
_LEAST_LIKENESS = 0.7
_LIKENESS_OF_A_PART = 0.8  # of an id that holds the whole of what was asked for
_SHORTEST_PART = 3
_CLOSE_SECOND = 0.05  # how much less alike than the best a suggestion may be

# Letter case is ignored, and a space is an underscore, as in Newick.
_FOLD = bytes(range(256)).lower().replace(b" ", b"_")


def one_slip_from(number: str) -> list[int]:
    """The integers with one digit added, dropped or changed, or with two digits swapped.

    A short number has none, since it is a slip away from too many others.
    """
    if not re.fullmatch(r"[0-9]{4,20}", number):
        return []
    slips = set()
    for at in range(len(number) + 1):
        before, rest = number[:at], number[at:]
        slips |= {before + rest[1:], before + rest[1:2] + rest[:1] + rest[2:]}
        slips |= {before + digit + end for digit in "0123456789" for end in (rest, rest[1:])}
    return sorted({int(slip) for slip in slips if slip[0] != "0" and int(slip) <= INT64.max})


def spelt_like(name: str, ids: Text) -> list[str]:
    """The most alike first. One pass over the ids makes a shortlist, which difflib ranks."""
    import difflib

    wanted = name.strip().encode(errors="replace").translate(_FOLD)
    if not 0 < len(wanted) <= MAX_ID_BYTES:
        return []
    folded = b"\0" + ids.data[ids.starts[0] : ids.starts[-1]].tobytes().translate(_FOLD)
    zeros = ids.starts - ids.starts[0]  # where, in `folded`, the zero before each id is
    holders = _rows_that_hold(wanted, folded, zeros)
    likeness = {}
    for row in sorted({*holders, *_rows_with_most_pairs(wanted, folded, zeros)}):
        other = folded[zeros[row] + 1 : zeros[row + 1]]
        matcher = difflib.SequenceMatcher(None, wanted, other)
        ratio = matcher.ratio() if matcher.quick_ratio() >= _LEAST_LIKENESS else 0
        likeness[row] = max(ratio, _LIKENESS_OF_A_PART * (row in holders))
    best = sorted(likeness, key=lambda row: -likeness[row])[:SUGGESTED]
    enough = max(_LEAST_LIKENESS, likeness[best[0]] - _CLOSE_SECOND)
    return [ids.item(row) for row in best if likeness[row] >= enough]


def _rows_that_hold(part: bytes, folded: bytes, zeros: Array) -> set[int]:
    if len(part) < _SHORTEST_PART:
        return set()
    hits = itertools.islice(re.finditer(re.escape(part), folded), _SHORTLIST)
    return set((np.searchsorted(zeros, [hit.start() for hit in hits], "right") - 1).tolist())


def _pairs(content: bytes | memoryview) -> Array:
    """Each two neighbouring bytes as one number."""
    return np.ndarray(len(content) - 1, np.uint16, content, strides=(1,))


def _rows_with_most_pairs(wanted: bytes, folded: bytes, zeros: Array) -> list[int]:
    """The ids that share the most pairs of letters with this one, for their size (Dice's index)."""
    own = _pairs(b"\0" + wanted + b"\0")
    is_shared = np.zeros(1 << 16, np.uint8)
    is_shared[own] = 1
    scores = np.empty(len(zeros) - 1, np.float32)

    def score(lo: int, hi: int) -> None:
        shared = is_shared.take(_pairs(memoryview(folded)[zeros[lo] : zeros[hi] + 1]))
        counts = np.add.reduceat(shared, zeros[lo:hi] - zeros[lo], dtype=np.int16)
        scores[lo:hi] = np.minimum(counts, len(own)) / (np.diff(zeros[lo : hi + 1]) + len(own))

    spread(score, len(scores))
    kept = min(_SHORTLIST, len(scores))
    rows: list[int] = np.argpartition(-scores, kept - 1)[:kept].tolist()
    return rows
