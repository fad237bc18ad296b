"""Ten-fold cross-validation, which gives the scores and fits the shifts and the calibration."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from pathlib import Path

from saltic.annotator.blobs import regions
from saltic.annotator.blobs.bins import Floats
from saltic.annotator.blobs.examples import Examples
from saltic.annotator.blobs.grouping import Grouping
from saltic.annotator.blobs.model import Forest, Model
from training.blobs import calibration, priors
from training.blobs.calibration import Verdict
from training.blobs.photos import CLASSES, LEFT_OUT, Photo
from training.blobs.tags import Tagged

DRAWN_WEIGHT = 0.1
"""What all the drawings weigh, against all the photos."""


@dataclass(frozen=True, slots=True)
class Corpus:
    photos: list[Photo]
    folds: list[int]
    """One for each of `photos`."""
    with_model_labelled: Callable[[list[Examples], int | None], Examples]
    """Adds model-labelled examples to the masked ones, given the fold that must play no part."""
    drawings: Examples
    indoors: set[Path]
    """The masked photos that show interiors. In calibration they are a source of their own."""
    tagged: dict[Tagged, tuple[Grouping, Floats]]
    """Photos whose tags help to calibrate the concepts that the masks seldom show."""

    def examples(self, without_fold: int | None = None) -> Examples:
        masked = zip(self.photos, self.folds, strict=True)
        parts = [photo.examples for photo, fold in masked if fold != without_fold]
        photos = self.with_model_labelled(parts, without_fold)
        drawn = DRAWN_WEIGHT * photos.weights.sum() / self.drawings.weights.sum()
        return Examples.join([photos, self.drawings.weighted(drawn)])


@dataclass(frozen=True, slots=True)
class Validation:
    """Each masked photo's predictions, by a model that was not trained or adjusted on its fold."""

    probabilities: list[Floats]
    segments: list[list[regions.Segment]]
    model: Model
    """Made in the same way from all the folds. It is the one that ships."""


def validate(corpus: Corpus, learn: Callable[[Sequence[str], Examples], Model]) -> Validation:
    models = [learn(CLASSES, corpus.examples(without_fold=fold)) for fold in LEFT_OUT]

    beliefs = _beliefs(corpus, models)
    for index, (fold, model) in enumerate(zip(LEFT_OUT, models, strict=True)):
        if isinstance(model, Forest):  # The paper's tree keeps the odds that its leaves saw.
            others = [each != fold for each in corpus.folds]
            shifts = priors.fit(compress(corpus.photos, others), compress(beliefs, others))
            models[index] = priors.shifted(model, shifts)

    verdicts = list(_verdicts(corpus, models))
    models = [
        replace(model, calibration=calibration.fit([v for v in verdicts if v.fold != fold]))
        for fold, model in zip(LEFT_OUT, models, strict=True)
    ]
    beliefs = _beliefs(corpus, models)
    segments = [
        regions.resolve(models[fold], photo.blobs, belief)
        for photo, fold, belief in zip(corpus.photos, corpus.folds, beliefs, strict=True)
    ]
    return Validation(beliefs, segments, models[-1])


def _beliefs(corpus: Corpus, models: list[Model]) -> list[Floats]:
    return [
        models[fold].probabilities(photo.features)
        for photo, fold in zip(corpus.photos, corpus.folds, strict=True)
    ]


def _verdicts(corpus: Corpus, models: list[Model]) -> Iterator[Verdict]:
    def found(fold: int, blobs: Grouping, features: Floats) -> list[regions.Segment]:
        return regions.candidates(models[fold], blobs, models[fold].probabilities(features))

    for photo, fold in zip(corpus.photos, corpus.folds, strict=True):
        for segment in found(fold, photo.blobs, photo.features):
            if (right := calibration.by_mask(photo, segment)) is not None:
                source = "indoors" if photo.path in corpus.indoors else photo.source
                yield Verdict(source, fold, segment, right)
    for tagged, seen in corpus.tagged.items():
        for segment in found(tagged.fold, *seen):
            if (right := calibration.by_tags(tagged, segment)) is not None:
                yield Verdict("corel5k", tagged.fold, segment, right)
