"""Running background jobs, which are kept in the catalog and so outlive their process.

A job is a kind and its choices, under a key. A runner claims a job by writing its own name in the
job's row, and works on it in a thread. Any process can watch a job, stop it, or change its choices.
When a runner closes or dies, its jobs wait for the next runner that takes up jobs, which runs them
again from the start. So each kind of work must be able to skip what it has already done.
"""

import concurrent.futures.thread  # noqa: F401 (see `_interrupt_at_exit`)
import logging
import threading
import time
import weakref
from collections.abc import Callable, Mapping
from datetime import UTC, datetime, timedelta

from saltic.errors import CollectionError, InputError, SalticError
from saltic.index.catalog import jobs
from saltic.index.catalog.jobs import JobRow
from saltic.index.catalog.schema import Transaction
from saltic.index.outages import retry_on_outage
from saltic.index.store import Store
from saltic.jobs.job import Attempt, Choices, Job, Kind, Stop, Work
from saltic.jobs.ownership import POLL_S, Owner, is_running
from saltic.records import Step

log = logging.getLogger(__name__)

MAX_JOBS = 16
"""Of one kind. Each crawl has a process of its own, so many could exhaust the machine."""

LEFT_TO_OTHERS = timedelta(hours=1)
"""How long a job waits for a machine that has its files. Then any may run it, to report them."""

_TAKE_UP_EVERY_S = 1.0


