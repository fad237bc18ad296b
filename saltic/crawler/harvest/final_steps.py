"""What a crawl does when its frontier is empty: look for more work, and then draw its conclusions.

Each step can be repeated without harm, so a crawl that is killed here ends the same.
"""

from contextlib import suppress
from functools import partial
from itertools import islice

from saltic.crawler import reasons
from saltic.crawler.harvest import broken_links, notices, page_changes, rereads, signed_urls
from saltic.crawler.harvest.services import Services
from saltic.crawler.policies import traps
from saltic.errors import PictureError
from saltic.index.catalog import absences, frontier, outcomes
from saltic.index.catalog.frontier import Task
from saltic.index.catalog.schema import Transaction

_UNPARKED_AT_ONCE = 1000  # most of a trap's links would only be parked again


class FinalSteps:
    """The steps of one run."""

    def __init__(self, services: Services) -> None:
        self._services = services
        self._store, self._plan = services.store, services.plan
        self._expired = float("inf")
        self._real: set[str] = set()

    async def find_more_work(self) -> set[str]:
        """Queue the next tasks that were overlooked. Returns their hosts, or none at the end."""
        return (
            await self._reread_with_cookies()
            or await self._unpark()
            or await self._retract_notices()
            or await self._renew_expired()
        )

    async def conclude(self) -> None:
        """Decide what is gone, and complete the list of failures."""
        plan, page_url = self._plan, self._services.router.page_url

        def mark_gone(tx: Transaction) -> None:
            page_changes.mark_gone(tx, plan)
            outcomes.set_losses(tx, plan.crawl_id, list(absences.losses(tx, plan.crawl_id)))

        await self._store.write(mark_gone)
        links = await self._store.read(lambda tx: broken_links.find(tx, plan, page_url))
        await self._store.write(lambda tx: links.record(tx, plan.crawl_id))

    async def _reread_with_cookies(self) -> set[str]:
        """Pages that turned the crawl away may let it in, now that it has the site's cookie."""
        urls = self._services.cookie_walls.passable()
        if not urls:
            return set()
        return await self._store.write(lambda tx: rereads.queue(tx, self._plan.crawl_id, urls))

    async def _unpark(self) -> set[str]:
        """Pictures that came late, or more patience, may have cleared links that were parked."""
        router, crawl_id = self._services.router, self._plan.crawl_id

        def cleared(tx: Transaction) -> list[Task]:
            parked = frontier.in_state(tx, crawl_id, "parked", (reasons.ENDLESS, reasons.MAX_PAGES))
            clear = (t for t in parked if not (router.obstacle(t) or traps.is_endless(t.url)))
            return list(islice(clear, _UNPARKED_AT_ONCE))

        while not (tasks := await self._store.read(cleared)):
            if not router.traps.relax():
                return set()
        await self._store.write(lambda tx: rereads.unpark(tx, crawl_id, tasks))
        return {task.host for task in tasks}

    async def _retract_notices(self) -> set[str]:
        hosts: set[str] = set()
        for suspect in await self._store.read(lambda tx: notices.find(tx, self._plan)):
            group = suspect.outcomes
            if not suspect.is_certain and await self._is_real(group[0].image_id):
                continue
            work = partial(notices.retract, plan=self._plan, group=group)
            given_work, is_deleted = await self._store.write(work)
            hosts |= given_work
            for kind in ("originals", "thumbnails") if is_deleted else ():
                await self._store.call(partial(self._store.files.delete, kind, group[0].image_id))
        return hosts

    async def _is_real(self, image_id: str) -> bool:
        """Whether an image looks like a photo or a scan. One that cannot be read is left alone."""
        with suppress(PictureError):
            if image_id not in self._real and not await self._services.pool.is_textured(image_id):
                return False
        self._real.add(image_id)
        return True

    async def _renew_expired(self) -> set[str]:
        """Read pages again for as long as that leaves fewer expired URLs each time."""
        count = len(await self._store.read(lambda tx: signed_urls.expired(tx, self._plan)))
        if not 0 < count < self._expired:
            return set()
        self._expired = count
        return await self._store.write(lambda tx: signed_urls.renew(tx, self._plan))
