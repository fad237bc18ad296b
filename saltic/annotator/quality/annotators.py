"""The annotators that find flaws: `sharpness` in the pixels, and `marks` in the embedding."""

import hashlib
from functools import cache, cached_property
from pathlib import Path

import numpy as np

from saltic.annotator.base import PixelAnnotator, VectorAnnotator
from saltic.annotator.embedding import Siglip
from saltic.annotator.quality.network import Network
from saltic.lazy_imports import import_lock
from saltic.records import Annotation, Flaw, Pixels, Vectors

MODELS = Path(__file__).parent / "models"

REVISION = 1
"""Raise it when a change to the code changes results, though the models stay as they are."""

MARKS: tuple[Flaw, ...] = ("watermarked", "placeholder")
"""The outputs of the network of `Marks`, in order."""

_DESCRIPTIONS = {
    "watermarked": (("watermark", "watermarked photo", "photo with a watermark"), 2.3),
    "placeholder": (("no image available", "placeholder image"), 4.3),
}
"""For a model that the network was not fitted to: texts, and how far a picture's logit must be
above the average picture's. With the default model, 2% of those without the flaw are."""


class Sharpness(PixelAnnotator):
    """Finds pictures that are blurry, and flat ones, which have nothing to be sharp."""

    name = "sharpness"
    outputs = frozenset({"flaws"})
    cost_ms = 6
    side_px = 512  # Blur that does not show at about the size of a web page does not count.

    @cached_property
    def version(self) -> str:
        return _version(self.name)

    def annotate(self, pixels: Pixels) -> Annotation:
        with import_lock:
            from saltic.annotator.quality import detail, flatness

        flat, blurry = flatness.is_flat(pixels), 0.0
        if not flat and min(pixels.shape[:2]) >= detail.TILE_PX:
            blurry = _shipped(self.name).probabilities(detail.features(pixels)).item()
        return Annotation(flaws={"blurry": blurry, "flat": float(flat)})


class Marks(VectorAnnotator):
    """Finds watermarks, and the words and icons that mark a picture as a placeholder."""

    name = "marks"
    outputs = frozenset({"flaws"})

    def __init__(self, embedder: Siglip) -> None:
        self._embedder = embedder

    @cached_property
    def version(self) -> str:
        return _version(self.name, self._embedder.model)

    def annotate_vectors(self, vectors: Vectors) -> list[Annotation]:
        found = self._network.probabilities(vectors).tolist()
        return [Annotation(flaws=dict(zip(MARKS, each, strict=True))) for each in found]

    @cached_property
    def _network(self) -> Network:
        fitted = _shipped(self.name)
        fits = fitted.fingerprint == self._embedder.calibration.fingerprint
        return fitted if fits else from_descriptions(self._embedder)


def from_descriptions(embedder: Siglip) -> Network:
    """A network that needs no fitting, and so suits any model, but that misses far more."""
    calibration = embedder.calibration
    texts, margins = zip(*map(_DESCRIPTIONS.__getitem__, MARKS), strict=True)
    means = np.array([np.mean([*map(embedder.encode, each)], axis=0) for each in texts])
    weights = calibration.scale * (means - calibration.generic)
    return Network(((weights, -weights @ calibration.centre - margins),))


def _version(name: str, space: str = "") -> str:
    return f"{REVISION}-{hashlib.sha256(_read(name) + space.encode()).hexdigest()[:12]}"


@cache
def _shipped(name: str) -> Network:
    return Network.from_bytes(_read(name))


@cache
def _read(name: str) -> bytes:
    return (MODELS / f"{name}.npz").read_bytes()
