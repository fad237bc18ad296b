"""The last of the downloader middlewares, which makes the request.

It checks the very address that each socket is about to connect to, so neither a redirect nor a DNS
answer that changes between check and use can lead it onto a private network. It also counts a
body's bytes after decompression, and stops at the first of them if they are not what is wanted.

As a download handler it would sit behind Scrapy's slots, which have nothing to do after pacing.
"""

import asyncio
import socket
import ssl
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Self

import aiohttp
import truststore
import yarl
from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.http import Request, Response

from saltic.crawler import reasons
from saltic.crawler.policies import addresses, sites
from saltic.crawler.reasons import Failed, NetworkError, Skipped
from saltic.imaging import limits, sniff

MAX_DOCUMENT_BYTES = 52_428_800  # the limit of the sitemap protocol
MIN_BYTES_PER_S = 20_000  # a download earns more time at this rate, so a large file is no timeout
_MAX_ERROR_BYTES = 65_536  # an error page is read only to keep its connection open
_MAX_HEADER_BYTES = 65_536
_MAX_HEADERS = 500  # a page that preloads each of its files passes aiohttp's 128
_UNKNOWN_ISSUER = (2, 20, 21)  # OpenSSL's codes for a chain that ends before a trusted root
_MAY_BE_LARGE = ("image/", "application/pdf")
_FOR_MIDDLEWARES = {b"location", b"retry-after", b"set-cookie", b"x-robots-tag"}
_NEVER_DOCUMENTS = ("video/", "audio/", "font/", "application/zip")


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
    """Makes one request, within the limits on time and on bytes after decompression.

    Besides Scrapy's `download_timeout` and `proxy`, it reads these keys of `Request.meta`:

    - `named`: the user named the host, so it may have a private address.
    - `document`: a page or the like is hoped for, so a film or an archive is not worth its bytes.
    - `enough_bytes`: the download ends once it has this many.

    It leaves the response's headers in `meta["headers"]`, by their names in lower case.
    """

    def __init__(self, max_bytes: int) -> None:
        self._max_bytes = max_bytes
        self._public = _session(_public_socket)
        self._anywhere = _session(None)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        transport = cls(crawler.settings.getint("DOWNLOAD_MAXSIZE"))
        crawler.signals.connect(transport.close, signals.spider_closed)
        return transport

    async def process_request(self, request: Request) -> Response:
        meta, headers = request.meta, dict(request.headers.to_tuple_list())
        proxy, proxy_headers, is_secure = meta.get("proxy"), {}, request.url.startswith("https")
        if is_secure and "Proxy-Authorization" in headers:  # it must not go down the tunnel
            proxy_headers["Proxy-Authorization"] = headers.pop("Proxy-Authorization")
        session = self._anywhere if proxy or meta.get("named") else self._public
        started = time.monotonic()
        with _plain_errors(meta["download_timeout"]):
            async with asyncio.timeout(meta["download_timeout"]) as deadline:
                if proxy and not meta.get("named"):
                    await _refuse_private(sites.hostname(request.url))
                async with session.request(
                    request.method,
                    yarl.URL(request.url, encoded=True),
                    headers=headers,
                    data=request.body or None,
                    allow_redirects=False,
                    proxy=proxy,
                    proxy_headers=proxy_headers or None,
                    ssl=self._tls if is_secure else True,
                ) as response:
                    meta["download_latency"] = time.monotonic() - started
                    body = await self._body(request, response, deadline)
        # Scrapy's class of headers is slow to fill, and its middlewares read only these few.
        received = response.raw_headers
        meta["headers"] = {n.decode("latin-1").lower(): v.decode("latin-1") for n, v in received}
        needed = [header for header in received if header[0].lower() in _FOR_MIDDLEWARES]
        return Response(request.url, response.status, needed, body)

    async def close(self) -> None:
        await self._public.close()
        await self._anywhere.close()

    @cached_property
    def _tls(self) -> ssl.SSLContext:
        """Trusts what the system trusts, and the file that SSL_CERT_FILE names."""
        if sys.platform == "linux":
            # OpenSSL's store is the system's, and truststore would load it for each connection.
            return ssl.create_default_context()
        context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.load_default_certs()
        return context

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


async def _refuse_private(hostname: str) -> None:
    """Check a host that a proxy will connect to, as far as this machine can know its address."""
    try:
        found = await asyncio.get_running_loop().getaddrinfo(hostname.strip("[]"), None)
        is_public = all(addresses.is_public(str(address[0])) for *_, address in found)
    except OSError:
        # Behind many proxies no outside name resolves. One without a dot is still an inside name.
        is_public = "." in hostname.strip(".") and not hostname.endswith((".localhost", ".local"))
    if not is_public:
        raise Skipped(reasons.PRIVATE_ADDRESS, hostname)


def _certificate_fault(error: Exception) -> str:
    if getattr(error, "verify_code", 0) in _UNKNOWN_ISSUER:
        return (
            "its chain is incomplete: the server leaves out an intermediate certificate, "
            "or this machine does not trust its authority"
        )
    return str(getattr(error, "verify_message", ""))


def _is_other_file(response: aiohttp.ClientResponse, start: bytes) -> bool:
    return response.content_type.startswith(_NEVER_DOCUMENTS) and not sniff(start)


@contextmanager
def _plain_errors(timeout_s: float) -> Iterator[None]:
    """Raise whatever the network did as one of the crawl's own reasons."""
    try:
        yield
    except TimeoutError:
        raise NetworkError(reasons.TIMED_OUT, f"after {timeout_s:g} s") from None
    except aiohttp.ClientConnectorCertificateError as error:
        raise Failed(reasons.BAD_CERTIFICATE, _certificate_fault(error.certificate_error)) from None
    except aiohttp.ClientHttpProxyError as error:
        raise NetworkError(reasons.UNREACHABLE, f"the proxy answered {error.status}") from None
    except aiohttp.ClientProxyConnectionError as error:
        raise NetworkError(reasons.UNREACHABLE, f"to the proxy at {error.host}") from None
    except aiohttp.ClientConnectorDNSError as error:
        raise NetworkError(reasons.NO_SUCH_HOST, error.host) from None
    except aiohttp.ClientConnectorError as error:
        if isinstance(error.os_error, _PrivateAddressError):
            raise Skipped(reasons.PRIVATE_ADDRESS, error.host) from None
        refused = isinstance(error.os_error, ConnectionRefusedError)
        cause = "connection refused" if refused else error.strerror or ""
        raise NetworkError(reasons.UNREACHABLE, cause) from None
    except ValueError as error:
        raise Failed(reasons.BAD_URL, str(error)) from None
    except (aiohttp.ClientError, aiohttp.http.HttpProcessingError, OSError) as error:
        cause = str(getattr(error, "message", "") or error)
        raise NetworkError(reasons.BROKE_OFF, " ".join(cause.split())[:200]) from None
