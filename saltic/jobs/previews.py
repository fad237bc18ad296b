"""What a sandbox makes of a file for someone who looks at it, or searches by it."""

from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from saltic import imaging
from saltic.lazy_imports import import_lock
from saltic.records import Pixels

if TYPE_CHECKING:
    from saltic.annotator.blobs.stages import ExplainedBlob, Stage

PREVIEW_QUALITY = 85


@dataclass(frozen=True, slots=True)
class Figure:
    title: str
    data: bytes = field(repr=False)
    format: Literal["jpeg", "png"]


@dataclass(frozen=True, slots=True)
class BlobStages:
    """The steps by which the blob annotators read one picture, as figures."""

    bins: tuple[Figure, ...]
    groupings: tuple[Figure, ...]
    regions: tuple[Figure, ...]
    blobs: "tuple[ExplainedBlob, ...]"
    """The largest first."""


def preview(data: bytes, side_px: int) -> bytes:
    return imaging.encode(imaging.decode(data, side_px), "jpeg", PREVIEW_QUALITY)


def at_sides(path: Path, sides_px: Collection[int]) -> dict[int, Pixels]:
    return imaging.decode_at(path.read_bytes(), sides_px)


def blob_stages(original: bytes, thumbnail: bytes) -> BlobStages:
    """Draw the blob stages. Regions go on the thumbnail, so the original is decoded only once."""
    with import_lock:  # OpenCV, which previews do without
        from saltic.annotator.blobs import Blobs, stages

    found = stages.stages(imaging.decode(original, Blobs().side_px), imaging.decode(thumbnail))
    return BlobStages(
        bins=_figures(found.bins, "png"),
        groupings=_figures(found.groupings, "png"),
        regions=_figures(found.regions, "jpeg"),
        blobs=found.blobs,
    )


def _figures(stages: "tuple[Stage, ...]", format: Literal["jpeg", "png"]) -> tuple[Figure, ...]:
    return tuple(Figure(each.title, imaging.encode(each.pixels, format), format) for each in stages)
