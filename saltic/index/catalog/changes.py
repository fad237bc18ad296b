"""The change log that search indexes follow.

It holds the latest change to each part of each image, removed ones included. So it never needs
trimming, and reading it from position zero rebuilds an index.
"""

from collections.abc import Iterable
from enum import IntEnum

import sqlalchemy as sa

from saltic.index.catalog.schema import RowNumber, Transaction, metadata, upsert


class Part(IntEnum):
    PICTURE = 0
    """The image's own row, with its copy group, and its sightings."""
    LABELS = 1
    """Its annotations and corrections."""
    VECTOR = 2
    SIGHTED = 3
    """Of `PICTURE`, only the sightings that bear a later position than a follower has read."""


table = sa.Table(
    "changes",
    metadata,
    sa.Column("part", sa.SmallInteger, primary_key=True),
    sa.Column("image_row", RowNumber, primary_key=True),
    sa.Column("position", sa.BigInteger, nullable=False, index=True),
    sqlite_with_rowid=False,
)


def head(tx: Transaction) -> int:
    """The position of the latest change."""
    return tx.scalar(sa.select(sa.func.max(table.c.position))) or 0


def log(tx: Transaction, part: Part, rows: Iterable[int]) -> None:
    """Note that `part` of these images has changed in this transaction."""
    if rows := sorted(set(rows)):
        entry = {"part": int(part), "position": head(tx) + 1}
        upsert(tx, table, [{**entry, "image_row": row} for row in rows])


def since(tx: Transaction, position: int) -> dict[Part, list[int]]:
    """For each part, the images changed after `position`, in ascending order."""
    changed: dict[Part, list[int]] = {part: [] for part in Part}
    query = sa.select(table.c.part, table.c.image_row).where(table.c.position > position)
    for part, row in tx.execute(query):
        changed[part].append(row)
    return {part: sorted(rows) for part, rows in changed.items()}
