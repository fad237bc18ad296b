"""The links between relatives: pictures of which one is a crop or another edit of the other.

A family is all that links and copy groups connect. The index works that out, so nothing here has
to change when copies are split or joined. Each link is stored from both its ends.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import sqlalchemy as sa

from saltic.index.catalog import changes, images
from saltic.index.catalog.changes import Part
from saltic.index.catalog.schema import (
    Row,
    RowNumber,
    Text,
    Transaction,
    batches,
    insert_missing,
    metadata,
    select_in,
    upsert,
)
from saltic.index.components import lowest_connected

if TYPE_CHECKING:
    from saltic.imaging.relatives.kinship import Kinship

VERSION = 1
"""Raise this when relatives are proposed or confirmed otherwise: every picture is then pending."""

links = sa.Table(
    "family_links",
    metadata,
    images.reference(primary_key=True),
    sa.Column(
        "relative_row",
        RowNumber,
        sa.ForeignKey(images.table.c.row, ondelete="CASCADE"),
        primary_key=True,
        index=True,
    ),
    sa.Column("version", sa.SmallInteger, nullable=False),
    # These three are explained in `Kinship`.
    sa.Column("agreement", sa.Float, nullable=False),
    sa.Column("is_lesser", sa.Boolean, nullable=False),
    sa.Column("is_follower", sa.Boolean, nullable=False),
    sqlite_with_rowid=False,
)
# The images whose relatives have been looked for, among all that had an embedding by then.
searches = sa.Table(
    "family_searches",
    metadata,
    images.reference(primary_key=True),
    sa.Column("edition", Text, nullable=False),
)

_link = links.c


def edition(model: str) -> str:
    """Names a way of finding relatives. Another embedding model proposes other ones."""
    return f"families@{VERSION} {model}"


def links_of(tx: Transaction, rows: Iterable[int]) -> Iterator[Row]:
    """Each link's image row and relative's row, and whether the image is the lesser."""
    query = sa.select(_link.image_row, _link.relative_row, _link.is_lesser)
    return select_in(tx, query, _link.image_row, rows)


def editions(tx: Transaction, rows: Iterable[int]) -> dict[int, str]:
    return dict(select_in(tx, sa.select(searches), searches.c.image_row, rows))


def record(
    tx: Transaction, model: str, rows: Collection[int], found: Mapping[tuple[int, int], Kinship]
) -> None:
    """Store what the search for these images' relatives found, less any removed meanwhile."""
    alive = images.existing(tx, {*rows, *(row for pair in found for row in pair)})
    found = {pair: kinship for pair, kinship in found.items() if alive.issuperset(pair)}
    outdated = sa.select(_link.image_row, _link.relative_row).where(_link.version != VERSION)
    _unlink(tx, list(select_in(tx, outdated, _link.image_row, rows)))
    upsert(tx, links, [end for each in found.items() for end in _ends(*each)])
    linked = {row for pair in found for row in pair}
    _keep_closest(tx, linked)
    searched = sorted(alive.intersection(rows))
    upsert(tx, searches, [{"image_row": row, "edition": edition(model)} for row in searched])
    changes.log(tx, Part.FAMILY, linked.union(searched))


def make_pending(tx: Transaction, rows: Collection[int]) -> None:
    """Have the relatives of these images looked for again. Their links stay."""
    for batch in batches(rows):
        tx.execute(searches.delete().where(searches.c.image_row.in_(batch)))
    changes.log(tx, Part.FAMILY, rows)


def log_relatives(tx: Transaction, rows: Iterable[int]) -> None:
    """Have the index read the far ends of these images' links."""
    changes.log(tx, Part.FAMILY, (each.relative_row for each in links_of(tx, rows)))


def bypass(tx: Transaction, rows: Collection[int]) -> None:
    """Prepare to delete images: link the pictures that only they may hold together.

    Two crops of a photo stay one family when the photo goes, even if they do not overlap.
    """
    leaving, groups = set(rows), images.groups(tx, images.with_copies(tx, rows))
    by_group = {groups[row]: name for row, name in editions(tx, rows).items()}
    heirs = {row: by_group[g] for row, g in groups.items() if g in by_group and row not in leaving}
    insert_missing(tx, searches, [{"image_row": r, "edition": name} for r, name in heirs.items()])
    pairs = [(each.image_row, each.relative_row) for each in links_of(tx, rows)]
    groups |= images.groups(tx, (relative for _, relative in pairs))
    numbers, ends = np.unique([groups[row] for pair in pairs for row in pair], return_inverse=True)
    family_of = dict(zip(numbers.tolist(), lowest_connected(len(numbers), ends), strict=True))
    staying: dict[int, list[int]] = defaultdict(list)
    for group, row in {groups[row]: row for row in sorted(groups.keys() - leaving)}.items():
        if group in family_of:
            staying[family_of[group]].append(row)
    added = ((first, other) for first, *others in staying.values() for other in others)
    insert_missing(tx, links, [end for pair in added for end in _ends(pair, None)])
    changes.log(tx, Part.FAMILY, groups)


def one_sided(tx: Transaction) -> list[int]:
    """The images with a link that its other end lacks."""
    back = links.alias().c
    has_back = sa.exists().where(
        back.image_row == _link.relative_row, back.relative_row == _link.image_row
    )
    return list(tx.scalars(sa.select(_link.image_row).distinct().where(~has_back)))


def forget(tx: Transaction, rows: Collection[int]) -> None:
    """Delete the links of these images, to be found again from both ends."""
    pairs = [(each.image_row, each.relative_row) for each in links_of(tx, rows)]
    _unlink(tx, pairs)
    make_pending(tx, {row for pair in pairs for row in pair})


def _ends(pair: tuple[int, int], kinship: Kinship | None) -> list[dict[str, Any]]:
    """The two rows of a link. One that stands in for deleted images has no kinship."""
    return [
        {
            "image_row": pair[end],
            "relative_row": pair[1 - end],
            "version": VERSION,
            "agreement": kinship.agreement if kinship else 0,
            "is_lesser": bool(kinship and kinship.lesser[end]),
            "is_follower": bool(kinship and kinship.follower == end),
        }
        for end in (0, 1)
    ]


def _keep_closest(tx: Transaction, rows: Iterable[int]) -> None:
    """Leave each of these images following one relative at most."""
    query = sa.select(_link.image_row, _link.relative_row).where(_link.is_follower)
    query = query.order_by(_link.agreement, _link.relative_row)
    following = list(select_in(tx, query, _link.image_row, rows))
    closest = dict(following)
    _unlink(tx, [(row, relative) for row, relative in following if closest[row] != relative])


def _unlink(tx: Transaction, pairs: Collection[tuple[int, int]]) -> None:
    if ends := [{"ours": a, "theirs": b} for pair in pairs for a, b in (pair, pair[::-1])]:
        delete = links.delete().where(_link.image_row == sa.bindparam("ours"))
        tx.execute(delete.where(_link.relative_row == sa.bindparam("theirs")), ends)
        changes.log(tx, Part.FAMILY, (end["ours"] for end in ends))
