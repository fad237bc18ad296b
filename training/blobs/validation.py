"""Ten-fold cross-validation, which gives both the scores and the calibration."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from saltic.annotator.blobs import learning, regions
from saltic.annotator.blobs.bins import Floats
from saltic.annotator.blobs.grouping import Grouping
from saltic.annotator.blobs.learning import Examples
from saltic.annotator.blobs.model import Model
from training.blobs import calibration
from training.blobs.calibration import Verdict
from training.blobs.photos import CLASSES, FOLDS, Photo
from training.blobs.tags import Tagged

DRAWN_WEIGHT = 0.1
"""What all the drawings weigh, against all the photos."""


@dataclass(frozen=True, slots=True)
class Corpus:
    photos: list[Photo]
    folds: list[int]
    """One for each of `photos`."""
    model_labelled: dict[Tagged, Examples]
    drawings: Examples
    tagged: dict[Tagged, tuple[Grouping, Floats]]
    """Photos whose tags help to calibrate the concepts that the masks seldom show."""

    def examples(self, without_fold: int | None = None) -> Examples:
        masked = zip(self.photos, self.folds, strict=True)
        parts = [photo.examples for photo, fold in masked if fold != without_fold]
        parts += [each for photo, each in self.model_labelled.items() if photo.fold != without_fold]
        photos = learning.balanced(Examples.join(parts))
        weights = self.drawings.weights / self.drawings.weights.sum() * photos.weights.sum()
        return Examples.join([photos, replace(self.drawings, weights=DRAWN_WEIGHT * weights)])


@dataclass(frozen=True, slots=True)
class Validation:
    """For each masked photo, what a model said that was neither trained nor calibrated on it."""

    probabilities: list[Floats]
    patches: list[list[regions.Patch]]
    calibration: Floats
    """Fitted on all the folds, for the model that ships."""


def validate(corpus: Corpus, learn: Callable[[Sequence[str], Examples], Model]) -> Validation:
    models = [learn(CLASSES, corpus.examples(without_fold=fold)) for fold in range(FOLDS)]
    verdicts = list(_verdicts(corpus, models))
    models = [
        replace(model, calibration=calibration.fit([v for v in verdicts if v.fold != fold]))
        for fold, model in enumerate(models)
    ]
    probabilities, patches = [], []
    for photo, fold in zip(corpus.photos, corpus.folds, strict=True):
        probabilities.append(models[fold].probabilities(photo.features))
        patches.append(regions.resolve(models[fold], photo.blobs, probabilities[-1]))
    return Validation(probabilities, patches, calibration.fit(verdicts))


def _verdicts(corpus: Corpus, models: list[Model]) -> Iterator[Verdict]:
    def found(fold: int, blobs: Grouping, features: Floats) -> list[regions.Patch]:
        return regions.candidates(models[fold], blobs, models[fold].probabilities(features))

    for photo, fold in zip(corpus.photos, corpus.folds, strict=True):
        for patch in found(fold, photo.blobs, photo.features):
            if (right := calibration.by_mask(photo, patch)) is not None:
                yield Verdict(photo.source, fold, patch, right)
    for tagged, seen in corpus.tagged.items():
        for patch in found(tagged.fold, *seen):
            if (right := calibration.by_tags(tagged, patch)) is not None:
                yield Verdict("corel5k", tagged.fold, patch, right)
