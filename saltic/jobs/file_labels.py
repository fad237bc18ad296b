"""Labelling pictures that are not stored, exactly as they would be labelled if they were."""

import logging
from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from contextlib import closing
from pathlib import Path

from saltic import roster
from saltic.annotator import registry
from saltic.annotator.base import Annotator
from saltic.annotator.models import runtime
from saltic.annotator.protocols import Embedder
from saltic.annotator.taught.annotators import is_stale
from saltic.errors import ModelUnavailableError
from saltic.index.store import Store
from saltic.jobs.annotation_worker import (
    FromEmbeddings,
    Preparation,
    preparations,
)
from saltic.jobs.file_label_worker import Labeller
from saltic.jobs.workers import Workers
from saltic.records import Annotation, Progress
from saltic.settings import Settings

log = logging.getLogger(__name__)


def for_folder(folder: Path, choice: roster.Choice, progress: Progress) -> Labeller:
    """With the annotators of the collection in `folder` or, if there is none, those installed."""
    if Store.exists(folder):
        with closing(Store.open(folder)) as store:
            known = roster.Roster(store)
            return prepared(known.chosen(choice), known.embedder, progress)
    settings = Settings.load()
    embedder = registry.embedder(settings)
    chosen = roster.choose(registry.installed(settings, embedder), choice)
    return prepared(chosen, embedder, progress)


def prepared(annotators: Sequence[Annotator], embedder: Embedder, progress: Progress) -> Labeller:
    """Fetch the models that are needed. If one cannot be had, the other annotators still run."""
    annotators = [each for each in annotators if not is_stale(each)] or annotators
    ready = []
    errors: dict[Preparation, tuple[str, ModelUnavailableError]] = {}
    for annotator in annotators:
        needed = preparations(annotator, embedder)
        for prepare in needed:
            try:
                if errors.keys().isdisjoint(needed):  # a download that failed is not tried again
                    prepare(progress)
            except ModelUnavailableError as error:
                errors[prepare] = annotator.name, error
        if errors.keys().isdisjoint(needed):
            ready.append(annotator)
    for name, cause in errors.values():
        if not ready:
            raise cause
        log.warning("Labelling without %s: %s", name, cause)
    return Labeller(ready, embedder)


def each_file(
    folder: Path, labeller: Labeller, files: Sequence[str]
) -> Iterator[tuple[str, Future[Annotation]]]:
    embeds = any(isinstance(each, FromEmbeddings) for each in labeller.annotators)
    # Each worker would have a session of its own on the GPU.
    count = 1 if embeds and runtime.has_gpu() else Settings.load(folder).workers
    with Workers[str, Annotation](labeller, count) as workers:
        yield from workers.map(files)
