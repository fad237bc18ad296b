"""Connections and transactions, alike on SQLite and PostgreSQL."""

import sqlite3
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

import msgspec
import sqlalchemy as sa

from saltic.errors import CollectionError
from saltic.index.catalog.schema import Transaction

BUSY_TIMEOUT_S = 120
_WRITER_LOCK = int.from_bytes(b"saltic")
_BEGIN_READING = {
    "sqlite": "BEGIN",
    "postgresql": "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ",
}
_BEGIN_WRITING = {
    "sqlite": "BEGIN IMMEDIATE",
    "postgresql": f"SELECT pg_advisory_xact_lock({_WRITER_LOCK})",
}


class Database:
    """Readers see one snapshot and never wait. Writers take turns, on both databases.

    Taking turns makes read-then-write safe, rules out deadlocks, and has the change log commit
    in the order of its positions. The price is that a write must be short: no decoding, inference
    or network inside it.
    """

    def __init__(self, url: str | sa.URL) -> None:
        self.engine = sa.create_engine(
            url,
            max_overflow=-1,
            json_serializer=lambda value: msgspec.json.encode(value).decode(),
            json_deserializer=msgspec.json.decode,
        )
        if self.engine.name == "sqlite":
            sa.event.listen(self.engine, "connect", _configure_sqlite)

    def reading(self) -> AbstractContextManager[Transaction]:
        return self._transaction(_BEGIN_READING[self.engine.name])

    def writing(self) -> AbstractContextManager[Transaction]:
        """A transaction that commits when the block ends, or rolls back if it raises."""
        return self._transaction(_BEGIN_WRITING[self.engine.name])

    def close(self) -> None:
        self.engine.dispose()

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[Transaction]:
        try:
            with self.engine.begin() as tx:
                tx.exec_driver_sql(begin)
                yield tx
        except (sa.exc.IntegrityError, sa.exc.ProgrammingError):
            raise  # a bug, which deserves its traceback
        except sa.exc.DatabaseError as error:
            cause = str(error.orig).partition("\n")[0]
            raise CollectionError(f"the catalog cannot be used: {cause}") from error


def _configure_sqlite(connection: sqlite3.Connection, _record: object) -> None:
    connection.isolation_level = None  # `Database` says when and how a transaction begins
    for pragma in (
        f"busy_timeout = {BUSY_TIMEOUT_S * 1000}",
        "journal_mode = WAL",
        "synchronous = NORMAL",
        "foreign_keys = ON",
    ):
        connection.execute(f"PRAGMA {pragma}")
