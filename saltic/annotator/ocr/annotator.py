"""The `ocr` annotator."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from saltic.annotator.base import PixelAnnotator
from saltic.annotator.ocr import credits, models
from saltic.lazy_imports import import_lock
from saltic.records import Annotation, Pixels, Progress
from saltic.settings import Settings

if TYPE_CHECKING:
    from saltic.annotator.ocr.reader import Reader


@dataclass(frozen=True)
class Ocr(PixelAnnotator):
    """Finds and reads lines of text, with the networks that the setting `ocr_model` names."""

    settings: Settings

    name = "ocr"
    outputs = frozenset({"text", "flaws"})
    cost_ms = 60  # on a web graphic, and half as much on a photo
    side_px = 6000  # A2 at 360 dpi, on which six-point print is still 30 px high

    @cached_property
    def version(self) -> str:
        return f"1-{models.identity(self.settings.ocr_model)}"

    def prepare(self, progress: Progress) -> None:
        models.locate(self.settings, progress)

    def annotate(self, pixels: Pixels) -> Annotation:
        lines, (height, width, _) = self._reader.read(pixels), pixels.shape
        probability = credits.watermark_probability(lines, width, height)
        return Annotation(text=lines, flaws={"watermarked": probability} if probability else {})

    @cached_property
    def _reader(self) -> "Reader":
        with import_lock:
            from saltic.annotator.ocr.reader import Reader

        return Reader.load(models.locate(self.settings))
