"""Scrapy's download handler for http and https.

The built-in handlers give no say over the address that a name resolved to. This one checks the
very address that each socket is about to connect to, so neither a redirect nor a DNS answer that
changes between check and use can lead it onto a private network.
"""

import asyncio
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Self

import aiohttp
import yarl
from scrapy.crawler import Crawler
from scrapy.http import Request, Response

from saltic.crawler import reasons
from saltic.crawler.harvest.visits import Ask
from saltic.crawler.policies import addresses
from saltic.crawler.reasons import Failed, Skipped
from saltic.imaging import limits, sniff

MAX_DOCUMENT_BYTES = 52_428_800  # the limit of the sitemap protocol
MIN_BYTES_PER_S = 20_000  # a download earns more time at this rate, so a large file is no timeout
_MAX_ERROR_BYTES = 65_536  # an error page is read only to keep its connection open
_MAX_HEADER_BYTES = 65_536
_MAX_HEADERS = 500  # a page that preloads each of its files passes aiohttp's 128
_NEVER_DOCUMENTS = ("video/", "audio/", "font/", "application/pdf", "application/zip")


class _PrivateAddressError(OSError):
    pass


def _public_socket(address: aiohttp.AddrInfoType) -> socket.socket:
    family, type_, protocol, _, (ip, *_) = address
    if not addresses.is_public(str(ip)):
        raise _PrivateAddressError(reasons.PRIVATE_ADDRESS)
    return socket.socket(family, type_, protocol)


def _session(socket_factory: aiohttp.SocketFactoryType | None) -> aiohttp.ClientSession:
    connector = aiohttp.TCPConnector(
        limit=0,
        resolver=aiohttp.ThreadedResolver(),
        ttl_dns_cache=300,
        keepalive_timeout=5,
        socket_factory=socket_factory,
    )
    return aiohttp.ClientSession(
        connector=connector,
        cookie_jar=aiohttp.DummyCookieJar(),
        timeout=aiohttp.ClientTimeout(),
        max_headers=_MAX_HEADERS,
        max_field_size=_MAX_HEADER_BYTES,
        max_line_size=_MAX_HEADER_BYTES,
    )


class Transport:
    """Makes one request, within the limits on time and on bytes after decompression."""

    lazy = True

    def __init__(self, timeout_s: float, max_bytes: int) -> None:
        self._timeout_s = timeout_s
        self._max_bytes = max_bytes
        self._public = _session(_public_socket)
        self._anywhere = _session(None)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        settings = crawler.settings
        return cls(settings.getfloat("DOWNLOAD_TIMEOUT"), settings.getint("DOWNLOAD_MAXSIZE"))

    async def download_request(self, request: Request) -> Response:
        session = self._anywhere if request.meta.get("named") else self._public
        started = time.monotonic()
        with _plain_errors(self._timeout_s):
            async with (
                asyncio.timeout(self._timeout_s) as deadline,
                session.request(
                    request.method,
                    yarl.URL(request.url, encoded=True),
                    headers=dict(request.headers.to_tuple_list()),
                    data=request.body or None,
                    allow_redirects=False,
                ) as answer,
            ):
                request.meta["download_latency"] = time.monotonic() - started
                body = await self._body(answer, request.meta["ask"], deadline)
        return Response(request.url, answer.status, answer.raw_headers, body)

    async def close(self) -> None:
        await self._public.close()
        await self._anywhere.close()

    async def _body(
        self, answer: aiohttp.ClientResponse, ask: Ask, deadline: asyncio.Timeout
    ) -> bytes:
        enough, max_bytes = ask.enough_bytes, self._max_bytes
        if answer.status >= 300:
            enough = _MAX_ERROR_BYTES
        elif ask.document and not answer.content_type.startswith("image/"):
            max_bytes = min(max_bytes, MAX_DOCUMENT_BYTES)
        too_large = Failed(limits.TOO_LARGE, f"over {max_bytes / 1e6:,.0f} MB")
        stated = 0 if ask.method == "HEAD" else answer.content_length or 0
        loop, chunks, size = asyncio.get_running_loop(), [], 0
        first_deadline = deadline.when() or 0.0
        async for chunk in answer.content.iter_any():
            if not size and not enough and ask.document and _is_other_file(answer, chunk):
                raise Skipped(reasons.OTHER_FILE, answer.content_type)
            chunks.append(chunk)
            size += len(chunk)
            if enough and size >= enough:
                break
            if not enough and max(size, stated) > max_bytes:
                raise too_large
            if size != stated:
                earned = first_deadline + size / MIN_BYTES_PER_S
                deadline.reschedule(min(earned, loop.time() + self._timeout_s))
        return b"".join(chunks)


def _is_other_file(answer: aiohttp.ClientResponse, start: bytes) -> bool:
    return answer.content_type.startswith(_NEVER_DOCUMENTS) and not sniff(start)


@contextmanager
def _plain_errors(timeout_s: float) -> Iterator[None]:
    """Raise whatever the network did as one of the crawl's own reasons."""
    try:
        yield
    except TimeoutError:
        raise Failed(reasons.TIMED_OUT, f"after {timeout_s:g} s") from None
    except aiohttp.ClientConnectorCertificateError as error:
        cause = getattr(error.certificate_error, "verify_message", "")
        raise Failed(reasons.BAD_CERTIFICATE, cause) from None
    except aiohttp.ClientConnectorDNSError as error:
        raise Failed(reasons.NO_SUCH_HOST, error.host) from None
    except aiohttp.ClientConnectorError as error:
        if isinstance(error.os_error, _PrivateAddressError):
            raise Skipped(reasons.PRIVATE_ADDRESS, error.host) from None
        refused = isinstance(error.os_error, ConnectionRefusedError)
        cause = "connection refused" if refused else error.strerror or ""
        raise Failed(reasons.UNREACHABLE, cause) from None
    except ValueError as error:
        raise Failed(reasons.BAD_URL, str(error)) from None
    except (aiohttp.ClientError, aiohttp.http.HttpProcessingError, OSError) as error:
        cause = str(getattr(error, "message", "") or error)
        raise Failed(reasons.BROKE_OFF, " ".join(cause.split())[:200]) from None
