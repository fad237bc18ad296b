"""Catalogue fields: the titles, dates and so on that people type for pictures.

Every edit is kept, and a field's value is the one from the latest edit that set it. So any edit
can be undone by deleting it. An edit holds for a whole picture: see `picture_tables`.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import TypeAlias

import sqlalchemy as sa

from saltic.index.catalog import changes, images
from saltic.index.catalog.changes import Part
from saltic.index.catalog.picture_tables import PictureTable, part_of
from saltic.index.catalog.schema import (
    Moment,
    RowNumber,
    Text,
    Transaction,
    insert,
    metadata,
    upsert,
)
from saltic.records import FIELD_NAMES

Values: TypeAlias = Mapping[str, str]
"""Catalogue fields by name. An empty value is one that a person cleared."""

table = sa.Table(
    "edits",
    metadata,
    sa.Column("row", RowNumber, primary_key=True),
    sa.Column("fields", Text, nullable=False),  # the names of those that it set, between spaces
    sa.Column("made", Moment, nullable=False),
    sqlite_autoincrement=True,
)
edited = sa.Table(
    "edited_images",
    metadata,
    images.reference(primary_key=True),
    part_of("edit", table),
    *(sa.Column(name, Text) for name in FIELD_NAMES),  # null where the edit left a field alone
)

applying = PictureTable(edited, Part.PICTURE)
_IN_ORDER = sa.select(*applying.c["copy_row", "edit", *FIELD_NAMES]).order_by(
    applying.c.edit, applying.c.image_row
)


@dataclass(frozen=True, slots=True)
class Edit:
    """One change to catalogue fields. `collection.fields.undo` takes its `number`."""

    number: int
    fields: tuple[str, ...]
    """The names of the fields that it set."""
    made: datetime
    pictures: int
    sample: str
    """The id of one of them."""


def add(tx: Transaction, values: Mapping[int, Values]) -> int:
    """Set fields on images, given by row, as one edit. Returns the number that `undo` takes."""
    names = [name for name in FIELD_NAMES if any(name in each for each in values.values())]
    statement = table.insert().values(fields=" ".join(names), made=datetime.now(UTC))
    number: int = tx.execute(statement.returning(table.c.row)).scalar_one()
    blank = {"edit": number, **dict.fromkeys(names)}
    insert(tx, edited, [{**blank, "image_row": row, **each} for row, each in values.items()])
    changes.log(tx, Part.PICTURE, images.with_copies(tx, values))
    return number


def undo(tx: Transaction, number: int) -> bool:
    """Take an edit back, if there is one of that number."""
    return applying.delete_whole(tx, edited.c.edit, number)


def standing(tx: Transaction, rows: Iterable[int]) -> dict[int, dict[str, str]]:
    """For each image, the present value of every field that was ever set on it."""
    found: dict[int, dict[str, str]] = defaultdict(dict)
    for row, _, *values in applying.read(tx, _IN_ORDER, rows):
        found[row] |= _given(values)
    return found


def latest(tx: Transaction, limit: int, offset: int = 0, row: int | None = None) -> list[Edit]:
    """The edits that apply to one image, or those of all, the newest first."""
    own = edited.c.edit == table.c.row
    count = sa.select(sa.func.count()).where(own).scalar_subquery()
    first = sa.select(sa.func.min(edited.c.image_row)).where(own).correlate(table).scalar_subquery()
    sample = sa.select(images.table.c.id).where(images.table.c.row == first).scalar_subquery()
    query = sa.select(table, count, sample).where(sa.exists().where(own))
    if row is not None:
        of_image = sa.select(applying.c.edit).where(applying.c.copy_row == row)
        query = query.where(table.c.row.in_(of_image))
    found = tx.execute(query.order_by(table.c.row.desc()).limit(limit).offset(offset))
    return [Edit(number, tuple(names.split()), *rest) for number, names, *rest in found]


def move_to_copies(tx: Transaction, leaving: Collection[int]) -> None:
    """Store the edits of images that are about to be deleted with the copies that remain."""
    inherited: dict[tuple[int, int], dict[str, str | None]] = {}
    for row, number, *values in applying.inherited(tx, _IN_ORDER, leaving):
        inherited.setdefault((row, number), dict.fromkeys(FIELD_NAMES)).update(_given(values))
    upsert(tx, edited, [{"image_row": r, "edit": n, **each} for (r, n), each in inherited.items()])


def _given(values: Iterable[str | None]) -> dict[str, str]:
    return {name: v for name, v in zip(FIELD_NAMES, values, strict=True) if v is not None}
