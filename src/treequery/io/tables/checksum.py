"""A checksum that stands in a Parquet file's metadata and covers every byte of the file.

It is the CRC-32 of the file with the checksum's own digits as zeros, so it is quick, depends on no
library's view of the cells, and is verified before any parser sees a damaged byte.
"""

import os
import re
import zlib
from typing import IO, Literal

_PREFIX = "treequery-crc32:"
BLANK = f"{_PREFIX}{0:08x}:{0:016x}"  # the CRC and the file's size, before they are filled in

_PATTERN = re.compile(rf"{_PREFIX}([0-9a-f]{{8}}):([0-9a-f]{{16}})".encode())
_TRAILER = 8  # bytes: the size of the footer, which holds the metadata, and then `PAR1`
_BLOCK = 1 << 18


def fill_in(content: bytearray) -> None:
    """Finish a file whose last metadata value holds `BLANK`."""
    at = content.rindex(BLANK.encode())
    place = slice(at, at + len(BLANK))
    content[place] = f"{_PREFIX}{0:08x}:{len(content):016x}".encode()
    content[place] = f"{_PREFIX}{zlib.crc32(content):08x}:{len(content):016x}".encode()


def verify(file: IO[bytes]) -> Literal["absent", "intact", "damaged", "rewritten"]:
    """A file of another size was rewritten, by a program that copied the metadata."""
    size = file.seek(0, os.SEEK_END)
    file.seek(max(size - _TRAILER, 0))
    trailer = file.read()
    footer_start = size - _TRAILER - int.from_bytes(trailer[:4], "little")
    if footer_start < 0 or not trailer.endswith(b"PAR1"):
        return "absent"
    file.seek(footer_start)
    footer = bytearray(file.read())
    found = _PATTERN.match(footer, max(footer.rfind(_PREFIX.encode()), 0))
    if found is None:
        return "absent"
    stated_crc, stated_size = int(found[1], 16), int(found[2], 16)
    if stated_size != size:
        return "rewritten"
    footer[slice(*found.span(1))] = b"0" * len(found[1])
    file.seek(0)
    crc = 0
    for start in range(0, footer_start, _BLOCK):
        crc = zlib.crc32(file.read(min(_BLOCK, footer_start - start)), crc)
    return "intact" if zlib.crc32(footer, crc) == stated_crc else "damaged"
