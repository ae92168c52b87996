"""Millions of route, ancestor and coverage queries on a large tree, in one call."""

import importlib
from typing import TYPE_CHECKING, Any

from treequery import limits  # noqa: F401 (it must see each fork)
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
    from treequery.api.along import Along
    from treequery.api.checking import check
    from treequery.api.monoid import Monoid
    from treequery.api.reading import read
    from treequery.api.subtrees import Subtrees
    from treequery.api.tree import Tree
    from treequery.distributed import dask_pairs
    from treequery.plotting.routes import plot_route
    from treequery.plotting.trees import plot, plot_coverage
    from treequery.queries.results import (
        LeastSum,
        Located,
        NearestSite,
        Paths,
        Placement,
        Span,
        Within,
    )
    from treequery.runtime.threads import set_threads

__version__ = "0.2.0"

__all__ = [
    "Along",
    "InputError",
    "LeastSum",
    "Located",
    "MissingExtraError",
    "MissingFileError",
    "Monoid",
    "NearestSite",
    "NoAnswerError",
    "Paths",
    "Placement",
    "RangeError",
    "Span",
    "Subtrees",
    "TooLargeError",
    "Tree",
    "TreeQueryError",
    "UnknownColumnError",
    "UnknownNodeError",
    "Within",
    "check",
    "dask_pairs",
    "plot",
    "plot_coverage",
    "plot_route",
    "read",
    "set_threads",
]

# Imported on first use, so that a command waits only for what it needs.
_HOMES = {
    "Along": "api.along",
    "LeastSum": "queries.results",
    "Located": "queries.results",
    "Monoid": "api.monoid",
    "NearestSite": "queries.results",
    "Paths": "queries.results",
    "Placement": "queries.results",
    "Span": "queries.results",
    "Subtrees": "api.subtrees",
    "Tree": "api.tree",
    "Within": "queries.results",
    "check": "api.checking",
    "dask_pairs": "distributed",
    "plot": "plotting.trees",
    "plot_coverage": "plotting.trees",
    "plot_route": "plotting.routes",
    "read": "api.reading",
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
