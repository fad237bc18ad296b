"""Starting, continuing and retrying crawls. Each call returns when its crawl ends or is stopped.

They only harvest, and can be made from any thread: Scrapy runs in a process of its own.
"""

import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime

import filelock
import msgspec

from saltic.crawler import history, seeding
from saltic.crawler.extraction import Picture
from saltic.crawler.harvest import rereads
from saltic.crawler.harvest.plan import Plan
from saltic.crawler.options import CrawlOptions
from saltic.crawler.policies import sites
from saltic.crawler.policies.scope import Scope
from saltic.crawler.policies.sites import Seed
from saltic.crawler.policies.throttle import LocalTimetable, Timetable
from saltic.crawler.summary import CrawlSummary
from saltic.crawler.supervisor import drop_working_state, supervise
from saltic.errors import InputError
from saltic.index.catalog import crawls, failures, outcomes, sightings
from saltic.index.catalog.schema import Transaction
from saltic.index.outages import retry_on_outage
from saltic.index.store import Store
from saltic.jobs import liveness
from saltic.records import Progress, silent

_DEFAULTS = CrawlOptions()
_LOCK_WAIT_S = 1  # others take the lock for an instant, to see whether it is held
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
    seeding.check(seeds, options)
    parsed = seeding.parse(seeds)
    needed = seeding.ways_in(parsed.values())
    private = Scope(needed, options).private
    command = _command(sorted(parsed[e].url for e in seeds if e in parsed), options, private)
    typed = [sites.without_password(seed) for seed in seeds if seed.strip()]
    with _holding(store, command):
        entry = _begin(store, command, options, private=private, seeds=typed)
        if not entry.seeded:
            seeding.queue_seeds(store, entry.id, seeds, parsed, captions or {})
        del parsed  # which may be large, and the crawl long
        if on_start:
            on_start(entry.id)
        plan = _plan(store, entry, needed, options, timetable)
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
        seeding.queue_list(store, plan, name, pictures, progress)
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
        seeding.check(entry.seeds, options)
    seeds = seeding.ways_in(seeding.parse(entry.seeds).values())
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
                seeding.fail_mistyped(tx, crawl_id, entry.seeds)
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
