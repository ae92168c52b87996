"""Files and streams, the format that a name means, and text within the limits."""

# pathlib and gzip would add to the start-up of every command.
# ruff: noqa: PTH110, PTH112, PTH113, PTH116, PTH118, PTH119, PTH121, PTH122, PTH123

import contextlib
import io
import os
import sys
from collections.abc import Iterator
from typing import IO, Any, TypeAlias, TypeGuard, cast

from treequery.errors import InputError, MissingFileError
from treequery.limits import require_modest_inflation, require_room_for_text
from treequery.runtime import progress

FilePath: TypeAlias = str | os.PathLike[str]
Source: TypeAlias = FilePath | IO[bytes] | IO[str]

STANDARD_INPUT = "-"
BLOCK = 1 << 22  # characters

_OPENING = 4096  # characters
_BYTE_ORDER_MARK = "\ufeff"
_GZIP_LEVEL = 3
_GZIP_OPENING = b"\x1f\x8b"


class _Copy(os.PathLike[str]):
    """A temporary file that stands in for a stream, and goes by the stream's name."""

    def __init__(self, path: str, name: str) -> None:
        self._path, self.name = path, name

    def __fspath__(self) -> str:
        return self._path


class _OpenPipe(os.PathLike[str]):
    """The path of a pipe that is open already, since to open it again would wait for ever."""

    def __init__(self, path: FilePath, stream: IO[bytes]) -> None:
        self._path, self.stream = path, stream

    def __fspath__(self) -> str:
        return os.fspath(self._path)


def is_source(value: object) -> TypeGuard[Source]:
    """Whether it is a path or an open file. A pandas frame's `read` would be a column."""
    return isinstance(value, str | os.PathLike) or callable(getattr(value, "read", None))


def name_of(source: Source) -> str:
    if isinstance(source, str | os.PathLike) and not isinstance(source, _Copy):
        return "standard input" if source == STANDARD_INPUT else os.fspath(source)
    name = getattr(source, "name", None)
    return name if isinstance(name, str) and name else "the open file"


def is_gzip(path: FilePath) -> bool:
    return os.path.splitext(path)[1].lower() == ".gz"


def suffix(source: Source) -> str:
    """In lower case, without the dot, and before any `.gz`."""
    return os.path.splitext(name_of(source).lower().removesuffix(".gz"))[1][1:]


def is_folder(source: Source) -> bool:
    is_path = isinstance(source, str | os.PathLike) and source != STANDARD_INPUT
    return is_path and os.path.isdir(name_of(source))


def exists(path: str) -> bool:
    return path == STANDARD_INPUT or os.path.exists(path)


def is_same(path: str, other: FilePath) -> bool:
    if path == STANDARD_INPUT:
        return os.path.samestat(os.fstat(sys.stdin.fileno()), os.stat(other))
    return exists(path) and os.path.samefile(path, other)


def open_bytes(path: FilePath) -> contextlib.AbstractContextManager[IO[bytes]]:
    if isinstance(path, _OpenPipe):
        return contextlib.nullcontext(path.stream)
    if path == STANDARD_INPUT:
        return contextlib.nullcontext(sys.stdin.buffer)
    try:
        return open(path, "rb")
    except FileNotFoundError:
        raise MissingFileError("there is no such file") from None
    except IsADirectoryError:
        raise InputError("it is a folder: name a file in it") from None


@contextlib.contextmanager
def on_disk(source: Source, encoding: str | None = None) -> Iterator[FilePath]:
    """A path that can be read any number of times. A stream or a pipe is copied, in one pass."""
    with contextlib.ExitStack() as stack:
        stream: IO[Any]
        if isinstance(source, str | os.PathLike):
            if source != STANDARD_INPUT and (os.path.isfile(source) or os.path.isdir(source)):
                yield source
                return
            stream = stack.enter_context(open_bytes(source))
        else:
            stream = source
        import tempfile

        folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="treequery-"))
        yield _Copy(_copy_into(folder, stream, encoding), name_of(source))


@contextlib.contextmanager
def peeked(source: Source, encoding: str | None = None) -> Iterator[tuple[FilePath, bytes]]:
    """A path that can be read once, and its first bytes. A pipe may be long, so is not copied."""
    if is_folder(source):
        yield name_of(source), b""
    elif isinstance(source, str | os.PathLike):
        with open_bytes(source) as stream:
            first_bytes = stream.peek(_OPENING) if hasattr(stream, "peek") else b""
            can_reopen = source == STANDARD_INPUT or os.path.isfile(source)
            yield source if can_reopen else _OpenPipe(source, stream), first_bytes
    else:
        with on_disk(source, encoding) as path, peeked(path) as found:
            yield found


