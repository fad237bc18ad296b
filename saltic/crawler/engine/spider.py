"""The spider. Its callbacks yield a request for each new link, and then a `Visit` item."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Mapping
from contextlib import AsyncExitStack
from typing import Any, cast

import scrapy
from scrapy import signals
from scrapy.http import Request, Response
from scrapy.http.request import NO_CALLBACK
from scrapy.spidermiddlewares.httperror import HttpError
from twisted.python.failure import Failure

from saltic.crawler.harvest import documents, pictures, placement
from saltic.crawler.harvest.crawl_store import CrawlStore
from saltic.crawler.harvest.downloads import ACCEPT_PAGE, ACCEPT_PICTURE, Download
from saltic.crawler.harvest.pool import Pool
from saltic.crawler.harvest.services import Services
from saltic.crawler.harvest.visits import PictureBatch, Queued, Visit, result_of
from saltic.crawler.policies import addresses, sites
from saltic.crawler.reasons import MISSING, Failed
from saltic.errors import PictureError
from saltic.index.catalog.frontier import PICTURE_KINDS, Result, Task
from saltic.lazy_imports import import_lock

_ACCEPT = {
    "stylesheet": "text/css,*/*;q=0.1",
    "manifest": "application/ld+json,application/json,*/*;q=0.1",
    **dict.fromkeys(PICTURE_KINDS, ACCEPT_PICTURE),
}
_PERMANENT = {301, 308}

Output = AsyncIterator[Request | Visit]


class PictureSpider(scrapy.Spider):
    """Harvests the pictures of a crawl's sites.

    It has no start requests: the seeds are in the frontier before it opens, like the links of a
    crawl that is being resumed. Its start items are the pictures that the frontier holds.
    """

    name = "saltic"

    def __init__(
        self,
        store: CrawlStore,
        pool: Pool,
        pages_read: Counter[str],
        error: asyncio.Future[BaseException],
    ) -> None:
        """`error` is given a bug or a broken catalog, which Scrapy would log and then go on."""
        super().__init__()
        self.services = Services(store, pool, self.fetch, pages_read)
        self.due_pictures: asyncio.Queue[Queued] = asyncio.Queue()
        """The scheduler puts a picture here when its turn has come."""
        self._error = error
        self._browser = AsyncExitStack()

    async def start(self) -> AsyncIterator[PictureBatch]:
        while True:
            due = [await self.due_pictures.get()]
            due += (self.due_pictures.get_nowait() for _ in range(self.due_pictures.qsize()))
            yield PictureBatch(due)

    async def open(self) -> None:
        """Get ready for the first request. The scheduler waits for this."""
        for signal in (signals.spider_error, signals.item_error):
            self.crawler.signals.connect(self.fail, signal)
        options = self.services.plan.options
        if options.render:
            with import_lock:
                from saltic.crawler.engine.browser import browser

            starting = browser(self.fetch, self.settings["USER_AGENT"], options.timeout)
            self.services.render = await self._browser.enter_async_context(starting)

    async def closed(self, reason: str) -> None:
        await self._browser.aclose()

    def request(self, task: Task, **meta: object) -> Request:
        is_measure = task.kind in ("size", "side")
        meta |= {
            "task": task,
            "verbatim_url": True,
            "referrer": task.referrer,
            "referrer_policy": task.referrer_policy,
            "document": task.kind not in PICTURE_KINDS,
            "named_host": _named_host(task),
        }
        headers = {"Accept": _ACCEPT.get(task.kind, ACCEPT_PAGE)}
        if is_measure:
            headers["Accept-Encoding"] = "identity"
        if task.kind == "picture":
            return Request(task.url, NO_CALLBACK, headers=headers, meta=meta)
        callback = self.parse_length if is_measure else self.parse_document
        method = "HEAD" if is_measure else "GET"
        return Request(task.url, callback, method, headers, meta=meta, errback=self.handle_error)

    async def parse_document(self, response: Response, **_: Any) -> Output:
        services, queued = self.services, cast("Queued", response.meta["queued"])
        try:
            if queued.task.kind == "entries":
                visit = await placement.visit_entries(services, queued)
            elif "orphan" in response.meta:
                visit = response.meta["orphan"]
            else:
                visit = await documents.visit_document(services, queued, download_of(response))
                await self._add_opt_outs(visit.last, response)
        except PictureError as error:
            visit = documents.failed_document(services, queued, error)
        for each in self._output(visit):
            yield each

    async def parse_length(self, response: Response, **_: Any) -> Output:
        yield await pictures.measure(self.services, response.meta["task"], download_of(response))

    async def handle_error(self, failure: Failure) -> Output:
        queued, error = cast("Any", failure).request.meta["queued"], failure.value
        if isinstance(error, HttpError):
            error = Failed(f"HTTP {error.response.status}")
        if not isinstance(error, PictureError):
            self.fail(failure)
            return
        if queued.task.kind == "size" and error.reason in MISSING:
            visit = Visit(queued.task, Result("done", error.reason))
        elif queued.task.kind in PICTURE_KINDS:
            visit = await pictures.measure(self.services, queued.task, None)
        else:
            visit = documents.failed_document(self.services, queued, error)
        for each in self._output(visit):
            yield each

    async def visit_picture(self, queued: Queued) -> Visit:
        try:
            response = await self._download(self.request(queued.task, queued=queued))
            visit = pictures.visit_picture(self.services, queued, download_of(response))
            await self._add_opt_outs(visit, response)
        except PictureError as error:
            return Visit(queued.task, result_of(error), queued.cached)
        return visit

    async def fetch(
        self,
        url: str,
        *,
        referrer: str = "",
        method: str = "GET",
        body: bytes = b"",
        headers: Mapping[str, str] | None = None,
        **meta: object,
    ) -> Download:
        """The crawl's `Fetch`."""
        meta |= {"verbatim_url": True, "referrer": referrer}
        meta["own_headers"] = sites.origin(url), headers or {}
        request = Request(url, method=method, body=body, meta=meta)
        return download_of(await self._download(request))

    def fail(self, failure: Failure) -> None:
        """End the crawl with this error."""
        if not self._error.done() and failure.value:
            self._error.set_result(failure.value)

    async def _download(self, request: Request) -> Response:
        response = await self.crawler.engine.download_async(request)
        if response.status >= 300 and response.status != 304:
            raise Failed(f"HTTP {response.status}")
        return response

    async def _add_opt_outs(self, visit: Visit, response: Response) -> None:
        if visit.directives is not None or visit.task.kind == "picture":
            named_host = response.meta["named_host"]
            finder = self.services.opt_outs
            visit.opt_outs = await finder.find(response.url, visit.directives, named_host)

    def _output(self, visit: Visit) -> list[Request | Visit]:
        links = [*visit.links, *(visit.landed.links if visit.landed else ())]
        return [*map(self.request, links), visit]


def download_of(response: Response) -> Download:
    statuses = response.meta.get("redirect_reasons", ())
    return Download(
        response.url,
        response.status,
        response.meta.get("headers", {}),
        response.body,
        response.meta.get("directives", frozenset()),
        moved=bool(statuses) and _PERMANENT.issuperset(statuses),
        redirects=tuple(response.meta.get("redirect_urls", ())),
    )


def _named_host(task: Task) -> str:
    """A URL list names its hosts. Lists get passed around, so link-local ones do not count."""
    if task.home:
        return ""
    hostname = sites.hostname(task.url)
    return "" if addresses.is_link_local(hostname) else hostname
