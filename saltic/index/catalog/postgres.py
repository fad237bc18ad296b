"""A catalog on a PostgreSQL server, which may be restarted at any moment."""

from collections.abc import Iterator, Set
from contextlib import ExitStack, contextmanager, suppress

import sqlalchemy as sa

from saltic.errors import CollectionError
from saltic.index.catalog import receipts
from saltic.index.catalog.database import (
    BACKUP_NAME,
    BUSY_TIMEOUT_S,
    Database,
    cause_of,
    holds_any,
    lock_number,
)
from saltic.index.catalog.schema import Transaction
from saltic.index.locations import Location
from saltic.index.outages import OutageError, retry_on_outage
from saltic.lazy_imports import require

_SCHEMES = ("postgresql", "postgres", "postgresql+psycopg")
_EXPECTED = "catalog_url must be like postgresql://USER:PASSWORD@HOST/DATABASE"
_CONNECTION_DEFAULTS = {
    "application_name": "saltic",
    "client_encoding": "utf8",
    "connect_timeout": "10",
    # A server that vanishes without closing its connections is noticed within a minute.
    "keepalives_idle": "30",
    "keepalives_interval": "10",
    "keepalives_count": "3",
}
_BEGIN_READING = "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ"
# A writer must see what committed while it waited, and one that has vanished must lose its turn.
# It meets a read-only server here, where it can still wait, rather than at its first write.
_BEGIN_WRITING = f"""
    SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    DO $$ BEGIN IF current_setting('transaction_read_only')::boolean THEN
        RAISE read_only_sql_transaction USING MESSAGE = 'the server is read-only';
    END IF; END $$;
    SET LOCAL idle_in_transaction_session_timeout = '{BUSY_TIMEOUT_S}s';
    SELECT pg_advisory_xact_lock({int.from_bytes(b"saltic")})
"""
# At this level an open transaction holds no snapshot, so it does not keep old rows from a vacuum.
# The server would otherwise take two hours to notice that a lock's holder has vanished.
_BEGIN_LOCKING = """
    SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    SET LOCAL idle_in_transaction_session_timeout = 0;
    SET LOCAL tcp_keepalives_idle = 30; SET LOCAL tcp_keepalives_interval = 10
"""
_NOT_PERMITTED, _READ_ONLY = "42501", "25006"
_UNICODE_SAFE = ("UTF8", "SQL_ASCII")  # the second stores whatever bytes it is given


