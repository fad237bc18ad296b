"""What a worker does to annotate one stored picture, here or on another machine."""

import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field, replace
from typing import Protocol, Self, TypeAlias

import msgspec
import numpy as np

from saltic import imaging
from saltic.annotator.base import Annotator, EmbeddingAnnotator, PixelAnnotator, VectorAnnotator
from saltic.annotator.protocols import Embedder
from saltic.index.files import Files, read_original
from saltic.records import Annotation, Embedding, Pixels, Progress, Vectors

Finding: TypeAlias = Annotation | Embedding
FromEmbeddings: TypeAlias = VectorAnnotator | EmbeddingAnnotator
Preparation: TypeAlias = Callable[[Progress], None]
Model: TypeAlias = str | None
"""The name of a `PixelAnnotator`, or None for the embedding."""
Findings: TypeAlias = dict[Model, Finding]

QUICK_MS = 10
"""Annotators that cost no more than this always look at a picture together."""
_COST_PER_DECODING = 3
"""A costlier one joins them if it is spared a decoding of over a third of its own cost. Otherwise
it waits for its turn, so that the quick labels of all pictures come first."""


@dataclass(frozen=True, slots=True)
class Task:
    row: int
    id: str
    model: Model
    data: bytes | None = field(default=None, repr=False)
    """The original, if it has been read already."""
    others: tuple[Model, ...] = ()
    """Models that await the picture too, the cheapest first. They may share its decoding."""

    def without_embedding(self) -> Self:
        """The task for a worker that must leave embedding to a GPU."""
        return replace(self, others=tuple(each for each in self.others if each is not None))


@dataclass(frozen=True, slots=True)
class AnnotationWorker:
    """Each worker has one copy of this, which loads a model when it first needs it."""

    files: Files
    annotators: Mapping[str, PixelAnnotator]
    embedder: Embedder

    def __call__(self, task: Task) -> Findings:
        return self.examine(self.decode(task))

    def decode(self, task: Task) -> dict[Model, Pixels]:
        """The pixels for the task's model, and for those of the others that are to run with it."""
        started = time.process_time()
        decoder = imaging.Decoder(task.data or read_original(self.files, task.id))
        pixels = {task.model: decoder(self._named(task.model).side_px)}
        decoding_ms = 1000 * (time.process_time() - started)
        for model in task.others:
            side_px = self._named(model).side_px
            cost_ms = VectorAnnotator.cost_ms if model is None else self.annotators[model].cost_ms
            spared_ms = decoding_ms if decoder.has_decoded(side_px) else 0
            if cost_ms <= max(QUICK_MS, _COST_PER_DECODING * spared_ms):
                pixels[model] = decoder(side_px)
        return pixels

    def examine(self, pixels: Mapping[Model, Pixels]) -> Findings:
        return {
            model: embed_pixels(self.embedder, each)
            if model is None
            else plain(self.annotators[model].annotate(each))
            for model, each in pixels.items()
        }

    def prepare(self, task: Task, progress: Progress) -> None:
        """Fetch the models that `task` names, on a machine that may not have them yet."""
        for model in task.model, *task.others:
            self._named(model).prepare(progress)

    def _named(self, model: Model) -> Embedder | PixelAnnotator:
        return self.embedder if model is None else self.annotators[model]


def preparations(annotator: Annotator, embedder: Embedder) -> list[Preparation]:
    """The calls that must succeed, in this order, before `annotator` gets its first picture."""
    if isinstance(annotator, PixelAnnotator):
        return [annotator.prepare]
    return [embedder.prepare, annotator.prepare]


def annotate_embeddings(
    annotator: FromEmbeddings, embeddings: Sequence[Embedding]
) -> list[Annotation]:
    if isinstance(annotator, EmbeddingAnnotator):
        found = annotator.annotate_embeddings(embeddings)
    else:
        found = annotator.annotate_vectors(np.stack([each.vector for each in embeddings]))
    return list(map(plain, found))


def plain(annotation: Annotation) -> Annotation:
    """Replace any NumPy numbers and arrays in a result, which neither SQL nor JSON can hold."""
    builtins = msgspec.to_builtins(annotation, enc_hook=lambda value: value.tolist())
    return msgspec.convert(builtins, Annotation)


def embed(embedder: Embedder, data: bytes) -> Vectors:
    """The vector of a file's picture, without its blobs."""
    return _as_stored(embedder.embed(imaging.decode(data, embedder.side_px)))


def embed_pixels(embedder: Embedder, pixels: Pixels) -> Embedding:
    embedding = embedder.embed_with_blobs(pixels)
    return replace(embedding, vector=_as_stored(embedding.vector))


def _as_stored(vector: Vectors) -> Vectors:
    """Rounded as the catalog rounds it, so that it is labelled alike whether fresh or stored."""
    return vector.astype(np.float16).astype(np.float32)


class Pool(Protocol):
    """Where an `AnnotationWorker` runs. `LocalPool` is the one for this machine."""

    def map(self, items: Iterable[Task]) -> Iterator[tuple[Task, Future[Findings]]]:
        """Each task with its future, in any order, reading only a little ahead."""

    def close(self) -> None: ...


PoolMaker: TypeAlias = Callable[[AnnotationWorker], Pool]
