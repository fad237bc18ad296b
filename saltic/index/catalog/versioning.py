"""Bringing a catalog to the schema of this release."""

import uuid

import sqlalchemy as sa

from saltic import migrations
from saltic.errors import CollectionError
from saltic.index.catalog.database import Database
from saltic.index.catalog.schema import Transaction, all_tables, metadata

identity = sa.Table("identity", metadata, sa.Column("uuid", sa.String(32), primary_key=True))
_alembic_version = sa.Table(
    "alembic_version", sa.MetaData(), sa.Column("version_num", sa.String(32), primary_key=True)
)


def prepare(database: Database) -> str:
    """Create the catalog if it is empty, and return the identity that its indexes carry."""
    with database.reading() as tx:
        revision = _revision(tx)
    if revision is None:
        with database.writing() as tx:
            revision = _revision(tx) or _create(tx)
    if revision != migrations.HEAD:
        raise CollectionError("this collection was written by a newer Saltic; upgrade to open it")
    with database.reading() as tx:
        return str(tx.scalar(sa.select(identity.c.uuid)))


def _revision(tx: Transaction) -> str | None:
    if not sa.inspect(tx).has_table(_alembic_version.name):
        return None
    return str(tx.scalar(sa.select(_alembic_version.c.version_num)))


def _create(tx: Transaction) -> str:
    # Straight from the tables, which spares a new collection the time to load Alembic.
    all_tables().create_all(tx, checkfirst=False)
    _alembic_version.create(tx)
    tx.execute(_alembic_version.insert().values(version_num=migrations.HEAD))
    tx.execute(identity.insert().values(uuid=uuid.uuid4().hex))
    return migrations.HEAD
