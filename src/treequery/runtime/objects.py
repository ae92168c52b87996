"""Python objects and NumPy arrays as compiled code sees them. All of it needs the GIL."""

from typing import Any

import numpy as np

from treequery.runtime.intrinsics import CFunction, address_of, bytes_at, on_stack, peek
from treequery.runtime.machine_code import inline
from treequery.runtime.types import Array, Object

_OBJECT = "int64"

add_reference = CFunction("Py_IncRef", "void", _OBJECT)
drop_reference = CFunction("Py_DecRef", "void", _OBJECT)
error_occurred = CFunction("PyErr_Occurred", _OBJECT)
set_error = CFunction("PyErr_SetObject", "void", _OBJECT, _OBJECT)
clear_error = CFunction("PyErr_Clear", "void")
is_subtype = CFunction("PyType_IsSubtype", "int32", _OBJECT, _OBJECT)
is_true = CFunction("PyObject_IsTrue", "int32", _OBJECT)
compare = CFunction("PyObject_RichCompareBool", "int32", _OBJECT, _OBJECT, "int32")
call_object = CFunction("PyObject_CallObject", _OBJECT, _OBJECT, _OBJECT)
as_integer = CFunction("PyLong_AsLongLong", "int64", _OBJECT)
as_float = CFunction("PyFloat_AsDouble", "float64", _OBJECT)
new_integer = CFunction("PyLong_FromLongLong", _OBJECT, "int64")
new_float = CFunction("PyFloat_FromDouble", _OBJECT, "float64")
new_bool = CFunction("PyBool_FromLong", _OBJECT, "int64")
new_tuple = CFunction("PyTuple_New", _OBJECT, "int64")
tuple_size = CFunction("PyTuple_Size", "int64", _OBJECT)
tuple_item = CFunction("PyTuple_GetItem", _OBJECT, _OBJECT, "int64")
give_to_tuple = CFunction("PyTuple_SetItem", "int32", _OBJECT, "int64", _OBJECT)
list_size = CFunction("PyList_Size", "int64", _OBJECT)
list_item = CFunction("PyList_GetItem", _OBJECT, _OBJECT, "int64")
_as_utf8 = CFunction("PyUnicode_AsUTF8AndSize", "int64", _OBJECT, "int64")

EQUAL = 2  # for `compare`
CONTIGUOUS, ALIGNED = 0x1, 0x100  # among an array's flags

# Where an object has its type, and where NumPy's PyArrayObject has its fields.
_TYPE = object.__basicsize__ - 8
_DATA, _DIMENSIONS, _SHAPE, _STRIDES, _BASE, _DTYPE, _FLAGS = range(_TYPE + 8, _TYPE + 64, 8)

_one_word = on_stack(np.int64, 1)


@inline
def type_of(thing: Object) -> Object:
    return int(peek(thing + _TYPE))


@inline
def dtype_and_flags(array: Object) -> tuple[Object, int]:
    """The dtype is 0 unless the array has one dimension."""
    is_flat = np.int32(peek(array + _DIMENSIONS)) == 1
    return peek(array + _DTYPE) if is_flat else 0, peek(array + _FLAGS)


@inline
def start_count_step(array: Object) -> tuple[int, int, int]:
    """Of a flat array."""
    return peek(array + _DATA), peek(peek(array + _SHAPE)), peek(peek(array + _STRIDES))


@inline
def utf8(text: Object) -> tuple[Array, int]:
    """A view of a str's UTF-8, and its size; for any other object, a size below 0.

    The bytes start on a word, so the view takes in all of the last word.
    """
    size = _one_word()
    size[0] = -1
    start = _as_utf8(text, address_of(size))
    if not start:
        clear_error()
    return bytes_at(start, (size[0] + 7) & -8), size[0]


def addresses(objects: Any) -> Array:
    """A flat object array as int64s, which a kernel may follow while it keeps the GIL."""
    return np.frombuffer(np.ascontiguousarray(objects, object).data, np.int64)
