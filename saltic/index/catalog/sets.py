"""Named sets of pictures, in an order that a person chose.

Membership holds for a whole picture: see `picture_tables`.
"""

import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

import sqlalchemy as sa

from saltic.index.catalog import changes, images
from saltic.index.catalog.changes import Part
from saltic.index.catalog.picture_tables import PictureTable, part_of
from saltic.index.catalog.schema import (
    Moment,
    RowNumber,
    Text,
    Transaction,
    batches,
    insert,
    insert_missing,
    metadata,
)

table = sa.Table(
    "sets",
    metadata,
    sa.Column("row", RowNumber, primary_key=True),
    sa.Column("key", Text, nullable=False, unique=True),
    sa.Column("name", Text, nullable=False),
    sa.Column("description", Text, nullable=False),
    sa.Column("changed", Moment, nullable=False),
    sqlite_autoincrement=True,  # or a restored picture would join a later set with the same row
)
members = sa.Table(
    "set_members",
    metadata,
    images.reference(primary_key=True),
    part_of("set_row", table),
    sa.Column("position", sa.BigInteger, nullable=False),
    sa.Column("is_cover", sa.Boolean, nullable=False),
)

applying = PictureTable(members, Part.SETS)


class Stored(NamedTuple):
    row: int
    name: str
    description: str
    changed: datetime


_STORED = sa.select(*table.c[Stored._fields])


def key(name: str) -> str:
    """Return a set's name in a form that is the same whatever its case and spacing."""
    return " ".join(unicodedata.normalize("NFC", name).casefold().split())


def listed(tx: Transaction) -> list[Stored]:
    return [Stored(*each) for each in tx.execute(_STORED.order_by(table.c.key))]


def named(tx: Transaction, name: str) -> Stored | None:
    found = tx.execute(_STORED.where(table.c.key == key(name))).first()
    return Stored(*found) if found else None


def create(tx: Transaction, name: str) -> Stored:
    values = {"key": key(name), "name": name, "description": "", "changed": datetime.now(UTC)}
    statement = table.insert().values(values).returning(*_STORED.selected_columns)
    return Stored(*tx.execute(statement).one())


def describe(tx: Transaction, set_row: int, description: str) -> None:
    _update(tx, set_row, description=description)


def rename(tx: Transaction, set_row: int, name: str) -> None:
    _update(tx, set_row, key=key(name), name=name)
    _note_change(tx, set_row, [each.row for each in _members(tx, set_row)])


def delete(tx: Transaction, set_row: int) -> None:
    applying.delete_whole(tx, members.c.set_row, set_row)


def add(tx: Transaction, set_row: int, rows: Sequence[int]) -> int:
    """Append those of these pictures that the set lacks, in order. Returns their number."""
    held, groups = _members(tx, set_row), images.groups(tx, rows)
    present = {each.group for each in held}
    new: dict[int, int] = {}
    for row in rows:
        if groups[row] not in present:
            new.setdefault(groups[row], row)
    first = held[-1].position + 1 if held else 1
    values = [
        {"image_row": row, "set_row": set_row, "position": position, "is_cover": False}
        for position, row in enumerate(new.values(), first)
    ]
    insert(tx, members, values)
    _note_change(tx, set_row, new.values())
    return len(new)


def remove(tx: Transaction, set_row: int, rows: Iterable[int]) -> int:
    """Take pictures out of the set. Returns how many were in it."""
    groups = set(images.groups(tx, rows).values())
    leaving = {each.row: each.group for each in _members(tx, set_row) if each.group in groups}
    for batch in batches(leaving):
        tx.execute(members.delete().where(_of(set_row), members.c.image_row.in_(batch)))
    _note_change(tx, set_row, leaving)
    return len(set(leaving.values()))


def move(tx: Transaction, set_row: int, rows: Sequence[int], place: int) -> None:
    """Put these members, in this order, after the first `place` of the others."""
    held, groups = _members(tx, set_row), images.groups(tx, rows)
    moving = dict.fromkeys(groups[row] for row in rows)
    others = list(dict.fromkeys(each.group for each in held if each.group not in moving))
    order = [*others[:place], *moving, *others[place:]]
    positions = {group: position for position, group in enumerate(order, 1)}
    moved = {e.row: positions[e.group] for e in held if e.position != positions[e.group]}
    if values := [{"moved": row, "position": position} for row, position in moved.items()]:
        own = members.c.image_row == sa.bindparam("moved")
        tx.execute(members.update().where(_of(set_row), own), values)
    _note_change(tx, set_row, moved)


def choose_cover(tx: Transaction, set_row: int, row: int | None) -> None:
    """Make a member the cover or, with None, leave that to the first."""
    chosen = members.c.image_row.in_(images.with_copies(tx, [row] if row else []))
    flips = members.update().where(_of(set_row), members.c.is_cover | chosen)
    tx.execute(flips.values(is_cover=chosen))
    _update(tx, set_row)


def covers(tx: Transaction) -> dict[int, int]:
    """The image that a person chose as the cover of each set that has one, by the set's row."""
    query = sa.select(members.c.set_row, members.c.image_row).where(members.c.is_cover)
    return dict(tx.execute(query.order_by(members.c.position.desc())).all())


def of_images(tx: Transaction, rows: Iterable[int]) -> dict[int, dict[str, int]]:
    """For each image, its position in each of its sets, by the set's name."""
    query = sa.select(applying.c.copy_row, table.c.name, applying.c.position)
    query = query.where(table.c.row == applying.c.set_row)
    query = query.order_by(table.c.key, applying.c.position)
    found: dict[int, dict[str, int]] = defaultdict(dict)
    for row, name, position in applying.read(tx, query, rows):
        found[row].setdefault(name, position)
    return found


def move_to_copies(tx: Transaction, leaving: Collection[int]) -> None:
    """Store the memberships of images that are about to be deleted with the remaining copies."""
    membership = applying.c["set_row", "position", "is_cover"]
    query = sa.select(applying.c.copy_row.label("image_row"), *membership)
    inherited = applying.inherited(tx, query.order_by(applying.c.position), leaving)
    insert_missing(tx, members, [each._asdict() for each in inherited])


class _Member(NamedTuple):
    row: int
    group: int
    position: int


def _members(tx: Transaction, set_row: int) -> list[_Member]:
    query = sa.select(images.table.c.row, images.table.c.copy_group, members.c.position)
    query = query.join_from(members, images.table).where(_of(set_row))
    return [_Member(*each) for each in tx.execute(query.order_by(members.c.position))]


def _of(set_row: int) -> sa.ColumnElement[bool]:
    return members.c.set_row == set_row


def _update(tx: Transaction, set_row: int, **values: str) -> None:
    own = table.update().where(table.c.row == set_row)
    tx.execute(own.values(changed=datetime.now(UTC), **values))


def _note_change(tx: Transaction, set_row: int, rows: Collection[int]) -> None:
    if rows:
        changes.log(tx, Part.SETS, images.with_copies(tx, rows))
        _update(tx, set_row)
