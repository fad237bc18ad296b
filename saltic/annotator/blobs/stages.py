"""Drawing each stage of the blob pipeline, as in the paper's figures 1 to 3."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageColor

from saltic.annotator.blobs import pipeline, regions, rules
from saltic.annotator.blobs.annotators import Blobs, Blobs1996
from saltic.annotator.blobs.bins import BINS
from saltic.annotator.blobs.features import CATEGORIES
from saltic.annotator.blobs.grouping import STRATEGIES
from saltic.annotator.blobs.overlay import overlay
from saltic.annotator.blobs.scene import Scene
from saltic.lazy_imports import import_lock
from saltic.records import Pixels, Ring

_BIN_PAINTS = (
    *("#e53935", "#fb8c00", "#fdd835", "#43a047", "#00acc1", "#64b5f6", "#3949ab"),
    *("#8e24aa", "#f06292", "#9e9e9e", "#000000", "#ffffff", "#a1887f", "#d4e157"),
)
_BACKDROP = "#37474f"


@dataclass(frozen=True, slots=True)
class Stage:
    title: str
    pixels: Pixels


@dataclass(frozen=True, slots=True)
class ExplainedBlob:
    """A blob, with the prediction of the paper's tree: a concept, "other" or "unknown"."""

    bin: str
    strategy: str
    area: float
    name: str
    rule: str
    outline: tuple[Ring, ...]


@dataclass(frozen=True, slots=True)
class Stages:
    bins: tuple[Stage, ...]
    groupings: tuple[Stage, ...]
    regions: tuple[Stage, ...]
    """Those of `blobs`, then those of `blobs-1996`."""
    blobs: tuple[ExplainedBlob, ...]
    """The largest first."""


def stages(pixels: Pixels, backdrop: Pixels | None = None) -> Stages:
    """What the annotators see in `pixels`, which should be decoded at their `side_px`.

    Regions are drawn on `backdrop`, a larger copy of the picture, if there is one.
    """
    scene, tree = Scene(pixels), Blobs1996().model
    blobs, size = scene.blobs, scene.bins.shape[::-1]
    masks, largest_first = blobs.masks(), np.argsort(-blobs.areas, kind="stable")
    answers = tree.predict(tree.probabilities(scene.paper_features))

    def blobs_of(strategy: int) -> list[tuple[NDArray[np.bool_], int]]:
        return [(masks[i], blobs.bins[i]) for i in largest_first if blobs.strategies[i] == strategy]

    ground = scene.picture if backdrop is None else backdrop
    return Stages(
        bins=tuple(_painted(name, size, [(scene.bins == at, at)]) for at, name in enumerate(BINS)),
        groupings=tuple(_painted(name, size, blobs_of(at)) for at, name in enumerate(STRATEGIES)),
        regions=tuple(
            Stage(each.name, overlay(ground, pipeline.annotate(each.model, scene, "").regions))
            for each in (Blobs(), Blobs1996())
        ),
        blobs=tuple(
            ExplainedBlob(
                CATEGORIES[blobs.bins[index]],
                STRATEGIES[blobs.strategies[index]],
                round(float(blobs.areas[index] / masks[index].size), 3),
                answers[index],
                rules.rule(tree, scene.paper_features[index]),
                regions.outline(masks[index]),
            )
            for index in largest_first
        ),
    )


def _painted(
    title: str, size: tuple[int, int], layers: Sequence[tuple[NDArray[np.bool_], int]]
) -> Stage:
    """Draw masks in the colours of their bins, each on top of those before it."""
    with import_lock:
        from skimage.segmentation import find_boundaries

    numbers = np.zeros(size[::-1], np.intp)
    for number, (mask, _) in enumerate(layers, 1):
        numbers[np.asarray(Image.fromarray(mask).resize(size))] = number
    paints = [_BACKDROP, *(_BIN_PAINTS[index] for _, index in layers)]
    pixels = np.array([ImageColor.getrgb(each) for each in paints], np.uint8)[numbers]
    if len(layers) > 1:  # two blobs of one bin have one colour, and would look like one blob
        pixels[find_boundaries(numbers, mode="outer") & (numbers > 0)] //= 2
    return Stage(title, pixels)
