"""One Fisher vector per picture: how its dense SURF patches depart from those of ordinary photos.

This is the power-normalised form of Perronnin, Sánchez and Mensink (2010).
"""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from saltic.annotator.surf.dense import SURF_DIMENSIONS, describe
from saltic.records import Pixels, Vectors

SHIPPED = Path(__file__).with_name("vocabulary.npz")
"""Made by training/surf.py. Its sources are in docs/teaching.md."""

BLANK = 0.01
"""No SURF value of a picture in one colour reaches this, and any visible edge does."""


@dataclass(frozen=True, slots=True)
class Vocabulary:
    """A mixture of Gaussians over patches, which are first whitened by `origin` and `axes`."""

    origin: np.ndarray
    axes: np.ndarray
    weights: np.ndarray
    means: np.ndarray
    variances: np.ndarray
    centre: np.ndarray
    """The mean Fisher vector of ordinary photos."""

    def vector(self, pixels: Pixels) -> Vectors:
        """The picture's Fisher vector, of unit length, or zeros if the picture is blank."""
        patches = describe(pixels)
        if np.abs(patches[:, :SURF_DIMENSIONS]).max() < BLANK:
            return np.zeros(2 * self.means.size, np.float32)
        patches = (patches - self.origin) @ self.axes
        powers = np.hstack([patches, patches**2])
        means, variances = self.means, self.variances

        scores = powers @ np.hstack([means / variances, -0.5 / variances]).T
        scores += np.log(self.weights) - 0.5 * (means**2 / variances + np.log(variances)).sum(1)
        # The floor keeps denormal numbers, which are slow, out of the products below.
        shares = np.exp(np.maximum(scores - scores.max(axis=1, keepdims=True), -30))
        shares /= shares.sum(axis=1, keepdims=True)

        mass = shares.sum(axis=0)[:, None]
        first, second = np.hsplit(shares.T @ powers, 2)
        shift = (first - means * mass) / np.sqrt(variances)
        spread = ((second - 2 * means * first + means**2 * mass) / variances - mass) / 2**0.5
        gradient = (np.hstack([shift, spread]) / np.sqrt(self.weights)[:, None]).ravel()
        vector: Vectors = np.copysign(np.sqrt(np.abs(gradient)), gradient)
        return vector / np.linalg.norm(vector)


@cache
def shipped() -> Vocabulary:
    with np.load(SHIPPED) as arrays:
        return Vocabulary(**arrays)
