"""Explaining what became of one URL, from all that the catalog knows of it."""

import os
from dataclasses import dataclass
from pathlib import Path

from saltic.crawler.advice import advice
from saltic.crawler.policies import parameters, sites
from saltic.errors import InputError
from saltic.index.catalog import (
    crawls,
    failures,
    frontier,
    images,
    outcomes,
    sighting_updates,
    sightings,
)
from saltic.index.catalog.outcomes import IMPORTED, Outcome
from saltic.index.catalog.schema import Transaction
from saltic.records import shortened

MAX_LISTED = 100

_IN_WORDS = {
    "new": "Stored as a new picture",
    "changed": "Stored as a changed picture",
    "unchanged": "Stored, and the collection held it already",
    "read": "Read as a page",
    "failed": "Failed",
    "skipped": "Skipped",
    "unread": "Left unread",
    "other": "Not stored",
    "gone": "Stored earlier, and now gone from its site",
    "left": "Left a page, and is still on another",
}


@dataclass(frozen=True, slots=True)
class Explanation:
    """What became of a URL. Its lists stop at `MAX_LISTED`."""

    url: str
    state: str
    """That of its latest outcome, or "waiting" in an unfinished crawl, or "unknown"."""
    happened: str
    """The same as a sentence, with the reason."""
    advice: str
    """Which option or command would change that, if any."""
    linked_from: list[str]
    outcomes: list[Outcome]
    """Those of every crawl that met it, the newest first, and then those of imports."""


def in_words(outcome: Outcome) -> str:
    """An outcome as a sentence without its full stop, such as "Skipped: too small (20x20)"."""
    reason = f": {outcome.reason}" if outcome.reason else ""
    return _IN_WORDS[outcome.state] + reason + (f" ({outcome.detail})" if outcome.detail else "")


def explain(tx: Transaction, typed: str) -> Explanation:
    spellings = _spellings(typed)
    met = [each for each in outcomes.of_urls(tx, spellings) if each.state != "left"]
    url = next((each for each in spellings if any(o.url == each for o in met)), spellings[0])
    met = [each for each in met if each.url == url] or _from_other_records(tx, spellings)
    seen = sightings.load(tx, (p.row for p in sighting_updates.at_urls(tx, [url], MAX_LISTED)))
    pages = [
        *(each.page_url for each in met[:1]),
        *(each.page_url for each in failures.of_urls(tx, [url])),
        *(each.context.page_url for each in seen.values()),
    ]
    if waiting := _waiting(tx, spellings, after=met[0].crawl_id if met else IMPORTED):
        crawl_id, task = waiting
        state, happened, pages = "waiting", f"Waiting in crawl {crawl_id}", [task.referrer, *pages]
        help_ = "If that crawl has stopped, run its command again to continue it."
    elif met:
        # A picture whose URL answers 404 has two outcomes in one crawl, and the failure says more.
        latest = min(met, key=lambda each: (-each.crawl_id, each.state == "gone"))
        source = f", in crawl {latest.crawl_id}" if latest.crawl_id != IMPORTED else ""
        if not source and latest.site not in ("", latest.url):
            source = f", from {latest.site}"
        url, state, happened = latest.url, latest.state, in_words(latest) + source
        help_ = advice(latest)
    else:
        state, happened = "unknown", "No crawl or import has met this URL"
        help_ = (
            "Ask about a page that links to it, since that may not have been read. A link that "
            "only a script makes needs --render. Or give it to `saltic crawl` as a seed."
        )
    linked_from = list(dict.fromkeys(filter(None, pages)))[:MAX_LISTED]
    return Explanation(url, state, f"{happened}.", help_, linked_from, met[:MAX_LISTED])


def _spellings(typed: str) -> list[str]:
    """The URLs that a person may mean, the most literal first."""
    typed = typed.strip()
    if not typed:
        raise InputError("name a page or a picture, such as https://example.org/a.jpg")
    try:
        seed = sites.parse_seed(typed)
    except InputError:
        is_path = ":" not in typed[2:]
        return [shortened(typed), *([_file_url(typed)] if is_path else ())]
    scheme, _, target = sites.split(parameters.without(seed.url, parameters.reserved(seed.url)))
    site = sites.site(seed.url)
    targets = [target] if "?" in target else [target, f"{target}/", target.rstrip("/")]
    variants = (
        f"{each}://{host}{path}"
        for path in targets
        for each in (scheme, "https", "http")
        for host in (site, f"www.{site}")
    )
    as_file = [] if "://" in typed else [_file_url(typed)]
    return list(dict.fromkeys([seed.url, typed, *variants, *as_file]))


def _file_url(path: str) -> str:
    """The URL of an imported file, made without a look at the disk."""
    return Path(os.path.normpath(Path(path).absolute())).as_uri()


def _from_other_records(tx: Transaction, urls: list[str]) -> list[Outcome]:
    """What sightings and failures say of a URL that has no outcome, such as a plain file's."""
    places = sighting_updates.at_urls(tx, urls, limit=1)
    held = images.load(tx, (place.image_row for place in places))
    return [
        *(Outcome(p.url, "unchanged", image_id=held[p.image_row].id) for p in places),
        *(Outcome(f.url, "failed", f.reason, f.detail) for f in failures.of_urls(tx, urls)[:1]),
    ]


def _waiting(tx: Transaction, urls: list[str], after: int) -> tuple[int, frontier.Task] | None:
    """A crawl later than `after` in which the URL is pending, and its task."""
    keys = [frontier.key(url, kind) for url in urls for kind in ("page", "picture")]
    for crawl_id in crawls.unfinished(tx, after):
        results = frontier.results(tx, crawl_id, keys)
        pending = (key for key, result in results.items() if result.state == "pending")
        for task in frontier.tasks(tx, crawl_id, pending).values():
            return crawl_id, task
    return None
