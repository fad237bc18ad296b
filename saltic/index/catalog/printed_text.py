"""The text that annotators read in each image, and what people typed in its place.

Corrected text holds for a whole picture: see `picture_tables`. The latest one counts.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import UTC, datetime

import msgspec
import sqlalchemy as sa

from saltic.index.catalog import changes, images
from saltic.index.catalog.changes import Part
from saltic.index.catalog.picture_tables import PictureTable
from saltic.index.catalog.schema import (
    Moment,
    Text,
    Transaction,
    batches,
    insert,
    metadata,
    select_in,
    upsert,
)
from saltic.records import TextLine

table = sa.Table(
    "printed_text",
    metadata,
    images.reference(primary_key=True),
    sa.Column("annotator", Text, primary_key=True),
    sa.Column("lines", sa.JSON, nullable=False),
)
corrected = sa.Table(
    "corrected_text",
    metadata,
    images.reference(primary_key=True),
    sa.Column("text", Text, nullable=False),
    sa.Column("made", Moment, nullable=False),
)

applying = PictureTable(corrected, Part.PICTURE)
_IN_ORDER = sa.select(*applying.c["copy_row", "text", "made"]).order_by(
    applying.c.made, applying.c.image_row
)


def add(tx: Transaction, annotator: str, lines: Mapping[int, Sequence[TextLine]]) -> None:
    """Store what an annotator read, in images for which it has no text stored."""
    values = [
        {"image_row": row, "annotator": annotator, "lines": found}
        for row, found in lines.items()
        if found
    ]
    insert(tx, table, values)
    # The text is indexed with the sightings, so it counts as a change to the picture.
    changes.log(tx, Part.PICTURE, (row for row in lines if lines[row]))


def delete(tx: Transaction, annotator: str, rows: Iterable[int]) -> None:
    for batch in batches(rows):
        own = table.delete().where(table.c.annotator == annotator, table.c.image_row.in_(batch))
        changes.log(tx, Part.PICTURE, tx.scalars(own.returning(table.c.image_row)))


def read_lines(tx: Transaction, rows: Iterable[int]) -> dict[int, list[TextLine]]:
    """What annotators read in each image, before any correction."""
    found: dict[int, list[TextLine]] = defaultdict(list)
    query = sa.select(table.c.image_row, table.c.lines).order_by(table.c.annotator)
    for row, lines in select_in(tx, query, table.c.image_row, rows):
        found[row] += msgspec.convert(lines, list[TextLine])
    return found


def corrections(tx: Transaction, rows: Iterable[int]) -> dict[int, str]:
    """What a person typed for each of these images that has a correction."""
    return {row: text for row, text, _ in applying.read(tx, _IN_ORDER, rows)}


def standing_text(tx: Transaction, rows: Collection[int]) -> dict[int, str]:
    """The text of each image that has any, once corrected, with a newline between its lines."""
    read = {row: "\n".join(e.text for e in lines) for row, lines in read_lines(tx, rows).items()}
    return read | corrections(tx, rows)


def correct(tx: Transaction, row: int, text: str | None) -> None:
    """Replace the text of an image and its copies or, with None, go back to what was read."""
    group = images.with_copies(tx, [row])
    if text is None:
        for batch in batches(group):
            tx.execute(corrected.delete().where(corrected.c.image_row.in_(batch)))
    else:
        upsert(tx, corrected, [{"image_row": row, "text": text, "made": datetime.now(UTC)}])
    changes.log(tx, Part.PICTURE, group)


def move_to_copies(tx: Transaction, leaving: Collection[int]) -> None:
    """Store the corrected text of images that are about to be deleted with the remaining copies."""
    latest = {
        row: {"image_row": row, "text": text, "made": made}
        for row, text, made in applying.inherited(tx, _IN_ORDER, leaving)
    }
    upsert(tx, corrected, list(latest.values()))
