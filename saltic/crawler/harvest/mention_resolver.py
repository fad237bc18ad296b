"""Turning mentions into sightings, as the pictures that they wait for arrive or fail."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import Any

from saltic import dates
from saltic.crawler import reasons, tallies
from saltic.crawler.extraction.sizes import GOOD_SHARE
from saltic.crawler.extraction.urls import suffix
from saltic.crawler.harvest import places
from saltic.crawler.harvest.plan import Plan
from saltic.crawler.policies import robots, sites
from saltic.index.catalog import (
    crawls,
    failures,
    frontier,
    http_cache,
    images,
    mentions,
    outcomes,
    sighting_updates,
    sightings,
)
from saltic.index.catalog.frontier import PENDING, Kind, Result, Task
from saltic.index.catalog.mentions import Mention
from saltic.index.catalog.outcomes import Outcome, State
from saltic.index.catalog.schema import Transaction
from saltic.records import Context, Failure, Image, Sighting, shortened

_MUCH_HEAVIER = 1.5


@dataclass(slots=True)
class MentionResolver:
    """Resolves one transaction's worth of mentions."""

    tx: Transaction
    plan: Plan
    decided: list[Outcome] = field(default_factory=list)
    """The transaction's outcomes so far, which are stored with those of the mentions."""
    _waiting: list[tuple[int, Mention]] = field(default_factory=list)
    _seen: list[tuple[int, Mention]] = field(default_factory=list)
    _failed: list[Failure] = field(default_factory=list)

    def resolve(self, moving: Sequence[Mention]) -> set[str]:
        """Move each mention on until it is a sighting, is given up, or must wait for a fetch.

        Returns the hosts that were given new tasks.
        """
        tx, crawl_id, hosts = self.tx, self.plan.crawl_id, set()
        while moving:
            wanted = [(frontier.key(*_wanted(mention)), mention) for mention in moving]
            results = frontier.results(tx, crawl_id, {key for key, _ in wanted})
            moving, tasks = [], []
            for key, mention in wanted:
                if key not in results:
                    results[key] = PENDING
                    tasks.append(_task(mention))
                if results[key].state == "pending":
                    self._waiting.append((key, mention))
                elif following := self._advance(mention, results[key]):
                    moving.append(following)
            frontier.put(tx, crawl_id, ((task, PENDING) for task in tasks))
            hosts |= {task.host for task in tasks}
        mentions.add(tx, crawl_id, self._waiting)
        failures.record(tx, self._failed, crawl_id)
        heavier = self._record_sightings()
        outcomes.record_crawled(tx, crawl_id, self.decided)
        return hosts | MentionResolver(tx, self.plan).resolve(heavier) if heavier else hosts

    def _advance(self, mention: Mention, result: Result) -> Mention | None:
        """The mention's next step, now that what it waited for is known. None at its end."""
        url, kind = _wanted(mention)
        if kind == "side":
            too_large = (result.number or 0) > self.plan.options.max_size
            urls = (mention.access_copy, *mention.urls) if too_large else mention.urls
            return replace(mention, urls=tuple(dict.fromkeys(urls)), access_copy="")
        if kind == "size":
            if result.reason:  # the page shows a missing file, though a larger one may exist
                self._note(mention, url, "other", reasons.OTHER_SIZE, result.reason)
            context = replace(mention.context, embedded_bytes=result.number)
            return replace(mention, context=context, measured=True)
        if result.state == "done" and result.number is not None:
            self._seen.append((result.number, mention))
            self._end(mention, has_picture=True)
            return None
        if result.state == "failed" and not mention.failure:
            page_url = mention.context.page_url
            failure = Failure(shortened(url), result.reason, result.detail, page_url)
            mention = replace(mention, failure=failure)
        # A smaller size is no way round a ban, and no substitute for a picture already held.
        final = result.reason == reasons.REMOVED or robots.picture_ban({result.reason})
        if mention.tried + 1 < len(mention.urls) and not final and result.number is None:
            return replace(mention, tried=mention.tried + 1)
        self._end(mention, has_picture=False)
        return None

    def _end(self, mention: Mention, *, has_picture: bool) -> None:
        """Account for the mention's URLs that have no outcome of their own, or only a failure."""
        for url in mention.urls[mention.tried + 1 :]:
            self._note(mention, shortened(url), "other", reasons.OTHER_SIZE)
        if not (failure := mention.failure):
            return
        cause = f"{failure.reason} {failure.detail}".strip()
        if mention.guessed and not has_picture and failure.reason in reasons.MISSING:
            self._note(mention, failure.url, "other", reasons.WRONG_GUESS, cause)
            return
        self._waiting.append((mentions.GIVEN_UP, mention))
        if has_picture:
            self._note(mention, failure.url, "skipped", reasons.FELL_BACK, cause)
        else:
            self._note(mention, failure.url, "failed", failure.reason, failure.detail)
            self._failed.append(failure)

    def _note(
        self, mention: Mention, url: str, state: State, reason: str, detail: str = ""
    ) -> None:
        page_url = mention.context.page_url
        self.decided.append(Outcome(url, state, reason, detail, page_url, mention.site))

    def _record_sightings(self) -> list[Mention]:
        """Returns a mention of each file on show that seems better than the size that was taken."""
        now = datetime.now(UTC)
        held = images.load(self.tx, {row for row, _ in self._seen})
        arrived = [each for each in self._seen if each[0] in held]  # the others were removed since
        undated = (each.urls[each.tried] for _, each in arrived if not each.context.date)
        cached = http_cache.load(self.tx, {self.plan.cache_key(url, "picture") for url in undated})
        modified = {entry.image_row: dates.parse(entry.modified) for entry in cached.values()}
        seen = []
        for row, mention in arrived:
            url = mention.urls[mention.tried]
            context = _completed(mention.context, url, held[row], modified.get(row, ""))
            sighting = Sighting(shortened(url), context, now, now, False, self.plan.private)
            seen.append((row, sighting))
        old_urls = sighting_updates.follow_queries(self.tx, seen, self.plan.started)
        http_cache.delete(self.tx, (self.plan.cache_key(url, "picture") for url in old_urls))
        sightings.record(self.tx, seen)
        self._retire_smaller([(held[row], mention) for row, mention in arrived])
        crawls.count_up(
            self.tx, self.plan.crawl_id, Counter((m.site, tallies.SIGHTINGS) for _, m in arrived)
        )
        return [
            replace(
                each, urls=(each.context.embedded_url, each.urls[each.tried]), tried=0, failure=None
            )
            for row, each in arrived
            if self._is_outweighed(held[row], each)
        ]

    def _is_outweighed(self, image: Image, mention: Mention) -> bool:
        """Whether a small size was taken, though the page shows a heavier file of that format.

        That happens where `src` is the original, of no stated size, and `srcset` lists thumbnails.
        """
        shown = mention.context.embedded_url
        return (
            (mention.context.embedded_bytes or 0) > _MUCH_HEAVIER * image.bytes
            and max(image.width, image.height) < self.plan.options.max_size * GOOD_SHARE
            and shown in mention.urls[mention.tried + 1 :]
            and suffix(shown) == suffix(mention.urls[mention.tried])
        )

    def _retire_smaller(self, arrived: Sequence[tuple[Image, Mention]]) -> None:
        """Where an earlier crawl kept a thumbnail, let its sighting give way to the better size."""
        better = {
            place: image
            for image, mention in arrived
            for place in places.on_page(mention.context.page_url, mention.urls[mention.tried + 1 :])
        }
        found = sighting_updates.at_places(self.tx, better)
        held = images.load(self.tx, {place.image_row for place in found})
        smaller = (
            place.row
            for place in found
            if _area(held[place.image_row])
            < _area(better[place.page_key, sightings.key(place.url)])
        )
        sighting_updates.retire(self.tx, smaller)


