"""One query or a few, from Python objects to Python objects in a single compiled call.

It reads the arguments, finds the ids, runs the question's steps and makes the answers. It takes
only plain cases: ints, strs, and flat lists and arrays of them. For anything else, and for every
error, it returns NotImplemented, and the caller goes the long way.
"""

from typing import NamedTuple

import numpy as np

from treequery.kernels.steps import Queries, invoke, run
from treequery.runtime.intrinsics import (
    address_of,
    bits,
    bools_at,
    float_of,
    int32s_at,
    int64s_at,
    on_stack,
    peek,
    prefetch,
)
from treequery.runtime.jit import brief_kernel, inline
from treequery.runtime.objects import (
    add_reference,
    as_float,
    as_integer,
    call_object,
    clear_error,
    drop_reference,
    dtype_and_flags,
    error_occurred,
    give_to_tuple,
    list_item,
    list_size,
    new_bool,
    new_float,
    new_integer,
    new_tuple,
    start_count_step,
    tuple_item,
    tuple_size,
    type_of,
)
from treequery.runtime.types import Array, Int64s, Object

MOST = 1024  # queries
MOST_NUMBERS = 8  # in one answer

# What a field of an answer holds. The first four are also the dtypes that it can be given in.
INTEGER, FLOAT, FLAG, OBJECT, NODE = range(5)
DTYPES = tuple(map(np.dtype, (np.int64, np.float64, np.bool_, object)))

_NO_DEFAULT, _UNUSUAL, SCALAR = -1, -2, -1
EXACT_IN_FLOAT = 2**53
_FEW = 16  # queries; the steps look ahead by themselves in a longer batch

_new_keys = on_stack(np.int64, 3 * MOST)
_new_nodes = on_stack(np.int32, 4 * MOST)
_new_values = on_stack(np.int64, MOST_NUMBERS * MOST)
_new_flags = on_stack(np.bool_, MOST)


class Python(NamedTuple):
    """The objects that arguments are compared with, and answers made with."""

    int_type: Object = int  # type: ignore[assignment]
    int64_type: Object = np.int64  # type: ignore[assignment]
    int32_type: Object = np.int32  # type: ignore[assignment]
    float_type: Object = float  # type: ignore[assignment]
    str_type: Object = str  # type: ignore[assignment]
    numpy_str_type: Object = np.str_  # type: ignore[assignment]
    list_type: Object = list  # type: ignore[assignment]
    tuple_type: Object = tuple  # type: ignore[assignment]
    array_type: Object = np.ndarray  # type: ignore[assignment]
    int32_dtype: Object = np.dtype(np.int32)  # type: ignore[assignment]
    dtypes: Object = DTYPES  # type: ignore[assignment]
    empty: Object = np.empty  # type: ignore[assignment]
    make_tuple: Object = tuple.__new__  # type: ignore[assignment]
    none: Object = None  # type: ignore[assignment]
    declined: Object = NotImplemented


class Question(NamedTuple):
    steps: Int64s
    find: Int64s  # a held kernel, from ids to positions. Text ids are the addresses of strs
    has_text_ids: bool
    ends: int  # 1 for `u`, 2 for `u` and `v`
    takes_k: bool
    tables: Int64s  # the start and the item size of each array by position that the steps read
    fields: Int64s  # what each holds; numbers come before nodes
    numbers: int  # how many of the fields are not nodes
    names: Int64s  # by position
    name_dtype: int  # INTEGER or OBJECT
    names_fit_float: bool
    result_type: Object  # a kind of tuple; None for the one field alone
    no_default: Object
    python: Python


@inline
def size_of(given: Object, python: Python) -> int:
    """The length of a list or a flat array. Anything else may be a scalar."""
    kind = type_of(given)
    if kind == python.array_type:
        return start_count_step(given)[1] if dtype_and_flags(given)[0] else _UNUSUAL
    if kind == python.list_type:
        return int(list_size(given))
    return tuple_size(given) if kind == python.tuple_type else SCALAR


