"""A learned map from a picture's vector to one score for each class.

Among hundreds of dimensions, most of which say nothing about the user's classes, the nearest
neighbour is often wrong. Ridge regression onto the classes keeps the few directions that matter.
It has no intercept, so a picture that resembles no example scores near zero for every class.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from saltic.lazy_imports import import_lock
from saltic.records import Vectors
from saltic.unit_vectors import unit

# Chosen by cross-validation on the training photos of the ten classes, and on Corel 5k's.
RIDGE = 0.3
FULL_WEIGHT_EXAMPLES = 30
"""A class with more examples shares this weight among them, so that it does not dominate."""
BACKGROUND_WEIGHT = 10
"""Background pictures count together as this many examples, or as twice the examples if fewer."""
STEEPNESS = 4.0
"""Puts typicality near 0.02 for a score of zero, and 0.95 for that of a usual member."""


@dataclass(frozen=True, slots=True)
class ThresholdRule:
    """How high a class's score must be: a `share` of what its examples get when each is left out
    of training, and at least `floor`, which decides when the examples are too few to tell."""

    share: float
    floor: float


@dataclass(frozen=True, slots=True)
class Projection:
    centre: np.ndarray
    weights: np.ndarray
    """(dimensions, classes)."""
    thresholds: np.ndarray

    @classmethod
    def fit(
        cls, vectors: Vectors, targets: np.ndarray, centre: Vectors, rule: ThresholdRule
    ) -> tuple[Self, np.ndarray]:
        """Learn from `targets`: one-hot rows, or zeros for pictures that are only background.

        Also returns scores for the examples, for k-NN to compare new pictures with. An example's
        training scores are too optimistic, and its leave-one-out scores are useless in a class of
        one or two examples, so the mean of the two is used.
        """
        with import_lock:
            from sklearn.linear_model import RidgeCV

        sizes, background = targets.sum(axis=0), ~targets.any(axis=1)
        importance = targets @ np.minimum(1, FULL_WEIGHT_EXAMPLES / sizes)
        share = min(BACKGROUND_WEIGHT, 2 * sizes.sum()) / max(1, background.sum())
        importance[background] = min(1, share)
        centred = unit(vectors - centre)
        # With any scorer named, the results kept are the leave-one-out predictions.
        ridge = RidgeCV(
            [RIDGE], fit_intercept=False, scoring="neg_mean_squared_error", store_cv_results=True
        ).fit(centred, targets, importance)
        weights = ridge.coef_.reshape(len(sizes), -1).T.astype(np.float32)
        left_out = ridge.cv_results_.reshape(targets.shape)
        usual = (left_out * targets).sum(axis=0) / sizes
        thresholds = np.maximum(rule.floor, rule.share * usual)
        return cls(centre, weights, thresholds), (left_out + centred @ weights)[~background] / 2

    def scores(self, vectors: Vectors) -> np.ndarray:
        return np.asarray(unit(vectors - self.centre) @ self.weights)

    def typicality(self, scores: np.ndarray) -> np.ndarray:
        """Each score as a degree from 0 to 1, which is a half at its class's threshold."""
        return np.asarray((1 + np.tanh(STEEPNESS / 2 * (scores / self.thresholds - 1))) / 2)
