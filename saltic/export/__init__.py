"""Exporting every match of a query, in memory that does not grow with their number."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from saltic.plurals import counted

Format: TypeAlias = Literal["csv", "jsonl", "zip", "webdataset", "coco", "parquet", "imagefolder"]
Per: TypeAlias = Literal["picture", "sighting"]


@dataclass(frozen=True, slots=True)
class Packaging:
    """A format as one file."""

    suffix: str
    media_type: str


PACKAGINGS: dict[Format, Packaging] = {
    "csv": Packaging(".csv", "text/csv"),
    "jsonl": Packaging(".jsonl", "application/jsonl"),
    "zip": Packaging(".zip", "application/zip"),
    "webdataset": Packaging(".tar", "application/x-tar"),
    "coco": Packaging(".zip", "application/zip"),
    "parquet": Packaging(".parquet", "application/vnd.apache.parquet"),
    "imagefolder": Packaging(".zip", "application/zip"),
}


@dataclass(frozen=True, slots=True)
class Overlap:
    """A picture that was left out because it fits several classes."""

    id: str
    classes: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class ExportSummary:
    pictures: int
    pending: int
    """The pictures of the collection that await annotation, and so may be missing."""
    opted_out: int = 0
    """The matches left out of a data set because their sites refuse training."""
    unclassified: int = 0
    """The matches left out because they fit none of the classes."""
    overlaps: tuple[Overlap, ...] = ()
    classes: Mapping[str, int] = field(default_factory=dict)
    """The number of pictures in each class."""
    splits: Mapping[str, int] = field(default_factory=dict)
    """The number of pictures in each split."""
    lesser_relatives: int = 0
    """The matches left out because a better picture of their family was kept."""
    families_pending: int = 0
    """The exported pictures whose near-duplicates have yet to be looked for, which takes an
    embedding. Their families may be incomplete, and so divided by a split."""


def pending_families(count: int) -> str | None:
    """The warning that the families of this many pictures may be incomplete, if any are."""
    if not count:
        return None
    return (
        f"Near-duplicates have yet to be looked for in {counted(count, 'picture')}, so their "
        "families may be incomplete, and a split may leak. `saltic annotate` finds them, with the "
        "annotator `embedding`."
    )
