"""Starting, continuing and retrying crawls. Each call returns when its crawl ends or is stopped.

They only harvest, and can be made from any thread: Scrapy runs in a process of its own.
"""

import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from datetime import UTC, datetime
from typing import get_args

import filelock
import msgspec

from saltic.crawler import history, reasons
from saltic.crawler.chromium import find_chromium
from saltic.crawler.extraction import Picture
from saltic.crawler.harvest import rereads, visit_writer
from saltic.crawler.harvest.mention_resolver import MentionResolver
from saltic.crawler.harvest.plan import Plan
from saltic.crawler.harvest.router import seed_task
from saltic.crawler.options import CrawlOptions
from saltic.crawler.policies import sites
from saltic.crawler.policies.scope import Scope
from saltic.crawler.policies.sites import Seed
from saltic.crawler.policies.throttle import LocalTimetable, Timetable
from saltic.crawler.summary import CrawlSummary, site_of_mistyped
from saltic.crawler.supervisor import drop_working_state, supervise
from saltic.errors import InputError
from saltic.index.catalog import crawls, failures, outcomes, sightings
from saltic.index.catalog.mentions import Mention
from saltic.index.catalog.outcomes import Outcome
from saltic.index.catalog.schema import Transaction, batches
from saltic.index.outages import retry_on_outage
from saltic.index.store import Store
from saltic.jobs import liveness
from saltic.records import Failure, Progress, Step, silent

_DEFAULTS = CrawlOptions()
_LOCK_WAIT_S = 1  # others take the lock for an instant, to see whether it is held
_LIST_BATCH = 1000
_LIMITS_LIFTED = ("", "limits lifted")  # a tally, so that it holds when the crawl is resumed
_RUNNING = "the same crawl is running already"


class AlreadyRunningError(InputError):
    """Another process is at work on the same crawl."""


@retry_on_outage
def crawl(
    store: Store,
    seeds: Sequence[str],
    options: CrawlOptions = _DEFAULTS,
    progress: Progress = silent,
    stop: threading.Event | None = None,
    *,
    captions: Mapping[str, str] | None = None,
    timetable: Timetable | None = None,
    on_start: Callable[[int], None] | None = None,
) -> CrawlSummary:
    """Crawl the seeds' sites, or continue an unfinished crawl of the same seeds and reach.

    `captions` describes those of the seeds that are pictures, by the seeds as they were typed.
    `on_start` is told the crawl's id as soon as it has one.
    """
    check(seeds, options)
    parsed = parse_seeds(seeds)
    ways_in = _ways_in(parsed.values())
    private = Scope(ways_in, options).private
    command = _command(sorted(parsed[e].url for e in seeds if e in parsed), options, private)
    typed = [sites.without_password(seed) for seed in seeds if seed.strip()]
    with _holding(store, command):
        entry = _begin(store, command, options, private=private, seeds=typed)
        if not entry.seeded:
            _queue_seeds(store, entry.id, seeds, parsed, captions or {})
        del parsed  # which may be large, and the crawl long
        if on_start:
            on_start(entry.id)
        plan = _plan(store, entry, ways_in, options, timetable)
        supervise(store, plan, progress, stop or threading.Event())
    return history.crawl(store, entry.id)


def fetch_pictures(
    store: Store,
    name: str,
    pictures: Iterable[Picture],
    options: CrawlOptions = _DEFAULTS,
    progress: Progress = silent,
    stop: threading.Event | None = None,
) -> CrawlSummary:
    """Fetch a list of pictures under the crawl's rules. It resumes under the same `name`."""
    command = _command(name, options, private=False)
    with _holding(store, command):
        entry = _begin(store, command, options, private=False, list_name=name)
        plan = _plan(store, entry, (), options)
        _queue_list(store, plan, name, pictures, progress)
        supervise(store, plan, progress, stop or threading.Event())
    return history.crawl(store, entry.id)


def resume(
    store: Store,
    crawl_id: int,
    progress: Progress = silent,
    stop: threading.Event | None = None,
    *,
    retry: bool = False,
    read_unread: bool = False,
    header: Sequence[str] = (),
    cookie: Sequence[str] = (),
    on_start: Callable[[int], None] | None = None,
) -> CrawlSummary:
    """Continue a crawl with its own options.

    With `retry`, what failed in it is tried again. With `read_unread`, its limits on pages and
    depth are lifted, and the links that any limit left unread are read.
    """
    entry = history.entry(store, crawl_id)
    options = options_of(entry, header, cookie)
    if not entry.seeded:
        raise InputError(f"crawl {crawl_id} never got started; run its command again")
    if entry.seeds:
        check(entry.seeds, options)
    seeds = _ways_in(parse_seeds(entry.seeds).values())
    with _holding(store, entry.command):
        with store.catalog.writing() as tx:
            latest = crawls.latest_of(tx, entry.command)
            assert latest
            _refuse_if_elsewhere(store, latest)
            retrying = retry and failures.count(tx, crawl_id)
            reading = read_unread and outcomes.count(tx, crawl_id, state="unread")
            if latest.id != crawl_id and (retrying or reading):
                raise InputError(
                    f"crawl {latest.id} has taken over from crawl {crawl_id}; use that"
                )
            if latest.id != crawl_id or (latest.state == "finished" and not (retrying or reading)):
                return history.crawl(store, crawl_id)
            _mark_running(store, tx, crawl_id, options)
            if retrying:
                rereads.retry_failures(tx, _plan(store, entry, seeds, options))
                _fail_mistyped(tx, crawl_id, entry.seeds)
            if reading:
                crawls.count_up(tx, crawl_id, {_LIMITS_LIFTED: 1})
                rereads.read_unread(tx, crawl_id)
        if on_start:
            on_start(crawl_id)
        supervise(store, _plan(store, entry, seeds, options), progress, stop or threading.Event())
    return history.crawl(store, crawl_id)


