"""The parts of a running crawl, which the spider's callbacks and the middlewares share."""

from collections import Counter
from collections.abc import Awaitable, Callable
from importlib.metadata import version

from saltic.crawler import extraction
from saltic.crawler.extraction import referrer_policies
from saltic.crawler.harvest.attachment_pages import Galleries
from saltic.crawler.harvest.body_worker import Body, ParsedDocument
from saltic.crawler.harvest.crawl_store import CrawlStore
from saltic.crawler.harvest.downloads import Download, Fetch
from saltic.crawler.harvest.opt_out_finder import OptOutFinder
from saltic.crawler.harvest.pool import Pool
from saltic.crawler.harvest.robots_cache import RobotsCache
from saltic.crawler.harvest.router import Router
from saltic.crawler.policies.content import SeenContent
from saltic.crawler.policies.cookie_walls import CookieWalls
from saltic.crawler.policies.scope import Scope
from saltic.index.catalog.frontier import Kind
from saltic.index.catalog.http_cache import CacheEntry
from saltic.opt_outs import RECORDED

BINDING = RECORDED | {"nofollow"}
"""The directives in a response's headers that change what a crawl does with it."""
_SEPARATOR = "; "


def cached_directives(cached: CacheEntry) -> frozenset[str]:
    """Those of `BINDING` that the headers of a cached response had."""
    return frozenset(cached.reading.split(_SEPARATOR)[1:])


class Services:
    """The catalog, the workers, the network and the rules of one run."""

    def __init__(self, store: CrawlStore, pool: Pool, fetch: Fetch, pages: Counter[str]) -> None:
        self.plan, self.store, self.pool, self.fetch = store.plan, store, pool, fetch
        self.scope = Scope(self.plan.seeds, self.plan.options)
        self.router = Router(self.plan, self.scope, pages)
        self.robots = RobotsCache(fetch)
        self.opt_outs = OptOutFinder(fetch, self.robots, self.scope)
        self.galleries = Galleries(store, self.router)
        self.seen_content = SeenContent()
        self.cookie_walls = CookieWalls()
        self.render: Callable[[Download], Awaitable[Download]] | None = None
        self.fallbacks = {seed.url: seed.fallback for seed in self.plan.seeds if seed.fallback}
        self.entered: set[tuple[str, str]] = set()
        """The origin of each seed that has been read, with the origin that it led to."""
        options = self.plan.options
        self._settings = (
            f"{version('saltic')} {options.min_size} {options.max_size} {options.ignore_robots}"
        )

    async def parse(self, download: Download) -> ParsedDocument:
        header = download.headers.get
        policy = referrer_policies.in_header(header("referrer-policy", ""))
        return await self.pool.parse(
            Body(
                download.body,
                download.url,
                header("content-type", ""),
                download.directives,
                download.loaded,
                policy,
                download.earlier_views,
            )
        )

    def cache_entry(self, download: Download, kind: Kind) -> CacheEntry:
        """A new entry for the HTTP cache, with the response's validators."""
        if not download.is_whole:
            return CacheEntry(download.url)  # a 304 would later vouch for it
        etag, modified = (download.headers.get(name, "") for name in ("etag", "last-modified"))
        if modified == download.headers.get("date"):
            modified = ""  # it could change again within that second, and the date would not
        reading = _SEPARATOR.join([self._reading(kind), *sorted(download.directives & BINDING)])
        return CacheEntry(download.url, etag, modified, reading)

    def conditions(self, url: str, kind: Kind, cached: CacheEntry | None) -> dict[str, str]:
        """The headers that ask for `url` only if it differs from the cached response."""
        if cached is None or cached.url != url:
            return {}
        if cached.reading.partition(_SEPARATOR)[0] != self._reading(kind):
            return {}
        headers = {"If-None-Match": cached.etag, "If-Modified-Since": cached.modified}
        return {name: value for name, value in headers.items() if value and value.isprintable()}

    def _reading(self, kind: Kind) -> str:
        """What a response was read with. If that has changed, a 304 is of no use."""
        return self._settings if kind == "picture" else f"{self._settings} {extraction.VERSION}"
