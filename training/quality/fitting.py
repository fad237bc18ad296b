"""Fitting the two networks, and scoring them on what a fit has not seen."""

import warnings
import zlib
from collections.abc import Callable, Iterable

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier

from saltic.annotator.quality.network import Network

FOLDS = 4

HIDDEN_UNITS = 64
SHARP_ODDS = 2.0
"""Far fewer real pictures are blurry than the half of the samples that are."""

PENALTY = 0.01
SHRINKAGE = 1.5
"""Added to each variance before whitening. Both were chosen by cross-validation."""

Fit = Callable[[np.ndarray], Network]
"""Fits a network to the samples that are flagged."""


def perceptron(features: np.ndarray, blurry: np.ndarray) -> Network:
    mean, deviation = features.mean(axis=0), features.std(axis=0)
    model = MLPClassifier((HIDDEN_UNITS,), alpha=0.1, max_iter=50, random_state=0)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        model.fit((features - mean) / deviation, blurry)
    (hidden, output), (hidden_bias, output_bias) = model.coefs_, model.intercepts_
    hidden = hidden.T / deviation
    return Network(
        ((hidden, hidden_bias - hidden @ mean), (output.T, output_bias - np.log(SHARP_ODDS)))
    )


def logistic(vectors: np.ndarray, marked: np.ndarray, weights: np.ndarray | None = None) -> Network:
    """Regression on vectors that are whitened by the unmarked ones, so that subjects count less."""
    mean, deviation = vectors.mean(axis=0), vectors.std(axis=0)
    variances, axes = np.linalg.eigh(np.cov((vectors[~marked] / deviation).T))
    whitening = (axes / np.sqrt(variances + SHRINKAGE) / deviation[:, None]).astype(np.float32)
    model = LogisticRegression(C=PENALTY).fit((vectors - mean) @ whitening, marked, weights)
    slopes = model.coef_ @ whitening.T
    return Network(((slopes, model.intercept_ - slopes @ mean),))


def calibrated(network: Network, log_odds: np.ndarray, truth: np.ndarray, cut: float) -> Network:
    """A one-layer network, made as sure as its held-out `log_odds` deserve, and zero at `cut`."""
    slope = LogisticRegression(C=100).fit(log_odds[:, None], truth).coef_.item()
    ((slopes, intercept),) = network.layers
    return Network(((slope * slopes, slope * (intercept - cut)),))


def folds(names: Iterable[str]) -> np.ndarray:
    """A fold for each name. Equal names get the same."""
    return np.array([zlib.crc32(name.encode()) % FOLDS for name in names])


def held_out(
    fit: Fit, inputs: np.ndarray, groups: np.ndarray, among: np.ndarray | bool = True
) -> np.ndarray:
    """The log-odds of each sample in `among`, from a fit without its group. Others get NaN."""
    log_odds = np.full(len(inputs), np.nan)
    for group in np.unique(groups[among]):
        unseen = (groups == group) & among
        log_odds[unseen] = fit(~unseen).log_odds(inputs[unseen])[:, 0]
    return log_odds
