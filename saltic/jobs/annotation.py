"""Annotating what is pending: every image that lacks a result from an annotator's version."""

import logging
import threading
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, wait
from contextlib import closing
from dataclasses import dataclass, field

from saltic.annotator import registry
from saltic.annotator.base import Annotator, EmbeddingAnnotator, PixelAnnotator
from saltic.annotator.embedding import Concepts
from saltic.errors import ModelUnavailableError, PictureError
from saltic.index.catalog import annotations, taught, vectors
from saltic.index.catalog.schema import Transaction
from saltic.index.outages import retry_on_outage
from saltic.index.store import Store
from saltic.jobs.annotation_worker import (
    AnnotationWorker,
    Finding,
    FromEmbeddings,
    Pool,
    PoolMaker,
    Preparation,
    Task,
    annotate_embeddings,
    preparations,
)
from saltic.jobs.local_pool import LocalPool
from saltic.records import Annotation, Embedding, Progress, Step, silent

log = logging.getLogger(__name__)

_PAGE = 2_048
_SAVE_EVERY_S = 1.0
_TURN_S = 10.0
"""While pictures or models are still arriving, a costly annotator gives way this often."""
_IDLE_S = 0.2


@dataclass(slots=True)
class AnnotationSummary:
    """What one run of annotation did, counted by annotator."""

    annotated: Counter[str] = field(default_factory=Counter)
    failed: Counter[str] = field(default_factory=Counter)
    unavailable: dict[str, str] = field(default_factory=dict)
    """Why an annotator's model could not be had, which left its work pending."""
    stopped: bool = False
    """Whether it was asked to stop, which may have left work pending too."""


def annotate(
    store: Store,
    annotators: Sequence[Annotator],
    progress: Progress = silent,
    *,
    stop: threading.Event | None = None,
    all_stored: threading.Event | None = None,
    make_pool: PoolMaker | None = None,
) -> AnnotationSummary:
    """Run the annotators until nothing is pending and, if given, `all_stored` is set."""
    stop = stop or threading.Event()
    by_pixels = {each.name: each for each in annotators if isinstance(each, PixelAnnotator)}
    worker = AnnotationWorker(store.files, by_pixels, registry.embedder(store.settings))
    pool = make_pool(worker) if make_pool else LocalPool(worker, store.settings.workers)
    run = _Run(store, pool, progress, stop, gives_way=not make_pool)
    stages = [_Stage(run, each) for each in sorted(annotators, key=lambda each: each.cost_ms)]
    with closing(pool):
        while not stop.is_set():
            complete = not all_stored or all_stored.is_set()
            run.is_waiting = False
            if any(stage.take_turn(complete) for stage in stages):
                continue
            if complete and not run.is_waiting:
                break
            (all_stored if all_stored and not complete else stop).wait(_IDLE_S)
    run.summary.stopped = stop.is_set()
    return run.summary


def forget_failures(store: Store) -> None:
    """Make pending again every picture that an annotator failed on."""
    with store.catalog.writing() as tx:
        annotations.forget_failures(tx)


class _Run:
    """What the stages of one call to `annotate` share."""

    def __init__(
        self,
        store: Store,
        pool: Pool,
        progress: Progress,
        stop: threading.Event,
        *,
        gives_way: bool,
    ) -> None:
        self.store, self.pool, self.progress, self.stop = store, pool, progress, stop
        self.gives_way = gives_way
        """Whether to wait for a process that does the same work. A cluster is too fast for that."""
        self.summary = AnnotationSummary()
        self.embedder = registry.embedder(store.settings)
        self.is_waiting = False
        """Whether, in this round, a stage with work to do had to wait for a model or a process."""
        self._preparations: dict[Preparation, Future[None]] = {}
        self._taught = self._taught_now()

    def has_lost(self, tx: Transaction, annotator: str) -> bool:
        """Whether this is a taught annotator that has been retrained or deleted meanwhile."""
        return self._taught.get(annotator) != taught.versions(tx).get(annotator)

    def is_prepared(self, prepare: Preparation) -> bool:
        """Whether `prepare` has finished. The first call starts it, while other stages carry on.

        Raises `ModelUnavailableError` if it did.
        """
        if prepare not in self._preparations:
            started = self._preparations[prepare] = Future()
            # A daemon thread, so that Ctrl-C need not wait for a download.
            threading.Thread(target=self._prepare, args=[prepare, started], daemon=True).start()
            wait([started], _IDLE_S)  # so that a model that is cached costs no stage its place
        prepared = self._preparations[prepare]
        return prepared.done() and prepared.result() is None

    def leave_pending(self, annotator: str, error: ModelUnavailableError) -> None:
        self.summary.unavailable[annotator] = str(error)
        log.warning("The work of %s is left pending for `saltic annotate`: %s", annotator, error)

    @retry_on_outage
    def _taught_now(self) -> dict[str, str]:
        with self.store.catalog.reading() as tx:
            return taught.versions(tx)

    def _prepare(self, prepare: Preparation, prepared: Future[None]) -> None:
        try:
            prepare(self.progress)
        except Exception as error:
            prepared.set_exception(error)
        else:
            prepared.set_result(None)


