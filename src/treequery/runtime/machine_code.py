"""Find a function's machine code: in the wheel's library, in the cache on disk, or by compiling.

Its symbol has a stamp of its module's source and of all that the module imports from the package.
"""

import _thread
import contextlib
import ctypes
import functools
import os
import re
import zlib
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np

from treequery.runtime import progress

Compiled = TypeVar("Compiled", bound=Callable[..., Any])

_SOURCES = os.path.dirname(os.path.dirname(os.path.dirname(__file__)))
# With two dots, it is not taken for an extension module by tools that walk a package.
LIBRARY = os.path.join(os.path.dirname(__file__), "kernels.built.so")
_IMPORT = re.compile(rb"\nfrom (treequery\.(?:kernels|runtime)\S*) import (\([^)]*|.*)")

_lock = _thread.RLock()
if hasattr(os, "register_at_fork"):  # a child must not inherit the lock from a compiling thread
    os.register_at_fork(
        before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release
    )


class Function:
    """A Python function that is marked for compiling. `jit.Kernel` explains the options."""

    def __init__(self, function: Any, label: str | None = "", brief: bool = False) -> None:
        self.function, self.label, self.brief = function, label, brief
        self.name = ".".join(filter(None, (function.__module__, function.__name__, label)))
        if label is not None and not _has_library():
            _stamp(function.__module__)  # now, so that it describes the source that was imported

    def __call__(self, *arguments: Any) -> Any:
        return self.function(*arguments)

    def symbol(self, variant: int) -> str:
        stamp = _stamp(self.function.__module__)
        return f"{self.name}.{variant}.{stamp}".replace(".", "_")


def inline(function: Compiled) -> Compiled:
    """Mark a function that only kernels call."""
    return cast(Compiled, Function(function))


@functools.cache
def _read(module: str) -> tuple[bytes, list[str]]:
    """A module's source, and the modules that it imports."""
    try:
        with open(os.path.join(_SOURCES, *module.split(".")) + ".py", "rb") as file:
            source = file.read()
    except FileNotFoundError:  # a name that is no module
        return b"", []
    imported = []
    for package, names in (map(bytes.decode, found) for found in _IMPORT.findall(source)):
        is_folder = package.count(".") == 1
        imported += (
            [f"{package}.{name}" for name in re.findall(r"\w+", names)] if is_folder else [package]
        )
    return source, imported


def _checksum(content: bytes) -> str:
    return f"{zlib.crc32(content):08x}{zlib.adler32(content):08x}"


@functools.cache
def _stamp(module: str) -> str:
    modules = [module, "treequery.runtime.compiler"]
    for name in modules:
        modules += [other for other in _read(name)[1] if other not in modules]
    return _checksum(f"{object.__basicsize__} {[_sum_of(name) for name in modules]}".encode())


@functools.cache
def _sum_of(module: str) -> str:
    return _checksum(_read(module)[0])


def _checks_bounds() -> bool:
    return os.environ.get("NUMBA_BOUNDSCHECK", "0") not in ("", "0")


@functools.cache
def _has_library() -> bool:
    return os.path.exists(LIBRARY)


@functools.cache
def _library() -> ctypes.CDLL | None:
    """On x86-64, it is built for level 3: AVX2 and its contemporaries."""
    if _has_library() and not _checks_bounds():
        extensions = np.show_config("dicts")["SIMD Extensions"]
        usable = {*extensions["baseline"], *extensions.get("found", ())}
        if os.uname().machine != "x86_64" or usable & {"AVX2", "X86_V3"}:
            with contextlib.suppress(OSError):
                return ctypes.CDLL(LIBRARY)
    return None


def _cache_files(symbol: str) -> list[str]:
    """Where the cache may have this code, for this processor."""
    import llvmlite.binding as llvm

    processor = os.environ.get("NUMBA_CPU_NAME") or llvm.get_host_cpu_features().flatten()
    target = f"{llvm.get_process_triple()} {processor} {_checks_bounds()}"
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    folders = [os.path.join(os.path.dirname(__file__), "__pycache__"), f"{home}/treequery"]
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        folders = [chosen]
    return [os.path.join(folder, f"{symbol}.{_checksum(target.encode())}.o") for folder in folders]


def _from_cache(symbol: str) -> bytes | None:
    """A file ends in its own checksum. Any doubt is a miss."""
    for path in _cache_files(symbol):
        with contextlib.suppress(OSError), open(path, "rb") as file:
            code, _, checksum = file.read().rpartition(b" ")
            if code and checksum == _checksum(code).encode():
                return code
    return None


def _to_cache(symbol: str, code: bytes) -> None:
    for path in _cache_files(symbol):
        with contextlib.suppress(OSError):  # that only costs the next run some time
            os.makedirs(os.path.dirname(path), exist_ok=True)
            with open(path, "wb") as file:
                file.write(code + b" " + _checksum(code).encode())
            return


@functools.cache
def _loader() -> Any:
    import llvmlite.binding as llvm

    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    machine = llvm.Target.from_default_triple().create_target_machine()
    return llvm.create_mcjit_compiler(llvm.parse_assembly(""), machine)


def _load(symbol: str, code: bytes) -> int:
    import llvmlite.binding as llvm

    _loader().add_object_file(llvm.ObjectFileRef.from_data(code))
    _loader().finalize_object()
    return int(_loader().get_function_address(symbol))


def cached_code(function: Function, variant: int) -> bytes | None:
    """An object file, compiled if the cache lacks it. None if the code needs Numba to run."""
    symbol = function.symbol(variant)
    if (code := _from_cache(symbol)) is None:
        progress.report(progress.COMPILING, 0)
        from treequery.runtime import compiler

        if code := compiler.object_file(function, variant):
            _to_cache(symbol, code)
    return code


def address_of_code(function: Function, variant: int = 0) -> int:
    if function.label is not None:
        symbol = function.symbol(variant)
        if built := getattr(_library(), symbol, None):
            return ctypes.cast(built, ctypes.c_void_p).value or 0
    with _lock:
        if function.label is not None and (code := cached_code(function, variant)):
            return _loader().get_function_address(symbol) or _load(symbol, code)
        from treequery.runtime import compiler

        return int(compiler.c_function(function, variant).address)
