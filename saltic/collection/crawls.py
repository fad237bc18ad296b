"""`collection.crawls`: listing, starting, stopping, resuming and retrying crawls."""

from __future__ import annotations

import builtins
import threading
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from saltic.collection.arguments import StrPath, listed
from saltic.crawler import history, seeding
from saltic.crawler import runner as crawler
from saltic.crawler.options import CrawlOptions
from saltic.crawler.summary import CrawlSummary
from saltic.distributed import Cluster
from saltic.errors import InputError
from saltic.index.catalog import failures
from saltic.jobs.intervals import Interval
from saltic.jobs.job import Attempt
from saltic.jobs.runner import Runner
from saltic.lazy_imports import import_lock
from saltic.records import Failure, Progress, silent
from saltic.roster import Choice, as_text

if TYPE_CHECKING:
    from saltic.collection.core import Collection

__all__ = ["CrawlOptions", "CrawlSummary", "Crawls", "Retries", "check_crawl", "read_seeds"]

_KIND = "crawl"  # as in `jobs.kinds_of_job`

_OnStart = Callable[[int], None]


@dataclass(frozen=True, slots=True)
class Retries:
    crawls: list[CrawlSummary]
    """Those whose failures were tried again."""
    refused: list[str]
    """For each of the others, why it could not be."""


def check_crawl(urls: str | Iterable[str], **options: Any) -> None:
    """Raise `InputError` if a crawl could not even begin. This needs no collection."""
    seeding.check(listed(urls), CrawlOptions.of(**options))


def read_seeds(path: StrPath, rejected: Callable[[int, str], None]) -> dict[str, str]:
    """The URLs in a list, each with its caption. `rejected` is told each bad line and its fault."""
    with import_lock:
        from saltic.importer.url_lists import read_url_list

    return {each.url: each.caption for each in read_url_list(Path(path), rejected, bare=True)}


