"""Connections and transactions, alike on SQLite and PostgreSQL."""

import sqlite3
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

import msgspec
import sqlalchemy as sa

from saltic.errors import CollectionError
from saltic.index.catalog.schema import Transaction

BUSY_TIMEOUT_S = 120


class Database(ABC):
    """Readers see one snapshot and never wait. Writers take turns, on both databases.

    Taking turns makes read-then-write safe, rules out deadlocks, and has the change log commit
    in the order of its positions. The price is that a write must be short: no decoding, inference
    or network inside it.

    A block that raises `OutageError` has changed nothing. A block cannot run itself again, so
    long jobs keep theirs in functions that are called `patiently`.
    """

    def __init__(self, url: sa.URL, **options: Any) -> None:
        self.engine = sa.create_engine(
            url,
            max_overflow=-1,
            json_serializer=lambda value: msgspec.json.encode(value).decode(),
            json_deserializer=msgspec.json.decode,
            **options,
        )

    @abstractmethod
    def reading(self) -> AbstractContextManager[Transaction]: ...

    @abstractmethod
    def writing(self) -> AbstractContextManager[Transaction]:
        """A transaction that commits when the block ends, or rolls back if it raises."""

    def close(self) -> None:
        self.engine.dispose()

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except (sa.exc.IntegrityError, sa.exc.ProgrammingError):
            raise  # a bug, which deserves its traceback
        except sa.exc.DatabaseError as error:
            raise CollectionError(f"the catalog cannot be used: {cause_of(error)}") from error


def cause_of(error: sa.exc.DBAPIError) -> str:
    return str(error.orig).partition("\n")[0]


class Sqlite(Database):
    """A catalog in one file."""

    def __init__(self, path: Path) -> None:
        super().__init__(sa.URL.create("sqlite", database=str(path)))
        sa.event.listen(self.engine, "connect", _configure_sqlite)

    def reading(self) -> AbstractContextManager[Transaction]:
        return self._transaction("BEGIN")

    def writing(self) -> AbstractContextManager[Transaction]:
        return self._transaction("BEGIN IMMEDIATE")

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[Transaction]:
        with self._explaining(), self.engine.begin() as tx:
            tx.exec_driver_sql(begin)
            yield tx


def _configure_sqlite(connection: sqlite3.Connection, _record: object) -> None:
    connection.isolation_level = None  # `Sqlite` says when and how a transaction begins
    for pragma in (
        f"busy_timeout = {BUSY_TIMEOUT_S * 1000}",
        "journal_mode = WAL",
        "synchronous = NORMAL",
        "foreign_keys = ON",
    ):
        connection.execute(f"PRAGMA {pragma}")
