"""The second half of intake, for crawls and imports alike: rows for pictures already kept."""

from collections.abc import Sequence
from dataclasses import dataclass

from saltic.index.catalog import blocks, images, sightings
from saltic.index.catalog.schema import Transaction
from saltic.index.files import Files
from saltic.jobs.keeping import Kept
from saltic.records import Sighting


@dataclass(frozen=True, slots=True)
class Admission:
    """What became of a batch."""

    rows: dict[str, int]
    """The row of each image that is now stored, by id."""
    new: frozenset[str]
    blocked: frozenset[str]


def admit(
    tx: Transaction, files: Files, batch: Sequence[tuple[Kept, Sequence[Sighting]]]
) -> Admission:
    """Record pictures with their sightings. The files of blocked ones are deleted again."""
    if batch:
        files.flush()
    blocked = blocks.among(tx, (kept.image.id for kept, _ in batch))
    for id_ in blocked:
        files.delete("originals", id_)
        files.delete("thumbnails", id_)
    batch = [(kept, seen) for kept, seen in batch if kept.image.id not in blocked]
    new = images.add(tx, {kept.image: kept.fingerprint for kept, _ in batch})
    rows = new | images.rows_of(tx, {kept.image.id for kept, _ in batch} - new.keys())
    placed = [(rows[kept.image.id], sighting) for kept, seen in batch for sighting in seen]
    sightings.record(tx, placed)
    return Admission(rows, frozenset(new), frozenset(blocked))
