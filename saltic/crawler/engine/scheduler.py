"""A Scrapy scheduler whose queue is the frontier in the catalog.

A request stays pending there until its visit is stored, so a killed crawl loses nothing. Each host
has a queue of its own, so that a slow one holds up no other, and only a batch of each queue is ever
in memory.
"""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import cast

from scrapy import Spider
from scrapy.core.scheduler import BaseScheduler
from scrapy.http import Request
from twisted.python.failure import Failure

from saltic.crawler.engine.component import Component
from saltic.crawler.engine.spider import PictureSpider
from saltic.crawler.harvest.final_steps import FinalSteps
from saltic.crawler.harvest.router import PAGE_KINDS
from saltic.crawler.harvest.visits import Queued, Visit
from saltic.index.catalog import frontier
from saltic.index.catalog.frontier import PICTURE_KINDS, Result, Task

MAX_HOSTS = 64
_BATCH = 256
_LOW = 160  # a queue is topped up while it has this many left, so that it never runs dry
_MAX_UNFLUSHED = 8 * _BATCH  # pictures; beyond that, the crawl waits for the disk
# Beyond those that the host allows to download, these may be with the workers. Documents get few,
# since each is judged by what the ones before it brought.
_SPARE_PICTURES = 112
_SPARE_DOCUMENTS = 8
_FLUSH_EVERY_S = 1


@dataclass(slots=True)
class _Line:
    """A host's pictures, or its documents."""

    width: int
    waiting: deque[Queued] = field(default_factory=deque)
    active: set[Task] = field(default_factory=set)
    """The tasks that the engine has been given, and has not finished."""

    @property
    def can_start(self) -> bool:
        return bool(self.waiting) and len(self.active) < self.width


class _HostQueue:
    def __init__(self, concurrency: int) -> None:
        self.pictures = _Line(concurrency + _SPARE_PICTURES)
        self.documents = _Line(concurrency + _SPARE_DOCUMENTS)
        self.taken: set[int] = set()
        """The keys of all tasks that are waiting, under way, or finished and not yet stored."""

    def line(self, task: Task) -> _Line:
        return self.pictures if task.kind in PICTURE_KINDS else self.documents


