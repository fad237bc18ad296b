"""Reading WARC, ARC and WACZ files, as one stream of the records that may matter."""

import gzip
import io
import mmap
import re
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import IO, Any

import urllib3
from warcio.archiveiterator import ArchiveIterator
from warcio.bufferedreaders import ChunkedDataReader
from warcio.exceptions import ArchiveLoadFailed
from warcio.recordloader import ArcWarcRecordLoader
from warcio.statusandheaders import StatusAndHeadersParserException

from saltic import imaging
from saltic.crawler.extraction.urls import is_data, resolve
from saltic.errors import SalticError

MAX_PAYLOAD_BYTES = 256 * 2**20
"""Unpacked. Well above any picture or page that a web server sends."""

HEAD_BYTES = 64 * 2**10

_GZIP, _ZIP = b"\x1f\x8b", b"PK\x03\x04"
_SIGNATURES = (b"WARC/", b"filedesc://")
_SUFFIXES = (".warc", ".warc.gz", ".arc.gz", ".wacz")
_MEMBER = re.compile(r"\.w?arc(?:\.gz)?$", re.IGNORECASE)
_STORED_MEMBER = re.compile(rb"PK\x03\x04.{4}\0\0.{16}(..)(..)archive/[\w.-]+arc", re.DOTALL)
_NO_PICTURE_TYPE = re.compile(r"video/|audio/|font/|script|pdf|zip")
_HTTP = ArcWarcRecordLoader(verify_http=False)
_DAMAGE = (ArchiveLoadFailed, StatusAndHeadersParserException, zipfile.BadZipFile, zlib.error)


class BrokenArchiveError(SalticError):
    """Raised once every whole record before the break has been given."""


@dataclass(frozen=True, slots=True)
class Record:
    """A response with its body, a redirect, or a revisit, which stands for an earlier response."""

    number: int
    """Its place among all the archive's records, from 1."""
    read_bytes: int
    url: str
    captured: datetime
    digest: str = ""
    content_type: str = ""
    body: bytes = b""
    too_large: bool = False
    redirect: str = ""
    revisits: str = ""
    """The URL of the response that it repeats."""


def is_archive(path: Path, head: bytes) -> bool:
    if head.startswith(_GZIP):
        try:
            head = zlib.decompressobj(wbits=31).decompress(head, 64)
        except zlib.error:
            head = b""
    return head.startswith(_SIGNATURES) or path.name.lower().endswith(_SUFFIXES)


def read_archive(path: Path, skip: int = 0) -> Iterator[Record]:
    """The records after the first `skip`."""
    number, url = 0, ""
    with path.open("rb") as file:
        try:
            for member in _members(file):
                stream = _Unpacked(member)
                for raw in ArchiveIterator(stream, arc2warc=True, no_record_parse=True):
                    record = _record(raw, number + 1, file.tell()) if number >= skip else None
                    _finish(raw)
                    number, url = number + 1, raw.rec_headers.get("WARC-Target-URI") or url
                    if record:
                        yield record
                stream.check_end()
        except (EOFError, gzip.BadGzipFile, *_DAMAGE) as error:
            is_cut = isinstance(error, EOFError) or not file.read(1)
            where = f"after record {number:,} ({url})" if url else "before its first capture"
            state = "cut off" if is_cut else "damaged"
            raise BrokenArchiveError(f"{state} {where}, by byte {file.tell():,}") from None


def _members(file: io.BufferedReader) -> Iterator[IO[bytes]]:
    if not file.peek(len(_ZIP)).startswith(_ZIP):
        yield file
    elif zipfile.is_zipfile(file):
        with zipfile.ZipFile(file) as package:
            for name in sorted(filter(_MEMBER.search, package.namelist())):
                try:
                    member = package.open(name)
                except (RuntimeError, NotImplementedError) as error:
                    raise BrokenArchiveError(str(error)) from None
                with member:
                    yield member
    else:
        # A cut-off WACZ has lost its directory, but its first WARC is stored in it unchanged.
        with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as view:
            found = _STORED_MEMBER.search(view)
            sizes = [int.from_bytes(size, "little") for size in found.groups()] if found else []
        if found:
            file.seek(found.end(2) + sum(sizes))
            yield file
        raise EOFError


