"""The item pipeline of Saltic's own spider."""

import asyncio

from saltic.crawler.engine.component import Component
from saltic.crawler.engine.scheduler import scheduler_of
from saltic.crawler.harvest.visits import Item, Queued, Visit, result_of
from saltic.errors import PictureError
from saltic.jobs.intake import page_failures


class HarvestPipeline(Component):
    """Stores visits. Like Scrapy's ImagesPipeline, it also downloads the pictures of an item.

    Those pass every downloader middleware. A trip through the scraper for each, to a callback and
    back, would add a sixth to the work of the crawl's busiest process.
    """

    async def process_item(self, item: Item) -> Item:
        if isinstance(item, Visit):
            await self._store(item)
        else:
            await asyncio.gather(*map(self._download_and_store, item.pictures))
        return item

    async def _download_and_store(self, queued: Queued) -> None:
        visit = await self.spider.visit_picture(queued)
        for link in visit.links:  # it has turned out to be a page
            self.services.store.add_link(link)
        await self._store(visit)

    async def _store(self, visit: Visit) -> None:
        """Add a visit to the batch that is written next, in one transaction with its links."""
        if visit.last.task.kind == "picture":
            await self._take_in(visit.last)
        self.services.store.add_visit(visit)
        scheduler_of(self.spider).finish(visit)

    async def _take_in(self, visit: Visit) -> None:
        """Have a worker process check a picture, and write its original and thumbnail."""
        if visit.body is not None:
            body, visit.body = visit.body, None
            try:
                visit.stored = await self.services.pool.store(body)
                visit.failures += page_failures(visit.stored, visit.task.url)
            except PictureError as error:
                visit.result, visit.entry = result_of(error), None
        if visit.result.state == "done":
            identity = visit.stored.image.id if visit.stored else visit.result.number
            self.services.router.traps.note_picture(visit.task.site, visit.task.trail, identity)
