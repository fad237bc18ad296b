"""Crawling and annotating on behalf of requests, which do not wait for either."""

import threading
from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from time import monotonic
from typing import TypeAlias

from saltic.collection import Collection
from saltic.crawler.summary import CrawlSummary
from saltic.errors import ModelUnavailableError
from saltic.records import Progress
from saltic.roster import Choice
from saltic.webui.background import Background

CRAWLING = "Crawling"
ANNOTATING = "Annotating"

Crawl: TypeAlias = Callable[[Progress, threading.Event, Callable[[int], None]], CrawlSummary]
"""Work that tells its third argument the crawl's id, as soon as the crawl is running."""

_IDLE_S = 0.2
_PACE_WINDOW_S = 60


class Upkeep:
    """However many crawls run, one job annotates for all of them."""

    def __init__(self, collection: Collection, background: Background) -> None:
        self._collection, self._background = collection, background
        self.annotators_of: dict[int, str | None] = {}
        """What each crawl was started with here, which is what it goes on with."""
        self._annotators: set[str] = set()
        self._marks: dict[str, deque[tuple[float, int]]] = defaultdict(deque)
        self._lock = threading.Lock()

    def crawl(self, crawl: Crawl, annotators: str | None) -> int:
        """Returns the crawl's id once it runs, or raises whatever kept it from starting."""
        self._collection.roster.chosen(annotators)
        started: Future[int] = Future()

        def work(progress: Progress, stop: threading.Event) -> None:
            try:
                summary = crawl(progress, stop, started.set_result)
            except Exception as error:
                if started.done():
                    raise
                started.set_exception(error)
            if not started.done():  # it had nothing left to do
                started.set_result(summary.id)

        self._background.start(CRAWLING, work)
        crawl_id = started.result()
        self.annotators_of[crawl_id] = annotators
        self.annotate(annotators)
        return crawl_id

    def annotate(self, annotators: Choice = None) -> None:
        """Annotate what is pending, and what the running crawls go on to store.

        A job that is running starts anew with these added, and with the latest version of each.
        """
        asked = {each.name for each in self._collection.roster.chosen(annotators)}
        with self._lock:
            self._start(asked | self._at_work())

    def pause(self) -> None:
        self._background.stop(ANNOTATING)

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Stop annotating for the length of the block."""
        interrupted = self._at_work()
        self.pause()
        try:
            yield
        finally:
            if interrupted:
                self._start(interrupted)

    def seconds_left(self, annotator: str, done: int, pending: int) -> int | None:
        """Judged by the counts of the last minute's calls, so it holds for any process's work."""
        now = monotonic()
        with self._lock:
            marks = self._marks[annotator]
            while marks and (now - marks[0][0] > _PACE_WINDOW_S or marks[0][1] > done):
                marks.popleft()
            if not marks or marks[-1][1] != done:
                marks.append((now, done))
            then, done_then = marks[0]
        if not pending or done == done_then:
            return None
        return round(pending * (now - then) / (done - done_then))

    def _at_work(self) -> set[str]:
        return self._annotators if self._background.running(ANNOTATING) else set()

    def _start(self, names: set[str]) -> None:
        def work(progress: Progress, stop: threading.Event) -> None:
            existing = names & {each.name for each in self._collection.roster.current()[0]}
            with self._collection.following(existing, progress, stop) as annotated:
                while self._background.running(CRAWLING) and not stop.wait(_IDLE_S):
                    pass
            if causes := annotated.result().unavailable:
                raise ModelUnavailableError("; ".join(causes.values()))

        self._annotators = names
        self._background.start(ANNOTATING, work, replacing=True)
