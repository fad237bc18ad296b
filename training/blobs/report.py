"""The tables on blob labels in docs/accuracy.md."""

from collections.abc import Iterable, Iterator

import numpy as np

from saltic.annotator.blobs.concepts import PAPER_CONCEPTS
from training.blobs import calibration
from training.blobs.photos import CLASSES, Photo
from training.blobs.scoring import BlobScores, pixel_scores
from training.blobs.validation import Validation

CONFIDENCE_BANDS = ((0.6, 0.7), (0.7, 0.8), (0.8, 0.9), (0.9, 1.01))


def tables(photos: list[Photo], results: dict[str, Validation]) -> Iterator[str]:
    names = [f"`{name}`" for name in results]
    twelve = [BlobScores(photos, each.probabilities) for each in results.values()]
    free = [BlobScores(photos, each.probabilities, CLASSES) for each in results.values()]
    pixels = [pixel_scores(photos, each.segments) for each in results.values()]
    overall = {
        "Accuracy over the twelve concepts": [each.accuracy() for each in twelve],
        "Macro recall, concepts in ten or more photos": [each.macro_recall() for each in twelve],
        "Accuracy when every class may be the answer": [each.accuracy() for each in free],
        "Stanford pixels covered": [covered for covered, _ in pixels],
        "Covered pixels that are right": [right for _, right in pixels],
    }
    yield _table(
        ["", *names], ([name, *(f"{n:.1%}" for n in row)] for name, row in overall.items())
    )

    def concept_row(name: str) -> list[object]:
        counts = twelve[0].photo_count(name), twelve[0].blob_count(name)
        return [name, *counts, *(f"{each.recall(name):.0%}" for each in twelve)]

    header = ["Concept", "Scored photos", "Scored blobs"]
    yield _table(
        [*header, *(f"Recall, {name}" for name in names)], map(concept_row, PAPER_CONCEPTS)
    )

    bands = [f"{low:.0%} to {min(high, 1):.0%}" for low, high in CONFIDENCE_BANDS]
    yield _table(
        ["Regions right, by confidence", *bands],
        ([f"`{name}`", *_reliability(photos, each)] for name, each in results.items()),
    )


def _reliability(photos: list[Photo], result: Validation) -> Iterator[str]:
    judged = [
        (segment.confidence, right)
        for photo, segments in zip(photos, result.segments, strict=True)
        for segment in segments
        if (right := calibration.by_mask(photo, segment)) is not None
    ]
    for low, high in CONFIDENCE_BANDS:
        band = [right for confidence, right in judged if low <= confidence < high]
        yield f"{np.mean(band):.0%} of {len(band)}" if band else "none"


def _table(header: list[str], rows: Iterable[list[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)
