"""The one way from Python into a kernel: check the arguments, and lay them out as 64-bit words.

A number or an object takes one word, and an array three: its start, its count and its step.
A *checklist* has a line for each argument and field of each variant, and then one that says where
that variant's machine code is. Compiled code goes down the list, in a few nanoseconds a line.
"""

import ctypes
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from treequery.runtime.intrinsics import address_of, array_at, bits, on_stack, run_body
from treequery.runtime.machine_code import Function, address_of_code, inline
from treequery.runtime.objects import (
    ALIGNED,
    CONTIGUOUS,
    EQUAL,
    as_float,
    as_integer,
    call_object,
    clear_error,
    compare,
    dtype_and_flags,
    error_occurred,
    is_subtype,
    is_true,
    set_error,
    start_count_step,
    tuple_item,
    tuple_size,
    type_of,
)
from treequery.runtime.types import Array, Declared, Object

MOST_WORDS = 256
_DEEPEST = 8  # tuples in tuples

_INTEGER, _FLOAT, _BOOL, OBJECT, _ARRAY, _TUPLE, CALL = range(7)
_KINDS = {int: _INTEGER, float: _FLOAT, bool: _BOOL, object: OBJECT, np.ndarray: _ARRAY}

# A line checks one `item` of the latest tuple one `level` up. It `wants` a tuple's size or an
# array's flags. A CALL `wants` the words of the first argument, and may have them `held` already.
_FIELDS = "kind", "level", "item", "wants", "type", "dtype", "code", "held"
LINE = np.dtype([(field, np.int64) for field in _FIELDS])

# What a built-in function owns.
_CHECKLIST, _OTHERWISE, _ERROR, _MESSAGE = range(4)
_FAILURE = "a kernel met an index out of range or a division by zero"

_lines_at = array_at(LINE)
_new_words, _new_levels = on_stack(np.int64, MOST_WORDS), on_stack(np.int64, _DEEPEST)


def word_count(declared: Declared) -> int:
    if declared.fields:
        return sum(map(word_count, declared.fields))
    return 3 if declared.kind is np.ndarray else 1


def _lines(declared: Declared, level: int = 0, item: int = 0) -> Iterator[tuple[int, ...]]:
    flags = ALIGNED if declared.strided else ALIGNED | CONTIGUOUS
    kind, wants = _KINDS.get(declared.kind, _TUPLE), len(declared.fields) or flags
    yield kind, level, item, wants, id(declared.kind), id(declared.dtype), 0, 0
    for index, field in enumerate(declared.fields):
        yield from _lines(field, level + 1, index)


def checklist(variants: list[Declared]) -> Array:
    """Each variant is a tuple of parameters, and must outlive the list."""
    lines = []
    for variant in variants:
        assert word_count(variant) <= MOST_WORDS
        lines += [*_lines(variant), (CALL, 0, 0, word_count(variant.fields[0]), 0, 0, 0, 0)]
    return np.array(lines, LINE)


@inline
def _lay_out(line: Any, given: Object, words: Array) -> int:
    """Write one argument at the start of `words`. Returns how many it took, or -1 for a misfit."""
    if line["kind"] == _ARRAY:
        if type_of(given) != line["type"] and not is_subtype(type_of(given), line["type"]):
            return -1
        dtype, flags = dtype_and_flags(given)
        if not dtype or flags & line["wants"] != line["wants"]:
            return -1
        words[0], words[1], words[2] = start_count_step(given)
        return 3 if dtype == line["dtype"] or compare(dtype, line["dtype"], EQUAL) == 1 else -1
    if line["kind"] == _TUPLE:
        return 0 if tuple_size(given) == line["wants"] else -1
    if line["kind"] == OBJECT:
        words[0] = given
        return 1
    if line["kind"] == _FLOAT:
        words[0] = bits(as_float(given))
    else:
        words[0] = as_integer(given) if line["kind"] == _INTEGER else is_true(given)
    return -1 if error_occurred() else 1


@inline
def match(lines: Array, arguments: Object, words: Array) -> int:
    """Lay the arguments out for the first variant that they fit. Returns its CALL line, or -1."""
    latest, used = _new_levels(), 0
    for at in range(len(lines)):
        line, level = lines[at], lines[at]["level"]
        if line["kind"] == CALL:
            if used >= 0:
                return at
            clear_error()
            used = 0
        elif used >= 0:
            latest[level] = tuple_item(latest[level - 1], line["item"]) if level else arguments
            taken = _lay_out(line, latest[level], words[used:])
            used = used + taken if taken >= 0 else -1
    return -1


def _enter(own: Object, arguments: Object) -> Object:
    """A built-in function of Python. What fits no loaded variant goes to `_OTHERWISE`."""
    start, count, _ = start_count_step(tuple_item(own, _CHECKLIST))
    lines, words = _lines_at(start, count), _new_words()
    at = match(lines, arguments, words)
    if at < 0 or not lines[at]["code"]:
        return int(call_object(tuple_item(own, _OTHERWISE), arguments))
    first, others = address_of(words), address_of(words) + 8 * lines[at]["wants"]
    result = run_body(lines[at]["code"], lines[at]["held"] or first, others, True)
    if not (result or error_occurred()):
        set_error(tuple_item(own, _ERROR), tuple_item(own, _MESSAGE))
    return int(result)


ENTER = Function(_enter, brief=True)


# CPython's PyMethodDef: a name, the code (once it is loaded), that it takes a tuple, no docstring.
_NAME = ctypes.create_string_buffer(b"kernel")
_DEFINITION = (ctypes.c_int64 * 4)(ctypes.addressof(_NAME), 0, 1, 0)
_new_function = ctypes.PYFUNCTYPE(
    ctypes.py_object, ctypes.c_void_p, ctypes.py_object, ctypes.c_void_p
)(("PyCFunction_NewEx", ctypes.pythonapi))


def built_in(lines: Array, otherwise: Callable[..., Any] | None, *kept: object) -> Any:
    """The function that goes down this checklist. It keeps the other arguments alive."""
    _DEFINITION[1] = _DEFINITION[1] or address_of_code(ENTER)
    return _new_function(_DEFINITION, (lines, otherwise, IndexError, _FAILURE, *kept), None)
