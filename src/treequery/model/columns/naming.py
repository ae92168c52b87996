"""Find a column by its name, as people type it."""

from collections.abc import Iterable
from typing import Any

from treequery.errors import UnknownColumnError


def matches(name: object, names: Iterable[Any]) -> list[Any]:
    """The names that equal this one; failing that, those that differ in case or outer spaces."""
    names, loose = list(names), str(name).strip().casefold()
    exact = [other for other in names if other == name]
    return exact or [other for other in names if str(other).strip().casefold() == loose]


def find_column(name: object, names: Iterable[Any]) -> Any:
    names = list(names)
    found = matches(name, names)
    if len(found) != 1:
        problem = "is more than one column" if found else "is no column"
        listed = ", ".join(f"{other!r:.60}" for other in names) or "none"
        raise UnknownColumnError(f"there {problem} {name!r}; the columns are: {listed}")
    return found[0]
