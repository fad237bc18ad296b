"""Annotators that users trained."""

import sqlalchemy as sa

from saltic.index.catalog import annotations
from saltic.index.catalog.schema import Text, Transaction, metadata, upsert
from saltic.records import Taught

table = sa.Table(
    "taught",
    metadata,
    sa.Column("name", Text, primary_key=True),
    sa.Column("features", sa.Text, nullable=False),
    sa.Column("version", sa.Text, nullable=False),
    sa.Column("classes", sa.JSON, nullable=False),
    sa.Column("model", sa.LargeBinary, nullable=False),
)


def save(tx: Transaction, taught: Taught) -> None:
    upsert(tx, table, [{column.name: getattr(taught, column.name) for column in table.c}])


def versions(tx: Transaction) -> dict[str, str]:
    """The version of each by name, without reading the models."""
    query = sa.select(*table.c["name", "version"]).order_by(table.c.name)
    return dict(tx.execute(query).all())


def load(tx: Transaction, name: str) -> Taught | None:
    row = tx.execute(table.select().where(table.c.name == name)).first()
    if row is None:
        return None
    return Taught(row.name, row.features, row.version, tuple(row.classes), row.model)


def delete(tx: Transaction, name: str) -> None:
    """Delete an annotator and the labels that it gave."""
    tx.execute(table.delete().where(table.c.name == name))
    annotations.forget(tx, name)