class _Unpacked:
    """A WARC's plain bytes. warcio takes a cut for the end, and refuses a file gzipped whole."""

    def __init__(self, member: Any) -> None:
        is_packed = member.peek(len(_GZIP)).startswith(_GZIP)
        self._stream = gzip.GzipFile(fileobj=member) if is_packed else member
        self._last = b""
        self._break: Exception | None = None

    def read(self, size: int) -> bytes:
        try:
            data: bytes = b"" if self._break else self._stream.read1(size)
        except (EOFError, gzip.BadGzipFile, zlib.error) as error:
            self._break, data = error, b""
        self._last = data or self._last
        return data

    def check_end(self) -> None:
        if self._break or not self._last.endswith(b"\n"):
            raise self._break or EOFError


def _finish(raw: Any) -> None:
    """Read what is left of a record, and raise `EOFError` if it is not all there."""
    if raw.length is None:
        raise EOFError
    while raw.raw_stream.read(HEAD_BYTES):
        pass
    if raw.raw_stream.limit:
        raise EOFError


def _record(raw: Any, number: int, read_bytes: int) -> Record | None:
    headers = raw.rec_headers
    target = headers.get("WARC-Target-URI") or ""
    if raw.rec_type not in ("response", "resource", "revisit") or not target:
        return None
    http = _HTTP.load_http_headers(raw.rec_type, target, raw.raw_stream, raw.length)
    record = Record(
        number,
        read_bytes,
        resolve(target, target) or target,
        _date(headers.get("WARC-Date") or ""),
        (headers.get("WARC-Payload-Digest") or "").lower(),
        (http.get("Content-Type") if http else raw.content_type) or "",
    )
    status = http.get_statuscode() if http else "200"
    if status in ("301", "302", "303", "307", "308"):
        location = resolve(record.url, http.get("Location") or "")
        return replace(record, redirect=location) if location and not is_data(location) else None
    if raw.rec_type == "revisit":
        if status == "304" or "not-modified" in (headers.get("WARC-Profile") or ""):
            record = replace(record, digest="")
        earlier = resolve(record.url, headers.get("WARC-Refers-To-Target-URI") or "")
        return replace(record, revisits=earlier or record.url) if status < "400" else None
    body = (
        _body(raw.raw_stream, http or {}, record.content_type) if status in ("200", "203") else b""
    )
    if len(body) > MAX_PAYLOAD_BYTES:
        return replace(record, too_large=True)
    return replace(record, body=body) if body else None


def _body(block: Any, http: Any, content_type: str) -> bytes:
    """The payload as the server meant it, or nothing for a film, a script and the like."""
    is_chunked = "chunked" in (http.get("Transfer-Encoding") or "").lower()
    stream = ChunkedDataReader(block) if is_chunked else block
    body: bytes = stream.read(HEAD_BYTES)
    if _NO_PICTURE_TYPE.search(content_type) and not imaging.sniff(body):
        return b""
    body += stream.read(MAX_PAYLOAD_BYTES + 1 - len(body))
    if not (encoding := http.get("Content-Encoding")):
        return body
    # warcio's own decoding lacks zstd and has no bound on what it unpacks.
    packed = urllib3.HTTPResponse(
        io.BytesIO(body), {"Content-Encoding": encoding}, preload_content=False
    )
    try:
        return packed.read(MAX_PAYLOAD_BYTES + 1)
    except urllib3.exceptions.DecodeError:
        return body  # archivers that run in a browser keep the header, but store it unpacked


def _date(stamp: str) -> datetime:
    try:
        moment = datetime.fromisoformat(stamp)
    except ValueError:
        return datetime.now(UTC)
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
