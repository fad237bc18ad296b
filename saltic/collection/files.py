"""A picture's files, and what is made from its original for someone who looks at it."""

import pickle
import threading
import weakref
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any, Self, TypeVar, cast

from cachetools import TTLCache, cached

from saltic import imaging
from saltic.errors import NotFoundError, PictureError
from saltic.imaging import gps
from saltic.imaging.tiff_pages import first_page_unless_whole
from saltic.index.files import Files, Kind
from saltic.jobs import previews
from saltic.jobs.previews import BlobStages, Figure
from saltic.jobs.sandbox import Sandbox
from saltic.jobs.worker_process import Budget
from saltic.records import Pixels
from saltic.search.scope import Scope
from saltic.search.searcher import Searcher

__all__ = ["MEDIA_TYPES", "BlobStages", "Figure", "File", "PictureFiles", "suits_browsers"]

T = TypeVar("T")

MEDIA_TYPES = tuple(dict.fromkeys(each.media_type for each in imaging.FORMATS.values()))

# Enough for the largest RGB picture that is stored. A process that has only made previews stays,
# and one that has loaded the blob annotators does not.
_BUDGET = Budget(cpu_s=20, memory_bytes=2_000_000_000, idle_bytes=100_000_000)
_MOST_WAITING = 24
_CACHE_BYTES = 32_000_000
_CACHE_S = 3600
_MAX_SHOWN_ORIGINAL_BYTES = 2_000_000


@dataclass(frozen=True, slots=True)
class File:
    """A file to serve. Its type is read from its bytes, whatever its site called it."""

    data: bytes = field(repr=False)
    media_type: str
    extension: str

    @classmethod
    def of(cls, data: bytes) -> Self:
        kind = imaging.FORMATS[imaging.sniff(data) or "jpeg"]
        return cls(data, kind.media_type, kind.extension)


class PictureFiles:
    """Each method takes a whole id, and raises `NotFoundError` unless the view shows the picture.

    That check comes before the cache, and clears it of the pictures that have been removed.
    Originals are decoded in a sandbox, once, however many threads want the same result.
    """

    def __init__(self, files: Files, searcher: Searcher, *, hide_gps: bool) -> None:
        self._files, self._searcher, self._hide_gps = files, searcher, hide_gps
        self._sandbox = Sandbox(_BUDGET, _MOST_WAITING)
        self._cache: TTLCache[Any, bytes] = TTLCache(_CACHE_BYTES, _CACHE_S, getsizeof=len)
        self._cache_lock = threading.Condition()
        self._cached_outcome = cached(self._cache, condition=self._cache_lock)(self._outcome)
        self._evicted_in: weakref.WeakSet[Scope] = weakref.WeakSet()

    def require(self, id_: str) -> None:
        """Raise `NotFoundError` unless the view shows the picture."""
        self._evict_hidden()
        if id_ != id_.lower() or not self._searcher.shows(id_):
            raise NotFoundError(f"no picture has the id {id_!r}")

    def thumbnail(self, id_: str) -> File:
        self.require(id_)
        return File.of(self._read("thumbnails", id_))

    def original(self, id_: str) -> File:
        """The bytes that were harvested, less any GPS position if the view hides those.

        The public gets only the first page of a TIFF that has a removed or unpublished page.
        """
        self.require(id_)
        data = self._read("originals", id_)
        if self._searcher.scope().public and imaging.sniff(data) == "tiff":
            shown = len(self._searcher.details(id_).pages) or 1
            data = self._sandbox.run(first_page_unless_whole, data, shown)
        return File.of(self._sandbox.run(gps.without_gps, data) if self._hide_gps else data)

    def preview(self, id_: str, side_px: int) -> File:
        """A JPEG with no metadata, or the thumbnail if the original costs too much to decode."""
        try:
            return File.of(self._made(id_, previews.preview, side_px))
        except PictureError:
            return self.thumbnail(id_)

    def pixels(self, id_: str, side_px: int) -> Pixels:
        """The picture, reduced until its shorter side is `side_px`."""
        return self._made(id_, imaging.decode, side_px)

    def blob_stages(self, id_: str) -> BlobStages:
        return self._made(id_, previews.blob_stages, self.thumbnail(id_).data)

    def close(self) -> None:
        self._sandbox.close()

    def _evict_hidden(self) -> None:
        """Drop what was made from pictures that are not shown, once for each state of the index."""
        if (scope := self._searcher.scope()) in self._evicted_in:
            return
        self._evicted_in.add(scope)
        with self._cache_lock:
            keys = list(self._cache)
        hidden = [key for key in keys if not self._searcher.shows(key[0])]
        with self._cache_lock:
            for key in hidden:
                self._cache.pop(key, None)

    def _made(self, id_: str, make: Callable[[bytes, Any], T], argument: Hashable) -> T:
        self.require(id_)
        outcome = pickle.loads(self._cached_outcome(id_, make, argument))
        if isinstance(outcome, PictureError):
            raise outcome
        return cast(T, outcome)

    def _outcome(self, id_: str, make: Callable[[bytes, Any], object], argument: object) -> bytes:
        """The result or the failure, which may have cost as much. Pickling gives it a size."""
        try:
            return pickle.dumps(self._sandbox.run(make, self._read("originals", id_), argument))
        except PictureError as error:
            return pickle.dumps(error)

    def _read(self, kind: Kind, id_: str) -> bytes:
        try:
            return self._files.read(kind, id_)
        except FileNotFoundError:
            raise NotFoundError("the picture's file is missing; `saltic check` says more") from None


def suits_browsers(format: str, size_bytes: int) -> bool:
    """Whether a page should show such an original itself, rather than its preview."""
    return imaging.FORMATS[format].in_browsers and size_bytes <= _MAX_SHOWN_ORIGINAL_BYTES
