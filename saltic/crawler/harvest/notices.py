"""Finding the "photo unavailable" pictures that sites send in place of others.

One file may rightly have a few URLs, so a notice is known only from all that a crawl has fetched.
A real photo may even have dozens, as in a shop, so without a firm sign its pixels count too.
Each URL that gave a notice becomes a failure, and the page's next size is tried.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from saltic.crawler import reasons
from saltic.crawler.extraction import urls
from saltic.crawler.harvest import pdfs, signed_urls
from saltic.crawler.harvest.mention_resolver import MentionResolver
from saltic.crawler.harvest.plan import Plan
from saltic.crawler.policies import sites
from saltic.index.catalog import (
    crawls,
    frontier,
    http_cache,
    images,
    outcomes,
    sighting_updates,
    sightings,
)
from saltic.index.catalog.frontier import Result
from saltic.index.catalog.http_cache import CacheEntry
from saltic.index.catalog.mentions import Mention
from saltic.index.catalog.outcomes import Outcome
from saltic.index.catalog.schema import Transaction

# How many different pictures one file must stand for, by what else is known of them.
MIN_WITH_A_SIGN = 3  # they redirect to it, have changed to it, or have signed URLs
MIN_DESCRIBED = 5  # their pages describe each in other words
MIN_NAMED = 10  # they only have different file names

_NOTICE_NAME = re.compile(
    # These may stand anywhere in a name. The rest could be a photo's, as in "forbidden-city.jpg".
    r".*?(?P<plain>unavailable|hot.?link|not.?(?:found|available)|(?<![a-z])no.?(?:image|photo)"
    r"|placeholder).*"
    r"|(?:(?:image|photo|picture|link|file|content|access|error|http)[-_])?"
    r"(?P<weak>expired|removed|deleted|missing|forbidden|denied|blocked|sorry|error|40[34])"
    r"(?:[-_](?:image|photo|picture|link|small|medium|large|[\dx]+|\w))?\.\w+",
    re.IGNORECASE,
)
_KNOWN = "notice:"  # a crawl's tallies remember its notices under this and their ids


@dataclass(frozen=True, slots=True)
class Suspect:
    """One file that came for the URLs of many pictures."""

    outcomes: list[Outcome]
    is_certain: bool
    """Otherwise it is a notice only if it looks like a drawn card."""


def is_named_as_notice(url: str, target: str) -> bool:
    """Whether a picture's URL redirects to a file whose name says that it is a notice."""
    if target == url:
        return False
    found = _NOTICE_NAME.fullmatch(urls.file_name(target)[:200])
    # The 404th photo of an album is no notice.
    return found is not None and (found["plain"] or found["weak"]) not in sites.split(url)[2]


def find(tx: Transaction, plan: Plan) -> list[Suspect]:
    """The files that the crawl has stored, and that may be notices."""
    known = {
        name.removeprefix(_KNOWN) for _, name in crawls.tallies(tx, plan.crawl_id) if _KNOWN in name
    }
    shared = groupby(outcomes.sharing_pictures(tx, plan.crawl_id), lambda each: each.image_id)
    groups = {image_id: list(group) for image_id, group in shared}
    groups |= {id_: list(outcomes.listing(tx, plan.crawl_id, image_id=id_)) for id_ in known}
    found = []
    for image_id, group in groups.items():
        targets = {each.detail for each in group}  # a page may also show the notice itself
        group = [each for each in group if each.url.startswith("http") and each.url not in targets]
        group = [each for each in group if not pdfs.is_embedded(each.url)]  # a logo in many PDFs
        if group and (image_id in known or _has_taken_their_place(group)):
            found.append(Suspect(group, is_certain=True))
        elif _stands_for_many(tx, group) and not _was_asked_for(tx, plan, group):
            found.append(Suspect(group, is_certain=False))
    return found


