"""Loopback sites, and crawls of them."""

from contextlib import ExitStack

import pytest

from saltic.crawler import running
from saltic.crawler.options import CrawlOptions
from tests.loopback import Site


@pytest.fixture
def serve():
    """Starts sites, which end with the test."""
    with ExitStack() as stack:
        yield lambda *arguments, **options: stack.enter_context(Site(*arguments, **options))


@pytest.fixture
def crawl(store):
    """Crawls one seed into `store`, and returns its site's summary."""

    def run(seed, **options):
        summary = running.crawl(store, [getattr(seed, "url", seed)], CrawlOptions.of(**options))
        assert summary.state == "finished"
        return summary.sites[0]

    return run
