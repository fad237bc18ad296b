"""What a worker does to label a picture that is not stored. It needs no catalog."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from saltic import imaging
from saltic.annotator.base import Annotator, PixelAnnotator
from saltic.annotator.protocols import Embedder
from saltic.errors import PictureError
from saltic.index import consensus
from saltic.jobs.annotation_worker import (
    FromEmbeddings,
    annotate_embeddings,
    embed_pixels,
    plain,
)
from saltic.records import Annotation, Pixels


@dataclass(frozen=True, slots=True)
class Labeller:
    """Gives all its annotators' results for a file, or for a file's bytes, as one."""

    annotators: Sequence[Annotator]
    embedder: Embedder

    def __call__(self, picture: str | bytes) -> Annotation:
        try:
            data = picture if isinstance(picture, bytes) else Path(picture).read_bytes()
        except OSError as error:
            raise PictureError("cannot be read", error.strerror or "") from None
        sides_px = [
            (each if isinstance(each, PixelAnnotator) else self.embedder).side_px
            for each in self.annotators
        ]
        return self.label(imaging.decode_at(data, sides_px).__getitem__)

    def label(self, pixels: Callable[[int], Pixels]) -> Annotation:
        """`pixels` gives the picture at the shorter side that an annotator asks for."""
        results, embedding = [], None
        for annotator in self.annotators:
            if isinstance(annotator, PixelAnnotator):
                results.append(plain(annotator.annotate(pixels(annotator.side_px))))
            elif isinstance(annotator, FromEmbeddings):
                embedding = embedding or embed_pixels(self.embedder, pixels(self.embedder.side_px))
                results += annotate_embeddings(annotator, [embedding])
        overruled = {name for result in results for name in result.overrules}
        labels = consensus.agreed_labels(
            (e for result in results for e in result.labels), overruled
        )
        regions = (region for result in results for region in result.regions)
        return Annotation(
            labels=tuple(sorted(labels, key=lambda label: -label.confidence)),
            regions=tuple(consensus.agreed_regions(regions, overruled)),
            colors=tuple(dict.fromkeys(color for result in results for color in result.colors)),
            text=tuple(line for result in results for line in result.text),
            flaws=consensus.agreed_flaws(result.flaws for result in results),
        )
