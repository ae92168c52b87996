"""Machine operations that Numba does not offer. Only compiled code can call them."""

import operator
from collections.abc import Callable
from typing import Any, cast

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

_I1, _I32, _I64 = ir.IntType(1), ir.IntType(32), ir.IntType(64)

# Marks an index as not negative, which spares Numba the test for counting from the end.
unsigned: Callable[[Any], Any] = np.uint32


def compiled_in(definition: Callable[..., Any]) -> Callable[..., Any]:
    return cast(Callable[..., Any], intrinsic(definition))


def call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


def _address(context: Any, builder: Any, kind: Any, array: Any, index: Any) -> Any:
    return builder.gep(context.make_array(kind)(context, builder, array).data, [index])


def _word_address(context: Any, builder: Any, kind: Any, array: Any, index: Any) -> Any:
    if context.enable_boundscheck:
        size = context.make_array(kind)(context, builder, array).nitems
        for offset in (0, 7):
            cgutils.do_boundscheck(context, builder, builder.add(index, _I64(offset)), size)
    return builder.bitcast(_address(context, builder, kind, array, index), _I64.as_pointer())


def prefetch_bytes(builder: Any, start: Any, size: int) -> None:
    for offset in (0, size - 1) if size > 32 else (0,):
        at = builder.gep(start, [_I64(offset)])
        call(builder, "llvm.prefetch.p0", ir.VoidType(), at, _I32(0), _I32(3), _I32(1))


def _wide(kind: Any) -> Any:
    return types.float64 if isinstance(kind, types.Float) else types.int64


@compiled_in
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Start loading `array[index]` into the cache. An index out of range is harmless."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        start = builder.bitcast(_address(context, builder, array, *arguments), cgutils.voidptr_t)
        size = context.get_abi_sizeof(context.get_data_type(array.dtype))
        prefetch_bytes(builder, start, size)

    return types.void(array, types.int64), build


@compiled_in
def word(_: Any, data: Any, index: Any) -> Any:
    """The bytes `data[index : index + 8]` as a little-endian int64."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_word_address(context, builder, data, *arguments), align=1)

    return types.int64(data, types.int64), build


@compiled_in
def put_word(_: Any, data: Any, index: Any, value: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _word_address(context, builder, data, *arguments[:2]), align=1)

    return types.void(data, types.int64, types.int64), build


@compiled_in
def claim(_: Any, counter: Any) -> Any:
    """Add 1 to the int64 `counter[0]` and return what it was, safely among threads."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        at = _address(context, builder, counter, arguments[0], _I64(0))
        return builder.atomic_rmw("add", at, _I64(1), "monotonic")

    return types.int64(counter), build


@compiled_in
def highest_bit(_: Any, number: Any) -> Any:
    """The index of the highest set bit, or -1 for 0."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        zeros = context.cast(builder, builder.ctlz(arguments[0], _I1(0)), number, types.int64)
        return builder.sub(_I64(number.bitwidth - 1), zeros)

    return types.int64(number), build


@compiled_in
def lowest_bit(_: Any, number: Any) -> Any:
    """The index of the lowest set bit, or 64 for 0."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], _I1(0))

    return types.int64(types.int64), build


@compiled_in
def choose(typing: Any, condition: Any, yes: Any, no: Any) -> Any:
    """`yes if condition else no`, without a branch, for conditions that cannot be predicted."""
    kind = typing.unify_types(types.unliteral(yes), types.unliteral(no))

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        chosen = builder.select(*arguments)
        chosen.set_metadata("unpredictable", builder.module.add_metadata([]))
        return chosen

    return kind(types.boolean, kind, kind), build


@compiled_in
def fused_multiply_add(_: Any, a: Any, b: Any, c: Any) -> Any:
    """`a * b + c`, rounded once."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return call(builder, "llvm.fma.f64", ir.DoubleType(), *arguments)

    return types.float64(types.float64, types.float64, types.float64), build


def _extreme(for_integers: str, for_floats: str) -> Callable[..., Any]:
    def extreme(_: Any, a: Any, b: Any) -> Any:
        kind = types.float64 if types.float64 in (a, b) else types.int64
        name = f"llvm.{for_floats}.f64" if kind == types.float64 else f"llvm.{for_integers}.i64"

        def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return call(builder, name, arguments[0].type, *arguments)

        return kind(kind, kind), build

    return compiled_in(extreme)


# NaN wins in the first two, and loses in the last two.
larger = _extreme("smax", "maximum")
smaller = _extreme("smin", "minimum")
larger_present = _extreme("smax", "maxnum")
smaller_present = _extreme("smin", "minnum")


def _fields(context: Any, builder: Any, kind: Any, record: Any) -> list[tuple[Any, Any]]:
    """The type and the address of each field of a record."""
    return [
        (
            field,
            cgutils.get_record_member(
                builder, record, kind.offset(name), context.get_data_type(field)
            ),
        )
        for name, field in kind.members
    ]


@compiled_in
def load(_: Any, item: Any) -> Any:
    """A number as an int64 or a float64; a record as a tuple of those."""
    is_record = isinstance(item, types.Record)
    result = types.Tuple([_wide(field) for _, field in item.members]) if is_record else _wide(item)

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        if not is_record:
            return context.cast(builder, arguments[0], item, result)
        values = [
            context.cast(builder, builder.load(address, align=1), field, _wide(field))
            for field, address in _fields(context, builder, item, arguments[0])
        ]
        return context.make_tuple(builder, result, values)

    return result(item), build


@compiled_in
def store(_: Any, record: Any, values: Any) -> Any:
    """Write a tuple into a record, narrowing each number to its field."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        for i, (field, address) in enumerate(_fields(context, builder, record, arguments[0])):
            value = builder.extract_value(arguments[1], i)
            builder.store(context.cast(builder, value, values[i], field), address, align=1)

    return types.void(record, values), build


@compiled_in
def put(_: Any, columns: Any, index: Any, values: Any) -> Any:
    """`columns[k][index] = values[k]` for each column."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        for k, column in enumerate(columns):
            assign = context.get_function(
                operator.setitem, types.void(column, types.int64, values[k])
            )
            target, value = (builder.extract_value(arguments[i], k) for i in (0, 2))
            assign(builder, (target, arguments[1], value))

    return types.void(columns, types.int64, values), build


@compiled_in
def convert(_: Any, value: Any, like: Any) -> Any:
    """A tuple, with each number cast to the type of its counterpart in `like`."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        items = [
            context.cast(builder, builder.extract_value(arguments[0], i), value[i], like[i])
            for i in range(len(like))
        ]
        return context.make_tuple(builder, like, items)

    return like(value, like), build
