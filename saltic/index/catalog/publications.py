"""What each public site has offered to harvesters, so that it can tell them what has changed.

An entry names its picture by id, with no foreign key, because it has to outlive the picture.
"""

from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import NamedTuple

import sqlalchemy as sa

from saltic.index.catalog import changes
from saltic.index.catalog.schema import (
    MAX_PARAMETERS,
    Moment,
    Row,
    Text,
    Transaction,
    metadata,
    upsert,
)

table = sa.Table(
    "publications",
    metadata,
    sa.Column("site", Text, primary_key=True),
    sa.Column("id", Text, primary_key=True),
    sa.Column("version", sa.BigInteger),
    sa.Column("sets", Text, nullable=False),
    sa.Column("changed", Moment, nullable=False),
    sqlite_with_rowid=False,
)


class Entry(NamedTuple):
    id: str
    version: int | None
    """It changes whenever the picture's description may have, and is None once it is withdrawn."""
    sets: str
    """The names of its sets, one on each line."""
    changed: datetime


def load(tx: Transaction, site: str, after: datetime) -> Iterator[Entry]:
    """The entries of one site that changed after a time, in the order of their ids."""
    query = sa.select(*table.c[Entry._fields]).where(table.c.site == site, table.c.changed > after)
    query = query.order_by(table.c.id).execution_options(yield_per=MAX_PARAMETERS)
    return map(Entry._make, tx.execute(query))


def save(tx: Transaction, site: str, entries: Iterable[Entry]) -> None:
    upsert(tx, table, [{"site": site, **each._asdict()} for each in entries])


def versions(tx: Transaction, after: int, until: int) -> Iterable[Row]:
    """The images that changed `after` a position of the log, each with its version.

    That is a number that an image's changes, up to the position `until`, have raised.
    """
    log, later = changes.table.c, changes.table.alias().c
    unpublished = changes.Part.VECTOR, changes.Part.FAMILY
    parts = [int(each) for each in changes.Part if each not in unpublished]
    query = sa.select(log.image_row, sa.cast(sa.func.sum(log.position), sa.BigInteger))
    query = query.where(log.position <= until, log.part.in_(parts)).group_by(log.image_row)
    if after:
        query = query.where(
            log.image_row.in_(sa.select(later.image_row).where(later.position > after))
        )
    return tx.execute(query.execution_options(yield_per=MAX_PARAMETERS))
