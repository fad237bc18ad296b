"""The last of the downloader middlewares, which makes the request.

It counts a body's bytes after decompression, and stops at the first of them if they are not what
is wanted. As a download handler it would sit behind Scrapy's slots, which have nothing to do after
pacing.
"""

import asyncio
import time
from typing import Self

import aiohttp
import yarl
from scrapy.crawler import Crawler
from scrapy.http import Request, Response
from scrapy.signals import spider_closed

from saltic.crawler import reasons
from saltic.crawler.engine.connections import Connections, plain_errors, refuse_private
from saltic.crawler.policies import robots, sites, usage_signals
from saltic.crawler.reasons import Failed, Skipped
from saltic.imaging import limits, sniff

MAX_DOCUMENT_BYTES = 52_428_800  # the limit of the sitemap protocol
MIN_BYTES_PER_S = 20_000  # a download earns more time at this rate, so a large file is no timeout
_MAX_ERROR_BYTES = 65_536  # an error page is read only to keep its connection open
_MAY_BE_LARGE = ("image/", "application/pdf")
_FOR_MIDDLEWARES = {b"location", b"retry-after", b"set-cookie"}
_NEVER_DOCUMENTS = ("video/", "audio/", "font/", "application/zip")


class Transport:
    """Makes one request, within the limits on time and on bytes after decompression.

    Besides Scrapy's `download_timeout` and `proxy`, it reads these keys of `Request.meta`:

    - `named`: the user named the host, so it may have a private address.
    - `document`: a page or the like is hoped for, so a film or an archive is not worth its bytes.
    - `enough_bytes`: the download ends once it has this many.

    It leaves the response's headers in `meta["headers"]`, by their names in lower case, and what
    they say to robots and of the content's use in `meta["directives"]`.
    """

    def __init__(self, max_bytes: int) -> None:
        self._max_bytes = max_bytes
        self._connections = Connections()

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        transport = cls(crawler.settings.getint("DOWNLOAD_MAXSIZE"))
        crawler.signals.connect(transport._connections.close, spider_closed)
        return transport

    async def process_request(self, request: Request) -> Response:
        meta, headers = request.meta, dict(request.headers.to_tuple_list())
        is_secure, started = request.url.startswith("https"), time.monotonic()
        with plain_errors(meta["download_timeout"]):
            session, proxy, proxy_headers = self._connections.route(request, headers)
            async with asyncio.timeout(meta["download_timeout"]) as deadline:
                if meta.get("proxy") and not meta.get("named"):
                    await refuse_private(sites.hostname(request.url))
                async with session.request(
                    request.method,
                    yarl.URL(request.url, encoded=True),
                    headers=headers,
                    data=request.body or None,
                    allow_redirects=False,
                    proxy=proxy,
                    proxy_headers=proxy_headers,
                    ssl=self._connections.tls if is_secure else True,
                ) as response:
                    meta["download_latency"] = time.monotonic() - started
                    body = await self._body(request, response, deadline)
        # Scrapy's class of headers is slow to fill, and its middlewares read only these few.
        received = response.raw_headers
        meta["headers"] = {n.decode("latin-1").lower(): v.decode("latin-1") for n, v in received}
        tags = (v.decode("latin-1") for n, v in received if n.lower() == b"x-robots-tag")
        signals = usage_signals.of_headers(meta["headers"])
        meta["directives"] = robots.header_directives(tags) | signals
        needed = [header for header in received if header[0].lower() in _FOR_MIDDLEWARES]
        return Response(request.url, response.status, needed, body)

    async def _body(
        self, request: Request, response: aiohttp.ClientResponse, deadline: asyncio.Timeout
    ) -> bytes:
        enough, is_document = request.meta.get("enough_bytes"), request.meta.get("document")
        max_bytes = self._max_bytes
        if response.status >= 300:
            enough = _MAX_ERROR_BYTES
        elif is_document and not response.content_type.startswith(_MAY_BE_LARGE):
            max_bytes = min(max_bytes, MAX_DOCUMENT_BYTES)
        stated = 0 if request.method == "HEAD" else response.content_length or 0
        loop, chunks, size = asyncio.get_running_loop(), [], 0
        first_deadline = deadline.when() or 0.0
        async for chunk in response.content.iter_any():
            if not size and not enough and is_document and _is_other_file(response, chunk):
                raise Skipped(reasons.OTHER_FILE, response.content_type)
            chunks.append(chunk)
            size += len(chunk)
            if enough and size >= enough:
                break
            if not enough and max(size, stated) > max_bytes:
                raise Failed(limits.TOO_LARGE, f"over {max_bytes / 1e6:,.0f} MB")
            if size != stated:
                earned = first_deadline + size / MIN_BYTES_PER_S
                deadline.reschedule(min(earned, loop.time() + request.meta["download_timeout"]))
        return b"".join(chunks)


def _is_other_file(response: aiohttp.ClientResponse, start: bytes) -> bool:
    return response.content_type.startswith(_NEVER_DOCUMENTS) and not sniff(start)
