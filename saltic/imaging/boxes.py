"""The boxes that a JPEG XL container is made of, as ISO/IEC 14496-12 lays them out."""

from collections.abc import Iterator
from typing import NamedTuple

BARE_JPEG_XL = b"\xff\x0a"
"""The start of a codestream, which has no boxes."""


class Box(NamedTuple):
    kind: bytes
    start: int
    body: int
    """Where its content starts."""
    end: int


def boxes(data: bytes | bytearray) -> Iterator[Box]:
    start = 0
    while start < len(data) and not data.startswith(BARE_JPEG_XL):
        length, body = int.from_bytes(data[start : start + 4]), start + 8
        if length == 1:  # the length follows, in eight bytes
            length, body = int.from_bytes(data[body : body + 8]), body + 8
        end = start + length if length else len(data)
        yield Box(bytes(data[start + 4 : start + 8]), start, body, end)
        start = end