@inline
def _key(item: Object, as_text: bool, python: Python) -> tuple[int, bool]:
    """An integer, or the address of a str, and whether the item is one."""
    kind = type_of(item)
    if as_text:
        return item, (kind == python.str_type) | (kind == python.numpy_str_type)
    if kind != python.int_type and kind != python.int64_type and kind != python.int32_type:
        return 0, False
    number = as_integer(item)
    if number == -1 and error_occurred():
        clear_error()
        return 0, False
    return number, True


@inline
def read_keys(given: Object, as_text: bool, python: Python, keys: Array) -> bool:
    """Fill `keys` from an argument of that size, or from a scalar. False if it is not plain."""
    kind, dtype, start, step = type_of(given), 0, 0, 0
    if kind == python.array_type:
        dtype, (start, _, step) = dtype_and_flags(given)[0], start_count_step(given)
        if dtype != tuple_item(python.dtypes, OBJECT):
            is_narrow = dtype == python.int32_dtype
            if as_text or not (is_narrow or dtype == tuple_item(python.dtypes, INTEGER)):
                return False
            for i in range(len(keys)):
                at = start + i * step
                keys[i] = int32s_at(at, 1)[0] if is_narrow else peek(at)
            return True
    for i in range(len(keys)):
        item = given
        if dtype:
            item = peek(start + i * step)
        elif kind == python.list_type:
            item = list_item(given, i)
        elif kind == python.tuple_type:
            item = tuple_item(given, i)
        keys[i], is_plain = _key(item, as_text, python) if item else (0, False)
        if not is_plain:
            return False
    return True


@inline
def _kind_of_default(default: Object, question: Question) -> int:
    python, kind = question.python, type_of(default)
    if default == question.no_default:
        return _NO_DEFAULT
    if default == python.none or kind == python.str_type:
        return OBJECT
    if kind == python.float_type:
        return FLOAT
    return INTEGER if _key(default, False, python)[1] else _UNUSUAL


@inline
def _dtypes(question: Question, field: int, default_kind: int) -> tuple[int, int]:
    """A field's own dtype, and the one that also holds the default."""
    is_node = question.fields[field] == NODE
    own = question.name_dtype if is_node else question.fields[field]
    if own == OBJECT or default_kind in (_NO_DEFAULT, INTEGER):
        return own, own
    fits = default_kind == FLOAT and (question.names_fit_float or not is_node)
    return own, FLOAT if fits else OBJECT


@inline
def _as_object(word: int, dtype: int) -> Object:
    """A new reference."""
    if dtype == OBJECT:
        add_reference(word)
        return word
    if dtype == FLOAT:
        return int(new_float(float_of(word)))
    return int(new_integer(word) if dtype == INTEGER else new_bool(word))


@inline
def _cell(
    question: Question, queries: Queries, field: int, i: int, own: int, dtype: int, default: Object
) -> int:
    """One answer as a word of this dtype; an object is a new reference."""
    if queries.lacking[i]:
        if dtype == OBJECT:
            return _as_object(default, OBJECT)
        return int(as_integer(default) if dtype == INTEGER else bits(as_float(default)))
    if field < question.numbers:
        word = queries.values[i * question.numbers + field]
    else:
        word = question.names[(queries.first if field == question.numbers else queries.second)[i]]
    if dtype == OBJECT:
        return _as_object(word, own)
    return int(word if dtype == own else bits(float(word)))


@inline
def _call(function: Object, first: Object, second: Object) -> Object:
    """`function(first, second)`. It takes over the two references."""
    arguments = new_tuple(2)
    give_to_tuple(arguments, 0, first)
    give_to_tuple(arguments, 1, second)
    result = call_object(function, arguments)
    drop_reference(arguments)
    return int(result)


@inline
def _field(
    question: Question,
    queries: Queries,
    field: int,
    is_scalar: bool,
    default: Object,
    default_kind: int,
) -> Object:
    """One field of the answer: a scalar or an array."""
    python, (own, dtype) = question.python, _dtypes(question, field, default_kind)
    count, array, start = len(queries.u), 0, 0
    if not is_scalar:
        numpy_dtype = _as_object(tuple_item(python.dtypes, dtype), OBJECT)
        array = _call(python.empty, new_integer(count), numpy_dtype)
        if not array:
            return 0
        start = start_count_step(array)[0]
    for i in range(count):
        word = _cell(question, queries, field, i, own, dtype, default)
        if is_scalar:
            return word if dtype == OBJECT else _as_object(word, dtype)
        if dtype == OBJECT:
            drop_reference(python.none)  # which `np.empty` put there
        if dtype == FLAG:
            bools_at(start, count)[i] = word
        else:
            int64s_at(start, count)[i] = word
    return array


