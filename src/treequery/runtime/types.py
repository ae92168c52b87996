"""The words in which a kernel declares what it takes: the annotations of its parameters.

    int, float, bool                       a number
    Int32s, Float64s, ...                  a flat, contiguous array
    Annotated[Array, DTYPE]                the same, of any dtype; records too
    Annotated[Array, DTYPE, STRIDED]       a flat array with any step between its items
    a NamedTuple, or tuple[A, B]           with its fields declared in these same words

A kernel is compiled once for each dtype of a `OneOf` that it mentions:

    LENGTH = OneOf("int32", "int64", "float64")
    Annotated[Array, LENGTH]               all arguments that name LENGTH have one dtype in a call
    Annotated[float, LENGTH]               a number: an int64 or a float64, as LENGTH is
    Annotated[Array, Record(site="int32", distance=LENGTH)]

Only kernels declare. An `inline` function takes whatever its caller passes.
"""

from typing import Annotated, Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

Array: TypeAlias = NDArray[Any]

STRIDED = "strided"


class OneOf:
    """A dtype that differs between the variants of a kernel. Each costs compile time."""

    def __init__(self, *dtypes: DTypeLike) -> None:
        self.dtypes = tuple(np.dtype(dtype) for dtype in dtypes)


class Record:
    """A record dtype, some of whose fields have the dtype of a `OneOf`."""

    def __init__(self, **fields: DTypeLike | OneOf) -> None:
        self.fields = fields

    def of(self, chosen: DTypeLike) -> np.dtype[Any]:
        return np.dtype(
            [
                (name, chosen if isinstance(kind, OneOf) else kind)
                for name, kind in self.fields.items()
            ]
        )


Bools: TypeAlias = Annotated[NDArray[np.bool_], "bool"]
Bytes: TypeAlias = Annotated[NDArray[np.uint8], "uint8"]
Int32s: TypeAlias = Annotated[NDArray[np.int32], "int32"]
Int64s: TypeAlias = Annotated[NDArray[np.int64], "int64"]
Float64s: TypeAlias = Annotated[NDArray[np.float64], "float64"]
