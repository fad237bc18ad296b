"""Choosing among the sizes of one picture."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum, auto

from saltic.crawler.extraction.urls import suffix

MAX_CANDIDATES = 24
"""Next.js, the most lavish, offers 16 sizes."""

GOOD_SHARE = 1 / 3
"""Of the size limit: about 850 px, where a thumbnail ends and a picture begins."""
_DENSE = 1.1  # the least weight that is a pixel density; those nearer 1 only break ties
_MASTER_SUFFIXES = ("tif", "tiff", "jp2")


class _Tier(IntEnum):
    """The kinds of file, in order of preference."""

    ORIGINAL = auto()
    GOOD = auto()
    TOO_LARGE = auto()
    MASTER = auto()
    SMALL = auto()
    UNKNOWN = auto()


@dataclass(frozen=True, slots=True)
class Candidate:
    """One file of a picture, with what the markup tells of its size."""

    url: str
    size_px: float | None = None
    """The longest side, declared or estimated."""
    full: bool = False
    """Offered as the large version, by a link for example."""
    weight: float = 1.0
    """Orders files whose sizes are equal or unknown: pixel density, breadth of screen."""


def best_first(candidates: Sequence[Candidate], max_size_px: int) -> tuple[str, ...]:
    """Order a picture's URLs by preference, starting with the largest within the limit.

    A file over the limit gives way to a good smaller size, but never to a thumbnail.
    """
    if len(candidates) == 1:
        return (candidates[0].url,)
    sizes = _sizes_px(candidates)
    largest = max(sizes.values(), default=0)
    full = {each.url for each in candidates if each.full}
    originals = {each.url for each in candidates if each.full and not each.size_px}
    has_access_copy = len(full) > 1 or largest >= max_size_px * GOOD_SHARE

    def rank(each: Candidate) -> tuple[_Tier, float, bool, float]:
        # A thumbnail often bears the name or the dimensions of its original, so that wins a tie.
        size_px, is_lesser = sizes.get(each.url, 0), each.url not in full
        if size_px > max_size_px:
            return _Tier.TOO_LARGE, size_px, is_lesser, 0
        if each.url not in originals:
            is_good = size_px >= max_size_px * GOOD_SHARE
            tier = _Tier.GOOD if is_good else _Tier.SMALL if size_px else _Tier.UNKNOWN
            return tier, -size_px, is_lesser and bool(size_px), -each.weight
        # An original is at least as large as any size made from it.
        if largest >= max_size_px or (has_access_copy and suffix(each.url) in _MASTER_SUFFIXES):
            return _Tier.MASTER, 0, False, 0
        return _Tier.ORIGINAL, 0, False, -each.weight

    ranked = list(dict.fromkeys(each.url for each in sorted(candidates, key=rank)))
    del ranked[MAX_CANDIDATES:]
    # The file that the page shows comes first among the candidates, and is the surest fallback.
    if candidates[0].url not in ranked:
        ranked[-1] = candidates[0].url
    return tuple(ranked)


def access_copy(candidates: Sequence[Candidate], best: str, max_size_px: int) -> str:
    """A good size to take instead of `best`, if that is of unknown size and proves too large."""
    sizes = _sizes_px(candidates)
    good = [url for url, px in sizes.items() if max_size_px * GOOD_SHARE <= px <= max_size_px]
    return "" if best in sizes else max(good, key=sizes.__getitem__, default="")


def _sizes_px(candidates: Sequence[Candidate]) -> dict[str, float]:
    """The largest size stated for each URL. A 2x file counts as twice its 1x sibling."""
    single_px = next((e.size_px for e in candidates if e.size_px and e.weight == 1), 0)
    sizes: dict[str, float] = {}
    for each in candidates:
        if size_px := each.size_px or (single_px * each.weight if each.weight >= _DENSE else 0):
            sizes[each.url] = max(size_px, sizes.get(each.url, 0))
    return sizes
