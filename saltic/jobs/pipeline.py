"""The work that follows storing pictures: annotating, joining copies and families, indexing.

It runs alongside a crawl or an import, so that pictures can be searched as they arrive.
"""

import logging
import threading
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext

from saltic.annotator.base import Annotator
from saltic.index.outages import retry_on_outage
from saltic.index.search_index.follower import SearchIndex
from saltic.index.store import Store
from saltic.jobs import annotation, copies, families, foreground
from saltic.jobs.annotation import AnnotationSummary
from saltic.jobs.annotation_worker import PoolMaker
from saltic.jobs.copy_verification import CopyVerifier
from saltic.records import Progress, Step, silent

log = logging.getLogger(__name__)

KIND = "annotation"
"""Of the jobs that do this work. Their one choice is the names of their `annotators`."""

_INTERVAL_S = 1.0
_REST_FACTOR = 4  # so this takes at most a fifth of a core, however large the collection


@contextmanager
def following(
    store: Store,
    index: SearchIndex,
    annotators: Sequence[Annotator],
    progress: Progress,
    stop: threading.Event,
    make_pool: PoolMaker | None = None,
    *,
    is_job: bool = False,
) -> Iterator[Future[AnnotationSummary]]:
    """Process what the block stores while it runs, and finish that work when it ends.

    The rest is left undone if the block fails or `stop` is set. A failure in the background sets
    `stop`, for the block to see, and is raised when the block ends.

    Unless the caller `is_job` itself, the long parts are listed as one. To stop that job ends
    them, but not the block.
    """
    store.catalog.require_writable()
    all_stored, finished = threading.Event(), threading.Event()

    def listed() -> AbstractContextManager[tuple[Progress, threading.Event]]:
        if is_job or not annotators:
            return nullcontext((progress, stop))
        return _as_job(store, annotators, progress, stop)

    def annotate() -> AnnotationSummary:
        if not annotators:
            return AnnotationSummary()
        with listed() as (shown, paused):
            return annotation.annotate(
                store, annotators, shown, stop=paused, all_stored=all_stored, make_pool=make_pool
            )

    @retry_on_outage
    def join_and_index(shown: Progress, *, last: bool = False) -> None:
        copies.join_copies(store, shown, verifier, stop)
        if last and not stop.is_set():
            copies.join_thumbnails(store, shown, verifier)
            index.complete(shown)
        index.catch_up(shown)

    def keep_indexing() -> None:
        rest_s = _INTERVAL_S
        while not finished.wait(rest_s):
            started = time.thread_time()
            join_and_index(silent)
            rest_s = max(_INTERVAL_S, _REST_FACTOR * (time.thread_time() - started))

    with CopyVerifier(store.files) as verifier, ThreadPoolExecutor(2, "saltic-pipeline") as threads:
        annotated = threads.submit(annotate)
        indexed = threads.submit(keep_indexing)
        for future in (annotated, indexed):
            future.add_done_callback(lambda done: stop.set() if done.exception() else None)
        try:
            yield annotated
            all_stored.set()
            annotated.result()
        except BaseException:
            stop.set()
            raise
        finally:
            finished.set()
        indexed.result()
        join_and_index(progress, last=True)
        if not (stop.is_set() or annotated.result().stopped):
            with listed() as (shown, paused):
                _find_relatives_in_turn(store, index, shown, paused)


@contextmanager
def _as_job(
    store: Store, annotators: Sequence[Annotator], progress: Progress, stop: threading.Event
) -> Iterator[tuple[Progress, threading.Event]]:
    choices = {"annotators": sorted(each.name for each in annotators)}
    with foreground.as_job(store, KIND, choices, stop) as job:

        def show(step: Step) -> None:
            job.progress(step)
            progress(step)

        yield show, job.stop
        if job.stop.is_set() and not stop.is_set():
            log.warning("Annotation was paused; `saltic annotate` does what is left.")


@retry_on_outage
def _find_relatives_in_turn(
    store: Store, index: SearchIndex, progress: Progress, stop: threading.Event
) -> None:
    """Wait for any other process that is at it, which would be comparing the same pictures."""
    while not stop.is_set():
        with store.catalog.try_lock(f"{store.identity} finding relatives") as is_ours:
            if is_ours:
                index.catch_up(progress)
                families.find_relatives(store, index, progress, stop)
                return
        progress(Step("Waiting for another process that finds near-duplicates", 0))
        stop.wait(_INTERVAL_S)
