"""Cut paths such as `a/b/c` back to their parents, in O(1) a byte.

Paths are packed as `kernels.strings` says. A path that starts with the separator is below the path
that is the separator alone.
"""

from treequery.runtime.intrinsics import put_word, word
from treequery.runtime.jit import inline, kernel
from treequery.runtime.types import Array, Bytes, Int64s


@inline
def _ends_with(data: Array, start: int, stop: int, separator: Array) -> bool:
    if stop - start < len(separator):
        return False
    for at in range(len(separator)):
        if data[stop - 1 - at] != separator[len(separator) - 1 - at]:
            return False
    return True


@kernel
def cut(
    data: Bytes, starts: Int64s, separator: Bytes, to_parent: bool, out: Bytes, out_starts: Int64s
) -> None:
    """Copy each path, or its parent, without separators at its end. A top's parent is empty."""
    size = len(separator)
    out_starts[0] = 0
    for i in range(len(starts) - 1):
        start, stop = starts[i], starts[i + 1] - 1
        if to_parent and stop - start <= size:
            stop = start
        while to_parent and stop > start and not _ends_with(data, start, stop, separator):
            stop -= 1
        while stop - start > size and _ends_with(data, start, stop, separator):
            stop -= size
        target = out_starts[i]
        for at in range(0, stop - start, 8):  # what is too much is written over, or is padding
            put_word(out, target + at, word(data, start + at))
        out[target + stop - start] = 0
        out_starts[i + 1] = target + stop - start + 1
