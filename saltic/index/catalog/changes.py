"""The change log that search indexes follow.

It holds the latest change to each part of each image, removed ones included. So it never needs
trimming, and reading it from position zero rebuilds an index.

A catalog that is restored from a backup gives out its positions a second time. Each position
therefore gets a random stamp, by which an index tells the history that it followed from any other.
"""

import secrets
from collections.abc import Iterable
from enum import IntEnum
from typing import NamedTuple

import sqlalchemy as sa

from saltic.index.catalog.schema import RowNumber, Transaction, metadata, upsert


class Part(IntEnum):
    PICTURE = 0
    """The image's own row, with its copy group, its sightings and its catalogue fields."""
    LABELS = 1
    """Its annotations and corrections."""
    VECTOR = 2
    SIGHTED = 3
    """A part of `PICTURE`: just the sightings that changed after an index last read the log."""
    SETS = 4
    """The sets that it is in."""
    FAMILY = 5
    """Its links to relatives, and whether they have been looked for."""


table = sa.Table(
    "changes",
    metadata,
    sa.Column("part", sa.SmallInteger, primary_key=True),
    sa.Column("image_row", RowNumber, primary_key=True),
    sa.Column("position", sa.BigInteger, nullable=False, index=True),
    sqlite_with_rowid=False,
)
stamps = sa.Table(
    "change_stamps",
    metadata,
    sa.Column("position", RowNumber, primary_key=True, autoincrement=False),
    sa.Column("stamp", sa.BigInteger, nullable=False),
)

# An index that has fallen further behind than this is rebuilt, which then costs little more.
_STAMPS_KEPT = 200_000
_TRIM_EVERY = 1_000
_HEAD = sa.select(sa.func.max(table.c.position))
_STAMP = sa.select(stamps.c.stamp)
_LATEST = sa.select(
    _HEAD.scalar_subquery(),
    _STAMP.where(stamps.c.position == _HEAD.scalar_subquery()).scalar_subquery(),
)


class Point(NamedTuple):
    """A moment in one history of a catalog."""

    position: int
    stamp: int


def latest(tx: Transaction) -> Point:
    position, stamp = tx.execute(_LATEST).one()
    return Point(position or 0, stamp or 0)


def has_passed(tx: Transaction, point: Point) -> bool:
    """Whether this catalog's history goes through `point`."""
    stamp = tx.scalar(_STAMP.where(stamps.c.position == point.position)) or 0
    return stamp == point.stamp and point.position <= head(tx)


def head(tx: Transaction) -> int:
    """The position of the latest change."""
    return tx.scalar(_HEAD) or 0


def log(tx: Transaction, part: Part, rows: Iterable[int]) -> None:
    """Note that `part` of these images has changed in this transaction."""
    if rows := sorted(set(rows)):
        position = head(tx) + 1
        entry = {"part": int(part), "position": position}
        upsert(tx, table, [{**entry, "image_row": row} for row in rows])
        upsert(tx, stamps, [{"position": position, "stamp": secrets.randbits(63)}])
        if position % _TRIM_EVERY == 0:
            tx.execute(stamps.delete().where(stamps.c.position < position - _STAMPS_KEPT))


def since(tx: Transaction, position: int) -> dict[Part, list[int]]:
    """For each part, the images changed after `position`, in ascending order."""
    changed: dict[Part, list[int]] = {part: [] for part in Part}
    query = sa.select(table.c.part, table.c.image_row).where(table.c.position > position)
    for part, row in tx.execute(query):
        changed[part].append(row)
    return {part: sorted(rows) for part, rows in changed.items()}
