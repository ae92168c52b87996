"""Spell paths from the root down, as `a/b/c`, in O(1) a byte.

The paths are taken in preorder, in which each shares its start with the one before. So one line of
text is kept, and only its end is written again. Strings are laid out as `strings` says.
"""

from typing import NamedTuple

import numpy as np

from treequery.kernels.gather import ahead
from treequery.kernels.integers import write_digits
from treequery.kernels.strs import put_str
from treequery.kernels.types import Positions
from treequery.runtime.intrinsics import address_of, prefetch, put_word, unsigned, word
from treequery.runtime.jit import brief_kernel, inline, kernel
from treequery.runtime.objects import clear_error
from treequery.runtime.types import Bytes, Int32s, Int64s

_MINUS = ord("-")


class Spelling(NamedTuple):
    """A forest with a label at each position."""

    parent: Positions
    labels: Bytes
    starts: Int64s  # of the labels
    sep: Bytes  # with a spare word at its end
    sep_size: int
    reach: Int64s  # the bytes of the path, with a separator after it


class Line(NamedTuple):
    """What one thread writes in."""

    text: Bytes  # with a spare word at its end
    way: Positions  # the nodes that are yet to be written


@kernel
def print_integers(numbers: Int64s, data: Bytes, starts: Int64s) -> None:
    starts[0] = at = 0
    for i in range(len(numbers)):
        data[at] = _MINUS
        at = write_digits(np.uint64(abs(numbers[i])), data, at + (numbers[i] < 0)) + 1
        data[at - 1], starts[i + 1] = 0, at


@kernel
def measure(spelling: Spelling) -> None:
    """Fill `reach`."""
    reach, starts = spelling.reach, spelling.starts
    reach[0] = 0
    for x in range(1, len(reach)):
        own = starts[x + 1] - starts[x] - 1 + spelling.sep_size
        reach[x] = reach[unsigned(spelling.parent[x])] + own


@inline
def _append(line: Bytes, at: int, source: Bytes, start: int, size: int) -> int:
    """It writes whole words, and so up to eight bytes too many."""
    done = 0
    while True:
        put_word(line, at + done, word(source, start + done))
        done += 8
        if done >= size:
            return at + size


@inline
def _spell(spelling: Spelling, line: Line, before: int, x: int) -> int:
    """Turn the path of `before` into that of `x`, which is no earlier, and return its size."""
    count = 0
    while x > before:
        line.way[unsigned(count)] = x
        count, x = count + 1, spelling.parent[unsigned(x)]
    at = spelling.reach[unsigned(x)]
    while count:
        count -= 1
        x = line.way[unsigned(count)]
        start, stop = spelling.starts[unsigned(x)], spelling.starts[unsigned(x + 1)] - 1
        at = _append(line.text, at, spelling.labels, start, stop - start)
        at = _append(line.text, at, spelling.sep, 0, spelling.sep_size)
    return int(at - spelling.sep_size)


@kernel
def write_packed(spelling: Spelling, line: Line, u: Positions, starts: Int64s, out: Bytes) -> None:
    """Write the path of each of `u`, which are in order, at its start in `out`."""
    before = 0
    for i in range(len(u)):
        prefetch(out, starts[ahead(starts, i)])
        size, start = _spell(spelling, line, before, u[i]), starts[i]
        for at in range(unsigned(size)):
            out[unsigned(start + at)] = line.text[at]
        before = u[i]


@brief_kernel
def write_strs(spelling: Spelling, line: Line, u: Positions, places: Int32s, out: Int64s) -> bool:
    """As `write_packed`, but as a str at each place of an object array. False if memory ran out."""
    before = 0
    for i in range(len(u)):
        prefetch(out, places[ahead(places, i)])
        size, before = _spell(spelling, line, before, u[i]), u[i]
        if not put_str(out, places[i], address_of(line.text), size):
            clear_error()
            return False
    return True
