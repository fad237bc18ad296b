"""Keeping each site's cookies for the length of a crawl, by RFC 6265.

The jar is Scrapy's. Its CookiesMiddleware is not used, since that downloads the public suffix list,
which --only-host forbids, and forgets its cookies when a crawl is stopped.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import cache
from http.cookiejar import Cookie

from scrapy.http import Request, Response
from scrapy.http.cookies import CookieJar

from saltic.crawler.engine.component import Component
from saltic.crawler.engine.spider import PictureSpider
from saltic.crawler.policies import sites
from saltic.index.catalog import cookies, sightings
from saltic.lazy_imports import import_lock

# The least that RFC 6265 asks a client to keep. More could make a request too large to be served.
_MAX_PER_DOMAIN = 50
_MAX_BYTES = 4096
_REFUSALS = (302, 303, 307, 401, 403)


class CookiesMiddleware(Component):
    """Sends and receives cookies, and stores them with the crawl unless it has credentials."""

    def __init__(self, spider: PictureSpider) -> None:
        super().__init__(spider)
        self._jar = CookieJar()
        self._held: dict[str, dict[tuple[str, str], None]] = {}
        self._restored = False

    async def process_request(self, request: Request) -> None:
        if not self._restored:
            await self._restore()
        request.headers.pop("Cookie", None)
        if self._held:
            self._jar.add_cookie_header(request)
        request.meta["site_cookies"] = self.services.cookie_walls.cookies_of(request.url)

    async def process_response(self, request: Request, response: Response) -> Response:
        walls, is_news = self.services.cookie_walls, False
        task = request.meta.get("task")
        for header in response.headers.getlist("Set-Cookie"):
            if len(header) > _MAX_BYTES:
                continue
            if self._receive(request.url, header):
                walls.note_new_cookie(
                    request.url, task.referrer if task and task.kind == "page" else ""
                )
                is_news = True
            name = header.partition(b"=")[0]
            key = sightings.key(f"{sites.hostname(request.url)} {name!r}")
            self.services.store.add_cookie(key, request.url, header)
        is_page = task and task.kind == "page" and task.url == request.url and not task.reread
        if is_page and response.status in _REFUSALS and not is_news:
            walls.note_refusal(request.url, request.meta["site_cookies"])
        return response

    async def _restore(self) -> None:
        crawl_id = self.services.plan.crawl_id
        stored = await self.services.store.read(lambda tx: cookies.load(tx, crawl_id))
        for url, header in () if self._restored else stored:
            self._receive(url, header)
        self._restored = True

    def _receive(self, url: str, header: bytes) -> bool:
        """Put a cookie in the jar. Returns whether it has a new name."""
        request, is_new = Request(url, meta={"verbatim_url": True}), False
        response = Response(url, headers={"Set-Cookie": header})
        for cookie in self._jar.make_cookies(response, request):
            if not _is_for_a_public_suffix(cookie, url):
                self._jar.set_cookie_if_ok(cookie, request)
                held = self._held.setdefault(cookie.domain, {})
                is_new = held.pop((cookie.path, cookie.name), True) is True
                held[cookie.path, cookie.name] = None
                if len(held) > _MAX_PER_DOMAIN:
                    del held[oldest := next(iter(held))]
                    with suppress(KeyError):  # it may have expired
                        self._jar.clear(cookie.domain, *oldest)
        return is_new


def _is_for_a_public_suffix(cookie: Cookie, url: str) -> bool:
    """Whether a site tries to set a cookie for all of `co.uk`, or the like."""
    domain = cookie.domain.removeprefix(".")
    return cookie.domain_specified and domain != sites.hostname(url) and not _registered()(domain)


@cache
def _registered() -> Callable[[str], str]:
    """Gives the part of a host name that someone has registered, from the bundled suffix list."""
    with import_lock:
        from tldextract import TLDExtract

    split = TLDExtract(cache_dir=None, suffix_list_urls=(), include_psl_private_domains=True)
    return lambda domain: split(domain).domain
