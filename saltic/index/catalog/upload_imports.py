"""Imports of files that were sent to the server, each with what came of it."""

from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa

from saltic.index.catalog.schema import Moment, Row, RowNumber, Text, Transaction, metadata

table = sa.Table(
    "upload_imports",
    metadata,
    sa.Column("id", RowNumber, primary_key=True),
    sa.Column("name", Text, nullable=False, default=""),
    sa.Column("created", Moment, nullable=False),
    sa.Column("state", Text, nullable=False, default="receiving"),
    sa.Column("files", sa.BigInteger, nullable=False, default=0),
    sa.Column("bytes", sa.BigInteger, nullable=False, default=0),
    sa.Column("summary", sa.JSON, nullable=False),
    sa.Column("error", Text, nullable=False, default=""),
    sqlite_autoincrement=True,
)


def add(tx: Transaction) -> int:
    statement = table.insert().values(created=datetime.now(UTC), summary={})
    return int(tx.execute(statement.returning(table.c.id)).scalar_one())


def update(tx: Transaction, id_: int, **values: Any) -> None:
    tx.execute(table.update().where(table.c.id == id_).values(**values))


def get(tx: Transaction, id_: int) -> Row | None:
    return tx.execute(table.select().where(table.c.id == id_)).first() if 0 < id_ < 2**63 else None


def latest(tx: Transaction, limit: int, offset: int) -> list[Row]:
    return list(tx.execute(table.select().order_by(table.c.id.desc()).limit(limit).offset(offset)))


def unfinished(tx: Transaction) -> dict[int, datetime]:
    """When each upload was begun that is still being sent or imported, by its id."""
    query = sa.select(table.c.id, table.c.created).where(table.c.state == "receiving")
    return dict(tx.execute(query).all())
