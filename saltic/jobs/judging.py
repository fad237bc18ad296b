"""Whether proposed copies really are, judged by their pixels in a worker process."""

import functools
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

from saltic.errors import PictureError
from saltic.imaging.source import Size
from saltic.index.files import Files, Kind
from saltic.jobs.workers import Workers

if TYPE_CHECKING:
    from saltic.imaging.comparison import Sample

# Of about 100 kB each for thumbnails, and up to 2 MB for originals.
_CACHED_SAMPLES: dict[Kind, int] = {"thumbnails": 512, "originals": 16}

_Shares = tuple[float, float]
_WHOLE: _Shares = (1, 1)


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
    cropped: bool = False
    """The lesser may show only the middle of the better."""


class Judge(Workers[Pair, float]):
    """One process, so that its cache serves every pair. It starts with the first of them."""

    def __init__(self, files: Files) -> None:
        super().__init__(_Difference(files), 1)

    def copies(self, pairs: Iterable[Pair]) -> Iterator[tuple[Pair, float]]:
        """The pairs that are copies, each with its difference."""
        for pair, future in self.map(pairs):
            # One of the two has just been removed, or is damaged, which `check` reports.
            with suppress(PictureError):
                if (difference := future.result()) <= 1:
                    yield pair, difference


class _Difference:
    """At most 1 for copies. It remembers the latest pictures that it decoded."""

    def __init__(self, files: Files) -> None:
        self._files = files

    def __call__(self, pair: Pair) -> float:
        measure = self._crop_difference if pair.cropped else self._difference
        try:
            return measure(pair.lesser, pair.better)
        except FileNotFoundError:
            raise PictureError("its file is missing") from None

    @functools.cached_property
    def _samplers(self) -> dict[Kind, Callable[[str, Size, _Shares], "Sample"]]:
        return {
            kind: functools.lru_cache(count)(functools.partial(self._sample, kind))
            for kind, count in _CACHED_SAMPLES.items()
        }

    def _difference(self, lesser: Candidate, better: Candidate) -> float:
        if self._differ_only_in_tags(lesser, better):
            return 0
        rough = self._compare("thumbnails", lesser, better)
        return rough if rough > 1 else self._compare("originals", lesser, better)

    def _crop_difference(self, lesser: Candidate, better: Candidate) -> float:
        narrowing = lesser.size[0] * better.size[1] / (lesser.size[1] * better.size[0])
        return self._compare(
            "originals", lesser, better, (min(1, narrowing), min(1, 1 / narrowing))
        )

    def _differ_only_in_tags(self, first: Candidate, second: Candidate) -> bool:
        read = functools.partial(self._files.read, "thumbnails")
        return first.fingerprint == second.fingerprint and read(first.id) == read(second.id)

    def _compare(
        self, kind: Kind, lesser: Candidate, better: Candidate, shares: _Shares = _WHOLE
    ) -> float:
        from saltic.imaging import comparison  # only the worker needs OpenCV

        smaller, rough = lesser.size, kind == "thumbnails"
        size = comparison.common_size(smaller, rough=rough)
        sample = self._samplers[kind]
        first, second = sample(lesser.id, size, _WHOLE), sample(better.id, size, shares)
        return comparison.difference(first, second, smaller, rough=rough)

    def _sample(self, kind: Kind, id_: str, size: Size, shares: _Shares) -> "Sample":
        from saltic.imaging.comparison import Sample

        return Sample.of(self._files.read(kind, id_), size, shares)
