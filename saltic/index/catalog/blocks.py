"""Images that were removed, and that no crawl or import may bring back."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from datetime import datetime

import sqlalchemy as sa

from saltic.index.catalog.schema import (
    Moment,
    Text,
    Transaction,
    batches,
    metadata,
    select_in,
    upsert,
)

table = sa.Table(
    "blocks",
    metadata,
    sa.Column("id", sa.String(64), primary_key=True),
    sa.Column("picture", sa.String(64), nullable=False),
    sa.Column("url", Text, nullable=False),
    sa.Column("since", Moment, nullable=False),
)


@dataclass(frozen=True, slots=True)
class Block:
    """All that is kept of a removed image."""

    id: str
    picture: str
    """The id that it shares with the copies that were removed with it."""
    url: str
    """One place where it had been found, to know it by."""
    since: datetime


def add(tx: Transaction, blocks: Iterable[Block]) -> None:
    upsert(tx, table, [asdict(block) for block in blocks])


def among(tx: Transaction, ids: Iterable[str]) -> set[str]:
    """Those of `ids` that are blocked."""
    return {id_ for (id_,) in select_in(tx, sa.select(table.c.id), table.c.id, ids)}


def load(tx: Transaction) -> list[Block]:
    """Every block, oldest first, with copies together."""
    query = sa.select(table).order_by(table.c.since, table.c.picture, table.c.id)
    return [Block(*row) for row in tx.execute(query)]


def delete(tx: Transaction, ids: Iterable[str]) -> None:
    for batch in batches(ids):
        tx.execute(table.delete().where(table.c.id.in_(batch)))
