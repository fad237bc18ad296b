"""Loopback sites, and crawls of them."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from saltic.crawler import runner, supervisor
from saltic.crawler.engine import process, project
from saltic.crawler.harvest.body_worker import Reader
from saltic.crawler.options import CrawlOptions
from saltic.jobs.intake_worker import IntakeWorker
from saltic.jobs.subprocesses import attempt
from saltic.jobs.workers import settled
from tests.loopback import Site


@pytest.fixture
def serve():
    """Starts sites, which end with the test."""
    with ExitStack() as stack:
        yield lambda *arguments, **options: stack.enter_context(Site(*arguments, **options))


class _Threads(ThreadPoolExecutor):
    count = 2

    def __init__(self, job):
        super().__init__(self.count)
        self._job = job

    def submit_all(self, batch):
        return self.submit(lambda: [settled(*attempt(self._job, e, where="a test")) for e in batch])


@pytest.fixture
def in_process(monkeypatch):
    """Runs Scrapy and the readers in this process, which saves two seconds of start-up a crawl."""

    def run(store, plan, report, stop):
        reader = Reader(IntakeWorker(store.files, plan.options.min_size), plan.options.max_size)
        with _Threads(reader) as readers, ThreadPoolExecutor(1) as thread:
            thread.submit(process.run_loop, project.run(store, plan, readers)).result()
        return True

    monkeypatch.setattr(supervisor, "_run", run)


@pytest.fixture
def crawl(store, in_process):
    """Crawls seeds of one site into `store`, and returns that site's summary."""

    def run(*seeds, **options):
        urls = [getattr(seed, "url", seed) for seed in seeds]
        summary = runner.crawl(store, urls, CrawlOptions.of(**options))
        assert summary.state == "finished"
        return summary.sites[0]

    return run
