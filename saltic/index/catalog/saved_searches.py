"""Saved searches, and when each image was first seen to match one."""

from collections.abc import Iterable
from dataclasses import dataclass, fields
from datetime import datetime

import sqlalchemy as sa

from saltic.index.catalog import images
from saltic.index.catalog.schema import (
    Moment,
    RowNumber,
    Text,
    Transaction,
    insert_missing,
    metadata,
)

table = sa.Table(
    "saved_searches",
    metadata,
    sa.Column("id", RowNumber, primary_key=True),
    sa.Column("name", Text, nullable=False),
    sa.Column("query", Text, nullable=False),
    sa.Column("created", Moment, nullable=False),
    sqlite_autoincrement=True,
)
_matches = sa.Table(
    "saved_matches",
    metadata,
    sa.Column(
        "search_id", RowNumber, sa.ForeignKey(table.c.id, ondelete="CASCADE"), primary_key=True
    ),
    images.reference(primary_key=True, index=True),
    sa.Column("found", Moment, nullable=False),
)


@dataclass(frozen=True, slots=True)
class SavedSearch:
    id: int
    name: str
    query: str
    created: datetime


_ROWS = sa.select(*(table.c[field.name] for field in fields(SavedSearch))).order_by(table.c.id)


def add(tx: Transaction, name: str, query: str, created: datetime) -> SavedSearch:
    statement = table.insert().values(name=name, query=query, created=created)
    return SavedSearch(*tx.execute(statement.returning(*_ROWS.selected_columns)).one())


def delete(tx: Transaction, id_: int) -> None:
    tx.execute(table.delete().where(table.c.id == id_))


def listing(tx: Transaction) -> list[SavedSearch]:
    return [SavedSearch(*row) for row in tx.execute(_ROWS)]


def matched_rows(tx: Transaction, search_id: int) -> Iterable[int]:
    return tx.scalars(
        sa.select(_matches.c.image_row).where(_matches.c.search_id == search_id)
    ).all()


def add_matches(tx: Transaction, search_id: int, rows: Iterable[int], found: datetime) -> None:
    rows = sorted(images.existing(tx, rows))
    insert_missing(
        tx, _matches, [{"search_id": search_id, "image_row": row, "found": found} for row in rows]
    )


def new_matches(tx: Transaction, search: SavedSearch, limit: int) -> list[tuple[str, datetime]]:
    """An image and a time for each picture that first matched after the search was saved.

    The latest come first. Copies count as one picture, so another size of an old match is no news.
    """
    image, earlier, copy = images.table, _matches.alias(), images.table.alias()
    is_earlier = sa.tuple_(*earlier.c["found", "image_row"]) < sa.tuple_(
        *_matches.c["found", "image_row"]
    )
    earlier_copy = sa.exists().where(
        copy.c.copy_group == image.c.copy_group,
        earlier.c.search_id == search.id,
        earlier.c.image_row == copy.c.row,
        is_earlier,
    )
    query = (
        sa.select(image.c.id, _matches.c.found)
        .join_from(_matches, image)
        .where(_matches.c.search_id == search.id, _matches.c.found > search.created, ~earlier_copy)
        .order_by(_matches.c.found.desc(), _matches.c.image_row.desc())
    )
    return [(id_, when) for id_, when in tx.execute(query.limit(limit))]
