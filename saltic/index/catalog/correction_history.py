"""The corrections that people have made, for listing and undoing them."""

from dataclasses import dataclass
from datetime import datetime
from itertools import starmap

import sqlalchemy as sa

from saltic.index.catalog import images
from saltic.index.catalog.corrections import corrected, table
from saltic.index.catalog.schema import Transaction


@dataclass(frozen=True, slots=True)
class Correction:
    number: int
    label: str
    accepted: bool
    made: datetime
    images: int
    """How many it was made on, copies included."""
    sample: str
    """The id of one of them."""


def latest(
    tx: Transaction, limit: int, offset: int = 0, image_id: str | None = None
) -> list[Correction]:
    """The corrections of one image, or of all, the newest first."""
    own = corrected.c.correction == table.c.row
    members = corrected.join(images.table)
    count = sa.select(sa.func.count()).where(own).scalar_subquery()
    sample = sa.select(images.table.c.id).select_from(members).where(own).limit(1)
    query = sa.select(*table.c["row", "name", "accepted", "made"], count, sample.scalar_subquery())
    query = query.where(sa.exists().where(own))
    if image_id is not None:
        of_image = sa.select(corrected.c.correction).select_from(members)
        query = query.where(table.c.row.in_(of_image.where(images.table.c.id == image_id)))
    query = query.order_by(table.c.row.desc()).limit(limit).offset(offset)
    return list(starmap(Correction, tx.execute(query)))
