"""Verifying candidate copies by comparing their pixels in a worker process."""

import functools
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, TypeAlias

from saltic.errors import PictureError
from saltic.imaging.formats import sniff
from saltic.imaging.jpeg import jpeg_without_metadata
from saltic.imaging.source import Size
from saltic.index.files import Files
from saltic.jobs.workers import Workers
from saltic.lazy_imports import import_lock

if TYPE_CHECKING:
    from saltic.imaging.copies.comparer import Comparer

_CACHED_CHECKSUMS = 10_000

Test: TypeAlias = Literal["whole", "cropped", "frames"]
"""What to compare: the whole pictures, the lesser with the middle of the better, or only the pages
and frames of files that have several, taking two stills for copies."""


@dataclass(frozen=True, slots=True)
class Candidate:
    row: int
    id: str
    size: Size
    fingerprint: bytes


@dataclass(frozen=True, slots=True)
class Pair:
    lesser: Candidate
    better: Candidate
    test: Test = "whole"


class CopyVerifier(Workers[Pair, float]):
    """Compares pairs of images in a process that starts with the first pair.

    There is only one, so that its cache of decoded pictures serves every pair.
    """

    def __init__(self, files: Files) -> None:
        super().__init__(_Difference(files), 1)

    def differences(self, pairs: Iterable[Pair]) -> Iterator[tuple[Pair, float]]:
        """Each pair that can be read, with its difference."""
        for pair, future in self.map(pairs):
            # One of the two has just been removed, or is damaged, which `check` reports.
            with suppress(PictureError):
                yield pair, future.result()


class _Difference:
    """Measures the difference of a pair, which is at most 1 for copies."""

    def __init__(self, files: Files) -> None:
        self._files = files

    def __call__(self, pair: Pair) -> float:
        lesser, better = pair.lesser, pair.better
        try:
            if pair.test == "frames":
                return self._comparer.sequence_difference(lesser, better) or 0
            if pair.test == "cropped":
                return self._comparer.crop_difference(lesser, better)
            is_retagged = lesser.fingerprint == better.fingerprint and (
                self._checksum(lesser.id) == self._checksum(better.id)
            )
            return 0 if is_retagged else self._comparer.difference(lesser, better)
        except FileNotFoundError:
            raise PictureError("its file is missing") from None

    @functools.cached_property
    def _comparer(self) -> "Comparer":
        with import_lock:
            from saltic.imaging.copies.comparer import Comparer  # only the worker needs OpenCV

        return Comparer(self._files.read)

    @functools.cached_property
    def _checksum(self) -> Callable[[str], int]:
        """Of the pixels, and of the thumbnail, in which tags that turn or tint them show."""

        @functools.lru_cache(_CACHED_CHECKSUMS)
        def checksum(id_: str) -> int:
            data = self._files.read("originals", id_)
            pixels = jpeg_without_metadata(data) if sniff(data) == "jpeg" else data
            return zlib.crc32(pixels, zlib.crc32(self._files.read("thumbnails", id_)))

        return checksum
