"""Bytes on disk: which format a name means, text within the limits, and writes that are whole."""

import contextlib
import gzip
import io
import os
import shutil
import sys
import uuid
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any, TypeAlias

from treequery.errors import InputError, MissingFileError
from treequery.limits import require_modest_inflation, require_room_for_text
from treequery.runtime import progress

FilePath: TypeAlias = str | os.PathLike[str]

STANDARD_INPUT = "-"
BLOCK = 1 << 22  # characters


def is_gzip(path: FilePath) -> bool:
    return Path(path).suffix.lower() == ".gz"


def suffix(path: FilePath) -> str:
    """In lower case, without the dot, and before any `.gz`."""
    return Path(Path(path).stem if is_gzip(path) else path).suffix[1:].lower()


def name_of(path: FilePath) -> str:
    return "standard input" if path == STANDARD_INPUT else os.fspath(path)


def exists(path: str) -> bool:
    return path == STANDARD_INPUT or os.path.exists(path)  # noqa: PTH110 (any text may be tried)


def is_same(path: str, other: FilePath) -> bool:
    if path == STANDARD_INPUT:
        return os.path.samestat(os.fstat(sys.stdin.fileno()), Path(other).stat())
    return exists(path) and Path(path).samefile(other)


def open_bytes(path: FilePath) -> contextlib.AbstractContextManager[IO[bytes]]:
    if path == STANDARD_INPUT:
        return contextlib.nullcontext(sys.stdin.buffer)
    try:
        return Path(path).open("rb")
    except FileNotFoundError:
        raise MissingFileError("there is no such file") from None


def _size(file: IO[bytes]) -> int:
    """0 where it is not known."""
    return os.fstat(file.fileno()).st_size if file.seekable() else 0


def blocks(path: FilePath, kept: bool = True) -> Iterator[str]:
    """The text of a UTF-8 file, with any line end as `\\n`. `kept`: all of it must fit memory."""
    with open_bytes(path) as raw:
        size, total = _size(raw), 0
        source: Any = gzip.GzipFile(fileobj=raw) if is_gzip(path) else raw
        reader = io.TextIOWrapper(source, encoding="utf-8-sig")
        try:
            while text := reader.read(BLOCK):
                total += len(text)
                if kept:
                    require_modest_inflation(raw.tell() if size else total, total)
                    require_room_for_text(max(total, size))
                if size:
                    progress.report(f"reading {Path(name_of(path)).name}", raw.tell() / size)
                yield text
        except UnicodeDecodeError as error:
            near = error.object[max(error.start - 20, 0) : error.end + 10]
            raise InputError(f"the encoding is not UTF-8 (at {near!r}): save it as UTF-8") from None
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise InputError(f"the gzip file is damaged: {error}") from None
        finally:
            reader.detach()


def whole_text(path: FilePath) -> bytearray:
    """All of a text file, as UTF-8."""
    content = bytearray()
    for text in blocks(path):
        content += text.encode()
    return content


def whole_bytes(path: FilePath) -> bytes | bytearray:
    """All of a file that should be ASCII. A plain one is read in one call, without the GIL."""
    with open_bytes(path) as raw:
        if not (size := _size(raw)) or is_gzip(path):
            return whole_text(path)
        require_room_for_text(size)
        return raw.read()


@contextlib.contextmanager
def replacing(path: FilePath) -> Iterator[IO[bytes]]:
    """A file that takes the place of `path` when the block ends well, and else never appears."""
    if Path(path).exists() and not Path(path).is_file():  # a pipe or a device
        with Path(path).open("wb") as stream:
            yield stream
        return
    target = Path(path).resolve()
    draft = target.with_name(f".treequery-{uuid.uuid4().hex}.part")
    try:
        if target.exists():
            target.open("ab").close()  # a file that may not be written may not be replaced
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        if error.errno and error.filename in (None, str(draft)):
            error.filename = os.fspath(path)
        raise
    finally:
        with contextlib.suppress(OSError):
            draft.unlink()
