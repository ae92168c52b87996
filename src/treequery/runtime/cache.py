"""The disk cache of compiled kernels, in place of Numba's own.

Numba's cache misses a change to a callee in another file, shares one index file between racing
processes, fails on a damaged file and cannot hold closures. This one keeps one self-checking file
for each kernel and signature, stamped with all compiled source. Any doubt is a miss.
"""

import contextlib
import functools
import hashlib
import pickle
import sys
import uuid
from pathlib import Path
from typing import Any

import llvmlite
import numba
import numpy as np
from numba.core import config, serialize
from numba.core.caching import CompileResultCacheImpl
from numba.core.compiler import CompileResult

from treequery.runtime import progress

COMPILED_FOLDERS = ("kernels", "runtime")


def _stamp() -> bytes:
    digest = hashlib.sha256(f"{numba.__version__} {llvmlite.__version__} {np.__version__}".encode())
    for folder in COMPILED_FOLDERS:
        for source in sorted((Path(__file__).parents[1] / folder).glob("*.py")):
            digest.update(source.read_bytes())
    return digest.digest()


_STAMP = _stamp()  # at import, so that it describes the code that this process runs


def _seal(payload: bytes) -> bytes:
    return hashlib.sha256(_STAMP + payload).digest()


@functools.cache
def _folder() -> Path | None:
    """Where Numba would cache: NUMBA_CACHE_DIR, beside the source, or the user's cache folder."""
    try:
        return Path(CompileResultCacheImpl(_stamp).locator.get_cache_path())
    except RuntimeError:  # none is writable
        return None


class KernelCache:
    """What a Numba dispatcher asks of its cache."""

    def __init__(self, name: str) -> None:
        self._name = name

    @property
    def cache_path(self) -> Path | None:
        return _folder()

    def _file(self, signature: Any, codegen: Any) -> Path | None:
        key = repr((signature, codegen.magic_tuple(), sys.version, config.BOUNDSCHECK))
        folder = _folder()
        digest = hashlib.sha256(key.encode()).hexdigest()[:24]
        return folder and folder / f"{self._name}.{digest}.nbc"

    def load_overload(self, signature: Any, context: Any) -> Any:
        content = b""
        if file := self._file(signature, context.codegen()):
            with contextlib.suppress(OSError):
                content = file.read_bytes()
        seal, payload = content[: len(_STAMP)], content[len(_STAMP) :]
        if seal == _seal(payload):
            # Kernels do not use Numba's runtime, so the slow `context.refresh()` is not needed.
            return CompileResult._rebuild(context, *pickle.loads(payload))
        progress.report(progress.COMPILING, 0)
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if file := self._file(signature, compiled.codegen):
            payload = serialize.dumps(compiled._reduce())
            draft = file.with_suffix(f".{uuid.uuid4().hex}")
            with contextlib.suppress(OSError):  # a full disk only costs the next run some time
                try:
                    draft.write_bytes(_seal(payload) + payload)
                    draft.replace(file)
                finally:
                    draft.unlink(missing_ok=True)
