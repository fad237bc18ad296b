"""The small networks that turn measures into probabilities, as plain arrays."""

import io
from dataclasses import dataclass
from typing import Self

import numpy as np

from saltic.records import Vectors

_MAX_LOG_ODDS = 11


@dataclass(frozen=True, slots=True)
class Network:
    """Layers with a ReLU between each two. With a single layer it is logistic regression."""

    layers: tuple[tuple[Vectors, Vectors], ...]
    """The weights, of shape (outputs, inputs), and the biases."""
    fingerprint: str = ""
    """That of the checkpoint whose embeddings it takes, if it takes any."""

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        with np.load(io.BytesIO(data), allow_pickle=False) as file:
            *arrays, fingerprint = (file[f"arr_{index}"] for index in range(len(file)))
        return cls(tuple(zip(arrays[::2], arrays[1::2], strict=True)), str(fingerprint))

    def to_bytes(self) -> bytes:
        file = io.BytesIO()
        arrays = (each.astype(np.float32) for layer in self.layers for each in layer)
        np.savez(file, *arrays, self.fingerprint, allow_pickle=False)
        return file.getvalue()

    def log_odds(self, values: Vectors) -> Vectors:
        """Of shape (..., outputs), for values of shape (..., inputs)."""
        for depth, (weights, biases) in enumerate(self.layers):
            inputs = np.maximum(values, 0) if depth else values
            # `vecdot` stays on one thread. BLAS's would spin on the cores that are embedding.
            values = np.vecdot(inputs[..., None, :], weights) + biases
        return values

    def probabilities(self, values: Vectors) -> Vectors:
        """These stop short of 0 and 1, which no other evidence could outweigh."""
        log_odds = self.log_odds(values).astype(float).clip(-_MAX_LOG_ODDS, _MAX_LOG_ODDS)
        return np.asarray(1 / (1 + np.exp(-log_odds))).round(5)
