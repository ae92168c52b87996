"""One query about two ids in one compiled call, so that the cache misses of its steps overlap."""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

from treequery.runtime.intrinsics import unsigned
from treequery.runtime.jit import inline, kernel
from treequery.runtime.objects import addresses, bind, opened, typed_like
from treequery.runtime.types import Array

# What a single query raises when it has no plain answer. The batch path then says why.
DECLINED = (LookupError, OverflowError)


class Finder(NamedTuple):
    find: Callable[..., tuple[int, int]]  # compiled: from the table and two ids to their positions
    table: Any
    id_type: Any  # as Numba names it


@functools.lru_cache(maxsize=256)
def _kernel(find: Callable[..., tuple[int, int]], solve: Callable[..., Any], named: bool) -> Any:
    def as_number(held: Any, u: Any, v: Any) -> Any:
        table, root, index, _ = opened(held)
        a, b = find(table, u, v)
        if not (a and b) or (len(root) and root[unsigned(a)] != root[unsigned(b)]):
            raise LookupError
        return solve(index, a, b)

    number = inline(as_number)

    def as_id(held: Any, u: Any, v: Any) -> Any:
        _table, _root, _index, names = opened(held)
        return typed_like(u, names[unsigned(number(held, u, v))])

    return kernel(as_id if named else as_number, f"{find.__name__}.{solve.__name__}", brief=True)


def single_query(
    finder: Finder, root: Array, solve: Callable[..., Any], index: Any, names: Array | None
) -> Callable[[Any, Any], Any]:
    """`solve(index, a, b)` as a function of two ids. `root` is empty if there is one tree.

    `solve` is compiled, and its name must tell it from all others, since it is cached on disk.
    With `names`, the ids by position, it answers with a position and the function with an id.
    """
    query = _kernel(finder.find, solve, names is not None)
    ids = root if names is None else addresses(names) if names.dtype == object else names
    return bind(query, (finder.table, root, index, ids), finder.id_type, finder.id_type)
