"""Labels that people added or rejected. They override every annotator.

A correction holds for a whole picture: see `picture_tables`.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from datetime import UTC, datetime

import sqlalchemy as sa

from saltic.index.catalog import annotations, changes, images
from saltic.index.catalog.changes import Part
from saltic.index.catalog.picture_tables import PictureTable, part_of
from saltic.index.catalog.schema import (
    Moment,
    RowNumber,
    Text,
    Transaction,
    insert,
    metadata,
    select_in,
    upsert,
)
from saltic.index.label_forms import LabelKey, label_key
from saltic.records import PERSON, Label, Region

table = sa.Table(
    "corrections",
    metadata,
    sa.Column("row", RowNumber, primary_key=True),
    sa.Column("name", Text, nullable=False),
    sa.Column("accepted", sa.Boolean, nullable=False),
    sa.Column("made", Moment, nullable=False),
    sqlite_autoincrement=True,
)
corrected = sa.Table(
    "corrected_images",
    metadata,
    images.reference(primary_key=True),
    part_of("correction", table),
)

applying = PictureTable(corrected, Part.LABELS)


def add(tx: Transaction, rows: Iterable[int], name: str, accepted: bool) -> int:
    """Add or reject one label on these images. Returns the number that `undo` takes."""
    statement = table.insert().values(name=name, accepted=accepted, made=datetime.now(UTC))
    number: int = tx.execute(statement.returning(table.c.row)).scalar_one()
    rows = set(rows)
    insert(tx, corrected, [{"image_row": row, "correction": number} for row in rows])
    changes.log(tx, Part.LABELS, images.with_copies(tx, rows))
    return number


def undo(tx: Transaction, number: int) -> bool:
    """Take a correction back, if there is one of that number."""
    return applying.delete_whole(tx, corrected.c.correction, number)


def move_to_copies(tx: Transaction, leaving: Collection[int]) -> None:
    """Store the corrections of images that are about to be deleted with the copies that remain."""
    query = sa.select(applying.c.copy_row.label("image_row"), applying.c.correction)
    inherited = set(applying.inherited(tx, query, leaving))
    upsert(tx, corrected, [each._asdict() for each in inherited])


def verdicts(tx: Transaction, rows: Iterable[int]) -> dict[int, dict[str, bool]]:
    """For each image, whether each label that a person corrected was added or rejected.

    A correction cancels earlier ones that said the opposite, in any spelling of the label.
    """
    query = sa.select(applying.c.copy_row, table.c.name, table.c.accepted)
    query = query.where(table.c.row == applying.c.correction).order_by(table.c.row)
    found: dict[int, dict[str, bool]] = defaultdict(dict)
    for row, name, accepted in applying.read(tx, query, rows):
        key = label_key(name)
        earlier = found[row].items()
        found[row] = {n: was for n, was in earlier if was == accepted or label_key(n) != key}
        found[row][name] = accepted
    return found


def rejected_keys(verdicts_of_image: Mapping[str, bool]) -> set[LabelKey]:
    return {label_key(name) for name, accepted in verdicts_of_image.items() if not accepted}


def about(tx: Transaction, names: Iterable[str]) -> dict[int, bool]:
    """The number of each correction of these labels, in any spelling, and whether it added it."""
    keys = set(map(label_key, names))
    found = tx.execute(sa.select(table.c.row, table.c.name, table.c.accepted).order_by(table.c.row))
    return {number: accepted for number, name, accepted in found if label_key(name) in keys}


def ever_rejected(tx: Transaction, names: Iterable[str]) -> list[int]:
    """The images on which one of these labels was rejected, in any spelling, the latest first.

    A later correction may have added the label again; `verdicts` tells.
    """
    numbers = (number for number, accepted in about(tx, names).items() if not accepted)
    query = sa.select(corrected.c.correction, corrected.c.image_row)
    found = sorted(select_in(tx, query, corrected.c.correction, numbers), reverse=True)
    return list(dict.fromkeys(row for _, row in found))


def standing_labels(tx: Transaction, rows: list[int]) -> dict[int, list[Label]]:
    """Each image's labels once corrections are applied, the most confident first."""
    found = annotations.labels_of(tx, rows)
    for row, said in verdicts(tx, rows).items():
        rejected = rejected_keys(said)
        kept = [label for label in found[row] if label_key(label.name) not in rejected]
        found[row] = kept + [Label(name, 1.0, PERSON) for name in said if said[name]]
    for labels in found.values():
        labels.sort(key=lambda label: (-label.confidence, label.name, label.annotator))
    return found


def standing_regions(tx: Transaction, rows: list[int]) -> dict[int, list[Region]]:
    """Each image's regions, without those whose label a person rejected."""
    found = annotations.regions_of(tx, rows)
    for row, said in verdicts(tx, rows).items():
        rejected = rejected_keys(said)
        found[row] = [region for region in found[row] if label_key(region.name) not in rejected]
    return found
