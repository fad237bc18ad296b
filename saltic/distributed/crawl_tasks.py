"""Crawling with a Ray task for each site. A task that runs again continues from the frontier."""

import threading
import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

import ray

from saltic.crawler import runner, seeding
from saltic.crawler.options import CrawlOptions
from saltic.crawler.policies import sites
from saltic.crawler.summary import CrawlSummary
from saltic.distributed.tasks import (
    CATALOG_VARIABLES,
    FILES_VARIABLES,
    LOOK_EVERY_S,
    RETRIES,
    adopt,
    credentials,
    result_of,
)
from saltic.distributed.timetable import SharedTimetable
from saltic.errors import InputError
from saltic.index.outages import retry_on_outage
from saltic.index.store import Store
from saltic.jobs import liveness
from saltic.records import Progress, Step
from saltic.settings import Settings

_CORES_PER_SITE = 0.5  # a polite crawl mostly waits
_STOPPING_S = 30  # it takes a moment, unless a node is lost or overworked


def crawl_sites(
    store: Store,
    seeds: Sequence[str],
    captions: Mapping[str, str],
    options: CrawlOptions,
    progress: Progress,
    stop: threading.Event,
) -> list[CrawlSummary]:
    """Return the crawls that ended, in the order of their seeds.

    If one raises an error, the others carry on, and it is raised after them.
    """
    if not (store.settings.catalog_url and store.settings.files_url):
        raise InputError("crawling on Ray needs catalog_url and files_url, for all nodes to share")
    seeding.check(seeds, options)
    variables = credentials(*CATALOG_VARIABLES, *FILES_VARIABLES) | {
        "SALTIC_CATALOG_URL": store.settings.catalog_url,
        "SALTIC_FILES_URL": store.settings.files_url,
        "SALTIC_CONTACT": store.settings.contact,
        "SALTIC_WEBHOOK_URL": store.settings.webhook_url,
        "SALTIC_WORKERS": "1",
    }
    captioned = ({seed: captions.get(seed, "") for seed in each} for each in _by_site(seeds))
    tasks = [_crawl.remote(variables, store.identity, each, options) for each in captioned]
    waiting = tasks
    try:
        while waiting and not stop.is_set():
            _, waiting = ray.wait(waiting, num_returns=len(waiting), timeout=LOOK_EVERY_S)
            progress(Step("Crawling", len(tasks) - len(waiting), len(tasks), "sites"))
    finally:
        for task in waiting:
            ray.cancel(task)
        if waiting:  # for each crawl to note that it was stopped, and need not be waited out
            ray.wait(waiting, num_returns=len(waiting), timeout=_STOPPING_S)
    stopped = set(waiting)
    return [result_of(task) for task in tasks if task not in stopped]


def _by_site(seeds: Sequence[str]) -> list[list[str]]:
    """Mistyped seeds go with the first site, whose summary then reports them."""
    by_site, mistyped = defaultdict(list), []
    for typed in filter(str.strip, seeds):
        try:
            by_site[sites.site(sites.parse_seed(typed).url)].append(typed)
        except InputError:
            mistyped.append(typed)
    first, *others = by_site.values()
    return [first + mistyped, *others]


def crawl_site(
    variables: Mapping[str, str], identity: str, seeds: Mapping[str, str], options: CrawlOptions
) -> CrawlSummary:
    """The task. `variables` name the servers and log in to them, and each seed has its caption."""
    adopt(variables)
    store = retry_on_outage(Store.open)(Path(Settings.load().cache_dir) / "nodes" / identity)
    timetable = SharedTimetable(store.settings.catalog_url, options.concurrency)
    # A crawl that died on another node is taken to be running until it has long been silent.
    deadline = time.monotonic() + 2 * liveness.HEARTBEAT_TIMEOUT.total_seconds()
    try:
        while True:
            try:
                return runner.crawl(
                    store, list(seeds), options, captions=seeds, timetable=timetable
                )
            except runner.AlreadyRunningError:
                if time.monotonic() > deadline:
                    raise
                time.sleep(LOOK_EVERY_S)
    finally:
        store.close()


_crawl = ray.remote(num_cpus=_CORES_PER_SITE, max_retries=RETRIES)(crawl_site)