class Runner:
    """One process's part in running a collection's jobs. Making one starts nothing."""

    def __init__(self, store: Store, kinds: Mapping[str, Kind]) -> None:
        self._store, self._kinds = store, kinds
        self._owner = Owner(store)
        self._threads: list[threading.Thread] = []
        self._taking_up = False
        self._interrupted = threading.Event()
        self._mutex = threading.RLock()

    @retry_on_outage
    def submit(
        self,
        kind: str,
        key: str,
        choose: Callable[[Choices], Choices],
        first_attempt: Work | None = None,
    ) -> None:
        """Start a job here or, if some process is running it, have that one start it afresh.

        `choose` is given the choices of the unfinished job with this key, if any, and returns the
        new ones. `first_attempt` stands in for the kind's own work in this process. It can hold
        what must not be stored, such as credentials.
        """
        with self._mutex:
            with self._store.catalog.writing() as tx:
                jobs.delete_failed(tx)
                if row := jobs.get(tx, key):
                    choices = choose({} if row.stop_requested else row.choices)
                    jobs.update(
                        tx, key, choices=choices, revision=row.revision + 1, stop_requested=False
                    )
                elif self._kinds[kind].is_limited and _count(tx, kind) >= MAX_JOBS:
                    raise InputError(f"{MAX_JOBS} jobs are running already; wait for one to end")
                else:
                    jobs.add(tx, key, kind, choose({}))
                claimed = self._owner.claim(tx, key)
            if claimed:
                self._spawn(lambda: self._run(claimed, first_attempt))

    @retry_on_outage
    def remember(self, key: str, choices: Choices) -> None:
        """Replace a job's choices without disturbing it, for whoever runs it next."""
        with self._store.catalog.writing() as tx:
            jobs.update(tx, key, choices=choices)

    @retry_on_outage
    def request_stop(self, key: str) -> None:
        """Stop a job for good, whichever process runs it. This does not wait for it to end."""
        with self._store.catalog.writing() as tx:
            row = jobs.get(tx, key)
            if row and is_running(self._store, row):
                jobs.update(tx, key, stop_requested=True)
            else:
                jobs.delete(tx, key)

    def jobs(self) -> dict[str, Job]:
        """The unfinished jobs by key, the oldest first. Failed ones stay until another starts."""
        return {row.key: self._described(row) for row in self._rows()}

    def take_up(self) -> None:
        """Run the jobs that are waiting, now and whenever there are more, until `interrupt`."""
        with self._mutex:
            if not (self._taking_up or self._store.catalog.read_only):
                self._taking_up = True
                self._start_waiting()
                self._spawn(self._keep_taking_up)

    def run_waiting(self, kind: str) -> list[Job]:
        """Run the jobs of one kind that are waiting now, and return them when they have ended."""
        started = self._start_waiting(kind)
        for _, thread in started:
            while thread.is_alive():  # Ctrl-C in a join can leave a live thread marked as ended
                time.sleep(POLL_S)
        return [job for job, _ in started]

    def interrupt(self) -> None:
        """End this process's work, and leave its jobs waiting for another runner."""
        self._interrupted.set()
        while threads := [each for each in self._threads if each.is_alive()]:
            threads[0].join()
        with self._mutex:
            self._owner.release()
            self._taking_up = False
            self._interrupted.clear()

    def _keep_taking_up(self) -> None:
        while not self._interrupted.wait(_TAKE_UP_EVERY_S):
            try:
                for kind in self._kinds.values():
                    if kind.enqueue:
                        kind.enqueue()
                self._start_waiting()
            except CollectionError as error:  # such as a full disk, which may pass
                log.warning("Cannot take up jobs: %s", error)

    def _start_waiting(self, kind: str | None = None) -> list[tuple[Job, threading.Thread]]:
        waiting = [
            row
            for row in self._rows()
            if kind in (None, row.kind) and self._described(row).state == "waiting"
        ]
        return [
            (self._described(row), thread)
            for row in waiting
            if self._is_for_here(row) and (thread := self._start_if_waiting(row.key))
        ]

    def _is_for_here(self, row: JobRow) -> bool:
        is_only_machine = not self._store.settings.catalog_url
        is_overdue = datetime.now(UTC) - row.heartbeat > LEFT_TO_OTHERS
        return is_only_machine or is_overdue or self._kinds[row.kind].has_files(row.choices)

    @retry_on_outage
    def _rows(self) -> list[JobRow]:
        with self._store.catalog.reading() as tx:
            return [row for row in jobs.listing(tx) if row.kind in self._kinds]

    @retry_on_outage
    def _start_if_waiting(self, key: str) -> threading.Thread | None:
        with self._mutex:
            with self._store.catalog.writing() as tx:
                claimed = self._owner.claim(tx, key)
            return self._spawn(lambda: self._run(claimed)) if claimed else None

    def _spawn(self, target: Callable[[], None]) -> threading.Thread:
        if not self._threads:
            _interrupt_at_exit(self)
        thread = threading.Thread(target=target, name="saltic-job", daemon=True)
        thread.start()
        self._threads = [*(each for each in self._threads if each.is_alive()), thread]
        return thread

    def _run(self, claimed: JobRow, first_attempt: Work | None = None) -> None:
        kind = self._kinds[claimed.kind]
        row: JobRow | None = claimed
        while row:
            attempt = Attempt(row.key, row.choices, row.revision, Stop(self._interrupted))
            with self._owner.watching(attempt):
                error = _error_of(first_attempt or kind.work, attempt, kind.title)
            row, first_attempt = self._conclude(attempt, error), None

    def _conclude(self, attempt: Attempt, error: str) -> JobRow | None:
        """Record how an attempt ended, and return the job's row if it is to run again here."""
        while True:
            try:
                with self._store.catalog.writing() as tx:
                    return self._record_outcome(tx, attempt, error)
            except CollectionError:
                # To give up would leave the job marked as running for as long as this process is.
                if self._interrupted.wait(_TAKE_UP_EVERY_S):
                    return None

    def _record_outcome(self, tx: Transaction, attempt: Attempt, error: str) -> JobRow | None:
        row = self._owner.owned(tx, attempt.key)
        if not row:
            return None
        if row.stop_requested:
            jobs.delete(tx, row.key)
        elif self._interrupted.is_set():
            jobs.update(tx, row.key, owner="", step=None)
        elif row.revision != attempt.revision:
            return row
        elif error:
            jobs.update(tx, row.key, owner="", step=None, error=error)
        else:
            jobs.delete(tx, row.key)
        return None

    def _described(self, row: JobRow) -> Job:
        title = self._kinds[row.kind].title
        if row.error:
            return Job(row.kind, title, "failed", row.choices, error=row.error)
        if not is_running(self._store, row):
            return Job(row.kind, title, "waiting", row.choices)
        return Job(row.kind, title, "running", row.choices, Step(**row.step) if row.step else None)


def _count(tx: Transaction, kind: str) -> int:
    return sum(each.kind == kind for each in jobs.listing(tx))


def _interrupt_at_exit(runner: Runner) -> None:
    """Hand the jobs back if the program ends without closing its collection, as WSGI servers do.

    `atexit` comes too late: by then `concurrent.futures` refuses new work, which would fail the
    jobs. So this uses the same hook as that module, in which the last to register runs first.
    """
    interrupt = weakref.WeakMethod(runner.interrupt)
    threading._register_atexit(lambda: (method := interrupt()) and method())  # type: ignore[attr-defined]


def _error_of(work: Work, attempt: Attempt, title: str) -> str:
    """Do the work, and return what to tell the user if it fails."""
    log.info("%s has started", title)
    try:
        work(attempt)
    except SalticError as error:
        log.info("%s failed: %s", title, error)
        return str(error)
    except Exception:
        log.exception("%s failed", title)
        return "it failed; the log of the process that ran it says why"
    log.info("%s has %s", title, "stopped" if attempt.stop.is_set() else "ended")
    return ""
