"""Labelling pictures that are not stored, exactly as they would be labelled if they were."""

import logging
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from saltic import imaging, roster
from saltic.annotator import registry
from saltic.annotator.base import Annotator, PixelAnnotator
from saltic.annotator.models import runtime
from saltic.annotator.protocols import Embedder
from saltic.annotator.taught.annotators import is_stale
from saltic.errors import ModelUnavailableError, PictureError
from saltic.index import consensus
from saltic.index.store import Store
from saltic.jobs.annotation_worker import (
    FromEmbeddings,
    Preparation,
    annotate_embeddings,
    embed_pixels,
    plain,
    preparations,
)
from saltic.jobs.workers import Workers
from saltic.records import Annotation, Pixels, Progress
from saltic.settings import Settings

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Labeller:
    """Gives all its annotators' results for a file, or for a file's bytes, as one."""

    annotators: Sequence[Annotator]
    embedder: Embedder

    def __call__(self, picture: str | bytes) -> Annotation:
        try:
            data = picture if isinstance(picture, bytes) else Path(picture).read_bytes()
        except OSError as error:
            raise PictureError("cannot be read", error.strerror or "") from None
        return self.label(partial(imaging.decode, data))

    def label(self, pixels: Callable[[int], Pixels]) -> Annotation:
        """`pixels` gives the picture at the shorter side that an annotator asks for."""
        results, embedding = [], None
        for annotator in self.annotators:
            if isinstance(annotator, PixelAnnotator):
                results.append(plain(annotator.annotate(pixels(annotator.side_px))))
            elif isinstance(annotator, FromEmbeddings):
                embedding = embedding or embed_pixels(self.embedder, pixels(self.embedder.side_px))
                results += annotate_embeddings(annotator, [embedding])
        overruled = {name for result in results for name in result.overrules}
        labels = consensus.agreed_labels(
            (e for result in results for e in result.labels), overruled
        )
        regions = (region for result in results for region in result.regions)
        return Annotation(
            labels=tuple(sorted(labels, key=lambda label: -label.confidence)),
            regions=tuple(consensus.agreed_regions(regions, overruled)),
            colors=tuple(dict.fromkeys(color for result in results for color in result.colors)),
            text=tuple(line for result in results for line in result.text),
            flaws=consensus.agreed_flaws(result.flaws for result in results),
        )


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
