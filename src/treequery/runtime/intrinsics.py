"""Machine operations that Numba does not offer. Only compiled code can call them.

Each is a definition for `numba.extending.intrinsic`: from the types of its arguments, it gives
a signature and a function that builds the instructions.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from treequery.runtime.lazy import Later
from treequery.runtime.types import Dtype

# Marks an index as not negative, which spares Numba the test for counting from the end.
unsigned: Callable[[Any], Any] = np.uint32


# Imported only when something is compiled.
ir, numba = Later("llvmlite.ir"), Later("numba")
types, cgutils = Later("numba.types"), Later("numba.core.cgutils")


class Intrinsic:
    def __init__(self, definition: Callable[..., Any]) -> None:
        self.definition = definition

    def __call__(self, *arguments: Any) -> Any:
        raise TypeError("only a kernel can call an intrinsic")


def _i64(number: int) -> Any:
    return ir.IntType(64)(number)


def call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


def make_array(
    context: Any, builder: Any, kind: Any, start: Any, count: Any, step: Any = None
) -> Any:
    """An array of the Numba type `kind` over memory that something else owns."""
    array = context.make_array(kind)(context, builder)
    size = _i64(context.get_abi_sizeof(context.get_data_type(kind.dtype)))
    data, strides = builder.inttoptr(start, array.data.type), [step or size]
    context.populate_array(
        array, data=data, shape=[count], strides=strides, itemsize=size, meminfo=None
    )
    return array._getvalue()


def _address(context: Any, builder: Any, kind: Any, array: Any, index: Any) -> Any:
    return builder.gep(context.make_array(kind)(context, builder, array).data, [index])


def _word_address(context: Any, builder: Any, kind: Any, array: Any, index: Any) -> Any:
    if context.enable_boundscheck:
        size = context.make_array(kind)(context, builder, array).nitems
        for offset in (0, 7):
            cgutils.do_boundscheck(context, builder, builder.add(index, _i64(offset)), size)
    address = _address(context, builder, kind, array, index)
    return builder.bitcast(address, ir.IntType(64).as_pointer())


def _prefetch_bytes(builder: Any, start: Any, size: int) -> None:
    for_reading, into_all_levels, of_data = map(ir.IntType(32), (0, 3, 1))
    for offset in (0, size - 1) if size > 32 else (0,):
        at = builder.gep(start, [_i64(offset)])
        call(builder, "llvm.prefetch.p0", ir.VoidType(), at, for_reading, into_all_levels, of_data)


def _wide(kind: Any) -> Any:
    return types.float64 if isinstance(kind, types.Float) else types.int64


@Intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Start loading `array[index]` into the cache. An index out of range is harmless."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        start = builder.bitcast(_address(context, builder, array, *arguments), cgutils.voidptr_t)
        size = context.get_abi_sizeof(context.get_data_type(array.dtype))
        _prefetch_bytes(builder, start, size)

    return types.void(array, types.int64), build


@Intrinsic
def word(_: Any, data: Any, index: Any) -> Any:
    """The bytes `data[index : index + 8]` as a little-endian int64."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_word_address(context, builder, data, *arguments), align=1)

    return types.int64(data, types.int64), build


@Intrinsic
def put_word(_: Any, data: Any, index: Any, value: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _word_address(context, builder, data, *arguments[:2]), align=1)

    return types.void(data, types.int64, types.int64), build


@Intrinsic
def claim(_: Any, counter: Any) -> Any:
    """Add 1 to the int64 `counter[0]` and return what it was, safely among threads."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        at = _address(context, builder, counter, arguments[0], _i64(0))
        return builder.atomic_rmw("add", at, _i64(1), "monotonic")

    return types.int64(counter), build


@Intrinsic
def highest_bit(_: Any, number: Any) -> Any:
    """The index of the highest set bit, or -1 for 0."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        zeros = context.cast(
            builder, builder.ctlz(arguments[0], cgutils.false_bit), number, types.int64
        )
        return builder.sub(_i64(number.bitwidth - 1), zeros)

    return types.int64(number), build


@Intrinsic
def lowest_bit(_: Any, number: Any) -> Any:
    """The index of the lowest set bit, or 64 for 0."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], cgutils.false_bit)

    return types.int64(types.int64), build


@Intrinsic
def choose(typing: Any, condition: Any, yes: Any, no: Any) -> Any:
    """`yes if condition else no`, without a branch, for conditions that cannot be predicted."""
    kind = typing.unify_types(types.unliteral(yes), types.unliteral(no))

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        chosen = builder.select(*arguments)
        chosen.set_metadata("unpredictable", builder.module.add_metadata([]))
        return chosen

    return kind(types.boolean, kind, kind), build


@Intrinsic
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

    return Intrinsic(extreme)


larger, smaller = _extreme("smax", "maximum"), _extreme("smin", "minimum")  # NaN wins


@Intrinsic
def bits(_: Any, number: Any) -> Any:
    """A float64's 64 bits as an int64. An integer stays as it is."""
    kind = _wide(number)
    return types.int64(kind), lambda _, builder, __, given: builder.bitcast(*given, ir.IntType(64))


