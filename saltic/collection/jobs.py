"""`collection.jobs`: watching background jobs, and taking up those that were interrupted."""

from __future__ import annotations

import time
from typing import TYPE_CHECKING

from saltic.jobs.job import Job, Kind
from saltic.jobs.ownership import POLL_S
from saltic.jobs.runner import Runner

if TYPE_CHECKING:
    from saltic.collection.core import Collection

__all__ = ["Job", "Jobs"]


def kinds_of_job(collection: Collection) -> dict[str, Kind]:
    """What runs each kind of job. The lambdas leave each subject unloaded until it has one."""
    return {
        "crawl": Kind("Crawling", lambda attempt: collection.crawls._work(attempt)),
        "annotation": Kind(
            "Annotating", lambda attempt: collection.annotation._work(attempt), is_limited=False
        ),
        "import": Kind(
            "Importing",
            lambda attempt: collection.imports._work(attempt),
            has_files=lambda choices: collection.imports._has_files(choices),
        ),
        "schedule": Kind(
            "Running a schedule",
            lambda attempt: collection.schedules._runs.work(attempt),
            enqueue=lambda: collection.schedules._runs.enqueue(),
            has_files=lambda choices: collection.schedules._runs.has_files(choices),
        ),
    }


class Jobs:
    """Work in the background, and the annotating of commands and calls that wait for it.

    Jobs are kept in the catalog, so every process sees the same ones.
    """

    def __init__(self, runner: Runner) -> None:
        self._runner = runner

    def list(self) -> list[Job]:
        """The unfinished jobs, the oldest first. One that failed is listed until another starts."""
        return list(self._runner.jobs().values())

    def wait(self) -> None:
        """Return when no process is running a job."""
        while any(job.state == "running" for job in self.list()):
            time.sleep(POLL_S)

    def take_up(self) -> None:
        """Run the jobs whose process has ended, now and from now on, in the background."""
        self._runner.take_up()

    def interrupt(self) -> None:
        """End this process's jobs, and leave them for whichever process takes up jobs next."""
        self._runner.interrupt()
