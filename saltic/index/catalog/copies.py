"""What is known of copies: the hash keys that propose them, the links found, the groups.

A link leads from an image to a better one that shows the same (a difference of at most 1), or very
nearly. Each image follows only its closest link, so groups are trees, and only if no other tree
comes near. A thumbnail too small to tell two look-alikes apart thus joins neither. The trees depend
on the links alone, not on their order.

A person overrules the links by pinning images. Images with the same pin are in one group, images
with different pins never are, and a pinned image follows no link.
"""

import math
import uuid
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

import sqlalchemy as sa

from saltic.index.catalog import changes, corrections, edits, families, images, printed_text, sets
from saltic.index.catalog.schema import (
    RowNumber,
    Transaction,
    batches,
    insert,
    metadata,
    select_in,
    upsert,
)

# Only the latest images are kept under a key, which bounds the work however many look alike.
MAX_PER_KEY = 5000
# How many times as different every other picture must be. Copies lie near 0.5, so this passes over
# few of them, while a look-alike that scrapes through has others close behind.
CLEAR_LEAD = 2

# No foreign key: its index would double the cost of every crawl, to speed up a rare removal.
keys = sa.Table(
    "copy_keys",
    metadata,
    sa.Column("key", sa.Integer, primary_key=True),
    sa.Column("image_row", RowNumber, primary_key=True),
    sqlite_with_rowid=False,
)
links = sa.Table(
    "copy_links",
    metadata,
    images.reference(primary_key=True),
    sa.Column(
        "better_row",
        RowNumber,
        sa.ForeignKey(images.table.c.row, ondelete="CASCADE"),
        primary_key=True,
        index=True,
    ),
    sa.Column("difference", sa.Float, nullable=False),
    sqlite_with_rowid=False,
)
# For an image that has look-alikes, the fingerprint distances of the nearest better ones so far.
reaches = sa.Table(
    "copy_reaches",
    metadata,
    images.reference(primary_key=True),
    sa.Column("distances", sa.JSON, nullable=False),
)
pins = sa.Table(
    "copy_pins",
    metadata,
    images.reference(primary_key=True),
    sa.Column("pin", sa.String(32), nullable=False, index=True),
)
# Rows are committed in ascending order, so one number says which images have been compared.
progress = sa.Table(
    "copy_progress",
    metadata,
    sa.Column("id", sa.SmallInteger, primary_key=True, autoincrement=False),
    sa.Column("last_row", sa.BigInteger, nullable=False),
)

_TYPED = (corrections, printed_text, edits, sets)  # the modules that have a `PictureTable`
_image = images.table.c
_ENTRIES = sa.select(
    _image.row, _image.id, _image.width, _image.height, _image.bytes, _image.fingerprint
)


class Entry(NamedTuple):
    """An image, as far as finding its copies goes."""

    row: int
    id: str
    width: int
    height: int
    file_bytes: int
    fingerprint: bytes


class Link(NamedTuple):
    image_row: int
    better_row: int
    difference: float


def last_compared(tx: Transaction) -> int:
    return tx.scalar(sa.select(progress.c.last_row).where(progress.c.id == 1)) or 0


def count_after(tx: Transaction, row: int) -> int:
    return tx.scalar(sa.select(sa.func.count()).where(_image.row > row)) or 0


def entries_after(tx: Transaction, row: int, limit: int) -> list[Entry]:
    query = _ENTRIES.where(_image.row > row).order_by(_image.row).limit(limit)
    return [Entry(*each) for each in tx.execute(query).all()]


def entries(tx: Transaction, rows: Iterable[int]) -> list[Entry]:
    return [Entry(*each) for each in select_in(tx, _ENTRIES, _image.row, rows)]


def under(tx: Transaction, wanted: Iterable[int]) -> dict[int, list[int]]:
    """The rows filed under each of these keys that has any."""
    found = defaultdict(list)
    for key, row in select_in(tx, sa.select(keys), keys.c.key, wanted):
        found[key].append(row)
    return found


def reaches_of(tx: Transaction, rows: Iterable[int]) -> dict[int, list[float]]:
    return dict(select_in(tx, sa.select(reaches), reaches.c.image_row, rows))


