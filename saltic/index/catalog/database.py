"""Connections and transactions, alike on SQLite and PostgreSQL."""

import hashlib
import re
import sqlite3
from abc import ABC, abstractmethod
from collections.abc import Iterator, Set
from contextlib import AbstractContextManager, contextmanager
from typing import Any

import msgspec
import sqlalchemy as sa

from saltic.errors import CollectionError
from saltic.index.catalog.schema import Transaction

BUSY_TIMEOUT_S = 120
BACKUP_NAME = re.compile(r"catalog_\d{4}")


class DiskFullError(CollectionError):
    """A transaction was rolled back for lack of room."""


class Database(ABC):
    """Readers see one snapshot and never wait. Writers take turns, on both databases.

    Taking turns makes read-then-write safe, rules out deadlocks, and has the change log commit
    in the order of its positions. The price is that a write must be short: no decoding, inference
    or network inside it.

    A block that raises `OutageError` has changed nothing. A block cannot run itself again, so
    long jobs keep theirs in functions that are called `retry_on_outage`.
    """

    read_only = False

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

    @abstractmethod
    def try_lock(self, name: str) -> AbstractContextManager[bool]:
        """Hold a lock for the block unless any process has it, and say whether this one does.

        It may be lost in an outage, so use it to spare work, never to keep data right.
        """

    def writing_durably(self) -> AbstractContextManager[Transaction]:
        """Like `writing`, for what a person did: unlike a job's work, no rerun brings it back."""
        return self.writing()

    def require_writable(self) -> None:  # noqa: B027
        """Lets a long job fail before it has done work that it cannot store."""

    def require_suitable(self, tx: Transaction) -> None:  # noqa: B027
        """Refuse a database in which a new catalog would fail later."""

    def altering(self) -> AbstractContextManager[Transaction]:
        """Like `writing`, for a migration: it may take long, and drop or replace tables."""
        return self.writing()

    @abstractmethod
    def back_up(self, tx: Transaction, name: str) -> str:
        """Keep the rows as they were when `altering` began `tx`, and say where."""

    @abstractmethod
    def delete_backups(self, image_ids: Set[str]) -> list[str]:
        """Delete the copies made by `back_up` that hold any of these images, and say which.

        They are in the schemas of older releases, so one picture cannot be taken out of them.
        """

    def erase_log(self) -> None:  # noqa: B027
        """Drop the earlier states of rows that were deleted, as far as the database allows."""

    def close(self) -> None:
        self.engine.dispose()

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except (sa.exc.IntegrityError, sa.exc.ProgrammingError):
            raise  # a bug, which deserves its traceback
        except sa.exc.DatabaseError as error:
            # SQLite reports a quota or a limit on file sizes as a failed write.
            code = getattr(error.orig, "sqlite_errorcode", None)
            is_full = code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR_WRITE)
            raise (DiskFullError if is_full else CollectionError)(
                f"the catalog cannot be used: {cause_of(error)}"
            ) from error


def lock_number(name: str) -> int:
    """Stands for a lock's name, in a file's name or as PostgreSQL's signed 64 bits."""
    return int.from_bytes(hashlib.blake2b(name.encode(), digest_size=8).digest()) >> 1


def cause_of(error: sa.exc.DBAPIError) -> str:
    return str(error.orig).partition("\n")[0]


def holds_any(tx: Transaction, image_ids: Set[str], schema: str | None = None) -> bool:
    """Whether a catalog of any revision has one of these images, stored or in its trash."""
    for name in {"images", "trash"} & set(sa.inspect(tx).get_table_names(schema)):
        id_ = sa.table(name, sa.column("id"), schema=schema).c.id
        if not image_ids.isdisjoint(tx.scalars(sa.select(id_))):
            return True
    return False
