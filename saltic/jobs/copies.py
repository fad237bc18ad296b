"""Joining resized and re-encoded copies: keys propose, fingerprints rank and pixels confirm."""

import functools
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from saltic.errors import PictureError
from saltic.imaging.fingerprints import Fingerprints
from saltic.imaging.source import Size
from saltic.index.catalog import copies
from saltic.index.catalog.copies import Entry, Link
from saltic.index.files import Files, Kind
from saltic.index.store import Store
from saltic.records import Progress, Step, silent

if TYPE_CHECKING:
    from saltic.imaging.comparison import Sample

BATCH_SIZE = 256
# An image's candidates are tried nearest first, until this many have passed or have failed.
# Among 2,000 numbered cards, a copy's own card was always one of the nearest three.
_MAX_CONFIRMED = 8
_MAX_REFUTED = 4
# Of about 100 kB each for thumbnails, and up to 2 MB for originals.
_CACHED_SAMPLES: dict[Kind, int] = {"thumbnails": 512, "originals": 16}


def join_copies(store: Store, progress: Progress = silent) -> int:
    """Compare each image that has not been compared with those before it. Returns how many.

    It can be stopped at any point, and several processes may run it at once.
    """
    with store.catalog.reading() as tx:
        total = copies.count_after(tx, copies.last_compared(tx))
    judge = _Judge(store.files)
    done = 0
    while done < total and (count := _join_batch(store, judge)):
        done += count
        progress(Step("finding copies", done, max(done, total)))
    return done


def _join_batch(store: Store, judge: "_Judge") -> int:
    with store.catalog.reading() as tx:
        start = copies.last_compared(tx)
        batch = copies.entries_after(tx, start, BATCH_SIZE)
        if not batch:
            return 0
        keys = Fingerprints([entry.fingerprint for entry in batch]).keys().tolist()
        uses = Counter(key for each in keys for key in each)
        filed = copies.under(tx, uses)
        earlier = copies.entries(tx, {row for rows in filed.values() for row in rows})
    links = [
        link
        for entry, candidates in _propose(batch, [*earlier, *batch])
        for link in judge.links(entry, candidates)
    ]
    keys_by_row = {entry.row: each for entry, each in zip(batch, keys, strict=True)}
    crowded = [key for key, rows in filed.items() if len(rows) + uses[key] > copies.MAX_PER_KEY]
    with store.catalog.writing() as tx:
        if copies.last_compared(tx) == start:  # or another process was quicker
            copies.record(tx, keys_by_row, links, crowded)
    return len(batch)


def _propose(batch: Sequence[Entry], pool: Sequence[Entry]) -> Iterator[tuple[Entry, list[Entry]]]:
    """The images of `batch` that have candidates in `pool`, with the nearest of those first."""
    ours = Fingerprints([entry.fingerprint for entry in batch])
    theirs = Fingerprints([entry.fingerprint for entry in pool])
    our_keys, their_keys = ours.keys(), theirs.keys()
    rows, widths, heights = np.array([(each.row, each.width, each.height) for each in pool]).T
    ranks = np.argsort(sorted(range(len(pool)), key=lambda index: _quality(pool[index])))
    before = rows < np.array([[entry.row] for entry in batch])
    distances = np.where(before, ours.distances(theirs), np.inf)
    for index in np.flatnonzero(np.isfinite(distances).any(axis=1)).tolist():
        entry = batch[index]
        near = np.flatnonzero(np.isfinite(distances[index]))
        near = near[
            (their_keys[near] == our_keys[index]).any(axis=1)
            & _same_shape(entry, widths[near], heights[near])
            & ours.colors_agree(index, theirs, near)
        ]
        if len(near):
            nearest = near[np.lexsort((-ranks[near], distances[index, near]))]
            # The best is always tried, so that more copies than the limit still make one tree.
            best = near[ranks[near].argmax()]
            chosen = dict.fromkeys([best, *nearest[: _MAX_CONFIRMED + _MAX_REFUTED]])
            yield entry, [pool[each] for each in chosen]


def _same_shape(
    entry: Entry, widths: NDArray[np.int64], heights: NDArray[np.int64]
) -> NDArray[np.bool_]:
    """Whether the proportions agree, given that each side was rounded to whole pixels."""
    skew = np.abs(entry.width * heights - entry.height * widths)
    return np.asarray(skew <= np.maximum(entry.width + entry.height, widths + heights))


def _quality(entry: Entry) -> tuple[int, int, str]:
    return entry.width * entry.height, entry.file_bytes, entry.id


class _Judge:
    """Compares pixels, and remembers the latest pictures that it decoded."""

    def __init__(self, files: Files) -> None:
        self._files = files
        self._samplers = {
            kind: functools.lru_cache(count)(functools.partial(self._sample, kind))
            for kind, count in _CACHED_SAMPLES.items()
        }

    def links(self, entry: Entry, candidates: Sequence[Entry]) -> list[Link]:
        found: list[Link] = []
        for tried, candidate in enumerate(candidates, 1):
            lesser, better = sorted((entry, candidate), key=_quality)
            try:
                difference = self._difference(lesser, better)
            except (FileNotFoundError, PictureError):
                continue  # It has just been removed, or it is damaged, which `check` reports.
            if difference <= 1:
                found.append(Link(lesser.row, better.row, difference))
            if len(found) == _MAX_CONFIRMED or tried - len(found) >= _MAX_REFUTED:
                break
        return found

    def _difference(self, lesser: Entry, better: Entry) -> float:
        if self._differ_only_in_tags(lesser, better):
            return 0
        rough = self._compare("thumbnails", lesser, better)
        return rough if rough > 1 else self._compare("originals", lesser, better)

    def _differ_only_in_tags(self, first: Entry, second: Entry) -> bool:
        read = functools.partial(self._files.read, "thumbnails")
        return first.fingerprint == second.fingerprint and read(first.id) == read(second.id)

    def _compare(self, kind: Kind, lesser: Entry, better: Entry) -> float:
        # Imported late: OpenCV takes longer to load than a crawl without copies spends here.
        from saltic.imaging import comparison

        smaller, rough = (lesser.width, lesser.height), kind == "thumbnails"
        size = comparison.common_size(smaller, rough=rough)
        first, second = (self._samplers[kind](entry.id, size) for entry in (lesser, better))
        return comparison.difference(first, second, smaller, rough=rough)

    def _sample(self, kind: Kind, id_: str, size: Size) -> "Sample":
        from saltic.imaging.comparison import Sample

        return Sample.of(self._files.read(kind, id_), size)
