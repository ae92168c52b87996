"""See the strings of Polars, pyarrow and pandas where they lie, by Arrow's C stream interface."""

import bisect
import ctypes
import sys
from ctypes import c_char_p, c_int, c_int64, c_void_p
from typing import Any

from treequery.inputs.libraries import is_polars_text, library_of
from treequery.kernels.strings import VIEW, ArrowChunk

_TYPES = ("string", "large_string", "string_view")  # as pyarrow names them
_WIDTHS = {b"u": 4, b"U": 8, b"vu": VIEW}  # of an offset or a view, by the schema's format

_RELEASE = ("release", ctypes.PYFUNCTYPE(None, c_void_p)), ("private_data", c_void_p)
_Getter = ctypes.PYFUNCTYPE(c_int, c_void_p, c_void_p)


class _Borrowed(ctypes.Structure):
    """A struct whose memory goes back to its library when it is dropped."""

    def __del__(self, address_of: Any = ctypes.addressof) -> None:
        if self.release:
            self.release(address_of(self))


class _Schema(_Borrowed):
    _fields_ = (
        *((name, c_char_p) for name in ("format", "name", "metadata")),
        *((name, c_int64) for name in ("flags", "n_children")),
        *((name, c_void_p) for name in ("children", "dictionary")),
        *_RELEASE,
    )


class _Array(_Borrowed):
    _fields_ = (
        *((name, c_int64) for name in ("length", "nulls", "offset", "n_buffers", "n_children")),
        *((name, c_void_p) for name in ("buffers", "children", "dictionary")),
        *_RELEASE,
    )


class _Stream(ctypes.Structure):
    """The start of an `ArrowArrayStream`, which its capsule releases."""

    _fields_ = (("get_schema", _Getter), ("get_next", _Getter))

    def fill(self, getter: Any, struct: _Borrowed) -> Any:
        if code := getter(ctypes.addressof(self), ctypes.addressof(struct)):
            raise OSError(code, "an Arrow array could not be read")
        return struct


_open_capsule = ctypes.PYFUNCTYPE(c_void_p, ctypes.py_object, c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class ArrowText:
    """A column of strings in Arrow's memory, which it keeps alive."""

    def __init__(self, source: Any) -> None:
        capsule = source.__arrow_c_stream__()
        stream = _Stream.from_address(_open_capsule(capsule, b"arrow_array_stream"))
        self._width = _WIDTHS[stream.fill(stream.get_schema, _Schema()).format]
        self._arrays, self._bounds = list[_Array](), [0]
        while (array := stream.fill(stream.get_next, _Array())).release:
            self._arrays.append(array)
            self._bounds.append(self._bounds[-1] + array.length)

    @classmethod
    def of(cls, value: Any) -> "ArrowText | None":
        """None for anything but such a column."""
        if is_polars_text(value):
            return cls(value)
        library = library_of(value) if hasattr(value, "__len__") else ""
        if library == "pandas" and getattr(getattr(value, "dtype", ""), "storage", "") == "pyarrow":
            value = getattr(value, "array", value).__arrow_array__()
        elif library != "pyarrow":
            return None
        if str(getattr(value, "type", "")) not in _TYPES:
            return None
        is_chunked = hasattr(value, "chunks")
        return cls(value if is_chunked else sys.modules["pyarrow"].chunked_array([value]))

    def __len__(self) -> int:
        return self._bounds[-1]

    def chunk(self, lo: int, hi: int) -> ArrowChunk:
        """The rows from `lo` to `hi`, or to the end of the array that holds the first."""
        at = bisect.bisect_right(self._bounds, lo) - 1
        array, rows = self._arrays[at], min(hi, self._bounds[at + 1]) - lo
        first = array.offset + lo - self._bounds[at]
        return ArrowChunk(array.buffers, self._width, first, rows, array.nulls != 0)
