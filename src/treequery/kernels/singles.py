"""One query about two ids in one compiled call, so that the cache misses of its steps overlap."""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

from treequery.runtime.arrays import Array
from treequery.runtime.intrinsics import unsigned
from treequery.runtime.jit import kernel
from treequery.runtime.objects import bind, opened

# What a single query raises when it has no plain answer. The batch path then says why.
DECLINED = (LookupError, OverflowError)


class Finder(NamedTuple):
    find: Callable[[Any, Any], int]  # compiled: from the table and an id to a position, or 0
    table: Any
    id_type: Any  # as Numba names it


@functools.lru_cache(maxsize=256)
def _kernel(find: Callable[[Any, Any], int], solve: Callable[[Any, int, int], Any]) -> Any:
    def single(held: Any, u: Any, v: Any) -> Any:
        table, root, index = opened(held)
        a, b = find(table, u), find(table, v)
        if not (a and b) or (len(root) and root[unsigned(a)] != root[unsigned(b)]):
            raise LookupError
        return solve(index, a, b)

    return kernel(single, f"{find.__name__}.{solve.__name__}", brief=True)


def single_query(
    finder: Finder, root: Array, solve: Callable[[Any, int, int], Any], index: Any
) -> Callable[[Any, Any], Any]:
    """`solve(index, a, b)` as a function of two ids. `root` is empty if there is one tree.

    `solve` is compiled, and its name must tell it from all others, since it is cached on disk.
    """
    content = finder.table, root, index
    return bind(_kernel(finder.find, solve), content, finder.id_type, finder.id_type)
