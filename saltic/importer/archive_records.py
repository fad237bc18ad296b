"""What one record of a web archive holds: a body, a redirect, a revisit, or nothing of use."""

import io
import re
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import Any

from warcio.bufferedreaders import ChunkedDataReader
from warcio.recordloader import ArcWarcRecordLoader

from saltic import imaging
from saltic.crawler.extraction.urls import is_data, resolve
from saltic.crawler.reasons import OTHER_FILE
from saltic.imaging.limits import TOO_LARGE
from saltic.importer.logins import LoginDetector
from saltic.lazy_imports import import_lock

MAX_PAYLOAD_BYTES = 256 * 2**20
"""Unpacked. Well above any picture or page that a web server sends."""

HEAD_BYTES = 64 * 2**10

YEARS = range(1900, 3000)
"""When a capture may have been made. Arithmetic on times far outside them can overflow."""

SCREENSHOT = "crawler's screenshot"
CRAWLER_RECORD = "crawler's own record"
PARTIAL = "part of a file"
EMPTY = "empty response"

_HTTP = ArcWarcRecordLoader(verify_http=False)
_NO_PICTURE_TYPE = re.compile(r"video/|audio/|font/|script|zip")
_CONTENT_RANGE = re.compile(r"bytes (\d{1,15})-\d+/(\d{1,15})")
# Crawlers file what they make themselves under schemes of their own (`urn:view:`, `screenshot:`,
# `dns:`), except for Perma and Scoop, which give their screenshots these file names.
_FROM_A_SITE = re.compile(r"(?:https?|ftp):|file:(?!.*/(?:cap|screenshot)\.png$)", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Record:
    """A response, resource or revisit record. Only one field from `body` on is set."""

    number: int
    """Its place among all the archive's records, from 1."""
    read_bytes: int
    url: str
    captured: datetime
    digest: str = ""
    headers: dict[str, str] = field(default_factory=dict)
    """By their names in lower case. The values of a repeated header are lines of one text."""
    is_truncated: bool = False
    body: bytes = b""
    fault: tuple[str, str] | None = None
    """The reason and the detail, for a response whose body cannot be had."""
    skipped: str = ""
    """Why it holds nothing to import, such as "HTTP 404"."""
    redirect: str = ""
    revisits: str = ""
    """The URL of the response that it repeats."""

    @property
    def content_type(self) -> str:
        return self.headers.get("content-type", "")


class RecordParser:
    """Turns warcio's records into `Record`s. It must be shown one archive's records in order."""

    def __init__(self, logins: LoginDetector) -> None:
        self._logins = logins
        self._partial: tuple[str, bytearray] = ("", bytearray())

    def parse(self, raw: Any, number: int, read_bytes: int) -> Record | None:
        """Parse a record. One that holds no URL's content, such as a request, gives None."""
        fields = raw.rec_headers
        target = fields.get("WARC-Target-URI") or ""
        if raw.rec_type not in ("request", "response", "resource", "revisit") or not target:
            return None
        url = resolve(target, target) or target
        status, headers = _http_head(raw, target)
        if raw.rec_type == "request":
            self._logins.request(url, headers, raw.raw_stream.read(HEAD_BYTES))
            return None
        record = Record(
            number,
            read_bytes,
            url,
            _date(fields.get("WARC-Date") or ""),
            (fields.get("WARC-Payload-Digest") or "").lower(),
            headers,
            is_truncated=bool(fields.get("WARC-Truncated")),
        )
        record = self._with_content(record, raw, status)
        if url.startswith("http"):
            self._logins.response(url, headers, record.body)
        return record

    def _with_content(self, record: Record, raw: Any, status: str) -> Record:
        if not _FROM_A_SITE.match(record.url):
            is_picture = record.content_type.startswith("image/")
            return replace(record, skipped=SCREENSHOT if is_picture else CRAWLER_RECORD)
        if status in ("301", "302", "303", "307", "308"):
            location = resolve(record.url, record.headers.get("location", ""))
            if location and not is_data(location):
                return replace(record, redirect=location)
        elif raw.rec_type == "revisit" and status < "400":
            return _revisit(record, raw.rec_headers, status)
        elif status in ("200", "203", "206"):
            return self._with_body(record, raw, is_range=status == "206")
        return replace(record, skipped=f"HTTP {status}")

    def _with_body(self, record: Record, raw: Any, *, is_range: bool) -> Record:
        is_chunked = "chunked" in record.headers.get("transfer-encoding", "").lower()
        stream = ChunkedDataReader(raw.raw_stream) if is_chunked else raw.raw_stream
        body: bytes = stream.read(HEAD_BYTES)
        if _NO_PICTURE_TYPE.search(record.content_type) and not imaging.sniff(body):
            return replace(record, skipped=OTHER_FILE)
        body += stream.read(MAX_PAYLOAD_BYTES + 1 - len(body))
        if is_range and not (body := self._completed(record, body)):
            return replace(record, skipped=PARTIAL)
        body = _decoded(body, record.headers.get("content-encoding", ""))
        if len(body) > MAX_PAYLOAD_BYTES:
            return replace(record, fault=(TOO_LARGE, f"over {MAX_PAYLOAD_BYTES // 2**20} MB"))
        if body and raw.rec_headers.get("WARC-Segment-Number"):
            return replace(record, fault=("segmented record", "its continuation is not read"))
        return replace(record, body=body, skipped="" if body else EMPTY)

    def _completed(self, record: Record, part: bytes) -> bytes:
        """The whole file, if this range is all of it or ends a run of ranges from its start."""
        span = _CONTENT_RANGE.match(record.headers.get("content-range", ""))
        if not span or int(span[2]) > MAX_PAYLOAD_BYTES:
            return b""
        start, total = int(span[1]), int(span[2])
        if start == 0:
            self._partial = record.url, bytearray()
        url, held = self._partial
        if url != record.url or start > len(held):
            return b""
        held[start:] = part
        return bytes(held) if len(held) == total else b""


def _http_head(raw: Any, target: str) -> tuple[str, dict[str, str]]:
    """The final status and headers. A record without HTTP, such as a resource, counts as a 200."""
    http = _HTTP.load_http_headers(raw.rec_type, target, raw.raw_stream, raw.length)
    # "100 Continue" and "103 Early Hints" come before the real response, in the same record.
    while http and http.get_statuscode() in ("100", "102", "103") and raw.raw_stream.limit:
        http = _HTTP.load_http_headers(raw.rec_type, target, raw.raw_stream, raw.length)
    if not http:
        return "200", {"content-type": raw.content_type or ""}
    values: dict[str, list[str]] = {}
    for name, value in http.headers:
        values.setdefault(name.lower(), []).append(value)
    return http.get_statuscode(), {name: "\n".join(each) for name, each in values.items()}


def _revisit(record: Record, fields: Any, status: str) -> Record:
    if status == "304" or "not-modified" in (fields.get("WARC-Profile") or ""):
        record = replace(record, digest="")
    # WARC 1.0 puts a URI in angle brackets, which warcio takes off the target only.
    earlier = resolve(record.url, (fields.get("WARC-Refers-To-Target-URI") or "").strip("<>"))
    return replace(record, revisits=earlier or record.url)


def _decoded(body: bytes, encoding: str) -> bytes:
    if not encoding:
        return body
    with import_lock:
        import urllib3  # warcio's own decoding lacks zstd and has no bound on what it unpacks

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
    if moment.year not in YEARS:
        return datetime.now(UTC)
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
