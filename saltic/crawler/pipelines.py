"""An item pipeline through which your own Scrapy spider feeds a collection."""

import asyncio
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Self

from itemadapter import ItemAdapter
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import Request
from scrapy.http.request import NO_CALLBACK

from saltic.crawler import reasons
from saltic.crawler.extraction import urls
from saltic.crawler.harvest.downloads import ACCEPT_PICTURE
from saltic.crawler.harvest.visits import result_of
from saltic.crawler.options import CrawlOptions
from saltic.crawler.policies.referers import referer
from saltic.errors import PictureError
from saltic.index.catalog import failures, outcomes
from saltic.index.catalog.outcomes import Outcome, State
from saltic.index.outages import retry_on_outage
from saltic.index.store import Store
from saltic.jobs import intake
from saltic.jobs.intake_worker import IntakeWorker, StoredPicture
from saltic.jobs.workers import Workers
from saltic.records import Context, Failure, Sighting, shortened

_TEXTS = {"page_url", "page_title", "alt", "title", "caption", "heading", "license", "creator"}


class CollectionPipeline:
    """Downloads each item's `image_urls` with the spider's own session, and stores the pictures.

    docs/crawling.md has an example, and lists the item's other fields and the settings. The item
    gains `images`, the ids of the pictures that were stored, if it can hold that field.
    """

    def __init__(self, crawler: Crawler, folder: Path, min_size_px: int, private: bool) -> None:
        self._crawler, self._private = crawler, private
        self._store = Store.open(folder)
        job = IntakeWorker(self._store.files, min_size_px)
        self._workers = Workers(job, self._store.settings.workers)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        settings = crawler.settings
        if not (folder := settings.get("SALTIC_COLLECTION")):
            raise NotConfigured("set SALTIC_COLLECTION to the folder of a collection")
        min_size_px = settings.getint("SALTIC_MIN_SIZE", CrawlOptions().min_size)
        # A spider of one's own usually has a login, and nothing here can tell whether it does.
        return cls(crawler, Path(folder), min_size_px, settings.getbool("SALTIC_PRIVATE", True))

    def close_spider(self) -> None:
        self._workers.close()
        self._store.close()

    async def process_item(self, item: Any) -> Any:
        adapter = ItemAdapter(item)
        texts: dict[str, Any] = {n: str(adapter[n]) for n in _TEXTS if adapter.get(n) is not None}
        context = Context(element="spider", **texts)
        given = adapter.get("image_urls") or ()
        references = [given] if isinstance(given, str) else given
        found = [urls.resolve(context.page_url or each, each) or each for each in references]
        if found:
            results = await asyncio.gather(*(self._fetch(url, context.page_url) for url in found))
            ids = await asyncio.to_thread(
                self._record, context, dict(zip(found, results, strict=True))
            )
            if isinstance(item, dict) or "images" in adapter.field_names():
                adapter["images"] = ids
        return item

    async def _fetch(self, url: str, page_url: str) -> StoredPicture | PictureError:
        if not url.startswith(("http://", "https://", "data:")):
            return reasons.Failed(reasons.BAD_URL)
        headers = {"Accept": ACCEPT_PICTURE, "Referer": referer(page_url, url) or None}
        try:
            request = Request(url, NO_CALLBACK, headers=headers)
            response = await self._crawler.engine.download_async(request)
        except Exception as error:  # whatever the project's own middlewares and handlers raise
            return reasons.Failed(reasons.NOT_DOWNLOADED, str(error) or type(error).__name__)
        if response.status != 200:
            return reasons.Failed(f"HTTP {response.status}")
        try:
            return await asyncio.wrap_future(self._workers.submit(response.body))
        except PictureError as error:
            return error

    @retry_on_outage
    def _record(
        self, context: Context, results: dict[str, StoredPicture | PictureError]
    ) -> list[str]:
        """Store one item's pictures and outcomes. Returns the ids of the pictures."""
        now, spider = datetime.now(UTC), f"spider:{self._crawler.spidercls.name}"
        stored = {shortened(u): r for u, r in results.items() if isinstance(r, StoredPicture)}
        batch = [
            (picture, [Sighting(url, context, now, now, private=self._private)])
            for url, picture in stored.items()
        ]
        with self._store.catalog.writing() as tx:
            admission = intake.admit(tx, self._store.files, batch)
            decided = [
                replace(
                    _outcome(shortened(url), result, admission),
                    page_url=context.page_url,
                    site=spider,
                )
                for url, result in results.items()
            ]
            outcomes.record(tx, decided)
            failures.clear(tx, stored)
            failed = (each for each in decided if each.state == "failed")
            failures.record(tx, [Failure(e.url, e.reason, e.detail, e.page_url) for e in failed])
        return [each.image_id for each in decided if each.image_id]


def _outcome(
    url: str, result: StoredPicture | PictureError, admission: intake.Admission
) -> Outcome:
    state: State
    if isinstance(result, PictureError):
        state = "skipped" if result_of(result).state == "skipped" else "failed"
        return Outcome(url, state, result.reason, result.detail)
    if result.image.id in admission.blocked:
        return Outcome(url, "skipped", reasons.REMOVED)
    state = "new" if result.image.id in admission.new else "unchanged"
    return Outcome(url, state, image_id=result.image.id)
