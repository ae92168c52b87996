"""See the strings of Polars, pyarrow and pandas where they lie, by Arrow's C stream interface."""

import bisect
import ctypes
import sys
from collections.abc import Iterator
from ctypes import POINTER, c_char_p, c_int, c_int64, c_void_p
from typing import Any

from treequery.inputs.libraries import is_polars_text, library_of
from treequery.kernels.strings import VIEW, ArrowChunk

_WIDTHS = {"string": 4, "large_string": 8, "string_view": VIEW}  # of an offset, or of a view


class _Array(ctypes.Structure):
    """An `ArrowArray`, which holds its buffers until it is dropped."""

    _fields_ = (
        *(
            (name, c_int64)
            for name in ("length", "null_count", "offset", "n_buffers", "n_children")
        ),
        *((name, c_void_p) for name in ("buffers", "children", "dictionary")),
        ("release", ctypes.PYFUNCTYPE(None, c_void_p)),
        ("private_data", c_void_p),
    )

    def __del__(self, address_of: Any = ctypes.addressof) -> None:
        if self.release:
            self.release(address_of(self))


class _Stream(ctypes.Structure):
    """The start of an `ArrowArrayStream`."""

    _fields_ = (
        ("get_schema", c_void_p),
        ("get_next", ctypes.PYFUNCTYPE(c_int, c_void_p, POINTER(_Array))),
    )


def _arrays(source: Any) -> Iterator[_Array]:
    open_capsule = ctypes.PYFUNCTYPE(c_void_p, ctypes.py_object, c_char_p)(
        ("PyCapsule_GetPointer", ctypes.pythonapi)
    )
    capsule = source.__arrow_c_stream__()
    address = open_capsule(capsule, b"arrow_array_stream")
    while True:
        if code := _Stream.from_address(address).get_next(address, array := _Array()):
            raise OSError(code, "an Arrow array could not be read")
        if not array.release:
            return
        yield array


class ArrowText:
    """A column of strings in Arrow's memory, which it keeps alive."""

    def __init__(self, source: Any, width: int) -> None:
        self._width, self._arrays, self._bounds = width, list(_arrays(source)), [0]
        for array in self._arrays:
            self._bounds.append(self._bounds[-1] + array.length)

    @classmethod
    def of(cls, value: Any) -> "ArrowText | None":
        """None for anything but such a column."""
        if is_polars_text(value):
            return cls(value, VIEW)
        library = library_of(value) if hasattr(value, "__len__") else ""
        if library == "pandas" and getattr(getattr(value, "dtype", ""), "storage", "") == "pyarrow":
            value = getattr(value, "array", value).__arrow_array__()
        elif library != "pyarrow":
            return None
        if (width := _WIDTHS.get(str(getattr(value, "type", "")))) is None:
            return None
        is_chunked = hasattr(value, "chunks")
        return cls(value if is_chunked else sys.modules["pyarrow"].chunked_array([value]), width)

    def __len__(self) -> int:
        return self._bounds[-1]

    def chunk(self, lo: int, hi: int) -> ArrowChunk:
        """The rows from `lo` to `hi`, or to the end of the array that holds the first."""
        at = bisect.bisect_right(self._bounds, lo) - 1
        array, rows = self._arrays[at], min(hi, self._bounds[at + 1]) - lo
        first = array.offset + lo - self._bounds[at]
        return ArrowChunk(array.buffers, self._width, first, rows, array.null_count != 0)
