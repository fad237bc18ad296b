"""The Python API. It only wires the parts together, and loads each when it is first needed."""

from __future__ import annotations

import logging
import threading
from collections.abc import Iterable, Mapping
from concurrent.futures import Future
from contextlib import AbstractContextManager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from saltic.collection.annotation import AnnotationJob
from saltic.collection.annotators import Annotators, Evaluation, Training
from saltic.collection.arguments import StrPath, check_keywords, listed
from saltic.collection.jobs import Jobs, kinds_of_job
from saltic.curation import label_corrections, overdue, text_corrections
from saltic.errors import InputError
from saltic.index.catalog.correction_history import Correction
from saltic.index.files import read_original
from saltic.index.search_index.follower import SearchIndex
from saltic.index.store import Store
from saltic.jobs.intervals import Interval
from saltic.jobs.runner import Runner
from saltic.lazy_imports import import_lock
from saltic.maintenance import status as status_job
from saltic.records import Progress, Region, Vectors, silent
from saltic.roster import Choice, Roster, as_text
from saltic.search.query import Example
from saltic.search.results import DEFAULT_LIMIT, Copies, Details, Results, Sort
from saltic.search.searcher import Searcher

if TYPE_CHECKING:
    from saltic.audit.findings import Audit
    from saltic.collection.copies import CopyGroups
    from saltic.collection.crawls import Crawls
    from saltic.collection.fields import Fields
    from saltic.collection.imports import Imports
    from saltic.collection.outcomes import Outcomes
    from saltic.collection.saved_searches import SavedSearches
    from saltic.collection.schedules import Schedules
    from saltic.collection.sets import Sets
    from saltic.collection.trash import Trash
    from saltic.collection.view import View
    from saltic.crawler.summary import CrawlSummary
    from saltic.export import ExportSummary, Format
    from saltic.export.exporter import Export
    from saltic.importer.summary import ImportSummary
    from saltic.jobs.annotation import AnnotationSummary
    from saltic.jobs.annotation_worker import PoolMaker
    from saltic.maintenance.backup import BackupSummary
    from saltic.maintenance.check import Report


log = logging.getLogger(__name__)

__all__ = ["Collection", "Correction"]


