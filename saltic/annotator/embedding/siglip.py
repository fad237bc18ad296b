"""The embedder: SigLIP on ONNX Runtime, loaded piece by piece as it is needed."""

from __future__ import annotations

import hashlib
import threading
from collections.abc import Callable
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, cast

from saltic.annotator.embedding.source import Source
from saltic.records import Pixels, Probe, Progress, Vectors, silent
from saltic.settings import Settings

if TYPE_CHECKING:
    from saltic.annotator.embedding.calibration import Calibration

Part = TypeVar("Part")

RECIPE = 0
"""Raise this whenever a change to the graphs or the calibration changes the stored vectors."""

CALIBRATION = "calibration.npz"
CACHED_DESCRIPTIONS = 4096


class Siglip:
    """The `Embedder` for the model, revision and precision that the settings name."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._source = Source.of(settings)
        self._lock = threading.RLock()
        self._parts: dict[Callable[[Path], Any], Any] = {}
        self._probes = lru_cache(CACHED_DESCRIPTIONS)(self._describe)

    def __reduce__(self) -> tuple[type[Siglip], tuple[Settings]]:
        return Siglip, (self._settings,)

    @cached_property
    def model(self) -> str:
        return f"{self._source.identity()}/{self._settings.precision}-{RECIPE}"

    @property
    def side_px(self) -> int:
        return 224

    @property
    def calibration(self) -> Calibration:
        return self._part(_load_calibration)

    @property
    def centre(self) -> Vectors:
        """The mean embedding of ordinary pictures."""
        return self.calibration.stored(self.calibration.centre)

    @cached_property
    def folder(self) -> Path:
        """Where the built model is cached."""
        from saltic.annotator.embedding.encoders import has_gpu

        digest = hashlib.sha256(self.model.encode()).hexdigest()[:12]
        device = "gpu" if has_gpu() else "cpu"
        name = f"siglip-{self._settings.precision}-{device}-{digest}"
        return Path(self._settings.cache_dir).expanduser() / "models" / name

    def prepare(self, progress: Progress = silent) -> None:
        """Download and build whatever is not cached yet, or raise `ModelUnavailableError`."""
        if not self.folder.is_dir():
            from saltic.annotator.embedding.building import build
            from saltic.annotator.embedding.cache import build_once

            fast = self._settings.precision == "fast"
            build_once(self.folder, lambda folder: build(self._source, folder, progress, fast=fast))

    def embed(self, pixels: Pixels) -> Vectors:
        from saltic.annotator.embedding.encoders import ImageEncoder

        return self.calibration.stored(self._part(ImageEncoder)(pixels))

    def describe(self, text: str) -> Probe:
        return self._probes(" ".join(text.lower().split()))

    def resemble(self, vector: Vectors) -> Probe:
        return self.calibration.resemble(vector)

    def _describe(self, text: str) -> Probe:
        from saltic.annotator.embedding.encoders import TextEncoder

        return self.calibration.describe(self._part(TextEncoder)(text))

    def _part(self, load: Callable[[Path], Part]) -> Part:
        with self._lock:
            if load not in self._parts:
                self.prepare()
                self._parts[load] = load(self.folder)
            return cast(Part, self._parts[load])


def _load_calibration(folder: Path) -> Calibration:
    from saltic.annotator.embedding.calibration import Calibration

    return Calibration.load(folder / CALIBRATION)