class _Stage:
    """One annotator's way through the images, in the order of their rows."""

    def __init__(self, run: _Run, annotator: Annotator) -> None:
        self._run, self._annotator = run, annotator
        self._edition = annotator.name, annotator.version
        self._by_vectors = annotator if isinstance(annotator, FromEmbeddings) else None
        self._abandoned = False
        self._after_row = 0
        self._done = self._total = 0
        self._found: dict[int, Finding | str] = {}

    def take_turn(self, complete: bool) -> bool:
        """Work through what is pending, and return whether there was any to do."""
        run = self._run
        if self._abandoned or not (first := self._pending(1)):
            return False
        self._after_row = min(first) - 1
        # All that read embeddings share one lock, since each would compute those that are missing.
        name = Concepts.name if self._by_vectors else self._annotator.name
        with run.store.catalog.try_lock(f"{run.store.identity} annotating {name}") as is_ours:
            if is_ours or not run.gives_way:
                return self._work(complete)
        run.is_waiting = True
        run.progress(Step(f"Waiting for another process that runs {name}", 0))
        return False

    def _work(self, complete: bool) -> bool:
        run = self._run
        try:
            if not all(map(run.is_prepared, preparations(self._annotator, run.embedder))):
                run.is_waiting = True
                return False
        except ModelUnavailableError as error:
            self._abandon(error)
            return False
        self._total = self._done + self._count_pending()
        self._save()
        saved = time.monotonic()
        deadline = None if complete and not run.is_waiting else saved + _TURN_S
        try:
            for task, future in run.pool.map(self._tasks(deadline)):
                try:
                    self._found[task.row] = future.result()
                except PictureError as error:
                    self._found[task.row] = str(error)
                except ModelUnavailableError as error:
                    self._abandon(error)
                if run.stop.is_set() or self._abandoned:
                    break
                if time.monotonic() - saved > _SAVE_EVERY_S:
                    self._save()
                    saved = time.monotonic()
        finally:
            self._save()
        return True

    @retry_on_outage
    def _pending(self, limit: int) -> dict[int, str]:
        with self._run.store.catalog.reading() as tx:
            return annotations.pending(tx, *self._edition, self._after_row, limit)

    @retry_on_outage
    def _count_pending(self) -> int:
        with self._run.store.catalog.reading() as tx:
            return annotations.count_pending(tx, *self._edition, self._after_row)

    @retry_on_outage
    def _stored(self, rows: Iterable[int]) -> dict[int, Embedding]:
        """Those embeddings that hold all that the annotator reads."""
        if not self._by_vectors:
            return {}
        embedder = self._run.embedder
        with self._run.store.catalog.reading() as tx:
            if isinstance(self._by_vectors, EmbeddingAnnotator):
                return vectors.load_with_blobs(tx, embedder.blob_model, rows)
            found, stored = vectors.load(tx, embedder.model, rows)
        return dict(zip(found, map(Embedding, stored), strict=True))

    def _tasks(self, deadline: float | None) -> Iterator[Task]:
        """The pictures that a worker has to look at. Those with a stored vector are done here."""
        while not (self._run.stop.is_set() or self._abandoned) and (page := self._pending(_PAGE)):
            if embedded := self._stored(page):
                self._store(self._labelled(embedded), {})
            for row, id_ in page.items():
                if deadline and time.monotonic() > deadline:
                    return
                self._after_row = row
                if row not in embedded:
                    yield Task(row, id_, None if self._by_vectors else self._annotator.name)

    def _save(self) -> None:
        found, self._found = self._found, {}
        fresh = {row: each for row, each in found.items() if isinstance(each, Embedding)}
        results = {row: each for row, each in found.items() if isinstance(each, Annotation | str)}
        if fresh:
            results |= self._labelled(fresh)
        self._store(results, fresh)

    def _labelled(self, embeddings: dict[int, Embedding]) -> dict[int, Annotation | str]:
        assert self._by_vectors
        try:
            found = annotate_embeddings(self._by_vectors, [*embeddings.values()])
            return dict(zip(embeddings, found, strict=True))
        except ModelUnavailableError as error:
            self._abandon(error)
            return {}

    def _abandon(self, error: ModelUnavailableError) -> None:
        """Leave the rest pending, as for an annotator that was taught on another model."""
        if not self._abandoned:
            self._abandoned = True
            self._run.leave_pending(self._annotator.name, error)

    @retry_on_outage
    def _store(self, results: dict[int, Annotation | str], fresh: dict[int, Embedding]) -> None:
        run, name = self._run, self._annotator.name
        if results or fresh:
            with run.store.catalog.writing() as tx:
                outdated = vectors.of_another_model(tx, run.embedder.model, fresh)
                annotations.make_pending(tx, Concepts.name, outdated)
                vectors.save(tx, run.embedder.model, fresh, run.embedder.blob_model)
                if run.has_lost(tx, name):
                    self._abandoned, results = True, {}
                annotations.save(tx, *self._edition, results)
        for result in results.values():
            (run.summary.failed if isinstance(result, str) else run.summary.annotated)[name] += 1
        self._done += len(results)
        run.progress(Step(f"Annotating with {name}", self._done, max(self._total, self._done)))
