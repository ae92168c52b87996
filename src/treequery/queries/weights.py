"""What each site or target counts for, and the indexes that are kept for the latest weights."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np

from treequery.errors import InputError
from treequery.kernels.types import Positions
from treequery.model.model import Model
from treequery.queries.coverage import coverage_of
from treequery.queries.latest import latest
from treequery.queries.site_index import SiteIndex
from treequery.queries.values import values_of
from treequery.runtime.types import Array

T = TypeVar("T")


def target_weights(
    model: Model, targets: Positions | None, weights: object, role: str = "target"
) -> Array:
    """By position, what each node counts for: 0 unless it is a target, and by default 1."""
    is_target = coverage_of(model).mask(targets)
    if weights is None:
        return is_target.astype(np.int64)
    values = values_of(model, weights, False, "weights")
    found = np.where(is_target, values.data, 0)
    if values.is_float and (unfit := ~np.isfinite(found)).any():
        raise InputError(
            f"each {role} needs a finite weight, and {values.describe(unfit)} has none: give it"
            f" 0, or leave it out of the {role}s"
        )
    return found.astype(np.int64, copy=False) if values.given_as_integers else found


def latest_weighted(
    index: SiteIndex, given: object, role: str, build: Callable[[SiteIndex, Array], T]
) -> T:
    """What `build` made of the latest weights. A column cannot change; others are read again."""
    if given is None or isinstance(given, str):
        entry: tuple[object, T] | None = index.kept.get(build)
        if entry is None or entry[0] != given:
            weights = target_weights(index.model, index.sites, given, role)
            entry = index.kept[build] = given, build(index, weights)
        return entry[1]
    weights = target_weights(index.model, index.sites, given, role)
    return latest(index, f"{role} weights", [weights], lambda: build(index, weights))
