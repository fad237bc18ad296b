"""The vectors of examples: from the catalog where it has them, else from worker processes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from saltic.annotator.protocols import Embedder
from saltic.annotator.surf import SIDE_PX
from saltic.annotator.surf.fisher import Vocabulary
from saltic.annotator.surf.space import SurfSpace
from saltic.annotator.taught import Method
from saltic.errors import InputError, PictureError
from saltic.imaging import decode
from saltic.index.catalog import vectors
from saltic.index.catalog.taught import Example
from saltic.index.files import Files
from saltic.index.store import Store
from saltic.jobs.examining import embed
from saltic.jobs.workers import Workers
from saltic.records import Pixels, Progress, Step, Vectors

Space: TypeAlias = Embedder | SurfSpace

VOCABULARY_PICTURES = 300


def space_for(
    store: Store,
    embedder: Embedder,
    method: Method,
    examples: Sequence[Example],
    progress: Progress,
) -> Space:
    """What turns pictures into this method's vectors. SURF's default learns it from `examples`."""
    if method.features == "embedding":
        embedder.prepare(progress)
        return embedder
    if method.recipe == "paper":
        return SurfSpace()
    sample = examples[:: len(examples) // (VOCABULARY_PICTURES + 1) + 1]
    return SurfSpace(Vocabulary.learn(pictures_of(store.files, sample), len(sample)))


def pictures_of(files: Files, examples: Sequence[Example]) -> Iterator[Pixels]:
    """Those that can be read, at the size that SURF takes. There must be one."""
    found = False
    for example in examples:
        with suppress(PictureError):
            yield decode(_data(files, example), SIDE_PX)
            found = True
    if not found:
        raise InputError("none of the pictures can be read; run saltic check")


def vectors_of(
    store: Store, space: Space, examples: Sequence[Example], progress: Progress
) -> list[Vectors | PictureError]:
    """Each example's vector, or why it has none."""
    found: dict[str, Vectors | PictureError] = {}
    if not isinstance(space, SurfSpace):
        found |= _known(store, space.model, examples)
    lacking = {each.id: each for each in examples if each.id not in found}
    with Workers(_Vectorising(store.files, space), store.settings.workers) as pool:
        for done, (example, vector) in enumerate(pool.map(lacking.values()), 1):
            try:
                found[example.id] = vector.result()
            except PictureError as error:
                found[example.id] = error
            progress(Step("Describing pictures", done, len(lacking)))
    return [found[each.id] for each in examples]


def _known(store: Store, model: str, examples: Sequence[Example]) -> dict[str, Vectors]:
    ids = {each.image_row: each.id for each in examples if each.image_row}
    with store.catalog.reading() as tx:
        rows, stored = vectors.load(tx, model, ids)
    return {ids[row]: vector for row, vector in zip(rows, stored, strict=True)} | {
        each.id: np.frombuffer(each.vector, "<f4")
        for each in examples
        if each.vector_model == model
    }


@dataclass(frozen=True, slots=True)
class _Vectorising:
    files: Files
    space: Space

    def __call__(self, example: Example) -> Vectors:
        data = _data(self.files, example)
        if isinstance(self.space, SurfSpace):
            return self.space.embed(decode(data, SIDE_PX))
        return embed(self.space, data)


def _data(files: Files, example: Example) -> bytes:
    try:
        return example.picture or files.read("originals", example.id)
    except FileNotFoundError:
        raise PictureError("original is missing") from None
