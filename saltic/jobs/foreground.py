"""Listing work that a caller waits for, such as a command's, among the collection's jobs."""

import threading
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from saltic.errors import CollectionError
from saltic.index.catalog import jobs
from saltic.index.outages import retry_on_outage
from saltic.index.store import Store
from saltic.jobs.job import Attempt, Choices, Stop
from saltic.jobs.ownership import Owner


@contextmanager
def as_job(store: Store, kind: str, choices: Choices, stop: threading.Event) -> Iterator[Attempt]:
    """Let any process watch and stop the block's work, and take it up if this process is killed.

    The job ends with the block, however that ends, since the caller hears of an error itself.
    """
    owner = Owner(store)
    attempt = Attempt(f"{kind}-{uuid.uuid4().hex}", choices, 0, Stop(stop))

    @retry_on_outage
    def begin() -> None:
        with store.catalog.writing() as tx:
            for row in jobs.listing(tx):  # such as the job of the same command, which was killed
                if (row.kind, row.choices) == (kind, choices) and owner.claim(tx, row.key):
                    jobs.delete(tx, row.key)
            jobs.add(tx, attempt.key, kind, choices)
            owner.claim(tx, attempt.key)

    @retry_on_outage
    def end() -> None:
        with store.catalog.writing() as tx:
            if owner.owned(tx, attempt.key):
                jobs.delete(tx, attempt.key)

    try:
        begin()
        with owner.watching(attempt):
            yield attempt
    finally:
        with suppress(CollectionError):  # on a full disk, say, the job is left waiting
            end()
        owner.release()
