"""Owning a job: claiming its row, showing that it is alive, and hearing requests to stop."""

import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path

from saltic.errors import CollectionError
from saltic.index.catalog import jobs
from saltic.index.catalog.jobs import JobRow
from saltic.index.catalog.schema import Transaction
from saltic.index.store import Store
from saltic.jobs import liveness
from saltic.jobs.job import Attempt

POLL_S = 0.2
_STEP_EVERY_S = 1.0
_HEARTBEAT_EVERY_S = 10.0  # well within `liveness.HEARTBEAT_TIMEOUT`


class Owner:
    """A name under which one process owns jobs. Making one starts nothing."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._name = f"runner-{uuid.uuid4().hex}"
        self._alive = liveness.lock(store, self._name)

    def claim(self, tx: Transaction, key: str) -> JobRow | None:
        """Become the owner of a job that is waiting. Writers take turns, so only one can."""
        row = jobs.get(tx, key)
        if not row or row.error or is_running(self._store, row):
            return None
        if row.owner:
            _delete_lock_file(self._store, row.owner)
        if row.stop_requested:  # its owner died before it could stop
            jobs.delete(tx, key)
            return None
        if not self._alive.is_locked:
            self._alive.acquire()
        machine, now = liveness.machine(self._store), datetime.now(UTC)
        jobs.update(tx, key, owner=self._name, machine=machine, heartbeat=now, step=None)
        return row

    def owned(self, tx: Transaction, key: str) -> JobRow | None:
        """The job's row, unless another machine has taken this one for dead and claimed it."""
        row = jobs.get(tx, key)
        return row if row and row.owner == self._name else None

    @contextmanager
    def watching(self, attempt: Attempt) -> Iterator[None]:
        """Pass requests to stop from the catalog to the work, and its progress the other way."""
        ended = threading.Event()
        watcher = threading.Thread(target=self._watch, args=(attempt, ended), daemon=True)
        watcher.start()
        try:
            yield
        finally:
            ended.set()
            watcher.join()

    def release(self) -> None:
        """Leave whatever jobs this still owns waiting."""
        if self._alive.is_locked:
            self._alive.release()
            _delete_lock_file(self._store, self._name)

    def _watch(self, attempt: Attempt, ended: threading.Event) -> None:
        written_step, written_at = None, time.monotonic()
        while not ended.wait(POLL_S):
            step = attempt.step
            due_s = _HEARTBEAT_EVERY_S if step == written_step else _STEP_EVERY_S
            with suppress(CollectionError):  # the work meets the same fault, and reports it
                with self._store.catalog.reading() as tx:
                    row = self.owned(tx, attempt.key)
                if not row or row.stop_requested or row.revision != attempt.revision:
                    attempt.stop.set()
                if row and time.monotonic() - written_at > due_s:
                    with self._store.catalog.writing() as tx:
                        now = datetime.now(UTC)
                        jobs.update(tx, row.key, heartbeat=now, step=step and asdict(step))
                    written_step, written_at = step, time.monotonic()


def is_running(store: Store, row: JobRow) -> bool:
    """Whether the job has an owner that is alive."""
    if not row.owner or store.catalog.read_only:
        return False
    if row.machine != liveness.machine(store):
        return liveness.is_recent(row.heartbeat)
    return liveness.is_locked(store, row.owner)


def _delete_lock_file(store: Store, owner: str) -> None:
    with suppress(OSError):  # Windows refuses while another process looks at it
        Path(liveness.lock(store, owner).lock_file).unlink()