class Crawls:
    """A collection's crawls, whichever process or machine started them."""

    def __init__(self, collection: Collection, runner: Runner) -> None:
        self._collection, self._store, self._runner = collection, collection.store, runner

    def list(
        self, *, site: str | None = None, limit: int | None = None, offset: int = 0
    ) -> list[CrawlSummary]:
        """The crawls, or those of one site as its summaries name it, the newest first."""
        stop = None if limit is None else offset + limit
        if site is None:
            return history.crawls(self._store, stop)[offset:]
        every = history.crawls(self._store)
        return [each for each in every if any(s.site == site for s in each.sites)][offset:stop]

    def get(self, crawl_id: int) -> CrawlSummary:
        """One crawl. While it runs, its counts are about half a second old."""
        return history.crawl(self._store, crawl_id)

    def is_of_url_list(self, crawl_id: int) -> bool:
        """Whether it fetched an imported list of URLs, and so has no sites to crawl again."""
        return bool(history.entry(self._store, crawl_id).list_name)

    def start(
        self,
        urls: str | Iterable[str],
        *,
        annotators: Choice = None,
        every: Interval | None = None,
        **options: Any,
    ) -> CrawlSummary:
        """Start a crawl as a background job, and return as soon as it is running.

        The arguments are those of `Collection.crawl`.
        """
        seeds, checked = listed(urls), CrawlOptions.of(annotators=as_text(annotators), **options)
        self._collection.roster.chosen(checked.annotators)  # a mistyped name starts nothing
        captions = urls if isinstance(urls, Mapping) else None
        if every is not None:
            _, checked = self._collection.schedules._add_crawl(seeds, every, checked, captions)
        return self._in_background(
            lambda attempt, on_start: crawler.crawl(
                self._store,
                seeds,
                checked,
                attempt.progress,
                attempt.stop,
                captions=captions,
                on_start=on_start,
            )
        )

    def repeat(
        self, crawl_id: int, *, header: Sequence[str] = (), cookie: Sequence[str] = ()
    ) -> CrawlSummary:
        """Start a new crawl with the seeds and options of an earlier one, as a background job."""
        entry = history.entry(self._store, crawl_id)
        if entry.list_name:
            raise InputError(f"crawl {crawl_id} fetched a list of URLs; import that again")
        options = crawler.options_of(entry, header, cookie)
        return self.start(entry.seeds, **asdict(options))

    def run_on_ray(
        self,
        address: str,
        urls: str | Iterable[str],
        *,
        annotators: Choice = None,
        progress: Progress = silent,
        **options: Any,
    ) -> builtins.list[CrawlSummary]:
        """Like `Collection.crawl`, on a Ray cluster, with a crawl of its own for each site."""
        checked = CrawlOptions.of(annotators=as_text(annotators), **options)
        captions = urls if isinstance(urls, Mapping) else None
        with (
            Cluster(address, self._store) as cluster,
            self._collection.following(
                checked.annotators, progress, cluster.stop, cluster.make_pool
            ),
        ):
            return cluster.crawl(listed(urls), checked, progress, captions)

    def stop(self, crawl_id: int) -> CrawlSummary:
        """Ask a crawl to stop, and return without waiting. What it has stored is kept."""
        history.request_stop(self._store, crawl_id)
        for key, job in self._runner.jobs().items():
            if job.choices.get("crawl") == crawl_id:
                self._runner.request_stop(key)  # or a restart could set it going again
        return self.get(crawl_id)

    def resume(
        self,
        crawl_id: int,
        *,
        retry: bool = False,
        read_unread: bool = False,
        annotators: Choice = None,
        header: Sequence[str] = (),
        cookie: Sequence[str] = (),
    ) -> CrawlSummary:
        """Continue a crawl as a background job and, with `retry`, try again what failed in it.

        With `read_unread`, the links that its limits left unread are read too.
        It keeps its own annotators, unless others are named. If it used credentials, they must be
        given again, since they are never stored.
        """
        if annotators is not None:
            self._collection.roster.chosen(annotators)
            history.change_options(self._store, crawl_id, annotators=as_text(annotators))
        try:
            return self._in_background(
                lambda attempt, on_start: crawler.resume(
                    self._store,
                    crawl_id,
                    attempt.progress,
                    attempt.stop,
                    retry=retry,
                    read_unread=read_unread,
                    header=header,
                    cookie=cookie,
                    on_start=on_start,
                )
            )
        except crawler.AlreadyRunningError:
            # A server that has restarted may have taken it up, which is all that was wanted.
            entry = history.entry(self._store, crawl_id)
            if retry or read_unread or entry.state != "running" or entry.stop_requested:
                raise
            return self.get(crawl_id)

    def retry(
        self,
        crawl_id: int | None = None,
        *,
        annotators: Choice = None,
        header: Sequence[str] = (),
        cookie: Sequence[str] = (),
        progress: Progress = silent,
    ) -> Retries:
        """Fetch again what failed in one crawl or in all, annotate it, and return when done."""
        with self._store.catalog.reading() as tx:
            ids = failures.crawl_ids(tx) if crawl_id is None else [crawl_id]
        crawls = [self.get(each) for each in ids]
        private = [crawl for crawl in crawls if crawl.private]
        if (header or cookie) and len({tuple(s.site for s in c.sites) for c in private}) > 1:
            choices = ", ".join(f"{crawl.id} ({crawl.sites[0].site})" for crawl in private)
            raise InputError(f"say whose credentials these are, with --crawl: {choices}")
        if annotators is None:
            annotators = {name for crawl in crawls for name in self._annotators_of(crawl)}
        retries, stop = Retries([], []), threading.Event()
        with self._collection.following(annotators, progress, stop):
            for each in ids:
                if stop.is_set():
                    break
                try:
                    retried = crawler.resume(
                        self._store, each, progress, stop, retry=True, header=header, cookie=cookie
                    )
                    retries.crawls.append(retried)
                except InputError as error:
                    retries.refused.append(str(error))
        return retries

    def read_unread(
        self,
        crawl_id: int,
        *,
        annotators: Choice = None,
        header: Sequence[str] = (),
        cookie: Sequence[str] = (),
        progress: Progress = silent,
    ) -> CrawlSummary:
        """Read the links that a crawl's limits left, and what they lead to. Returns when done."""
        if annotators is None:
            annotators = self._annotators_of(self.get(crawl_id))
        stop = threading.Event()
        with self._collection.following(annotators, progress, stop):
            return crawler.resume(
                self._store,
                crawl_id,
                progress,
                stop,
                read_unread=True,
                header=header,
                cookie=cookie,
            )

    def failures(
        self, crawl_id: int | None = None, *, limit: int | None = None, offset: int = 0
    ) -> Iterator[Failure]:
        """What failed in one crawl, or in any crawl or import, in the order of referring pages."""
        self._require(crawl_id)

        def read() -> Iterator[Failure]:
            with self._store.catalog.reading() as tx:
                yield from failures.listing(tx, crawl_id, limit=limit, offset=offset)

        return read()

    def count_failures(self, crawl_id: int | None = None) -> int:
        self._require(crawl_id)
        with self._store.catalog.reading() as tx:
            return failures.count(tx, crawl_id)

    def _require(self, crawl_id: int | None) -> None:
        """Raise `NotFoundError` for a mistyped id, which would otherwise pass for a clean crawl."""
        if crawl_id is not None:
            history.entry(self._store, crawl_id)

    def _annotators_of(self, crawl: CrawlSummary) -> builtins.list[str]:
        return self._collection.roster.existing(crawl.options.annotators)

    def _in_background(self, crawl: Callable[[Attempt, _OnStart], CrawlSummary]) -> CrawlSummary:
        """Run `crawl` as a job. Return once it is running, or raise what kept it from starting."""
        started: Future[int] = Future()

        def first_attempt(attempt: Attempt) -> None:
            def on_start(crawl_id: int) -> None:
                self._runner.remember(attempt.key, {"crawl": crawl_id})
                self._start_annotating(crawl_id)
                started.set_result(crawl_id)

            try:
                summary = crawl(attempt, on_start)
                if not started.done():  # it had nothing left to fetch
                    on_start(summary.id)
            except Exception as error:
                if started.done():
                    raise
                started.set_exception(error)

        # A crawl has a lock of its own that keeps it from running twice, so any key will do.
        self._runner.submit(_KIND, f"crawl-{uuid.uuid4().hex}", lambda _: {}, first_attempt)
        return self.get(started.result())

    def _start_annotating(self, crawl_id: int) -> None:
        self._collection.annotation.start(self._annotators_of(self.get(crawl_id)))

    def _work(self, attempt: Attempt) -> None:
        """Continue the crawl of a job that was interrupted."""
        crawl_id = attempt.choices.get("crawl")
        # A crawl that used credentials waits for a person to give them again.
        if crawl_id is None or self.get(crawl_id).private:
            return
        with suppress(crawler.AlreadyRunningError):  # someone has resumed it already
            crawler.resume(
                self._store,
                crawl_id,
                attempt.progress,
                attempt.stop,
                on_start=self._start_annotating,
            )
