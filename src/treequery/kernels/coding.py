"""Bring values into the form that an operation folds, so that few operations serve many aggregates.

A minimum is the maximum of negated values, and a fall is their rise. Floats become integers in the
same order, so one maximum serves both. A gap becomes whatever the operation passes over, or not.
Values and codes are 64-bit words, a float as its bits.
"""

import math
from typing import Annotated, NamedTuple

from treequery.kernels.steps import Batch
from treequery.runtime.intrinsics import bits, float_of
from treequery.runtime.jit import inline, kernel
from treequery.runtime.types import Array, Int64s, OneOf

LEAST, LARGEST = -(2**63), 2**63 - 1


class Coding(NamedTuple):
    is_float: bool
    negates: bool = False
    orders: bool = False  # floats become integers
    offset: int = 0  # taken from integers
    gap: int = LARGEST  # the code of NaN. This one is NaN as a float, and wins every maximum


@inline
def _in_order(word: int) -> int:
    """Make floats sort as their bits do. Doing it twice undoes it."""
    return word ^ ((word >> 63) & LARGEST)


@inline
def encode(coding: Coding, word: int) -> int:
    if not coding.is_float:
        return (~word if coding.negates else word) - coding.offset
    value = float_of(word)
    code = bits(0.0 - value if coding.negates else 0.0 + value)  # which also turns -0.0 into 0.0
    return coding.gap if math.isnan(value) else _in_order(code) if coding.orders else int(code)


@kernel
def encode_all(
    coding: Coding, words: Int64s, codes: Annotated[Array, OneOf("int64", "uint32")]
) -> None:
    for i in range(len(words)):
        codes[i] = encode(coding, words[i])


@kernel
def decode_extremes(coding: Coding, batch: Batch) -> None:
    """A step that turns largest codes back into values. A float that is `LEAST` stood for none."""
    values = batch.values
    if not coding.is_float:
        for i in range(len(values) if coding.negates else 0):
            values[i] = ~values[i]
        return
    for i in range(len(values)):
        batch.lacking[i] |= values[i] == LEAST
        value = float_of(_in_order(values[i]))
        values[i] = bits(0.0 - value if coding.negates else value)
