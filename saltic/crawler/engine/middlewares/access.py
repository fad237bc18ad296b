"""Middlewares that decide whether a request is made at all."""

from dataclasses import replace

from scrapy.http import Request, Response

from saltic.crawler import reasons
from saltic.crawler.engine.component import Component
from saltic.crawler.extraction import urls
from saltic.crawler.harvest import pdfs
from saltic.crawler.harvest.orphans import visit_orphan
from saltic.crawler.harvest.router import LATE_REVISIT_RANK
from saltic.crawler.policies import sites
from saltic.crawler.reasons import Failed, Skipped
from saltic.index.catalog.frontier import Task


class OfflineMiddleware(Component):
    """Gives an empty response for the tasks that need no download."""

    async def process_request(self, request: Request) -> Response | None:
        queued = request.meta.get("queued")
        if queued is None or "redirect_urls" in request.meta:
            return None
        task = queued.task
        if task.kind == "entries" or task.url.startswith("data:") or pdfs.is_embedded(task.url):
            return Response(request.url)
        if task.rank == LATE_REVISIT_RANK and (visit := await visit_orphan(self.services, queued)):
            request.meta["orphan"] = visit
            return Response(request.url)
        return None


class ScopeMiddleware(Component):
    """Keeps to --only-host, and keeps a page's redirects within the crawl.

    Scrapy's OffsiteMiddleware takes other ports for the same site, and drops links unrecorded.
    """

    async def process_request(self, request: Request) -> None:
        scope, url, meta = self.services.scope, request.url, request.meta
        hostname = sites.hostname(url)
        if len(hostname) > sites.MAX_HOSTNAME_CHARS:
            raise Failed(reasons.BAD_URL, f"a host name of {len(hostname):,} characters")
        if meta.get("document") and "task" in meta and url != meta["task"].url:
            await self._check_redirect(meta["task"], url)
        if not scope.may_contact(url):
            raise Skipped(reasons.OTHER_HOST, sites.host(url))
        meta["named"] = hostname == meta.get("named_host") or scope.was_named(url)

    async def _check_redirect(self, task: Task, url: str) -> None:
        refusal = self.services.router.out_of_bounds(replace(task, url=url))
        if not refusal or urls.names_picture(url):
            return
        if refusal != reasons.OFF_SITE or not await self._may_be_picture(task, url):
            raise Skipped(refusal, url)

    async def _may_be_picture(self, task: Task, url: str) -> bool:
        """Whether a link that leaves the site may be a download from a file server."""
        if task.download:
            return True
        try:
            head = await self.services.fetch(url, referrer=task.referrer, method="HEAD")
        except Skipped:
            return False
        except Failed as error:  # a URL that is signed for GET is refused for HEAD
            return error.reason in ("HTTP 403", "HTTP 405", "HTTP 501")
        return not head.headers.get("content-type", "").startswith(("text/", "application/xhtml"))


class RobotsTxtMiddleware(Component):
    """Obeys each host's robots.txt, and passes its Crawl-delay on to `PacingMiddleware`.

    Scrapy's own allows everything when the file cannot be read, where RFC 9309 allows nothing.
    """

    async def process_request(self, request: Request) -> None:
        meta = request.meta
        meta["crawl_delay_s"] = 0.0
        if meta.get("dont_obey_robotstxt") or not self.services.scope.obeys_robots(request.url):
            return
        rules = await self.services.robots.rules(request.url, meta.get("named_host", ""))
        if not rules.allows(request.url):
            raise Skipped(reasons.ROBOTS)
        meta["crawl_delay_s"] = rules.delay_s
