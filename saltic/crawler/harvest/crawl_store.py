"""The catalog as a running crawl sees it. Every query is made on one thread, off the event loop."""

import asyncio
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence, Set
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import TypeVar, cast

from saltic.crawler.extraction import Picture
from saltic.crawler.harvest import places, visit_writer
from saltic.crawler.harvest.plan import Plan
from saltic.crawler.harvest.router import LATE_KINDS, LATE_REVISIT_RANK, PAGE_KINDS, REVISIT_RANK
from saltic.crawler.harvest.visits import Queued, Visit
from saltic.index.catalog import cookies, crawls, frontier, http_cache
from saltic.index.catalog.frontier import PENDING, Kind, Result, Task
from saltic.index.catalog.http_cache import CacheEntry
from saltic.index.catalog.schema import Transaction, batches
from saltic.index.outages import retry_on_outage
from saltic.index.store import Store

T = TypeVar("T")
_BATCH = 1000


class CrawlStore:
    """Reads one crawl's rows, and gathers what it finds to write it in batches.

    Links, visits and cookies that have been added are written together by `flush`. A callback
    yields its links before its visit, so a URL is never done while its links could still be lost.
    A visit that stored a picture first waits for `flush_files`.
    """

    def __init__(self, store: Store, plan: Plan) -> None:
        self.plan = plan
        self.files = store.files
        self._catalog = store.catalog
        self._thread = ThreadPoolExecutor(1, "saltic-catalog")
        self._links: list[Task] = []
        self._visits: list[Visit] = []
        self._with_files: list[Visit] = []
        self._cookies: dict[int, tuple[str, bytes]] = {}

    def add_link(self, task: Task) -> None:
        self._links.append(task)

    def add_visit(self, visit: Visit) -> None:
        (self._with_files if visit.last.stored else self._visits).append(visit)

    @property
    def unflushed_pictures(self) -> int:
        return len(self._with_files)

    async def flush_files(self) -> bool:
        """Wait for the disk, while the catalog's thread goes on. Returns whether there was need."""
        if count := len(self._with_files):
            await asyncio.to_thread(retry_on_outage(self.files.flush))
            self._visits += self._with_files[:count]
            del self._with_files[:count]
        return bool(count)

    def add_cookie(self, key: int, url: str, header: bytes) -> None:
        if not self.plan.private:  # or it may be a login's, and those are never stored
            self._cookies[key] = url, header

    async def flush(self) -> tuple[list[Task], set[str]]:
        """Write all that is ready. Returns the tasks that are done, and the hosts given work."""
        if not self._visits:
            return [], set()
        links, visits, received = self._links, self._visits, self._cookies
        self._links, self._visits, self._cookies = [], [], {}

        def write(tx: Transaction) -> set[str]:
            cookies.put(tx, self.plan.crawl_id, received)
            return visit_writer.record(tx, self.plan, self.files, visits, links)

        return [visit.task for visit in visits], await self.write(write)

    async def pages_read(self) -> Counter[str]:
        tallies = await self.read(lambda tx: crawls.tallies(tx, self.plan.crawl_id))
        return Counter({site: n for (site, name), n in tallies.items() if name == "read"})

    async def next_tasks(
        self, taken: Mapping[str, Collection[int]], pictures_only: Set[str], limit: int
    ) -> dict[str, list[Queued]]:
        """For each of these hosts, its next tasks other than those whose keys are taken."""

        def read(tx: Transaction, host: str) -> list[Queued]:
            tasks = frontier.next_in(
                tx,
                self.plan.crawl_id,
                host,
                taken[host],
                limit,
                pictures_only=host in pictures_only,
            )
            own = [self.plan.cache_key(task.url, task.kind) for task in tasks]
            as_picture = [
                self.plan.cache_key(task.url, "picture") if task.kind in PAGE_KINDS else 0
                for task in tasks
            ]
            cached = http_cache.load(tx, {*own, *as_picture} - {0})
            return list(map(Queued, tasks, map(cached.get, own), map(cached.get, as_picture)))

        return await self.read(lambda tx: {host: read(tx, host) for host in taken})

    async def cached(self, url: str, kind: Kind) -> CacheEntry | None:
        key = self.plan.cache_key(url, kind)
        return (await self.read(lambda tx: http_cache.load(tx, [key]))).get(key)

    async def result(self, task: Task) -> Result:
        """What has come of a task in this crawl so far."""
        found = await self.read(lambda tx: frontier.results(tx, self.plan.crawl_id, [task.key]))
        return found.get(task.key, PENDING)

    async def picture_results(self, urls: Iterable[str]) -> dict[str, Result]:
        keys = {frontier.key(url, "picture"): url for url in urls}
        found = await self.read(lambda tx: frontier.results(tx, self.plan.crawl_id, keys))
        return {keys[key]: result for key, result in found.items()}

    async def unnamed(self, pictures: Sequence[Picture], source: Task) -> list[Picture]:
        """Of the pictures that `source` places on other pages, those that are left to record.

        The others are named by their page, or it withholds its pictures, or it was left unread.
        """
        by_page: dict[str, list[Picture]] = {}
        for picture in pictures:
            by_page.setdefault(picture.context.page_url, []).append(picture)
        own = by_page.pop(source.url, [])

        def read(tx: Transaction) -> list[Picture]:
            kept = list(own)
            for page_urls in batches(by_page, _BATCH):
                pages = http_cache.load(tx, (self.plan.cache_key(u, "page") for u in page_urls))
                keys = (frontier.key(url, "page") for url in page_urls)
                results = frontier.results(tx, self.plan.crawl_id, keys)
                for url in page_urls:
                    state = results.get(frontier.key(url, "page"), PENDING).state
                    if source.kind != "entries" or state not in ("parked", "skipped"):
                        page = pages.get(self.plan.cache_key(url, "page"), CacheEntry(url))
                        kept += _unnamed(by_page[url], page)
            return kept

        return await self.read(read)

    async def revisit(self, seed: Task, homes: Iterable[str]) -> None:
        """Queue, behind all else, the documents of these origins that named pictures before."""
        last = replace(seed, depth=1, suspicion=1, trail=(), caption="", reread=False)

        def again(url: str, kind: str, referrer: str) -> Task:
            rank = LATE_REVISIT_RANK if kind in LATE_KINDS else REVISIT_RANK
            return replace(last, url=url, kind=cast(Kind, kind), referrer=referrer, rank=rank)

        def run() -> None:
            with self._catalog.reading() as snapshot:
                for home_key in set(map(self.plan.home_key, homes)):
                    for batch in batches(http_cache.documents_of(snapshot, home_key), _BATCH):
                        with self._catalog.writing() as tx:
                            visit_writer.offer(tx, self.plan.crawl_id, (again(*e) for e in batch))

        await self.call(run)

    async def read(self, work: Callable[[Transaction], T]) -> T:
        def run() -> T:
            with self._catalog.reading() as tx:
                return work(tx)

        return await self.call(run)

    async def write(self, work: Callable[[Transaction], T]) -> T:
        def run() -> T:
            with self._catalog.writing() as tx:
                return work(tx)

        return await self.call(run)

    async def call(self, work: Callable[[], T]) -> T:
        return await asyncio.wrap_future(self._thread.submit(retry_on_outage(work)))


def _unnamed(pictures: Sequence[Picture], page: CacheEntry) -> list[Picture]:
    named = places.named_by(page)
    return [
        replace(p, context=replace(p.context, page_title=p.context.page_title or page.title))
        for p in pictures
        # A page that names only a lesser size has not said all.
        if not page.ban and named.isdisjoint(places.on_page(p.context.page_url, p.urls[:1]))
    ]
