"""The work that follows storing pictures: annotating, joining copies and families, indexing.

It runs alongside a crawl or an import, so that pictures can be searched as they arrive.
"""

import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager

from saltic.index.outages import retry_on_outage
from saltic.index.search_index.follower import SearchIndex
from saltic.index.store import Store
from saltic.jobs import copies, families
from saltic.jobs.annotation import AnnotationSummary
from saltic.jobs.copy_verification import CopyVerifier
from saltic.records import Progress, silent

_INTERVAL_S = 1.0
_REST_FACTOR = 4  # so this takes at most a fifth of a core, however large the collection


@contextmanager
def following(
    store: Store,
    index: SearchIndex,
    annotate: Callable[[threading.Event], AnnotationSummary],
    progress: Progress,
    stop: threading.Event,
) -> Iterator[Future[AnnotationSummary]]:
    """Process what the block stores while it runs, and finish that work when it ends.

    `annotate` runs in a thread, and is given an event that is set once all is stored.
    The rest is left undone if the block fails or `stop` is set. A failure in the background sets
    `stop`, for the block to see, and is raised when the block ends.
    """
    store.catalog.require_writable()
    all_stored, finished = threading.Event(), threading.Event()

    @retry_on_outage
    def join_and_index(shown: Progress, *, last: bool = False) -> None:
        copies.join_copies(store, shown, verifier, stop)
        if last and not stop.is_set():
            copies.join_thumbnails(store, shown, verifier)
            index.complete(shown)
        index.catch_up(shown)
        if last and not stop.is_set():
            families.find_relatives(store, index, shown, stop)

    def keep_indexing() -> None:
        rest_s = _INTERVAL_S
        while not finished.wait(rest_s):
            started = time.thread_time()
            join_and_index(silent)
            rest_s = max(_INTERVAL_S, _REST_FACTOR * (time.thread_time() - started))

    with CopyVerifier(store.files) as verifier, ThreadPoolExecutor(2, "saltic-pipeline") as threads:
        annotated = threads.submit(annotate, all_stored)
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
