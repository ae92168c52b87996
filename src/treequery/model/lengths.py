"""Mend lengths that are missing or negative."""

import math
import numbers

import numpy as np

from treequery.errors import InputError
from treequery.inputs.cells import EXACT_IN_FLOAT, Cells, floats, gaps, is_bool
from treequery.inputs.libraries import mask_or_none
from treequery.model.forest import Forest
from treequery.model.model import Model


def mended(model: Model, fill_missing: float | None, clip_negative: bool) -> Model:
    if fill_missing is not None and not _is_finite_number(fill_missing):
        raise InputError(
            f"fill_missing (--fill-length) must be a finite number, not {fill_missing!r}"
        )
    if (lengths := model.lengths) is None or (fill_missing is None and not clip_negative):
        return model
    if fill_missing is not None:
        lengths = _filled(model.forest, lengths, fill_missing)
    if clip_negative:
        lengths = lengths._replace(data=np.maximum(lengths.data, 0))
    return model.with_lengths(lengths)


def _is_finite_number(value: object) -> bool:
    return isinstance(value, numbers.Real) and not is_bool(value) and math.isfinite(value)


def _filled(forest: Forest, lengths: Cells, fill: float) -> Cells:
    """A root has no edge, so its cell stays empty. Integers stay so if `fill` is whole."""
    empty = gaps(lengths)
    to_fill = empty.copy()
    if forest.edges is None:
        to_fill[forest.row[forest.roots]] = False
    if not to_fill.any():
        return lengths
    stay_whole = lengths.data.dtype.kind == "i" and fill == int(fill) and abs(fill) < EXACT_IN_FLOAT
    data = lengths.data if stay_whole else floats(lengths, "lengths")
    return Cells(np.where(to_fill, data.dtype.type(fill), data), mask_or_none(empty & ~to_fill))
