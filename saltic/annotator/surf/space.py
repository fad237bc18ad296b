"""SURF vectors, offered in the way that the embedder offers its own."""

from dataclasses import dataclass

from saltic.annotator.surf import SIDE_PX
from saltic.annotator.surf.fisher import Vocabulary
from saltic.records import Pixels, Vectors


@dataclass(frozen=True, slots=True)
class SurfSpace:
    """Fisher vectors over `vocabulary` or, without one, the paper's Rayleigh scales.

    A picture in which SURF finds nothing gives a vector of zeros.
    """

    vocabulary: Vocabulary | None = None

    side_px = SIDE_PX

    def embed(self, pixels: Pixels) -> Vectors:
        if self.vocabulary:
            return self.vocabulary.vector(pixels)
        from saltic.annotator.surf import keypoints

        return keypoints.vector(pixels)
