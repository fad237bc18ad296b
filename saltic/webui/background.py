"""Long work that a request starts and later requests watch."""

import logging
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeAlias

from saltic.errors import InputError, SalticError
from saltic.records import Progress, Step

Work: TypeAlias = Callable[[Progress, threading.Event], object]
"""It reports its progress, and ends early when the event is set."""

MAX_RUNNING = 16

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Activity:
    """A job that is running, or that ended in an error."""

    title: str
    step: Step | None = None
    error: str = ""


@dataclass(slots=True)
class _Job:
    activity: Activity
    stop: threading.Event = field(default_factory=threading.Event)
    ended: threading.Event = field(default_factory=threading.Event)


class Background:
    """Each job has a thread of its own."""

    def __init__(self) -> None:
        self._jobs: list[_Job] = []
        self._lock = threading.Lock()

    def start(self, title: str, work: Work, *, replacing: bool = False) -> None:
        """When `replacing`, the jobs of this title are stopped, and the new one follows them."""
        job = _Job(Activity(title))
        with self._lock:
            self._jobs = [each for each in self._jobs if not each.ended.is_set()]
            if len(self._jobs) >= MAX_RUNNING:
                raise InputError(f"{MAX_RUNNING} jobs are running already; wait for one to end")
            before = self._stopping(title) if replacing else []
            self._jobs.append(job)
        threading.Thread(target=_run, args=(job, work, before), name="saltic-job").start()

    def running(self, title: str) -> bool:
        return any(job.activity.title == title and not job.ended.is_set() for job in self._jobs)

    def activities(self) -> list[Activity]:
        """An error stays listed until another job is started."""
        return [job.activity for job in self._jobs if job.activity.error or not job.ended.is_set()]

    def stop(self, title: str | None = None) -> None:
        """Stop the jobs of this title, or all of them, and wait until they have ended."""
        for job in self._stopping(title):
            job.ended.wait()

    def _stopping(self, title: str | None) -> list[_Job]:
        jobs = [job for job in self._jobs if title in (None, job.activity.title)]
        for job in jobs:
            job.stop.set()
        return jobs


def _run(job: _Job, work: Work, before: list[_Job]) -> None:
    title = job.activity.title

    def progress(step: Step) -> None:
        job.activity = Activity(title, step)

    try:
        for each in before:
            each.ended.wait()
        if not job.stop.is_set():
            work(progress, job.stop)
    except SalticError as error:
        job.activity = Activity(title, error=str(error))
    except Exception:
        log.exception("%s failed", title)
        job.activity = Activity(title, error="it failed; the server's log says why")
    finally:
        job.ended.set()
