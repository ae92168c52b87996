"""The words in which a kernel declares what it takes: the annotations of its parameters.

    int, float, bool                       a number
    Int32s, Float64s, ...                  a flat, contiguous array
    Annotated[Array, DTYPE]                the same, of any dtype; records too
    Annotated[Array, DTYPE, STRIDED]       a flat array with any step between its items
    Object                                 any Python object, as its address
    a NamedTuple, or tuple[A, B]           with its fields declared in these same words

A kernel is compiled once for each dtype of a `OneOf` that it mentions:

    LENGTH = OneOf("int32", "int64", "float64")
    Annotated[Array, LENGTH]               all arguments that name LENGTH have one dtype in a call
    Annotated[float, LENGTH]               a number: an int64 or a float64, as LENGTH is
    Annotated[Array, Record(site="int32", distance=LENGTH)]

Only kernels declare. An `inline` function takes whatever its caller passes.
"""

import functools
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple, TypeAlias, get_args, get_origin

import numpy as np

if TYPE_CHECKING:  # it takes a while to import
    from numpy.typing import DTypeLike, NDArray
else:
    DTypeLike, NDArray = object, np.ndarray

Array: TypeAlias = NDArray[Any]
Dtype: TypeAlias = DTypeLike

STRIDED = "strided"


class OneOf:
    """A dtype that differs between the variants of a kernel. Each costs compile time."""

    def __init__(self, *dtypes: Dtype) -> None:
        self.dtypes = tuple(np.dtype(dtype) for dtype in dtypes)


class Record:
    """A record dtype, some of whose fields have the dtype of a `OneOf`."""

    def __init__(self, **fields: Dtype | OneOf) -> None:
        self.fields = fields

    @functools.cache  # noqa: B019 (records live for ever; the same dtype object is quick to check)
    def _of(self, chosen: np.dtype[Any]) -> np.dtype[Any]:
        fields = self.fields.items()
        return np.dtype([(name, chosen if isinstance(t, OneOf) else t) for name, t in fields])

    def of(self, chosen: Dtype | None) -> np.dtype[Any]:
        return self._of(np.dtype(chosen))


Bools: TypeAlias = Annotated[NDArray[np.bool_], "bool"]
Bytes: TypeAlias = Annotated[NDArray[np.uint8], "uint8"]
Int32s: TypeAlias = Annotated[NDArray[np.int32], "int32"]
Int64s: TypeAlias = Annotated[NDArray[np.int64], "int64"]
Float64s: TypeAlias = Annotated[NDArray[np.float64], "float64"]
Object: TypeAlias = Annotated[int, object]


class Declared(NamedTuple):
    """An annotation, taken apart."""

    kind: type  # int, float, bool, object, ndarray, tuple or a NamedTuple
    dtype: "np.dtype[Any] | OneOf | Record | None" = None
    strided: bool = False
    fields: "tuple[Declared, ...]" = ()

    @classmethod
    def of(cls, annotation: Any) -> "Declared":
        if get_origin(annotation) is Annotated:
            kind, dtype, *layout = get_args(annotation)
            if dtype is object:
                return cls(object)
            dtype = dtype if isinstance(dtype, OneOf | Record) else np.dtype(dtype)
            return cls(kind if kind in (int, float) else np.ndarray, dtype, STRIDED in layout)
        if get_origin(annotation) is tuple:
            return cls(tuple, fields=tuple(map(cls.of, get_args(annotation))))
        if hasattr(annotation, "_fields"):
            return cls(annotation, fields=tuple(map(cls.of, annotation.__annotations__.values())))
        if annotation in (int, float, bool):
            return cls(annotation)
        raise TypeError(f"a kernel cannot take {annotation}: see runtime/types.py")

    def choices(self) -> Iterator[OneOf]:
        dtypes = self.dtype.fields.values() if isinstance(self.dtype, Record) else [self.dtype]
        yield from (dtype for dtype in dtypes if isinstance(dtype, OneOf))
        for field in self.fields:
            yield from field.choices()

    def chosen(self, dtypes: Mapping[OneOf, np.dtype[Any]]) -> "Declared":
        """The variant in which each `OneOf` is one dtype."""
        if self.fields:
            return self._replace(fields=tuple(field.chosen(dtypes) for field in self.fields))
        if isinstance(self.dtype, Record):
            return self._replace(dtype=self.dtype.of(dtypes.get(next(self.choices(), OneOf()))))
        if not isinstance(self.dtype, OneOf):
            return self
        if self.kind is np.ndarray:
            return self._replace(dtype=dtypes[self.dtype])
        return Declared(float if dtypes[self.dtype].kind == "f" else int)
