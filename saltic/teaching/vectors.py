"""The vectors of examples: from the catalog where it has them, else from worker processes."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from saltic.annotator.models.runtime import has_gpu
from saltic.annotator.surf.space import Surf
from saltic.annotator.taught.model import Space
from saltic.errors import PictureError
from saltic.imaging import decode
from saltic.index.catalog import images, taught, vectors
from saltic.index.catalog.taught import Example
from saltic.index.files import Files, read_original
from saltic.index.store import Store
from saltic.jobs.annotation_worker import embed
from saltic.jobs.workers import Workers
from saltic.records import Progress, Step, Vectors

UNLABELLED_SAMPLE = 400
_KEPT = np.dtype("<f4")


def vectors_of(
    store: Store, space: Space, examples: Sequence[Example], progress: Progress
) -> list[Vectors | PictureError]:
    """Each example's vector, or why it has none."""
    found: dict[str, Vectors | PictureError] = {**_known(store, space.model, examples)}
    lacking = {each.id: each for each in examples if each.id not in found}
    count = store.settings.workers
    if lacking and not isinstance(space, Surf):
        space.prepare(progress)
        count = 1 if has_gpu() else count  # There, each worker would have a session of its own.
    with Workers(_Vectoriser(store.files, space), count) as pool:
        for done, (example, vector) in enumerate(pool.map(lacking.values()), 1):
            try:
                found[example.id] = vector.result()
            except PictureError as error:
                found[example.id] = error
            progress(Step("Describing pictures", done, len(lacking)))
    return [found[each.id] for each in examples]


def unlabelled(store: Store, space: Space, name: str) -> Vectors:
    """The stored vectors of a sample of the pictures that are not among an annotator's examples."""
    with store.catalog.reading() as tx:
        sample = taught.sample_of_others(tx, name, UNLABELLED_SAMPLE)
        _, stored = vectors.load(tx, space.model, sample)
    return stored


def with_vector(example: Example, space: Space, vector: Vectors) -> Example:
    """The example with its vector, so that the next training need not make it again."""
    return replace(example, vector_model=space.model, vector=vector.astype(_KEPT).tobytes())


def stored_vectors(store: Store, model: str, ids: Iterable[str]) -> dict[str, Vectors]:
    """The embedding of each of these images that has one from `model`."""
    with store.catalog.reading() as tx:
        id_of = {row: id_ for id_, row in images.rows_of(tx, ids).items()}
        rows, stored = vectors.load(tx, model, id_of)
    return {id_of[row]: vector for row, vector in zip(rows, stored, strict=True)}


def _known(store: Store, model: str, examples: Sequence[Example]) -> dict[str, Vectors]:
    """The vectors that need no computing: those kept with an example, and stored embeddings."""
    known = stored_vectors(store, model, (each.id for each in examples))
    kept = (each for each in examples if each.vector_model == model)
    return known | {each.id: np.frombuffer(each.vector, _KEPT) for each in kept}


@dataclass(frozen=True, slots=True)
class _Vectoriser:
    """Computes one example's vector in a worker process."""

    files: Files
    space: Space

    def __call__(self, example: Example) -> Vectors:
        data = example.picture or read_original(self.files, example.id)
        if isinstance(self.space, Surf):
            return self.space.embed(decode(data, self.space.side_px))
        return embed(self.space, data)
