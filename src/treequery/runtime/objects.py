"""What kernels take from Python without copying: held arguments, and the bytes of a str.

Numba converts each array argument on every call, which costs more than one query does. `bind`
converts them once, into a buffer, and then passes only its address.
"""

import functools
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import NativeValue, box, models, register_model, unbox

from treequery.runtime.arrays import plain
from treequery.runtime.intrinsics import call, compiled_in, prefetch_bytes
from treequery.runtime.jit import kernel
from treequery.runtime.types import Array

_HELD_BYTES = 2048


class _Held(types.Type):  # type: ignore[misc]
    def __init__(self, content: Any) -> None:
        self.content = content
        super().__init__(f"held({content})")


class _Borrowed(types.Integer):  # type: ignore[misc]
    """A Python object, which a kernel takes and returns as its address."""


BORROWED = _Borrowed("borrowed", 64, True)

register_model(_Held)(models.OpaqueModel)
register_model(_Borrowed)(models.IntegerModel)
unbox(_Held)(lambda _, passed, c: NativeValue(c.pyapi.long_as_voidptr(passed)))
unbox(_Borrowed)(lambda _, passed, c: NativeValue(c.builder.ptrtoint(passed, ir.IntType(64))))


@box(_Borrowed)  # type: ignore[untyped-decorator]
def _return_object(_: Any, address: Any, c: Any) -> Any:
    returned = c.builder.inttoptr(address, c.pyapi.pyobj)
    c.pyapi.incref(returned)
    return returned


@compiled_in
def typed_like(_: Any, example: Any, number: Any) -> Any:
    """An int64 as the type of `example`: itself, or the object at that address."""
    return example(example, types.int64), lambda context, builder, signature, given: given[1]


@compiled_in
def _write(_: Any, buffer: Any, content: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        assert context.get_abi_sizeof(arguments[1].type) <= _HELD_BYTES
        start = context.make_array(buffer)(context, builder, arguments[0]).data
        builder.store(arguments[1], builder.bitcast(start, arguments[1].type.as_pointer()))

    return types.void(buffer, content), build


@compiled_in
def opened(_: Any, held: Any) -> Any:
    """The arguments that `bind` holds."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = context.get_value_type(held.content)
        return builder.load(builder.bitcast(arguments[0], kind.as_pointer()))

    return held.content(held), build


@kernel
def _hold(buffer: Array, content: Any) -> None:
    _write(buffer, content)


def bind(function: Any, content: Any, *later: Any) -> Callable[..., Any]:
    """A kernel with `content` held as its first argument, and the types of the others fixed."""
    buffer = np.empty(_HELD_BYTES // 8, np.int64)
    _hold(buffer, content)
    compiled = function.compile((_Held(numba.typeof(content)), *later))
    bound = functools.partial(compiled, buffer.ctypes.data)
    vars(bound)["keeps_alive"] = buffer, content
    return bound


def addresses(objects: Any) -> Array:
    """A flat object array as int64s, which a kernel may follow while it keeps the GIL."""
    return np.frombuffer(plain(np.asarray(objects, object)).data, np.int64)


@compiled_in
def utf8(_: Any, address: Any) -> Any:
    """A view of a str's UTF-8, and its size; for any other object, a size below 0.

    The bytes start on a word, so the view takes in all of the last word. It needs the GIL.
    """
    kind = types.Array(types.uint8, 1, "C")

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        size = cgutils.alloca_once_value(builder, cgutils.intp_t(-1))
        passed = builder.inttoptr(arguments[0], cgutils.voidptr_t)
        start = call(builder, "PyUnicode_AsUTF8AndSize", cgutils.voidptr_t, passed, size)
        with cgutils.if_unlikely(builder, cgutils.is_null(builder, start)):
            context.get_python_api(builder).err_clear()
        size, view = builder.load(size), context.make_array(kind)(context, builder)
        rounded, one = builder.and_(builder.add(size, size.type(7)), size.type(-8)), size.type(1)
        context.populate_array(
            view, data=start, shape=[rounded], strides=[one], itemsize=one, meminfo=None
        )
        return context.make_tuple(builder, signature.return_type, [view._getvalue(), size])

    return types.Tuple([kind, types.int64])(address), build


@compiled_in
def prefetch_object(_: Any, address: Any) -> Any:
    """Start loading a small object, which may straddle two cache lines."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        prefetch_bytes(builder, builder.inttoptr(arguments[0], cgutils.voidptr_t), 72)

    return types.void(address), build