@inline
def _would_round(question: Question, queries: Queries) -> bool:
    """Whether some integer of the answers is too large to be made a float."""
    for i in range(len(queries.values)):
        value = queries.values[i]
        is_integer = question.fields[i % question.numbers] == INTEGER
        if is_integer and not -EXACT_IN_FLOAT <= value <= EXACT_IN_FLOAT:
            return True
    return False


@inline
def _common_size(question: Question, arguments: Object) -> int:
    common = SCALAR
    for argument in range(question.ends + question.takes_k):
        size = size_of(tuple_item(arguments, 1 + argument), question.python)
        if size != SCALAR:
            if not 0 < size <= MOST or common not in (SCALAR, size):
                return _UNUSUAL
            common = size
    return common


@inline
def _look_up(question: Question, arguments: Object, count: int, keys: Array, nodes: Array) -> bool:
    """Fill `keys` with the arguments end to end, and `nodes` with the positions of the ids."""
    for argument in range(question.ends + question.takes_k):
        is_text = question.has_text_ids and argument < question.ends
        own_keys = int64s_at(address_of(keys) + 8 * argument * count, count)
        if not read_keys(tuple_item(arguments, 1 + argument), is_text, question.python, own_keys):
            return False
    ids = question.ends * count
    found = int32s_at(address_of(nodes), ids)
    is_plain = invoke(address_of(question.find), (int64s_at(address_of(keys), ids), found))
    for i in range(ids):
        is_plain &= found[i] != 0
    for i in range(ids, ids + count * question.takes_k):
        is_plain &= keys[i] >= 0
    return is_plain


@inline
def _prefetch_tables(tables: Array, nodes: Array) -> None:
    """So that the steps wait for memory together, and not one after the other."""
    for table in range(0, len(tables), 2):
        start, size = tables[table], tables[table + 1]
        for node in nodes:
            prefetch(bools_at(start, 0), size * node)


@brief_kernel
def ask(question: Question, arguments: Object) -> Object:
    """`arguments` is the default, then `u`, and then `v` and `k` if the question has them."""
    python = question.python
    default = tuple_item(arguments, 0)
    size = _common_size(question, arguments)
    count, default_kind = abs(size), _kind_of_default(default, question)
    keys, nodes = _new_keys(), _new_nodes()
    if _UNUSUAL in (size, default_kind) or not _look_up(question, arguments, count, keys, nodes):
        return _as_object(python.declined, OBJECT)
    at, ends = address_of(nodes), question.ends
    _prefetch_tables(question.tables, int32s_at(at, ends * count if count <= _FEW else 0))
    queries = Queries(
        int32s_at(at, count),
        int32s_at(at + 4 * count, count * (ends - 1)),
        int64s_at(address_of(keys) + 8 * ends * count, count * question.takes_k),
        int64s_at(address_of(_new_values()), count * question.numbers),
        int32s_at(at + 8 * count, count),
        int32s_at(at + 12 * count, count),
        bools_at(address_of(_new_flags()), count),
    )
    is_unanswered = run(question.steps, queries) and default_kind == _NO_DEFAULT
    if is_unanswered or (default_kind == FLOAT and _would_round(question, queries)):
        return _as_object(python.declined, OBJECT)
    is_tuple = question.result_type != python.none
    fields = new_tuple(len(question.fields)) if is_tuple else 0
    for field in range(len(question.fields)):
        answer = _field(question, queries, field, size == SCALAR, default, default_kind)
        if not (is_tuple and answer):
            drop_reference(fields)
            return answer
        give_to_tuple(fields, field, answer)
    return _call(python.make_tuple, _as_object(question.result_type, OBJECT), fields)
