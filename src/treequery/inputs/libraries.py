"""Take the arrays out of pandas, Polars and Arrow objects, with no rounding and no import of them.

Each gives the data and a mask of its gaps, or None. Of Polars, only conversions are used where
that is possible, since they need none of the threads that a forked process lacks.
"""

import sys
from typing import TYPE_CHECKING, Any

import numpy as np

from treequery.errors import InputError
from treequery.runtime.types import Array, Bools

if TYPE_CHECKING:
    import polars as pl

_LIBRARIES = ("pandas", "polars", "pyarrow")


def library_of(value: object) -> str:
    """Which of the frame libraries an object comes from, or the empty string."""
    for kind in type(value).__mro__:
        if (package := kind.__module__.partition(".")[0]) in _LIBRARIES:
            return package
    return ""


def is_pandas_series(value: object) -> bool:
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(value, pandas.Series)


def is_polars_text(value: object) -> bool:
    return library_of(value) == "polars" and str(getattr(value, "dtype", "")) == "String"


def mask_or_none(mask: Bools) -> Bools | None:
    return mask if mask.any() else None


def as_objects(items: Any) -> Array:
    """A flat object array, even of items that are lists."""
    return np.fromiter(items, object, len(items))


def arrow_as_polars(value: Any) -> Any:
    """A Series of an Arrow array, or a frame of an Arrow table. It may share their memory."""
    import polars as pl

    try:
        return pl.from_arrow(value, rechunk=False)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, TypeError) as error:
        raise InputError(f"Polars cannot hold this Arrow data: {error}") from None


def from_polars(series: "pl.Series") -> tuple[Array, Bools | None]:
    is_wide = str(series.dtype) in ("Int128", "UInt128")  # NumPy has no such type
    if is_wide:
        narrow = series.cast(int, strict=False)
        if narrow.null_count() > series.null_count():
            return as_objects(series.to_list()), None
        series = narrow
    if series.null_count() and series.dtype.is_integer():  # `to_numpy` would make floats of them
        return series.fill_null(strategy="zero").to_numpy(), series.is_null().to_numpy()
    return series.to_numpy(), None


def from_pandas(series: Any) -> tuple[Array, Bools | None]:
    """Of a Series, an Index or an extension array."""
    if isinstance(series.dtype, np.dtype):
        return series.to_numpy(), None
    if series.dtype.name == "category" and len(series.dtype.categories):
        codes = getattr(series, "array", series).codes  # -1 in a gap
        return from_pandas(series.dtype.categories)[0].take(codes), mask_or_none(codes < 0)
    dtype = getattr(series.dtype, "numpy_dtype", np.dtype(object))
    if dtype.kind not in "iufb":
        return np.asarray(series.astype(object)), None
    return series.to_numpy(dtype, na_value=dtype.type(0)), mask_or_none(np.asarray(series.isna()))
