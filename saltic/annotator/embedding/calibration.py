"""From the towers' raw vectors to stored embeddings and calibrated probes."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

import numpy as np

from saltic.annotator.embedding import vocabulary
from saltic.records import Probe, Vectors

EXTRA_DIMENSIONS = 16
CUT_OFF = -5.0


@dataclass(frozen=True, slots=True)
class Calibration:
    scale: float
    bias: float
    centre: Vectors
    words: Vectors

    @classmethod
    def fit(
        cls,
        scale: float,
        bias: float,
        pictures: Vectors,
        encode: Callable[[Sequence[str]], Vectors],
    ) -> Self:
        senses = [word.sense for word in vocabulary.words().values()]
        return cls(scale, bias, pictures.mean(axis=0), encode(senses))

    @classmethod
    def load(cls, path: Path) -> Self:
        with np.load(path) as arrays:
            return cls(**arrays)

    def save(self, path: Path) -> None:
        np.savez(path, **asdict(self))

    def stored(self, picture: Vectors) -> Vectors:
        return np.pad(picture, (0, EXTRA_DIMENSIONS))

    def describe(self, text: Vectors) -> Probe:
        return Probe(self.stored(text * np.float32(self.scale)), float(self.bias) - CUT_OFF)

    def resemble(self, vector: Vectors) -> Probe:
        return Probe(vector * np.float32(40), -40 * 0.8)
