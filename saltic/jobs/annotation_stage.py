"""One annotator's share of a run: finding its pending pictures, and saving its results."""

import time
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from typing import Self

from saltic.annotator.base import Annotator, EmbeddingAnnotator
from saltic.annotator.embedding import Concepts
from saltic.errors import ModelUnavailableError, PictureError
from saltic.index.catalog import annotations, vectors
from saltic.index.outages import retry_on_outage
from saltic.jobs.annotation_run import Run
from saltic.jobs.annotation_worker import (
    Finding,
    FromEmbeddings,
    Model,
    Task,
    annotate_embeddings,
    preparations,
)
from saltic.records import Annotation, Embedding, Step

_PAGE = 2_048
_SAVE_EVERY_S = 1.0
_TURN_S = 10.0
"""While pictures or models are still arriving, a costly annotator gives way this often."""


class Stage:
    """One annotator's way through the images, in the order of their rows.

    Later stages may accompany it, and get their results from the same decoding of a picture.
    """

    def __init__(self, run: Run, annotator: Annotator) -> None:
        self._run, self._annotator = run, annotator
        self._edition = annotator.name, annotator.version
        self._by_vectors = annotator if isinstance(annotator, FromEmbeddings) else None
        self._model: Model = None if self._by_vectors else annotator.name
        self._abandoned = False
        self._after_row = 0
        self._done = self._total = 0
        self._found: dict[int, Finding | str] = {}

    def take_turn(self, complete: bool, later: Sequence[Self]) -> bool:
        """Work through what is pending, and return whether there was any to do."""
        run = self._run
        if not self._has_work():
            return False
        with ExitStack() as locks:
            if not self._lock(locks) and run.gives_way:
                run.progress(Step(f"Waiting for another process that runs {self._lock_name}", 0))
            elif self._is_prepared():
                self._work(complete, self._company(later, locks))
                return True
        run.is_waiting |= not self._abandoned
        return False

    def _has_work(self) -> bool:
        if self._abandoned or not (first := self._pending(1)):
            return False
        self._after_row = min(first) - 1
        return True

    @property
    def _lock_name(self) -> str:
        """All that read embeddings share one lock, since each would compute the missing ones."""
        return self._model or Concepts.name

    def _lock(self, locks: ExitStack) -> bool:
        store = self._run.store
        name = f"{store.identity} annotating {self._lock_name}"
        return locks.enter_context(store.catalog.try_lock(name))

    def _is_prepared(self) -> bool:
        try:
            return all(
                map(self._run.is_prepared, preparations(self._annotator, self._run.embedder))
            )
        except ModelUnavailableError as error:
            self._abandon(error)
            return False

    def _company(self, later: Sequence[Self], locks: ExitStack) -> dict[Model, Self]:
        """This stage and those of the later ones that could work now, by the model each needs."""
        company = {self._model: self}
        for stage in later:
            is_new = stage._model not in company
            if is_new and stage._has_work() and stage._is_prepared() and stage._lock(locks):
                company[stage._model] = stage
        return company

    def _work(self, complete: bool, company: Mapping[Model, Self]) -> None:
        run = self._run

        def save() -> None:
            for stage in company.values():
                stage._save()
            self._report()

        self._total = self._done + self._count_pending()
        self._report()
        saved = time.monotonic()
        deadline = None if complete and not run.is_waiting else saved + _TURN_S
        try:
            for row, findings in self._outcomes(self._tasks(deadline, [*company.values()][1:])):
                for model, found in findings.items():
                    company[model]._found[row] = found
                if time.monotonic() - saved > _SAVE_EVERY_S:
                    save()
                    saved = time.monotonic()
        finally:
            save()

    def _outcomes(
        self, tasks: Iterable[Task]
    ) -> Iterator[tuple[int, Mapping[Model, Finding | str]]]:
        """Each row with its findings, or with why it failed.

        A picture that fails in company is tried again alone, since the fault may be another's.
        """
        suspects = []
        for task, future in self._run.pool.map(tasks):
            try:
                yield task.row, future.result()
            except (PictureError, ModelUnavailableError) as error:
                if task.others:
                    suspects.append(replace(task, others=()))
                elif isinstance(error, PictureError):
                    yield task.row, {self._model: str(error)}
                else:
                    self._abandon(error)
            if self._run.stop.is_set() or self._abandoned:
                return
        if suspects:
            yield from self._outcomes(suspects)

    def _tasks(self, deadline: float | None, others: Sequence[Self]) -> Iterator[Task]:
        """The pictures that a worker has to look at. Those with a stored vector are done here."""
        while not (self._run.stop.is_set() or self._abandoned) and (page := self._pending(_PAGE)):
            if embedded := self._stored(page):
                self._store(self._labelled(embedded), {})
                self._report()
            awaited = {other._model: other._awaited(page) for other in others}
            for row, id_ in page.items():
                if deadline and time.monotonic() > deadline:
                    return
                self._after_row = row
                if row not in embedded:
                    sharing = tuple(model for model, rows in awaited.items() if row in rows)
                    yield Task(row, id_, self._model, others=sharing)

    @retry_on_outage
    def _awaited(self, rows: Collection[int]) -> set[int]:
        """Those of these rows whose pixels this stage needs."""
        with self._run.store.catalog.reading() as tx:
            pending = annotations.pending_among(tx, *self._edition, rows)
        return set() if self._abandoned else pending - self._stored(pending).keys()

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

    def _report(self) -> None:
        total = max(self._total, self._done)
        self._run.progress(Step(f"Annotating with {self._annotator.name}", self._done, total))
