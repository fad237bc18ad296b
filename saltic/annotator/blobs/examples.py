"""Blobs to learn from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from saltic.annotator.blobs.bins import Floats

BALANCE = 0.6
"""At 0 classes weigh as they occur, and at 1 they all weigh the same."""


@dataclass(frozen=True, slots=True)
class Examples:
    """A blob may be known only to be one of several classes."""

    features: Floats
    allowed: NDArray[np.bool_]
    """(blobs, classes)."""
    weights: Floats

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        return cls(
            np.concatenate([part.features for part in parts]),
            np.concatenate([part.allowed for part in parts]),
            np.concatenate([part.weights for part in parts]),
        )

    def weighed(self, factors: float | Floats) -> Self:
        """With their weights multiplied, by one factor or by one each."""
        return replace(self, weights=(self.weights * factors).astype(np.float32))

    def balanced(self) -> Self:
        """Weighed so that common classes do not drown rare ones."""
        spread = self.allowed / self.allowed.sum(axis=1, keepdims=True)
        return self.weighed((spread @ (self.weights @ spread)) ** -BALANCE)
