"""`@kernel` and `@inline`, the two marks of compiled code."""

import itertools
from collections.abc import Callable, Mapping
from typing import Annotated, Any, Generic, ParamSpec, TypeVar

import numpy as np

from treequery.runtime import entry
from treequery.runtime.entry import match
from treequery.runtime.lazy import lazy
from treequery.runtime.machine_code import Function, address_of_code, inline
from treequery.runtime.types import Array, Declared, Int64s, Object, OneOf

__all__ = ["KERNELS", "Kernel", "brief_kernel", "inline", "kernel"]

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")

KERNELS: "list[Kernel[..., Any]]" = []  # those that have been imported and can be stored


class Kernel(Function, Generic[Parameters, Result]):
    """A compiled function that Python calls.

    A closure needs a `label` that tells it from its siblings, or None if it is never to be stored.
    `fixed` settles some of its `OneOf`s. A `brief` kernel keeps the GIL, so it may touch objects.
    """

    def __init__(
        self,
        function: Callable[Parameters, Result],
        label: str | None = "",
        fixed: Mapping[OneOf, np.dtype[Any]] | None = None,
        brief: bool = False,
    ) -> None:
        super().__init__(function, label, brief)
        self._fixed = dict(fixed or {})
        if label is not None:
            KERNELS.append(self)

    def __call__(self, *arguments: Parameters.args, **_: Parameters.kwargs) -> Result:
        result: Result = self._built_in(*arguments, **_)
        return result

    @lazy
    def variants(self) -> list[Declared]:
        """Each is a tuple of the parameters."""
        annotations = dict(self.function.__annotations__)
        annotations.pop("return", None)
        declared = Declared(tuple, fields=tuple(map(Declared.of, annotations.values())))
        free = [choice for choice in dict.fromkeys(declared.choices()) if choice not in self._fixed]
        return [
            declared.chosen(self._fixed | dict(zip(free, dtypes, strict=True)))
            for dtypes in itertools.product(*(choice.dtypes for choice in free))
        ]

    @lazy
    def _checklist(self) -> Array:
        return entry.checklist(self.variants)

    @lazy
    def _first_checklist(self) -> Array:
        return entry.checklist([one._replace(fields=one.fields[:1]) for one in self.variants])

    @lazy
    def _built_in(self) -> Any:
        if len(self.variants) == 1:  # no need to ask `_match`, which is such a kernel itself
            self._checklist["code"][-1] = address_of_code(self, 0)
        return entry.built_in(self._checklist, self._load_and_call)

    def _load(self, lines: Array, arguments: tuple[Any, ...], words: Array) -> Any:
        """The CALL line that fits the arguments, with its machine code."""
        at = _match(lines, arguments, words)  # type: ignore[arg-type]
        if at < 0:
            given = ", ".join(map(_describe, arguments))
            raise TypeError(f"the kernel {self.name} is not declared for ({given})")
        if not lines[at]["code"]:
            variant = np.count_nonzero(lines["kind"][:at] == entry.CALL)
            lines[at]["code"] = address_of_code(self, int(variant))
        return lines[at]

    def _load_and_call(self, *arguments: Any) -> Any:
        self._load(self._checklist, arguments, np.empty(entry.MOST_WORDS, np.int64))
        return self._built_in(*arguments)

    def hold(self, first: object) -> Array:
        """Words for another kernel to `invoke`: this one's code, then its first argument.

        The caller keeps `first` alive.
        """
        words = np.empty(1 + entry.word_count(self.variants[0].fields[0]), np.int64)
        words[0] = self._load(self._first_checklist, (first,), words[1:])["code"]
        return words

    def bind(self, first: object, keep: object = None) -> Callable[..., Any]:
        """A built-in function, for a kernel whose second parameter is the tuple of its arguments.

        The first is checked only now, so a call costs a few tens of nanoseconds. The function
        keeps it alive, and `keep` too.
        """
        words, lines = self.hold(first), np.zeros(2, entry.LINE)
        lines["kind"], lines["code"] = (entry.OBJECT, entry.CALL), words[0]
        lines["held"] = words[1:].ctypes.data
        bound: Callable[..., Any] = entry.built_in(lines, None, words, first, keep)
        return bound


def kernel(function: Callable[Parameters, Result]) -> Kernel[Parameters, Result]:
    return Kernel(function)


def brief_kernel(function: Callable[Parameters, Result]) -> Kernel[Parameters, Result]:
    return Kernel(function, brief=True)


def _describe(given: object) -> str:
    if isinstance(given, np.ndarray):
        layout = "" if given.flags.c_contiguous else "strided "
        return f"{layout}{given.dtype}[{', '.join(':' * given.ndim)}]"
    if isinstance(given, tuple):
        return f"{type(given).__name__}({', '.join(map(_describe, given))})"
    return type(given).__name__


@brief_kernel
def _match(lines: Annotated[Array, entry.LINE], arguments: Object, words: Int64s) -> int:
    return match(lines, arguments, words)