def record(
    tx: Transaction,
    keys_by_row: Mapping[int, Iterable[int]],
    found: Collection[Link],
    distances: Mapping[int, list[float]],
    crowded_keys: Iterable[int],
) -> None:
    """Store the outcome for the next images in line, less those removed in the meantime."""
    alive = images.existing(tx, keys_by_row.keys() | distances.keys())
    filed = [(key, row) for row in alive & keys_by_row.keys() for key in keys_by_row[row]]
    insert(tx, keys, [{"key": key, "image_row": row} for key, row in sorted(filed)])
    for key in crowded_keys:
        latest = sa.select(keys.c.image_row).where(keys.c.key == key)
        oldest = latest.order_by(keys.c.image_row.desc()).offset(MAX_PER_KEY).limit(1)
        tx.execute(keys.delete().where(keys.c.key == key, keys.c.image_row <= tx.scalar(oldest)))
    reached = alive & distances.keys()
    upsert(tx, reaches, [{"image_row": row, "distances": distances[row]} for row in reached])
    upsert(tx, progress, [{"id": 1, "last_row": max(keys_by_row)}])
    add_links(tx, found)


def add_links(tx: Transaction, found: Collection[Link]) -> None:
    """Store links and regroup their images, less those removed in the meantime."""
    alive = images.existing(tx, {row for link in found for row in link[:2]})
    upsert(tx, links, [link._asdict() for link in found if alive.issuperset(link[:2])])
    regroup(tx, alive)


def join(tx: Transaction, rows: Iterable[int]) -> None:
    """Make one group of these images and all their copies, until a person splits it."""
    members = images.with_copies(tx, rows)
    _pin(tx, members, _pin_among(tx, members))
    regroup_around(tx, members)


def split(tx: Transaction, rows: Collection[int]) -> None:
    """Make these images a group apart from their other copies, until a person joins them."""
    others = set(images.with_copies(tx, rows)).difference(rows)
    _pin(tx, others, _pin_among(tx, others))
    _pin(tx, rows, uuid.uuid4().hex)
    regroup_around(tx, {*rows, *others})
    families.make_pending(tx, {*rows, *others})


def groups_of(tx: Transaction, rows: Iterable[int]) -> dict[int, int]:
    """The group of each of these images, and of each of their copies."""
    return images.groups(tx, images.with_copies(tx, rows))


def delete_images(tx: Transaction, rows: Collection[int]) -> None:
    """Delete images, and regroup the copies that they leave behind. See also `delete_keys`."""
    left = (groups_of(tx, rows).keys() | _linked_to(tx, rows)) - set(rows)
    for subject in _TYPED:
        subject.move_to_copies(tx, rows)
    families.bypass(tx, rows)
    images.delete(tx, rows)
    regroup(tx, left)


def delete_keys(tx: Transaction, rows: Iterable[int]) -> None:
    """Keys outlast an image's time in the trash, since finding them means reading them all."""
    for batch in batches(rows):
        tx.execute(keys.delete().where(keys.c.image_row.in_(batch)))


def wrongly_linked(tx: Transaction) -> list[int]:
    """The images with a link that leads to no better one, and so might lead in a circle."""
    better = images.table.alias()
    ours, theirs = (
        sa.tuple_(sa.cast(each.width, sa.BigInteger) * each.height, each.bytes, each.id)
        for each in (_image, better.c)
    )
    query = sa.select(links.c.image_row).distinct().where(ours >= theirs)
    query = query.where(_image.row == links.c.image_row, better.c.row == links.c.better_row)
    return list(tx.scalars(query))


def unlink(tx: Transaction, rows: Collection[int]) -> None:
    tx.execute(links.delete().where(links.c.image_row.in_(rows)))


def misgrouped(tx: Transaction) -> list[int]:
    """The images whose group is not the one that the links give, once those are sound."""
    if wrongly_linked(tx):
        return []
    linked = _image.row.in_(sa.union(sa.select(links.c.image_row), sa.select(pins.c.image_row)))
    grouped = sa.select(_image.row).where(linked | (_image.copy_group != _image.row))
    return sorted(_moves(tx, tx.scalars(grouped).all()))


def regroup(tx: Transaction, rows: Iterable[int]) -> None:
    """Work out afresh the groups of these images, and of any that this affects.

    An image's group depends only on those of better ones, so the changes come to an end.
    """
    touched = rows = set(rows)
    while moved := _moves(tx, rows):
        set_groups(tx, moved)
        rows = _linked_to(tx, moved)
        touched = touched | rows
    if newly_pinned := _pin_better_copy(tx, touched):
        regroup_around(tx, touched | newly_pinned)