class FrontierScheduler(Component, BaseScheduler):
    """Scrapy's calls only touch memory. Background tasks move batches to and from the catalog."""

    supports_skip_dupefilter_once = True

    def __init__(self, spider: PictureSpider) -> None:
        super().__init__(spider)
        self._store, self._router = self.services.store, self.services.router
        self._concurrency = self.services.plan.options.concurrency
        self._ready: deque[Request] = deque()
        self._queues: dict[str, _HostQueue] = {}
        self._backlog: dict[str, None] = {}  # hosts that may have more tasks, longest wait first
        self._wanted = asyncio.Event()
        self._files_wanted = asyncio.Event()
        self._tasks: set[asyncio.Task[None]] = set()

    def open(self, spider: Spider) -> None:
        for work in (self._crawl, self._flush_files):
            self._tasks.add(asyncio.create_task(self._watched(work)))

    def close(self, reason: str) -> None:
        for task in self._tasks:
            if task is not asyncio.current_task():
                task.cancel()

    def has_pending_requests(self) -> bool:
        return True  # only `_crawl` can know that there are none, and then it closes the spider

    def enqueue_request(self, request: Request) -> bool:
        if "queued" in request.meta:  # its turn has come, as for its redirects and retries
            self._ready.append(request)
        else:
            self._store.add_link(request.meta["task"])  # the frontier is the duplicate filter too
        return True

    def next_request(self) -> Request | None:
        return self._ready.popleft() if self._ready else None

    def finish(self, visit: Visit) -> None:
        """Called by the pipeline, when it has been given a task's visit."""
        task = visit.task
        if task.kind in PAGE_KINDS and not task.reread:
            is_page = visit.last.task.kind in PAGE_KINDS and visit.last.result == frontier.DONE
            self._router.pages[task.site] -= not is_page
        self.make_room(task)
        queue = self._queues[task.host]
        active = len(queue.pictures.active) + len(queue.documents.active)
        # A page's links are needed before the queue falls idle. Pictures can wait to go together.
        if not active or (task.kind not in PICTURE_KINDS and active < self._concurrency):
            self._wanted.set()
            self._files_wanted.set()
        elif self._store.unflushed_pictures >= _BATCH:
            self._files_wanted.set()

    def make_room(self, task: Task) -> None:
        """Give a task's place to the next, because it has finished or must wait for a retry."""
        queue = self._queues[task.host]
        queue.line(task).active.discard(task)
        self._release(task.host, queue)

    def _release(self, host: str, queue: _HostQueue) -> None:
        """Start the waiting tasks that there is room for, or park them."""
        # Pictures go first: their URLs may expire, and they show whether their pages were stale.
        while (line := queue.pictures if queue.pictures.waiting else queue.documents).can_start:
            queued = line.waiting.popleft()
            task = queued.task
            if len(line.waiting) == _LOW and host in self._backlog:
                self._wanted.set()
            if line is queue.documents and (obstacle := self._router.obstacle(task)):
                self._store.add_visit(Visit(task, Result("parked", obstacle)))
                self._wanted.set()
                continue
            self._router.pages[task.site] += task.kind in PAGE_KINDS and not task.reread
            line.active.add(task)
            if task.kind == "picture":
                self.spider.due_pictures.put_nowait(queued)
            else:  # by way of the engine, which looks for requests only after it was handed one
                self.spider.crawler.engine.crawl(self.spider.request(task, queued=queued))

    async def _watched(self, work: Callable[[], Awaitable[None]]) -> None:
        try:
            await work()
        except Exception:
            self.spider.fail(Failure())  # type: ignore[no-untyped-call]

    async def _crawl(self) -> None:
        await self.spider.open()
        steps, crawl_id = FinalSteps(self.services), self.services.plan.crawl_id
        hosts = await self._store.read(lambda tx: frontier.hosts(tx, crawl_id))
        while hosts or (hosts := list(await steps.find_more_work())):
            await self._drain(hosts)
            hosts = []
        await steps.conclude()
        await self.spider.crawler.engine.close_spider_async(reason="finished")

    async def _flush_files(self) -> None:
        """Wait for the disk apart from `_drain`, which would leave the engine without requests."""
        while True:
            await _until_due(self._files_wanted)
            self._files_wanted.clear()
            if await self._store.flush_files():
                self._wanted.set()

    async def _drain(self, hosts: list[str]) -> None:
        """Feed the engine and store its visits, until the frontier has nothing pending."""
        self._backlog = dict.fromkeys(hosts)
        while self._backlog or self._queues:
            self._wanted.clear()
            await self._refill()  # first, since flushing takes longer
            await self._flush()
            await self._refill()
            if self._queues:
                await _until_due(self._wanted)

    async def _flush(self) -> None:
        stored, given_work = await self._store.flush()
        for task in stored:
            self._queues[task.host].taken.discard(task.key)
            if task.kind != "picture":
                given_work.add(task.host)  # its next rank may have been waiting for this
        self._backlog |= dict.fromkeys(given_work)
        self._queues = {host: queue for host, queue in self._queues.items() if queue.taken}

    async def _refill(self) -> None:
        low = self._low_queues()
        if not low or self._store.unflushed_pictures > _MAX_UNFLUSHED:
            return
        taken = {host: set(queue.taken) for host, queue in low.items()}
        stocked = {host for host, queue in low.items() if len(queue.documents.waiting) > _LOW}
        for host, batch in (await self._store.next_tasks(taken, stocked, _BATCH)).items():
            del self._backlog[host]
            if len(batch) == _BATCH or host in stocked:
                self._backlog[host] = None
            if batch:
                queue = self._queues[host] = low[host]
                for queued in batch:
                    queue.line(queued.task).waiting.append(queued)
                    queue.taken.add(queued.task.key)
                self._release(host, queue)

    def _low_queues(self) -> dict[str, _HostQueue]:
        """The queues to take tasks for. While hosts wait for a place, no others are refilled."""
        low: dict[str, _HostQueue] = {}
        places = MAX_HOSTS - len(self._queues)
        for host in self._backlog:
            if queue := self._queues.get(host):
                if len(queue.pictures.waiting) <= _LOW:
                    low[host] = queue
            elif places:
                places -= 1
                low[host] = _HostQueue(self._concurrency)
            else:
                break
        return low


def scheduler_of(spider: PictureSpider) -> FrontierScheduler:
    return cast("FrontierScheduler", spider.crawler.engine.scheduler)


async def _until_due(wanted: asyncio.Event) -> None:
    with suppress(TimeoutError):
        await asyncio.wait_for(wanted.wait(), _FLUSH_EVERY_S)