def options_of(entry: crawls.Entry, header: Sequence[str], cookie: Sequence[str]) -> CrawlOptions:
    """A crawl's stored options, with the credentials that it needs if it used any."""
    secrets = {"header": header, "cookie": cookie} if entry.private else {}
    options = CrawlOptions.of(**entry.options | secrets)
    if entry.private and not options.credentials():
        raise InputError(f"crawl {entry.id} used credentials; give its --header or --cookie again")
    return options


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


def parse_seeds(seeds: Iterable[str]) -> dict[str, Seed]:
    """The seeds that can be crawled, by the way they were typed."""
    parsed = {}
    for typed in seeds:
        with suppress(InputError):
            parsed[typed] = sites.parse_seed(typed)
    return parsed


def _ways_in(seeds: Iterable[Seed]) -> list[Seed]:
    """Those of the seeds that a plan needs: one for each origin and login, and all fallbacks."""
    return list({(sites.origin(e.url), e.authorization, e.fallback): e for e in seeds}.values())


def _queue_seeds(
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
            _fail_mistyped(tx, crawl_id, mistyped)
    with store.catalog.writing() as tx:
        crawls.update(tx, crawl_id, seeded=True)


def _fail_mistyped(tx: Transaction, crawl_id: int, seeds: Iterable[str]) -> None:
    """List those of the seeds that are no URLs as failures."""
    for typed in seeds:
        try:
            sites.parse_seed(typed)
        except InputError:
            failures.record(tx, [Failure(typed, reasons.BAD_URL)], crawl_id)
            outcome = Outcome(typed, "failed", reasons.BAD_URL, site=site_of_mistyped(typed))
            outcomes.record_crawled(tx, crawl_id, [outcome])


def _queue_list(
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


def _command(source: object, options: CrawlOptions, private: bool) -> int:
    return sightings.key(repr((source, options.reach(), private)))


@contextmanager
def _holding(store: Store, command: int) -> Iterator[None]:
    with ExitStack() as stack:
        try:
            stack.enter_context(history.lock(store, command).acquire(timeout=_LOCK_WAIT_S))
        except filelock.Timeout:
            raise AlreadyRunningError(_RUNNING) from None
        yield


def _refuse_if_elsewhere(store: Store, entry: crawls.Entry) -> None:
    if history.runs_elsewhere(store, entry):
        raise AlreadyRunningError(f"{_RUNNING}, at {entry.runner}")


@retry_on_outage
def _begin(
    store: Store,
    command: int,
    options: CrawlOptions,
    *,
    private: bool,
    seeds: Sequence[str] = (),
    list_name: str = "",
) -> crawls.Entry:
    """The unfinished crawl of this command, or else a new one, which supersedes the last."""
    with store.catalog.writing() as tx:
        last = crawls.latest_of(tx, command)
        if last and last.state != "finished":
            _refuse_if_elsewhere(store, last)
            crawl_id = last.id
        else:
            if last:
                drop_working_state(tx, last.id)
                failures.supersede(tx, last.id)
            crawl_id = crawls.add(
                tx, command=command, seeds=seeds, list_name=list_name, options={}, private=private
            )
            outcomes.trim(tx, command)
        _mark_running(store, tx, crawl_id, options)
    return history.entry(store, crawl_id)


def _mark_running(store: Store, tx: Transaction, crawl_id: int, options: CrawlOptions) -> None:
    crawls.update(
        tx,
        crawl_id,
        state="running",
        message="",
        runner=liveness.machine(store),
        stop_requested=False,
        updated=datetime.now(UTC),
        options=msgspec.to_builtins(options.without_secrets()),
    )


def _plan(
    store: Store,
    entry: crawls.Entry,
    seeds: Sequence[Seed],
    options: CrawlOptions,
    timetable: Timetable | None = None,
) -> Plan:
    with store.catalog.reading() as tx:
        is_lifted = bool(crawls.tallies(tx, entry.id, [""])[_LIMITS_LIFTED])
    return Plan(
        store.folder,
        entry.id,
        entry.started,
        tuple(seeds),
        options,
        entry.private,
        timetable or LocalTimetable(),
        is_lifted,
    )
