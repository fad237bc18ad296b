"""Turns a region's vote and size into the probability that its name is right."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from sklearn.linear_model import LogisticRegression

from saltic.annotator.blobs import truth
from saltic.annotator.blobs.bins import Floats
from saltic.annotator.blobs.masks import UNLABELLED
from saltic.annotator.blobs.regions import Patch
from training.blobs.photos import CLASSES, Photo


def is_right(photo: Photo, patch: Patch) -> bool | None:
    """Whether most of a region is what it is called, or None if the mask cannot say."""
    index = CLASSES.index(patch.name)
    kinds = truth.on_cells(photo.mask, patch.mask.shape)[patch.mask]
    kinds = kinds[kinds != UNLABELLED]
    right = np.sum(photo.concepts[kinds] == index)
    wrong = np.sum(~photo.meanings[kinds, index])
    return bool(right > wrong) if right + wrong >= patch.mask.sum() / 2 else None


def fit(photos: Sequence[Photo], patches: Sequence[Sequence[Patch]]) -> Floats:
    """`Model.calibration`: shared weights for vote and size, and a bias for each class.

    The regions must come from models that never saw their photos. Each source counts the same.
    """
    judged = [
        (photo.source, patch, right)
        for photo, found in zip(photos, patches, strict=True)
        for patch in found
        if (right := is_right(photo, patch)) is not None
    ]
    counts = Counter(source for source, _, _ in judged)
    fitted = LogisticRegression(max_iter=1000).fit(
        [[*patch.evidence[:2], *np.equal(CLASSES, patch.name)] for _, patch, _ in judged],
        [right for _, _, right in judged],
        [len(judged) / len(counts) / counts[source] for source, _, _ in judged],
    )
    vote, size, *biases = fitted.coef_[0]
    return np.array([[vote, size, bias + fitted.intercept_[0]] for bias in biases], np.float32)
