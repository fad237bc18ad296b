"""One Fisher vector per picture: how its dense SURF patches depart from a learned vocabulary.

This is the power-normalised form of Perronnin, Sánchez and Mensink (2010). The sizes come from
cross-validation on the training photos of `ten-classes`, where doubling them gained nothing.
"""

import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np

from saltic.annotator.surf.dense import SURF_DIMENSIONS, describe
from saltic.records import Pixels, Vectors

WORDS = 64
SURF_COMPONENTS = 32
SAMPLE_PATCHES = 30_000
MIN_VARIANCE = 0.01
"""Of a word, in whitened units. It also keeps flat or grey examples from dividing by zero."""

MIN_DEVIATION = 0.01
"""Of a patch value. Whitening stops there, or colour would swamp a vocabulary of grey pictures."""

BLANK = 0.01
"""No SURF value of a picture in one colour reaches this, and any visible edge does."""


@dataclass(frozen=True, slots=True)
class Vocabulary:
    """A mixture of Gaussians over patches, which are first whitened by `centre` and `axes`."""

    centre: np.ndarray
    axes: np.ndarray
    weights: np.ndarray
    means: np.ndarray
    variances: np.ndarray

    @classmethod
    def learn(cls, pictures: Iterable[Pixels], count: int) -> Self:
        """Fit to an equal share of patches from each of `count` pictures."""
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.mixture import GaussianMixture

        random = np.random.default_rng(0)
        share = -(-SAMPLE_PATCHES // count)
        patches = np.concatenate([random.choice(describe(each), share) for each in pictures])
        centre, axes = patches.mean(axis=0), _whitening(patches)
        mixture = GaussianMixture(
            WORDS,
            covariance_type="diag",
            reg_covar=MIN_VARIANCE,
            max_iter=15,
            init_params="k-means++",
            random_state=0,
        )
        # A rough vocabulary classifies as well as a converged one.
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            mixture.fit((patches - centre) @ axes)
        fitted = centre, axes, mixture.weights_, mixture.means_, mixture.covariances_
        return cls(*(each.astype(np.float32) for each in fitted))

    def vector(self, pixels: Pixels) -> Vectors:
        """The picture's Fisher vector, of unit length, or zeros if the picture is blank."""
        patches = describe(pixels)
        if np.abs(patches[:, :SURF_DIMENSIONS]).max() < BLANK:
            return np.zeros(2 * self.means.size, np.float32)
        patches = (patches - self.centre) @ self.axes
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
        # The floor keeps a word that one training patch used from dominating.
        weights = np.maximum(self.weights, 0.1 / WORDS)[:, None]
        gradient = (np.hstack([shift, spread]) / np.sqrt(weights)).ravel()
        vector: Vectors = np.copysign(np.sqrt(np.abs(gradient)), gradient)
        return vector / np.linalg.norm(vector)


def _whitening(patches: Vectors) -> np.ndarray:
    """Principal axes for the SURF values, and a plain scale for colour and position."""
    from scipy.linalg import block_diag

    surf, rest = np.hsplit(patches, [SURF_DIMENSIONS])
    variances, axes = np.linalg.eigh(np.cov(surf, rowvar=False))
    principal = (axes / np.sqrt(np.maximum(variances, MIN_DEVIATION**2)))[:, -SURF_COMPONENTS:]
    scale = np.diag(1 / np.maximum(rest.std(axis=0), MIN_DEVIATION))
    return np.asarray(block_diag(principal, scale), np.float32)