def retract(tx: Transaction, plan: Plan, group: Sequence[Outcome]) -> tuple[set[str], bool]:
    """Turn the URLs that gave a notice into failures.

    Returns the hosts that have work now, and whether the notice's image was deleted.
    """
    crawl_id, notice_id = plan.crawl_id, group[0].image_id
    by_url = {each.url: each for each in group}
    rows = images.rows_of(tx, {notice_id, *(each.previous_id for each in group)})
    tasks = frontier.tasks(tx, crawl_id, (frontier.key(url, "picture") for url in by_url))
    detail = f"one file came for {len(group):,} addresses" if group[1:] else "a known notice came"
    for task in tasks.values():
        earlier_row = rows.get(by_url[task.url].previous_id)
        frontier.put(tx, crawl_id, [(task, Result("failed", reasons.NOTICE, detail, earlier_row))])
        entry = CacheEntry(task.url, image_row=earlier_row)
        http_cache.put(tx, {plan.cache_key(task.url, "picture"): entry})
    failed = [Outcome(e.url, "other", reasons.OTHER_SIZE, "", e.page_url, e.site) for e in group]
    outcomes.record_crawled(tx, crawl_id, failed, overwrite=True)
    crawls.count_up(tx, crawl_id, {(group[0].site, f"{_KNOWN}{notice_id}"): 1})

    places = sighting_updates.at_urls(tx, by_url)
    seen = sightings.load(tx, (p.row for p in places if p.image_row == rows.get(notice_id)))
    again = []
    for sighting in seen.values():
        outcome, context = by_url[sighting.url], sighting.context
        if outcome.previous_id in rows:
            sighting_updates.revive(tx, rows[outcome.previous_id], sighting)
        sizes = dict.fromkeys(url for url in (sighting.url, context.embedded_url) if "://" in url)
        task = tasks[frontier.key(sighting.url, "picture")]
        mention = Mention(tuple(sizes), context, task.site, task.home, source=context.page_url)
        again.append(replace(mention, measured=True, referrer_policy=task.referrer_policy))
    row = rows.get(notice_id)
    is_deleted = row is not None and sighting_updates.retract(tx, row, seen, plan.started)
    return MentionResolver(tx, plan).resolve(again), is_deleted


def _has_taken_their_place(group: Sequence[Outcome]) -> bool:
    """Whether several URLs that are known to have given different pictures now give this file."""
    return len({e.previous_id for e in group if e.state == "changed"}) >= MIN_WITH_A_SIGN


def _was_asked_for(tx: Transaction, plan: Plan, group: Sequence[Outcome]) -> bool:
    """Whether the user gave one or two of its URLs as seeds. More are a list of lost pictures."""
    tasks = frontier.tasks(tx, plan.crawl_id, (frontier.key(e.url, "seed") for e in group))
    return 0 < sum(task.kind == "seed" for task in tasks.values()) < MIN_WITH_A_SIGN


def _stands_for_many(tx: Transaction, group: Sequence[Outcome]) -> bool:
    # A query after a picture's name is a version or a size. Elsewhere it may be the only name.
    pictures = {e.url.partition("?")[0] if urls.names_picture(e.url) else e.url: e for e in group}
    names = {urls.file_name(url) for url in pictures}
    targets = [e.detail.partition("?")[0] for e in pictures.values() if e.detail]
    signs = (
        len({urls.file_name(e.url) for e in group if signed_urls.is_signed(e.url)}),
        len(targets) if len(set(targets)) == 1 and urls.file_name(targets[0]) not in names else 0,
    )
    if max(signs) >= MIN_WITH_A_SIGN or len(names) >= MIN_NAMED:
        return True
    if len(pictures) < MIN_DESCRIBED:
        return False
    first = (sighting_updates.at_urls(tx, [e.url], limit=1) for e in list(pictures.values())[:100])
    seen = sightings.load(tx, (place.row for places in first for place in places))
    return (
        len({(each.context.alt, each.context.caption) for each in seen.values()}) >= MIN_DESCRIBED
    )