@Intrinsic
def put_bits(_: Any, words: Any, index: Any, numbers: Any) -> Any:
    """Write the `bits` of a tuple of int64s and float64s as item `index` of an array of such."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        first = builder.mul(arguments[1], _i64(len(numbers)))
        for k, number in enumerate(cgutils.unpack_tuple(builder, arguments[2])):
            at = _address(context, builder, words, arguments[0], builder.add(first, _i64(k)))
            wide = context.cast(builder, number, numbers[k], _wide(numbers[k]))
            builder.store(builder.bitcast(wide, ir.IntType(64)), at)

    return types.void(words, types.int64, numbers), build


@Intrinsic
def float_of(_: Any, bits: Any) -> Any:
    """The float64 that has these bits."""
    signature = types.float64(types.int64)
    return signature, lambda _, builder, __, given: builder.bitcast(*given, ir.DoubleType())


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


@Intrinsic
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


@Intrinsic
def store(_: Any, record: Any, values: Any) -> Any:
    """Write a tuple into a record, narrowing each number to its field."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        for i, (field, address) in enumerate(_fields(context, builder, record, arguments[0])):
            value = builder.extract_value(arguments[1], i)
            builder.store(context.cast(builder, value, values[i], field), address, align=1)

    return types.void(record, values), build


@Intrinsic
def convert(_: Any, value: Any, like: Any) -> Any:
    """A tuple, with each number cast to the type of its counterpart in `like`."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        items = [
            context.cast(builder, builder.extract_value(arguments[0], i), value[i], like[i])
            for i in range(len(like))
        ]
        return context.make_tuple(builder, like, items)

    return like(value, like), build


# Raw memory and C functions, for the code that takes Python objects apart. Addresses are int64s.


def array_at(dtype: Dtype) -> Intrinsic:
    """Gives `view(address, count)`."""

    def view(_: Any, address: Any, count: Any) -> Any:
        kind = types.Array(numba.from_dtype(np.dtype(dtype)), 1, "C")
        signature = kind(types.int64, types.int64)
        return signature, lambda context, builder, _, at: make_array(context, builder, kind, *at)

    return Intrinsic(view)


int32s_at, int64s_at = array_at(np.int32), array_at(np.int64)
bytes_at, bools_at = array_at(np.uint8), array_at(np.bool_)


def on_stack(dtype: Dtype, count: int) -> Intrinsic:
    """Gives `reserve()`: an uninitialised array that lasts until its caller returns."""

    def reserve(_: Any) -> Any:
        kind = types.Array(numba.from_dtype(np.dtype(dtype)), 1, "C")

        def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            room = cgutils.alloca_once(
                builder, ir.IntType(64), count * np.dtype(dtype).itemsize // 8
            )
            start = builder.ptrtoint(room, ir.IntType(64))
            return make_array(context, builder, kind, start, _i64(count))

        return kind(), build

    return Intrinsic(reserve)


@Intrinsic
def address_of(_: Any, array: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        start = _address(context, builder, array, arguments[0], _i64(0))
        return builder.ptrtoint(start, ir.IntType(64))

    return types.int64(array), build


@Intrinsic
def peek(_: Any, address: Any) -> Any:
    """The int64 at an address."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(builder.inttoptr(arguments[0], ir.IntType(64).as_pointer()), align=1)

    return types.int64(types.int64), build


@Intrinsic
def prefetch_object(_: Any, address: Any) -> Any:
    """Start loading a small object, which may straddle two cache lines."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        _prefetch_bytes(builder, builder.inttoptr(arguments[0], cgutils.voidptr_t), 72)

    return types.void(types.int64), build


@Intrinsic
def run_body(_: Any, body: Any, first: Any, others: Any, from_python: Any) -> Any:
    """Call a kernel's machine code, with the addresses of the words that hold its arguments."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = ir.FunctionType(ir.IntType(64), [ir.IntType(64)] * 3)
        return builder.call(builder.inttoptr(arguments[0], kind.as_pointer()), arguments[1:])

    return types.int64(*[types.int64] * 4), build


@Intrinsic
def words_of(_: Any, values: Any) -> Any:
    """The address of a tuple of flat arrays, laid out on the stack as `entry.py` would."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def words(kind: Any, value: Any) -> list[Any]:
            if isinstance(kind, types.BaseTuple):
                items = cgutils.unpack_tuple(builder, value)
                return [word for pair in zip(kind, items, strict=True) for word in words(*pair)]
            array = context.make_array(kind)(context, builder, value)
            start = builder.ptrtoint(array.data, ir.IntType(64))
            return [start, array.nitems, builder.extract_value(array.strides, 0)]

        packed = cgutils.pack_array(builder, words(values, arguments[0]))
        return builder.ptrtoint(cgutils.alloca_once_value(builder, packed), ir.IntType(64))

    return types.int64(values), build


class CFunction:
    """A function of CPython's stable ABI or of the C library, with the names of Numba's types."""

    def __init__(self, name: str, result: str = "int64", *parameters: str) -> None:
        self.name, self.result, self.parameters = name, result, parameters

    def __call__(self, *arguments: Any) -> Any:
        raise TypeError("only a kernel can call a C function")
