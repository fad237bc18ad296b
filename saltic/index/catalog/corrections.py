"""Labels that people added or rejected. The latest word on a label stands, over any annotator."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import UTC, datetime

import sqlalchemy as sa

from saltic.index.catalog import annotations, changes, images
from saltic.index.catalog.changes import Part
from saltic.index.catalog.schema import (
    Moment,
    RowNumber,
    Text,
    Transaction,
    insert,
    metadata,
    select_in,
)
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
    sa.Column(
        "correction",
        RowNumber,
        sa.ForeignKey(table.c.row, ondelete="CASCADE"),
        primary_key=True,
        index=True,
    ),
)


def add(tx: Transaction, rows: Iterable[int], name: str, accepted: bool) -> int:
    """Add or reject one label on these images. Returns the number that `undo` takes."""
    statement = table.insert().values(name=name, accepted=accepted, made=datetime.now(UTC))
    number: int = tx.execute(statement.returning(table.c.row)).scalar_one()
    rows = set(rows)
    insert(tx, corrected, [{"image_row": row, "correction": number} for row in rows])
    changes.log(tx, Part.LABELS, rows)
    return number


def undo(tx: Transaction, number: int) -> bool:
    """Take a correction back, if there is one of that number."""
    touched = sa.select(corrected.c.image_row).where(corrected.c.correction == number)
    changes.log(tx, Part.LABELS, tx.scalars(touched))
    return bool(tx.execute(table.delete().where(table.c.row == number)).rowcount)


def verdicts(tx: Transaction, rows: Iterable[int]) -> dict[int, dict[str, bool]]:
    """For each image, whether each label that a person ruled on was accepted."""
    query = sa.select(corrected.c.image_row, table.c.name, table.c.accepted).join(table)
    found: dict[int, dict[str, bool]] = defaultdict(dict)
    for row, name, accepted in select_in(
        tx, query.order_by(table.c.row), corrected.c.image_row, rows
    ):
        found[row][name] = accepted
    return found


def standing_labels(tx: Transaction, rows: list[int]) -> dict[int, list[Label]]:
    """Each image's labels once corrections are applied, the most confident first."""
    found = annotations.labels_of(tx, rows)
    for row, ruled in verdicts(tx, rows).items():
        kept = [label for label in found[row] if ruled.get(label.name, True)]
        found[row] = kept + [Label(name, 1.0, PERSON) for name in ruled if ruled[name]]
    for labels in found.values():
        labels.sort(key=lambda label: (-label.confidence, label.name, label.annotator))
    return found


def standing_regions(tx: Transaction, rows: list[int]) -> dict[int, list[Region]]:
    """Each image's regions, without those whose label a person rejected."""
    found = annotations.regions_of(tx, rows)
    for row, ruled in verdicts(tx, rows).items():
        found[row] = [region for region in found[row] if ruled.get(region.name, True)]
    return found
