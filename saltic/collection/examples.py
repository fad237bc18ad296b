"""Pictures that people search by. Small copies stay in memory for a while, and are never stored."""

import secrets
import shutil
import tempfile
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

import numpy as np
from cachetools import TTLCache

from saltic import imaging
from saltic.annotator.base import Annotator, PixelAnnotator
from saltic.errors import ModelUnavailableError, NotFoundError
from saltic.jobs import file_labels, previews, query_images
from saltic.jobs.previews import Figure
from saltic.jobs.sandbox import Sandbox
from saltic.jobs.worker_process import Budget
from saltic.records import Annotation, Pixels, silent
from saltic.search.query import Example
from saltic.search.searcher import Searcher

__all__ = ["ExamplePicture", "Examples"]

# A public server stays under 1 GB. The total leaves room for the searches that run meanwhile.
_VISITOR_BUDGET = Budget(cpu_s=5, memory_bytes=400_000_000, total_bytes=930_000_000)
_SHOWN_SIDE_PX = 480
_KEPT_BYTES = 40_000_000
_KEPT_S = 3600
_LEAST_COUNTED_BYTES = 100_000  # so that tiny pictures cannot be kept by the million


@dataclass(frozen=True, slots=True)
class ExamplePicture:
    """An example as a page shows it."""

    figure: Figure
    width: int
    height: int


@dataclass(frozen=True, slots=True)
class _Held:
    by_side: Mapping[int, Pixels] = field(repr=False)

    def pixels(self, side_px: int) -> Pixels:
        """At the nearest size, for an annotator that was taught after the picture was added."""
        return self.by_side[min(self.by_side, key=lambda each: abs(each - side_px))]

    def size_bytes(self) -> int:
        return max(sum(each.nbytes for each in self.by_side.values()), _LEAST_COUNTED_BYTES)


class Examples:
    """The uploaded pictures that people search by.

    Files are decoded one at a time, in a sandbox. The models see only the small copies.
    """

    def __init__(self, searcher: Searcher, *, public: bool) -> None:
        self._searcher = searcher
        self._sandbox = Sandbox(_VISITOR_BUDGET if public else query_images.BUDGET, 1)
        self._kept: TTLCache[str, _Held] = TTLCache(
            _KEPT_BYTES, _KEPT_S, getsizeof=_Held.size_bytes
        )
        self._keeping, self._decoding, self._labelling = (threading.Lock() for _ in range(3))

    def add(self, file: IO[bytes]) -> str:
        """Hold the picture in a file for up to an hour, and return the token that names it.

        Raises `PictureError` if it is no picture, or costs too much to decode.
        """
        scope = self._searcher.scope()
        sides_px = {each.side_px for each in self._annotators() if isinstance(each, PixelAnnotator)}
        sides_px |= {_SHOWN_SIDE_PX, scope.embedder.side_px if scope.space else _SHOWN_SIDE_PX}
        # By way of the disk, since this process would not give back the memory that it took.
        with self._decoding, tempfile.TemporaryDirectory() as folder:
            with Path(folder, "upload").open("wb") as copy:
                shutil.copyfileobj(file, copy)
            held = _Held(self._sandbox.run(previews.at_sides, Path(copy.name), sides_px))
        token = secrets.token_hex(12)
        with self._keeping:
            self._kept[token] = held
        return token

    def get(self, token: str) -> Example:
        """What to give a search or an export as its `image`."""
        return Example(token, self._held(token).pixels)

    def picture(self, token: str) -> ExamplePicture:
        pixels = self._held(token).pixels(_SHOWN_SIDE_PX)
        height, width, _ = pixels.shape
        return ExamplePicture(Figure("", imaging.encode(pixels), "jpeg"), width, height)

    def annotation(self, token: str) -> Annotation:
        """The picture's labels, regions and colours."""
        held, embedder = self._held(token), self._searcher.scope().embedder
        with self._labelling:  # each run of the model that overlaps another keeps more memory
            return file_labels.prepared(self._annotators(), embedder, silent).label(held.pixels)

    def load_models(self) -> None:
        """Load what searches need. That stalls all of a process's threads, so do it before any."""
        scope = self._searcher.scope()
        with suppress(ModelUnavailableError):  # searches will say so
            self._searcher.search("pictures of boats")
            labeller = file_labels.prepared(self._annotators(), scope.embedder, silent)
            labeller.label(lambda side_px: np.zeros((side_px, side_px, 3), np.uint8))

    def close(self) -> None:
        self._sandbox.close()

    def _held(self, token: str) -> _Held:
        with self._keeping:
            held = self._kept.get(token)
        if held is None:
            raise NotFoundError("the picture that you searched by is no longer held; add it again")
        return held

    def _annotators(self) -> Sequence[Annotator]:
        """Return the quick annotators that have their model: an upload must start no download."""
        scope = self._searcher.scope()
        return [
            each
            for each in scope.expected
            if "text" not in each.outputs
            and each.outputs != {"flaws"}
            and (scope.space or isinstance(each, PixelAnnotator))
        ]
