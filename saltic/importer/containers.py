"""The wrappings of an archive's records, zip and gzip, and finding a record again after damage."""

import io
import mmap
import re
import zipfile
import zlib
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from typing import IO

from saltic.hidden_files import is_hidden
from saltic.importer.zips import DAMAGE

RECORD_START = re.compile(
    rb"WARC/[01]\.\d+\r?\n|^\w+:\S+ [\d.]+ \d{14} \S+ (?:(?:\S+ ){5})?\d+\r?\n", re.MULTILINE
)
"""The first line of a WARC record, or of a record of ARC 1 or 2."""

_GZIP, _ZIP = b"\x1f\x8b\x08", b"PK\x03\x04"
_MEMBER = re.compile(r"\.w?arc(?:\.gz)?$|\.wacz$", re.IGNORECASE)
_MAX_NESTING = 3
_STORED_MEMBER = re.compile(rb"PK\x03\x04.{4}\0\0.{16}(..)(..)archive/[\w.-]+arc", re.DOTALL)
_BLOCK_BYTES = 32 * 2**10
_LINE_BYTES = 4096  # enough of a record, packed or not, to hold its first line


def unpacked_start(data: bytes) -> bytes:
    """The first few thousand bytes of data that may be gzipped."""
    try:
        return _inflater().decompress(data, _LINE_BYTES) if data.startswith(_GZIP) else data
    except zlib.error:
        return b""


def members(file: io.BufferedReader) -> Iterator[IO[bytes]]:
    """The WARC and ARC files in a WACZ, or else the file itself."""
    if not file.peek(len(_ZIP)).startswith(_ZIP):
        yield file
    elif zipfile.is_zipfile(file):
        yield from _packaged(file, _MAX_NESTING)
    else:
        # A cut-off WACZ has lost its directory, but its WARCs are stored in it unchanged.
        with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as view:
            found = _STORED_MEMBER.search(view)
            sizes = [int.from_bytes(size, "little") for size in found.groups()] if found else []
        if found:
            file.seek(found.end(2) + sum(sizes))
            yield file
        raise EOFError


def _packaged(file: IO[bytes], levels: int) -> Iterator[IO[bytes]]:
    """The archives in a WACZ, which may itself be a package of several WACZ files."""
    with zipfile.ZipFile(file) as package:
        names = [name for name in package.namelist() if not is_hidden(name.rpartition("/")[2])]
        if not (names := sorted(filter(_MEMBER.search, names))) or not levels:
            raise OSError(0, "the package holds no WARC or ARC file")
        for name in names:
            entry, is_package = package.getinfo(name), name.lower().endswith(".wacz")
            if is_package or name.lower().endswith(".gz"):
                # Each record has a checksum. That of the whole would cost the last ones too.
                entry.CRC = None  # type: ignore[assignment]
            try:
                member = package.open(entry)
            except (RuntimeError, NotImplementedError) as error:
                raise OSError(0, str(error)) from None
            with member:
                yield from _packaged(member, levels - 1) if is_package else [member]


class Unpacked:
    """A WARC's plain bytes from the file's position on, up to its end or to a break.

    warcio takes a cut for the end, and refuses a file gzipped whole. `gzip` does not tell where
    its members begin, and hands out their last bytes before it has tested the checksum.
    """

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._start = file.tell()
        self._input = file.read(_BLOCK_BYTES)
        self.is_packed = self._input.startswith(_GZIP)
        self._inflater = _inflater()
        self._gzip_starts = deque([(0, self._start)])  # in the plain bytes, and in the file
        self._given = 0
        self._last = b""
        self._break: Exception | None = None

    def read(self, size: int) -> bytes:
        try:
            data = b"" if self._break else self._next(size)
        except DAMAGE as error:
            self._break, data = error, b""
        self._given += len(data)
        self._last = data or self._last
        return data

    def check_end(self) -> None:
        if self._break or not self._last.endswith(b"\n"):
            raise self._break or EOFError

    def position_of(self, offset: int) -> int:
        """Where the record at this offset of the plain bytes is in the file. Offsets ascend."""
        starts = self._gzip_starts
        while len(starts) > 1 and starts[1][0] <= offset:
            starts.popleft()
        return starts[0][1] if self.is_packed else self._start + offset

    def _next(self, size: int) -> bytes:
        if not self.is_packed:
            data, self._input = self._input, b""
            return data or self._file.read(size)
        while True:
            self._input = self._input or self._file.read(_BLOCK_BYTES)
            at_end = not self._input
            if self._inflater.eof:
                if at_end:
                    return b""
                self._input = self._input.lstrip(b"\0")  # tapes pad their files
                if not self._input:
                    continue
                self._inflater = _inflater()
                self._gzip_starts.append((self._given, self._file.tell() - len(self._input)))
            data = self._inflater.decompress(self._input, size)
            self._input = self._inflater.unused_data or self._inflater.unconsumed_tail
            if data:
                return data
            if at_end and not self._inflater.eof:
                raise EOFError


def seek_record(file: IO[bytes], position: int, is_packed: bool) -> bool:
    """Go to the first record that begins after `position`, if there is one."""
    with suppress(*DAMAGE):
        file.seek(position)
        window = file.read(_LINE_BYTES)
        while len(window) > 1:
            more = file.read(_BLOCK_BYTES)
            window += more
            # What begins near the window's end is examined in the next, where it is whole.
            end = len(window) - (_LINE_BYTES if more else 0)
            if (start := next(_record_starts(window, is_packed), end)) < end:
                file.seek(position + start)
                return True
            position, window = position + end - 1, window[end - 1 :]
    return False


def _record_starts(window: bytes, is_packed: bool) -> Iterator[int]:
    """Where records begin in the window, after its first byte."""
    for found in (re.compile(_GZIP) if is_packed else RECORD_START).finditer(window, 1):
        if RECORD_START.match(unpacked_start(window[found.start() :][:_LINE_BYTES])):
            yield found.start()


def _inflater() -> "zlib._Decompress":
    return zlib.decompressobj(wbits=31)
