"""Noticing that a robots directive on a picture's own page has left only its thumbnail.

WordPress plugins put `noindex` on attachment pages, which are often the only ones to name the large
file. The crawl then looks complete, so its summary must say what happened.
"""

from cachetools import LRUCache

from saltic.crawler.extraction import Document
from saltic.crawler.harvest import body_worker
from saltic.crawler.harvest.crawl_store import CrawlStore
from saltic.crawler.harvest.router import Router
from saltic.index.catalog.frontier import Task

_REMEMBERED_GALLERIES = 32


class Galleries:
    """What the pages that link to banned pages show, unpacked once for all their links."""

    def __init__(self, store: CrawlStore, router: Router) -> None:
        self._store, self._router = store, router
        self._known: LRUCache[str, tuple[set[str], set[str]]] = LRUCache(_REMEMBERED_GALLERIES)

    async def left_with_thumbnail(self, task: Task, banned: Document) -> bool:
        """Whether a thumbnail led to this banned page, which has a picture that it did not name."""
        behind_thumbnails, named = await self._shown_on(task)
        return task.url in behind_thumbnails and any(
            each.context.element in ("img", "link") and each.urls[0] not in named
            for each in banned.pictures
        )

    async def _shown_on(self, task: Task) -> tuple[set[str], set[str]]:
        if (known := self._known.get(task.referrer)) is None:
            page = await self._store.cached(task.referrer, "page")
            is_taken = page and page.findings and not page.ban
            found = body_worker.unpack(page.findings) if page and is_taken else Document()
            known = self._known[task.referrer] = (
                {self._router.page_url(e.url, task.home) for e in found.links if e.around_image},
                {url for picture in found.pictures for url in picture.urls},
            )
        return known
