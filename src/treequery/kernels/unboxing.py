"""Read Python ints and floats straight from an object array, in one pass."""

import math
from typing import NamedTuple

from treequery.kernels.gather import ahead
from treequery.runtime.intrinsics import prefetch_object
from treequery.runtime.jit import brief_kernel
from treequery.runtime.objects import as_float, as_integer, clear_error, error_occurred, type_of
from treequery.runtime.types import Bytes, Float64s, Int64s, Object

# What each object is; None and NaN are gaps. As bits, one number can say which were seen.
GAP, INTEGER, FLOAT, OTHER = 1, 2, 4, 8


class Unboxed(NamedTuple):
    kinds: Bytes
    integers: Int64s  # each is written only where the object is of its kind
    floats: Float64s


@brief_kernel
def unbox(
    addresses: Int64s, none: Object, int_type: Object, float_type: Object, out: Unboxed
) -> int:
    """Returns the kinds that it saw. It stops at the first OTHER, which an int past int64 is."""
    seen = 0
    for i in range(len(addresses)):
        prefetch_object(addresses[ahead(addresses, i)])
        item, kind = addresses[i], GAP
        if type_of(item) == int_type:
            out.integers[i], kind = as_integer(item), INTEGER
            if out.integers[i] == -1 and error_occurred():
                clear_error()
                return OTHER
        elif type_of(item) == float_type:
            number = as_float(item)
            if not math.isnan(number):
                out.floats[i], kind = number, FLOAT
        elif item != none:
            return OTHER
        out.kinds[i] = kind
        seen |= kind
    return seen
