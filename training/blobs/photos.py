"""The public masks as training data, in the terms of the shipped concepts."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.sparse.csgraph import connected_components

from saltic.annotator.blobs import truth
from saltic.annotator.blobs.bins import Floats
from saltic.annotator.blobs.concepts import CONCEPTS, OTHER, concept_of
from saltic.annotator.blobs.grouping import Grouping
from saltic.annotator.blobs.learning import Examples
from saltic.annotator.blobs.masks import UNLABELLED, Mask, MaskedFolder
from saltic.annotator.blobs.scene import Scene
from saltic.records import Pixels

CLASSES = (*CONCEPTS, OTHER)

SOURCES = {"stanford": 2, "msrc": 1, "coco-stuff": 8}
"""Altered copies made of each photo. COCO's are the fewest, and the most like the open web."""
FOLDS = 10
SAME_SCENE = 0.9
"""Photos whose thumbnails correlate this well share a fold. Stanford took some from MSRC."""
MONOCHROME_SHARE = 0.15
FRAMED_SHARE = 0.25
NOTHING = 0
"""The value, in every mask here, of what is none of the concepts."""

# What else a mask's class may be, where its makers drew no finer line.
_ALSO = {
    "sky": "cloud haze",
    "foreground-object": "animal-fur fleshtone flower",
    "mountain": "dirt tan-ground snow tree vegetation haze",
    "hill": "dirt tan-ground lawn tree vegetation",
    "person": "fleshtone",
    "body": "fleshtone",
    "playingfield": "lawn dirt tan-ground tarmac",
    "ground-other": "dirt tan-ground tarmac",
    "gravel": "dirt tan-ground tarmac",
    "platform": "tarmac",
    "railroad": "dirt tarmac",
    "straw": "lawn vegetation",
    "branch": "tree vegetation",
    "potted plant": "vegetation flower",
    "wall-brick": "manmade",
    "wall-stone": "manmade",
    "fence": "manmade",
    "structural-other": "manmade",
    "elephant": "animal-fur",
}


@dataclass(frozen=True, slots=True)
class Photo:
    """A masked photo. Its altered copies are among its `examples`, and so stay in its fold."""

    source: str
    name: str
    thumbnail: NDArray[np.uint8]
    blobs: Grouping
    features: Floats
    mask: Mask
    """Indices into the rows of `meanings`."""
    meanings: NDArray[np.bool_]
    true: NDArray[np.intp]
    """Each blob's index into `CLASSES`, if it is fit to be scored."""
    concepts: Mask
    """Each row of `meanings` as its one chief index into `CLASSES`, and then `UNLABELLED`."""
    examples: Examples


def allowing(names: Iterable[str]) -> NDArray[np.bool_]:
    return np.isin(CLASSES, list(names))


def read(data: Path) -> Iterator[Photo]:
    random = np.random.default_rng(0)
    for source, copies in SOURCES.items():
        folder = MaskedFolder(data / "regions" / source)
        wide = [(concept_of(name), *_ALSO.get(name, "").split()) for name in folder.classes]
        kinds = list(dict.fromkeys([(OTHER,), *wide]))
        merged = np.array([*map(kinds.index, wide), UNLABELLED], np.int16)
        concepts = np.array([*(CLASSES.index(kind[0]) for kind in kinds), UNLABELLED], np.int16)
        meanings = np.array([allowing(kind) for kind in kinds])
        for each in folder.read():
            mask, scene = merged[each.mask], Scene(each.pixels)
            views = [(scene, mask), *(altered(each.pixels, mask, random) for _ in range(copies))]
            examples = [
                truth.examples(
                    view.blobs,
                    view.rich_features,
                    truth.shares(view.blobs, view_mask, len(kinds)),
                    meanings,
                )
                for view, view_mask in views
            ]
            true = truth.scored(
                scene.blobs, truth.shares(scene.blobs, concepts[mask], len(CLASSES))
            )
            thumbnail = cv2.resize(each.pixels, (16, 12), interpolation=cv2.INTER_AREA)
            yield Photo(
                *(source, each.path.stem, thumbnail, scene.blobs, scene.rich_features),
                *(mask, meanings, true, concepts, Examples.join(examples)),
            )


def folds(photos: list[Photo]) -> NDArray[np.intp]:
    """Each photo's fold. Groups are dealt out, the largest first, to the emptiest fold.

    A group is a numbered series of MSRC, or else one photo, with whatever looks the same.
    """
    details = np.array([photo.thumbnail.mean(axis=2) for photo in photos])
    details -= details.mean(axis=2, keepdims=True)  # Or every horizon would match every other.
    series = np.array([p.name.split("_")[0] if p.source == "msrc" else p.name for p in photos])
    linked = np.corrcoef(details.reshape(len(photos), -1)) > SAME_SCENE
    _, groups = connected_components(linked | (series == series[:, None]))
    sizes = np.bincount(groups)
    shuffled = np.random.default_rng(0).permutation(len(sizes))
    dealt, filled = np.zeros(len(sizes), np.intp), np.zeros(FOLDS)
    for group in shuffled[np.argsort(-sizes[shuffled], kind="stable")]:
        dealt[group] = filled.argmin()
        filled[dealt[group]] += sizes[group]
    return dealt[groups]


def altered(pixels: Pixels, mask: Mask, random: np.random.Generator) -> tuple[Scene, Mask]:
    """A part of the photo under other light; sometimes framed, or as an old monochrome print."""
    mask = truth.on_cells(mask, pixels.shape[:2])
    keep = random.uniform(0.7, 1, 2)
    start = random.uniform(0, 1 - keep)
    (top, left), (bottom, right) = (np.array([start, start + keep]) * mask.shape).astype(int)
    rgb, mask = pixels[top:bottom, left:right] / np.float32(255), mask[top:bottom, left:right]

    gray = rgb @ np.array([[0.3], [0.59], [0.11]], np.float32)
    if random.random() < MONOCHROME_SHARE:
        sepia = random.choice([0, 0, random.uniform(0.05, 0.3)])
        rgb = gray ** np.array([1 - sepia, 1, 1 + sepia], np.float32)
    else:
        rgb = (gray + (rgb - gray) * random.uniform(0.75, 1.5)) * random.uniform(0.95, 1.05, 3)
    rgb = rgb.clip(0, 1) ** random.uniform(0.75, 1.35)
    if random.random() < FRAMED_SHARE:
        margin = int(random.integers(2, 7))
        shade = random.choice([0, 0.03, 0.06, 1])
        rgb = np.pad(rgb, [(margin, margin), (margin, margin), (0, 0)], constant_values=shade)
        mask = np.pad(mask, margin, constant_values=NOTHING)
    return Scene((rgb * 255).round().astype(np.uint8)), mask
