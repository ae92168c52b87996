"""Millions of route, ancestor and coverage queries on a large tree, in one call."""

import importlib
from typing import TYPE_CHECKING, Any

from treequery.errors import (
    InputError,
    MissingExtraError,
    MissingFileError,
    NoAnswerError,
    RangeError,
    TooLargeError,
    TreeQueryError,
    UnknownColumnError,
    UnknownNodeError,
)

if TYPE_CHECKING:
    from treequery.formats.reading import read
    from treequery.queries.monoid import Monoid
    from treequery.queries.routes import Along
    from treequery.queries.subtrees import Subtrees
    from treequery.reports.distributed import dask_pairs
    from treequery.reports.pictures import plot_coverage, plot_route
    from treequery.runtime.threads import set_threads
    from treequery.tree import Tree

__version__ = "0.1.0"

__all__ = [
    "Along",
    "InputError",
    "MissingExtraError",
    "MissingFileError",
    "Monoid",
    "NoAnswerError",
    "RangeError",
    "Subtrees",
    "TooLargeError",
    "Tree",
    "TreeQueryError",
    "UnknownColumnError",
    "UnknownNodeError",
    "dask_pairs",
    "plot_coverage",
    "plot_route",
    "read",
    "set_threads",
]

# Imported on first use, so that `treequery --help` waits for neither Numba nor Polars.
_HOMES = {
    "Along": "queries.routes",
    "Monoid": "queries.monoid",
    "Subtrees": "queries.subtrees",
    "Tree": "tree",
    "dask_pairs": "reports.distributed",
    "plot_coverage": "reports.pictures",
    "plot_route": "reports.pictures",
    "read": "formats.reading",
    "set_threads": "runtime.threads",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        globals()[name] = getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
        return globals()[name]


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
