"""`collection.annotation`: the jobs that annotate, and how much of it is left."""

from __future__ import annotations

import threading
from collections import defaultdict, deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from time import monotonic, sleep
from typing import TYPE_CHECKING

from saltic.distributed import Cluster
from saltic.errors import ModelUnavailableError
from saltic.jobs.job import Attempt, Choices, Job
from saltic.jobs.ownership import POLL_S
from saltic.jobs.runner import Runner
from saltic.lazy_imports import import_lock
from saltic.maintenance.status import Standing
from saltic.records import Progress, silent
from saltic.roster import Choice

if TYPE_CHECKING:
    from saltic.collection.core import Collection
    from saltic.jobs.annotation import AnnotationSummary

__all__ = ["AnnotationJob", "Backlog", "Workload"]

_KIND = "annotation"  # as in `jobs.kinds_of_job`, and in `pipeline`, which is slow to import
_KEY = "annotation"  # of the one background job, which annotates for all the others
_PACE_WINDOW_S = 60


@dataclass(frozen=True, slots=True)
class Backlog(Standing):
    """One annotator's counts, and the time that its pending pictures will take, if known."""

    seconds_left: int | None


@dataclass(frozen=True, slots=True)
class Workload:
    annotators: dict[str, Backlog]
    jobs: list[Job]


class AnnotationJob:
    """The one background job that annotates, joins copies and indexes for a collection.

    A command or a call that annotates while its caller waits is listed as a job of the same kind.
    """

    def __init__(self, collection: Collection, runner: Runner) -> None:
        self._collection, self._runner = collection, runner
        self._paces: dict[str, _Pace] = defaultdict(_Pace)

    def start(self, annotators: Choice = None, *, retry: bool = False) -> None:
        """Annotate what is pending, and whatever the running jobs go on to store.

        If the job is running, it starts afresh with these annotators added, and with the latest
        version of each. With `retry`, pictures on which an annotator failed are tried again.
        """
        names = {each.name for each in self._collection.roster.chosen(annotators)}
        if retry:
            with import_lock:
                from saltic.jobs.annotation import forget_failures

            forget_failures(self._collection.store)
        self._submit(names)

    def run_on_ray(
        self,
        address: str,
        annotators: Choice = None,
        progress: Progress = silent,
        *,
        retry: bool = False,
    ) -> AnnotationSummary:
        """Like `Collection.annotate`, with the pictures shared out over a Ray cluster."""
        with Cluster(address, self._collection.store) as cluster:
            return self._collection.annotate(
                annotators, progress, retry=retry, stop=cluster.stop, make_pool=cluster.make_pool
            )

    def stop(self) -> None:
        """Stop all annotating, in whichever process, and wait for that. The rest stays pending."""
        keys = list(self._jobs())
        for key in keys:
            self._runner.request_stop(key)
        for key in keys:
            self._stop(key)

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Stop the background job for the length of the block."""
        interrupted = self._jobs().get(_KEY)
        self._stop(_KEY)
        try:
            yield
        finally:
            if interrupted:
                self._submit(set(interrupted.choices["annotators"]))

    def is_active(self) -> bool:
        """Whether some process is annotating, or a job waits for one to take it up."""
        return bool(self._jobs())

    def workload(self) -> Workload:
        """What awaits each annotator, and the unfinished jobs.

        The time left is estimated from the counts of the last minute's calls, so it covers the
        work of any process, but is unknown on the first call.
        """
        jobs = self._collection.jobs.list()  # read first, so that the counts are no older
        backlogs = {
            name: Backlog(**asdict(each), seconds_left=self._paces[name].seconds_left(each))
            for name, each in self._collection.status().annotators.items()
        }
        return Workload(backlogs, jobs)

    def _jobs(self) -> dict[str, Job]:
        jobs = self._runner.jobs().items()
        return {key: job for key, job in jobs if job.kind == _KIND and job.state != "failed"}

    def _stop(self, key: str) -> None:
        self._runner.request_stop(key)
        while (job := self._jobs().get(key)) and job.state == "running":
            sleep(POLL_S)
            self._runner.request_stop(key)  # in case it has been started again meanwhile

    def _submit(self, names: set[str]) -> None:
        def added(choices: Choices) -> Choices:
            return {"annotators": sorted(names.union(choices.get("annotators", ())))}

        self._runner.submit(_KIND, _KEY, added)

    def _work(self, attempt: Attempt) -> None:
        with import_lock:
            from saltic.jobs import pipeline

        collection = self._collection
        names = collection.roster.existing(attempt.choices["annotators"])
        if attempt.key != _KEY:  # the job of a command that was killed
            self._submit(set(names))
            return
        store, index, chosen = collection.store, collection.index, collection.roster.chosen(names)
        with pipeline.following(
            store, index, chosen, attempt.progress, attempt.stop, is_job=True
        ) as annotated:
            while self._is_fed() and not attempt.stop.wait(POLL_S):
                pass
        if causes := annotated.result().unavailable:
            raise ModelUnavailableError("; ".join(dict.fromkeys(causes.values())))

    def _is_fed(self) -> bool:
        """Whether another job, such as a crawl, may still store pictures."""
        jobs = self._runner.jobs().values()
        return any(job.state == "running" and job.kind != _KIND for job in jobs)


class _Pace:
    """How fast one annotator's count of pictures done has grown in the last minute."""

    def __init__(self) -> None:
        self._samples: deque[tuple[float, int]] = deque()
        self._lock = threading.Lock()

    def seconds_left(self, counts: Standing) -> int | None:
        now, done, samples = monotonic(), counts.done, self._samples
        with self._lock:
            # A count falls when the annotator's version changes, which spoils earlier samples.
            while samples and (now - samples[0][0] > _PACE_WINDOW_S or samples[0][1] > done):
                samples.popleft()
            if not samples or samples[-1][1] != done:
                samples.append((now, done))
            then, done_then = samples[0]
        if not counts.pending or done == done_then:
            return None
        return round(counts.pending * (now - then) / (done - done_then))