def _completed(context: Context, url: str, image: Image, modified: str) -> Context:
    """A page's context, with what downloading the image from `url` has added."""
    added: dict[str, Any] = {}
    if context.embedded_url == url:
        added["embedded_bytes"] = image.bytes
    if context.embedded_url.startswith("data:"):
        added["embedded_url"] = shortened(context.embedded_url)
    if modified and not context.date:
        added |= {"date": modified, "date_source": "Last-Modified"}
    return replace(context, **added)


def _area(image: Image) -> int:
    return image.width * image.height


def _wanted(mention: Mention) -> tuple[str, Kind]:
    """What a mention needs next."""
    if mention.access_copy and mention.urls[0].startswith("http"):
        return mention.urls[0], "side"
    embedded = mention.context.embedded_url
    if not mention.measured and embedded.startswith("http") and embedded != mention.urls[0]:
        return embedded, "size"
    return mention.urls[mention.tried], "picture"


def _task(mention: Mention) -> Task:
    url, kind = _wanted(mention)
    return Task(
        url,
        kind,
        mention.site,
        sites.site(url)[: frontier.MAX_HOST_CHARS],
        home=mention.home,
        referrer=mention.context.page_url,
        referrer_policy=mention.referrer_policy,
        depth=mention.depth,
        trail=mention.trail,
        linked=mention.linked,
    )
