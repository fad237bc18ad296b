"""Deciding whether pictures have left a page, or a notice is standing in for the page.

A site in maintenance often answers every URL with one page and a 200. So a page that has lost
pictures is first compared with what it was, and at the end of the crawl with the other pages.
"""

import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from enum import IntEnum

from saltic.crawler import reasons
from saltic.crawler.extraction import Document
from saltic.crawler.harvest import places
from saltic.crawler.harvest.places import Places
from saltic.crawler.harvest.plan import Plan
from saltic.crawler.policies.content import Content
from saltic.index.catalog import (
    absences,
    crawls,
    failures,
    frontier,
    outcomes,
    sighting_updates,
    sightings,
)
from saltic.index.catalog.absences import Absence
from saltic.index.catalog.frontier import Result
from saltic.index.catalog.outcomes import Outcome
from saltic.index.catalog.schema import Transaction
from saltic.records import Failure

LONGEST_NOTICE = timedelta(days=14)
"""A notice that is still there after this long has replaced its page for good."""

PICTURES_ON_A_NOTICE = 2  # a logo and an illustration


class Change(IntEnum):
    """What happened to a document, apart from its losing pictures."""

    EDITED = 0
    REPLACED = 1
    """It says or shows something new, and has either lost most pictures or gained hardly any."""
    NOTICE = 2
    """It has lost most pictures, and either says that the site is unavailable, or has another title
    and leads nowhere. Or it breaks off before its end."""
    GUTTED = 3
    """It has lost most of its pictures and of its text, for other words and no new picture."""


@dataclass(frozen=True, slots=True)
class PageChange:
    """How a document differs from its last version."""

    dropped: Places
    change: Change = Change.EDITED
    before: int = 0
    after: int = 0
    """Digests of the two versions. The second is 0 if the document has not changed."""


def compare(
    dropped: Places, old: Document, old_words: bytes, new: Document, content: Content
) -> PageChange:
    old_urls, new_urls = _best_urls(old), _best_urls(new)
    change = _change(old, old_words, new, content)
    paths = (url.partition("?")[0] for url in new_urls)
    return PageChange(dropped, change, _digest(old_urls), _digest(paths, content.template_digest))


def _change(old: Document, old_words: bytes, new: Document, content: Content) -> Change:
    old_urls, new_urls = _best_urls(old), _best_urls(new)
    added = new_urls - old_urls
    if new.cut_off and not (old.cut_off or added) and new.title == old.title != "":
        return Change.NOTICE
    # A notice inside the site's own template keeps the pictures of that, however many.
    is_emptied = len(old_urls - new_urls) >= len(old_urls & new_urls)
    is_bare = len(added) <= PICTURES_ON_A_NOTICE
    if not ((added or content.adds_words_to(old_words)) and (is_bare or is_emptied)):
        return Change.EDITED
    is_gutted = is_emptied and content.lacks_most_of(old_words)
    is_dead_end = new.title != old.title and not any(each.kind == "page" for each in new.links)
    if content.says_unavailable and (is_gutted or (is_emptied and is_bare)):
        return Change.NOTICE
    if is_dead_end and is_emptied and is_bare:
        return Change.NOTICE
    return Change.GUTTED if is_gutted and not added else Change.REPLACED


def _best_urls(document: Document) -> set[str]:
    return {picture.urls[0] for picture in document.pictures}


def merge(held: Absence | None, new: Absence, named: Places) -> Absence | None:
    """The absence to store, given the one that an earlier crawl left undecided. None if none."""
    absent = (places.unpack(new.places) | places.unpack(held.places if held else b"")) - named
    if not absent:
        return None
    if held and new.after in (0, held.after):  # the same notice is still there
        new = replace(held, crawl_id=new.crawl_id, site=new.site)
    elif held and new.change:  # one notice has followed another
        new = replace(new, before=held.before, since=held.since)
    return replace(new, places=places.pack(absent))


def mark_gone(tx: Transaction, plan: Plan) -> None:
    """Mark the absent pictures gone, except where a notice stood in, which is a failure."""
    found = absences.of_crawl(tx, plan.crawl_id)
    live = {k: sighting_updates.at_places(tx, places.unpack(a.places)) for k, a in found.items()}
    tallies = crawls.tallies(tx, plan.crawl_id, {each.site for each in found.values()})
    notices = _notices({key: absence for key, absence in found.items() if live[key]}, tallies)
    troubled = {found[key].site for key in notices}
    unfetched = _unfetched_paths(tx, plan)
    marking, decided = sightings.Marking(tx, plan.private), []
    for key, absence in found.items():
        if key in notices:
            _fail(tx, plan, absence)
        # A style sheet that is no longer linked may only have been left off the notice.
        elif absence.kind == "page" or absence.site not in troubled:
            sure = [p for p in live[key] if (p.page_key, p.url.partition("?")[0]) not in unfetched]
            lost = marking.at_places(
                {(p.page_key, sightings.key(p.url)) for p in sure}, plan.started
            )
            absences.note_losses(tx, plan.crawl_id, absence.site, lost)
            if len(sure) == len(live[key]):
                decided.append(key)
    absences.delete(tx, decided)


def _notices(found: dict[int, Absence], tallies: Counter[tuple[str, str]]) -> set[int]:
    now = datetime.now(UTC)
    replaced = {k: a for k, a in found.items() if a.change and now - a.since < LONGEST_NOTICE}
    replaced_pages = defaultdict(set)
    for absence in replaced.values():
        replaced_pages[absence.site, absence.after].add(absence.before)
    # Where different pages have become the same page, the site's other changes are suspect too.
    troubled = {site for (site, _), before in replaced_pages.items() if len(before) > 1}
    # So they are where most pages were gutted at once, though each notice has words of its own.
    gutted = Counter(each.site for each in replaced.values() if each.change == Change.GUTTED)
    troubled |= {site for site, count in gutted.items() if 2 * count > tallies[site, "read"]}
    return {k for k, a in replaced.items() if a.change == Change.NOTICE or a.site in troubled}


def _unfetched_paths(tx: Transaction, plan: Plan) -> set[tuple[int, str]]:
    """The pages and paths of the pictures that failed under a query, which may be a new `?v=`."""
    return {
        (sightings.key(failure.page_url), failure.url.partition("?")[0])
        for failure in failures.listing(tx, plan.crawl_id)
        if "?" in failure.url and failure.reason not in reasons.MISSING
    }


def _fail(tx: Transaction, plan: Plan, absence: Absence) -> None:
    """The frontier's task fails too, so that a retry reads the page again."""
    result = Result("failed", reasons.NOTICE_PAGE, "its pictures are not taken to be gone")
    for task in frontier.tasks(tx, plan.crawl_id, [frontier.key(absence.url, "page")]).values():
        frontier.put(tx, plan.crawl_id, [(task, result)])
        failure = Failure(task.url, result.reason, result.detail, task.referrer)
        failures.record(tx, [failure], plan.crawl_id)
        outcome = Outcome(
            task.url, "failed", result.reason, result.detail, task.referrer, task.site
        )
        outcomes.record_crawled(tx, plan.crawl_id, [outcome], overwrite=True)


def _digest(urls: Iterable[str], start: int = 0) -> int:
    return zlib.crc32(" ".join(sorted(urls)).encode(errors="replace"), start) + 1