class Collection:
    """A folder of pictures, with where each was found and what it shows.

    Any number of threads and processes may use one collection at once. A folder that is new or
    empty becomes a collection, unless `create` is false.
    """

    def __init__(self, path: StrPath = "saltic-data", *, create: bool = True) -> None:
        self.store = Store.open(Path(path), create=create)
        overdue.finish(self.store)
        self.index = SearchIndex(self.store)
        self.roster = Roster(self.store)
        self.searcher = Searcher(self.store, self.index, self.roster)
        self._views: set[View] = set()
        self._runner = Runner(self.store, kinds_of_job(self))
        self.jobs = Jobs(self._runner)
        self.annotation = AnnotationJob(self, self._runner)
        self.annotators = Annotators(self)

    @property
    def identity(self) -> str:
        """Random text that tells this collection from any other."""
        return self.store.identity

    @cached_property
    def crawls(self) -> Crawls:
        with import_lock:
            from saltic.collection.crawls import Crawls

        return Crawls(self, self._runner)

    @cached_property
    def imports(self) -> Imports:
        with import_lock:
            from saltic.collection.imports import Imports

        return Imports(self, self._runner)

    @cached_property
    def schedules(self) -> Schedules:
        with import_lock:
            from saltic.collection.schedules import Schedules

        return Schedules(self, self._runner)

    @cached_property
    def saved_searches(self) -> SavedSearches:
        with import_lock:
            from saltic.collection.saved_searches import SavedSearches

        return SavedSearches(self)

    @cached_property
    def trash(self) -> Trash:
        with import_lock:
            from saltic.collection.trash import Trash

        return Trash(self)

    @cached_property
    def copies(self) -> CopyGroups:
        with import_lock:
            from saltic.collection.copies import CopyGroups

        return CopyGroups(self)

    @cached_property
    def outcomes(self) -> Outcomes:
        with import_lock:
            from saltic.collection.outcomes import Outcomes

        return Outcomes(self.store)

    @cached_property
    def sets(self) -> Sets:
        with import_lock:
            from saltic.collection.sets import Sets

        return Sets(self)

    @cached_property
    def fields(self) -> Fields:
        with import_lock:
            from saltic.collection.fields import Fields

        return Fields(self)

    def crawl(
        self,
        urls: str | Iterable[str],
        *,
        annotators: Choice = None,
        every: Interval | None = None,
        progress: Progress = silent,
        stop: threading.Event | None = None,
        **options: Any,
    ) -> CrawlSummary:
        """Crawl sites, then annotate and index. `options` are the flags of `saltic crawl`.

        `urls` may map each URL to a caption, which is kept if the URL is a picture's.
        """
        with import_lock:
            from saltic.crawler import runner
            from saltic.crawler.options import CrawlOptions

        checked = CrawlOptions.of(annotators=as_text(annotators), **options)
        seeds, captions = listed(urls), urls if isinstance(urls, Mapping) else None
        if every is not None:
            _, checked = self.schedules._add_crawl(seeds, every, checked, captions)
        stop = stop or threading.Event()
        with self.following(checked.annotators, progress, stop):
            return runner.crawl(self.store, seeds, checked, progress, stop, captions=captions)

    def import_(
        self,
        paths: StrPath | Iterable[StrPath],
        *,
        annotators: Choice = None,
        min_size: int = 50,
        private: bool | None = None,
        every: Interval | None = None,
        progress: Progress = silent,
    ) -> ImportSummary:
        """Import image files, folders, web archives and lists of URLs, and annotate them.

        An archive that shows a login is private, unless `private` says what the archives are.
        """
        with import_lock:
            from saltic.importer.dispatch import import_paths

        chosen, named = as_text(annotators), listed(paths)
        if every is not None:
            self.schedules.add_import(
                named, every, annotators=chosen, min_size=min_size, private=private
            )
        with self.following(chosen, progress):
            return import_paths(
                self.store, named, min_size, progress, annotators=chosen, private=private
            )

    def annotate(
        self,
        annotators: Choice = None,
        progress: Progress = silent,
        *,
        retry: bool = False,
        stop: threading.Event | None = None,
        make_pool: PoolMaker | None = None,
    ) -> AnnotationSummary:
        """Label every picture that is pending and, with `retry`, those that failed before.

        A taught annotator is first trained again if its labels have been corrected since, or if
        the embedding model has changed.
        """
        with import_lock:
            from saltic.jobs import annotation

        if retry:
            annotation.forget_failures(self.store)
        annotators = as_text(annotators)  # which can be read twice, unlike an iterator
        self.annotators._update(annotators, progress)
        with self.following(annotators, progress, stop, make_pool) as annotated:
            pass
        return annotated.result()

    def following(
        self,
        annotators: Choice = None,
        progress: Progress = silent,
        stop: threading.Event | None = None,
        make_pool: PoolMaker | None = None,
    ) -> AbstractContextManager[Future[AnnotationSummary]]:
        """Annotate, join copies and index alongside whatever the block stores, and after it."""
        with import_lock:
            from saltic.jobs import pipeline

        chosen, stop = self.roster.chosen(annotators), stop or threading.Event()
        return pipeline.following(self.store, self.index, chosen, progress, stop, make_pool)

    def search(
        self,
        query: str = "",
        *,
        limit: int = DEFAULT_LIMIT,
        offset: int = 0,
        sort: Sort = "relevance",
        weak: bool = False,
        copies: Copies = "best",
        image: StrPath | bytes | None = None,
    ) -> Results:
        """One page of the pictures that match `query` and, if given, resemble `image`."""
        example = None if image is None else _example(image, self.roster.embedder.side_px)
        return self.searcher.search(
            query, limit=limit, offset=offset, sort=sort, weak=weak, copies=copies, image=example
        )

    def view(
        self, *, public: bool = False, only: str | None = None, keep_gps: bool = False
    ) -> View:
        """The collection as its owner or the public sees it, for a server to answer from.

        With `only`, the public sees just the matches of that query, even those that are gone.
        """
        with import_lock:
            from saltic.collection.view import View

        if only is not None:
            if not public:
                raise InputError("--only goes with --public")
            if not only.strip():  # such as a script's unset variable
                raise InputError('--only needs a query, such as set:"Harbour views"')
            self.searcher.select(only)  # so that a bad query is refused now
        searcher = self.searcher
        if public:
            searcher = Searcher(self.store, self.index, self.roster, public=True, only=only)
        view = View(self.store, searcher, public=public, keep_gps=keep_gps)
        self._views.add(view)
        return view

    def export(
        self,
        query: str,
        format: Format,
        path: StrPath,
        *,
        progress: Progress = silent,
        **choices: Any,
    ) -> ExportSummary:
        """Write every match to a file. `choices` are the flags of `saltic export`."""
        return self.prepare_export(query, format, **choices).write(Path(path), progress)

    def prepare_export(self, query: str, format: Format, **choices: Any) -> Export:
        """Evaluate a query for an export, which `chunks()` can then stream or `write()` save."""
        with import_lock:
            from saltic.export.exporter import Export

        check_keywords(choices, Export)
        export = Export(self.store, self.searcher, query, format, **choices)
        if export.warning:
            log.warning("%s", export.warning)
        return export

    def ids(
        self,
        query: str = "",
        *,
        copies: Copies = "best",
        sort: Sort = "relevance",
        image: Example | None = None,
    ) -> list[str]:
        """The id of every confident match, never an estimate."""
        return self.searcher.select(query, copies=copies, image=image).ids(sort)

    def records(self, query: str = "", **choices: Any) -> list[dict[str, Any]]:
        """Every match as a flat row, for `pandas.DataFrame`. `choices` are those of `export`."""
        return list(self.prepare_export(query, "csv", **choices).rows())

    def embeddings(self, ids: str | Iterable[str]) -> Vectors:
        """An array with a row for each id, which is NaN if that picture has no embedding."""
        with import_lock:
            from saltic.export import embeddings

        return embeddings.of_pictures(self.store, self.roster.embedder.model, self._whole(ids))

    def details(self, id_: str) -> Details:
        return self.searcher.details(id_)

    def where(self, id_: str, words: str) -> list[Region]:
        """The regions of a picture that fit any words, the best first, even below the cut-off."""
        return self.searcher.where(id_, words)

    def original(self, id_: str) -> bytes:
        return read_original(self.store.files, self.details(id_).hit.id)

    def correct(self, ids: str | Iterable[str], label: str, *, accepted: bool = True) -> int:
        """Add or reject a label on pictures and their copies. Returns the number for `undo`."""
        number = label_corrections.correct(self.store, self._whole(ids), label, accepted=accepted)
        self.index.catch_up()
        return number

    def correct_text(self, id_: str, text: str | None) -> None:
        """Replace the text that was read in a picture and its copies. None takes that back."""
        text_corrections.correct(self.store, self._whole(id_)[0], text)
        self.index.catch_up()

    def corrections(
        self, id_: str | None = None, *, limit: int = DEFAULT_LIMIT, offset: int = 0
    ) -> list[Correction]:
        """The corrections that apply to one picture, or all of them, the newest first."""
        whole = None if id_ is None else self._whole(id_)[0]
        return label_corrections.history(self.store, limit, offset, whole)

    def undo(self, correction: int) -> None:
        """Take back the correction of this number."""
        label_corrections.undo(self.store, correction)
        self.index.catch_up()

    def words(
        self,
        *,
        add: Iterable[str] = (),
        drop: Iterable[str] = (),
        apply: bool = True,
        progress: Progress = silent,
    ) -> list[str]:
        """Change the words added to the embedding's vocabulary, if asked, and return them.

        The pictures are then labelled again or, with `apply=False`, left pending.
        """
        add, drop = listed(add), listed(drop)
        if not (add or drop):
            return label_corrections.added_words(self.store)
        standing = label_corrections.change_words(self.store, add, drop)
        if apply:
            self.annotate("embedding", progress)
        return standing

    def train(
        self, name: str, examples: StrPath, *, progress: Progress = silent, **options: Any
    ) -> Training:
        """Short for `annotators.train`."""
        check_keywords(options, self.annotators.train)
        return self.annotators.train(name, examples, progress=progress, **options)

    def evaluate(
        self, name: str, examples: StrPath, *, progress: Progress = silent, **options: Any
    ) -> Evaluation:
        """Short for `annotators.evaluate`."""
        check_keywords(options, self.annotators.evaluate)
        return self.annotators.evaluate(name, examples, progress=progress, **options)

    def remove(
        self, ids: str | Iterable[str], *, keep_copies: bool = False, for_good: bool = False
    ) -> int:
        """Block pictures and move them to the trash. Returns how many files that was.

        `trash.preview` takes a query instead, and shows first what would go.
        """
        preview = self.trash.preview(ids=ids, keep_copies=keep_copies)
        return self.trash.put(preview, for_good=for_good)

    def audit(self, site: str, progress: Progress = silent) -> Audit:
        """What is wrong with the pictures of a crawled site, named by its host or a URL."""
        with import_lock:
            from saltic.audit import auditor

        return auditor.audit(self.store, site, progress)

    def audit_report(self, audit: Audit, format: str = "html") -> bytes:
        """An audit as a file: "html" with its thumbnails inside, "csv" or "json"."""
        with import_lock:
            from saltic.audit import report

        return report.render(audit, format, self.store.files)

    def status(self) -> status_job.Status:
        return status_job.status(self.searcher)

    def load_index(self, progress: Progress = silent) -> None:
        """Load the index, building what it lacks. The first search would, but with no progress."""
        self.index.snapshot(progress)

    def reindex(self, progress: Progress = silent) -> None:
        """Rebuild the index from the catalog, while searches go on."""
        self.index.rebuild(progress)

    def check(self, progress: Progress = silent) -> Report:
        """Verify the originals against their hashes, and repair all that is derived."""
        with import_lock:
            from saltic.maintenance import check

        return check.check(self.store, self.index, progress)

    def back_up(self, path: StrPath, progress: Progress = silent) -> BackupSummary:
        """Copy the collection to a new folder, or bring an earlier backup up to date."""
        with import_lock:
            from saltic.maintenance import backup

        return backup.back_up(self.store, Path(path), progress)

    def _whole(self, ids: str | Iterable[str]) -> list[str]:
        """Return the whole ids of pictures that may be named by their first digits."""
        return [e.lower() if len(e) == 64 else self.details(e).hit.id for e in listed(ids)]

    def close(self) -> None:
        """Let go of the catalog. This process's jobs are interrupted, and can be taken up later."""
        self.jobs.interrupt()
        while self._views:
            self._views.pop().close()
        self.store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def _example(image: StrPath | bytes, side_px: int) -> Example:
    with import_lock:
        from saltic.jobs import query_images

    try:
        data = image if isinstance(image, bytes) else Path(image).read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {error.filename}: {error.strerror}") from None
    return query_images.example(data, side_px)
