"""The crawl's connections: direct or through a proxy, and never to a private network unasked.

The check is on the very address that each socket is about to connect to, so neither a redirect nor
a DNS answer that changes between check and use can get round it.
"""

import asyncio
import base64
import socket
import ssl
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property

import aiohttp
import aiohttp_socks
import truststore
import yarl
from scrapy.http import Request

from saltic.crawler import reasons
from saltic.crawler.policies import addresses
from saltic.crawler.reasons import Failed, NetworkError, Skipped

_MAX_HEADER_BYTES = 65_536
_MAX_HEADERS = 500  # a page that preloads each of its files passes aiohttp's 128
_UNKNOWN_ISSUER = (2, 20, 21)  # OpenSSL's codes for a chain that ends before a trusted root
_KEEP_ALIVE_S = 5
_SOCKS_PORT = 1080
_PROXY_LOGIN = "Proxy-Authorization"


class Connections:
    """A pool of open connections for each way of reaching a host."""

    def __init__(self) -> None:
        self._public = _session(_connector(_public_socket))
        self._anywhere = _session(_connector(None))
        self._by_socks: dict[tuple[str, str], aiohttp.ClientSession] = {}

    async def close(self) -> None:
        for session in (self._public, self._anywhere, *self._by_socks.values()):
            await session.close()

    def route(
        self, request: Request, headers: dict[str, str]
    ) -> tuple[aiohttp.ClientSession, str | None, dict[str, str] | None]:
        """A request's session, its HTTP proxy, and the headers that open a tunnel through that.

        The proxy's password is taken out of `headers` wherever they would reach the site.
        """
        if not (proxy := request.meta.get("proxy")):
            return self._anywhere if request.meta.get("named") else self._public, None, None
        if proxy.startswith("socks"):
            key = proxy, headers.pop(_PROXY_LOGIN, "")
            if key not in self._by_socks:
                self._by_socks[key] = _session(_socks_connector(*key))
            return self._by_socks[key], None, None
        if request.url.startswith("https") and _PROXY_LOGIN in headers:
            return self._anywhere, proxy, {_PROXY_LOGIN: headers.pop(_PROXY_LOGIN)}
        return self._anywhere, proxy, None

    @cached_property
    def tls(self) -> ssl.SSLContext:
        """Trusts what the system trusts, and the file that SSL_CERT_FILE names."""
        if sys.platform == "linux":
            # OpenSSL's store is the system's, and truststore would load it for each connection.
            return ssl.create_default_context()
        context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.load_default_certs()
        return context


class _PrivateAddressError(OSError):
    pass


def _public_socket(address: aiohttp.AddrInfoType) -> socket.socket:
    family, type_, protocol, _, (ip, *_) = address
    if not addresses.is_public(str(ip)):
        raise _PrivateAddressError(reasons.PRIVATE_ADDRESS)
    return socket.socket(family, type_, protocol)


def _connector(socket_factory: aiohttp.SocketFactoryType | None) -> aiohttp.TCPConnector:
    return aiohttp.TCPConnector(
        limit=0,
        resolver=aiohttp.ThreadedResolver(),
        ttl_dns_cache=300,
        keepalive_timeout=_KEEP_ALIVE_S,
        socket_factory=socket_factory,
    )


def _socks_connector(proxy: str, login: str) -> aiohttp.TCPConnector:
    """`login` is the Basic header that Scrapy has made of the password in the proxy's URL."""
    url = yarl.URL(proxy)
    user, _, password = (
        base64.b64decode(login.removeprefix("Basic ")).decode("latin-1").partition(":")
    )
    is_4 = url.scheme.startswith("socks4")
    return aiohttp_socks.ProxyConnector(
        url.host or "",
        url.port or _SOCKS_PORT,
        aiohttp_socks.ProxyType.SOCKS4 if is_4 else aiohttp_socks.ProxyType.SOCKS5,
        user or None,
        password or None,
        rdns=url.scheme != "socks4",  # the one version that cannot be handed a name
        limit=0,
        keepalive_timeout=_KEEP_ALIVE_S,
    )


def _session(connector: aiohttp.TCPConnector) -> aiohttp.ClientSession:
    return aiohttp.ClientSession(
        connector=connector,
        cookie_jar=aiohttp.DummyCookieJar(),
        timeout=aiohttp.ClientTimeout(),
        max_headers=_MAX_HEADERS,
        max_field_size=_MAX_HEADER_BYTES,
        max_line_size=_MAX_HEADER_BYTES,
    )


async def refuse_private(hostname: str) -> None:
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


@contextmanager
def plain_errors(timeout_s: float) -> Iterator[None]:
    """Raise whatever the network did as one of the crawl's own reasons."""
    try:
        yield
    except (TimeoutError, aiohttp_socks.ProxyTimeoutError):
        raise NetworkError(reasons.TIMED_OUT, f"after {timeout_s:g} s") from None
    except aiohttp.ClientConnectorCertificateError as error:
        raise Failed(reasons.BAD_CERTIFICATE, _certificate_fault(error.certificate_error)) from None
    except aiohttp.ClientHttpProxyError as error:
        raise NetworkError(reasons.UNREACHABLE, f"the proxy answered {error.status}") from None
    except aiohttp.ClientProxyConnectionError as error:
        raise NetworkError(reasons.UNREACHABLE, f"to the proxy at {error.host}") from None
    except (aiohttp_socks.ProxyError, aiohttp_socks.ProxyConnectionError) as error:
        raise NetworkError(reasons.UNREACHABLE, f"through the SOCKS proxy: {error}") from None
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
