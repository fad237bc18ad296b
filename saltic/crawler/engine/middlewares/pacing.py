"""The middleware that keeps a crawl polite to each host.

Scrapy's download slots and AutoThrottle know nothing of Retry-After or Crawl-delay, and cannot
share a host's timetable with crawls on other machines.
"""

import asyncio
from dataclasses import dataclass, field

from cachetools import LRUCache
from scrapy.http import Request, Response

from saltic.crawler import reasons
from saltic.crawler.engine.component import Component
from saltic.crawler.engine.middlewares.retries import retry_after_s
from saltic.crawler.engine.scheduler import scheduler_of
from saltic.crawler.engine.spider import PictureSpider
from saltic.crawler.policies import sites, throttle
from saltic.crawler.policies.throttle import Throttle
from saltic.crawler.reasons import Failed

_REMEMBERED_HOSTS = 10_000
_SILENCES = (reasons.UNREACHABLE, reasons.NO_SUCH_HOST, reasons.TIMED_OUT)


@dataclass(slots=True)
class _Host:
    name: str
    throttle: Throttle
    active: int = 0
    turn: asyncio.Lock = field(default_factory=asyncio.Lock)
    freed: asyncio.Event = field(default_factory=asyncio.Event)


class PacingMiddleware(Component):
    """Holds each request until its host and the workers have room for it, and its time has come."""

    def __init__(self, spider: PictureSpider) -> None:
        super().__init__(spider)
        self._options = self.services.plan.options
        self._timetable = self.services.plan.timetable
        self._hosts: LRUCache[str, _Host] = LRUCache(_REMEMBERED_HOSTS)

    async def process_request(self, request: Request) -> None:
        if backoff_s := request.meta.pop("backoff_s", 0):
            if "queued" in request.meta:
                scheduler_of(self.spider).make_room(request.meta["task"])
            await asyncio.sleep(backoff_s)  # before it takes a place that another could use
        name = sites.host(request.url)
        if (host := self._hosts.get(name)) is None:
            host = self._hosts[name] = _Host(name, Throttle(self._options.concurrency))
        gap_s = max(self._options.delay, request.meta["crawl_delay_s"])
        longest_s = max(throttle.MAX_WAIT_S, self._options.delay)
        async with host.turn:
            while host.active >= host.throttle.width:
                host.freed.clear()
                await host.freed.wait()
            if host.throttle.is_down:
                raise Failed(reasons.HOST_DOWN)
            await self.services.pool.room()
            while wait_s := await self._timetable.book(name, gap_s):
                if wait_s > longest_s:
                    raise Failed(reasons.BUSY, f"{wait_s:,.0f} s")
                await asyncio.sleep(wait_s)
            host.active += 1
            request.meta["paced_host"] = host
            request.meta.pop("download_latency", None)

    async def process_response(self, request: Request, response: Response) -> Response:
        if host := request.meta.pop("paced_host", None):
            if response.status < 500 and response.status != 429:
                host.throttle.answered(request.meta["download_latency"])
            elif pause_s := self._pause_s(host.throttle, request, response):
                await self._timetable.pause(host.name, pause_s)
            self._leave(host)
        return response

    async def process_exception(self, request: Request, exception: Exception) -> None:
        if host := request.meta.pop("paced_host", None):
            if isinstance(exception, Failed):
                host.throttle.faltered()
                if exception.reason in _SILENCES and "download_latency" not in request.meta:
                    await self._timetable.pause(host.name, host.throttle.went_silent())
            self._leave(host)

    def _pause_s(self, host: Throttle, request: Request, response: Response) -> float | None:
        """How long the whole host is left alone after an error or a 429."""
        asked_s = retry_after_s(response)
        if response.status != 429:
            host.faltered()
            return asked_s
        served_then = request.meta.get("served_at_429")
        request.meta.setdefault("served_at_429", host.served)
        if served_then is None:
            host.faltered()
            return host.next_pause_s() if asked_s is None else asked_s
        # If the host has served others since this URL's first 429, the trouble is with the URL.
        is_own_fault = host.served > served_then and (asked_s or 0) <= throttle.MAX_WAIT_S
        return None if is_own_fault else asked_s

    def _leave(self, host: _Host) -> None:
        self._timetable.release(host.name)
        host.active -= 1
        host.freed.set()
