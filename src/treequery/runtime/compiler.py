"""Compile a kernel with Numba, to a C function that needs nothing of Numba to run.

The C function takes the address of the words of the first argument, that of the others' words, and
whether Python is the caller. If so, it releases the GIL meanwhile and returns the result as an
object; if not, it returns 1. On an error it returns 0.
"""

import dis
import functools
import os
from collections.abc import Iterator
from types import CellType, FunctionType
from typing import Any

import llvmlite.binding as llvm
import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from treequery.runtime.intrinsics import CFunction, Intrinsic, call, make_array
from treequery.runtime.machine_code import Function
from treequery.runtime.types import Declared, Object

# Without Numba's runtime, code counts no references to arrays and cannot allocate.
_OPTIONS = {"_nrt": False, "error_model": "numpy"}
_WORD = ir.IntType(64)


def jit(function: Any, **options: Any) -> Any:
    only_for_kernels = {"forceinline": True, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return numba.njit(**(_OPTIONS | only_for_kernels | options))(function)


@functools.cache
def _in_numba(marked: Function | Intrinsic | CFunction) -> Any:
    if isinstance(marked, Intrinsic):
        return intrinsic(marked.definition)
    if isinstance(marked, CFunction):
        result, *parameters = (getattr(types, t) for t in (marked.result, *marked.parameters))
        return types.ExternalFunction(marked.name, result(*parameters))
    return jit(_with_callees(marked.function))


def _with_callees(function: Any) -> Any:
    """A copy of a function, in which all that it calls is Numba's counterpart of our mark."""

    def swap(thing: object) -> object:
        return _in_numba(thing) if isinstance(thing, Function | Intrinsic | CFunction) else thing

    used = {one.argval for one in dis.get_instructions(function) if one.opname == "LOAD_GLOBAL"}
    names = {name: swap(one) if name in used else one for name, one in function.__globals__.items()}
    cells = tuple(CellType(swap(cell.cell_contents)) for cell in function.__closure__ or ())
    return FunctionType(function.__code__, names, None, function.__defaults__, cells)


def _numba_type(declared: Declared) -> Any:
    if declared.kind is np.ndarray:
        return types.Array(numba.from_dtype(declared.dtype), 1, "A" if declared.strided else "C")
    if declared.fields:
        return types.BaseTuple.from_types(list(map(_numba_type, declared.fields)), declared.kind)
    scalars: dict[type, Any] = {float: types.float64, bool: types.boolean}
    return scalars.get(declared.kind, types.int64)


def _words_at(builder: Any, address: Any) -> Iterator[Any]:
    pointer = builder.inttoptr(address, _WORD.as_pointer())
    while True:
        yield builder.load(pointer)
        pointer = builder.gep(pointer, [_WORD(1)])


def _argument(context: Any, builder: Any, kind: Any, words: Iterator[Any]) -> Any:
    if isinstance(kind, types.BaseTuple):
        fields = [_argument(context, builder, field, words) for field in kind]
        return context.make_tuple(builder, kind, fields)
    if isinstance(kind, types.Array):
        start, count, step = next(words), next(words), next(words)
        return make_array(context, builder, kind, start, count, kind.layout == "A" and step)
    if kind == types.float64:
        return builder.bitcast(next(words), ir.DoubleType())
    return context.cast(builder, next(words), types.int64, kind)


def _as_object(context: Any, builder: Any, kind: Any, result: Any) -> Any:
    """None, a number or a tuple of numbers, made by `Py_BuildValue`."""
    is_tuple = isinstance(kind, types.BaseTuple)
    pairs = zip(kind, cgutils.unpack_tuple(builder, result), strict=True) if is_tuple else []
    letters, numbers = "", list[Any]()
    for field, value in pairs if is_tuple or kind == types.none else [(kind, result)]:
        letter, wide = (
            ("d", types.float64) if isinstance(field, types.Float) else ("L", types.int64)
        )
        letters, numbers = letters + letter, [*numbers, context.cast(builder, value, field, wide)]
    form = context.insert_const_string(builder.module, f"({letters})" if is_tuple else letters)
    signature = ir.FunctionType(_WORD, [form.type], var_arg=True)
    build_value = cgutils.get_or_insert_function(builder.module, signature, "Py_BuildValue")
    return builder.call(build_value, [form, *numbers])


def _guarded_call(
    context: Any,
    builder: Any,
    marked: Function,
    arguments: list[Any],
    kinds: tuple[Any, ...],
    from_python: Any,
) -> Any:
    """Call the function, and give what the C function returns."""
    body = _in_numba(marked)
    body.compile(kinds)
    compiled = body.overloads[kinds]
    releases = cgutils.false_bit if marked.brief else from_python
    thread, answer = (cgutils.alloca_once_value(builder, _WORD(1)) for _ in range(2))
    with builder.if_then(releases):
        builder.store(call(builder, "PyEval_SaveThread", _WORD), thread)
    context.add_linking_libs([compiled.library])
    status, result = context.call_internal_no_propagate(
        builder, compiled.fndesc, compiled.signature, arguments
    )
    with builder.if_then(releases):
        call(builder, "PyEval_RestoreThread", ir.VoidType(), builder.load(thread))
    with builder.if_else(status.is_error, likely=False) as (failed, succeeded):
        with failed:
            builder.store(_WORD(0), answer)
        with succeeded, builder.if_then(from_python):
            if marked.function.__annotations__["return"] is not Object:
                result = _as_object(context, builder, compiled.signature.return_type, result)
            builder.store(result, answer)
    return builder.load(answer)


@functools.cache
def c_function(marked: Any, variant: int) -> Any:
    """Numba's `CFunc` for one variant of a kernel, or for the entry code."""

    def build(context: Any, builder: Any, _: Any, given: Any) -> Any:
        if type(marked) is Function:
            return _guarded_call(
                context, builder, marked, given[:2], (types.int64,) * 2, cgutils.true_bit
            )
        kinds = tuple(map(_numba_type, marked.variants[variant].fields))
        first, others = _words_at(builder, given[0]), _words_at(builder, given[1])
        arguments = [_argument(context, builder, kinds[0], first)]
        arguments += [_argument(context, builder, kind, others) for kind in kinds[1:]]
        return _guarded_call(
            context, builder, marked, arguments, kinds, cgutils.is_not_null(builder, given[2])
        )

    signature = types.int64(*[types.int64] * 3)
    run = intrinsic(lambda _, first, others, from_python: (signature, build))
    return numba.cfunc(signature, **_OPTIONS)(lambda first, others, flag: run(first, others, flag))


def object_file(marked: Function, variant: int) -> bytes | None:
    """Position-independent code with one public symbol. None if it needs Numba, as to `print`."""
    compiled = c_function(marked, variant)
    module = llvm.parse_assembly(compiled.inspect_llvm())
    for value in (*module.functions, *module.global_variables):
        if value.name == compiled.native_name:
            value.name = marked.symbol(variant)
        elif not value.is_declaration:
            value.linkage, value.name = "internal", f"in_{marked.symbol(variant)}"  # for profilers
    processor = os.environ.get("NUMBA_CPU_NAME")
    features = "" if processor else llvm.get_host_cpu_features().flatten()
    machine = llvm.Target.from_triple(module.triple).create_target_machine(
        processor or llvm.get_host_cpu_name(), features, opt=3, reloc="pic", codemodel="small"
    )
    # Numba has optimised already, unless it was told not to. Then only unused code needs to go.
    tuning = llvm.create_pipeline_tuning_options(speed_level=1 if numba.config.OPT else 3)
    tuning.loop_vectorization, tuning.slp_vectorization = not numba.config.OPT, False
    optimiser = llvm.create_pass_builder(machine, tuning)
    optimiser.getModulePassManager().run(module, optimiser)
    if any(
        one.is_declaration and one.name.startswith(("numba_", "NRT_")) for one in module.functions
    ):
        return None
    return bytes(machine.emit_object(module))