def _copy_into(folder: str, stream: IO[Any], encoding: str | None) -> str:
    try:
        block = stream.read(BLOCK)
        if isinstance(block, str) and encoding is not None:
            raise InputError("encoding does not apply to a file that is open as text")
        # An open file's name does not say whether its reader has unpacked it.
        path = os.path.join(folder, "copy.gz" if block[:2] == _GZIP_OPENING else "copy")
        with open(path, "wb") as copy:
            while block:
                copy.write(block.encode() if isinstance(block, str) else block)
                block = stream.read(BLOCK)
    except ValueError as error:  # it is closed, or is not in the encoding that it was opened with
        raise InputError(str(error)) from None
    return path


def _size(file: IO[bytes]) -> int:
    """0 where it is not known."""
    return os.fstat(file.fileno()).st_size if file.seekable() else 0


@contextlib.contextmanager
def _unpacking(file: IO[bytes], path: FilePath) -> Iterator[IO[bytes]]:
    if not is_gzip(path):
        yield file
        return
    import gzip
    import zlib

    try:
        yield cast(IO[bytes], gzip.GzipFile(fileobj=file))
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"the gzip file is damaged: {error}") from None


@contextlib.contextmanager
def _decoding(file: IO[bytes], encoding: str | None, errors: str) -> Iterator[io.TextIOWrapper]:
    try:
        reader = io.TextIOWrapper(file, encoding or "utf-8", errors)
    except (LookupError, TypeError):
        raise InputError(f"Python knows no text encoding {encoding!r}") from None
    try:
        yield reader
    except UnicodeError as error:
        near = ""
        if isinstance(error, UnicodeDecodeError):
            near = f" (at {error.object[max(error.start - 20, 0) : error.end + 10]!r})"
        raise InputError(
            f"the encoding is not {encoding or 'UTF-8'}{near}: name the right one with encoding="
            " (--encoding), such as cp1252 or utf-16, or save the file as UTF-8"
        ) from None
    finally:
        reader.detach()


def opening(path: FilePath, encoding: str | None) -> str:
    """The first characters of a file of any kind, from the first that is not blank."""
    with (
        open_bytes(path) as raw,
        _unpacking(raw, path) as file,
        _decoding(file, encoding, "replace") as reader,
    ):
        return reader.read(_OPENING).removeprefix(_BYTE_ORDER_MARK).lstrip()


def blocks(
    path: FilePath,
    kept: bool = True,
    encoding: str | None = None,
    errors: str = "strict",
    any_length: bool = False,
) -> Iterator[str]:
    """The text of a file, with any line end as `\\n`.

    `kept`: all of it must fit memory. `any_length`: a gzip file may inflate without limit.
    """
    with (
        open_bytes(path) as raw,
        _unpacking(raw, path) as file,
        _decoding(file, encoding, errors) as reader,
    ):
        size, total = _size(raw), 0
        while text := reader.read(BLOCK):
            text = text if total else text.removeprefix(_BYTE_ORDER_MARK)
            total += len(text)
            if not any_length:
                require_modest_inflation(raw.tell() if size else total, total)
            if kept:
                require_room_for_text(max(total, size))
            if size:
                progress.report(f"reading {os.path.basename(name_of(path))}", raw.tell() / size)
            yield text


def packing(file: IO[bytes], path: FilePath) -> contextlib.AbstractContextManager[IO[bytes]]:
    """What to write text to: the file, through gzip if its path says so."""
    if not is_gzip(path):
        return contextlib.nullcontext(file)
    import gzip

    return cast(IO[bytes], gzip.GzipFile("", "wb", _GZIP_LEVEL, file, mtime=0))


def whole_text(path: FilePath, encoding: str | None = None) -> bytearray:
    """All of a text file, as UTF-8."""
    content = bytearray()
    for text in blocks(path, encoding=encoding):
        content += text.encode()
    return content


def whole_bytes(path: FilePath) -> bytes | bytearray:
    """All of a file that should be ASCII. A plain one is read in one call, without the GIL."""
    if is_gzip(path) or not (path == STANDARD_INPUT or os.path.isfile(path)):
        return whole_text(path)  # a named pipe must be opened only once
    with open_bytes(path) as raw:
        if not (size := _size(raw)):
            return whole_text(path)
        require_room_for_text(size)
        return raw.read()
