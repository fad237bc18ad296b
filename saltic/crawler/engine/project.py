"""The Scrapy project: its settings, and running its spider for one crawl."""

import asyncio
from collections.abc import Collection, Mapping
from importlib.metadata import version
from typing import Any
from urllib.request import getproxies

from scrapy.crawler import AsyncCrawlerRunner
from scrapy.settings import default_settings

from saltic.crawler.engine.middlewares import access, cookies, headers, pacing, proxies, retries
from saltic.crawler.engine.pipelines import HarvestPipeline
from saltic.crawler.engine.scheduler import FrontierScheduler
from saltic.crawler.engine.spider import PictureSpider
from saltic.crawler.engine.transport import Transport
from saltic.crawler.harvest.crawl_store import CrawlStore
from saltic.crawler.harvest.plan import Plan
from saltic.crawler.harvest.pool import Pool, Readers
from saltic.crawler.options import CrawlOptions
from saltic.index.store import Store

_CLOSING_S = 2  # after an error, for the requests that are under way


def user_agent(contact: str) -> str:
    """`contact` is the setting of that name, which some hosts demand of a crawler."""
    comment = "; ".join(filter(None, ["picture crawler", " ".join(contact.split())]))
    return f"Saltic/{version('saltic')} ({comment})"


def settings(options: CrawlOptions, contact: str = "") -> dict[str, Any]:
    return {
        "USER_AGENT": user_agent(contact),
        "TWISTED_REACTOR_ENABLED": False,
        "SCHEDULER": FrontierScheduler,
        "ITEM_PIPELINES": {HarvestPipeline: 100},
        "DOWNLOADER_MIDDLEWARES_BASE": _only(
            default_settings.DOWNLOADER_MIDDLEWARES_BASE,
            ["DownloadTimeoutMiddleware", "UserAgentMiddleware"],
        ),
        "HTTPPROXY_ENABLED": bool(getproxies().keys() & {"http", "https", "all"}),
        "DOWNLOADER_MIDDLEWARES": {
            access.OfflineMiddleware: 10,
            access.ScopeMiddleware: 50,
            access.RobotsTxtMiddleware: 100,
            headers.RefererMiddleware: 400,
            headers.ConditionalRequestMiddleware: 410,
            retries.RetryMiddleware: 550,
            retries.RedirectMiddleware: 600,
            pacing.PacingMiddleware: 650,
            # After pacing, so that a request has the cookies that were set while it waited.
            cookies.CookiesMiddleware: 700,
            headers.CredentialsMiddleware: 710,
            proxies.HttpProxyMiddleware: 750,
            Transport: 1000,
        },
        "DOWNLOADER_MIDDLEWARE_RESPONSE_EXCEPTIONS": True,
        # Depth and URL length are the router's business, since it records why a link is left.
        "SPIDER_MIDDLEWARES_BASE": _only(
            default_settings.SPIDER_MIDDLEWARES_BASE, ["HttpErrorMiddleware"]
        ),
        "HTTPERROR_ALLOWED_CODES": [304],
        "EXTENSIONS_BASE": {},  # they keep statistics that nobody reads, or listen on a port
        "DOWNLOAD_HANDLERS": dict.fromkeys([*default_settings.DOWNLOAD_HANDLERS_BASE, "ftps"]),
        "DOWNLOAD_TIMEOUT": options.timeout,
        "DOWNLOAD_MAXSIZE": options.max_file_mb * 1_000_000,
        "REDIRECT_MAX_TIMES": 10,
        "RETRY_GIVE_UP_LOG_LEVEL": "DEBUG",
        "WARN_ON_GENERATOR_RETURN_VALUE": False,
        # Pacing limits requests and `Pool` limits bytes, so Scrapy's own gates stand open.
        "CONCURRENT_REQUESTS": 0,
        "RESPONSE_MAX_ACTIVE_SIZE": 0,
    }


async def run(store: Store, plan: Plan, readers: Readers) -> None:
    """Crawl until the frontier is empty, or raise the error that ended the crawl."""
    crawl_store = CrawlStore(store, plan)
    pool = Pool(readers, plan.folder, plan.options.min_free_mb)
    runner = AsyncCrawlerRunner(settings(plan.options, store.settings.contact))
    crawler = runner.create_crawler(PictureSpider)
    error: asyncio.Future[BaseException] = asyncio.get_running_loop().create_future()
    crawling = runner.crawl(crawler, crawl_store, pool, await crawl_store.pages_read(), error)
    either: list[asyncio.Future[Any]] = [crawling, error]
    await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
    if error.done():
        await asyncio.wait(
            [asyncio.create_task(crawler.stop_async(mode="fast"))], timeout=_CLOSING_S
        )
        raise error.result()
    crawling.result()


def _only(stock: Mapping[str, int], names: Collection[str]) -> dict[str, int]:
    """These of Scrapy's components. It would import the others even if they were set to None."""
    return {path: order for path, order in stock.items() if path.rpartition(".")[2] in names}
