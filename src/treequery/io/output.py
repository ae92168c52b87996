"""Where bytes go: a file that appears whole or not at all, or a stream that loses none."""

# pathlib and shutil would add to the start-up of every command.
# ruff: noqa: PTH101, PTH105, PTH108, PTH110, PTH113, PTH114, PTH115, PTH116, PTH118, PTH120, PTH123

import contextlib
import io
import os
import stat
import sys
from collections.abc import Iterator
from typing import IO

from treequery.errors import InputError

STANDARD_OUTPUT = "-"

_MOST_LINKS = 40  # in a chain, as on Linux


def _buffered(descriptor: int) -> IO[bytes]:
    """A raw write may take only some of its bytes. A buffered one takes them all, or raises."""
    return open(descriptor, "wb", closefd=False)


@contextlib.contextmanager
def standard_output() -> Iterator[IO[bytes]]:
    """Standard output for bytes. All are written when the block ends, or it raises `OSError`."""
    stream = getattr(sys.stdout, "buffer", None)
    if stream is None:
        raise InputError("standard output is closed or takes only text: name a file to write")
    sys.stdout.flush()
    if isinstance(stream, io.RawIOBase):  # as under PYTHONUNBUFFERED
        with _buffered(stream.fileno()) as buffered:
            yield buffered
    else:
        yield stream
        stream.flush()


def _descriptor_named(path: str) -> int | None:
    """The descriptor of this process that a name such as `/dev/stdout` or `/dev/fd/3` means."""
    for _ in range(_MOST_LINKS):
        folder, name = os.path.split(path)
        if name.isdecimal() and os.path.realpath(folder) == os.path.realpath("/dev/fd"):
            return int(name)
        if not os.path.islink(path):
            break
        path = os.path.join(folder, os.readlink(path))
    return None


@contextlib.contextmanager
def _drafting(path: str) -> Iterator[IO[bytes]]:
    """Write beside the file under a hidden name, sync, and rename."""
    target = os.path.realpath(path)
    draft = os.path.join(os.path.dirname(target), f".treequery-{os.urandom(16).hex()}.part")
    replaces = os.path.exists(target)
    try:
        if replaces:
            open(target, "ab").close()  # a file that may not be written may not be replaced
        with open(draft, "xb") as file:
            if replaces:
                os.chmod(draft, stat.S_IMODE(os.stat(target).st_mode))
            yield file
            file.flush()
            os.fsync(file.fileno())
        os.replace(draft, target)
    except OSError as error:
        if error.errno and error.filename in (None, draft):
            error.filename = path
        raise
    finally:
        with contextlib.suppress(OSError):
            os.unlink(draft)


def replacing(path: str | os.PathLike[str]) -> contextlib.AbstractContextManager[IO[bytes]]:
    """A file that takes the place of `path` when the block ends well, and else never appears.

    What cannot be replaced is written to as it is: `-`, an open descriptor, a pipe or a device.
    """
    if path == STANDARD_OUTPUT:
        return standard_output()
    path = os.fspath(path)
    if (descriptor := _descriptor_named(path)) is not None:
        return _buffered(descriptor)  # to open it again would empty a file that `>>` appends to
    if os.path.exists(path) and not os.path.isfile(path):
        return open(path, "wb")
    return _drafting(path)
