"""`Monoid`: a user's own associative operation."""

import inspect
import numbers
from collections.abc import Callable, Sequence
from typing import TypeVar

from treequery.errors import InputError
from treequery.inputs.cells import INT64
from treequery.queries import combiner

Stretch = TypeVar("Stretch", bound=tuple[float, ...])


class Monoid:
    """An associative operation on tuples of integers and floats, for `Along.fold`.

    Parameters
    ----------
    combine : function
        `combine(first, second)` gets two neighbouring stretches in route order, and returns their
        combination. It may use arithmetic, `if`, loops, `math` and global constants.
    identity : tuple of numbers
        What stands for no values. A field is an integer if its identity and its column are, and
        then wraps at 64 bits.

    Raises
    ------
    InputError
        If `combine` is not a plain function, or `identity` not a tuple of numbers.

    Notes
    -----
    Numba compiles it on first use, once for each object in each process, so keep the object.

    Examples
    --------
    >>> def then(first, second):  # x -> a * x + b, one after the other
    ...     return second[0] * first[0], second[0] * first[1] + second[1]
    >>> maps = tq.Tree.from_parents([-1, 0]).along([2, 3], [1, 0])
    >>> maps.fold(tq.Monoid(then, identity=(1, 0)), 0, 1)
    (6, 3)
    """

    def __init__(
        self, combine: Callable[[Stretch, Stretch], Stretch], identity: Sequence[float]
    ) -> None:
        function = getattr(combine, "py_func", combine)
        if not inspect.isfunction(function):
            raise InputError(f"a Monoid needs a plain Python function, not {combine!r}")
        if not (isinstance(identity, tuple | list) and identity and all(map(_is_field, identity))):
            raise InputError(f"the identity must be a tuple of int64s and floats, not {identity!r}")
        self.combine: Callable[..., tuple[float, ...]] = function
        self.identity = tuple(
            int(field) if isinstance(field, numbers.Integral) else float(field)
            for field in identity
        )
        self._combiner = combiner.Combiner(function, self.identity)


def combiner_of(monoid: Monoid) -> "combiner.Combiner":
    if not isinstance(monoid, Monoid):
        raise InputError(f"fold needs a Monoid(function, identity) first, not {monoid!r}")
    return monoid._combiner


def _is_field(value: object) -> bool:
    if isinstance(value, numbers.Integral):
        return INT64.min <= int(value) <= INT64.max
    return isinstance(value, numbers.Real)
