"""Fill object arrays with Python strs. Each array is given as the addresses that it holds."""

from treequery.kernels.gather import ahead
from treequery.kernels.types import Rows
from treequery.runtime.intrinsics import (
    CFunction,
    address_of,
    prefetch,
    prefetch_object,
    unsigned,
)
from treequery.runtime.jit import brief_kernel, inline
from treequery.runtime.objects import add_reference, drop_reference, new_bool
from treequery.runtime.types import Array, Bytes, Int64s, Object

_new_str = CFunction("PyUnicode_FromStringAndSize", "int64", "int64", "int64")


@inline
def put_str(out: Array, place: int, utf8_address: int, size: int) -> bool:
    """False, with Python's error set, if the str could not be made."""
    text = _new_str(utf8_address, size)
    if text:
        drop_reference(out[unsigned(place)])
        out[unsigned(place)] = text
    return bool(text)


@brief_kernel
def make(data: Bytes, starts: Int64s, out: Int64s) -> Object:
    """A str of each packed string."""
    for i in range(len(out)):
        if not put_str(out, i, address_of(data) + starts[i], starts[i + 1] - 1 - starts[i]):
            return 0
    return int(new_bool(True))


@brief_kernel
def share(source: Int64s, rows: Rows, out: Int64s) -> None:
    """`out[:] = source[rows]`, with the cache misses on the objects' counts overlapped."""
    for i in range(len(rows)):
        prefetch(source, rows[ahead(rows, ahead(rows, i))])
        prefetch_object(source[unsigned(rows[ahead(rows, i)])])
        add_reference(source[unsigned(rows[i])])
        drop_reference(out[i])
        out[i] = source[unsigned(rows[i])]