def regroup_around(tx: Transaction, rows: Collection[int]) -> None:
    """Regroup these images, and the lesser ones that are linked to them."""
    regroup(tx, {*rows, *_linked_to(tx, rows)})


def set_groups(tx: Transaction, groups: Mapping[int, int]) -> None:
    """Move each image to the given group. Corrections apply by group, so labels may change too."""
    log_corrected(tx, groups)
    update = images.table.update().where(_image.row == sa.bindparam("moved"))
    tx.execute(update, [{"moved": row, "copy_group": group} for row, group in groups.items()])
    changes.log(tx, changes.Part.PICTURE, groups)
    log_corrected(tx, groups)


def log_corrected(tx: Transaction, rows: Collection[int]) -> None:
    """Have the index read again the groups of these images, where people worked on them.

    Call this both before and after images change group, for what they lose and what they gain.
    """
    members = images.with_copies(tx, rows)
    for subject in _TYPED:
        subject.applying.log_among(tx, members)


def _linked_to(tx: Transaction, rows: Iterable[int]) -> set[int]:
    return {row for (row,) in select_in(tx, sa.select(links.c.image_row), links.c.better_row, rows)}


def _pin(tx: Transaction, rows: Iterable[int], pin: str) -> None:
    upsert(tx, pins, [{"image_row": row, "pin": pin} for row in rows])


def _pins_of(tx: Transaction, rows: Iterable[int]) -> dict[int, str]:
    return dict(select_in(tx, sa.select(pins), pins.c.image_row, rows))


def _pin_among(tx: Transaction, rows: Iterable[int]) -> str:
    """A pin that one of these images has, which copies in the trash may share, or a new one."""
    return min(_pins_of(tx, rows).values(), default=uuid.uuid4().hex)


def _pin_better_copy(tx: Transaction, rows: Iterable[int]) -> set[int]:
    """Extend pins to better copies that arrived later, and return those.

    A pinned image follows no link, so a larger copy would otherwise never join it. Where both
    halves of a split group are linked to the newcomer, the closer one gets it.
    """
    pinned, added = _pins_of(tx, rows), set()
    for link in sorted(_closest(tx, pinned), key=lambda link: link.difference):
        if not _pins_of(tx, images.with_copies(tx, [link.better_row])):
            _pin(tx, [link.better_row], pinned[link.image_row])
            added.add(link.better_row)
    return added


def _moves(tx: Transaction, rows: Iterable[int]) -> dict[int, int]:
    """The right group of each image that `regroup` finds in a wrong one."""
    groups: dict[int, int] = {}
    parents: dict[int, int] = {}
    pinned: dict[int, str] = {}
    while reached := groups_of(tx, rows):
        groups |= reached
        if held := _pins_of(tx, reached):
            pinned |= select_in(tx, sa.select(pins), pins.c.pin, set(held.values()))
        parents |= (link[:2] for link in _closest(tx, reached.keys() - pinned.keys()))
        rows = {*parents.values(), *pinned} - groups.keys()
    roots = {row: pinned.get(root, root) for row, root in _roots(groups, parents).items()}
    firsts = {roots[row]: row for row in sorted(groups, reverse=True)}
    return {row: firsts[roots[row]] for row in groups if firsts[roots[row]] != groups[row]}


def _closest(tx: Transaction, rows: Iterable[int]) -> Iterator[Link]:
    """The closest link of each of these images, if it is clear enough to be followed."""
    query = (
        sa.select(links, _image.copy_group)
        .join(images.table, _image.row == links.c.better_row)
        .order_by(links.c.image_row, links.c.difference, _image.id)  # ties never go by row
    )
    for row, found in groupby(select_in(tx, query, links.c.image_row, rows), itemgetter(0)):
        closest, *others = found
        rivals = (each.difference for each in others if each.copy_group != closest.copy_group)
        if closest.difference <= min(1, next(rivals, math.inf) / CLEAR_LEAD):
            yield Link(row, closest.better_row, closest.difference)


def _roots(rows: Iterable[int], parents: Mapping[int, int]) -> dict[int, int]:
    roots: dict[int, int] = {}
    for row in rows:
        path = [row]
        while path[-1] in parents and path[-1] not in roots:
            path.append(parents[path[-1]])
        roots |= dict.fromkeys(path, roots.get(path[-1], path[-1]))
    return roots
