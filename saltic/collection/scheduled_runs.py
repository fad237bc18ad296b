"""Turning schedules that are due into jobs, and doing those jobs.

A schedule's next time is moved on in the same transaction that adds its job, and a schedule has one
job at most. So a run is neither lost nor doubled, however many processes look or die.
"""

from __future__ import annotations

import logging
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING

from saltic.crawler import credentials, seeding, webhook
from saltic.crawler import runner as crawler
from saltic.crawler.options import CrawlOptions
from saltic.crawler.policies.scope import Scope
from saltic.crawler.summary import CrawlSummary
from saltic.errors import InputError, SalticError
from saltic.index.catalog import jobs, schedules
from saltic.index.catalog.schedules import ScheduleRow
from saltic.index.catalog.schema import Transaction
from saltic.index.outages import retry_on_outage
from saltic.jobs import intervals
from saltic.jobs.job import Attempt, Choices
from saltic.jobs.runner import Runner
from saltic.lazy_imports import import_lock
from saltic.settings import Settings

if TYPE_CHECKING:
    from saltic.collection.core import Collection

log = logging.getLogger(__name__)

KIND = "schedule"  # as in `jobs.kinds_of_job`
MAX_AT_ONCE = 3
"""After downtime every schedule is due, and each run has processes of its own."""


def job_key(schedule_id: int) -> str:
    return f"{KIND}-{schedule_id}"


class ScheduledRuns:
    def __init__(self, collection: Collection, runner: Runner) -> None:
        self._collection, self._store, self._runner = collection, collection.store, runner

    @retry_on_outage
    def enqueue(self, now: datetime | None = None) -> None:
        """Add a waiting job for each schedule that is due, as far as there is room."""
        now = now or datetime.now(UTC)
        with self._store.catalog.reading() as tx:  # a server asks each second, mostly in vain
            if not _startable(tx, now):
                return
        with self._store.catalog.writing() as tx:
            for row in _startable(tx, now):
                due = intervals.next_due(row.due, row.every_s, now)
                schedules.update(tx, row.id, due=due, last_run=now)
                jobs.delete(tx, job_key(row.id))  # one that has failed
                jobs.add(tx, job_key(row.id), KIND, {"schedule": row.id})

    def with_credentials(
        self, urls: Iterable[str], options: CrawlOptions, *, private: bool = False
    ) -> CrawlOptions:
        """The options with the credentials that the settings hold for these seeds today."""
        seeding.check(typed := list(urls), options)
        seeds = list(seeding.parse(typed).values())
        setting = Settings.load(self._store.folder).credentials
        headers = credentials.headers_for(seeds, setting)
        if not headers and (private or Scope(seeds, options).private):
            raise InputError(
                "a schedule stores no credentials; put them in the credentials setting or "
                f"SALTIC_CREDENTIALS, like '{credentials.EXAMPLE}'"
            )
        return replace(options, header=headers, cookie=())

    @retry_on_outage
    def has_files(self, choices: Choices) -> bool:
        with self._store.catalog.reading() as tx:
            row = schedules.get(tx, choices["schedule"])
        return not row or row.kind != "import" or all(Path(each).exists() for each in row.targets)

    def work(self, attempt: Attempt) -> None:
        """Run a schedule, and keep in its row what went wrong, if anything."""
        with self._store.catalog.reading() as tx:
            row = schedules.get(tx, attempt.choices["schedule"])
        if not row:
            return
        error = "it failed; the log of the process that ran it says why"
        try:
            error = self._run(row, attempt)
        except (SalticError, OSError) as failure:
            error = str(failure)
            log.warning("Schedule %d failed: %s", row.id, error)
            text = f"Schedule {row.id} failed: {error}"
            webhook.announce(self._store.settings, "schedule.failed", text, schedule=row.id)
        finally:
            with self._store.catalog.writing() as tx:
                schedules.update(tx, row.id, error=error)

    def _run(self, row: ScheduleRow, attempt: Attempt) -> str:
        """Returns why the run, though it ended, achieved nothing."""
        annotators = self._collection.roster.existing(row.options["annotators"])
        with self._collection.following(annotators, attempt.progress, attempt.stop):
            if row.kind == "import":
                self._import(row, attempt)
                return ""
            try:
                crawl = self._crawl(row, attempt)
            except crawler.AlreadyRunningError:  # someone else is doing just what was wanted
                return ""
        is_fruitless = crawl.state == "finished" and crawl.reached_nothing
        return crawl.sites[0].note if is_fruitless else ""

    def _crawl(self, row: ScheduleRow, attempt: Attempt) -> CrawlSummary:
        stored = CrawlOptions.of(**row.options)
        options = self.with_credentials(row.targets, stored, private=row.private)
        store, progress, stop = self._store, attempt.progress, attempt.stop
        # A job that was interrupted goes on with its own crawl, which may even have finished.
        if crawl_id := attempt.choices.get("crawl"):
            return crawler.resume(store, crawl_id, progress, stop, header=options.header)

        def remember(crawl_id: int) -> None:
            self._runner.remember(attempt.key, attempt.choices | {"crawl": crawl_id})

        seeds = list(row.targets)
        return crawler.crawl(
            store, seeds, options, progress, stop, captions=row.targets, on_start=remember
        )

    def _import(self, row: ScheduleRow, attempt: Attempt) -> None:
        with import_lock:
            from saltic.importer.dispatch import import_paths

        with suppress(KeyboardInterrupt):
            import_paths(self._store, list(row.targets), progress=attempt.checkpoint, **row.options)


def _startable(tx: Transaction, now: datetime) -> list[ScheduleRow]:
    active = {job.key for job in jobs.listing(tx) if job.kind == KIND and not job.error}
    idle = [row for row in schedules.due(tx, now) if job_key(row.id) not in active]
    return idle[: max(MAX_AT_ONCE - len(active), 0)]
