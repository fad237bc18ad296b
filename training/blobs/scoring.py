"""Scoring a model's predictions for held-out masked photos."""

from collections.abc import Sequence

import numpy as np

from saltic.annotator.blobs import regions
from saltic.annotator.blobs.bins import Floats
from saltic.annotator.blobs.concepts import PAPER_CONCEPTS, as_masked
from saltic.annotator.blobs.masks import UNLABELLED
from saltic.annotator.blobs.overlay import filled
from training.blobs.photos import CLASSES, Photo

MIN_PHOTOS = 10
STANFORD_CONCEPTS = ("sky", "tree", "tarmac", "lawn", "water", "manmade")


class BlobScores:
    """Accuracy and recall over the scored blobs of the paper's twelve concepts.

    A blob's prediction is the likeliest of `choices`.
    """

    def __init__(
        self,
        photos: Sequence[Photo],
        probabilities: Sequence[Floats],
        choices: Sequence[str] = PAPER_CONCEPTS,
    ) -> None:
        rows = []
        columns = [CLASSES.index(name) for name in choices]
        for number, (photo, belief) in enumerate(zip(photos, probabilities, strict=True)):
            masked = photo.masked
            for true, answer in zip(photo.true, belief[:, columns].argmax(axis=1), strict=True):
                if true != UNLABELLED and CLASSES[true] in PAPER_CONCEPTS:
                    rows.append((number, CLASSES[true], as_masked(choices[answer], masked)))
        self.photos, self.true, self.predicted = map(np.array, zip(*rows, strict=True))

    def accuracy(self) -> float:
        return float(np.mean(self.true == self.predicted))

    def recall(self, concept: str) -> float:
        return float(np.mean(self.predicted[self.true == concept] == concept))

    def blob_count(self, concept: str) -> int:
        return int(np.sum(self.true == concept))

    def photo_count(self, concept: str) -> int:
        return len(set(self.photos[self.true == concept]))

    def macro_recall(self) -> float:
        common = [name for name in PAPER_CONCEPTS if self.photo_count(name) >= MIN_PHOTOS]
        return float(np.mean([self.recall(name) for name in common]))


def pixel_scores(
    photos: Sequence[Photo], segments: Sequence[Sequence[regions.Segment]]
) -> tuple[float, float]:
    """The share of Stanford's six classes that outlines cover, and how much of that is right."""
    total = covered = right = 0
    for photo, found in zip(photos, segments, strict=True):
        if photo.source != "stanford":
            continue
        true = photo.concepts[photo.mask]
        open_pixels = np.isin(true, [CLASSES.index(name) for name in STANFORD_CONCEPTS])
        total += open_pixels.sum()
        for segment in found:
            inside = filled(regions.outline(segment.mask), true.shape[::-1]) & open_pixels
            open_pixels &= ~inside
            covered += inside.sum()
            right += np.isin(true[inside], photo.accepted(segment.name)).sum()
    return covered / total, right / covered
