"""The types of public arguments and answers."""

import os
from collections.abc import Iterator, Mapping
from typing import Any, Literal, Protocol, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray


class Column(Protocol):
    """A NumPy array, a pandas or Polars Series, or an Arrow array."""

    def __array__(self) -> NDArray[Any]: ...
    def __len__(self) -> int: ...


class Items(Protocol):
    """A list, a tuple, a range or the like. A str is not one: it holds only strs."""

    def __iter__(self) -> Iterator[object]: ...
    def __len__(self) -> int: ...
    def __contains__(self, item: object, /) -> bool: ...


# Arguments
Node: TypeAlias = int | str | np.integer[Any]  # one id
Nodes: TypeAlias = Column | Items  # a batch of ids, of any shape
Count: TypeAlias = int | np.integer[Any]
Counts: TypeAlias = Column | Items
Values: TypeAlias = str | Column | Items | Mapping[Any, object]  # a str names a column
Place: TypeAlias = Literal["nodes", "edges"]
FilePath: TypeAlias = str | os.PathLike[str]

# Answers
Id: TypeAlias = int | str
Number: TypeAlias = int | float
Ids: TypeAlias = NDArray[np.int64 | np.object_]
Integers: TypeAlias = NDArray[np.int64]
Floats: TypeAlias = NDArray[np.float64]
Numbers: TypeAlias = NDArray[np.int64 | np.float64]
Flags: TypeAlias = NDArray[np.bool_]
Default = TypeVar("Default")
