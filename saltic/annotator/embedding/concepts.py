"""Labels from embeddings."""

import hashlib
from collections.abc import Iterable
from functools import cached_property

import numpy as np

from saltic.annotator.embedding import vocabulary
from saltic.annotator.embedding.siglip import Siglip
from saltic.records import Annotation, Label, Vectors


class Concepts:
    name = "embedding"

    def __init__(self, embedder: Siglip, extra_words: Iterable[str] = ()) -> None:
        self._embedder = embedder
        self._extra = sorted(set(extra_words) - vocabulary.words().keys())

    @property
    def classes(self) -> tuple[str, ...]:
        return (*vocabulary.words(), *self._extra)

    @cached_property
    def version(self) -> str:
        return hashlib.sha256(repr((self._embedder.model, self.classes)).encode()).hexdigest()[:16]

    def annotate_vectors(self, vectors: Vectors) -> list[Annotation]:
        calibration, names = self._embedder.calibration, self.classes
        probes = [*map(calibration.describe, calibration.words)]
        probes += map(self._embedder.describe, self._extra)
        odds = vectors @ np.array([p.vector for p in probes]).T + [p.bias for p in probes]
        return [
            Annotation(
                tuple(
                    Label(names[index], float(1 / (1 + np.exp(-row[index]))), self.name)
                    for index in np.argsort(-row)[:12]
                    if row[index] > 0
                )
            )
            for row in odds
        ]
