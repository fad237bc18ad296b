"""A catalog in a SQLite file."""

import os
import sqlite3
import time
from collections.abc import Iterator, Set
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from pathlib import Path

import filelock
import sqlalchemy as sa

from saltic.errors import CollectionError
from saltic.index import folders
from saltic.index.catalog.database import (
    BACKUP_NAME,
    BUSY_TIMEOUT_S,
    Database,
    holds_any,
    lock_number,
)
from saltic.index.catalog.schema import Transaction
from saltic.index.mounts import network_file_system

_MIN_SQLITE = (3, 35)  # for RETURNING
_MIGRATION_TIMEOUT_S = 86_400  # for a process that waits while another migrates


class Sqlite(Database):
    """A catalog in one file.

    Its write-ahead log is shared through memory, which machines do not have in common. So on a
    network file system it is only read, unless this process is `alone` in using it.
    """

    def __init__(self, path: Path, *, alone: bool = False) -> None:
        if sqlite3.sqlite_version_info < _MIN_SQLITE:
            raise CollectionError(
                f"Saltic needs SQLite {'.'.join(map(str, _MIN_SQLITE))} or later, and this Python "
                f"has {sqlite3.sqlite_version}; install a newer Python, or set catalog_url"
            )
        self._path = path
        self._refusal = "" if alone else _why_unwritable(path)
        self.read_only = bool(self._refusal)
        url = sa.URL.create("sqlite", database=str(path))
        if self.read_only:
            super().__init__(url, creator=self._connect_read_only, pool_recycle=0)
        else:
            super().__init__(url)
            if alone:  # which makes SQLite do without shared memory
                sa.event.listen(self.engine, "connect", _lock_exclusively)
            sa.event.listen(self.engine, "connect", _configure_sqlite)

    def reading(self) -> AbstractContextManager[Transaction]:
        return self._transaction("BEGIN")

    def writing(self) -> AbstractContextManager[Transaction]:
        self.require_writable()
        # The commit does not wait for the disk, so a power cut may undo the latest ones.
        return self._transaction("PRAGMA synchronous = NORMAL", "BEGIN IMMEDIATE")

    def writing_durably(self) -> AbstractContextManager[Transaction]:
        self.require_writable()
        return self._transaction("PRAGMA synchronous = FULL", "BEGIN IMMEDIATE")

    @contextmanager
    def try_lock(self, name: str) -> Iterator[bool]:
        lock = folders.lock(self._path.parent, f"{lock_number(name):016x}")
        with suppress(filelock.Timeout):
            lock.acquire(blocking=False)
        try:
            yield lock.is_locked
        finally:
            lock.release()

    @contextmanager
    def altering(self) -> Iterator[Transaction]:
        self.require_writable()
        # SQLite alters a table by replacing it, and dropping the old one would cascade.
        loose = "PRAGMA foreign_keys = OFF", f"PRAGMA busy_timeout = {_MIGRATION_TIMEOUT_S * 1000}"
        try:
            with self._transaction(*loose, "BEGIN IMMEDIATE") as tx:
                before = len(tx.exec_driver_sql("PRAGMA foreign_key_check").all())
                yield tx
                if len(tx.exec_driver_sql("PRAGMA foreign_key_check").all()) > before:
                    raise CollectionError("some rows would refer to others that are gone")
        finally:
            self.engine.dispose()  # so that no connection keeps those settings

    def back_up(self, tx: Transaction, name: str) -> str:
        path = self._path.parent / "backups" / f"{name}.sqlite"
        partial = path.with_name(f".{name}.partial")
        try:
            path.parent.mkdir(exist_ok=True)
            partial.unlink(missing_ok=True)
            # SQLite cannot copy from a connection that is writing, but `tx` holds off all others.
            with (
                closing(sqlite3.connect(self._path)) as source,
                closing(sqlite3.connect(partial)) as copy,
            ):
                copy.execute("PRAGMA journal_mode = OFF")
                source.backup(copy)
            partial.replace(path)
        except (sqlite3.Error, OSError) as error:
            with suppress(OSError):
                partial.unlink()
            raise CollectionError(f"cannot write {path}: {error}") from error
        return str(path)

    def delete_backups(self, image_ids: Set[str]) -> list[str]:
        deleted = []
        for path in (self._path.parent / "backups").glob("*.sqlite"):
            if not BACKUP_NAME.fullmatch(path.stem):
                continue
            options = {"immutable": "1", "uri": "true"}
            engine = sa.create_engine(
                sa.URL.create("sqlite", database=path.as_uri(), query=options)
            )
            try:
                with engine.connect() as tx:
                    is_held = holds_any(tx, image_ids)
            except sa.exc.DatabaseError:  # a damaged copy may still hold their text
                is_held = True
            finally:
                engine.dispose()
            if is_held:
                path.unlink(missing_ok=True)
                deleted.append(str(path))
        return deleted

    def erase_log(self) -> None:
        # A reader may still need the log. It is then overwritten by later commits instead.
        with suppress(sqlite3.Error), closing(sqlite3.connect(self._path, timeout=1)) as connection:
            connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def require_writable(self) -> None:
        if self.read_only:
            raise CollectionError(self._refusal)

    @contextmanager
    def _transaction(self, *beginning: str) -> Iterator[Transaction]:
        with self._explaining(), self.engine.begin() as tx:
            for statement in beginning:
                tx.exec_driver_sql(statement)
            yield tx

    def _connect_read_only(self) -> sqlite3.Connection:
        """A reader needs SQLite's log, and cannot start one here. But no log means no writer.

        Another user may begin to write at any time, so this is decided for each transaction.
        """
        mode = "mode=ro" if Path(f"{self._path}-wal").exists() else "immutable=1"
        uri = f"{self._path.as_uri()}?{mode}"
        return sqlite3.connect(uri, uri=True, isolation_level=None, check_same_thread=False)


def _why_unwritable(path: Path) -> str:
    """Why a catalog can only be read, if that is so. Raises if it cannot safely be read either."""
    if kind := network_file_system(path):
        refusal = (
            f"cannot write in {path.parent}: it is on a network file system ({kind}), where "
            "SQLite can be corrupted; keep the collection on a local disk and `saltic backup` "
            "to the network, or set catalog_url to a PostgreSQL server"
        )
        if not path.exists() or Path(f"{path}-wal").exists():
            raise CollectionError(refusal)
        return refusal
    if path.exists() and not all(os.access(each, os.W_OK) for each in (path, path.parent)):
        return f"cannot write in {path.parent}: it is read-only"
    return ""


def _lock_exclusively(connection: sqlite3.Connection, _record: object) -> None:
    connection.execute("PRAGMA locking_mode = EXCLUSIVE")


def _configure_sqlite(connection: sqlite3.Connection, _record: object) -> None:
    connection.isolation_level = None  # `Sqlite` says when and how a transaction begins
    connection.execute(f"PRAGMA busy_timeout = {BUSY_TIMEOUT_S * 1000}")
    _switch_to_wal(connection)
    connection.execute("PRAGMA foreign_keys = ON")
    connection.execute("PRAGMA secure_delete = ON")  # a takedown leaves no text in free pages


def _switch_to_wal(connection: sqlite3.Connection) -> None:
    """SQLite does not wait for this one lock, which two that start a collection both want."""
    deadline = time.monotonic() + BUSY_TIMEOUT_S
    while True:
        try:
            connection.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.01)
