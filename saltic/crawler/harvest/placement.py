"""Placing a document's pictures on their pages, as mentions for the crawl to fetch.

A style sheet's or a sitemap's pictures belong to other pages, whose own words about them go first.
"""

from collections.abc import Sequence
from dataclasses import replace

from saltic.crawler import reasons
from saltic.crawler.extraction import Document, Picture
from saltic.crawler.harvest import body_worker, places
from saltic.crawler.harvest.page_changes import PageChange
from saltic.crawler.harvest.places import Places
from saltic.crawler.harvest.services import Services
from saltic.crawler.harvest.visits import Queued, Visit
from saltic.index.catalog.frontier import DONE
from saltic.index.catalog.http_cache import CacheEntry
from saltic.index.catalog.mentions import Mention
from saltic.records import shortened


async def visit_entries(services: Services, queued: Queued) -> Visit:
    """Take a sitemap's pictures, from what was cached when it was read for its links."""
    task, previous = queued.task, queued.cached
    sitemap = await services.store.cached(task.url, "sitemap")
    if sitemap and sitemap.ban:
        return Visit(task, DONE)
    visit = Visit(task, DONE, previous, CacheEntry(task.url))
    found = body_worker.unpack(sitemap.findings) if sitemap else Document()
    pictures, left_out = await on_their_pages(services, visit, found.pictures)
    named = places.named_by(previous)
    unseen = named if found.cut_off else named & left_out
    if any(picture.context.element == "feed" for picture in found.pictures):
        # A feed lists only the latest entries. The older ones have not lost their pictures.
        listed = (services.router.page_url(link.url, task.home) for link in found.links)
        unseen = unseen | places.not_on_pages(named, listed)
    mention(services, visit, pictures, unseen, nofollow=True)
    return visit


async def on_their_pages(
    services: Services, visit: Visit, pictures: Sequence[Picture]
) -> tuple[list[Picture], Places]:
    """The pictures that their pages neither name nor withhold, and the places of the others."""
    task, placed = visit.task, []
    for picture in pictures:
        stated = picture.context.page_url
        page_url = services.router.page_url(stated, task.home) if stated else task.referrer
        context = replace(picture.context, page_url=page_url or task.url)
        placed.append(replace(picture, context=context))
    unnamed = await services.store.unnamed(placed, task)
    taken = {url for picture in unnamed for url in picture.urls}
    for url in {url for picture in placed for url in picture.urls} - taken:
        visit.note(shortened(url), reasons.PAGE_LEFT_OUT)  # unless its page gives it an outcome
    return unnamed, places.of_pictures(placed) - places.of_pictures(unnamed)


def mention(
    services: Services,
    visit: Visit,
    pictures: Sequence[Picture],
    unseen: Places,
    referrer_policy: str = "",
    *,
    nofollow: bool,
) -> None:
    """Give a visit a mention of each picture, and have its cache entry remember their places.

    `unseen` is what the document named before and is taken to name still.
    """
    task, named = visit.task, places.of_pictures(pictures) | unseen
    for picture in pictures:
        links_to_it = picture.context.element == "link" or (
            picture.urls[0] != picture.context.embedded_url and len(picture.urls) > 1
        )
        visit.mentions.append(
            Mention(
                picture.urls,
                picture.context,
                task.site,
                task.home,
                task.depth,
                task.trail,
                linked=links_to_it and not nofollow,
                access_copy=picture.access_copy,
                referrer_policy=picture.referrer_policy or referrer_policy,
                guessed=picture.guessed,
                source=task.url,
            )
        )
    assert visit.entry
    visit.change = PageChange(places.named_by(visit.previous) - named)
    # One that has stopped naming pictures is revisited too, since it may be a notice for now.
    has_named = named or (visit.previous and visit.previous.home_key)
    visit.entry = replace(
        visit.entry,
        home_key=services.plan.home_key(task.home) if has_named else None,
        kind="page" if task.kind == "seed" else task.kind,
        referrer=task.referrer,
        named=places.pack(named),
    )
