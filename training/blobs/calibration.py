"""Turns a region's vote, size and surroundings into the probability that its name is right."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.linear_model import LogisticRegression

from saltic.annotator.blobs import ground_truth
from saltic.annotator.blobs.bins import Floats
from saltic.annotator.blobs.masks import UNLABELLED
from saltic.annotator.blobs.regions import Segment
from training.blobs.photos import CLASSES, FOUND_INDOORS, Photo, allowing
from training.blobs.tags import TELLING, Tagged


@dataclass(frozen=True, slots=True)
class Verdict:
    """A region that a model found in a held-out photo, and whether people's labels confirm it."""

    source: str
    fold: int
    segment: Segment
    right: bool


def by_mask(photo: Photo, segment: Segment) -> bool | None:
    """Whether most of a region is what it is called, or None if the mask cannot say."""
    kinds = ground_truth.on_cells(photo.mask, segment.mask.shape)[segment.mask]
    kinds = kinds[kinds != UNLABELLED]
    accepted = np.isin(photo.concepts[kinds], photo.accepted(segment.name))
    right = np.sum(accepted)
    wrong = np.sum(~accepted & ~photo.meanings[kinds, CLASSES.index(segment.name)])
    return bool(right > wrong) if right + wrong >= segment.mask.sum() / 2 else None


def by_tags(photo: Tagged, segment: Segment) -> bool | None:
    """Whether the photo has the region's concept, or None if its tags cannot say."""
    shows = segment.name in TELLING and photo.shows(segment.name)
    return shows if shows or photo.lacks(segment.name) else None


def fit(verdicts: Sequence[Verdict]) -> Floats:
    """Fit `Model.calibration`: a bias for each class, and weights that the classes share.

    In a picture that is mostly none of the concepts, only the outdoor concepts lose confidence.
    Each source of photos has the same total weight.
    """
    counts = Counter(each.source for each in verdicts)
    fitted = LogisticRegression(max_iter=1000).fit(
        [_terms(each.segment) for each in verdicts],
        [each.right for each in verdicts],
        [len(verdicts) / len(counts) / counts[each.source] for each in verdicts],
    )
    vote, size, unnamed, *biases = fitted.coef_[0]
    rows = [
        [vote, size, bias + fitted.intercept_[0], unnamed * outdoors]
        for bias, outdoors in zip(biases, ~allowing(FOUND_INDOORS), strict=True)
    ]
    return np.array(rows, np.float32)


def _terms(segment: Segment) -> list[float]:
    vote, size, _, unnamed = segment.evidence
    return [vote, size, unnamed * (segment.name not in FOUND_INDOORS), *allowing([segment.name])]