class Postgres(Database):
    """A transaction waits for the server before it begins, if the server has ever answered."""

    def __init__(self, url: str) -> None:
        self._location = at = Location.parse(url, _SCHEMES, _EXPECTED)
        require("psycopg", "catalog_url", extra="cluster")
        super().__init__(
            sa.URL.create("postgresql+psycopg"), connect_args=_parameters(at), pool_pre_ping=True
        )
        self._has_answered = False

    @contextmanager
    def reading(self) -> Iterator[Transaction]:
        with self._explaining(), self._begin(_BEGIN_READING) as tx:
            yield tx
            # Not a rollback, after which psycopg would forget its prepared statements.
            with suppress(sa.exc.OperationalError):
                tx.commit()

    @contextmanager
    def writing(self) -> Iterator[Transaction]:
        with self._explaining(), self._begin(_BEGIN_WRITING) as tx:
            yield tx
            receipt = receipts.issue(tx)
            try:
                tx.commit()
            except sa.exc.DBAPIError as error:
                if not (error.connection_invalidated and self._has_committed(receipt)):
                    raise

    @contextmanager
    def try_lock(self, name: str) -> Iterator[bool]:
        with self._begin(_BEGIN_LOCKING) as tx:
            is_ours = False
            with suppress(sa.exc.OperationalError):  # an outage, which the next try waits out
                is_ours = tx.scalar(sa.select(sa.func.pg_try_advisory_xact_lock(lock_number(name))))
            try:
                yield bool(is_ours)
            finally:
                with suppress(sa.exc.DBAPIError):
                    tx.rollback()

    @contextmanager
    def session(self) -> Iterator[Transaction]:
        """A connection that commits each statement, out of turn and without waiting for the disk.

        It is for what machines tell each other in passing, and its locks end with it.
        """
        with self._explaining(), self._begin("SET synchronous_commit = off") as connection:
            try:
                connection.commit()
                yield connection.execution_options(isolation_level="AUTOCOMMIT")
            finally:
                connection.invalidate()

    def require_suitable(self, tx: Transaction) -> None:
        if (encoding := tx.exec_driver_sql("SHOW server_encoding").scalar()) not in _UNICODE_SAFE:
            raise CollectionError(
                f"the database at {self._location} is in {encoding}, which cannot hold the text "
                "of every page; create one with ENCODING 'UTF8'"
            )

    def back_up(self, tx: Transaction, name: str) -> str:
        quote = tx.dialect.identifier_preparer.quote
        tx.execute(sa.schema.CreateSchema(name))
        for table in map(quote, sa.inspect(tx).get_table_names()):
            tx.exec_driver_sql(f"CREATE TABLE {quote(name)}.{table} AS SELECT * FROM {table}")
        return f"the schema {name}"

    def delete_backups(self, image_ids: Set[str]) -> list[str]:
        deleted = []
        with self.writing() as tx:
            for name in filter(BACKUP_NAME.fullmatch, sa.inspect(tx).get_schema_names()):
                if _is_own_copy(tx, name) and holds_any(tx, image_ids, name):
                    tx.execute(sa.schema.DropSchema(name, cascade=True))
                    deleted.append(f"the schema {name}")
        return deleted

    @retry_on_outage
    def _has_committed(self, receipt: str) -> bool:
        # Once it is our turn again, the unconfirmed transaction has ended one way or the other.
        with self._explaining(), self._begin(_BEGIN_WRITING) as tx:
            return receipts.exists(tx, receipt)

    def _begin(self, statement: str) -> Transaction:
        return (retry_on_outage(self._connect) if self._has_answered else self._connect)(statement)

    def _connect(self, statement: str) -> Transaction:
        try:
            connection = self.engine.connect()
        except sa.exc.DBAPIError as error:
            raise self._outage(error) from None
        with self._explaining(), ExitStack() as on_failure:
            on_failure.enter_context(connection).exec_driver_sql(statement)
            on_failure.pop_all()
        self._has_answered = True
        return connection

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        with super()._explaining():
            try:
                yield
            except sa.exc.DBAPIError as error:
                if error.connection_invalidated:
                    raise self._outage(error) from None
                state = getattr(error.orig, "sqlstate", None)
                if state == _READ_ONLY:  # in a failover; new connections will find the new primary
                    self.engine.dispose()
                    raise self._outage(error) from None
                if state == _NOT_PERMITTED:
                    raise CollectionError(f"{self._location}: {cause_of(error)}") from None
                raise

    def _outage(self, error: sa.exc.DBAPIError) -> OutageError:
        cause = cause_of(error).rpartition("failed: ")[2].removeprefix("FATAL:").strip()
        return OutageError(f"the catalog at {self._location} cannot be reached: {cause}")


def _is_own_copy(tx: Transaction, schema: str) -> bool:
    """Several collections may share a database, each in a schema of its own."""
    if not sa.inspect(tx).has_table("identity", schema):
        return False
    same = f"SELECT 1 FROM {schema}.identity AS old JOIN identity USING (uuid)"
    return bool(tx.exec_driver_sql(same).first())


def _parameters(at: Location) -> dict[str, str]:
    """libpq's parameters, which as in its own URLs the options override."""
    parts = {"user": at.user, "password": at.secret, "host": at.host, "port": at.port}
    given = {name: value for name, value in (parts | {"dbname": at.path}).items() if value}
    given |= at.options
    if given.get("ssl") == "true":  # JDBC's spelling, which libpq takes in URLs alone
        del given["ssl"]
        given["sslmode"] = "require"
    if "," in given.get("host", ""):  # or the first to answer may be a standby, and stay in use
        given.setdefault("target_session_attrs", "read-write")
    return _CONNECTION_DEFAULTS | given
