"""A crawl's first URLs: checking its seeds, and putting them or a list in the frontier."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from typing import get_args

from saltic.crawler import reasons
from saltic.crawler.chromium import find_chromium
from saltic.crawler.extraction import Picture
from saltic.crawler.harvest import visit_writer
from saltic.crawler.harvest.mention_resolver import MentionResolver
from saltic.crawler.harvest.plan import Plan
from saltic.crawler.harvest.router import seed_task
from saltic.crawler.options import CrawlOptions
from saltic.crawler.policies import sites
from saltic.crawler.policies.scope import Scope
from saltic.crawler.policies.sites import Seed
from saltic.crawler.summary import site_of_mistyped
from saltic.errors import InputError
from saltic.index.catalog import crawls, failures, outcomes
from saltic.index.catalog.mentions import Mention
from saltic.index.catalog.outcomes import Outcome
from saltic.index.catalog.schema import Transaction, batches
from saltic.index.store import Store
from saltic.records import Failure, Progress, Step

_LIST_BATCH = 1000


def check(seeds: Sequence[str], options: CrawlOptions) -> None:
    """Raise `InputError` if a crawl could not even begin. One good seed is enough."""
    first_error = None
    for typed in filter(str.strip, seeds):
        try:
            sites.parse_seed(typed)
            break
        except InputError as error:
            first_error = first_error or error
    else:
        raise first_error or InputError("name a site to crawl, such as example.org")
    Scope((), options)
    if options.render:
        find_chromium()


def parse(seeds: Iterable[str]) -> dict[str, Seed]:
    """The seeds that can be crawled, by the way they were typed."""
    parsed = {}
    for typed in seeds:
        with suppress(InputError):
            parsed[typed] = sites.parse_seed(typed)
    return parsed


def ways_in(seeds: Iterable[Seed]) -> list[Seed]:
    """Those of the seeds that a plan needs: one for each origin and login, and all fallbacks."""
    return list({(sites.origin(e.url), e.authorization, e.fallback): e for e in seeds}.values())


def queue_seeds(
    store: Store,
    crawl_id: int,
    seeds: Sequence[str],
    parsed: Mapping[str, Seed],
    captions: Mapping[str, str],
) -> None:
    """Put the seeds in the frontier, in transactions that are short enough for others to wait."""
    for batch in batches(filter(str.strip, seeds)):
        tasks = [seed_task(parsed[e].url, captions.get(e, "")) for e in batch if e in parsed]
        mistyped = [sites.without_password(typed) for typed in batch if typed not in parsed]
        with store.catalog.writing() as tx:
            visit_writer.offer(tx, crawl_id, tasks)
            fail_mistyped(tx, crawl_id, mistyped)
    with store.catalog.writing() as tx:
        crawls.update(tx, crawl_id, seeded=True)


def fail_mistyped(tx: Transaction, crawl_id: int, seeds: Iterable[str]) -> None:
    """List those of the seeds that are no URLs as failures."""
    for typed in seeds:
        try:
            sites.parse_seed(typed)
        except InputError:
            failures.record(tx, [Failure(typed, reasons.BAD_URL)], crawl_id)
            outcome = Outcome(typed, "failed", reasons.BAD_URL, site=site_of_mistyped(typed))
            outcomes.record_crawled(tx, crawl_id, [outcome])


def queue_list(
    store: Store, plan: Plan, name: str, pictures: Iterable[Picture], progress: Progress
) -> None:
    """Put a list in the frontier. If it cannot be read to its end, the crawl never was."""
    done = 0
    try:
        for batch in batches(pictures, _LIST_BATCH):
            with store.catalog.writing() as tx:
                MentionResolver(tx, plan).resolve([Mention(p.urls, p.context, name) for p in batch])
                crawls.update(tx, plan.crawl_id, updated=datetime.now(UTC))
            done += len(batch)
            progress(Step("Reading the list", done, unit="URLs"))
    except InputError:
        with store.catalog.writing() as tx:
            failures.clear_crawl(tx, plan.crawl_id)
            outcomes.forget(tx, plan.crawl_id, get_args(outcomes.State))
            crawls.delete(tx, plan.crawl_id)
        raise
    with store.catalog.writing() as tx:
        crawls.update(tx, plan.crawl_id, seeded=True)
