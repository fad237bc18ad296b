"""Labelling files without storing them, which needs no collection."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from saltic import imaging
from saltic.collection.arguments import StrPath, listed
from saltic.errors import PictureError
from saltic.jobs import file_labels
from saltic.lazy_imports import import_lock
from saltic.records import Annotation, Progress, Region, silent
from saltic.roster import Choice

__all__ = ["LabelledFile", "draw_regions", "label_files"]

_DRAWING_SIDE_PX = 720


@dataclass(frozen=True, slots=True)
class LabelledFile:
    path: str
    annotation: Annotation
    """The results of all the annotators together."""
    error: str = ""
    """Why the file could not be read as a picture, in which case `annotation` is empty."""


def label_files(
    paths: StrPath | Iterable[StrPath],
    *,
    annotators: Choice = None,
    collection: StrPath = "saltic-data",
    progress: Progress = silent,
) -> Iterator[LabelledFile]:
    """Label files as a collection would, and yield the results in the order of `paths`.

    If the folder `collection` holds one, its settings and its taught annotators are used. Models
    are fetched before this returns, and the files are read as the results are taken.
    """
    folder = Path(collection)
    labeller = file_labels.for_folder(folder, annotators, progress)

    def results() -> Iterator[LabelledFile]:
        for path, future in file_labels.each_file(folder, labeller, listed(paths)):
            try:
                yield LabelledFile(path, future.result())
            except PictureError as error:
                yield LabelledFile(path, Annotation(), str(error))

    return results()


def draw_regions(
    path: StrPath, regions: Sequence[Region], format: Literal["png", "jpeg"] = "png"
) -> bytes:
    """Return a file that shows the picture at `path` with these regions drawn on it."""
    with import_lock:
        from saltic.annotator.blobs.overlay import overlay

    pixels = imaging.decode(Path(path).read_bytes(), _DRAWING_SIDE_PX)
    return imaging.encode(overlay(pixels, regions), format)
