"""The annotators that are installed: Saltic's own, and those that other packages add."""

import logging
from collections.abc import Sequence
from functools import cache
from importlib.metadata import EntryPoint, entry_points

from saltic.annotator.base import Annotator, EmbeddingAnnotator, PixelAnnotator, VectorAnnotator
from saltic.annotator.blobs import Blobs, Blobs1996
from saltic.annotator.embedding import Concepts, Siglip
from saltic.annotator.ocr import Ocr
from saltic.annotator.quality import Marks, Sharpness
from saltic.lazy_imports import import_lock
from saltic.records import PERSON
from saltic.settings import Settings

log = logging.getLogger(__name__)

ENTRY_POINT_GROUP = "saltic.annotators"

RESERVED_NAMES = ("none", PERSON)


def embedder(settings: Settings) -> Siglip:
    return Siglip(settings)


def installed(
    settings: Settings, embedder: Siglip, extra_words: Sequence[str] = ()
) -> list[Annotator]:
    """Return Saltic's own annotators, then those of other packages.

    `extra_words` are those that a user added to the embedding's vocabulary.
    """
    annotators: list[Annotator] = [Blobs(), Blobs1996(), Concepts(embedder, tuple(extra_words))]
    annotators += [Ocr(settings), Sharpness(), Marks(embedder)]
    for entry_point in _entry_points():
        try:
            annotators.append(_load(entry_point, taken=[each.name for each in annotators]))
        # Whatever is wrong with another package must not stop searches.
        except Exception as error:
            _warn_once(f"The annotator {entry_point.value} cannot be used: {error}")
    return annotators


@cache
def _entry_points() -> list[EntryPoint]:
    return sorted(entry_points(group=ENTRY_POINT_GROUP), key=lambda each: each.name)


def _load(entry_point: EntryPoint, taken: Sequence[str]) -> Annotator:
    with import_lock:
        annotator = entry_point.load()()
    if not isinstance(annotator, PixelAnnotator | VectorAnnotator | EmbeddingAnnotator):
        raise TypeError("it is neither a PixelAnnotator nor a VectorAnnotator")
    if annotator.name.casefold() in map(str.casefold, (*taken, *RESERVED_NAMES)):
        raise ValueError(f"the name {annotator.name!r} is taken")
    return annotator


@cache
def _warn_once(message: str) -> None:
    log.warning("%s", message)
